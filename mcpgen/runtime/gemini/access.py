"""Whether the config's resource filter lets a model read a URI."""

from __future__ import annotations

from typing import Any, Literal
from urllib.parse import unquote

from ..client import Client
from ..selection import matches
from ..uri_template import fits


async def may_read(client: Client, uri: str) -> bool:
    """Under a filter, only what is known to pass it: a URI has many spellings."""
    catalog = client.catalog
    selection = catalog.filters.get("resources")
    if selection is None or uri in catalog.resources:
        return True
    if selection.include is None and not selection.exclude:
        return True
    # A snapshot lacks what was excluded by name, so only the server knows those URIs.
    listed = await live_items(client, "resources", "uri")
    if exact := [item for item in listed if item["uri"] == uri]:
        return all(map(selection.allows, exact))
    plain = _plain(uri)
    if (
        not any(fits(template, uri) for template in catalog.templates)
        or {".", ".."} & set(plain.split("/"))
        or matches([uri], selection.exclude)
        or matches([plain], [pattern.casefold() for pattern in selection.exclude])
        or any(_plain(i["uri"]) == plain and not selection.allows(i) for i in listed)
    ):
        return False
    templates = await live_items(client, "resourceTemplates", "uriTemplate")
    refused = [item["uriTemplate"] for item in templates if not selection.allows(item)]
    return not any(fits(t, uri) or fits(t.casefold(), plain) for t in refused)


async def live_items(
    client: Client, kind: Literal["resources", "resourceTemplates"], key: str
) -> list[dict[str, Any]]:
    """What the server lists now, without items that lack their `key`."""
    items = await client.connection.list_items(kind)
    return [i for i in items if isinstance(i, dict) and isinstance(i.get(key), str)]


def _plain(uri: str) -> str:
    """One spelling for the URIs that a server might take to be the same."""
    path = unquote(uri.partition("#")[0].partition("?")[0]).replace("\\", "/")
    scheme, separator, rest = path.casefold().partition("://")
    lead = "/" if rest.startswith("/") else ""
    return scheme + separator + lead + "/".join(filter(None, rest.split("/")))
