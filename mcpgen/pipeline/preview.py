"""What the generated package would be like, without generating it."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from mcpgen.pipeline.snapshots import required
from mcpgen.snapshot.model import Snapshot

if TYPE_CHECKING:
    from mcpgen.config import Config
    from mcpgen.emit.plan import Method, Package
    from mcpgen.runtime.catalog import Catalog
    from mcpgen.runtime.client import Client


def losses(
    config: Config, snapshots: Mapping[str, Snapshot]
) -> Iterator[tuple[str, list[str]]]:
    """For each tool, what its Gemini declarations cannot express."""
    from mcpgen.emit.data import declarations
    from mcpgen.emit.planner import plan_package

    package, _ = plan_package(config, snapshots)
    for server in package.servers:
        for tool, declared in declarations(package, server):
            yield f"{server.name}.{tool.wire_name}", declared.losses


def catalog(config: Config, server: str, snapshot: Snapshot | None = None) -> Catalog:
    """What the generated client would know, without generating it."""
    from mcpgen.emit import data
    from mcpgen.runtime.catalog import Catalog

    package = _plan_one(config, server, snapshot)
    return Catalog.from_json(data.catalog(package, package.servers[0]))


def client(config: Config, server: str, snapshot: Snapshot | None = None) -> Client:
    """A client that checks its calls as the generated one does."""
    from mcpgen.runtime.client import Client
    from mcpgen.runtime.connection import Connection

    snapshot = snapshot or required(config, server)
    connection = Connection(config.settings(server, snapshot.era))
    return Client.over(connection, catalog(config, server, snapshot))


def signatures(
    config: Config, server: str, snapshot: Snapshot | None = None
) -> dict[str, dict[str, str]]:
    """The signature of each generated method, by kind and wire name."""
    (planned,) = _plan_one(config, server, snapshot).servers
    kinds: dict[str, Sequence[Method]] = {
        "tools": planned.tools,
        "prompts": planned.prompts,
        "resources": planned.fixed_resources,
        "templates": planned.templates,
    }
    return {
        kind: {m.wire_name: m.signature for m in methods}
        for kind, methods in kinds.items()
    }


def _plan_one(config: Config, server: str, snapshot: Snapshot | None) -> Package:
    from mcpgen.emit.planner import plan_package

    alone = dataclasses.replace(config, servers={server: config.servers[server]})
    return plan_package(alone, {server: snapshot or required(config, server)})[0]
