"""One connection, from its start to its end, held by a task of its own.

The SDK's cancel scopes must be left by the task that entered them, and in order. With an owner
task, callers can connect and close from anywhere, and their exceptions never pass through the SDK.
"""

from __future__ import annotations

import asyncio
import dataclasses
import math
from collections.abc import Callable, Collection
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from typing import TYPE_CHECKING, Any, TypeAlias

from ..errors import ClientError, ConnectError
from ..secrets import Secrets
from ..settings import Era, OAuth, Remote, ServerSettings, Stdio
from .callbacks import Callbacks
from .child import Child
from .exchange import CURRENT, Exchange
from .variables import SetupError, expanded

if TYPE_CHECKING:
    from anyio import CancelScope
    from mcp import StdioServerParameters
    from mcp.server import MCPServer, Server

    from .session import Session

Transport: TypeAlias = AbstractAsyncContextManager[Any]
Target: TypeAlias = (
    "Stdio | Remote | str | StdioServerParameters | Server[Any] | MCPServer[Any]"
    " | Transport | Callable[[], Transport]"
)
"""A way to reach a server. A transport opens once; a function that makes one can reconnect."""

_LOGIN_SECONDS = 300
_CLOSING_SECONDS = 5


@dataclasses.dataclass
class Route:
    """How to reach a server, and what earlier connections found out about it."""

    settings: ServerSettings
    target: Any
    callbacks: Callbacks
    secrets: Secrets
    era: Era | None
    sse: bool | None = None
    spent: bool = False


