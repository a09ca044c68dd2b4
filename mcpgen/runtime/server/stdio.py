"""Serving on this process's stdin and stdout."""

from __future__ import annotations

import asyncio
import os
import signal
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import anyio
from mcp.server.stdio import stdio_server

from ..connection.inbox import Inbox
from .base import BaseServer

_GRACE = 5.0


def serve(server: BaseServer[Any]) -> None:
    """Returns when stdin has ended, or on SIGTERM or SIGINT, with every upstream closed."""
    asyncio.run(_serve(server, *claim_streams()))


@cache
def claim_streams() -> tuple[BinaryIO, BinaryIO]:
    """Move the protocol to private descriptors, for good.

    Then nothing else reaches the client: not a print that is still buffered, not a child
    process, and not an exit handler.
    """
    source, sink = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    sys.stdout.flush()
    sys.stdout = sys.stderr
    return source, sink


async def _serve(server: BaseServer[Any], source: BinaryIO, sink: BinaryIO) -> None:
    loop, sdk = asyncio.get_running_loop(), server.sdk_server()
    async with server.running():
        with anyio.CancelScope() as scope:
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(
                    number, lambda *_: loop.call_soon_threadsafe(scope.cancel)
                )
            # The SDK's own files cost three trips to a thread pool for each call.
            files: tuple[Any, Any] = (_lines(server, source), _Output(sink, scope))
            async with stdio_server(*files) as (reader, writer):
                await sdk.run(reader, writer, sdk.create_initialization_options())


async def _lines(server: BaseServer[Any], source: BinaryIO) -> AsyncIterator[str]:
    loop, inbox = asyncio.get_running_loop(), Inbox()

    def read() -> None:
        with suppress(RuntimeError):  # The loop has closed.
            with suppress(OSError):
                for line in source:
                    loop.call_soon_threadsafe(inbox.put, line.decode(errors="replace"))
            loop.call_soon_threadsafe(inbox.end)

    threading.Thread(target=read, daemon=True).start()
    while isinstance(line := await inbox.get(), str):
        yield line
    # The end of the input cancels the requests under way, so they get some time first.
    with anyio.move_on_after(_GRACE):
        busy = True
        while busy:
            busy = server.requests_under_way > 0
            await asyncio.sleep(0.01)
            busy = busy or server.requests_under_way > 0


class _Output:
    def __init__(self, sink: BinaryIO, scope: anyio.CancelScope) -> None:
        self._sink = sink
        self._scope = scope

    async def write(self, text: str) -> None:
        try:
            self._sink.write(text.encode())
            self._sink.flush()
        except OSError:
            self._scope.cancel()

    async def flush(self) -> None:
        """`write` has done it."""
