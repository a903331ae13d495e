"""Prints `_functions.pyi`, the type stubs of the functions: `python -m cosym._stubs`."""

import textwrap

from . import _calls

_WRITTEN_OUT = {"Model", "Expression", "Matrix", "Rules"}

_HEAD = """\
# Made by `python -m cosym._stubs`.

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, SupportsFloat, SupportsIndex, TypeAlias

from ._objects import Block, Model, Object
from ._objects import Expression as Expression
from ._objects import Matrix as Matrix
from ._objects import Rules as Rules

StrPath: TypeAlias = str | os.PathLike[str]
"""


def text() -> str:
    signatures = _calls.signatures()
    classes = sorted({name for it in signatures for name in it.classes} - _WRITTEN_OUT)
    parts = [_HEAD, *(f"class {name}(Object): ...\n" for name in classes)]
    for signature in signatures:
        doc = textwrap.indent(f'r"""{signature.doc}\n"""', "    ")
        parts.append(f"def {signature.name}{signature.for_inspect()}:\n{doc}\n")
    return "\n".join(parts)


if __name__ == "__main__":
    print(text(), end="")
