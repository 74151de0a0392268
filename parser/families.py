"""The table of model families, each a subclass of ``Model``, and the user's files that add to it.

A file's family is named by its class and a digest of the file, as in ``Mine@3fa2c1d09b7e``. That
name leads to no file, so a stored model can only ask for code that the user has run already.
"""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any, NamedTuple

from corpora.support.digests import digest
from corpora.support.errors import InputError, located
from corpora.support.home import user_path

DEFAULT_FAMILY = "c-pcfg"
_FAMILIES: dict[str, Any] = {
    "n-pcfg": "parser.models.dense:NeuralPCFG",
    "c-pcfg": "parser.models.dense:CompoundPCFG",
    "vc-pcfg": "parser.models.dense:GroundedPCFG",
    "simple-pcfg": "parser.models.simple:SimplePCFG",
    "span": "parser.models.span:SpanParser",
}
#: The code behind each family that a file defines.
CODE: dict[str, "Code"] = {}


class UnknownFamilyError(InputError):
    pass


class Code(NamedTuple):
    """A Python file as it was when the user named it."""

    path: Path
    source: bytes

    def run(self) -> dict[str, str]:
        """Add the families that it defines, and give the name of each by its class's."""
        version = digest(self.source)[:12]
        if not any(name.endswith(f"@{version}") for name in CODE):
            module = sys.modules[f"code_{version}"] = ModuleType(f"code_{version}")
            module.__file__ = str(self.path)
            with self.blamed():
                exec(compile(self.source, self.path, "exec"), vars(module))
            for key, value in vars(module).items():
                if hasattr(value, "settings_type") and value.__module__ == module.__name__:
                    _FAMILIES[f"{key}@{version}"], CODE[f"{key}@{version}"] = value, self
        return {name.partition("@")[0]: name for name in CODE if name.endswith(f"@{version}")}

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turn an exception into an error that names the last line of this file on its way."""
        try:
            yield
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            line = next((f.lineno for f in frames[::-1] if f.filename == str(self.path)), None)
            cause = f"{type(error).__name__}: {error}".rstrip(".")
            raise located(self.path, line, cause, "Correct the file") from error


def run_code(file: str | Path) -> dict[str, str]:
    """Run a Python ``file`` that you trust, so that this process can open the models of its code.

    It returns the names that those models have in their settings, by class.
    """
    path = user_path(file).absolute()
    if not path.is_file():
        raise located(path, None, "there is no such file", "Check the path of the model's code")
    return Code(path, path.read_bytes()).run()


def from_user(model: str, base: Path = Path()) -> str:
    """The name of a family that the user gave. That of ``FILE.py:CLASS`` comes from running it."""
    file, _, name = model.rpartition(":")
    if not file.endswith(".py"):
        return check_family(model)
    found = run_code(base / user_path(file))
    if name not in found:
        remedy = f"Choose from {', '.join(found)}" if found else "Subclass parser.CompoundPCFG"
        raise located(file, None, f"it defines no model {name!r}", remedy)
    return found[name]


def add_family(name: str, family: type) -> None:
    """Let ``family``, a subclass of ``Model``, be the model ``name`` in this process alone."""
    _FAMILIES[name] = family


def check_family(name: str) -> str:
    """The name, if a family has it."""
    if name not in _FAMILIES:
        for plugin in entry_points(group="pcfg_transfer.models"):
            _FAMILIES.setdefault(plugin.name, plugin.value)
    if name not in _FAMILIES:
        remedy = f"Choose from {', '.join(_FAMILIES)}, or give your own as FILE.py:CLASS"
        raise UnknownFamilyError(f"There is no model {name!r}. {remedy}.")
    return name


def check_portable(name: str) -> str:
    """The name, if another process can have that family too."""
    if name not in CODE and not isinstance(_FAMILIES[name], str):
        raise InputError(
            f"A study's workers cannot see the model {name!r}, which add_family made in this "
            "process. Put its class in a file, and train it as FILE.py:CLASS."
        )
    return name


def family_named(name: str) -> Any:
    family = _FAMILIES[check_family(name)]
    return resolve_name(family) if isinstance(family, str) else family


def takers(part: str) -> str:
    """The names of the families that take an input, for a message."""
    return " or ".join(name for name in list(_FAMILIES) if part in family_named(name).takes)
