"""A user's project in a temporary folder."""

import contextlib
import importlib
import itertools
import json
import sys
from pathlib import Path

from click.testing import CliRunner

ROOT = Path(__file__).parents[2]
MCPGEN = str(Path(sys.executable).with_name("mcpgen"))
LISTING_SERVER = str(Path(__file__).with_name("listing_server.py"))
_numbers = itertools.count()


def tool(name, properties=None, required=(), **members):
    """A tool's wire form."""
    schema = {"type": "object", "properties": properties or {}}
    if required:
        schema["required"] = list(required)
    return {"name": name, "inputSchema": schema, **members}


class Project:
    def __init__(self, root):
        self.root = root
        self.package = f"sdk{next(_numbers)}"
        self.output = root / self.package
        self.config = {"package": self.package, "servers": {}}

    def __enter__(self):
        sys.path.insert(0, str(self.root))
        return self

    def __exit__(self, *exc_info):
        sys.path.remove(str(self.root))
        self._forget()

    def add(self, name, **settings):
        """Put a server into mcp.yaml."""
        self.config["servers"][name] = settings
        self.save()

    def serve(self, name, *tools, settings=None, **listings):
        """Add or change a server that lists these things. See listing_server.py."""
        listings.setdefault("tools", list(tools))
        (self.root / f"{name}.json").write_text(json.dumps(listings))
        args = ["-S", LISTING_SERVER, f"{name}.json"]
        self.add(name, command=sys.executable, args=args, **(settings or {}))

    def calls(self, name):
        """The [tool, arguments] pairs that a server made by `serve` has received."""
        path = self.root / f"{name}.calls"
        return (
            list(map(json.loads, path.read_text().splitlines()))
            if path.exists()
            else []
        )

    def save(self, **settings):
        """Write mcp.yaml, with these top-level keys added."""
        self.config.update(settings)
        (self.root / "mcp.yaml").write_text(json.dumps(self.config, indent=1))

    def run(self, *args, **options):
        """Run the command line in this process. It may be called from an async test."""
        from concurrent.futures import ThreadPoolExecutor

        from mcpgen.cli import main

        with contextlib.chdir(self.root), ThreadPoolExecutor(1) as thread:
            return thread.submit(
                CliRunner().invoke, main, list(args), **options
            ).result()

    def generate(self, *args):
        """Generate, and import the package afresh."""
        result = self.run("generate", *args)
        assert result.exit_code == 0, result.output
        self._forget()
        return self.module()

    def module(self, name=""):
        """A module of the generated package, such as "gemini" or "time.models"."""
        importlib.invalidate_caches()
        return importlib.import_module(f"{self.package}.{name}".rstrip("."))

    def _forget(self):
        for name in [n for n in sys.modules if n.partition(".")[0] == self.package]:
            del sys.modules[name]