class Link:
    def __init__(self, route: Route, watched: Collection[str], delay: float) -> None:
        self.route = route
        self.loop = asyncio.get_running_loop()
        self.settled = asyncio.Event()
        """Set once there is a `session` or a `failure`."""
        self.session: Session | None = None
        self.failure: ClientError | None = None
        self.child: Child | None = None
        self.breakdown: BaseException | None = None
        """What ended the session, if the transport said."""
        self.dismissed = False
        """True if it was ended on purpose."""
        self._watched = watched
        self._ending = asyncio.Event()
        self._scope: CancelScope | None = None
        self.task = self.loop.create_task(self._own(delay))

    @property
    def usable(self) -> bool:
        """Whether it is connected, or may yet be."""
        if self._ending.is_set():
            return False
        return (
            self.session is None or self.child is None or self.child.exit_code is None
        )

    def end(self) -> None:
        self._ending.set()
        if self.session is None and self._scope is not None:
            self._scope.cancel()

    async def _own(self, delay: float) -> None:
        exchange = Exchange()
        CURRENT.set(exchange)
        try:
            if delay > 0:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._ending.wait(), delay)
            await self._connect(exchange)
        except Exception as error:  # noqa: BLE001
            from .failures import connect_error

            if self.session is None and not self.dismissed:
                self.failure = connect_error(error, self, exchange)
        finally:
            if self.session is None and self.failure is None:
                message = "it was disconnected while connecting"
                self.failure = ConnectError(message, server=self.route.settings.name)
            self._ending.set()
            self.settled.set()

    async def _connect(self, exchange: Exchange) -> None:
        route = self.route
        target = _endpoint(route.target)
        if isinstance(target, Stdio | Remote):
            target = expanded(target, route.secrets)
        deadline = self.loop.time() + route.settings.connect_timeout
        try:
            await self._hold(self._guess(target), route.era, deadline)
        except Exception as error:
            if self.session is not None or isinstance(error, SetupError | TimeoutError):
                raise
            refused = exchange.http is not None and exchange.http.status in (
                400,
                404,
                405,
            )
            if isinstance(target, Remote) and target.transport is None and refused:
                # The spec's way to find a server of the older HTTP transport.
                first, exchange.http = exchange.http, None
                other = "http" if self._guess(target).transport == "sse" else "sse"
                try:
                    await self._hold(
                        dataclasses.replace(target, transport=other), None, deadline
                    )
                except Exception:  # noqa: BLE001
                    exchange.http = first
                    raise error from None
            elif (
                route.era != "legacy"
                and not route.spent
                and not isinstance(target, Remote)
            ):
                await self._hold(
                    target, "legacy", deadline
                )  # Old servers die of the probe.
            else:
                raise

    def _guess(self, target: Any) -> Any:
        if not isinstance(target, Remote) or target.transport is not None:
            return target
        if target.url.lower().startswith("ws"):
            return dataclasses.replace(target, transport="websocket")
        sse = self.route.sse
        if sse is None:
            sse = target.url.partition("?")[0].rstrip("/").endswith("/sse")
        return dataclasses.replace(target, transport="sse" if sse else "http")

    async def _hold(self, target: Any, era: Era | None, deadline: float) -> None:
        """Connect, and stay connected until the end."""
        if self._ending.is_set():
            return
        try:
            if isinstance(target, Stdio):  # It starts up while `mcp` is being imported.
                self.child = Child(self.route.settings, self.route.secrets)
                await self.child.start(target)
            await self._converse(target, era, deadline)
        finally:
            if self.child is not None:
                await self.child.stop(patience=0.25 if self.session is None else 2)

    async def _converse(self, target: Any, era: Era | None, deadline: float) -> None:
        began = self.loop.time()
        import anyio

        from .auth import may_ask
        from .negotiate import negotiate
        from .session import Session

        route = self.route
        deadline += self.loop.time() - began  # Importing is not the server's fault.
        if isinstance(target, Remote):
            if isinstance(target.auth, OAuth) and may_ask(target.auth):
                deadline += _LOGIN_SECONDS
            era = "legacy" if target.transport == "sse" else era
        with anyio.CancelScope(deadline=deadline) as self._scope:
            if self._ending.is_set():
                return
            async with (
                self._transport(target) as streams,
                Session(
                    streams, route.settings, route.callbacks, self._broke
                ) as session,
            ):
                try:
                    await negotiate(session, era)
                    await self._subscribe(session)
                    self._scope.deadline = math.inf
                    route.era = session.era
                    route.sse = isinstance(target, Remote) and target.transport == "sse"
                    self.session = session
                    self.settled.set()
                    await self._ending.wait()
                finally:
                    session.watches.close()
                    self._scope.deadline = self.loop.time() + _CLOSING_SECONDS
        if self.session is None:
            raise TimeoutError

    def _broke(self, error: BaseException | None = None) -> None:
        self.breakdown = self.breakdown or error
        if self.session is not None:
            self._ending.set()

    async def _subscribe(self, session: Session) -> None:
        from mcp import MCPError

        callbacks = self.route.callbacks
        if callbacks.on_change is not None:
            await session.watches.add_lists()
        for uri in list(self._watched):
            with suppress(MCPError):
                await session.watches.add(uri)
        offers = session.server_capabilities
        if callbacks.on_log and session.era == "legacy" and offers and offers.logging:
            with suppress(MCPError):
                await session.ask(
                    "logging/setLevel", {"level": callbacks.log_level}, Exchange()
                )

    def _transport(self, target: Any) -> Transport:
        route = self.route
        if self.child is not None:
            from .frames import Reader, Writer

            return nullcontext((Reader(self.child.inbox), Writer(self.child.write)))
        if isinstance(target, Remote):
            from .remote import open_remote

            return open_remote(target, route.settings, route.secrets, self._broke)
        from mcp.client._memory import InMemoryTransport
        from mcp.server import MCPServer, Server

        if isinstance(target, Server | MCPServer):
            return InMemoryTransport(target)
        if isinstance(target, AbstractAsyncContextManager):
            if route.spent:
                raise SetupError(
                    "its transport has been closed. To reconnect, pass a function that makes one"
                )
            route.spent = True
            return target
        if not callable(target):
            raise SetupError(f"a {type(target).__name__} is no way to reach a server")
        made: Transport = target()
        return made


def _endpoint(target: Any) -> Any:
    if isinstance(target, str):
        return Remote(url=target)
    if type(target).__name__ == "StdioServerParameters":
        cwd = None if target.cwd is None else str(target.cwd)
        return Stdio(
            command=target.command, args=target.args, env=target.env or {}, cwd=cwd
        )
    return target
