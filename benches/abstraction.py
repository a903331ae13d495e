"""Abstract models beside their concrete ones: four of several scales, and the paper's case studies.

The targets of the case studies are the savings that Bapodra and Heckel report for their simulator.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import SHARED, Comparison, run_once, show

# What is hidden, the simulated time, the concrete runs that are timed, and the target.
MULTISCALE = {
    "within_host": ("Virion,TCell", 40, 100, 100),
    "cell_circuit": ("Gene,Mrna,Protein", 40, 10, 100),
    "data_centre": ("Job", 200, 100, 100),
    "enzyme": ("Enzyme", 20, 100, 30),
}
# The simulated time, the runs that are timed, and the paper's saving.
STUDIES = {"immune": (200, 2000, 3.6), "voip": (1000, 200, 3.0)}


def seconds_of_a_run(model: Path, time: int, runs: int) -> float:
    return run_once("simulate", model, "--time", time, "--runs", runs).solve / runs


def comparisons() -> Iterator[Comparison]:
    for name, (hidden, time, runs, target) in MULTISCALE.items():
        model = SHARED / f"data/rewriting/multiscale/{name}.yaml"
        with tempfile.TemporaryDirectory() as folder:
            search = ["--hide", hidden, "--time", time, "--tolerance", 0.05]
            run_once("abstract", model, *search, "--out", folder, jobs=2)
            ours = seconds_of_a_run(Path(folder, "abstract.yaml"), time, 20 * runs)
        yield Comparison(name, "concrete", ours, seconds_of_a_run(model, time, runs), target)
    for name, (time, runs, saving) in STUDIES.items():
        with tempfile.TemporaryDirectory() as folder:
            run_once(name, "--out", folder, jobs=2)
            theirs = seconds_of_a_run(Path(folder, "concrete.yaml"), time, runs)
            for kind, file in [("plain", "plain.yaml"), ("refined", "abstract.yaml")]:
                ours = seconds_of_a_run(Path(folder, file), time, runs)
                yield Comparison(f"{name}, {kind}", "concrete", ours, theirs, saving)


if __name__ == "__main__":
    show(comparisons())
