"""The stated limits. They are far above real use, and what passes them is refused."""

MAX_DEPTH = 100
"""Levels of nesting in a schema."""
MAX_ITEMS = 50_000
"""Items in one listing."""
