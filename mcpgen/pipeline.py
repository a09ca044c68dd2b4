"""The stages, joined as the commands need them. Each stage is imported only when it has work."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from mcpgen.emit import manifest, sources
from mcpgen.emit.manifest import Entry, Manifest
from mcpgen.emit.output import File, Folder, replace
from mcpgen.errors import UsageError
from mcpgen.snapshot import store
from mcpgen.snapshot.model import Snapshot, filtered

if TYPE_CHECKING:
    from mcpgen.config import Config
    from mcpgen.emit.plan import Method, Package
    from mcpgen.runtime.catalog import Catalog
    from mcpgen.runtime.client import Client
    from mcpgen.runtime.selection import Selection
    from mcpgen.snapshot.discover import Discovered, Progress


@dataclass
class OutputState:
    """How the files differ from what the committed snapshots give. Paths count from the config."""

    stale: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    leftover: list[str] = field(default_factory=list)
    upgraded_from: str | None = None


@dataclass
class Written:
    changed: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass
class _Build:
    files: dict[str, File]
    beside: dict[Path, bytes]
    """The snapshots that differ from their files, and the skeleton if there is none."""
    manifest: Manifest
    warnings: list[str]


def snapshot_path(config: Config, server: str) -> Path:
    return config.snapshots / f"{server}.json"


def committed(config: Config) -> dict[str, Snapshot]:
    """The snapshots that are on disk."""
    paths = {name: snapshot_path(config, name) for name in config.servers}
    return {name: store.read(path) for name, path in paths.items() if path.exists()}


def refresh(
    config: Config,
    old: Mapping[str, Snapshot],
    only: Collection[str] = (),
    progress: Progress | None = None,
) -> Discovered:
    """Ask the servers. One that fails, is disabled or is not among `only` keeps its snapshot."""
    from mcpgen.snapshot.discover import discover

    asked = [
        (
            config.settings(name, old[name].era if name in old else None),
            filters(config, name),
        )
        for name, entry in config.servers.items()
        if not entry.disabled and (not only or name in only)
    ]
    found = discover(asked, progress or (lambda server, outcome: None))
    for name in old.keys() & found.snapshots.keys():
        fresh = dataclasses.replace(
            found.snapshots[name], learned=old[name].learned, names=old[name].names
        )
        found.snapshots[name] = filtered(fresh, {})
    everything = {**old, **found.snapshots}
    found.snapshots = {
        name: everything[name] for name in config.servers if name in everything
    }
    return found


def is_current(config: Config) -> bool:
    """Whether the package is just what the committed snapshots give. It plans nothing."""
    folder = Folder(config.output)
    return (
        folder.manifest.generator == sources.generator()
        and folder.manifest.inputs == _inputs(config, {})
        and not (folder.missing or folder.edited or _lacks_skeleton(config))
    )


def inspect_output(config: Config) -> OutputState:
    """It writes nothing."""
    folder = Folder(config.output)
    recorded = folder.manifest

    def shown(names: Collection[str]) -> list[str]:
        return [_shown(config, config.output / name) for name in names]

    state = OutputState(edited=shown(folder.edited), missing=shown(folder.missing))
    if recorded.generator not in (None, sources.generator()):
        state.upgraded_from = recorded.generator
    if recorded.inputs != _inputs(config, {}):
        build = _build(config, committed(config), folder)
        differing = [
            name for name in folder.differing(build.files) if name not in folder.edited
        ]
        absent = {name for name in differing if folder.content(name) is None}
        state.missing = shown(sorted(absent))
        state.stale = shown([name for name in differing if name not in absent])
        state.stale += (_shown(config, p) for p in build.beside if p != config.skeleton)
        state.leftover = shown(folder.leftover(build.files))
        if not (state.stale or state.missing or state.leftover):
            state.stale = shown([manifest.NAME])
    if config.skeleton and _lacks_skeleton(config):
        state.missing.append(_shown(config, config.skeleton))
    return state


def emit(
    config: Config, snapshots: Mapping[str, Snapshot], force: bool = False
) -> Written:
    """Write the snapshots and the package, or raise and write nothing."""
    for name, entry in config.servers.items():
        if name not in snapshots and not entry.disabled:
            raise UsageError(
                f"{_shown(config, snapshot_path(config, name))} does not exist yet. "
                f"Run: mcpgen generate --server {name}"
            )
    folder = Folder(config.output)
    build = _build(config, snapshots, folder)
    changed, removed = folder.differing(build.files), folder.leftover(build.files)
    folder.refuse_losses([*changed, *removed], force=force)
    try:
        for path, data in build.beside.items():
            replace(path, data)
        folder.write(build.files, [*changed, *removed], build.manifest)
    except OSError as error:
        raise UsageError(f"{error.filename}: {error.strerror}") from None
    return Written(
        [
            _shown(config, p)
            for p in (*build.beside, *(config.output / n for n in changed))
        ],
        [_shown(config, config.output / name) for name in removed],
        build.warnings,
    )


def losses(
    config: Config, snapshots: Mapping[str, Snapshot]
) -> Iterator[tuple[str, list[str]]]:
    """For each tool, what its Gemini declarations cannot express."""
    from mcpgen.emit.data import declarations

    package, _ = _plan(config, snapshots)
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

    snapshot = snapshot or _required(config, server)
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


def _required(config: Config, server: str) -> Snapshot:
    if not (path := snapshot_path(config, server)).exists():
        raise UsageError(
            f"{_shown(config, path)} does not exist yet. Run: mcpgen generate"
        )
    return store.read(path)


def _plan_one(config: Config, server: str, snapshot: Snapshot | None) -> Package:
    alone = dataclasses.replace(config, servers={server: config.servers[server]})
    return _plan(alone, {server: snapshot or _required(config, server)})[0]


def _plan(
    config: Config,
    snapshots: Mapping[str, Snapshot],
    earlier: Callable[[], Mapping[str, Snapshot]] = dict,
) -> tuple[Package, dict[str, Snapshot]]:
    from mcpgen.emit.planner import plan_package

    passing = {
        name: filtered(s, filters(config, name)) for name, s in snapshots.items()
    }
    return plan_package(config, passing, earlier)


def _build(config: Config, snapshots: Mapping[str, Snapshot], folder: Folder) -> _Build:
    from mcpgen.emit.format import InvalidCodeError, formatted
    from mcpgen.emit.render import SKELETON, Renderer

    package, settled = _plan(config, snapshots, lambda: committed(config))
    renderer = Renderer(package, config.templates)
    drafts, generator = renderer.drafts(), sources.generator()
    files: dict[str, File] = {}
    if folder.manifest.generator == generator:
        files = {
            name: file
            for name, d in drafts.items()
            if (file := folder.kept(name, d.key))
        }
    texts = {name: draft.make() for name, draft in drafts.items() if name not in files}
    code = {name: text for name, text in texts.items() if drafts[name].needs_format}
    if _lacks_skeleton(config):
        code[SKELETON] = renderer.skeleton()
    try:
        code = formatted(code)
    except InvalidCodeError as error:
        if config.templates is None:
            raise
        raise UsageError(f"the templates gave invalid Python: {error}") from None
    stored = {
        snapshot_path(config, n): store.dumps(s).encode() for n, s in settled.items()
    }
    beside = {
        path: data
        for path, data in stored.items()
        if sources.fingerprint([data]) != sources.fingerprint([_read(path)])
    }
    if config.skeleton and SKELETON in code:
        beside[config.skeleton] = code.pop(SKELETON).encode()
    for name, text in (texts | code).items():
        data = text.encode()
        files[name] = File(Entry(sources.fingerprint([data]), drafts[name].key), data)
    record = Manifest(
        generator, _inputs(config, stored), {n: [f.entry] for n, f in files.items()}
    )
    warnings = [warning for server in package.servers for warning in server.warnings]
    return _Build(dict(sorted(files.items())), beside, record, warnings)


def _inputs(config: Config, unwritten: Mapping[Path, bytes]) -> str:
    """A fingerprint of everything of the user's that decides the generated bytes."""
    paths = [snapshot_path(config, name) for name in sorted(config.servers)]
    settings: list[object] = [
        config.package,
        _shown(config, config.output),
        config.emit,
    ]
    for name, entry in sorted(config.servers.items()):
        schemas = dict(sorted(entry.tools.output_schemas.items()))
        paths += schemas.values()
        settings += [
            dataclasses.asdict(config.settings(name)) | {"root": None},
            filters(config, name),
            [
                section.rename
                for section in (entry.tools, entry.prompts, entry.resources)
            ],
            list(schemas),
        ]
    if config.templates is not None:
        settings += list(own := sources.files_in(config.templates))
        paths += own.values()
    described = ascii(settings).encode()
    return sources.fingerprint(
        [described, *(unwritten.get(p) or _read(p) for p in paths)]
    )


def filters(config: Config, server: str) -> dict[str, Selection]:
    entry = config.servers[server]
    return {
        kind: getattr(entry, kind).selection
        for kind in ("tools", "prompts", "resources")
    }


def _lacks_skeleton(config: Config) -> bool:
    return (
        config.emit.server
        and config.skeleton is not None
        and not config.skeleton.exists()
    )


def _read(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _shown(config: Config, path: Path) -> str:
    return Path(os.path.relpath(path, config.root)).as_posix()
