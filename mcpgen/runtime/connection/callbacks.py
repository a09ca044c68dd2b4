"""What a server may tell or ask its client."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar, cast

if TYPE_CHECKING:
    from mcp import types

T = TypeVar("T")
ChangeKind = Literal["tools", "prompts", "resources", "resource"]


@dataclass(frozen=True)
class Change:
    """One of a server's lists has changed, or the content of the watched resource at `uri`."""

    server: str
    kind: ChangeKind
    uri: str | None = None


@dataclass(frozen=True, kw_only=True)
class Callbacks:
    """Handlers, plain or async. The first argument of most is the server's name."""

    on_log: (
        Callable[[str, types.LoggingMessageNotificationParams], Awaitable[None] | None]
        | None
    ) = None
    log_level: types.LoggingLevel = "info"
    on_elicit: (
        Callable[
            [str, types.ElicitRequestParams],
            Awaitable[types.ElicitResult] | types.ElicitResult,
        ]
        | None
    ) = None
    on_sample: (
        Callable[
            [str, types.CreateMessageRequestParams],
            Awaitable[types.CreateMessageResult] | types.CreateMessageResult,
        ]
        | None
    ) = None
    roots: (
        Sequence[Path]
        | Callable[[str], Awaitable[Sequence[Path]] | Sequence[Path]]
        | None
    ) = None
    on_change: Callable[[Change], Awaitable[None] | None] | None = None


async def settled(value: Awaitable[T] | T) -> T:
    """What a handler returned, whether it is a plain function or an async one."""
    return await cast("Awaitable[T]", value) if isinstance(value, Awaitable) else value
