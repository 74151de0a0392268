"""What holds for every command: no option is dropped, and no output destroys anything."""

from collections.abc import Iterator
from copy import copy
from pathlib import Path
from typing import Any

from typer.core import TyperCommand, TyperGroup

from corpora import InputError
from reports.charts.suffixes import check_plot_path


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
        for option, path in context.meta.get("outputs", {}).items():
            if option == "--plot":
                check_plot_path(path)
            check_output(option, path, _files(context.meta.get("inputs", ())))
            if (other := written.setdefault(path.resolve(), option)) != option:
                raise InputError(f"{option} {path} would overwrite {other}. Rename it.")
        return super().invoke(context)


def _files(inputs: list[str]) -> Iterator[str | Path]:
    """Whatever the inputs may name: each part of a ``SYSTEM=GOLD=FILE``, and a pattern's files."""
    from analysis.scoring.grid import files_of, split_name

    for value in inputs:
        names, path = split_name(value)
        yield from [names, *names.split("="), *files_of(path)] if names else files_of(value)
