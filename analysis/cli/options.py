"""Options that several analyses share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from corpora.support.errors import InputError

CORPUS = "NAME[/GENRE][:SPLIT], or a path"

Gold = Annotated[str, typer.Option(metavar="CORPUS", help=f"The gold trees: {CORPUS}.")]
Pred = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[NAME=]FILE", help="Predicted trees. Files that share a NAME are its seeds."
    ),
]
Convention = Annotated[
    str, typer.Option(metavar="NAME", help="Which spans count: paper, no-root, with-root or evalb.")
]
ByGenre = Annotated[bool, typer.Option("--by-genre", help="Add a row for each genre.")]
MinLength = Annotated[int | None, typer.Option(help="Score no sentence with fewer words.")]
MaxLength = Annotated[int | None, typer.Option(help="Score no sentence with more words.")]
Device = Annotated[str, typer.Option(metavar="NAME", help="auto, cpu, cuda, cuda:N or mps.")]
Seed = Annotated[int, typer.Option(help="Seeds everything that is drawn at random.")]


def named_predictions(values: Sequence[str] | None) -> dict[str, list[Path]]:
    """The files of each system, from the values of ``--pred``.

    >>> named_predictions(["ours=a.txt", "ours=b.txt", "runs/kim.txt"]).keys()
    dict_keys(['ours', 'kim'])
    """
    systems: dict[str, list[Path]] = {}
    unnamed = set()
    for value in values or ():
        name, path = split_name(value)
        if (name or path.stem) in unnamed or (name is None and path.stem in systems):
            raise InputError(
                f"Two predictions would be called {name or path.stem!r}. Use --pred NAME=FILE: "
                "different names for different systems, one name for the seeds of a system."
            )
        if name is None:
            unnamed.add(name := path.stem)
        if path in systems.setdefault(name, []):
            raise InputError(f"{path} is given twice as a seed of {name!r}. Give it once.")
        systems[name].append(path)
    return systems


def split_name(value: str) -> tuple[str | None, Path]:
    """``NAME=FILE`` or ``FILE``. Either may hold ``=``: the file is the longest existing tail."""
    cuts = [index for index, character in enumerate(value) if character == "=" and index]
    if not cuts or Path(value).exists():
        return None, Path(value)
    cut = next((index for index in cuts if Path(value[index + 1 :]).exists()), cuts[0])
    return value[:cut], Path(value[cut + 1 :]).expanduser()
