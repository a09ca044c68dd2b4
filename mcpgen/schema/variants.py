"""A schema as a list of alternatives, none of which is a union."""

from typing import Any

from mcpgen.schema.keywords import ANNOTATIONS, TYPES, json_type
from mcpgen.schema.merge import merge
from mcpgen.schema.schema import NEVER, Node, Schema

Flat = dict[str, Any]
UNIONS = ("anyOf", "oneOf")

_MOST = 512
_OF_THE_WHOLE = ANNOTATIONS - {"description"}
_ONLY_LEADS_ON = ANNOTATIONS | {"$ref", "allOf"}


class Variants:
    """Splits the nodes of one schema. Together the alternatives accept all that the node does."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._known: dict[int, tuple[Node, list[Flat]]] = {}

    def of(self, node: Node) -> list[Flat]:
        """Each branch, merged with what stands beside the union. Too large a union stays whole."""
        if id(node) not in self._known:
            flat = self.schema.flatten(node)
            if "unevaluatedItems" in flat and (
                flat is not node or self._union_of(flat)
            ):
                # Merging loses track of which items count as evaluated.
                flat = {k: v for k, v in flat.items() if k != "unevaluatedItems"}
            self._known[id(node)] = node, [flat]  # For a union that is its own branch.
            self._known[id(node)] = node, self._split(flat)
        return self._known[id(node)][1]

    def identity(self, node: Node) -> frozenset[int]:
        """The same for all nodes that lead to the same constraints, however they are wrapped."""
        return frozenset(
            id(part)
            for part in self.schema.parts(node)
            if part is False or (part is not True and part.keys() - _ONLY_LEADS_ON)
        )

    def _union_of(self, flat: Flat) -> str | None:
        """The keyword to split at."""
        return next((keyword for keyword in UNIONS if keyword in flat), None)

    def _split(self, flat: Flat) -> list[Flat]:
        if flat is NEVER or flat.get("type") == []:
            return []
        union = self._union_of(flat)
        if union is None:
            return [flat]
        base = {k: v for k, v in flat.items() if k != union and k not in _OF_THE_WHOLE}
        found: list[Flat] = []
        for branch in flat[union]:
            for variant in self.of(branch):
                if not base or self._union_of(variant):
                    found.append(variant)
                else:
                    found += self._split(joined(variant, base))
                if len(found) > _MOST:
                    return [flat]
        return found


def joined(*flats: Flat) -> Flat:
    """Flattened schemas as one, with the constraints that flattening left under `allOf`."""
    return merge([part for flat in flats for part in (flat, *flat.get("allOf", ()))])


def listed_values(flat: Flat) -> list[Any] | None:
    """The values of `const` or `enum`."""
    return [flat["const"]] if "const" in flat else flat.get("enum")


def types_of(flat: Flat) -> list[str]:
    """The types that a value may have. With "number" goes "integer"."""
    given = flat.get("type", TYPES)
    types = [given] if isinstance(given, str) else list(given)
    if "number" in types and "integer" not in types:
        types.insert(types.index("number"), "integer")
    if (values := listed_values(flat)) is not None:
        present = set(map(json_type, values))
        return [name for name in types if name in present]
    return types
