"""Options that several commands share."""

from typing import Annotated

import typer

import parser

CORPUS = "NAME[/GENRE][:SPLIT], or a path"


def _run(files: list[str] | None) -> None:
    for file in files or ():
        parser.run_code(file)


Code = Annotated[
    list[str] | None,
    typer.Option(metavar="FILE", callback=_run, help="Run a trained model's own Python file."),
]
Device = Annotated[str, typer.Option(metavar="NAME", help="auto, cpu, cuda, cuda:N or mps.")]
Seed = Annotated[int, typer.Option(help="Seeds everything that is drawn at random.")]
