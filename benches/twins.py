"""Large twins, and reading netlists beside ABC.

Run by itself, it prints the tables of docs/twins.md, of structure and then of logic:
python benches/twins.py [CIRCUIT ...]
"""

import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import SHARED, Comparison, least_time, peer, run_once
from harness import cosym as best_of

CIRCUITS = SHARED / "data" / "circuits"
JUDGED = "c432 c499 c880 c1355 c1908 c2670 c3540 c5315 c6288 c7552 s1196 s5378 s9234 b12 b14"
AIGS = "i2c cavlc max sin"
FITTED = ["c432", "c880"]
TWINS = 5
CASES_PER_TWIN = 12
EXACT = ["inputs", "outputs", "gates", "flip_flops", "depth"]


def circuit(name: str) -> Path:
    return next(CIRCUITS.glob(f"*/{name}.bench"))


def reading(source: Path, folder: Path) -> Iterator[Comparison]:
    """Whole processes. ABC's start, which is the slower, is taken off its time."""

    def abc(commands: str) -> float:
        words = ["berkeley-abc", "-c", commands]
        return least_time(partial(subprocess.check_output, words))

    for extension in ["bench", "blif", "v"]:
        file = folder / f"{source.stem}.{extension}"
        run_once("convert", source, file)
        ours = best_of("stats", file, "--metrics", "gates").wall
        yield Comparison(f"read {file.name}", "ABC", ours, abc(f"read {file}") - abc("quit"), 2)


def comparisons() -> Iterator[Comparison]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        twin = partial(run_once, "twin", circuit("c2670"), "--count", 1, "--out", folder)
        small, large = twin("--scale", 84), twin("--scale", 840)
        yield Comparison("1,000,000 gates", "15 x 100,000", large.wall, 15 * small.wall, 1)
        yield Comparison("1,000,000 gates", "2 GiB", large.peak_mib, 2048, 1, "MiB")
        for original, seconds in [("c7552", 2), ("b17", 30)]:
            wall = run_once("twin", circuit(original), "--count", 1).wall
            yield Comparison(f"a twin of {original}", f"{seconds} s", wall, seconds, 1)
        yield from reading(circuit("b17"), folder)


def cells(real: dict[str, float], twin: dict[str, float]) -> list[str]:
    """The mean of twins, with a star on what is outside its tolerance."""

    def cell(metric: str, shape: str, tolerance: float) -> str:
        if metric not in twin:
            return "n/a*"
        error = twin[metric] - real.get(metric, 0)
        is_off = (error if metric == "dead_share" else abs(error)) > tolerance
        return format(twin[metric], shape) + ("\\*" if is_off else "")

    return [
        *(cell(metric, ".0f", 0) for metric in EXACT),
        cell("degree_distance", ".3f", 0.02),
        cell("complexity", ".1f", max(0.5, 0.05 * real["complexity"])),
        cell("mean_path", ".2f", 0.1 * real["mean_path"]),
        cell("clustering", ".3f", 0.05),
        cell("dead_share", ".1%", 0.02),
        cell("shared_wires", ".0%", 0.25),
        cell("rent_exponent", ".2f", 1),
    ]


def logic_cells(real: dict[str, float], twin: dict[str, float]) -> list[str]:
    """The original's figure and the twins', with a star on what is outside its tolerance."""

    def cell(metric: str, shape: str, above: float, below: float | None = None) -> str:
        error = twin[metric] - real[metric]
        is_off = error > above or -error > (above if below is None else below)
        return f"{real[metric]:{shape}} / {twin[metric]:{shape}}" + ("\\*" if is_off else "")

    return [
        cell("untestable", ".1f", 2, 100),
        cell("coverage", ".1f", 3),
        cell("observability", ".2f", 0.2 * real["observability"]),
        cell("constant_outputs", ".2g", 0, real["constant_outputs"]),
        cell("aig_nodes", ".0f", 0.2 * real["aig_nodes"]),
        cell("aig_depth", ".0f", 0.25 * real["aig_depth"]),
        cell("diagnosis", ".1f", 0.15 * real["diagnosis"]),
        cell("active_flip_flops", ".0f", 0.25 * real["active_flip_flops"]),
    ]


def structure_rows(name: str, original: Path, twins: Path) -> Iterator[list[str]]:
    """It leaves the twins of the generator `profile` in a folder."""
    made = run_once("twin", original, "--count", TWINS, "--out", twins, jobs=2).result
    real = made["original"]
    yield [f"**{name}**", *(cell.replace("n/a*", "") for cell in cells(real, real))]
    yield ["profile", *cells(real, made["mean"])]
    for model in ["ws", "sba"] if name in FITTED else []:
        fitted = run_once("twin", original, "--model", model, "--count", TWINS, jobs=2).result
        yield [model, *cells(real, fitted["mean"])]


def mean_diagnosis(netlist: Path, cases: int) -> float:
    """The size of the best diagnosis of 16 faults that is found in a tenth of a second."""
    with tempfile.TemporaryDirectory() as folder:
        seen, weak = Path(folder, "seen.jsonl"), ["--faults", "weak"]
        run_once("inject", netlist, "--count", 16, "--cases", cases, *weak, "--file", seen)
        found = run_once("diagnose", netlist, "--observations", seen, *weak, "--time-limit", 0.1)
    return statistics.mean(len(result["diagnosis"]) for result in found.result["results"])


def logic_row(name: str, original: Path, twins: Path) -> list[str]:
    files = list(twins.glob("*.bench"))
    real, *judged = peer("logic.py", original, *files)
    real["diagnosis"] = mean_diagnosis(original, CASES_PER_TWIN * TWINS)
    for twin, file in zip(judged, files, strict=True):
        twin["diagnosis"] = mean_diagnosis(file, CASES_PER_TWIN)
    metrics = real.keys() - {"file"}
    mean = {metric: statistics.mean(twin[metric] for twin in judged) for metric in metrics}
    return [name, *logic_cells(real, mean)]


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder, logic = Path(temporary), []
        for name in sys.argv[1:] or f"{JUDGED} {AIGS}".split():
            original = folder / f"{name}.bench"
            if name in AIGS.split():
                run_once("convert", CIRCUITS / "epfl" / f"{name}.aig", original)
            else:
                original = circuit(name)
            for row in structure_rows(name, original, folder / name):
                print(f"| {' | '.join(row)} |", flush=True)
            logic.append(logic_row(name, original, folder / name))
        for row in logic:
            print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
