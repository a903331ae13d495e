"""A Python function for each function that scripts have, made from its declaration."""

import functools
import os
from collections.abc import Callable
from typing import Any

from . import _native, _objects
from ._errors import Error
from ._signatures import COMMON, Signature

plugin_files: list[str] = []


@functools.cache
def plugins() -> _native.Plugins:
    return _native.Plugins(plugin_files)


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Loads a plugin, as `--plugin` does: a shared library, or a generator in Rhai.

    Its functions become functions of `cosym`, and `run` passes it to every command.
    """
    file = os.path.abspath(path)
    if file not in plugin_files:
        # Tried first, so that one that fails leaves all as it was.
        _native.Plugins([*plugin_files, file])
        plugin_files.append(file)
        plugins.cache_clear()
        declared.cache_clear()


def signatures() -> list[Signature]:
    generators = plugins().generators()
    return [Signature(declaration, generators) for declaration in plugins().signatures()]


@functools.cache
def declared() -> dict[str, Any]:
    """The functions, and the classes of what they return, by name."""
    every = signatures()
    classes = {name: _objects.class_of(name) for signature in every for name in signature.classes}
    return classes | {signature.name: _function(signature) for signature in every}


def _function(signature: Signature) -> Callable[..., Any]:
    name, places, are_data = signature.name, signature.places, signature.are_data
    count, options_at = len(places), signature.options_at
    required = [places[argument] for argument in signature.required]
    missing = object()

    def function(*arguments: Any, **keywords: Any) -> Any:
        if len(arguments) > count:
            raise TypeError(f"{name}() takes at most {count} positional arguments")
        values = [*arguments] + [missing] * (count - len(arguments))
        seed = None
        common: dict[str, Any] = {}
        options: dict[str, Any] = {}
        for keyword, value in keywords.items():
            if keyword in places:
                if values[places[keyword]] is not missing:
                    raise TypeError(f"{name}() got multiple values for argument {keyword!r}")
                values[places[keyword]] = value
            elif keyword == "seed":
                seed = value
                if seed is not None and not 0 <= seed < 2**64:
                    raise Error(f"a seed is a whole number from 0 up to 2^64, not {seed}")
            elif options_at is None and keyword not in COMMON:
                raise TypeError(f"{name}() got an unexpected keyword argument {keyword!r}")
            elif value is not None:
                (common if keyword in COMMON else options)[keyword.rstrip("_")] = value
        if options_at is not None and (options or signature.needs_options):
            given = values[options_at]
            if given is missing or given is None:
                values[options_at] = options
            elif options:
                values[options_at] = {**given, **options}
        for place in required:
            if values[place] is missing:
                raise TypeError(f"{name}() is missing the argument {list(places)[place]!r}")
        while values and values[-1] is missing:
            values.pop()
        values = [None if value is missing else value for value in values]
        settings = dict.fromkeys(COMMON) | common if common else None
        return plugins().call(name, values, are_data, seed, settings)

    function.__name__ = function.__qualname__ = name
    function.__module__ = "cosym"
    function.__doc__ = signature.doc
    function.__signature__ = signature.for_inspect()  # type: ignore[attr-defined]
    return function
