"""Loads the generated server on loopback.

Usage: python -m benchmarks.load [--clients 200] [--calls 20]

Two uvicorn workers share a port, and each request opens a new connection, so that no client
stays with one worker. Half of the clients speak each era. Midway, the processes of one of the two
upstreams are killed. It fails on an answer or a progress message that belongs to another call,
and on any failure but those of the killed upstream's calls.
"""

import argparse
import asyncio
import socket
import ssl
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path

import httpx2
import psutil
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.project import Project

# It answers after `delay` seconds, so out of order, and says which worker started it.
UPSTREAM = """
import json, os, sys, threading

lock = threading.Lock()
def send(**message):
    with lock:
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)

def echo(request):
    params = request["params"]
    text = params["arguments"]["text"]
    if (token := params.get("_meta", {}).get("progressToken")) is not None:
        progress = {"progressToken": token, "progress": 1, "message": text}
        send(method="notifications/progress", params=progress)
    row = {"text": text, "server": sys.argv[1], "worker": os.getppid()}
    content = [{"type": "text", "text": json.dumps(row)}]
    send(id=request["id"], result={"content": content, "structuredContent": row})

schema = {"type": "object", "properties": {"text": {"type": "string"}, "delay": {"type": "number"}}}
FIXED = {
    "initialize": {
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "echo", "version": "1"},
    },
    "tools/list": {"tools": [{"name": "echo", "inputSchema": schema}]},
    "ping": {},
}
for request in map(json.loads, sys.stdin):
    if request.get("method") in FIXED:
        send(id=request["id"], result=FIXED[request["method"]])
    elif request.get("method") == "tools/call":
        delay = request["params"]["arguments"].get("delay")
        threading.Timer(delay, echo, [request]).start() if delay else echo(request)
    elif "id" in request:
        send(id=request["id"], error={"code": -32601, "message": "Method not found"})
"""
SERVERS = ("steady", "killed")


@contextmanager
def workers(root):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --workers 2 --no-access-log"
    command = [sys.executable, "-m", "uvicorn", "serve:app", *options.split()]
    log = Path(root, "log")
    with (
        log.open("w") as sink,
        subprocess.Popen(command, cwd=root, stderr=sink) as process,
    ):
        try:
            deadline = time.monotonic() + 60
            while log.read_text().count("startup complete") < 2:
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield psutil.Process(process.pid), f"http://127.0.0.1:{port}/mcp"
        finally:
            process.terminate()


class Load:
    def __init__(self, supervisor, total):
        self.supervisor, self.total = supervisor, total
        self.outcomes, self.seconds, self.workers = Counter(), [], {}
        self.killed, self.recovered = 0, 0

    async def call(self, client, number, turn):
        server, text = SERVERS[(number // 2 + turn) % 2], f"{number}.{turn}"
        arguments = {"text": text, "delay": (number + turn) % 5 / 10}

        async def progress(done, total, message):
            self.outcomes["misdelivered"] += message != text

        began, after_kill = time.perf_counter(), bool(self.killed)
        try:
            result = await client.call_tool(
                f"{server}_echo", arguments, progress_callback=progress
            )
        except Exception as error:  # noqa: BLE001
            self.outcomes[f"error: {error!r}"] += 1
            return
        self.seconds.append(time.perf_counter() - began)
        if result.is_error:
            expected = server == "killed" and self.killed
            self.outcomes[
                "failed with the killed upstream" if expected else "error"
            ] += 1
        else:
            row = result.structured_content
            right = (row["text"], row["server"]) == (text, server)
            self.outcomes["answered" if right else "misdelivered"] += 1
            self.workers.setdefault(number, set()).add(row["worker"])
            self.recovered += after_kill and server == "killed"
        if len(self.seconds) == self.total // 2:
            for child in self.supervisor.children(recursive=True):
                if child.cmdline()[-1:] == ["killed"]:
                    child.kill()
                    self.killed += 1


async def load(supervisor, url, clients, calls):
    state, ready = Load(supervisor, clients * calls), asyncio.Barrier(clients + 1)
    tls = ssl.SSLContext(
        ssl.PROTOCOL_TLS_CLIENT
    )  # Unused, but slow to make for each client.
    limits = httpx2.Limits(max_keepalive_connections=0)

    async def user(number):
        async with AsyncExitStack() as stack:
            http = httpx2.AsyncClient(limits=limits, timeout=120, verify=tls)
            transport = streamable_http_client(
                url, http_client=await stack.enter_async_context(http)
            )
            mode = "legacy" if number % 2 else "2026-07-28"
            client = await stack.enter_async_context(Client(transport, mode=mode))
            await client.list_tools()
            await ready.wait()
            for turn in range(calls):
                await state.call(client, number, turn)

    async with asyncio.timeout(600), asyncio.TaskGroup() as group:
        for number in range(clients):
            group.create_task(user(number))
        await ready.wait()
        began = time.perf_counter()
    rate = len(state.seconds) / (time.perf_counter() - began)
    cuts = statistics.quantiles(state.seconds, n=100)
    moved = sum(len(seen) > 1 for seen in state.workers.values())
    print(
        f"{clients} clients, {calls} calls each; {moved} clients were served by both workers"
    )
    print(
        f"{rate:.0f} calls/s, median {cuts[49]:.2f} s, 99th percentile {cuts[98]:.2f} s"
    )
    print(
        f"{state.killed} processes killed; {state.recovered} later calls to them succeeded"
    )
    print(dict(state.outcomes))
    wrong = set(+state.outcomes) - {"answered", "failed with the killed upstream"}
    return not wrong and state.killed > 0 and state.recovered > 0


def main():
    parser = argparse.ArgumentParser(description="Load the generated server.")
    parser.add_argument("--clients", type=int, default=200)
    parser.add_argument("--calls", type=int, default=20, help="for each client")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Project(Path(folder)) as project:
        script = project.root / "upstream.py"
        script.write_text(UPSTREAM)
        for name in SERVERS:
            project.add(name, command=sys.executable, args=[str(script), name])
        project.generate()
        with workers(folder) as (supervisor, url):
            passed = asyncio.run(load(supervisor, url, options.clients, options.calls))
            children = supervisor.children(recursive=True)
        _, left = psutil.wait_procs(children, timeout=5)
        left = [child for child in left if child.status() != psutil.STATUS_ZOMBIE]
        print(f"{len(left)} processes left after shutdown")
    return 0 if passed and not left else 1


if __name__ == "__main__":
    sys.exit(main())
