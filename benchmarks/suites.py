"""What is raced against what. A suite yields rows: the work, ours, the other, and the target."""

import json
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from benchmarks.measure import Run, race
from benchmarks.workload import BIN, MCPGEN, PEERS, project, server_command

PYTHON = sys.executable
CALLER = Path(__file__).with_name("caller.py")
# With one server fastmcp mounts nothing, which is its fastest.
FASTMCP_PROXY = """
import sys
from fastmcp.server import create_proxy
config = {"mcpServers": {"s0": {"command": sys.argv[1], "args": sys.argv[2:]}}}
create_proxy(config, mode="legacy").run(show_banner=False, log_level="ERROR")
"""
OUR_PROXY = """
from sdk.server import Server
server = Server()
server.tools.s0.query.rename("query")
server.run()
"""
IMPORT = "import time; t = time.perf_counter(); {}; print(time.perf_counter() - t)"


def cold(folder):
    def wipe():
        for name in ("sdk", "mcp-snapshots"):
            shutil.rmtree(folder / name, ignore_errors=True)

    return Run(folder, [MCPGEN, "generate"], wipe)


def calls(folder, client, rows, number, command=None, **options):
    python = PEERS / "python" if client == "fastmcp" else PYTHON
    arguments = [client, str(rows), str(number), *(command or server_command(folder))]
    return Run(folder, [python, CALLER, *arguments], **{"self_timed": True} | options)


def generation(work, rounds):
    folder, edited = project(work / "500", 500), project(work / "edited", 500)
    snapshot, edits = edited / "mcp-snapshots/s0.json", count()

    def change_one_tool():
        data = json.loads(snapshot.read_text())
        data["tools"][7]["inputSchema"]["properties"][f"added{next(edits)}"] = {
            "type": "string"
        }
        snapshot.write_text(json.dumps(data))

    models = [
        *(
            PEERS / "datamodel-codegen",
            "--input",
            "tools.json",
            "--input-file-type",
            "mcp-tools",
        ),
        *(
            "--output-model-type",
            "pydantic_v2.BaseModel",
            "--formatters",
            "ruff-format",
        ),
        *("--output", "peer_models.py"),
    ]
    contract = ["-f", "contract.json", "--", *server_command(folder)]
    Run(folder, [PEERS / "mcp-contract", "snapshot", *contract]).seconds()
    got = race(
        {
            "cold": cold(folder),
            "models": Run(folder, models),
            "unchanged": Run(folder, [MCPGEN, "generate", "--offline"]),
            "offline": Run(folder, [MCPGEN, "check", "--offline"]),
            "one": Run(edited, [MCPGEN, "generate", "--offline"], change_one_tool),
            "check": Run(folder, [MCPGEN, "check"]),
            "contract": Run(folder, [PEERS / "mcp-contract", "check", *contract]),
            "5000": cold(project(work / "5000", 5000)),
        },
        rounds,
    )
    peer = "datamodel-code-generator", got["models"]
    yield "Cold `generate`, 500 tools", got["cold"], *peer, 0.75
    yield "`generate --offline`, nothing changed", got["unchanged"], *peer, 0.1
    yield "`check --offline`, nothing changed", got["offline"], *peer, 0.1
    yield "`generate --offline`, one tool changed", got["one"], *peer, 0.25
    yield "Live `check`, 500 tools", got["check"], "mcp-contract", got["contract"], 1
    yield "Cold `generate`, 5,000 tools", got["5000"], "500 tools", got["cold"], 12


def servers(work, rounds):
    one, ten = (project(work / f"slow{n}", 10, servers=n, delay=1) for n in (1, 10))
    slow = server_command(one, delay=1)
    got = race(
        {
            "generate 1": cold(one),
            "generate 10": cold(ten),
            "check 1": Run(one, [MCPGEN, "check"]),
            "check 10": Run(ten, [MCPGEN, "check"]),
        },
        rounds,
    )
    for verb in ("generate", "check"):
        work = f"`{verb}`, ten servers that take 1 s to start"
        yield work, got[f"{verb} 10"], "one server", got[f"{verb} 1"], 2
    Run(one, [PYTHON, "-m", "compileall", "sdk"]).seconds()
    got = race(
        {c: calls(one, c, 1, 1, slow, self_timed=False) for c in ("typed", "official")},
        rounds,
    )
    yield (
        "A program that makes one call to such a server",
        got["typed"],
        "SDK",
        got["official"],
        0.75,
    )


