"""Options that many commands share. A function declares them once, and makes one argument."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import wraps
from inspect import Parameter
from typing import Annotated, Any

from typer import Option

import parser
from corpora import Reading

Command = Callable[..., Any]


def _run_code(files: list[str] | None) -> None:
    for file in files or ():
        parser.run_code(file)


Code = Annotated[
    list[str] | None,
    Option(metavar="FILE", callback=_run_code, help="Run a trained model's own Python file."),
]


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


def reads_files(command: Command) -> Command:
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
