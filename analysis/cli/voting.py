"""The command that makes one tree from several parsers' trees."""

import logging
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

import corpora
import parser
from analysis.options import CORPUS, reads, writes
from corpora import Reading
from corpora.support.atomic import write_text
from corpora.support.errors import InputError
from corpora.trees.tree import FAILURE

logger = logging.getLogger(__name__)


def vote(
    pred: Annotated[list[str], reads("[NAME=]FILE", "Predicted trees. Each file has a vote.")],
    weight: Annotated[
        list[str] | None,
        Option(metavar="[NAME=]W", help="The weight of each file of a system; by default 1."),
    ] = None,
    input: Annotated[
        str | None,
        reads("CORPUS", f"What was parsed: {CORPUS}. By default, the first file."),
    ] = None,
    out: Annotated[
        Path | None, writes("FILE", "Where the trees go; by default standard output.")
    ] = None,
    *,
    reading: Reading,
) -> None:
    """For each sentence, the binary tree whose spans have the most votes."""
    from analysis.scoring.grid import name_runs
    from analysis.scoring.texts import words_of

    systems = name_runs(pred)
    weights = _weights(weight or (), list(systems))
    runs = [(run, weights[name]) for name, seeds in systems.items() for run in seeds]
    if len(runs) < 2:
        raise InputError("A vote needs at least two files. Give another --pred FILE.")
    text = corpora.load(input, reading=reading) if input else words_of(systems, reading)
    ballots = [corpora.read_predictions(run, text, reading=reading) for run, _ in runs]
    trees = parser.vote(ballots, weights=[share for _, share in runs])
    lines = "".join(f"{corpora.write_brackets(tree) or FAILURE}\n" for tree in trees)
    if out is None or str(out) == "-":
        sys.stdout.write(lines)
    else:
        write_text(out, lines)
        logger.info("Wrote %s lines to %s", f"{len(trees):,}", out)


def _weights(values: Sequence[str], systems: list[str]) -> dict[str, float]:
    """Weights by name, or else one for each system in order."""
    names = [value.rpartition("=")[0] for value in values]
    if len(names) == len(systems) and not any(names):
        names = systems
    try:
        weights = {
            name: float(value.rpartition("=")[2]) for name, value in zip(names, values, strict=True)
        }
    except ValueError:
        weights = {}
    if len(weights) < len(values) or weights.keys() - set(systems):
        raise InputError(
            f"--weight takes NAME=NUMBER, at most once for each of {', '.join(systems)}, or a "
            f"number for each in turn. It got {', '.join(values)}."
        )
    return dict.fromkeys(systems, 1.0) | weights
