"""What an analysis declares once, for its command, for a study and for the report."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from typing import Any, Literal

import pandas as pd

from analysis.measures import MEASURES
from analysis.scoring.inputs import CorpusLike, TestSet, read_test_set
from analysis.scoring.systems import Run
from corpora import Corpus, Reading, Vocabulary

Frames = Mapping[str, pd.DataFrame]
#: Among a table's columns, this stands for the labels of the gold's language.
LABELS = "*labels"


@dataclass(frozen=True)
class View:
    """A table for the eye: some columns of the frame ``of``, in the rows that match ``where``.

    ``renamed`` applies first. A column that the frame lacks is passed over, and so is a row in
    which ``defined`` is not. With ``across``, the last column is spread over that one's values.
    """

    columns: Sequence[str]
    where: Mapping[str, object] = field(default_factory=dict)
    of: str = "rows"
    renamed: Mapping[str, str] = field(default_factory=dict)
    caption: str = ""
    defined: str = ""
    across: str = ""


@dataclass(frozen=True)
class Case:
    """What a study measures: a target, with a source, or with baselines or systems' runs.

    ``runs`` has each run's seed and job. ``vocabulary`` says which tokens were unknown to them.
    ``reference`` is the parser that forecasts rest on.
    """

    target: Corpus
    by_genre: bool
    convention: str = "paper"
    labelled: bool = False
    reading: Reading | None = None
    shuffles: int = 0
    source: CorpusLike = ""
    baselines: Sequence[str] = ()
    predictions: Mapping[str, Sequence[Run]] = field(default_factory=dict)
    runs: Sequence[Mapping[str, Any]] = ()
    vocabulary: Vocabulary | None = None
    vocabulary_name: str = ""
    reference: str = ""

    @classmethod
    def of(cls, test_set: TestSet, **parts: Any) -> "Case":
        """The case of a target that has been read already."""
        case = cls(test_set.corpus, by_genre=False, **parts)
        vars(case)["test_set"] = test_set
        return case

    @cached_property
    def test_set(self) -> TestSet:
        """The target with its predictions, read once for all measures."""
        return read_test_set(
            self.target,
            self.predictions,
            self.convention,
            labelled=self.labelled,
            reading=self.reading,
        )


@dataclass(frozen=True)
class Measure:
    """An analysis.

    Args:
        rows: The public function. Its arguments are the command's options, and its docstring is
            their help. If one is called ``gold``, a study passes over targets without trees.
        views: What the command prints and the report shows. JSON and CSV hold every column.
        plot: The function of ``reports`` that draws the rows, if there is one.
        render: The function of ``reports`` that writes the rows for the eye, if no view can.
        command: Stands in for ``rows`` on the command line, to add options or further frames.
            With ``**options`` it takes those of ``rows`` too.
        per: A study runs the measure on each target: for each system, for the focus alone, for
            each source, or once with all the systems; with None, only if a key asks for it.
        study: Stands in for ``rows`` in a study, to fill the tables that ``saved`` names.
        saved: The columns of those tables, which the report has items of its own for.
    """

    rows: Callable[..., pd.DataFrame]
    views: Sequence[View]
    plot: str = ""
    render: str = ""
    command: Callable[..., Frames] | None = None
    per: Literal["system", "focus", "source", "target"] | None = "system"
    study: Callable[[Case], Frames] | None = None
    saved: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def on(self, case: Case, name: str) -> Frames:
        """A study's tables for a case. ``rows`` gets the parts of it that its arguments name."""
        wanted = inspect.signature(self.rows).parameters
        if "gold" in wanted and not any(sentence.tree for sentence in case.target):
            return {}
        if self.study:
            return self.study(case)
        known = vars(case) | {"gold": case.target, "input": case.target}
        return {name: self.rows(**{key: known[key] for key in wanted if key in known})}


def load_measure(name: str) -> Measure:
    """The measure that the table lists under a name."""
    return import_module(MEASURES[name][0]).MEASURE
