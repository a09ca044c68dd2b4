"""Keeping credentials out of what is shown or stored."""

from __future__ import annotations

import json
import re
from typing import Any
from urllib.parse import quote, unquote

from .credentials import credentials_in, names_credential

_OPAQUE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+=.:-][\w+/=.:~-]{15,}")
_PLAIN_PIECE = re.compile(r"[A-Z]?[a-z]+\d{,2}|[A-Z]+|\w{,4}|\d{,8}")
_URL_PIECE = re.compile(r"(?<=[/=])[\w+-]{20,}")
_WORD = re.compile(r"(?=.{,11}$)(\d{,5}|[A-Z]+|[A-Z]?[a-z]+([_-][a-z]+)?)")
_ANNOUNCED = (
    r"((?i:(?:token|secret|password|passwd|pwd|key)\W{,2}(?:[:=]| is)\W{,2}|bearer )"
    r"|://[^/\s:@]*:)"
)
_SAMPLES = ("default", "examples")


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
        if value.startswith(("http://", "https://", "ws://", "wss://")):
            for piece in filter(_is_random, _URL_PIECE.findall(value)):
                self.add(piece)
        elif "://" not in value and _is_random(value):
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
            for line in credential.splitlines():  # A key's lines are logged one by one.
                if len(line) >= 32 and not line.startswith("-----"):
                    self._credentials.setdefault(line, label)

    def redact(self, text: str) -> str:
        """A message without the secrets."""
        return _replace(text, self._credentials | self._private)

    def scrub(self, value: Any) -> Any:
        """A listing without the credentials.

        A password that is an ordinary word, such as `postgres`, is replaced only where it stands
        as a password. Elsewhere it is a coincidence, and replacing it would change the contract.
        """
        if not self._credentials:
            return value
        words = {
            s: label for s, label in self._credentials.items() if _WORD.fullmatch(s)
        }
        distinctive = {
            s: label for s, label in self._credentials.items() if s not in words
        }
        announced = re.compile(rf"{_ANNOUNCED}({'|'.join(map(re.escape, words))})\b")

        def clean(part: Any, parent: str, key: str) -> Any:
            if isinstance(part, dict):
                return {clean(k, "", ""): clean(v, key, k) for k, v in part.items()}
            if isinstance(part, list):
                return [clean(item, parent, key) for item in part]
            if not isinstance(part, str):
                return part
            if part in words and names_credential(parent if key in _SAMPLES else key):
                return words[part]
            if words:
                part = announced.sub(lambda match: match[1] + words[match[2]], part)
            return _replace(part, distinctive)

        return clean(value, "", "")


def _is_random(value: str) -> bool:
    return bool(_OPAQUE.fullmatch(value)) and (
        not _is_wordy(value) or names_credential(value)
    )


def _is_wordy(value: str) -> bool:
    """Such as gemini-2.5-flash or acme-prod-402113: words, numbers and short codes."""
    return all(map(_PLAIN_PIECE.fullmatch, re.split("[_.:/-]", value)))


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
