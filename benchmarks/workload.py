"""The projects that are measured: seeded tools with nested input and output."""

import json
import random
import subprocess
import sys
from pathlib import Path

BIN = Path(sys.executable).parent
PEERS = Path(__file__).parents[1] / ".venv-peers" / "bin"
MCPGEN = BIN / "mcpgen"
SERVER = Path(__file__).with_name("server.py")
NOUNS = [
    "account",
    "branch",
    "comment",
    "device",
    "event",
    "folder",
    "group",
    "invoice",
    "job",
    "label",
]
FACETS = ["Id", "Name", "Count", "Url", "Kind", "State", "Date", "Note"]


def record(required, **properties):
    return {"type": "object", "properties": properties, "required": required}


def array(items):
    return {"type": "array", "items": items}


def scalars(rng, count):
    kinds = [
        {"type": "string"},
        {"type": "string", "maxLength": 200},
        {"type": "integer", "minimum": 0},
        {"type": "boolean", "default": False},
        {"type": ["number", "null"]},
        {"type": "string", "enum": rng.sample(NOUNS, 3)},
    ]
    names = rng.sample([noun + facet for noun in NOUNS for facet in FACETS], count)
    return {
        name: rng.choice(kinds) | {"description": f"The {name} to use."}
        for name in names
    }


def tools(count):
    """The first, `query`, is the one that gets called."""
    text, whole = {"type": "string"}, {"type": "integer"}
    row = record(
        ["id", "title"],
        id=whole,
        title=text,
        state={"type": "string", "enum": ["open", "closed"]},
        score={"type": "number"},
        labels=array(text),
        owner=record(["login"], login=text, siteAdmin={"type": "boolean"}),
    )
    listed = [
        {
            "name": "query",
            "description": "Find rows.",
            "inputSchema": record(["text"], text=text, limit=whole),
            "outputSchema": record(["rows", "total"], rows=array(row), total=whole),
        }
    ]
    for number in range(1, count):
        rng = random.Random(number)
        given, shown = scalars(rng, 4), scalars(rng, 4)
        window = record([], **scalars(rng, 2))
        item = record(list(shown)[:2], **shown, owner=record([], **scalars(rng, 2)))
        listed.append(
            {
                "name": f"{rng.choice(['get', 'list', 'update'])}_{rng.choice(NOUNS)}_{number}",
                "description": f"Works on the {rng.choice(NOUNS)} records of a workspace. "
                * 2,
                "inputSchema": record(
                    list(given)[:1],
                    **given,
                    filter=record([], **scalars(rng, 3), window=window),
                ),
                "outputSchema": record(["items"], items=array(item), nextCursor=text),
            }
        )
    return listed


def server_command(folder, delay=0):
    return [sys.executable, "-S", str(SERVER), str(folder / "tools.json"), str(delay)]


def project(folder, count, servers=1, delay=0):
    """A generated and compiled package `sdk`, whose servers are `s0`, `s1` and so on."""
    folder.mkdir()
    (folder / "tools.json").write_text(json.dumps({"tools": tools(count)}))
    command, *args = server_command(folder, delay)
    entries = {f"s{n}": {"command": command, "args": args} for n in range(servers)}
    (folder / "mcp.yaml").write_text(json.dumps({"package": "sdk", "servers": entries}))
    subprocess.run([MCPGEN, "generate", "-q"], cwd=folder, check=True)
    subprocess.run(
        [sys.executable, "-m", "compileall", "-q", "sdk"], cwd=folder, check=True
    )
    return folder
