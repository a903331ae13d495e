"""The plain abstract models of the case studies beside the concrete ones.

The targets are the savings that Bapodra and Heckel report for their simulator.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import Comparison, cosym, show

# The simulated time, the runs that are timed, and the paper's saving.
STUDIES = {"immune": (200, 2000, 3.6), "voip": (1000, 200, 3.0)}


def costs(model: Path, time: int, runs: int) -> tuple[float, float]:
    """The microseconds of a run, and of a unit of simulated time."""
    result = cosym("simulate", model, "--time", time, "--runs", runs).result
    microseconds = 1e6 * float(sum(result["seconds"].values())) / runs
    length = float(sum(end["share"] * end["time"]["mean"] for end in result["outcomes"]))
    return microseconds, microseconds / length


def comparisons() -> Iterator[Comparison]:
    for name, (time, runs, target) in STUDIES.items():
        with tempfile.TemporaryDirectory() as folder:
            cosym(name, "--validation-runs", 2, "--out", folder, jobs=2, repeat=1)
            plain, concrete = (
                costs(Path(folder, f"{model}.yaml"), time, runs) for model in ["plain", "concrete"]
            )
        for what, ours, theirs in zip(["a run", "a unit of time"], plain, concrete, strict=True):
            yield Comparison(f"{name}, plain: {what}", "concrete", ours, theirs, target, "µs")


if __name__ == "__main__":
    show(comparisons())
