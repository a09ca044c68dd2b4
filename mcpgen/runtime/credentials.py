"""Telling credentials from ordinary settings."""

from __future__ import annotations

import re
from collections.abc import Iterator

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_CREDENTIAL = re.compile(
    r"\w*(token|secret|password|passwd|apikey)|key|pass|pwd|passphrase|pat|auth|authorization"
    r"|bearer|cookie|credentials?|sig|signature"
)
# A name that ends in one of these, or holds one of the next, is about a credential but is none.
_ABOUT = frozenset(
    "dir endpoint enabled env file header id limit method mode name path prefix provider "  # noqa: SIM905
    "region scheme scope scopes server timeout ttl type uri url user username var".split()
)
_HARMLESS = frozenset(
    "cache disable enable max no partition primary project public skip sort use".split()  # noqa: SIM905
)
_VENDOR_TOKEN = re.compile(
    r"(?<![\w/.-])(gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(live|test)_|xox[abprs]-|AKIA|AIza"
    r"|ntn_|hf_|npm_|lin_api_|sbp_|tvly-|eyJ)(?=[\w.-]*[A-Z0-9])[\w.-]{16,}"
)
_URL_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s]+)@")
_ASSIGNMENT = re.compile(r"(?:^|[?&;\s])([\w.-]+)=([^&;#\s]+)")
_SCHEME = re.compile(r"^(bearer|basic|token|apikey)\s+", re.IGNORECASE)
_PATH = re.compile(
    r"(~|\.{0,2})/[\w./ @-]*|[A-Za-z]:[\\/].*|[\w./-]+\.(json|pem|key|p12|txt)"
)
_PLAIN = re.compile(r"true|false|yes|no|on|off|none|null|oauth|\d{1,5}|", re.IGNORECASE)


def names_credential(name: str) -> bool:
    """Whether a variable, header, flag or parameter is called what a credential is called."""
    words = [word.lower() for word in _WORDS.findall(name)]
    return (
        any(map(_CREDENTIAL.fullmatch, words))
        and words[-1] not in _ABOUT
        and _HARMLESS.isdisjoint(words)
    )


def credentials_in(value: str, name: str = "") -> Iterator[str]:
    """The credentials in a setting's value. `name` is its variable, header or flag."""
    value = value.strip()
    bare = _SCHEME.sub("", value)
    announced = names_credential(name) or (value[:7] == "Bearer " and " " not in bare)
    if announced and not _is_ordinary(bare):
        yield bare
    yield from _URL_PASSWORD.findall(value)
    yield from (match[0] for match in _VENDOR_TOKEN.finditer(value))
    for key, assigned in _ASSIGNMENT.findall(value):
        if names_credential(key) and not _is_ordinary(assigned):
            yield assigned
    header, colon, rest = value.partition(":")
    if colon and not name and re.fullmatch(r"[\w-]+", header) and rest[:2] != "//":
        yield from credentials_in(rest, header)


def _is_ordinary(value: str) -> bool:
    return bool(_PATH.fullmatch(value) or _PLAIN.fullmatch(value))
