"""Gene networks, against libRoadRunner on the SBML that cosym writes."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import roadrunner
from harness import COSYM, ROOT, SHARED, Comparison, cosym, least_time

GENES = SHARED / "data" / "genes"
MODEL = GENES / "dream4_size100_1_model.xml"
KNOCKOUTS = ROOT / "examples" / "genes" / "knockouts.rhai"
SERIES = ROOT / "benches" / "series.rhai"


def load(model: Path) -> roadrunner.RoadRunner:
    """Its loading is not counted."""
    with tempfile.TemporaryDirectory() as folder:
        sbml = Path(folder, "model.xml")
        subprocess.run([COSYM, "convert", model, sbml], check=True, capture_output=True)
        runner = roadrunner.RoadRunner(str(sbml))
    # Looser tolerances and the method for non-stiff equations are its fastest settings here.
    runner.integrator.stiff = False
    runner.integrator.absolute_tolerance = 1e-7
    return runner


def knockouts(runner: roadrunner.RoadRunner) -> Comparison:
    """Each knockout starts at the wild type, and runs to time 5,000."""
    model = runner.model
    assert model is not None

    def settle() -> None:
        runner.reset()
        runner.simulate(0, 5000, 2)
        wild_type = model.getFloatingSpeciesAmounts()
        for gene in range(1, 101):
            rate = f"max_transcription_G{gene}"
            usual, runner[rate] = runner[rate], 0
            model.setFloatingSpeciesAmounts(wild_type)
            runner.simulate(0, 5000, 2)
            runner[rate] = usual

    case = "wild type and all knockouts of 100 genes"
    return Comparison(case, "libRoadRunner", cosym(KNOCKOUTS, MODEL).solve, least_time(settle), 10)


def series(runner: roadrunner.RoadRunner) -> Comparison:
    """The same perturbations on both sides, from the wild type."""
    ours, model = cosym(SERIES, MODEL), runner.model
    assert model is not None
    genes = ours.result["genes"]
    known = model.getGlobalParameterIds()
    shifts = [known.index(f"shift_{gene}") for gene in genes]
    runner.reset()
    runner.simulate(0, 5000, 2)
    wild_type = model.getFloatingSpeciesAmounts()
    runner.timeCourseSelections = genes

    def follow() -> None:
        for amounts in ours.result["shifts"]:
            model.setFloatingSpeciesAmounts(wild_type)
            for start, values in ((0, amounts), (500, [0.0] * len(genes))):
                model.setGlobalParameterValues(shifts, values)
                runner.simulate(start, start + 500, 11)

    case = "ten time series of 100 genes"
    return Comparison(case, "libRoadRunner", ours.solve, least_time(follow), 2)


def comparisons() -> Iterator[Comparison]:
    runner = load(MODEL)
    yield knockouts(runner)
    yield series(runner)
    yeast = cosym("biology", GENES / "yeast_balaji2006.tsv", repeat=1)
    case = f"`biology` on yeast, with all 4,441 knockouts, in {yeast.wall:.0f} s"
    yield Comparison(case, "2 GiB", yeast.peak_mib, 2048, 1, "MiB")
