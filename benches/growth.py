"""Every command and script function at three sizes: small, large, and ten times as large.

The inputs are drawn from a fresh seed, so nothing can have been tuned to them.
"""

import math
import re
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from harness import ROOT, amount, run_once

FUNCTIONS = ROOT / "benches" / "functions.rhai"
# Sorting, hashing and the caches make ten times the input cost more than ten times as much.
SLACK = 2.0
# Below this many seconds, a ratio of times is noise.
NOTICEABLE = 0.01

# For each command: a large size, its unit, the power of the size that the job itself grows by, and
# the words. `{n}` is the size, and `{name}` a file of that size from `files.rhai`.
COMMANDS = [
    (100_000, "nodes", 1, "generate ws --nodes {n}"),
    (50_000, "nodes", 1, "generate sba --nodes {n} --library gates"),
    (30_000, "nodes", 1, "convert {circuit} out.bif"),
    (30_000, "nodes", 1, "check {circuit}"),
    (3000, "nodes", 2, "stats {lifelike}"),
    (500, "nodes", 1, "twin {lifelike} --count 3"),
    (200, "nodes", 2, "circuits {lifelike}"),
    (50, "nodes", 2, "suite --sizes {n} --complexities 4"),
    (100, "cases", 1, "score {suite} {suite}/reference.jsonl"),
    (3000, "nodes", 1, "infer {narrow} --mpe"),
    (1000, "nodes", 1, "sample {narrow}"),
    (3000, "nodes", 1, "inject {narrow} --cases 10"),
    (1000, "nodes", 1, "diagnose {lifelike} --observations {observations} --faults weak"),
    (300, "ticks", 1, "diagnose example:circuits/counter.bench --observations {ticks} --sequence"),
    (200, "nodes", 1, "degrade {lifelike} --time 2"),
    (30_000, "nodes", 1, "simulate example:rules/sir.yaml --set N={n} --time 20 --out out"),
    (10_000, "receptors", 1, "simulate {dimers} --runs 1"),
    (20, "machines", 1, "abstract {workshop} --hide Bearing,Spare --time 30"),
    (2000, "runs", 1, "immune --budget {n} --validation-runs {n}"),
    (100, "runs", 1, "voip --budget {n} --validation-runs {n}"),
    (30, "days", 1, "fluid --junctions 50 --days {n} --no-diagnosis"),
    (30, "days", 1, "fluid {leaky}/network.inp --readings {leaky}/readings.csv"),
    (500, "cells", 1, "biology --genes 100 --cells {n} --experiments cells --hidden 0"),
    # A leak is tried at each junction, and each gene is knocked out.
    (100, "junctions", 2, "fluid --junctions {n}"),
    (50, "genes", 2, "biology --genes {n}"),
]


@dataclass(frozen=True)
class Case:
    name: str
    size: int
    unit: str
    power: int
    # The seconds and the peak MiB at a size.
    measure: Callable[[int], tuple[float, float]]


class Files:
    """The input files of one size, by name. Each is made when a command first needs it."""

    def __init__(self, folder: Path, size: int, seed: int) -> None:
        self.folder, self.size, self.seed = folder, size, seed

    def __getitem__(self, name: str) -> str:
        return str(self.size) if name == "n" else make(name, self.folder, self.size, self.seed)


@cache
def make(name: str, folder: Path, size: int, seed: int) -> str:
    place = folder / f"{name}-{size}"
    common = ["--seed", seed, "--out", place]
    if name == "suite":
        run_once("suite", "--sizes", 60, "--complexities", 3, "--cases", size, *common)
        return shlex.quote(str(place))
    if name == "leaky":
        run_once("fluid", "--junctions", 50, "--days", size, "--no-diagnosis", *common)
        return shlex.quote(str(place))
    script = ROOT / "benches" / "files.rhai"
    return shlex.quote(run_once(script, name, size, *common).result["file"])


def commands(folder: Path, seed: int) -> Iterator[Case]:
    """The time is that of the whole process, with reading and writing."""

    def measure(words: str, size: int) -> tuple[float, float]:
        line = shlex.split(words.format_map(Files(folder, size, seed)))
        runs = [run_once(*line, "--seed", seed)]
        while len(runs) < 3 and runs[0].wall < 1:
            runs.append(run_once(*line, "--seed", seed))
        return min(run.wall for run in runs), runs[0].peak_mib

    for size, unit, power, words in COMMANDS:
        name = re.sub(r"\{(\w+)\}", lambda found: found[1].upper(), words.replace("{n}", "SIZE"))
        yield Case(f"cosym {name}", size, unit, power, partial(measure, words))


def functions(seed: int) -> Iterator[Case]:
    """The time is that of the call. The memory includes making its input."""

    def measure(name: str, size: int) -> tuple[float, float]:
        run = run_once(FUNCTIONS, name, size, "--seed", seed)
        return run.solve, run.peak_mib

    for case in run_once(FUNCTIONS).result["cases"]:
        yield Case(**case, measure=partial(measure, case["name"]))


def row(case: Case) -> str:
    small = min(max(case.size // 100, 30), math.ceil(case.size / 4))
    costs = [case.measure(size) for size in (small, case.size, 10 * case.size)]
    cells = [f"{amount(seconds, 's')}, {mib:.0f} MiB" for seconds, mib in costs]
    (_, (time, memory), (more_time, more_memory)), needed = costs, 10**case.power
    is_slow = more_time > max(SLACK * needed * time, NOTICEABLE)
    verdict = " (missed)" if is_slow or more_memory > SLACK * needed * memory else ""
    growth = f"{more_time / time:.1f}x, {more_memory / memory:.1f}x | {needed}x{verdict}"
    sizes = f"{small:,} and {case.size:,} {case.unit}"
    return f"| {' | '.join([f'`{case.name}`', sizes, *cells, growth])} |"


def show(seed: int, only: list[str]) -> None:
    """Print a Markdown table of the cases whose names start with one of `only`, or of all."""
    print(f"The seed is {seed}.\n")
    print("| job | sizes | small | large | ten times that | growth | the job needs |")
    print("|---|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for case in [*commands(Path(folder), seed), *functions(seed)]:
            if not only or case.name.startswith(tuple(only)):
                try:
                    print(row(case), flush=True)
                except subprocess.CalledProcessError:
                    print(f"| `{case.name}` | failed | | | | | (missed) |", flush=True)
