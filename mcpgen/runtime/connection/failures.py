"""The SDK's and the transports' exceptions, as errors that say what happened."""

from __future__ import annotations

import json
import signal
import sys
from typing import TYPE_CHECKING, TypeVar

from ..errors import (
    CallTimeoutError,
    ClientError,
    ConnectError,
    ConnectionLostError,
    ProtocolError,
)
from ..settings import OAuth, Remote
from ..text import one_line
from .exchange import Exchange
from .variables import SetupError

if TYPE_CHECKING:
    from .link import Link

E = TypeVar("E", bound=ClientError)


def connect_error(error: BaseException, link: Link, exchange: Exchange) -> ConnectError:
    error = _innermost(error)
    if isinstance(error, SetupError):
        cause = str(error)
    elif type(error) is TimeoutError:
        cause = f"it did not answer within {link.route.settings.connect_timeout:g} s of connecting"
    else:
        cause = _cause(error, link, exchange)
    return _build(ConnectError, cause, link, exchange, None)


def timeout_error(seconds: float, link: Link, subject: str | None) -> CallTimeoutError:
    message = f"no answer within {seconds:g} s"
    return _build(CallTimeoutError, message, link, Exchange(), subject)


def call_error(
    error: Exception, link: Link, exchange: Exchange, subject: str | None
) -> ClientError | None:
    """None for an exception that is not the connection's: one from the caller's own handler."""
    import httpx2
    from mcp import MCPError
    from mcp.client.oauth import OAuthError
    from mcp.shared.exceptions import ConnectionClosedError
    from pydantic import ValidationError

    if not isinstance(error, MCPError | OAuthError | ValidationError):
        return None
    cause = _cause(error, link, exchange)
    unsent = isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout)
    if unsent or isinstance(error, OAuthError):
        return _build(ConnectError, cause, link, exchange, subject)
    if isinstance(error, ConnectionClosedError) and not (
        exchange.http or link.breakdown or _oversized(error, link)
    ):
        return _build(ConnectionLostError, cause, link, exchange, subject)
    failure = _build(ProtocolError, cause, link, exchange, subject)
    if isinstance(error, MCPError) and not isinstance(error, ConnectionClosedError):
        failure.code, failure.data = error.code, link.route.secrets.scrub(error.data)
    return failure


def _cause(error: BaseException, link: Link, exchange: Exchange) -> str:
    from mcp import MCPError
    from mcp.client.oauth import AuthorizationRequiredError, OAuthError
    from mcp.shared.exceptions import ConnectionClosedError
    from pydantic import ValidationError

    route = link.route
    if isinstance(error, AuthorizationRequiredError):
        if isinstance(route.target, Remote) and isinstance(route.target.auth, OAuth):
            return f"it needs a login. Run: mcpgen login {route.settings.name}"
        return f"its credentials were refused: {error}"
    if isinstance(error, OAuthError):
        return f"authorization failed: {error} {error.description or ''}"
    if http := exchange.http:
        advice = "" if http.status != 401 else '. Check its "headers" or "auth"'
        wait = (
            ""
            if http.retry_after is None
            else f", retry after {http.retry_after:.0f} s"
        )
        body = _gist(route.secrets.redact(http.body))
        return f"HTTP {http.status} {http.reason}{wait}{': ' + body if body else ''}{advice}"
    if _oversized(error, link):
        return f"an answer is larger than max_result_bytes ({route.settings.max_result_bytes:,})"
    if isinstance(link.breakdown, RecursionError) or "recursion limit exceeded" in str(
        error
    ):
        return "an answer is nested more than 100 levels deep"
    if isinstance(error, ConnectionClosedError):
        if error.__cause__ is not None:
            return _network(error.__cause__, link)
        if link.dismissed:
            return "it was disconnected"
        code = link.child.exit_code if link.child else None
        return "the connection ended" if code is None else _exit(code)
    if isinstance(error, MCPError):
        return f"{error.message} (error {error.code})"
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return (
            f"the answer is not MCP: {'.'.join(map(str, first['loc']))}: {first['msg']}"
        )
    return _network(error, link)


def _oversized(error: BaseException, link: Link) -> bool:
    if link.child is not None:
        return link.child.oversized
    said = f"{error} {error.__cause__}"
    return "response is too large" in said or (
        "SSE stream failed" in said and "exceed" in said
    )


def _network(error: BaseException, link: Link) -> str:
    target = link.route.target
    place = f"{target.url.partition('?')[0]}: " if isinstance(target, Remote) else ""
    return f"{place}{type(error).__name__}: {error}".removesuffix(": ")


def _exit(code: int) -> str:
    if code < 0 and sys.platform != "win32" and -code in set(signal.Signals):
        return f"its process was killed by {signal.Signals(-code).name}"
    return f"its process exited with code {code}"


def _gist(body: str) -> str:
    try:
        return one_line(json.loads(body)["error"]["message"], 300)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return one_line(body, 300)


def _build(
    kind: type[E], cause: str, link: Link, exchange: Exchange, subject: str | None
) -> E:
    child = link.child
    message = one_line(link.route.secrets.redact(cause), 2000)
    stderr = child.stderr if child and kind is not ProtocolError else ""
    if stderr:
        message += ". Its stderr ends with:\n    " + stderr.replace("\n", "\n    ")
    error = kind(
        message, server=link.route.settings.name, tool=subject and one_line(subject)
    )
    error.stderr = stderr
    error.exit_code = child.exit_code if child else None
    if exchange.http:
        error.status, error.retry_after = (
            exchange.http.status,
            exchange.http.retry_after,
        )
    return error


def _innermost(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
