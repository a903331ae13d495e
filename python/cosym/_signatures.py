"""A function's declaration in Python's terms: its parameters, its docstring and its stub."""

import inspect
import keyword
import re
from typing import Any

# The keywords of every function that has no argument of the same name.
COMMON = {
    "seed": "int | None",
    "jobs": "int | None",
    "library": "StrPath | None",
    "out": "StrPath | None",
    "limit": "Mapping[str, int] | None",
}

# Each type of the reference as an argument, and as a result. Any other is a class.
_PLAIN = {
    "()": ("None", "None"),
    "any": ("Any", "Any"),
    "data": ("Any", "Any"),
    "bool": ("bool", "bool"),
    "int": ("SupportsIndex", "int"),
    "float": ("SupportsFloat", "float"),
    "string": ("StrPath", "str"),
    "array": ("Iterable[Any]", "list[Any]"),
    "map": ("Mapping[str, Any]", "dict[str, Any]"),
    "function": ("Callable[..., Any]", "Any"),
    "Block": ("Block", "Block"),
}


class _Annotation(str):
    """Shown without quotes."""

    __repr__ = str.__str__


class Signature:
    def __init__(self, declaration: dict[str, Any], generators: list[dict[str, Any]]) -> None:
        arguments = declaration["arguments"]
        self.name: str = declaration["name"]
        self._returns: str = declaration["returns"]
        self._types = {_identifier(it["name"]): it["type"] for it in arguments}
        self.places = {name: place for place, name in enumerate(self._types)}
        self.are_data = [kind in ("data", "array") for kind in self._types.values()]
        self.classes = {self._returns, *self._types.values()} - _PLAIN.keys()

        maps = [name for name, kind in self._types.items() if kind in ("map", "data")]
        named = [name for name in maps if name in ("options", "settings")]
        # The argument that further keywords go into.
        self._options = next(iter(named + maps[-1:]), None)
        self.options_at = None if self._options is None else self.places[self._options]
        required = [_identifier(it["name"]) for it in arguments if not it["optional"]]
        self.needs_options = bool(named) and self._options in required
        self.required = required
        self.doc = self._describe(declaration["doc"], generators)

    def _describe(self, text: str, generators: list[dict[str, Any]]) -> str:
        text = re.sub(r"`#\{ (.*?) \}`", _as_dict, inspect.cleandoc("\n" + text))
        paragraphs = [text.replace("`()`", "None")]
        if self._options:
            paragraphs.append(f"Further keywords go into `{self._options}`.")
        if self.name == "generate":
            paragraphs += map(_describe_generator, generators)
        return "\n\n".join(paragraphs)

    def for_inspect(self) -> inspect.Signature:
        parameters, kinds, is_optional = [], inspect.Parameter, False
        for name, kind in self._types.items():
            is_optional |= name not in self.required or name == self._options
            annotation = _PLAIN.get(kind, (kind,))[0]
            is_nullable = is_optional and annotation != "Any"
            parameters.append(
                kinds(
                    name,
                    kinds.POSITIONAL_OR_KEYWORD,
                    default=None if is_optional else kinds.empty,
                    annotation=_Annotation(annotation + " | None" * is_nullable),
                )
            )
        parameters += [
            kinds(name, kinds.KEYWORD_ONLY, default=None, annotation=_Annotation(annotation))
            for name, annotation in COMMON.items()
            if name not in self._types
        ]
        if self._options:
            parameters.append(kinds("keywords", kinds.VAR_KEYWORD, annotation=_Annotation("Any")))
        returns = _Annotation(_PLAIN.get(self._returns, (self._returns,))[-1])
        return inspect.Signature(parameters, return_annotation=returns)


def _identifier(name: str) -> str:
    return name + "_" * keyword.iskeyword(name)


def _as_dict(literal: re.Match[str]) -> str:
    entries = re.sub(r"(\w+): ", r'"\1": ', literal[1])
    return "`{" + entries.replace("true", "True").replace("false", "False") + "}`"


def _describe_generator(generator: dict[str, Any]) -> str:
    lines = [f"`{generator['name']}`: {generator['about']}"]
    for parameter in generator["parameters"]:
        default = f"={parameter['default']!r}" if "default" in parameter else ""
        lines.append(f"    {parameter['name']}{default}: {parameter['help']}")
    return "\n".join(lines)
