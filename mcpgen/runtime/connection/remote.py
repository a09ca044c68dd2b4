"""The transports behind a URL: Streamable HTTP, SSE and WebSocket."""

from __future__ import annotations

import asyncio
import logging
import re
import ssl
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any
from weakref import WeakSet

import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from ..secrets import Secrets
from ..settings import Bearer, Remote, ServerSettings
from .auth import provider
from .exchange import CURRENT, HttpFailure
from .frames import Reader, Writer
from .inbox import Inbox
from .variables import SetupError

_MOST_ERROR_BYTES = 1 << 20
_IN_USE: WeakSet[Secrets] = WeakSet()


class OversizedError(httpx2.RequestError):
    """A response passed `max_result_bytes`."""


@asynccontextmanager
async def open_remote(
    remote: Remote,
    settings: ServerSettings,
    secrets: Secrets,
    hang_up: Callable[[], None],
) -> AsyncIterator[Any]:
    """The streams to `remote`. `hang_up` is called when they will carry nothing more."""
    _IN_USE.add(secrets)
    if not re.match(r"(https?|wss?)://[^/]", remote.url, re.IGNORECASE):
        raise SetupError(f'"{remote.url}" is not an http, https, ws or wss URL')
    if remote.transport == "websocket":
        async with _websocket(remote, settings) as streams:
            yield streams
        return
    watcher = _Watcher(
        settings, secrets, hang_up if remote.transport == "sse" else None
    )
    client = _client(remote, settings, watcher)
    limit = settings.max_result_bytes
    if remote.transport == "sse":
        async with sse_client(
            remote.url,
            httpx_client_factory=lambda headers=None, timeout=None, auth=None: client,
            max_sse_event_size=limit,
        ) as streams:
            yield streams
        return
    transport = streamable_http_client(
        remote.url,
        http_client=client,
        max_sse_event_size=limit,
        keep_open_on_network_error=True,
    )
    async with client, transport as streams:
        yield streams


def _client(
    remote: Remote, settings: ServerSettings, watcher: _Watcher
) -> httpx2.AsyncClient:
    own = remote.http_client
    headers = httpx2.Headers(own.headers if own else None)
    headers.update(_headers(remote))
    # Loading the system's certificates takes longer than a call, so plain HTTP goes without.
    secure = remote.url.lower().startswith("https") or remote.auth is not None
    verify = (
        _tls(remote, settings.root) or secure or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    )
    return httpx2.AsyncClient(
        headers=headers,
        auth=provider(remote, settings),
        verify=verify,
        transport=_Through(own) if own else None,
        trust_env=own is None,
        timeout=httpx2.Timeout(None, connect=settings.connect_timeout),
        limits=httpx2.Limits(max_connections=256, max_keepalive_connections=32),
        event_hooks={"request": [watcher.request], "response": [watcher.response]},
    )


def _headers(remote: Remote) -> dict[str, str]:
    headers = {name: value.strip() for name, value in remote.headers.items()}
    for name, value in headers.items():
        if not (value.isascii() and value.isprintable()):
            raise SetupError(
                f'the header "{name}" has a character that HTTP does not allow'
            )
    return headers


def _tls(remote: Remote, root: Path) -> ssl.SSLContext | None:
    if not remote.ca_bundle and not remote.client_cert:
        return None

    def file(path: str) -> Path:
        if not (found := root / Path(path).expanduser()).is_file():
            raise SetupError(f"the file {found} does not exist")
        return found

    context = (
        ssl.create_default_context(cafile=file(remote.ca_bundle))
        if remote.ca_bundle
        else httpx2.create_ssl_context()
    )
    if remote.client_cert:
        key = file(remote.client_key) if remote.client_key else None
        context.load_cert_chain(file(remote.client_cert), key)
    return context


class _Through(httpx2.AsyncBaseTransport):
    """Sends through the caller's client, which is neither changed nor closed."""

    def __init__(self, client: httpx2.AsyncClient) -> None:
        self._client = client

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        return await self._client.send(request, stream=True, follow_redirects=False)


