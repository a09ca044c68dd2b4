"""The output folder: what is in it, how that differs from the plan, and changing it safely."""

import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import cache_from_source
from pathlib import Path

from mcpgen.emit import manifest
from mcpgen.emit.manifest import Entry, Manifest
from mcpgen.emit.sources import fingerprint
from mcpgen.errors import UsageError

_PARTIAL = ".mcpgen-partial"
_LITTER = frozenset({".DS_Store", ".gitkeep", "Thumbs.db", "__pycache__", _PARTIAL})


@dataclass(frozen=True)
class File:
    """A file as it should be. `data` is None where the one on disk is known to be that."""

    entry: Entry
    data: bytes | None = None


class Folder:
    """The output folder as it is now. Paths are relative to it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        found = manifest.read(path)
        if path.is_file():
            raise UsageError(
                f'{path} is a file. Set "output" to a new or empty folder.'
            )
        if found is None and any(p.name not in _LITTER for p in path.glob("*")):
            raise UsageError(
                f"{path} has files that mcpgen did not write: there is no {manifest.NAME} "
                'in it. Set "output" to a new or empty folder.'
            )
        self.manifest = found or Manifest()
        self._contents = {name: self.content(name) for name in self.manifest.files}
        self.missing = [
            name for name, content in self._contents.items() if content is None
        ]
        self.edited = [
            name
            for name, content in self._contents.items()
            if content and all(content != e.content for e in self.manifest.files[name])
        ]

    def content(self, name: str) -> str | None:
        try:
            return fingerprint([(self.path / name).read_bytes()])
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
            return None

    def kept(self, name: str, source: str) -> File | None:
        """The file on disk, if it was made from `source` and has not been touched since."""
        entry = Entry(self._contents.get(name) or "", source)
        return File(entry) if entry in self.manifest.files.get(name, ()) else None

    def differing(self, files: Mapping[str, File]) -> list[str]:
        return [
            name
            for name, file in files.items()
            if file.entry.content != (self._contents.get(name) or self.content(name))
        ]

    def leftover(self, files: Mapping[str, File]) -> list[str]:
        return [
            name
            for name, content in self._contents.items()
            if content and name not in files
        ]

    def refuse_losses(self, changing: Iterable[str], *, force: bool) -> None:
        """Raise if writing or removing these files would lose somebody's work."""
        changing = set(changing)
        foreign = [
            n
            for n in changing
            if not self._contents.get(n) and (self.path / n).exists()
        ]
        if foreign:
            raise UsageError(
                f"mcpgen did not write these files, and needs their place:{self._list(foreign)}\n"
                "Move them away."
            )
        if not force and (edited := changing.intersection(self.edited)):
            raise UsageError(
                f"these generated files were edited by hand:{self._list(edited)}\n"
                "Move the edits elsewhere, or pass --force to lose them."
            )

    def write(
        self, files: Mapping[str, File], changing: list[str], final: Manifest
    ) -> None:
        """The manifest first claims old and new contents alike, so any interruption is repaired."""
        if changing:
            both = {
                name: list(entries) for name, entries in self.manifest.files.items()
            }
            for name in changing:
                if name in files:
                    both.setdefault(name, []).append(files[name].entry)
            replace(self.path / manifest.NAME, Manifest(files=both).dumps().encode())
        for name in changing:
            path = self.path / name
            if name in self._contents and name.endswith(".py"):
                # Python trusts bytecode whose source has the same size and second.
                Path(cache_from_source(str(path))).unlink(missing_ok=True)
            if name in files:
                replace(path, files[name].data or b"", self.path)
            else:
                path.unlink(missing_ok=True)
        for name in sorted(self._contents.keys() - files.keys(), reverse=True):
            self._prune((self.path / name).parent)
        if final != self.manifest or changing:
            replace(self.path / manifest.NAME, final.dumps().encode())

    def _prune(self, folder: Path) -> None:
        """An empty folder would still be importable."""
        with suppress(FileNotFoundError):
            while folder != self.path and {p.name for p in folder.iterdir()} <= {
                "__pycache__"
            }:
                shutil.rmtree(folder)
                folder = folder.parent

    def _list(self, names: Iterable[str]) -> str:
        return "".join(f"\n  {self.path / name}" for name in sorted(names))


def replace(path: Path, data: bytes, staging: Path | None = None) -> None:
    """Write a file whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = (staging or path.parent) / _PARTIAL
    partial.write_bytes(data)
    partial.replace(path)
