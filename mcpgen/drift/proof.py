"""Proving that one schema accepts all that is sent under another."""

from typing import Any

import jsonschema_rs
from jsonschema_rs import canonical

from mcpgen.drift.shapes import CONSTRAINTS, Read, Sent, fingerprint
from mcpgen.schema import Node, Schema
from mcpgen.schema.examples import member_schema
from mcpgen.schema.variants import Flat, Variants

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
        self._sent = Sent(sender, receiver)
        self._read = Read(receiver, covers, open_enums=open_enums) if reader else None
        self._proved: dict[tuple[int, int], tuple[Node, Node, bool]] = {}
        self._assumed: set[tuple[frozenset[int], int]] = set()

    def proves(self, sent: Node, received: Node) -> bool:
        """True only if all that is sent is accepted."""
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
        if goal in self._assumed:  # A smaller value of the same recursive type.
            return True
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
        self._assumed.add(goal)
        try:
            return all(
                self._fits(sent, whole) for whole in wholes if whole not in ({}, True)
            )
        finally:
            self._assumed.remove(goal)

    def _fits(self, sent: Node, whole: Node) -> bool:
        if not isinstance(whole, dict) or any(
            k.startswith("unevaluated") for k in whole
        ):
            return False
        variants = self._sender.of(sent)
        if whole.keys() == {"anyOf"}:
            branches = [b for b in whole["anyOf"] if not self._is_union(b)]
            return all(any(self.proves(v, b) for b in branches) for v in variants)
        shell = dict(whole)
        if "properties" in whole:
            shell["properties"] = dict.fromkeys(whole["properties"], True)
        items = shell.pop("items", True) if "prefixItems" not in whole else True
        wide = self._wide(shell)
        documents = (
            self._sent.document(sent, exact=e, shallow=True) for e in (False, True)
        )
        if not any(covers(wide, document) for document in documents):
            return False
        is_root = sent is self._sender.schema.root
        return all(self._members_fit(v, whole, items, is_root) for v in variants)

    def _is_union(self, node: Node) -> bool:
        """A union that is its own branch must not be assumed to hold."""
        return "anyOf" in self._receiver.flatten(node) and bool(self._receiver.defs)

    def _members_fit(self, flat: Flat, whole: Flat, items: Node, is_root: bool) -> bool:
        types = flat.get("type", ("array", "object"))
        pairs = []
        if "array" in types and items is not True:
            slots = (*flat.get("prefixItems", ()), flat.get("items", True))
            pairs += [(slot, items) for slot in slots]
        if "object" in types:
            pairs += [
                (member_schema(self._sender.schema, flat, name), child)
                for name, child in whole.get("properties", {}).items()
                if not self._sent.omits(flat, name, is_root=is_root)
            ]
        return all(self.proves(*pair) for pair in pairs)
