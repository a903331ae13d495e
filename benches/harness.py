"""What the benchmarks share: running cosym and its peers, and printing the ratios.

A benchmark is a module with a function `comparisons()` that yields `Comparison`s.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
COSYM = Path(os.environ.get("COSYM", ROOT / "target" / "release" / "cosym"))


@dataclass(frozen=True)
class Run:
    """One run of cosym: its JSON result, and what the whole process took."""

    result: dict[str, Any]
    wall: float
    peak_mib: float

    @property
    def solve(self) -> float:
        return float(self.result["seconds"]["solve"])


@dataclass(frozen=True)
class Comparison:
    """Two costs of one job, measured one after the other. Less is better for both."""

    case: str
    peer: str
    ours: float
    theirs: float
    target: float
    unit: str = "s"

    @property
    def ratio(self) -> float:
        return self.theirs / self.ours


def mean_of(
    costs: Iterable[tuple[float, float]], case: str, peer: str, target: float, unit: str = "s"
) -> Comparison:
    """The geometric means of some pairs of our cost and the peer's."""
    ours, theirs = map(statistics.geometric_mean, zip(*costs, strict=True))
    return Comparison(case, peer, ours, theirs, target, unit)


def run_once(*words: object, jobs: int = 1) -> Run:
    """Run `cosym WORDS --json` in an empty folder.

    GNU time measures the memory: a child of this process would start out as large as Python is.
    """
    command = [str(COSYM), *map(str, words), "--json", "--jobs", str(jobs)]
    with tempfile.TemporaryDirectory() as folder, tempfile.NamedTemporaryFile("r") as usage:
        measured = ["time", "--format=%M", f"--output={usage.name}", *command]
        started = time.perf_counter()
        process = subprocess.run(measured, cwd=folder, capture_output=True, check=False)
        wall = time.perf_counter() - started
        if process.returncode != 0:
            sys.stderr.buffer.write(process.stderr)
        process.check_returncode()
        return Run(json.loads(process.stdout), wall, int(usage.read()) / 1024)


def cosym(*words: object, jobs: int = 1, repeat: int = 3) -> Run:
    """The quickest of `repeat` runs."""
    return min((run_once(*words, jobs=jobs) for _ in range(repeat)), key=lambda run: run.wall)


def peer(script: str, *words: object) -> list[dict[str, Any]]:
    """The JSON lines that one of the scripts in ../shared/peers prints."""
    command = [sys.executable, str(SHARED / "peers" / script), *map(str, words)]
    lines = subprocess.check_output(command, text=True).splitlines()
    return [json.loads(line) for line in lines if line.startswith("{")]


def least_time(work: Callable[[], object], repeat: int = 3) -> float:
    """The least wall time of `repeat` calls, for a peer that runs in this process."""

    def once() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return min(once() for _ in range(repeat))


def amount(value: float, unit: str) -> str:
    """Three digits, and seconds in a unit that suits them."""
    if unit == "s" and value < 1:
        value, unit = (1e3 * value, "ms") if value >= 1e-3 else (1e6 * value, "µs")
    return f"{value:,.0f} {unit}" if value >= 999.5 else f"{value:.3g} {unit}"


def show(comparisons: Iterable[Comparison]) -> None:
    """Print a Markdown table, a row as soon as it is measured."""
    print("| case | against | cosym | the other | ratio | target |\n|---|---|--:|--:|--:|--:|")
    for row in comparisons:
        verdict = "" if row.ratio >= row.target else " (missed)"
        costs = f"{amount(row.ours, row.unit)} | {amount(row.theirs, row.unit)}"
        ratio = f"{row.ratio:.3g}x" if row.ratio < 1000 else f"{row.ratio:.0f}x"
        print(
            f"| {row.case} | {row.peer} | {costs} | {ratio} | {row.target:g}x{verdict} |",
            flush=True,
        )
