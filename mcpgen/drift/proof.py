"""Proving that one schema accepts all that is sent under another."""

from collections.abc import Iterator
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
from mcpgen.schema.variants import UNIONS, Flat, Variants, types_of

_REFUSALS = (ValueError, jsonschema_rs.ReferencingError)


def _canonical(document: Any) -> jsonschema_rs.CanonicalSchema:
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
        self._proved: dict[tuple[int, int], tuple[Node, Node, bool]] = {}
        self._assumed: dict[tuple[frozenset[int], int], int] = {}
        self._depth = 0

    def proves(self, sent: Node, received: Node) -> bool:
        """True only if all that is sent is accepted."""
        if sent is False or received is True:
            return True
        key = id(sent), id(received)
        if key in self._proved:
            return self._proved[key][2]
        proved = self._at_once(sent, received) or self._by_parts(sent, received)
        if (
            not proved or not self._assumed
        ):  # A proof that rests on an assumption is not kept.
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

    def _at_once(self, sent: Node, received: Node) -> bool:
        if fingerprint(self._sender.schema, sent) == fingerprint(
            self._receiver, received
        ):
            return True
        wide = self._wide(received)
        return any(
            covers(wide, self._sent.document(sent, exact=e)) for e in (False, True)
        )

    def _by_parts(self, sent: Node, received: Node) -> bool:
        """Member by member, for a schema that is too large or has a part that defeats the proof."""
        goal = self._sender.identity(sent), id(received)
        if (
            goal in self._assumed
        ):  # By induction, it holds for a smaller value of the same type.
            return self._assumed[goal] < self._depth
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
        self._assumed[goal] = self._depth
        try:
            return all(
                self._fits(sent, whole) for whole in wholes if whole not in ({}, True)
            )
        finally:
            del self._assumed[goal]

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
