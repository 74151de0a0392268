"""What all commands share: some options, and the checks that nothing is dropped or destroyed."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import fields
from functools import wraps
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer
from typer.core import TyperCommand, TyperGroup

import parser
from corpora import InputError, Reading
from reports.charts.suffixes import check_plot_path

Command = Callable[..., Any]


def _run_code(files: list[str] | None) -> None:
    for file in files or ():
        parser.run_code(file)


Code = Annotated[
    list[str] | None,
    Option(metavar="FILE", callback=_run_code, help="Run a trained model's own Python file."),
]


def add_commands(app: Typer, *commands: Command, **settings: Any) -> None:
    """One that has the argument ``reading`` gets the options for reading in its place."""
    for command in commands:
        reads = "reading" in inspect.signature(command).parameters
        app.command(cls=_CheckedCommand, **settings)(_reads_files(command) if reads else command)


def with_options(function: Command, options: Sequence[Parameter]) -> Command:
    """The function, declared to Typer as taking these options."""
    listed = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in options]
    function.__signature__ = inspect.Signature(listed)  # type: ignore[attr-defined]
    function.__annotations__ = {each.name: each.annotation for each in listed}
    return function


def expanded(command: Command, argument: str, build: Command, names: Sequence[str] = ()) -> Command:
    """The command with some options of ``build``, in place of the argument that this makes."""
    offered, own = (dict(inspect.signature(each).parameters) for each in (build, command))
    shared = {name: offered[name] for name in names or offered}
    del own[argument]

    @wraps(command)
    def run(**given: Any) -> Any:
        built = build(**{name: given[name] for name in shared})
        return command(**{name: given[name] for name in own}, **{argument: built})

    options = own | shared if argument == "reading" else shared | own
    return with_options(run, list(options.values()))


def _reads_files(command: Command) -> Command:
    """The command with an option for each field of its argument ``reading``."""
    predicts = inspect.signature(command).parameters.keys() & {"pred", "teacher"}
    options = []
    for field in fields(Reading):
        name, about = field.name, field.metadata
        metavar = "LIST" if name.endswith(("_tags", "_labels")) else "NAME"
        choices = f" One of {', '.join(about['choices'])}." if about["choices"] else ""
        option = Option(metavar=metavar, help=about["help"] + choices, rich_help_panel="Reading")
        if predicts or not about["predictions"]:
            kind = Annotated[str | None, option]
            options.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind))
    return expanded(command, "reading", with_options(lambda **given: Reading(**given), options))


class _PlainSwitches:
    def get_params(self, context: Any) -> list[Any]:
        """A switch takes no value, so help shows no type for it."""
        options = super().get_params(context)  # type: ignore[misc]
        for option in options:
            option.metavar = "" if vars(option).get("is_flag") else option.metavar
        return options


class Group(_PlainSwitches, TyperGroup):
    pass


class _CheckedCommand(_PlainSwitches, TyperCommand):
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
