"""The ``analysis`` command. Its modules import heavy libraries only inside the commands."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated, Any

import typer

from analysis.cli import corpus, models, parsing, studies
from analysis.cli.analyses import AnalysisCommand, takes_experiment
from analysis.cli.commands import Group, add_commands
from analysis.logs import logging_to_stderr
from analysis.measures import ANALYSES
from analysis.result import VERSION
from corpora.support.errors import InputError
from corpora.support.garbage import keep_freed_memory


class _Commands(Group):
    """The commands below, and one for each analysis."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        for name, (_, summary) in ANALYSES.items():
            self.add_command(AnalysisCommand(name, help=summary, rich_help_panel="Analyses"))


app = typer.Typer(
    cls=_Commands,
    name="analysis",
    no_args_is_help=True,
    add_completion=False,
    # Under rich markup, the brackets of NAME[/GENRE] would be tags.
    rich_markup_mode="markdown",
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_corpus = typer.Typer(help="Register, inspect, fetch and export corpora.", no_args_is_help=True)
add_commands(_corpus, corpus.add, corpus.remove)
add_commands(_corpus, corpus.list_, name="list")
add_commands(_corpus, corpus.stats, corpus.fetch, corpus.export)
app.add_typer(_corpus, name="corpus", cls=Group, rich_help_panel="Corpora")
add_commands(app, corpus.annotate, corpus.features, rich_help_panel="Corpora")
_parsers = (models.train, models.adapt, parsing.parse, parsing.vote, models.grammar)
add_commands(app, *_parsers, rich_help_panel="Parsers")
_report = takes_experiment(studies.report, studies.INPUTS)
add_commands(app, studies.demo, studies.study, _report, rich_help_panel="Studies")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"pcfg-transfer {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """How well does a parser trained on one kind of text do on another, and why?

    Start with 'analysis demo'.
    """


def main() -> None:
    """Run the command line. Bad input gives a short message and the exit status 2."""
    out: Any = sys.stdout
    if isinstance(out, io.TextIOWrapper):
        out.reconfigure(encoding="utf-8", errors=out.errors)  # Windows redirects in cp1252
    if isinstance(getattr(out, "buffer", None), io.FileIO) and out.fileno() == 1:
        # Without a buffer (python -u), the part of a write that did not fit is dropped in silence.
        buffer = io.BufferedWriter(out.buffer)
        sys.stdout = io.TextIOWrapper(buffer, out.encoding, out.errors, line_buffering=True)
    keep_freed_memory()
    atexit.register(gc.freeze)  # a last collection would walk all of pandas for nothing
    with logging_to_stderr():
        try:
            try:
                app(prog_name="analysis")
            finally:
                _flush_output()
        except InputError as error:
            _refuse(str(error))
        except OSError as error:
            place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
            _refuse(f"{place}{error.strerror or error}.")
        except UnicodeEncodeError as error:
            text = error.object[max(error.start - 30, 0) : error.end]
            _refuse(f"{text!a} ends in half a character, which cannot be written. Correct it.")


def _flush_output() -> None:
    try:
        sys.stdout.flush()
    except OSError as error:
        # Python would try again as it exits, and print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"The output is cut short: {error.strerror}.") from None


def _refuse(message: str) -> None:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)
