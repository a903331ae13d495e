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
from harness import Comparison, least_time, mean_of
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


def comparisons() -> Iterator[Comparison]:
    yield from calls()
    yield from generators()
    with tempfile.TemporaryDirectory() as folder:
        yield from inference(Path(folder))
        yield from leak_sweeps(Path(folder))
