"""Tools whose names and schemas are hard on a generator, with arguments that each accepts."""

from tests.support.project import tool

STRING = {"type": "string"}
INTEGER = {"type": "integer"}


def obj(properties, *required, **keywords):
    return {
        "type": "object",
        "properties": properties,
        "required": list(required),
        **keywords,
    }


def raw(name, schema, **members):
    return {"name": name, "inputSchema": schema, **members}


def nested(depth):
    schema, value = STRING, "end"
    for _ in range(depth):
        schema, value = obj({"next": schema}), {"next": value}
    return schema, value


ODD_NAMES = [
    *(
        "class",
        "self",
        "from",
        "None",
        "list",
        "str",
        "models",
        "dt",
        "json",
        "copy",
        "schema",
    ),
    *(
        "model_config",
        "_id",
        "id",
        "__proto__",
        "$ref",
        "2fa",
        "a-b",
        "a.b",
        "a_b",
        "aB",
        "a b",
    ),
    *("ﬁle", "file", "größe", "名前", "🙂", "", "UNSET", "Unset", "extra", "x" * 300),
]
CIRCLE = obj(
    {"kind": {"const": "circle"}, "radius": {"type": "number"}}, "kind", "radius"
)
SQUARE = obj({"kind": {"const": "square"}, "sideLength": INTEGER}, "kind", "sideLength")
TREE = obj(
    {"label": STRING, "subTrees": {"type": "array", "items": {"$ref": "#/$defs/Tree"}}}
)
DRAFT4 = "http://json-schema.org/draft-04/schema#"

CASES = [
    (
        tool("names", dict.fromkeys(ODD_NAMES, STRING)),
        [{name: name for name in ODD_NAMES}],
    ),
    (
        tool("numbers", {"any": {"type": "number"}, "whole": INTEGER}),
        [{"any": 2**53 + 1, "whole": -(2**70)}, {"any": 0.1}, {"any": 1.0}],
    ),
    (
        tool(
            "formats",
            {
                name: {"type": "string", "format": name}
                for name in ("uri", "date-time", "date", "uuid", "email")
            },
        ),
        [
            {
                "uri": "HTTP://A.example",
                "date-time": "2020-01-01t00:00:00z",
                "uuid": "no",
                "date": "",
            }
        ],
    ),
    (
        tool(
            "draw", {"shapes": {"type": "array", "items": {"oneOf": [CIRCLE, SQUARE]}}}
        ),
        [
            {
                "shapes": [
                    {"kind": "circle", "radius": 1},
                    {"kind": "square", "sideLength": 2, "z": 1},
                ]
            }
        ],
    ),
    (
        raw(
            "plant",
            obj({"tree": {"$ref": "#/$defs/Tree"}}, **{"$defs": {"Tree": TREE}}),
        ),
        [{"tree": {"label": "a", "subTrees": [{"subTrees": [{"label": "c"}]}]}}],
    ),
    (
        raw("chain", obj({"link": {"allOf": [{"$ref": "#"}, obj({"n": INTEGER})]}})),
        [{"link": {"n": 1, "link": {"link": {}}}}],
    ),
    (
        tool("pointer", {"a": obj({"xY": INTEGER}), "b": {"$ref": "#/properties/a"}}),
        [{"b": {"xY": 1}}],
    ),
    (
        raw(
            "either",
            {"oneOf": [obj({"id": INTEGER}, "id"), obj({"url": STRING}, "url")]},
        ),
        [{"id": 1}, {"url": "u"}],
    ),
    (
        raw("both", {"allOf": [obj({"a": STRING}, "a"), obj({"b": INTEGER})]}),
        [{"a": "", "b": 0}],
    ),
    (
        raw(
            "old",
            obj(
                {
                    "pair": {
                        "type": "array",
                        "items": [STRING, INTEGER],
                        "minItems": 2,
                        "maxItems": 2,
                    },
                    "above": {"type": "number", "minimum": 0, "exclusiveMinimum": True},
                },
                **{"$schema": DRAFT4},
            ),
        ),
        [{"pair": ["a", 1], "above": 0.5}],
    ),
    (
        tool(
            "open",
            {
                "anything": True,
                "nothing": False,
                "counts": {"type": "object", "additionalProperties": INTEGER},
                "maybe": {"type": ["string", "null"], "default": 5},
                "choice": {"enum": ["a", 1, 1.5, None, True, [1]]},
                "letter": {"type": "string", "pattern": r"^\p{L}(?<x>\d)?$"},
                "untyped": {"properties": {"a": STRING}},
            },
        ),
        [
            {
                "anything": [None],
                "counts": {"aB": 1},
                "maybe": None,
                "letter": "é",
                "untyped": 5,
            },
            *({"choice": value} for value in ("a", 1, 1.5, None, True, [1])),
        ],
    ),
    (
        tool("broken", {"lost": {"$ref": "#/nowhere"}, "junk": 5, "fine": INTEGER}),
        [{"lost": {"a": 1}, "junk": "x", "fine": 1}],
    ),
    (raw("deep", nested(100)[0]), [nested(100)[1]]),
    ({"name": "bare"}, [{}]),
    *(
        (tool(name, {"input": obj({"a": STRING})}), [{"input": {"a": name}}])
        for name in (
            "get-user",
            "get_user",
            "getUser",
            "GET_USER",
            "aux",
            "../../x",
            "tools",
            "import",
        )
    ),
    (tool("查询"), [{}]),
]
TOOLS = [definition for definition, _ in CASES]
