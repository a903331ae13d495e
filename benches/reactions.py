"""Published BNGL and Kappa models beside NFsim, KaSim and BNGsim, and `--leap` beside the graph."""

import importlib.util
import json
import math
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from time import sleep

from harness import ROOT, SHARED, Comparison, cosym, least_time, mean_of, show

DATA = SHARED / "data/rewriting"
# The simulated time of each.
KAPPA = {
    "abc": 500,
    "abc-pert": 500,
    "sos": 2,
    "MDT": 2000,
    "poly": 1000,
    "toy_Wnt": 200,
    "minikai_counters": 0.5,
}
# It reads another file, which a model may not.
REFUSED = {"CaMKII_holo"}
# Those whose reactions BioNetGen can list.
LISTED = {
    "A_plus_A",
    "A_plus_A_mixed_1",
    "A_plus_B_rings",
    "PushPull",
    "Tutorial_Example",
    "e3",
    "egfr_net",
    "fceri_ji",
    "gene_expr_func",
    "simple_system",
    "st_multi_1",
    "stiff",
    "toy_jim",
}


def process_time(folder: str, *command: object) -> float:
    words = [*map(str, command)]
    return least_time(lambda: subprocess.run(words, cwd=folder, capture_output=True, check=True), 1)


def bionetgen() -> Path:
    spec = importlib.util.find_spec("bionetgen")
    if spec is None or spec.origin is None:
        raise SystemExit("bionetgen is not installed")
    return Path(spec.origin).parent / "bng-linux"


def translate(model: Path, action: str, folder: str) -> None:
    """Have BioNetGen take `action` on a copy of the model that is called `model.bngl`."""
    text = re.sub(r"(?s)begin actions.*end actions", "", model.read_text("latin-1"))
    Path(folder, "model.bngl").write_text(f"{text}\n{action}\n", "latin-1")
    process_time(folder, "perl", bionetgen() / "BNG2.pl", "model.bngl")


def against_nfsim(name: str, time: float) -> Comparison:
    """Whole processes. NFsim's leaves out BioNetGen, which reads the model for it."""
    model, nfsim = DATA / f"bngl/{name}.bngl", bionetgen() / "bin/NFsim"
    with tempfile.TemporaryDirectory() as folder:
        translate(model, "writeXML()", folder)
        flags = ["-sim", time, "-oSteps", 1, "-bscb", "-cb", "-gml", 10**7]
        theirs = process_time(folder, nfsim, "-xml", "model.xml", *flags)
    return Comparison(name, "nfsim", cosym("simulate", model, "--time", time).wall, theirs, 1)


def against_kasim(name: str, time: float) -> Comparison:
    """The CPU time of kappy's KaSim, from reading the model on, and our whole process."""
    import kappy
    import psutil

    model, client = DATA / f"kappa/{name}.ka", kappy.KappaStd()
    client.add_model_string(model.read_text("utf-8"))
    client.project_parse()
    client.simulation_start(kappy.SimulationParameter(time, f"[T] > {time}", 1))
    while client.get_is_sim_running():
        sleep(0.05)
    theirs = 0.0
    for process in psutil.Process().children(recursive=True):
        theirs += sum(process.cpu_times()[:2])
        process.kill()
    return Comparison(name, "kasim", cosym("simulate", model, "--time", time).wall, theirs, 1)


def against_bngsim(name: str, time: float) -> Comparison:
    """A run of BNGsim on reactions that are listed already, and ours with all their set-up."""
    import bngsim

    model = DATA / f"bngl/{name}.bngl"
    with tempfile.TemporaryDirectory() as folder:
        translate(model, "generate_network()", folder)
        network = bngsim.Model.from_net(str(Path(folder, "model.net")))
    simulator = bngsim.Simulator(network, method="ssa")

    def run() -> None:
        network.reset()
        simulator.run(t_span=(0, time), n_points=2)

    theirs = least_time(run)
    runs = math.ceil(1 / theirs)
    ours = cosym("simulate", model, "--time", time, "--runs", runs).wall / runs
    return Comparison(name, "bngsim", ours, theirs, 2)


def mean(rows: list[Comparison], peers: str, target: float) -> Comparison:
    return mean_of(((row.ours, row.theirs) for row in rows), "geometric mean", peers, target)


def leaps() -> Comparison:
    job = ["simulate", ROOT / "examples/rules/gk.yaml", "--set", "N=1000000", "--time", 10]
    leaping, exact = cosym(*job, "--leap"), cosym(*job, "--simulator", "graph", repeat=1)
    return Comparison("gk at 10^6, with --leap", "the graph", leaping.wall, exact.wall, 100)


def bngl_times() -> dict[str, float]:
    expected = json.loads((DATA / "bngl/expected.json").read_text("utf-8"))
    return {name: own["time"] for name, own in expected.items() if name not in REFUSED}


def comparisons() -> Iterator[Comparison]:
    times = bngl_times()
    rows = [against_nfsim(name, time) for name, time in times.items()]
    rows += [against_kasim(name, time) for name, time in KAPPA.items()]
    yield from [*rows, mean(rows, "nfsim and kasim", 5)]
    rows = [against_bngsim(name, time) for name, time in times.items() if name in LISTED]
    yield from [*rows, mean(rows, "bngsim", 2), leaps()]


if __name__ == "__main__":
    # One BNGL model that can be listed: python benches/reactions.py toy_jim
    show(peer(sys.argv[1], bngl_times()[sys.argv[1]]) for peer in (against_nfsim, against_bngsim))
