"""The reference of the Python API, from the code itself."""

import inspect
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from pydantic import BaseModel


def signatures(module: str, *only: str) -> str:
    """A package's public names, each with its arguments and its docstring's first part."""
    package = import_module(module)
    lines = (
        line for name in only or package.__all__ for line in _lines(name, getattr(package, name))
    )
    return "\n\n" + "\n".join(lines) + "\n\n"


def _lines(name: str, value: Any, indent: str = "") -> Iterator[str]:
    summary = " ".join((inspect.getdoc(value) or "").partition("\n\n")[0].split()).replace(
        "``", "`"
    )
    yield f"{indent}- `{name}{_arguments(value)}`  \n{indent}  {summary}"
    members = vars(value).items() if inspect.isclass(value) else ()
    for method, function in members:
        if inspect.isfunction(function) and function.__doc__ and not method.startswith("_"):
            yield from _lines(f".{method}", function, "  ")


def _arguments(value: Any) -> str:
    is_opaque = inspect.isclass(value) and issubclass(value, BaseModel | Exception)
    if is_opaque or not callable(value):
        return ""
    parameters = [
        each.replace(annotation=each.empty, default=_default(each.default))
        for each in inspect.signature(value).parameters.values()
        if each.name != "self"
    ]
    return str(inspect.Signature(parameters)).replace("Ellipsis", "...")


def _default(value: Any) -> Any:
    is_plain = isinstance(value, str | int | float | None) or value in ((), inspect.Parameter.empty)
    return value if is_plain else ...
