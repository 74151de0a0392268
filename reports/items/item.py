"""What a report's items are made from, and what they become."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from corpora import Language
from reports.charts.style import Style, system_styles
from reports.names import system_name
from reports.tables import Block, Cell, Tabular, from_frame

_MOST_COLUMNS = 7


class Unsupported(Exception):
    """The study cannot give an item. The message is the reason, which the report lists."""


@dataclass(frozen=True)
class Part:
    """One table or figure, with the rows that it shows. ``name`` tells an item's parts apart."""

    content: Figure | Tabular
    data: pd.DataFrame
    caption: str
    notes: Sequence[str] = ()
    name: str = ""
    folded: bool = False


@dataclass(frozen=True)
class Results:
    """A study's tidy tables, and what the study says about itself."""

    tables: Mapping[str, pd.DataFrame]
    about: Mapping[str, Any]

    def table(self, name: str) -> pd.DataFrame:
        """A table, with or without rows."""
        if name not in self.tables:
            raise Unsupported(f"The results lack the table {name}.")
        return self.tables[name]

    def rows(self, name: str, reason: str, **equal: object) -> pd.DataFrame:
        """The rows of a table that hold these values; with none, the item is unsupported."""
        if name not in self.tables:
            raise Unsupported(reason)
        return some(select(self.tables[name], **equal), reason)

    def scores(self, **equal: object) -> pd.DataFrame:
        """The scores under each system's main embedding strategy, without PERM unless asked."""
        scored = self.rows("scores", "No system was scored on a target with gold trees.")
        return select(scored, **{"default": True, "perm": False, **equal})

    def in_order(self, systems: Iterable[str]) -> list[str]:
        """Distinct systems in the study's order, so that every figure lists them alike."""
        return sorted(set(systems), key=list(self.table("systems")["system"]).index)

    @property
    def focus(self) -> str:
        """The system whose errors the report analyses."""
        if self.about.get("focus") is None:
            raise Unsupported("The study has no system but baselines.")
        return self.about["focus"]

    @property
    def score(self) -> str:
        """The column of the score that is discussed."""
        return "corpus_f1" if self.about.get("labelled") else "sentence_f1"

    @property
    def source(self) -> str:
        """The corpus that the targets are compared with."""
        if self.about.get("source") is None:
            raise Unsupported("The study names no source corpus.")
        return self.about["source"]

    @cached_property
    def palette(self) -> Mapping[str, Style]:
        """Each system's one look, the focus taking the first colour."""
        systems = list(self.table("systems")["system"])
        return system_styles(sorted(systems, key=lambda name: name != self.about.get("focus")))

    def labels(self, target: str) -> list[str]:
        """The labels whose recall a target's scores have. The first release knew only Penn's."""
        stated = select(self.table("targets"), target=target).get("labels", ())
        return stated.iloc[0].split() if len(stated) else list(Language().labels)

    def farthest(self, targets: Iterable[str]) -> str:
        """The target with the fewest tokens seen in the source, as WSJ is in the paper."""
        rates = select(self.table("overlap"), source=self.about.get("source"), genre="all")
        covered = select(rates, factor="word").set_index("target")["instance_rate"].dropna()
        return min(targets, key=lambda target: (covered.get(target, 100), target != self.hardest))

    @cached_property
    def hardest(self) -> str:
        """The target on which the focus scores least."""
        own = select(self.table("scores"), system=self.about.get("focus"), genre="all")
        own = select(own, default=True, perm=False)
        return "" if own.empty else own.sort_values(self.score)["target"].iloc[0]


def select(frame: pd.DataFrame, **equal: object) -> pd.DataFrame:
    """The rows whose columns hold these values, or one of the values in a list."""
    for column, value in equal.items():
        frame = frame[frame[column].isin(value if isinstance(value, list) else [value])]
    return frame


def some(rows: pd.DataFrame, reason: str) -> pd.DataFrame:
    """The rows, if there are any."""
    if rows.empty:
        raise Unsupported(reason)
    return rows


def grid(rows: pd.DataFrame, down: str, across: str, column: str, turns: bool = True) -> Tabular:
    """One column by two others. A table that is too wide ``turns`` on its side."""
    if turns and rows[across].nunique() > max(rows[down].nunique(), _MOST_COLUMNS):
        down, across = across, down
    return from_frame(rows, [down, column], across, in_words=True, missing="")


def grouped(texts: Sequence[str], numbers: Sequence[str], lines: Iterable[list[Cell]]) -> Tabular:
    """Columns of texts, then of numbers. Lines that start alike are a block, which says so once."""
    blocks = [
        Block([[Cell("") if at else name, *rest] for at, (name, *rest) in enumerate(block)])
        for _, block in groupby(lines, lambda line: line[0])
    ]
    return Tabular([*texts, *numbers], [False] * len(texts) + [True] * len(numbers), blocks)


def pages(entries: Sequence[str], size: int) -> Iterator[tuple[str, list[str]]]:
    """The entries in runs that fit a page, numbered if there are several."""
    for number, start in enumerate(range(0, len(entries), size), start=1):
        yield str(number) if len(entries) > size else "", list(entries[start : start + size])


def reasons(rows: pd.DataFrame, names: Iterable[str]) -> list[str]:
    """Each distinct sentence in the rows' notes, with the rows it concerns unless that is all."""
    concerned: dict[str, dict[str, None]] = {}
    names = list(names)
    for note, name in zip(rows["note"].astype(object).fillna(""), names, strict=True):
        for sentence in filter(None, note.removesuffix(".").split(". ")):
            concerned.setdefault(sentence, {})[name] = None
    return [
        f"{sentence}." if which.keys() == set(names) else f"{sentence} ({', '.join(which)})."
        for sentence, which in concerned.items()
    ]


def single_run_note(rows: pd.DataFrame) -> list[str]:
    """Why some systems have no error bar."""
    single = rows[rows["sentence_f1_sd"].isna() & (rows["role"] != "baseline")]
    names = ", ".join(map(system_name, single["system"].unique()))
    return [f"One run, so the deviation over seeds is n/a: {names}."] if names else []


def vocabulary_note(rows: pd.DataFrame) -> list[str]:
    """Whose vocabulary the unknown tokens lie outside, with a warning if the targets differ."""
    stated = rows[rows["vocabulary"].notna() & (rows["vocabulary"] != "")]
    targets = stated.groupby("vocabulary", sort=False)["target"].unique()
    if len(targets) < 2:
        return [f"Vocabulary for unknown tokens: {name}." for name in targets.index]
    listed = "; ".join(f"{name} ({', '.join(which)})" for name, which in targets.items())
    return [f"Vocabularies for unknown tokens differ, so the counts compare poorly: {listed}."]
