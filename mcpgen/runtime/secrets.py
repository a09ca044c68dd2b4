"""Telling credentials from ordinary settings, and keeping them out of what is shown or stored."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, unquote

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
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+=.:-][\w+/=.:~-]{15,}")
_URL_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s]+)@")
_ASSIGNMENT = re.compile(r"(?:^|[?&;\s])([\w.-]+)=([^&;#\s]+)")
_SCHEME = re.compile(r"^(bearer|basic|token|apikey)\s+", re.IGNORECASE)
_PATH = re.compile(
    r"(~|\.{0,2})/[\w./ @-]*|[A-Za-z]:[\\/].*|[\w./-]+\.(json|pem|key|p12|txt)"
)
_PLAIN = re.compile(r"true|false|yes|no|on|off|none|null|oauth|\d{1,5}|", re.IGNORECASE)
_PROSE = frozenset({"default", "description", "examples", "instructions", "title"})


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


class Secrets:
    """The values that must not be repeated, each with what to show in its place."""

    def __init__(self) -> None:
        self._credentials: dict[str, str] = {}
        self._private: dict[str, str] = {}

    def add_setting(self, value: str, name: str = "") -> None:
        for credential in credentials_in(value, name):
            self.add(credential)

    def add_variable(self, name: str, value: str) -> None:
        """Any variable's value is kept out of messages; a credential, out of listings too."""
        label, value = f"${{{name}}}", value.strip()
        if len(value) >= 6:
            self._private[value] = label
        if "://" not in value and _RANDOM.fullmatch(value):
            self.add(value, label)
        for credential in credentials_in(value, name):
            self.add(credential, label if credential == value else "***")

    def add(self, credential: str, label: str = "***") -> None:
        if len(credential) >= 4 and credential not in self._credentials:
            escaped = json.dumps(credential)[1:-1]
            for form in (
                credential,
                escaped,
                quote(credential, ""),
                unquote(credential),
            ):
                self._credentials.setdefault(form, self._private.get(credential, label))

    def redact(self, text: str) -> str:
        """A message without the secrets."""
        return _replace(text, self._credentials | self._private)

    def scrub(self, value: Any, *, prose: bool = False) -> Any:
        """A listing without the credentials.

        A password that is an ordinary word, such as `postgres`, is replaced only in prose: as a
        name or an enum value it is a coincidence, and replacing it would change the contract.
        """
        if not self._credentials:
            return value
        distinctive = {
            secret: label
            for secret, label in self._credentials.items()
            if len(secret) >= 12 or not secret.isalpha()
        }

        def clean(part: Any, prose: bool) -> Any:
            if isinstance(part, str):
                return _replace(part, self._credentials if prose else distinctive)
            if isinstance(part, dict):
                return {clean(k, False): clean(v, k in _PROSE) for k, v in part.items()}
            return (
                [clean(item, prose) for item in part]
                if isinstance(part, list)
                else part
            )

        return clean(value, prose)


def _replace(text: str, labels: dict[str, str]) -> str:
    found = sorted(
        (secret for secret in labels if secret in text), key=len, reverse=True
    )
    if not found:
        return text
    # A short secret counts only as a whole word, or "test" would mangle "latest".
    patterns = (
        re.escape(s) if len(s) >= 8 else rf"(?<![^\W_]){re.escape(s)}(?![^\W_])"
        for s in found
    )
    return re.sub("|".join(patterns), lambda match: labels[match[0]], text)
