"""Text that is likely to match a regular expression. The caller checks it."""

import re
import string
import warnings
from collections.abc import Iterator
from importlib import import_module
from typing import Any

_ALPHABET = string.ascii_lowercase + string.digits + string.ascii_uppercase
_ALPHABET += string.punctuation + " "
_CLASSES = {"DIGIT": r"\d", "WORD": r"\w", "SPACE": r"\s"}
_PROPERTIES = {"Lu": "A", "N": "1", "Nd": "1"}
_LONGEST = 100_000


def matching(pattern: str, length: int = 0) -> Iterator[str]:
    """A few different texts, some of which stretch their repeats to reach `length`."""
    pattern = re.sub(r"\(\?<(?=\w)", "(?P<", pattern)
    pattern = re.sub(r"\\p\{(\w+)\}", lambda m: _PROPERTIES.get(m[1], "a"), pattern)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = import_module("re._parser").parse(pattern)
    except (re.error, OverflowError, RecursionError):
        return
    for turn in (0, 1, -1):
        shortest = _Writer(turn, 0).write(tree)
        for spare in dict.fromkeys((max(length - len(shortest), 1), 0, 8)):
            yield _Writer(turn, spare).write(tree)
    if "(?=" in pattern:
        yield _Writer(0, 0, ahead=True).write(tree)


class _Writer:
    """`turn` picks among choices, and `spare` characters are spent on the first open repeats.

    With `ahead`, what a look-ahead asks for is written where it stands.
    """

    def __init__(self, turn: int, spare: int, *, ahead: bool = False) -> None:
        self._turn, self._spare, self._ahead = turn, spare, ahead

    def write(self, tree: Any) -> str:
        return "".join(self._piece(code.name, value) for code, value in tree)

    def _piece(self, code: str, value: Any) -> str:
        if code == "LITERAL":
            return chr(value)
        if code in ("ANY", "NOT_LITERAL"):
            return "b" if value == ord("a") else "a"
        if code == "IN":
            return self._member([(c.name, v) for c, v in value])
        if code == "BRANCH":
            return self.write(value[1][self._turn % len(value[1])])
        if code == "SUBPATTERN" or (code == "ASSERT" and self._ahead):
            return self.write(value[-1])
        if code.endswith("_REPEAT"):
            least, most, inner = value
            once = self.write(inner)
            width = max(len(once), 1)
            more = min(most - least, -(-self._spare // width))
            self._spare = max(self._spare - more * width, 0)
            return once * min(least + more, _LONGEST // width)
        return ""

    def _member(self, parts: list[tuple[str, Any]]) -> str:
        negated = parts[0][0] == "NEGATE"
        own = [chr(v) for code, v in parts if code == "LITERAL"]
        own += [chr(v[0]) for code, v in parts if code == "RANGE"]
        fitting = [
            character
            for character in (*_ALPHABET, *own)
            if any(_holds(*part, character) for part in parts) != negated
        ]
        return fitting[self._turn % len(fitting)] if fitting else ""


def _holds(code: str, value: Any, character: str) -> bool:
    if code == "RANGE":
        return bool(value[0] <= ord(character) <= value[1])
    if code == "CATEGORY":
        found = re.match(_CLASSES[value.name.rpartition("_")[2]], character)
        return bool(found) != ("_NOT_" in value.name)
    return code == "LITERAL" and value == ord(character)
