"""No change is called compatible if a validator can show that it is not."""

import copy
import random

import jsonschema_rs
import pytest

from tests.drift import random_schemas
from tests.drift.helpers import between

SEEDS = range(500)


def case(seed):
    rng = random.Random(seed)
    old = random_schemas.document(rng)
    return rng, old, random_schemas.edited(rng, old)


def refused(rng, sender, receiver):
    """A value that is sent under one schema and refused by the other, if one turns up."""
    sent, received = (jsonschema_rs.validator_for(s) for s in (sender, receiver))
    values = (random_schemas.instance(rng, sender, sender) for _ in range(150))
    return next(
        (v for v in values if sent.is_valid(v) and not received.is_valid(v)), None
    )


def check_input(seed):
    rng, old, new = case(seed)
    findings = between(old, new)
    broken = [finding for finding in findings if finding.severity == "breaking"]
    for finding in broken:
        if finding.example is not None:
            assert jsonschema_rs.is_valid(old, finding.example), seed
            assert not jsonschema_rs.is_valid(new, finding.example), seed
    assert broken or refused(rng, old, new) is None, seed
    return bool(findings) and not broken


def check_output(seed):
    rng, old, new = case(seed)
    findings = between(old, new, "outputSchema")
    if any(finding.severity == "breaking" for finding in findings):
        return False
    reader = copy.deepcopy(old)
    for node in random_schemas.nodes(reader):
        if node.get("additionalProperties") is False:
            del node["additionalProperties"]
    if not any(finding.rule == "output-enum-widened" for finding in findings):
        assert (
            refused(rng, new, {"anyOf": [old, reader], "$defs": reader["$defs"]})
            is None
        ), seed
    return bool(findings)


@pytest.mark.parametrize("check", [check_input, check_output])
def test_what_is_called_compatible_has_no_counterexample(check):
    called_compatible = sum(check(seed) for seed in SEEDS)
    assert called_compatible > len(SEEDS) / 5
