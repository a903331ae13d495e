"""The classes of what functions return, and what other Python values stand for as arguments."""

import functools
import os
import pickle
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from . import _native

if TYPE_CHECKING:
    import anndata
    import networkx
    import numpy
    import pandas

# A figure is dark on clear, and as wide as it is let be.
_FRAME = '<div style="max-width:{width};background:#fff;color:#1d2430">{html}</div>'


class Object(_native.Handle):
    """Something that cosym has made. It never changes.

    As in scripts, a function's first argument may stand before a dot: `model.stats()`.
    """

    __module__ = "cosym"

    def __getattr__(self, name: str) -> Any:
        from ._calls import declared

        function = None if name.startswith("_") else declared().get(name)
        if function is None:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return functools.partial(function, self)

    def __str__(self) -> str:
        from ._calls import plugins

        return plugins().text_of(self)

    def __repr__(self) -> str:
        text = str(self)
        return text if "\n" in text else f"<cosym.{type(self).__name__}: {text}>"

    def __eq__(self, other: object) -> bool:
        if self is other or type(other) is not type(self):
            return self is other
        return (stored := self._stored()) is not None and stored == other._stored()

    def __hash__(self) -> int:
        return hash(self._stored())

    def __deepcopy__(self, _: object) -> "Object":
        return self

    def __copy__(self) -> "Object":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        name, stored = type(self).__name__, self._stored()
        if stored is None:
            raise pickle.PicklingError(f"cosym.{name} cannot be pickled; pickle what it is made of")
        return restore, (name, stored)


class Model(Object):
    """A topology, a circuit, a Bayesian network, a water network or a gene network."""

    __module__ = "cosym"

    def to_numpy(self) -> "numpy.ndarray[Any, Any]":
        """The edges: a row for each, with the numbers of its source and its target."""
        import numpy

        return numpy.frombuffer(_native.edge_bytes(self), dtype=numpy.uint32).reshape(-1, 2)

    def to_networkx(self) -> "networkx.Graph":
        """The graph, with its names and attributes.

        It is directed unless it came from an undirected graph, and a multigraph if edges repeat.
        """
        from ._graphs import to_networkx

        return to_networkx(self)

    def _repr_html_(self) -> str | None:
        drawing: Block = self.draw(title=str(self).capitalize())
        return drawing._repr_html_()


class Block(Object):
    """A plot, a drawing or some other part of a report."""

    __module__ = "cosym"

    def _repr_html_(self) -> str | None:
        return _FRAME.format(width="560px", html=self._html())


class Table(Block):
    """Rows of cells under the titles of their columns."""

    __module__ = "cosym"

    def to_pandas(self) -> "pandas.DataFrame":
        """A data frame with the same columns."""
        import pandas

        titles, columns = self._columns()
        return pandas.DataFrame(dict(enumerate(columns))).set_axis(titles, axis="columns")

    def to_numpy(self) -> Any:
        """The cells, as an array of rows."""
        import numpy

        return numpy.array(self._columns()[1]).T

    def _repr_html_(self) -> str | None:
        return self._html()


class Matrix(Object):
    """Rows of numbers under the titles of their columns."""

    __module__ = "cosym"

    def to_numpy(self) -> Any:
        """The numbers, as an array of rows."""
        return self._titled()[1]

    def to_pandas(self) -> "pandas.DataFrame":
        """A data frame with the same columns."""
        import pandas

        titles, rows = self._titled()
        return pandas.DataFrame(rows, columns=titles, copy=False)

    def _titled(self) -> tuple[list[str], Any]:
        import numpy

        titles, values = self._matrix()
        return titles, numpy.frombuffer(values).reshape(-1, len(titles))


class Expression(Matrix):
    """Expression data: a column for each gene, and a row for each run, time or cell."""

    __module__ = "cosym"

    def _matrix(self) -> tuple[list[str], bytearray]:
        matrix: Matrix = self.level_matrix()
        return matrix._matrix()


def to_anndata(made: Mapping[str, Any]) -> "anndata.AnnData":
    """What `single_cells` returns, as counts with the cells' labels in `obs`."""
    import anndata

    counts = made["counts"].to_pandas().astype("float32")
    labels = made["cells"].to_pandas().set_index("cell")
    cells = anndata.AnnData(counts.set_axis(labels.index), obs=labels)
    cells.strings_to_categoricals()
    return cells


class Rules(Object):
    """A rule model. As text it is its YAML file."""

    __module__ = "cosym"

    def _repr_html_(self) -> str:
        return "".join(picture._repr_html_() for picture in self.rule_pictures())


_classes: dict[str, type[Object]] = {
    it.__name__: it for it in (Model, Block, Table, Matrix, Expression, Rules)
}


def class_of(name: str) -> type[Object]:
    """A plugin may bring types of its own, so most classes are made when they are first met."""
    return _classes.get(name) or _classes.setdefault(
        name, type(name, (Object,), {"__module__": "cosym"})
    )


def restore(name: str, stored: bytes) -> Object:
    return class_of(name)(stored)


def adapt(value: Any) -> object:
    """What an argument stands for that is no number, string, list or dict, nor cosym's own."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if _is_from("networkx", "Graph", value):
        from ._graphs import from_networkx

        return from_networkx(value)
    if _is_from("pandas", "DataFrame", value):
        from ._calls import declared

        cells = value.astype(object).where(value.notna(), None).to_numpy().tolist()
        return declared()["table"](cells, [str(title) for title in value.columns])
    if isinstance(value, Mapping):
        return dict(value)
    if _is_from("pandas", "Series", value) and value.index.inferred_type == "string":
        return value.to_dict()
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, set | frozenset):
        # The order of a set of strings differs from one process to the next.
        return sorted(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(value)
    raise TypeError(f"cosym cannot take a value of type {type(value).__name__}")


def _is_from(package: str, class_name: str, value: object) -> bool:
    """Without importing the package: if nobody has, the value is none of its."""
    return package in sys.modules and isinstance(value, getattr(sys.modules[package], class_name))
