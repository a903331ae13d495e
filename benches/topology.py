"""Generators and metrics, against NetworKit, NumPy, igraph and pyAgrum."""

import itertools
import random
import re
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import igraph
import pyagrum
from harness import ROOT, SHARED, Comparison, Run, cosym, least_time, peer

LARGE, SMALL = 10**6, 20_000


def best_of_peer(name: str, case: str, repeat: int = 3) -> tuple[float, float]:
    """The least time that a peer takes, and the value that it gets."""
    rows = [peer("topology.py", "--peers", name, "--cases", case)[0] for _ in range(repeat)]
    return min(row["wall_s"] for row in rows), rows[0]["value"]


def generate(model: str, nodes: int, *words: object) -> Run:
    return cosym("generate", model, "--nodes", nodes, "--degree", 4, *words)


def generators() -> Iterator[Comparison]:
    ours = generate("ws", LARGE, "--p", 0.1).solve
    yield Comparison("WS, 10^6 nodes", "NetworKit", ours, best_of_peer("networkit", "ws")[0], 2)
    ours = generate("sba", LARGE, "--alpha", 0).solve
    theirs = best_of_peer("networkit", "ba")[0]
    yield Comparison("SBA, alpha 0, 10^6 nodes", "NetworKit", ours, theirs, 2)
    ours = generate("sba", SMALL, "--alpha", 3).solve
    theirs = best_of_peer("numpy", "spatial-ba")[0]
    yield Comparison("SBA, alpha 3, 20,000 nodes", "NumPy", ours, theirs, 50)
    tenth, whole = (generate("sba", nodes, "--alpha", 3) for nodes in (LARGE // 10, LARGE))
    case = "SBA, alpha 3, 10^6 nodes"
    yield Comparison(case, "20x cosym at 10^5", whole.solve, 20 * tenth.solve, 1)
    yield Comparison(case, "1 GiB", whole.peak_mib, 1024, 1, "MiB")


def metrics() -> Iterator[Comparison]:
    """On the peer's own graphs. Only our time includes building the adjacency."""
    cases = [
        ("clustering", "10^6", 2, partial(igraph.Graph.Barabasi, LARGE, 2)),
        ("mean_path", "20,000", 10, partial(igraph.Graph.Watts_Strogatz, 1, SMALL, 2, 0.1)),
    ]
    for metric, size, target, make in cases:
        random.seed(1)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "graph.tsv")
            make().write_edgelist(str(path))
            ours = cosym("stats", path, "--metrics", metric)
        theirs, value = best_of_peer("igraph", metric.replace("_", "-"), repeat=2)
        assert abs(ours.result[metric] - value) < 1e-9
        yield Comparison(f"{metric}, {size} nodes", "igraph", ours.solve, theirs, target)


def beyond_the_recipes() -> Iterator[Comparison]:
    """Jobs and shapes for which ../shared has no peer's script. igraph runs in this process."""
    theirs = least_time(partial(igraph.Graph.Erdos_Renyi, n=LARGE, m=2 * LARGE))
    yield Comparison("ER, 10^6 nodes", "igraph", generate("er", LARGE).solve, theirs, 2)
    shapes = {"a street map": ["mesh"], "a ring": ["ws", "--p", "0"]}
    with tempfile.TemporaryDirectory() as folder:
        graphml, edges = Path(folder, "graph.graphml"), Path(folder, "graph.tsv")
        for shape, words in shapes.items():
            cosym("generate", *words, "--nodes", SMALL, "--out", graphml, repeat=1)
            graph = igraph.Graph.Read_GraphML(str(graphml)).as_undirected()
            ours = cosym("stats", graphml, "--metrics", "mean_path", repeat=2).solve
            theirs = least_time(graph.average_path_length, 1)
            yield Comparison(f"mean_path of {shape}, 20,000 nodes", "igraph", ours, theirs, 2)
        graph = igraph.Graph.Barabasi(LARGE // 4, 2, directed=True)
        graph.write_graphml(str(graphml))
        graph.write_edgelist(str(edges))
        for file, read in [(graphml, igraph.Graph.Read_GraphML), (edges, igraph.Graph.Read_Ncol)]:
            ours = cosym("stats", file, "--metrics", "nodes").result["seconds"]["setup"]
            theirs = least_time(partial(read, str(file)))
            yield Comparison(f"read {file.suffix}, 500,000 edges", "igraph", ours, theirs, 2)


def moral_graph(netlist: Path) -> pyagrum.UndiGraph:
    graph, numbers = pyagrum.UndiGraph(), dict[str, int]()
    for output, inputs in re.findall(r"(\S+) = \w+\((.*)\)", netlist.read_text()):
        family = {output, *inputs.split(", ")}
        numbers |= {wire: graph.addNode() for wire in sorted(family) if wire not in numbers}
        for a, b in itertools.combinations(sorted(family), 2):
            graph.addEdge(numbers[a], numbers[b])
    return graph


def complexity() -> Iterator[Comparison]:
    """Each is the best of three calls in one process. Only ours includes moralising."""
    pyagrum.setNumberOfThreads(1)
    netlists = (SHARED / "data" / "circuits" / "iscas85").glob("*.bench")
    for netlist in sorted(netlists, key=lambda path: int(path.stem[1:])):
        triangulate = partial(pyagrum.JunctionTreeGenerator().junctionTree, moral_graph(netlist))
        ours = cosym(ROOT / "benches" / "complexity.rhai", netlist).solve
        theirs = least_time(triangulate)
        yield Comparison(f"complexity of {netlist.stem}", "pyAgrum", ours, theirs, 10)


def comparisons() -> Iterator[Comparison]:
    yield from generators()
    yield from metrics()
    yield from beyond_the_recipes()
    yield from complexity()
