"""The graph simulator beside NFsim, KaSim and EoN, and the cost of an event at a hub."""

import itertools
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import ROOT, SHARED, Comparison, Run, cosym, mean_of, peer, show

SIZES = [1000, 100_000, 1_000_000]
# The simulated time for each size.
TIMES: dict[str, list[float]] = {
    "gk": [1000, 10, 1],
    "poly": [200, 2, 0.1],
    "multisite": [300, 3, 0.2],
    "lotka": [10, 3, 0.3],
    "sir": [20, 20, 20],
    "sir_general": [20, 20, 20],
}
# Short runs are repeated, for both sides.
SHORT = {("lotka", 1000): 20, ("sir", 1000): 100, ("sir_general", 1000): 100}


def nanoseconds(run: Run) -> float:
    return 1e9 * run.solve / int(run.result["events"])


def against_peers(model: str, size: int) -> Iterator[Comparison]:
    time, runs = TIMES[model][SIZES.index(size)], SHORT.get((model, size), 1)
    names = ["eon"] if model.startswith("sir") else ["nfsim", "kasim"]
    flags = ["--time", time, "--runs", runs]
    peers = [peer("rewriting.py", name, model, "--size", size, *flags)[0] for name in names]
    file = ROOT / "examples/rules" / f"{model}.yaml"
    ours = cosym("simulate", file, "--simulator", "graph", "--set", f"N={size}", *flags)
    case, fastest = f"{model}, N = {size:,}", max(peers, key=lambda row: row["events_per_second"])
    theirs, target = 1e9 / fastest["events_per_second"], 20 if names == ["eon"] else 2
    yield Comparison(f"{case}: an event", fastest["peer"], nanoseconds(ours), theirs, target, "ns")
    if size == SIZES[-1] and names != ["eon"]:
        quickest = min(peers, key=lambda row: row["setup_seconds"])
        setup = ours.result["seconds"]["setup"]
        yield Comparison(f"{case}: set-up", quickest["peer"], setup, quickest["setup_seconds"], 5)
        yield Comparison(f"{case}: memory", "kasim", ours.peak_mib, peers[1]["peak_mib"], 2, "MiB")


def hub() -> Iterator[Comparison]:
    """An event may cost five times as much with 1,000 times the combs and mites in the one hive."""
    text = (SHARED / "data/rule-examples/hive.yaml").read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "hive.yaml")

        def cost(size: int) -> float:
            model.write_text(text.replace("times: 3", f"times: {size}"), "utf-8")
            return nanoseconds(cosym("simulate", model, "--time", 8, "--runs", 100_000 // size))

        yield Comparison("hive of 100,000: an event", "of 100", cost(100_000), cost(100), 0.2, "ns")


def comparisons() -> Iterator[Comparison]:
    events = []
    for model, size in itertools.product(TIMES, SIZES):
        for row in against_peers(model, size):
            if row.unit == "ns" and row.peer != "eon":
                events.append((row.ours, row.theirs))
            yield row
    yield mean_of(events, "an event, geometric mean", "nfsim and kasim", 5, "ns")
    yield from hub()


if __name__ == "__main__":
    # One case at a time: python benches/rewriting.py gk 1000
    show(against_peers(sys.argv[1], int(sys.argv[2])) if sys.argv[1:] else hub())
