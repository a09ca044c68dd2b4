"""A legacy-era stdio server that lists a JSON file as it stands, legal or not.

Usage: listing_server.py LISTINGS.json

The file is read again for each request. A tool answers with `results[tool]` if the file has it,
and otherwise with its arguments as JSON text. Calls are appended to LISTINGS.calls.
"""

import json
import sys
from pathlib import Path

LISTS = {
    "tools/list": "tools",
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}


def text(value):
    return {"type": "text", "text": json.dumps(value)}


def respond(path, method, params):
    data = json.loads(path.read_bytes())
    if method in LISTS:
        size, start = data.get("page", 100), int(params.get("cursor", 0))
        items = data.get(LISTS[method], [])
        page = {LISTS[method]: items[start : start + size]}
        return page | (
            {"nextCursor": str(start + size)} if items[start + size :] else {}
        )
    match method:
        case "initialize":
            return {
                "protocolVersion": "2025-11-25",
                "serverInfo": {"name": "listing", "version": data.get("version", "1")},
                "capabilities": {
                    kind: {} for kind in ("tools", "prompts", "resources")
                },
                **(
                    {"instructions": data["instructions"]}
                    if "instructions" in data
                    else {}
                ),
            }
        case "tools/call":
            with path.with_suffix(".calls").open("a") as calls:
                calls.write(
                    json.dumps([params["name"], params.get("arguments", {})]) + "\n"
                )
            echo = {"content": [text(params.get("arguments", {}))]}
            return data.get("results", {}).get(params["name"], echo)
        case "prompts/get":
            return {
                "messages": [
                    {"role": "user", "content": text(params.get("arguments", {}))}
                ]
            }
        case "resources/read":
            return {"contents": [{"uri": params["uri"], "text": params["uri"]}]}
        case "ping":
            return {}
    return None


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin.buffer):
        if {"id", "method"} <= request.keys():
            result = respond(
                Path(sys.argv[1]), request["method"], request.get("params") or {}
            )
            reply = {"jsonrpc": "2.0", "id": request["id"], "result": result}
            if result is None:
                del reply["result"]
                reply["error"] = {"code": -32601, "message": "Method not found"}
            print(json.dumps(reply), flush=True)
