from mcpgen.drift import compare
from mcpgen.snapshot.model import from_listings


def listed(old, new):
    """The findings between two sets of listings."""
    return compare(from_listings(old), from_listings(new), "s")


def between(old, new, member="inputSchema"):
    """The findings between two versions of one schema."""
    return listed(
        *({"tools": [{"name": "t", member: schema}]} for schema in (old, new))
    )


def obj(required=(), /, **properties):
    schema = {"type": "object", "properties": properties}
    return schema | ({"required": list(required)} if required else {})
