"""The official conformance suite, run against the runtime."""
