"""The table of model families. Naming a built-in one loads no torch."""

from collections.abc import Set
from dataclasses import dataclass
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any

from corpora import InputError

DEFAULT_FAMILY = "c-pcfg"
_FAMILIES: dict[str, Any] = {
    "n-pcfg": "parser.declarations:NEURAL",
    "c-pcfg": "parser.declarations:COMPOUND",
    "vc-pcfg": "parser.declarations:GROUNDED",
    "simple-pcfg": "parser.declarations:SIMPLE",
    "span": "parser.declarations:SPAN",
}


@dataclass(frozen=True)
class Family:
    """Stands for a subclass of ``Model``, whose ``network`` is imported only to make a model."""

    network: str
    settings_type: type
    takes: Set[str]
    needs: Set[str] = frozenset()

    def __call__(self, *arguments: Any) -> Any:
        return resolve_name(self.network)(*arguments)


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
    """A family's class, or what stands for it."""
    family = _FAMILIES[check_family(name)]
    return resolve_name(family) if isinstance(family, str) else family


def takers(part: str) -> str:
    """The names of the families that take an input, for a message."""
    return " or ".join(name for name in list(_FAMILIES) if part in family_named(name).takes)
