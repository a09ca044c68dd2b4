"""The npm packages in tests/node, which `make test` installs."""

import os
import shutil

import pytest

from tests.support.project import ROOT

NODE_FOLDER = ROOT / "tests" / "node"


def node():
    """The Node program. Without it the test is skipped, except in CI, where it fails."""
    program = shutil.which("node")
    if program is None or not (NODE_FOLDER / "node_modules").is_dir():
        reason = "needs Node, and the npm packages that `make test` installs"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return program


def node_server(name, *args):
    """The `command` and `args` that start @modelcontextprotocol/server-<name>."""
    package = NODE_FOLDER / "node_modules" / "@modelcontextprotocol" / f"server-{name}"
    return {"command": node(), "args": [str(package / "dist" / "index.js"), *args]}
