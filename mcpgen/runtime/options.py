"""What a caller can set for single calls."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mcp.types import (
        ElicitRequestParams,
        ElicitResult,
        LoggingMessageNotificationParams,
    )

ProgressHandler = Callable[[float, float | None, str | None], Awaitable[None] | None]
"""Gets the progress so far, the total if known, and a message. It may be a plain function."""
LogHandler = Callable[["LoggingMessageNotificationParams"], Awaitable[None] | None]
ElicitHandler = Callable[
    ["ElicitRequestParams"], "Awaitable[ElicitResult] | ElicitResult"
]


@dataclass(frozen=True, kw_only=True)
class CallOptions:
    """`on_log` and `on_elicit` get only what is known to come from the call that they go with."""

    timeout: float | None = None
    on_progress: ProgressHandler | None = None
    meta: Mapping[str, Any] | None = None
    on_log: LogHandler | None = None
    on_elicit: ElicitHandler | None = None
