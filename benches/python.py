"""Calls from Python, with their conversions, against the packages that Python users have.

It times the installed package: `pip install .` first.
"""

import gzip
import json
import tempfile
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cosym
import networkit
import pyagrum
from epanet import toolkit
from fluid import SENSORS, WATER, Epanet
from harness import ROOT, Comparison, least_time, mean_of, run_once
from inference import BAYES, evidence, network, rows

LARGE = 10**6


def calls() -> Iterator[Comparison]:
    small, large = (cosym.generate("ws", nodes=nodes, degree=4) for nodes in (10, LARGE // 2))
    count = 10_000
    each = min(timeit.repeat(partial(cosym.node_count, small), number=count, repeat=3)) / count
    yield Comparison("a call", "the limit", each, 20e-6, 1)
    yield Comparison("10^6 edges to NumPy", "the limit", least_time(large.to_numpy), 10e-3, 1)


def generators() -> Iterator[Comparison]:
    networkit.setNumberOfThreads(1)
    peers = networkit.generators
    cases: list[tuple[str, dict[str, Any], Callable[[], object]]] = [
        ("ws", {"p": 0.1}, lambda: peers.WattsStrogatzGenerator(LARGE, 2, 0.1).generate()),
        ("sba", {"alpha": 0}, lambda: peers.BarabasiAlbertGenerator(2, LARGE).generate()),
    ]
    for name, options, theirs in cases:

        def ours(name: str = name, options: dict[str, Any] = options) -> object:
            return cosym.generate(name, options, nodes=LARGE, degree=4, jobs=1).to_numpy()

        case = f"`{name}`, 10^6 nodes, as an array"
        yield Comparison(case, "NetworKit", least_time(ours), least_time(theirs), 2)


def marginals(engine: type, net: Any, seen: dict[str, str]) -> object:
    inference = engine(net)
    inference.setNumberOfThreads(1)
    inference.setEvidence(seen)
    inference.makeInference()
    return {name: inference.posterior(name) for name in net.names() if name not in seen}


def inference(folder: Path) -> Iterator[Comparison]:
    pyagrum.setNumberOfThreads(1)
    engines, pairs = (pyagrum.LazyPropagation, pyagrum.ShaferShenoyInference), []
    for row in rows(BAYES / "baselines.csv"):
        if row["pyagrum_lazy_ms"]:
            name = row["network"]
            data, plain = network(name).read_bytes(), folder / f"{name}.bif"
            plain.write_bytes(gzip.decompress(data) if network(name).suffix == ".gz" else data)
            seen, net = (
                json.loads(evidence(name).read_text())["evidence"],
                pyagrum.loadBN(str(plain)),
            )
            theirs = min(least_time(partial(marginals, it, net, seen), 5) for it in engines)
            pairs.append(
                (least_time(partial(cosym.infer, cosym.read(plain), seen, jobs=1), 5), theirs)
            )
            yield Comparison(name, "pyAgrum", *pairs[-1], 2)
    yield mean_of(pairs, "inference, geometric mean", "pyAgrum", 10)


def leak_sweeps(folder: Path) -> Iterator[Comparison]:
    for file in (WATER / "ky4.inp", WATER / "L-TOWN.inp"):
        model = cosym.read(file)

        def ours(model: cosym.Model = model) -> object:
            return cosym.leak_sweep(model, 1, model.node_names()[:SENSORS], jobs=1).to_pandas()

        theirs = least_time(partial(Epanet(file, str(folder)).sweep, toolkit.EMITTER))
        case = f"{file.stem}, a leak at every junction, as a data frame"
        yield Comparison(case, "EPANET", least_time(ours), theirs, 10)


def studies(folder: Path, scale: int) -> Iterator[tuple[str, int, Callable[..., object]]]:
    """Some cases of `functions.rhai`: the name, the size and the call."""
    alu = cosym.read("example:circuits/alu.bench")
    circuit = cosym.twin_of(cosym.profile(alu), 100 * scale / alu.node_count(), seed=1)
    yield "twin of a circuit", 100 * scale, partial(cosym.twin, circuit)

    workshop = cosym.read_data("example:rules/workshop.yaml")
    workshop["start"][0]["times"] *= scale
    workshop["parameters"]["delivery"] *= scale
    del workshop["stop"]
    hidden = {"hide": ["Bearing", "Spare"]}
    plan = {"goal": 0.1, "plan": {"budget": 500}, "validation_runs": 100}
    abstract = partial(cosym.abstract_rules, cosym.rules(workshop), hidden, {"time": 30}, plan)
    yield "abstract_rules", 4 * scale, abstract

    town, days = cosym.water_network(50, seed=1), 8 * scale
    yield "write_leak_data", days, partial(cosym.write_leak_data, town, folder, days=days, leaks=3)
    yield "find_leaks", days, partial(cosym.find_leaks, town, folder / "readings.csv")

    genes = cosym.gene_network(cosym.generate("regulatory", nodes=100, seed=1), seed=1)
    yield "single_cells", 100 * scale, partial(cosym.single_cells, genes, cells=100 * scale)


def against_rhai(folder: Path) -> Iterator[Comparison]:
    for scale in (1, 20):
        for name, size, call in studies(folder, scale):
            ours = least_time(partial(call, jobs=1))
            rhai = run_once(ROOT / "benches" / "functions.rhai", name, size).solve
            yield Comparison(f"`{name}` at size {size:,}", "from Rhai", ours, rhai, 0.8)


def comparisons() -> Iterator[Comparison]:
    yield from calls()
    yield from generators()
    with tempfile.TemporaryDirectory() as folder:
        yield from inference(Path(folder))
        yield from leak_sweeps(Path(folder))
        yield from against_rhai(Path(folder))
