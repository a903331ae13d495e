"""Exact inference against pyAgrum and libDAI, on two threads, and the size of junction trees.

Each table takes a while, so `python inference.py speed|threads|tables|widths` runs one alone.
"""

import csv
import gzip
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import ROOT, SHARED, Comparison, cosym, mean_of, peer, run_once, show

BAYES = SHARED / "data" / "bayes"


def rows(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        return list(csv.DictReader(file))


def network(name: str) -> Path:
    return next(BAYES.glob(f"{name}.bif*"))


def evidence(name: str) -> Path:
    return BAYES / "expected" / f"{name}.json"


def warm(name: str) -> dict[str, float]:
    """The best of five runs in one process, from an unzipped file, as the peer is timed."""
    with tempfile.TemporaryDirectory() as folder:
        data, plain = network(name).read_bytes(), Path(folder, f"{name}.bif")
        plain.write_bytes(gzip.decompress(data) if network(name).suffix == ".gz" else data)
        script = ROOT / "benches" / "inference.rhai"
        return run_once(script, plain, evidence(name)).result


def cold(name: str, jobs: int = 1) -> float:
    """What `cosym infer` reports for its only query, in a process that has just started."""
    words = ("infer", network(name), "--evidence", evidence(name))
    return min(run_once(*words, jobs=jobs).solve for _ in range(5))


def speed() -> Iterator[Comparison]:
    """libDAI's recorded times are scaled by how pyAgrum's compare with their own record."""
    baselines = rows(BAYES / "baselines.csv")
    scales, pairs = [], []
    # Networks that pyAgrum cannot do come last, and get the mean scale of the others.
    for row in sorted(baselines, key=lambda row: not row["pyagrum_lazy_ms"]):
        name, ours = row["network"], warm(row["network"])
        if row["pyagrum_lazy_ms"]:
            runs = peer(
                "inference.py", network(name), "--expected", BAYES / "expected", "--repeat", 5
            )
            theirs = min(run["infer_cpu_s"] for run in runs)
            recorded = min(float(row[f"pyagrum_{it}_ms"]) for it in ("lazy", "shafer_shenoy"))
            scales.append(scale := theirs / recorded)
            pairs.append((ours["infer"], theirs))
            load = min(run["load_cpu_s"] for run in runs)
            yield Comparison(f"{name}, loading", "pyAgrum", ours["load"], load, 5)
            yield Comparison(name, "pyAgrum", ours["infer"], theirs, 3)
            yield Comparison(f"{name}, first query", "pyAgrum", cold(name), theirs, 3)
        else:
            scale = statistics.geometric_mean(scales)
        if row["libdai_ms"]:
            yield Comparison(name, "libDAI", ours["infer"], float(row["libdai_ms"]) * scale, 2)
    yield mean_of(pairs, "geometric mean", "pyAgrum", 10)


def threads() -> Iterator[Comparison]:
    for name in ("barley", "link", "munin1"):
        turns = [(cold(name, 2), cold(name, 1)) for _ in range(4)]
        two, one = map(min, zip(*turns, strict=True))
        yield Comparison(f"{name}, 2 threads", "1 thread", two, one, 1.6)
        peak = cosym("infer", network(name), "--evidence", evidence(name), "--mpe").peak_mib
        yield Comparison(f"{name}, memory", "the limit", peak, 4096, 1, "MiB")


def tables() -> Iterator[Comparison]:
    for row in rows(BAYES / "baselines.csv"):
        name = row["network"]
        total = run_once("infer", network(name), "--cost", "--search", "full").result["total_table"]
        greedy = float(row["best_greedy_total_table"])
        yield Comparison(f"{name}, tables", "best greedy", total, greedy, 1, "entries")
        if optimal := row["optimal_total_table"]:
            yield Comparison(f"{name}, tables", "optimal", total, float(optimal), 0.953, "entries")


def widths() -> Iterator[Comparison]:
    """Gates that cannot fail have no mode, which leaves the graph that FlowCutter was given."""
    gates = (ROOT / "component-libraries" / "gates.yaml").read_text().partition("\nfaults:")[0]
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "perfect.yaml")
        library.write_text(gates)
        for row in rows(SHARED / "data" / "diagnosis" / "widths.csv"):
            name = row["circuit"]
            circuit = SHARED / "data" / "circuits" / "iscas85" / f"{name}.bench"
            run = run_once("infer", circuit, "--library", library, "--cost", "--search", "full")
            case, theirs = f"{name}, width in {run.solve:.1f} s", float(row["flowcutter_5s"])
            yield Comparison(case, "FlowCutter, 5 s", run.result["width"], theirs, 1, "")


PARTS = {part.__name__: part for part in (speed, threads, tables, widths)}


def comparisons() -> Iterator[Comparison]:
    for part in PARTS.values():
        yield from part()


if __name__ == "__main__":
    show(PARTS[sys.argv[1]]() if sys.argv[1:] else comparisons())
