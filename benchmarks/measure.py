"""Timing contenders in turn, so that the machine's moods hit them all alike."""

import statistics
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass
class Run:
    """A command. One that is `self_timed` prints its own seconds, and so leaves out its start."""

    folder: Path
    command: list
    prepare: Callable[[], object] = lambda: None
    self_timed: bool = False
    status: int = 0

    def seconds(self):
        self.prepare()
        began = time.perf_counter()
        done = subprocess.run(
            self.command, cwd=self.folder, capture_output=True, text=True, check=False
        )
        spent = time.perf_counter() - began
        if done.returncode != self.status:
            raise SystemExit(f"{self.command} failed:\n{done.stdout}{done.stderr}")
        return float(done.stdout) if self.self_timed else spent

    def peak_megabytes(self):
        """Of all its processes together. Sampling slows a run, so this is a run of its own."""
        self.prepare()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        peak = 0
        with psutil.Popen(self.command, cwd=self.folder, **quiet) as process:
            while process.poll() is None:
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(member.memory_info().rss for member in family))
                time.sleep(0.005)
        return peak / 1e6


@dataclass
class Result:
    seconds: float
    megabytes: float

    def __str__(self):
        spent = (
            f"{self.seconds:.2f} s"
            if self.seconds >= 0.1
            else f"{self.seconds * 1e3:.3g} ms"
        )
        return f"{spent}, {self.megabytes:.0f} MB"


def race(runs, rounds):
    """The median of each run. The one that measures memory also warms the caches."""
    memory = {name: run.peak_megabytes() for name, run in runs.items()}
    times = {name: [] for name in runs}
    for _ in range(rounds):
        for name, run in runs.items():
            times[name].append(run.seconds())
    return {name: Result(statistics.median(times[name]), memory[name]) for name in runs}
