"""Calls `query` through one client, and prints the median seconds of a call.

Usage: caller.py CLIENT ROWS CALLS SERVER_COMMAND...

It runs in a project's folder, with the Python that has that client. With one call, nothing is
warmed up.
"""

import asyncio
import statistics
import sys
import time
from contextlib import asynccontextmanager

CLIENT, ROWS, CALLS, COMMAND, *ARGS = sys.argv[1:]
ARGUMENTS = {"text": "a", "limit": int(ROWS)}
sys.path.insert(0, ".")


@asynccontextmanager
async def typed():
    from sdk import Host

    async with Host(s0=COMMAND if "://" in COMMAND else None) as host:
        yield lambda: host.s0.query(**ARGUMENTS)


@asynccontextmanager
async def sync():
    from sdk import SyncHost

    with SyncHost() as host:

        async def call():
            return host.s0.query(**ARGUMENTS)

        yield call


@asynccontextmanager
async def toolbox():
    from google.genai.types import FunctionCall
    from sdk import Host
    from sdk.gemini import Toolbox

    async with Host() as host:
        box, calls = Toolbox(host), [FunctionCall(name="s0_query", args=ARGUMENTS)]
        yield lambda: box.respond(calls)


@asynccontextmanager
async def official(**options):
    from mcp import Client, StdioServerParameters

    target = (
        COMMAND
        if "://" in COMMAND
        else StdioServerParameters(command=COMMAND, args=ARGS)
    )
    async with Client(target, **options) as client:

        async def call():
            assert not (await client.call_tool("query", ARGUMENTS)).is_error

        yield call


def through():
    """The SDK at its cheapest, in front of a proxy."""
    return official(mode="legacy", validate_tool_results=False)


@asynccontextmanager
async def fastmcp():
    from fastmcp import Client
    from fastmcp.client.transports import StdioTransport

    async with Client(StdioTransport(COMMAND, ARGS, keep_alive=False)) as client:
        yield lambda: client.call_tool("query", ARGUMENTS)


async def main():
    times = []
    async with globals()[CLIENT]() as call:
        for _ in range(int(CALLS)):
            began = time.perf_counter()
            await call()
            times.append(time.perf_counter() - began)
    print(statistics.median(times[len(times) // 5 :]))


asyncio.run(main())
