"""Whether the config's resource filter lets a model, or another client, read a URI."""

from __future__ import annotations

import time
from typing import Any, Literal
from urllib.parse import unquote

from .catalog import Catalog
from .connection import Connection
from .selection import matches
from .uri_template import fits

Kind = Literal["resources", "resourceTemplates"]


class ResourceFilter:
    def __init__(
        self, catalog: Catalog, connection: Connection, remember: float = 0
    ) -> None:
        """`remember` is the seconds for which the server's lists are reused."""
        self._catalog = catalog
        self._connection = connection
        self._remember = remember
        self._lists: dict[Kind, tuple[float, list[dict[str, Any]]]] = {}

    async def allows(self, uri: str, *, linked: bool = False) -> bool:
        """Under a filter, only what is known to pass it: a URI has many spellings.

        `linked` says that the server itself gave the URI in a result.
        """
        catalog = self._catalog
        selection = catalog.filters.get("resources")
        if selection is None or uri in catalog.resources:
            return True
        if matches([uri], selection.exclude):
            return False
        # A snapshot lacks what was excluded by name, so only the server knows those URIs.
        listed = await self._listed("resources")
        if exact := [item for item in listed if item["uri"] == uri]:
            return all(map(selection.allows, exact))
        plain = _plain(uri)
        covered = any(fits(template, uri) for template in catalog.templates)
        if (
            not (covered or (linked and selection.allows({"uri": uri})))
            or {".", ".."} & set(plain.split("/"))
            or matches([plain], [pattern.casefold() for pattern in selection.exclude])
            or any(
                _plain(i["uri"]) == plain and not selection.allows(i) for i in listed
            )
        ):
            return False
        templates = await self._listed("resourceTemplates")
        refused = [
            item["uriTemplate"] for item in templates if not selection.allows(item)
        ]
        return not any(fits(t, uri) or fits(t.casefold(), plain) for t in refused)

    async def _listed(self, kind: Kind) -> list[dict[str, Any]]:
        if kind not in self._lists or self._lists[kind][0] <= time.monotonic():
            items = await live_items(self._connection, kind)
            self._lists[kind] = time.monotonic() + self._remember, items
        return self._lists[kind][1]


async def live_items(connection: Connection, kind: Kind) -> list[dict[str, Any]]:
    """What the server lists now, without items that lack their address."""
    key = "uri" if kind == "resources" else "uriTemplate"
    items = await connection.list_items(kind)
    return [i for i in items if isinstance(i, dict) and isinstance(i.get(key), str)]


def _plain(uri: str) -> str:
    """One spelling for the URIs that a server might take to be the same."""
    path = unquote(uri.partition("#")[0].partition("?")[0]).replace("\\", "/")
    scheme, separator, rest = path.casefold().partition("://")
    lead = "/" if rest.startswith("/") else ""
    return scheme + separator + lead + "/".join(filter(None, rest.split("/")))
