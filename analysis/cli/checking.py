"""What holds for every command: no option is dropped, and no output destroys anything."""

from collections.abc import Iterator, Mapping
from copy import copy
from pathlib import Path
from typing import Any

from typer.core import TyperCommand, TyperGroup

from analysis.cli.reading import READING_OPTIONS
from corpora import InputError
from corpora.support.home import user_path

_OUTPUTS = ("out", "plot", "scores")
#: Any other value may be an input. These are words, or folders that are not read as corpora.
_NO_INPUTS = {"format", "device", "baseline", "baselines", "preset", "score", "change_from"}
_NO_INPUTS |= {"decode", "embeddings", "against", "data", "folder", "images"}
_NO_INPUTS |= {"direction", "title", "weight", "show", "map_labels", "sentences", *READING_OPTIONS}


def plain_switches(options: list[Any]) -> list[Any]:
    """A switch takes no value, so help shows no type for it."""
    for option in options:
        option.metavar = "" if vars(option).get("is_flag") else option.metavar
    return options


class CheckedGroup(TyperGroup):
    def get_params(self, context: Any) -> list[Any]:
        return plain_switches(super().get_params(context))


class CheckedCommand(TyperCommand):
    def get_params(self, context: Any) -> list[Any]:
        return plain_switches(super().get_params(context))

    def parse_args(self, context: Any, arguments: list[str]) -> list[str]:
        """Refuse a second value for an option that takes one, which would replace the first."""
        probe = copy(self)
        probe.params = [copy(each) for each in self.params]
        single = [
            each
            for each in probe.params
            if each.param_type_name == "option" and not (each.multiple or vars(each)["is_flag"])
        ]
        for option in single:
            option.multiple = True
        given, _, _ = probe.make_parser(context).parse_args(list(arguments))
        for option in single:
            if len(values := dict.fromkeys(given.get(option.name or "", ()))) > 1:
                listed = " and ".join(values)
                raise InputError(f"{option.opts[0]} takes one value, but got {listed}. Give one.")
        return super().parse_args(context, arguments)

    def invoke(self, context: Any) -> Any:
        from corpora.catalogue.outputs import check_output

        written: dict[Path, str] = {}
        for name in _OUTPUTS:
            if (value := context.params.get(name)) and str(value) != "-":
                # A shell leaves the ~ of --out=~/x.csv as it is.
                value = context.params[name] = user_path(value)
                check_output(f"--{name}", value, _inputs(context.params))
                if (other := written.setdefault(value.resolve(), name)) != name:
                    raise InputError(f"--{name} {value} would overwrite --{other}. Rename it.")
        return super().invoke(context)


def _inputs(values: Mapping[str, Any]) -> Iterator[str | Path]:
    """Each value that may name something to read, with both sides of a ``NAME=FILE``."""
    from analysis.scoring.systems import files_of, split_name

    for name in values.keys() - _NO_INPUTS - set(_OUTPUTS):
        for value in values[name] if isinstance(values[name], list | tuple) else [values[name]]:
            if isinstance(value, str | Path) and value:
                given, path = split_name(str(value))
                yield given or value
                yield from files_of(path) if "pred" in name or name == "gold" else ()
