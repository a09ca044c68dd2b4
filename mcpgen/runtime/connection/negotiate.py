"""Finding out which protocol era a server speaks, without waiting out a silent one."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable

from mcp import ClientSession, MCPError
from mcp.shared.exceptions import ConnectionClosedError

from ..settings import Era

_PROBE_ALONE = 1.0
_PROBE_LAG = 0.25


async def negotiate(session: ClientSession, hint: Era | None) -> None:
    """Prefer the modern era, unless the server is known to speak the legacy one."""
    if hint == "legacy":
        await _either(session.initialize, session.discover)
        return
    probe = asyncio.create_task(session.discover())
    handshake: asyncio.Task[object] | None = None
    try:
        await asyncio.wait([probe], timeout=_PROBE_ALONE)
        if probe.done() and not _declined(probe.exception()):
            probe.result()
            return
        # A silent server is slow to start, or ignores the probe. It will answer one of the two.
        handshake = asyncio.create_task(session.initialize())
        await asyncio.wait([probe, handshake], return_when=asyncio.FIRST_COMPLETED)
        await asyncio.wait([probe], timeout=_PROBE_LAG)
        if probe.done() and probe.exception() is None:
            session.adopt(probe.result())
        else:
            started = handshake
            await _either(lambda: started, session.discover)
    finally:
        for task in filter(None, (probe, handshake)):
            task.cancel()
            task.add_done_callback(lambda done: done.cancelled() or done.exception())


async def _either(
    first: Callable[[], Awaitable[object]], second: Callable[[], Awaitable[object]]
) -> None:
    try:
        await first()
    except MCPError as refusal:
        if not _declined(refusal):
            raise
        try:
            await second()
        except (MCPError, RuntimeError, ValueError):
            raise refusal from None


def _declined(error: BaseException | None) -> bool:
    """Whether the server is still there, and only did not go along."""
    return isinstance(error, MCPError | RuntimeError | ValueError) and not isinstance(
        error, ConnectionClosedError
    )
