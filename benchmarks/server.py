"""A stdio server that costs next to nothing, so that a benchmark times the client.

Usage: server.py TOOLS.json [SECONDS_TO_START]

Every tool answers with as many rows as its `limit` argument asks for.
"""

import json
import sys
import time
from functools import cache
from pathlib import Path


@cache
def rows(count):
    page = {
        "total": count,
        "rows": [
            {
                "id": n,
                "title": f"Row number {n}",
                "state": "open",
                "score": n / 7,
                "labels": ["red", "green"],
                "owner": {"login": f"user{n}", "siteAdmin": False},
            }
            for n in range(count)
        ],
    }
    return json.dumps(
        {
            "content": [{"type": "text", "text": json.dumps(page)}],
            "structuredContent": page,
        }
    )


def answer(method, params):
    if method == "tools/call":
        return rows(params["arguments"].get("limit", 1))
    if method == "tools/list":
        return Path(sys.argv[1]).read_text()
    if method == "initialize":
        info = {"name": "bench", "version": "1"}
        return json.dumps(
            {
                "protocolVersion": "2025-11-25",
                "capabilities": {"tools": {}},
                "serverInfo": info,
            }
        )
    return "{}" if method == "ping" else None


if __name__ == "__main__":
    time.sleep(float(sys.argv[2]) if sys.argv[2:] else 0)
    for request in map(json.loads, sys.stdin.buffer):
        if "id" in request and "method" in request:
            result = answer(request["method"], request.get("params") or {})
            body = (
                f'"result":{result}'
                if result
                else '"error":{"code":-32601,"message":"Unknown"}'
            )
            print(
                f'{{"jsonrpc":"2.0","id":{json.dumps(request["id"])},{body}}}',
                flush=True,
            )
