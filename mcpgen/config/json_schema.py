"""The JSON Schema of mcp.yaml, for completion in editors."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from mcpgen.config.model import ConfigFile

_NAMES = {"type": "array", "items": {"type": "string"}}
_ONE_SAMPLE = {"type": ["object", "null"]}


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])


def config_schema() -> str:
    """The model's own schema, and the short forms that the model reads before it validates."""
    schema = ConfigFile.model_json_schema(schema_generator=_Generator)
    definitions = schema["$defs"]
    for section in (schema, *definitions.values()):
        for member in section["properties"].values():
            if member.get("default") in (None, [], {}):
                member.pop("default", None)
            member.pop("format", None)
    _also(
        definitions["Tools"]["properties"]["samples"],
        "additionalProperties",
        _ONE_SAMPLE,
    )
    _also(definitions, "Tools", {"type": "boolean"}, _NAMES)
    _also(definitions, "Items", {"type": "boolean"}, _NAMES)
    definitions["Auth"]["anyOf"] = [{"required": ["type"]}, {"required": ["token"]}]
    del definitions["Auth"]["required"]
    _also(definitions, "Auth", {"const": "oauth"})
    _also(schema["properties"], "skeleton", {"type": "boolean"})
    server = definitions["ServerConfig"]["properties"]
    server["type"] = {"type": "string", "description": "What editors call `transport`."}
    schema["properties"]["mcpServers"] = schema["properties"]["servers"]
    schema["required"].remove("servers")
    schema["oneOf"] = [{"required": ["servers"]}, {"required": ["mcpServers"]}]
    schema["patternProperties"] = {"^x-": {"description": "A place for YAML anchors."}}
    head = {"$schema": _Generator.schema_dialect, "title": "mcp.yaml"}
    return json.dumps(head | schema | head, indent=2) + "\n"


def _also(holder: dict[str, Any], key: str, *forms: dict[str, Any]) -> None:
    described = {k: v for k, v in holder[key].items() if k == "description"}
    holder[key] = {**described, "anyOf": [holder[key], *forms]}
