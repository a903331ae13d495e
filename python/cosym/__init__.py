"""Synthetic models of complex systems, as hard and as lifelike as real ones, and their analysis.

`run` runs any command. Each function of cosym's scripts is a function here, of the same name.
"""

from typing import TYPE_CHECKING, Any

from . import _calls, _native
from ._calls import load_plugin as load_plugin
from ._commands import run as run
from ._errors import Error as Error
from ._graphs import from_networkx as from_networkx
from ._graphs import from_numpy as from_numpy
from ._objects import Block as Block
from ._objects import Model as Model
from ._objects import Object as Object
from ._objects import Table as Table
from ._objects import to_anndata as to_anndata

__version__ = _native.VERSION

if TYPE_CHECKING:
    from ._functions import *  # noqa: F403


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return [name for name in __dir__() if not name.startswith("_")]
    found = _calls.declared().get(name)
    if found is None:
        raise AttributeError(f"module 'cosym' has no attribute {name!r}", name=name)
    globals()[name] = found
    return found


def __dir__() -> list[str]:
    return sorted({*globals(), *_calls.declared()} - {"Any", "TYPE_CHECKING"})
