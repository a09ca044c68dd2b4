"""The `key=value` words of a command line, as nested arguments."""

import re
import sys
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from mcpgen.config.arguments import Exact, parse_json
from mcpgen.config.document import Bare
from mcpgen.errors import UsageError
from mcpgen.runtime.text import one_line


def parse_pairs(words: Iterable[str], declared: Collection[str]) -> dict[str, Any]:
    """A repeated key makes a list. Dots nest, unless a `declared` name has them."""
    arguments: dict[str, Any] = {}
    for word in words:
        match = re.fullmatch(r"(.+?)([:@]?=)(.*)", word, re.DOTALL)
        if not match:
            raise UsageError(f'"{one_line(word, 40)}" is not of the form key=value.')
        key, sign, text = match.groups()
        *parents, last = [key] if key in declared else key.split(".")
        holder = arguments
        for parent in parents:
            holder = holder.setdefault(parent, {})
            if not isinstance(holder, dict):
                raise UsageError(f'"{parent}" is given both as a whole and in parts.')
        value = _value(key, sign, text)
        if isinstance(holder.get(last), dict):
            raise UsageError(f'"{key}" is given both as a whole and in parts.')
        if isinstance(holder.get(last), list):
            holder[last].append(value)
        else:
            holder[last] = [holder[last], value] if last in holder else value
    return arguments


def parse_object(text: str) -> dict[str, Exact]:
    """The members of a JSON object, which `-` reads from standard input."""
    value = _json("--args", _read("-") if text == "-" else text)
    if not isinstance(value, dict):
        raise UsageError("--args: expected a JSON object.")
    return {key: Exact(member) for key, member in value.items()}


def _value(key: str, sign: str, text: str) -> Bare | Exact:
    if sign == ":=":
        return Exact(_json(key, text))
    return Bare(_read(text) if sign == "@=" else text)


def _json(name: str, text: str) -> Any:
    try:
        return parse_json(text)
    except ValueError as error:
        raise UsageError(f"{name}: not valid JSON: {error}") from None


def _read(path: str) -> str:
    try:
        data = (
            sys.stdin.buffer.read()
            if path == "-"
            else Path(path).expanduser().read_bytes()
        )
        return data.decode("utf-8-sig")
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path}: is not UTF-8 text.") from None
