"""The server's own log."""

from __future__ import annotations

import logging
import time

from ..text import one_line

logger = logging.getLogger("mcpgen.server")


def show_log(level: str | None = None) -> None:
    """Write the log to stderr, unless the program has set up logging for itself."""
    if not logger.hasHandlers():
        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        logger.addHandler(handler)
    if level is not None or logger.level == logging.NOTSET:
        logger.setLevel((level or "info").upper())


def log_call(
    kind: str, name: str, outcome: str, began: float, bug: Exception | None = None
) -> None:
    level = logging.INFO if bug is None else logging.ERROR
    if logger.isEnabledFor(level):
        if kind == "resource":  # The rest of a URI may be a template's arguments.
            name = name.partition(":")[0] + ":"
        milliseconds = (time.perf_counter() - began) * 1000
        facts = (kind, one_line(name, 200), outcome, milliseconds)
        logger.log(level, "%s %s %s %.1f ms", *facts, exc_info=bug)
