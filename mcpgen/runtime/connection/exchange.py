"""One request under way, as the transports and callbacks that serve it see it."""

from __future__ import annotations

from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..options import CallOptions

if TYPE_CHECKING:
    import asyncio


@dataclass(frozen=True)
class HttpFailure:
    status: int
    reason: str
    body: str
    retry_after: float | None
    session_lost: bool


@dataclass(slots=True, eq=False)
class Exchange:
    options: CallOptions = field(default_factory=CallOptions)
    http: HttpFailure | None = None
    """The last response, if it was an error: the SDK keeps none of it."""
    unsent: bool = False
    """True if the request is known not to have left."""
    deliveries: set[asyncio.Task[Any]] = field(default_factory=set)
    """The progress and log handlers that are running. The call ends after them."""


CURRENT: ContextVar[Exchange | None] = ContextVar("exchange", default=None)
"""The SDK runs each HTTP request, and what its response brings, in the sender's context."""
