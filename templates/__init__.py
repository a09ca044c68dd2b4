"""The Jinja templates of a generated package. They print a plan, and decide nothing."""
