"""The errors of serving and of faking."""

from __future__ import annotations


class Refusal(Exception):
    """Raise it to fail a call with a message for the client. Other messages are only logged."""


class ServeError(Exception):
    """The server cannot start as it is set up."""


class MissingFakeError(AssertionError):
    """A test reached something that has no fake. Code that handles client errors lets it by."""
