"""Filling in `${VAR}` and `${VAR:-default}`, and noting which values are secret."""

from __future__ import annotations

import dataclasses
import os
import re
from collections.abc import Mapping
from typing import Any, TypeVar

from ..secrets import Secrets
from ..settings import VARIABLE, Bearer, ClientCredentials, OAuth, Remote, Stdio, flags

E = TypeVar("E", bound=Stdio | Remote)


class SetupError(Exception):
    """The settings cannot be used as they are."""


def expanded(endpoint: E, secrets: Secrets) -> E:
    """`endpoint` with the environment's values, or a `SetupError` that names the unset ones."""
    unset: dict[str, None] = {}

    def fill(match: re.Match[str]) -> str:
        escaped, name, default = match.groups()
        if escaped:
            return match[0][1:]
        value = os.environ.get(name)
        if not value and default is not None:
            return default
        if value is None:
            unset[name] = None
        secrets.add_variable(name, value or "")
        return value or ""

    def walk(value: Any, name: str) -> Any:
        if isinstance(value, str):
            value = VARIABLE.sub(fill, value)
            secrets.add_setting(value, name)
        elif isinstance(value, Mapping):
            value = {key: walk(member, key) for key, member in value.items()}
        elif isinstance(value, list | tuple):
            value = [walk(v, flag) for flag, v in zip(flags(value), value, strict=True)]
        elif isinstance(value, Stdio | Remote | Bearer | ClientCredentials | OAuth):
            members = {key: walk(member, key) for key, member in vars(value).items()}
            value = dataclasses.replace(value, **members)
        return value

    result: E = walk(endpoint, "")
    if unset:
        names = ", ".join(unset)
        raise SetupError(
            f"the environment variables {names} are not set"
            if len(unset) > 1
            else f"the environment variable {names} is not set"
        )
    return result
