"""Models and tables on their way to and from other packages, pickles and notebooks."""

import pickle
from xml.etree import ElementTree

import cosym
import networkx
import numpy
import pandas
import pytest


def test_metrics_of_a_networkx_graph_are_networkxs_own():
    graph = networkx.karate_club_graph()
    stats = cosym.stats(graph, ["clustering", "mean_path"])
    assert stats["clustering"] == pytest.approx(networkx.average_clustering(graph))
    assert stats["mean_path"] == pytest.approx(networkx.average_shortest_path_length(graph))


@pytest.mark.parametrize(
    "graph",
    [
        networkx.karate_club_graph(),
        networkx.les_miserables_graph(),
        networkx.DiGraph([(2, 0), (0, 2), (1, 1)]),
        networkx.MultiDiGraph([("a", "b"), ("a", "b")]),
        networkx.empty_graph(3),
    ],
)
def test_a_graph_comes_back_from_cosym_as_it_was(graph):
    back = cosym.from_networkx(graph).to_networkx()
    assert (type(back), back.nodes, back.adj) == (type(graph), graph.nodes, graph.adj)


def test_nodes_that_would_merge_are_refused():
    with pytest.raises(cosym.Error, match="same as text"):
        cosym.from_networkx(networkx.Graph([(1, "1")]))


def test_edges_pass_as_an_array():
    graph = cosym.generate("ws", nodes=40, p=0.3, seed=1)
    edges = graph.to_numpy()
    assert edges.tolist() == graph.edges()
    assert cosym.from_numpy(edges).edges() == cosym.topology(numpy.int64(40), edges).edges()
    with pytest.raises(cosym.Error, match="negative"):
        cosym.from_numpy([[0, -1]])


def test_a_table_passes_as_a_data_frame_with_every_digit():
    frame = pandas.DataFrame({"z": ["=a", "b"], "n": [1, 2], "x": [0.1 + 0.2, numpy.nan]})
    pandas.testing.assert_frame_equal(cosym.table(frame, frame.columns).to_pandas(), frame)
    cosym.write(frame[["x", "n"]], "frame.csv")
    back = pandas.read_csv("frame.csv", float_precision="round_trip")
    pandas.testing.assert_frame_equal(back, frame[["x", "n"]])


def test_single_cells_pass_as_anndata():
    network = cosym.gene_network(cosym.generate("regulatory", nodes=12, seed=1), seed=1)
    made = cosym.single_cells(network, cells=20, types=2, seed=1)
    cells = cosym.to_anndata(made)
    assert cells.X.tolist() == cosym.levels(made["counts"])
    assert list(cells.var_names) == made["genes"]
    assert list(cells.obs_names) == [row["cell"] for row in cosym.rows(made["cells"])]
    assert cells.obs["cell_type"].nunique() == 2


def test_objects_are_pickled_whole():
    circuit = cosym.read("example:circuits/alu.bench")
    rules = cosym.read_rules("example:rules/sir.yaml")
    water = cosym.read("example:water/valves.inp")
    for value in [circuit, rules, water, cosym.profile(circuit, "ws"), cosym.table([{"a": 1}])]:
        assert pickle.loads(pickle.dumps(value)) == value
    runs = [cosym.simulate(it, time=1, seed=2) for it in (rules, pickle.loads(pickle.dumps(rules)))]
    assert runs[0]["firings"] == runs[1]["firings"]


def test_an_error_is_pickled_with_its_place():
    error = pickle.loads(pickle.dumps(cosym.Error("no such gate\n --> a.bench:3:5\n  |")))
    assert (error.file, error.line, error.column) == ("a.bench", 3, 5)


def test_models_plots_and_tables_draw_themselves_with_names_as_text():
    graph = cosym.from_networkx(networkx.Graph([("<script>", "b")]))
    plot = cosym.plot(title="<script>", x="x", y="y", series=[{"y": numpy.arange(3)}])
    for value, part in [(graph, "svg"), (plot, "svg"), (cosym.table([{"<script>": 1}]), "table")]:
        tags = {it.tag.split("}")[-1] for it in ElementTree.XML(value._repr_html_()).iter()}
        assert part in tags
        assert "script" not in tags
