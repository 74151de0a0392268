"""The ``analysis`` command. Its modules import heavy libraries only inside the commands."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated, Any

import typer

from analysis.cli import corpus, grammar, parsing, studies, training
from analysis.cli.analyses import AnalysisCommand, takes_experiment
from analysis.cli.checking import CheckedCommand, CheckedGroup
from analysis.cli.composing import Command, reads_files
from analysis.logs import logging_to_stderr
from analysis.measures import ANALYSES
from analysis.result import VERSION
from corpora.support.errors import InputError
from corpora.support.garbage import keep_freed_memory


class _Commands(CheckedGroup):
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

app.add_typer(corpus.app, name="corpus", cls=CheckedGroup, rich_help_panel="Corpora")
_command: Command
for _command in (corpus.annotate, corpus.features):
    app.command(rich_help_panel="Corpora")(_command)
for _command in (training.train, training.adapt, parsing.parse, parsing.vote, grammar.grammar):
    app.command(rich_help_panel="Parsers")(reads_files(_command))
for _command in (studies.demo, studies.study, takes_experiment(studies.report, studies.INPUTS)):
    app.command(rich_help_panel="Studies")(_command)
for _info in (*app.registered_commands, *corpus.app.registered_commands):
    _info.cls = CheckedCommand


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
