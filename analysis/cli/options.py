"""Options that several commands share."""

from typing import Annotated

import typer

CORPUS = "NAME[/GENRE][:SPLIT], or a path"

Device = Annotated[str, typer.Option(metavar="NAME", help="auto, cpu, cuda, cuda:N or mps.")]
Seed = Annotated[int, typer.Option(help="Seeds everything that is drawn at random.")]
