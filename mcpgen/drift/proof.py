"""Proving that one schema accepts all that is sent under another."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import jsonschema_rs
from jsonschema_rs import canonical

from mcpgen.drift.shapes import (
    CONSTRAINTS,
    Read,
    Sent,
    descendants,
    fingerprint,
    is_map,
)
from mcpgen.schema import Node, Schema
from mcpgen.schema.examples import member_schema
from mcpgen.schema.normalise import PREFIX
from mcpgen.schema.variants import UNIONS, Flat, Variants, types_of

_LARGEST = 50_000
_Goal = tuple[frozenset[int], frozenset[int], bool]
_REFUSALS = (ValueError, jsonschema_rs.ReferencingError)


def _unfolded_size(document: Any) -> int:
    """The number of schemas with references written out, which is what a refutation can cost."""
    if not isinstance(document, dict) or "$defs" not in document:
        return 1
    definitions = {PREFIX + key: node for key, node in document["$defs"].items()}
    sizes: dict[str, int] = {}

    def size(node: Any) -> int:
        parts = list(descendants(node))
        references = [
            part["$ref"] for part in parts if isinstance(part.get("$ref"), str)
        ]
        for reference in references:
            if reference not in sizes:
                sizes[reference] = 1
                sizes[reference] = size(definitions.get(reference))
        return len(parts) + sum(sizes[reference] for reference in references)

    return size({k: v for k, v in document.items() if k != "$defs"})


def _canonical(document: Any) -> jsonschema_rs.CanonicalSchema:
    if _unfolded_size(document) > _LARGEST:
        raise ValueError("too large to be decided at once")
    return jsonschema_rs.canonicalize(document, validate_formats=False, offline=True)


def verdict(wide: Any, narrow: Any) -> bool | None:
    """Whether `wide` accepts every value that `narrow` does. None if that was not decided."""
    try:
        answer = _canonical(wide).covers(_canonical(narrow))
    except _REFUSALS:
        return None
    return (
        answer == canonical.Containment.YES
        if isinstance(answer, canonical.Containment)
        else None
    )


def covers(wide: Any, narrow: Any) -> bool:
    return verdict(wide, narrow) is True


class Prover:
    """Compares nodes of a sender's schema with nodes of a receiver's.

    For an input the old schema sends and the new one receives. For an output it is the other way
    round, and `reader` makes the receiver keep unknown members.
    """

    def __init__(
        self,
        sender: Variants,
        receiver: Schema,
        *,
        reader: bool,
        open_enums: bool = False,
    ) -> None:
        self._sender, self._receiver = sender, receiver
        # A name that only the new input declares is one that no caller sent.
        self._sent = Sent(sender, set() if reader else _property_names(receiver))
        self._read = Read(receiver, covers, open_enums=open_enums) if reader else None
        self._proved: dict[_Goal, tuple[Node, Node, bool]] = {}
        self._assumed: dict[_Goal, int] = {}
        self._depth = 0
        self._identity = Variants(receiver).identity

    def proves(self, sent: Node, received: Node) -> bool:
        """True only if all that is sent is accepted."""
        if sent is False or received is True:
            return True
        is_root = sent is self._sender.schema.root
        key = self._sender.identity(sent), self._identity(received), is_root
        if (
            key in self._assumed
        ):  # By induction, it holds for a smaller value of the same type.
            return self._assumed[key] < self._depth
        if key in self._proved:
            return self._proved[key][2]
        earlier = len(self._proved)
        proved = self._at_once(sent, received)
        if proved is None:
            self._assumed[key] = self._depth
            proved = self._by_parts(sent, received)
            del self._assumed[key]
        if (
            not proved
        ):  # What was proved meanwhile may rest on this, which has just failed.
            for later in [
                k for k, v in islice(self._proved.items(), earlier, None) if v[2]
            ]:
                del self._proved[later]
        self._proved[key] = sent, received, proved
        return proved

    def refutes(self, sent: Node, received: Node) -> bool:
        """True only if something that is sent is refused."""
        return (
            verdict(self._wide(received), self._sent.document(sent, exact=True))
            is False
        )

    def lost(self, sent: Node, received: Node) -> Any:
        """A schema of what is sent and refused, or False if it cannot be written."""
        try:
            narrow = _canonical(self._sent.document(sent, exact=True))
            return narrow.subtract(_canonical(self._wide(received))).to_json_schema()
        except _REFUSALS:
            return False

    def _wide(self, node: Node) -> Any:
        return (
            self._read.document(node) if self._read else self._receiver.standalone(node)
        )

    def _at_once(self, sent: Node, received: Node) -> bool | None:
        if fingerprint(self._sender.schema, sent) == fingerprint(
            self._receiver, received
        ):
            return True
        wide = self._wide(received)
        return covers(wide, self._sent.document(sent, exact=False)) or verdict(
            wide, self._sent.document(sent, exact=True)
        )

    def _by_parts(self, sent: Node, received: Node) -> bool:
        """Member by member, for a schema that is too large or has a part that defeats the proof."""
        wholes = [
            {
                k: v
                for k, v in part.items()
                if k in CONSTRAINTS and k not in ("$ref", "allOf")
            }
            if isinstance(part, dict)
            else part
            for part in self._receiver.parts(received)
        ]
        return all(
            self._fits(sent, whole) for whole in wholes if whole not in ({}, True)
        )

    def _fits(self, sent: Node, whole: Node) -> bool:
        if not isinstance(whole, dict) or any(
            k.startswith("unevaluated") for k in whole
        ):
            return False
        variants = self._sender.of(sent)
        shell = {
            k: v for k, v in whole.items() if k not in (*UNIONS, "items", "prefixItems")
        }
        shell["properties"] = dict.fromkeys(whole.get("properties", ()), True)
        rest: Node = True
        if is_map(whole) and not any(
            "patternProperties" in f for f in (whole, *variants)
        ):
            rest = shell.pop("additionalProperties")
        wide = self._wide(shell)
        documents = (
            self._sent.document(sent, exact=e, shallow=True) for e in (False, True)
        )
        if not any(covers(wide, document) for document in documents):
            return False
        for flat in variants:
            if not all(
                self._fits_a_branch(flat, whole, k) for k in UNIONS if k in whole
            ):
                return False
            closed = self._sent.closed(flat, is_root=sent is self._sender.schema.root)
            self._depth += 1
            fits = all(
                self.proves(*pair) for pair in self._members(closed, whole, rest)
            )
            self._depth -= 1
            if not fits:
                return False
        return True

    def _fits_a_branch(self, flat: Flat, whole: Flat, union: str) -> bool:
        own = _outline(self._sender.schema, flat)
        possible = [
            branch
            for branch in whole[union]
            if not covers({"not": _outline(self._receiver, branch)}, own)
        ]
        if union == "oneOf" and len(possible) > 1:
            return False
        return any(self.proves(flat, branch) for branch in possible)

    def _members(
        self, flat: Flat, whole: Flat, rest: Node
    ) -> Iterator[tuple[Node, Node]]:
        """What is sent and what is received, for each member and item that may be sent."""
        types = types_of(flat)
        if "array" in types:
            yield from slots(flat, whole)
        if "object" in types:
            known = whole.get("properties", {})
            for name in known | flat.get("properties", {}):
                yield (
                    member_schema(self._sender.schema, flat, name),
                    known.get(name, rest),
                )
            yield flat.get("additionalProperties", True), rest


def _property_names(schema: Schema) -> set[str]:
    return {
        name
        for node in descendants(schema.normal)
        for name in node.get("properties", ())
    }


def slots(first: Flat, second: Flat) -> list[tuple[Node, Node]]:
    """The schemas that two arrays give to each fixed position, and last to all later ones."""
    width = max(len(flat.get("prefixItems", ())) for flat in (first, second)) + 1
    padded = [
        [*flat.get("prefixItems", ()), *[flat.get("items", True)] * width][:width]
        for flat in (first, second)
    ]
    return list(zip(*padded, strict=True))


def _outline(schema: Schema, node: Node) -> Flat:
    """A small schema that accepts all that `node` does: its types, tags and required members."""

    def kept(node: Node, *keywords: str) -> Flat:
        flat = schema.flatten(node)
        return {k: flat[k] for k in ("const", "enum", *keywords) if k in flat}

    members = schema.flatten(node).get("properties", {})
    tags = {name: kept(child) for name, child in members.items()}
    return {**kept(node, "required", "type", "minimum", "maximum"), "properties": tags}