def imports(work, rounds):
    ours = "from sdk import Host; from sdk.s0.models import QueryInput"
    runs = {
        size: Run(
            project(work / f"import{size}", size),
            [PYTHON, "-c", IMPORT.format(ours)],
            self_timed=True,
        )
        for size in (50, 5000)
    }
    got = race(
        runs
        | {
            "mcp": Run(
                work, [PYTHON, "-c", IMPORT.format("import mcp")], self_timed=True
            )
        },
        rounds * 2,
    )
    yield (
        "Import `Host` and one model, 50 tools",
        got[50],
        "`import mcp`",
        got["mcp"],
        0.35,
    )
    yield "The same, 5,000 tools", got[5000], "50 tools", got[50], 1.5


def calling(work, rounds):
    folder = project(work / "calls", 10)
    for rows, number, target in ((1, 1500, 1), (1000, 20, 1 / 3)):
        clients = ("typed", "official", "fastmcp", "sync", "toolbox")
        got = race(
            {client: calls(folder, client, rows, number) for client in clients}, rounds
        )
        size = "1 row" if rows == 1 else f"{rows:,} rows"
        yield f"Typed call, {size}", got["typed"], "SDK", got["official"], target
        yield f"Typed call, {size}", got["typed"], "fastmcp", got["fastmcp"], target
        yield f"`SyncHost` call, {size}", got["sync"], "SDK", got["official"], None
        yield f"`Toolbox.respond`, {size}", got["toolbox"], "SDK", got["official"], None
    got = race(
        {rows: calls(folder, "typed", rows, 3) for rows in (15_500, 155_000)}, rounds
    )
    yield "Typed call, 50 MB", got[155_000], "5 MB", got[15_500], 12


def serving(work, rounds):
    folder = project(work / "serving", 10)
    proxies = {
        "direct": server_command(folder),
        "ours": [PYTHON, "-c", OUR_PROXY],
        "fastmcp": [
            str(PEERS / "python"),
            "-c",
            FASTMCP_PROXY,
            *server_command(folder),
        ],
    }
    for rows, number in ((1, 500), (1000, 20)):
        got = race(
            {n: calls(folder, "through", rows, number, c) for n, c in proxies.items()},
            rounds,
        )
        work = f"Call through the server, {rows:,} row{'s' * (rows > 1)}"
        yield work, got["ours"], "fastmcp's proxy", got["fastmcp"], 0.5
        yield (
            "The floor: that client and no proxy",
            got["direct"],
            "fastmcp's proxy",
            got["fastmcp"],
            None,
        )
    with _over_http(folder) as url:
        got = race(
            {c: calls(folder, c, 1, 300, [url]) for c in ("typed", "official")}, rounds
        )
    yield "Typed call over HTTP, 1 row", got["typed"], "SDK", got["official"], None


def commands(work, rounds):
    folder = project(work / "commands", 500)
    data = json.loads((folder / "tools.json").read_text())
    for tool in data["tools"][::10]:
        tool["inputSchema"]["required"] = list(tool["inputSchema"]["properties"])
    (folder / "changed.json").write_text(json.dumps(data))
    declare = IMPORT.format("from sdk.gemini import declarations; declarations()")
    runs = {
        "`--help`": Run(folder, [MCPGEN, "--help"]),
        "`list`, 500 tools": Run(folder, [MCPGEN, "list", "s0"]),
        "`call`, 500 tools": Run(folder, [MCPGEN, "call", "s0", "query", "text=a"]),
        "`diff`, 50 of 500 tools broken": Run(
            folder, [MCPGEN, "diff", "tools.json", "changed.json"], status=1
        ),
        "Import and `declarations()`, 500 tools": Run(
            folder, [PYTHON, "-c", declare], self_timed=True
        ),
        "`mypy --strict`, 500 tools, warm cache": Run(
            folder, [BIN / "mypy", "--strict", "sdk"]
        ),
    }
    for name, result in race(runs, rounds).items():
        yield name, result, None, None, None
    fresh = Run(
        folder,
        [BIN / "mypy", "--strict", "sdk"],
        lambda: shutil.rmtree(folder / ".mypy_cache"),
    )
    yield (
        "`mypy --strict`, 500 tools, no cache",
        race({"": fresh}, 1)[""],
        None,
        None,
        None,
    )


@contextmanager
def _over_http(folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [PYTHON, "-c", OUR_PROXY, "--transport", "http", "--port", str(port)]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            process.terminate()


SUITES = {
    s.__name__: s for s in (generation, servers, imports, calling, serving, commands)
}
