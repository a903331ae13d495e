"""The commands, for the shell and for Python."""

import json
import os
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from . import _calls, _native, _objects


def _installation() -> tuple[str, list[str]]:
    # By its path, as `-m cosym` would import whatever lies in the current folder.
    script = os.path.join(os.path.dirname(os.path.abspath(__file__)), "__main__.py")
    return _native.__file__, [sys.executable, script]


def main() -> int:
    return _native.main(sys.argv[1:], _installation())


def run(command: str | os.PathLike[str], /, *arguments: Any, **flags: Any) -> Any:
    """Runs a command or a script, and returns what `--json` prints.

    `run("twin", "c432.bench", count=2)` is `cosym twin c432.bench --count 2 --json`. A list repeats
    its flag, a dict gives one `name=value` for each entry, and None leaves a flag out.

    A command that has no `--json`, such as `examples`, returns its text. So does `help=True`.
    """
    words = [word for argument in arguments for word in _words(argument)]
    for name, value in [*flags.items(), ("plugin", _calls.plugin_files)]:
        flag = "--" + name.rstrip("_").replace("_", "-")
        if value is True:
            words.append(flag)
        elif value is not False or name not in ("force", "json", "help"):
            words += [f"{flag}={word}" for word in _words(value)]
    printed, is_json = _native.run(os.fspath(command), words, _installation())
    return json.loads(printed) if is_json else printed


def _words(value: object) -> Iterator[str]:
    if isinstance(value, bool):
        yield str(value).lower()
    elif isinstance(value, str | int):
        yield str(value)
    elif isinstance(value, float):
        yield str(int(value) if value.is_integer() and abs(value) < 2**53 else float(value))
    elif isinstance(value, Mapping):
        yield from (f"{name}={word}" for name, item in value.items() for word in _words(item))
    elif isinstance(value, list | tuple):
        yield from (word for item in value for word in _words(item))
    elif isinstance(value, _objects.Object):
        raise TypeError("a command reads files: `cosym.write` this, and pass its path")
    elif value is not None:
        yield from _words(_objects.adapt(value))
