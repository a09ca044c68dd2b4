"""The marker for an argument that was left out."""

from __future__ import annotations

from enum import Enum
from typing import Any, Final, Literal


class Unset(Enum):
    """The type of `UNSET`. What is unset is not sent, whereas `None` is sent as null."""

    UNSET = "UNSET"

    def __bool__(self) -> Literal[False]:
        return False

    def __repr__(self) -> str:
        return "UNSET"

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        # An enum's own schema would turn the text "UNSET" into the marker.
        return core_schema.is_instance_schema(cls)


UNSET: Final = Unset.UNSET
