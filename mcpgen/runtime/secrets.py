"""Keeping credentials out of what is shown or stored."""

from __future__ import annotations

import json
import re
from typing import Any
from urllib.parse import quote, unquote

from .credentials import credentials_in

_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+=.:-][\w+/=.:~-]{15,}")
_PROSE = frozenset({"default", "description", "examples", "instructions", "title"})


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
