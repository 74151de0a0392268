"""The table of model families, each a subclass of ``Model``."""

from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any

from corpora import InputError

DEFAULT_FAMILY = "c-pcfg"
_FAMILIES: dict[str, Any] = {
    "n-pcfg": "parser.models.dense:NeuralPCFG",
    "c-pcfg": "parser.models.dense:CompoundPCFG",
    "vc-pcfg": "parser.models.dense:GroundedPCFG",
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
        raise InputError(f"There is no model {name!r}. Choose from {', '.join(_FAMILIES)}.")
    return name


def family_named(name: str) -> Any:
    family = _FAMILIES[check_family(name)]
    return resolve_name(family) if isinstance(family, str) else family


def takers(part: str) -> str:
    """The names of the families that take an input, for a message."""
    return " or ".join(name for name in list(_FAMILIES) if part in family_named(name).takes)
