"""Running ruff and the type checkers as a user would."""

import json
import re
import subprocess
import sys

from tests.support.node import node
from tests.support.project import ROOT


def run(folder, *args):
    return subprocess.run(
        [sys.executable, "-m", *args],
        cwd=folder,
        capture_output=True,
        text=True,
        check=False,
    )


def mypy(folder, *paths):
    """The errors of `mypy --strict`, as (file, line, message)."""
    # One cache for all, so that the libraries are checked only once.
    cache = ROOT / ".mypy_cache" / "generated"
    done = run(
        folder, "mypy", "--strict", "--config-file=", f"--cache-dir={cache}", *paths
    )
    assert done.returncode in (0, 1), done.stdout + done.stderr
    found = re.findall(r"^(.+?):(\d+): error: (.*)", done.stdout, re.MULTILINE)
    return [(file, int(line), message) for file, line, message in found]


def pyright(folder, *paths):
    """Pyright's errors and warnings, as (file, line, message)."""
    node()
    done = run(
        folder, "pyright", "--outputjson", "--pythonpath", sys.executable, *paths
    )
    return [
        (
            d["file"].removeprefix(f"{folder}/"),
            d["range"]["start"]["line"] + 1,
            d["message"],
        )
        for d in json.loads(done.stdout)["generalDiagnostics"]
    ]


def ruff(folder, *paths):
    """What ruff, with its default settings, would complain of or reformat."""
    commands = (("check",), ("format", "--check"))
    runs = [
        run(folder, "ruff", *c, "--isolated", "--target-version=py311", *paths)
        for c in commands
    ]
    return "".join(done.stdout + done.stderr for done in runs if done.returncode)
