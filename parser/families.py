"""The table of model families. Naming one loads no torch."""

from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any

_FAMILIES: dict[str, Any] = {
    **dict.fromkeys(("n-pcfg", "c-pcfg", "vc-pcfg"), "parser.models.dense:DensePCFG"),
    "simple-pcfg": "parser.models.simple:SimplePCFG",
    "span": "parser.models.span:SpanParser",
}


def add_family(name: str, family: type) -> None:
    """Let ``family``, a subclass of ``Model``, be trained and loaded as the model ``name``.

    For the command line and for studies, a package declares it instead as an entry point in the
    group ``pcfg_transfer.models``.
    """
    _FAMILIES[name] = family


def check_family(name: str) -> str:
    """The name, if a family has it."""
    if name not in _FAMILIES:
        for plugin in entry_points(group="pcfg_transfer.models"):
            _FAMILIES.setdefault(plugin.name, plugin.value)
    if name not in _FAMILIES:
        raise ValueError(f"Choose from {', '.join(_FAMILIES)}")
    return name


def family_named(name: str) -> Any:
    """A family's class."""
    family = _FAMILIES[name]
    return resolve_name(family) if isinstance(family, str) else family
