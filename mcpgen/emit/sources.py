"""The generator's own files: those that it copies or fills in, and their fingerprint."""

import hashlib
from collections.abc import Iterable
from importlib import resources
from pathlib import Path

import mcpgen

_HOME = Path(mcpgen.__file__).parent
RUNTIME = _HOME / "runtime"
TEMPLATES = Path(str(resources.files("mcpgen.templates")))


def files_in(folder: Path) -> dict[str, Path]:
    """The Python files and templates in a folder, by relative path."""
    found = (
        p
        for p in folder.rglob("*")
        if p.suffix in (".py", ".jinja") and p.name[0] != "."
    )
    return dict(sorted((path.relative_to(folder).as_posix(), path) for path in found))


def fingerprint(parts: Iterable[bytes]) -> str:
    """Line ends make no difference to it."""
    total = hashlib.sha256()
    for part in parts:
        total.update(part.replace(b"\r\n", b"\n") + b"\0")
    return total.hexdigest()[:12]


def generator() -> str:
    """The version, and a fingerprint of the code that decides the output."""
    folders = (_HOME / "emit", _HOME / "schema", RUNTIME, TEMPLATES)
    sources = (
        path.read_bytes() for folder in folders for path in files_in(folder).values()
    )
    return f"{mcpgen.__version__}+{fingerprint(sources)}"
