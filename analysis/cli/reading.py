"""The options of every command that reads a user's files."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

import corpora

Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The encoding of files that are not Unicode, as gb2312."),
]


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """The command with ``--encoding``, which holds for all that it reads."""

    @wraps(command)
    def run(encoding: str | None, **options: Any) -> None:
        with corpora.encoded_as(encoding):
            command(**options)

    kind = inspect.Parameter.KEYWORD_ONLY
    added = inspect.Parameter("encoding", kind, default=None, annotation=Encoding)
    own = inspect.signature(command).parameters.values()
    run.__signature__ = inspect.Signature([*own, added])  # type: ignore[attr-defined]
    run.__annotations__ = command.__annotations__ | {"encoding": Encoding}
    return run