class _Watcher:
    """Notes what the SDK would lose of each response."""

    def __init__(
        self,
        settings: ServerSettings,
        secrets: Secrets,
        hang_up: Callable[[], None] | None,
    ) -> None:
        self._limit = settings.max_result_bytes
        self._secrets = secrets
        self._hang_up = hang_up

    async def request(self, request: httpx2.Request) -> None:
        if token := request.headers.get("authorization"):
            self._secrets.add(token.rpartition(" ")[2])
        if request.method == "DELETE":  # Ending a session is a courtesy.
            request.extensions["timeout"] = httpx2.Timeout(2).as_dict()

    async def response(self, response: httpx2.Response) -> None:
        failed = response.status_code >= 400
        streamed = "text/event-stream" in response.headers.get("content-type", "")
        if isinstance(response.stream, httpx2.AsyncByteStream) and (
            failed or not streamed
        ):
            limit = _MOST_ERROR_BYTES if failed else self._limit
            response.stream = _Capped(response.stream, limit, refuse=not failed)
        if exchange := CURRENT.get():
            exchange.http = await _failure(response) if failed else None
        posted = response.request.method == "POST"
        if (
            self._hang_up
            and posted
            and failed
            and response.status_code not in (401, 403)
        ):
            self._hang_up()  # The SDK's SSE writer stops here, and would leave its callers waiting.


class _Capped(httpx2.AsyncByteStream):
    def __init__(
        self, stream: httpx2.AsyncByteStream, limit: int, *, refuse: bool
    ) -> None:
        self._stream = stream
        self._left = limit
        self._refuse = refuse

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._stream:
            self._left -= len(chunk)
            if self._left < 0:
                if self._refuse:
                    raise OversizedError("the response is too large")
                return
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


async def _failure(response: httpx2.Response) -> HttpFailure:
    await response.aread()
    status, body = response.status_code, response.text
    # The spec has 404 for an unknown session. The TypeScript SDK's examples answer 400.
    unknown = status == 404 or (status == 400 and "session" in body.lower())
    return HttpFailure(
        status=status,
        reason=response.reason_phrase,
        body=body,
        retry_after=_seconds(response.headers.get("retry-after", "")),
        session_lost=unknown and "mcp-session-id" in response.request.headers,
    )


def _seconds(retry_after: str) -> float | None:
    with suppress(ValueError):
        if re.fullmatch(r"[\d.]+", retry_after):
            return float(retry_after)
        return max(0.0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return None


@asynccontextmanager
async def _websocket(remote: Remote, settings: ServerSettings) -> AsyncIterator[Any]:
    from importlib import import_module

    try:
        websockets: Any = import_module("websockets")
    except ImportError:
        raise SetupError("a WebSocket server needs the package websockets") from None
    headers = _headers(remote)
    if isinstance(remote.auth, Bearer):
        headers["Authorization"] = f"Bearer {remote.auth.token.strip()}"
    elif remote.auth is not None:
        raise SetupError("over WebSocket, only headers and bearer tokens authenticate")
    context = _tls(remote, settings.root)
    opening = websockets.connect(
        re.sub("^http", "ws", remote.url),
        subprotocols=["mcp"],
        additional_headers=headers,
        max_size=settings.max_result_bytes,
        compression=None,
        open_timeout=None,
        ping_timeout=None,
        close_timeout=2,
        **({"ssl": context} if context else {}),
    )
    opening.process_redirect = lambda error: error  # The headers must not travel on.
    try:
        socket = await opening
    except websockets.InvalidStatus as error:
        if exchange := CURRENT.get():
            refusal = error.response
            exchange.http = await _failure(
                httpx2.Response(
                    refusal.status_code,
                    headers={"retry-after": refusal.headers.get("retry-after", "")},
                    content=bytes(refusal.body or b""),
                    request=httpx2.Request("GET", remote.url),
                )
            )
        raise
    inbox = Inbox()

    async def pump() -> None:
        with suppress(websockets.ConnectionClosed):
            async for frame in socket:
                inbox.put(frame)
        inbox.end()

    async def write(frame: bytes) -> bool:
        if inbox.ended:
            return False
        with suppress(websockets.ConnectionClosed):
            await socket.send(frame, text=True)
        return True

    pumping = asyncio.create_task(pump())
    try:
        yield Reader(inbox), Writer(write)
    finally:
        pumping.cancel()
        try:
            await socket.close()
        finally:
            socket.transport.abort()


def _redact_record(record: logging.LogRecord) -> bool:
    """These libraries log URLs, and with a traceback what they could not parse."""
    text = record.getMessage()
    if record.exc_info and record.exc_info[1] is not None:
        text += f": {type(record.exc_info[1]).__name__}"
    for secrets in _IN_USE:
        text = secrets.redact(text)
    record.msg, record.args, record.exc_info = text, (), None
    return True


for _name in ("httpx2", "mcp.client.sse", "mcp.client.streamable_http"):
    logging.getLogger(_name).addFilter(_redact_record)
