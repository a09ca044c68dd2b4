"""A report as text for a person or a CI system. Each format is a module with `render`."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mcpgen.drift.report import Report


def render(report: Report, name: str, *, verbose: bool = False) -> str:
    """`verbose` lists each finding on its own, in the formats that would group them."""
    module = import_module(f"{__name__}.{name}")
    options = {"verbose": verbose} if name in ("text", "markdown") else {}
    text: str = module.render(report, **options)
    return text
