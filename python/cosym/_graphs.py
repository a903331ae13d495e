"""Graphs to and from NetworkX and NumPy."""

import array
import numbers
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import Error
from ._objects import Model

if TYPE_CHECKING:
    import networkx

_Attributes = Mapping[str, Sequence[float] | Sequence[str]]

_BARE: dict[str, Any] = dict(
    names=None, node_attributes={}, edge_attributes={}, is_undirected=False
)


def to_networkx(model: Model) -> "networkx.Graph":
    import networkx

    parts = _native.graph_parts(model)
    names = parts["names"] or range(parts["nodes"])
    ends = [names[node] for node in memoryview(_native.edge_bytes(model)).cast("I")]
    nodes = _records(parts["node_attributes"], len(names))
    edges = _records(parts["edge_attributes"], len(ends) // 2)

    def fill(graph: "networkx.Graph") -> "networkx.Graph":
        graph.add_nodes_from(zip(names, nodes, strict=True))
        graph.add_edges_from(zip(ends[::2], ends[1::2], edges, strict=True))
        return graph

    graph = fill(networkx.Graph() if parts["is_undirected"] else networkx.DiGraph())
    if graph.number_of_edges() == len(edges):
        return graph
    return fill(networkx.MultiGraph() if parts["is_undirected"] else networkx.MultiDiGraph())


def _records(attributes: _Attributes, count: int) -> list[dict[str, Any]]:
    if not attributes:
        return [{}] * count
    rows = zip(*attributes.values(), strict=True)
    return [dict(zip(attributes, row, strict=True)) for row in rows]


def from_networkx(graph: "networkx.Graph") -> Model:
    """A topology with the nodes, edges and attributes of a NetworkX graph.

    Nodes that are the integers from 0 keep their numbers. Any others are named by their text.
    """
    is_numbered = set(graph) == set(range(len(graph)))
    nodes: list[Hashable] = [*(range(len(graph)) if is_numbered else graph)]
    names = None if is_numbered else [str(node) for node in nodes]
    if names and len(set(names)) < len(names):
        raise Error("two nodes of the graph read the same as text, as 1 and '1' do")
    number = {node: place for place, node in enumerate(nodes)}
    edges = list(graph.edges(data=True))
    ends = array.array("I", [number[end] for edge in edges for end in edge[:2]])
    return _topology(
        ends.tobytes(),
        nodes=len(nodes),
        names=names,
        node_attributes=_columns([_with_position(graph.nodes[node]) for node in nodes]),
        edge_attributes=_columns([edge[2] for edge in edges]),
        is_undirected=not graph.is_directed(),
    )


def _with_position(attributes: Mapping[str, Any]) -> Mapping[str, Any]:
    """NetworkX keeps a position as the pair `pos`, and cosym as `x` and `y`."""
    position: Any = attributes.get("pos")
    if isinstance(position, str) or not hasattr(position, "__len__") or len(position) != 2:
        return attributes
    others = {name: value for name, value in attributes.items() if name != "pos"}
    return {"x": position[0], "y": position[1], **others}


def _columns(records: Sequence[Mapping[str, Any]]) -> _Attributes:
    """Numbers if every record has one. Otherwise text, which is empty where it is missing."""

    def column(name: str) -> list[float] | list[str]:
        values = [record.get(name, "") for record in records]
        if all(isinstance(value, numbers.Real) for value in values):
            return [float(value) for value in values]
        return [str(value) for value in values]

    return {str(name): column(name) for name in {name for record in records for name in record}}


def from_numpy(edges: Any, nodes: int | None = None) -> Model:
    """A topology from an array with a row for each edge: the numbers of its source and its target.

    By default the last node is the largest that an edge names.
    """
    import numpy

    given = numpy.asarray(edges)
    if given.ndim != 2 or given.shape[1] != 2 or given.dtype.kind not in "iu":
        raise Error(f"edges must be integers in two columns, not {given.dtype} of {given.shape}")
    ends = given.astype(numpy.uint32)
    if (ends != given).any():
        raise Error("the number of a node is negative, or too large")
    if nodes is None:
        nodes = int(ends.max()) + 1 if ends.size else 0
    return _topology(ends.tobytes(), nodes=nodes)


def _topology(ends: bytes, **parts: Any) -> Model:
    return Model(_native.graph_of(ends, _BARE | parts))
