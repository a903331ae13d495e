"""Smallest diagnoses of ISCAS-85 against RC2, and of ITC'99 against RC2 and CP-SAT with reductions.

The peers' times leave out their encoding, and cosym's do not. An ISCAS circuit's time is the sum
over the lines that RC2 can finish. What a solver does not finish has the time that it was given.
"""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import SHARED, Comparison, mean_of, peer, run_once, show

DATA = SHARED / "data"
WRONG_OUTPUTS = [10, 20, 30, 40, 50]
HARD_SEEDS = [7101, 7102]
HARD_LIMIT = 5


def ours(circuit: Path, lines: list[dict[str, Any]], file: Path) -> float:
    file.write_text("\n".join(map(json.dumps, lines)))
    runs = [
        run_once("diagnose", circuit, "--observations", file, "--faults", "weak") for _ in range(3)
    ]
    for line, result in zip(lines, runs[0].result["results"], strict=True):
        if not result["optimal"] or line["minimum_cardinality"] not in (
            None,
            len(result["diagnosis"]),
        ):
            raise ValueError(f"a wrong diagnosis of {circuit.stem}: {result}")
    return min(run.solve for run in runs)


def iscas() -> Iterator[Comparison]:
    files = sorted((DATA / "diagnosis").glob("*.jsonl"), reverse=True)
    lines = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    pairs = []
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "observations.jsonl")
        for name in dict.fromkeys(line["circuit"] for line in lines):
            circuit = DATA / "circuits" / "iscas85" / f"{name}.bench"
            own = [line for line in lines if line["circuit"] == name]
            seconds = ours(circuit, [line for line in own if line["minimum_cardinality"]], file)
            theirs = min(
                sum(
                    run["solve_cpu_s"]
                    for run in peer("diagnosis.py", circuit, "--observations", file, *mode)
                )
                for mode in ([], ["--tuned"])
            )
            pairs.append((seconds, theirs))
            yield Comparison(name, "RC2", seconds, theirs, 1)
            for line in (line for line in own if not line["minimum_cardinality"]):
                case = f"{name}, {len(line['injected'])} faults"
                yield Comparison(case, "RC2, unfinished", ours(circuit, [line], file), 10, 1)
    yield mean_of(pairs, "geometric mean", "RC2", 3)


def hard_cases(name: str, seed: int, folder: str) -> Iterator[Comparison]:
    circuit = DATA / "circuits" / "itc99" / f"{name}.bench"
    drawn, one = Path(folder, "drawn.jsonl"), Path(folder, "one.jsonl")
    words = ["--wrong", *WRONG_OUTPUTS, "--seed", seed, "--write", drawn]
    peers = peer("hard_diagnosis.py", circuit, *words)
    for line, theirs in zip(drawn.read_text().splitlines(), peers, strict=True):
        one.write_text(line)
        job = ["--observations", one, "--faults", "weak", "--time-limit", HARD_LIMIT]
        run = run_once("diagnose", circuit, *job)
        result = run.result["results"][0]
        solved = [theirs[solver] for solver in ("rc2", "cp_sat") if theirs[solver]]
        if solved and result["optimal"]:
            assert result["minimum_cardinality"] == solved[0]["minimum_cardinality"], result
        seconds = min((own["seconds"] for own in solved), default=HARD_LIMIT)
        case = f"{name}, {theirs['wrong']} wrong outputs"
        yield Comparison(case, "the faster" if solved else "unfinished", run.solve, seconds, 1)


def itc() -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as folder:
        cases = [(name, seed) for seed in HARD_SEEDS for name in ("b14", "b15", "b17")]
        rows = [row for name, seed in cases for row in hard_cases(name, seed, folder)]
    yield from rows
    solved = [(row.ours, row.theirs) for row in rows if row.peer != "unfinished"]
    yield mean_of(solved, "geometric mean", "the faster", 3)


def comparisons() -> Iterator[Comparison]:
    yield from iscas()
    yield from itc()


if __name__ == "__main__":
    show(comparisons())
