"""The options of every command that reads a user's corpora, text or predictions."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Annotated, Any

import typer

from corpora import Reading

READING_OPTIONS = {option.name: option.metadata for option in fields(Reading)}


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """The command with an option for each field of its argument ``reading``."""
    own = dict(inspect.signature(command).parameters)
    predicts = own.keys() & {"pred", "predictions", "teacher"}
    names = [
        name for name, about in READING_OPTIONS.items() if predicts or not about["predictions"]
    ]
    del own["reading"]
    for name in names:
        about, keyword = READING_OPTIONS[name], inspect.Parameter.KEYWORD_ONLY
        metavar = "LIST" if name.endswith(("_tags", "_labels")) else "NAME"
        choices = f" One of {', '.join(about['choices'])}." if about["choices"] else ""
        option = typer.Option(
            metavar=metavar, help=about["help"] + choices, rich_help_panel="Reading"
        )
        own[name] = inspect.Parameter(
            name, keyword, default=None, annotation=Annotated[str | None, option]
        )

    @wraps(command)
    def run(**options: Any) -> None:
        reading = Reading(**{name: options.pop(name) for name in names})
        command(**options, reading=reading)

    run.__signature__ = inspect.Signature(list(own.values()))  # type: ignore[attr-defined]
    run.__annotations__ = {name: each.annotation for name, each in own.items()}
    return run
