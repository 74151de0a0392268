"""The options of every command that reads a user's corpora, text or predictions."""

import inspect
import re
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Annotated, Any

import typer

import corpora

#: For each option, the field of ``corpora.Language`` that it sets, and its help.
_LANGUAGE = {
    "language": (
        "name",
        "penn-english to recognise nothing from the data; or a code such as de, which picks "
        "Multi30k's files and the general tokeniser.",
    ),
    "tokeniser": ("tokeniser", "How raw text is split: english, general, spaces or characters."),
    "punctuation_tags": ("punctuation", "The tags of punctuation, in place of those recognised."),
    "empty_tags": ("empty", "The tags of empty elements and speech markup."),
    "metadata_labels": ("metadata", "The labels of nodes to drop with all that they hold."),
    "wrapper_labels": ("wrappers", "The labels of brackets around a whole tree."),
    "recall_labels": ("labels", "The phrase labels whose recall is reported."),
}
READING_OPTIONS = {"encoding": "The encoding of files that are not Unicode, such as gb2312."}
READING_OPTIONS |= {option: help for option, (_, help) in _LANGUAGE.items()}
_ALIGN = "words, or length to take predicted trees in order and compare only their lengths."


def with_options(
    command: Callable[..., None], helps: Mapping[str, str] = READING_OPTIONS
) -> Callable:
    """Add options to a command's signature, in place of its ``**`` argument if it has one."""
    own = inspect.signature(command).parameters.values()
    parameters = [each for each in own if each.kind is not each.VAR_KEYWORD]
    for name, help in helps.items():
        metavar = "LIST" if name.endswith(("_tags", "_labels")) else "NAME"
        option = typer.Option(metavar=metavar, help=help, rich_help_panel="Reading")
        annotation = Annotated[str | None, option]
        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(name, keyword, default=None, annotation=annotation))
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def language_overrides(options: Mapping[str, str | None]) -> dict[str, str]:
    """The fields that options set. A list is separated by spaces, or by commas between names."""
    return {
        field: re.sub(r"(?<=[\w-]),(?=\s*[\w-])", " ", value)
        for option, (field, _) in _LANGUAGE.items()
        if (value := options[option]) is not None
    }


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """The command with options that hold for all that it reads."""
    predicts = inspect.signature(command).parameters.keys() & {"pred", "predictions"}
    helps = READING_OPTIONS | ({"align": _ALIGN} if predicts else {})

    @wraps(command)
    def run(**options: Any) -> None:
        given = {name: options.pop(name) for name in helps}
        with corpora.reading_options(
            encoding=given["encoding"], language=language_overrides(given), align=given.get("align")
        ):
            command(**options)

    return with_options(run, helps)
