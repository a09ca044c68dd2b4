"""What is wrong in a config: the place, the cause and the remedy."""

import re
from collections.abc import Iterable

from mcpgen.runtime.text import one_line

Place = tuple[str | int, ...]


class Problem(ValueError):
    """Raised in a validator, its place counts from the value under validation."""

    def __init__(
        self,
        place: Place,
        message: str,
        *,
        line: int | None = None,
        about_key: bool = False,
    ) -> None:
        super().__init__(message)
        self.place = place
        self.message = message
        self.line = line
        self.about_key = about_key
        """Whether the message names the place's last key itself."""


def spell(place: Place) -> str:
    """A place as a person writes it: `servers.git.args[2]`."""
    steps = (f"[{s}]" if isinstance(s, int) else f".{one_line(s, 60)}" for s in place)
    return "".join(steps).removeprefix(".")


def loosely(name: str) -> str:
    """A name without its case and separators."""
    return re.sub(r"[\W_]", "", name).lower()


def suggest(typed: str, choices: Iterable[str]) -> str:
    """The remedy for a name that is none of the choices."""
    from difflib import get_close_matches

    choices = list(choices)
    known = {loosely(choice): choice for choice in choices}
    if close := get_close_matches(loosely(typed), known, n=1, cutoff=0.7):
        return f'Did you mean "{one_line(known[close[0]])}"?'
    if not choices:
        return "There are none."
    shown = ", ".join(one_line(choice) for choice in choices[:25])
    return f"The choices are {shown}{', ...' if len(choices) > 25 else '.'}"
