"""Choosing items by shell-style patterns."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase


def matches(names: Iterable[str], patterns: Sequence[str]) -> bool:
    """Whether any of an item's names is one of the patterns or fits one."""
    return any(name == p or fnmatchcase(name, p) for name in names for p in patterns)


def selected(
    names: Sequence[str], include: Sequence[str] | None, exclude: Sequence[str]
) -> bool:
    """With no `include` everything is included. `exclude` always wins."""
    return (include is None or matches(names, include)) and not matches(names, exclude)
