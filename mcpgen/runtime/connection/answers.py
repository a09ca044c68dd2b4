"""A tool's raw answer as the SDK's result, with nothing dropped for being unusual."""

from __future__ import annotations

import json
from typing import Any

from mcp import types
from pydantic import TypeAdapter, ValidationError


def tool_result(answer: dict[str, Any]) -> types.CallToolResult:
    try:
        return types.CallToolResult.model_validate(answer)
    except ValidationError:
        blocks = answer.get("content") or []
        mended = {
            "content": list(
                map(_block, blocks if isinstance(blocks, list) else [blocks])
            ),
            "isError": answer.get("isError") or False,
        }
        return types.CallToolResult.model_validate(answer | mended)


def _block(block: Any) -> types.ContentBlock:
    """A block that the SDK does not know is kept as an embedded JSON resource."""
    try:
        known: types.ContentBlock = TypeAdapter(types.ContentBlock).validate_python(
            block
        )
    except ValidationError:
        contents = types.TextResourceContents(
            uri="mcpgen:unknown-block",
            mime_type="application/json",
            text=json.dumps(block),
        )
        return types.EmbeddedResource(resource=contents)
    return known
