"""What a parser gets wrong: by type, label, rule, tag pattern, sentence length and span width."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise, permutations
from typing import Any

import numpy as np
import pandas as pd

from analysis.frames import joined, require_at_least
from analysis.measures.bucketing import equal_count_edges
from analysis.measures.error_types import by_type, in_context
from analysis.measures.measure import Frames, Measure, View
from analysis.measures.scores import system_runs
from analysis.scoring.brackets import UNMATCHED, Brackets
from analysis.scoring.conventions import ConventionLike
from analysis.scoring.counts import count, crosses, is_matched, items, occurrences, ratio
from analysis.scoring.domains import Golds, by_domain, listed_golds
from analysis.scoring.inputs import TestSet, read_test_set
from analysis.scoring.rules import rules_of, written
from analysis.scoring.systems import Predictions
from corpora import Language, Reading

_COLUMNS = ["system", "target", "kind", "item", "other", "count", "share", "gold", "predicted"]
_COLUMNS += ["matched", "precision", "recall", "f1", "sentences", "sentence_f1", "mean_words"]
_COLUMNS += ["example", "sentence", "rate", "brackets"]
_SPAN = ["at", "start", "end"]
_LENGTH_RANGES, _WIDTHS = 6, (1, 2, 3, 4, 5, 7, 10, 15, 20)
#: A pattern spells out so many tags.
_TAGS = 4


def errors(
    gold: Golds,
    predictions: Predictions,
    *,
    baselines: str | Sequence[str] = (),
    top: int = 5,
    min_length: int | None = None,
    max_length: int | None = None,
    seed: int = 0,
    convention: ConventionLike = "paper",
    labelled: bool = False,
    reading: Reading | None = None,
) -> pd.DataFrame:
    """A row per system, ``kind`` and ``item``. With several seeds, the counts are their means.

    The kind ``type`` counts errors by linguistic type, with their ``rate`` per 100 sentences and
    the ``brackets`` that they cost. With several golds, ``target`` is the domain's name.
    The kinds ``label``, ``rule`` and ``pattern`` give recall. ``missed``, ``crossing`` and
    ``extra`` count wrong spans by tag pattern, with an example, and ``mislabelled`` those with
    only a wrong label. ``length`` and ``width`` give F1.
    With two systems, ``only`` counts the gold spans that one finds and the ``other`` misses.

    ``convention``, ``labelled`` and ``reading`` are as for ``evaluate``.

    Args:
        gold: As for ``evaluate``.
        predictions: As for ``evaluate``.
        baselines: Trees that need no parser: left, right, random or oracle.
        top: How many rules and tag patterns of each kind.
        min_length: Score no sentence with fewer words.
        max_length: Score no sentence with more words.
        seed: Seeds the random baseline.
    """
    require_at_least(1, top=top)
    require_at_least(0, seed=seed)
    read = partial(read_test_set, convention=convention, labelled=labelled, reading=reading)
    limits: dict[str, Any] = {"min_length": min_length, "max_length": max_length}
    if len(golds := listed_golds(gold)) == 1:
        return error_rows(read(golds[0], predictions, **limits), baselines, top, seed)
    frames = [
        error_rows(replace(read(*domain, **limits), target=name), baselines, top, seed)
        for name, domain in by_domain(gold, predictions).items()
    ]
    return joined(frames)


def error_rows(
    test_set: TestSet, baselines: str | Sequence[str] = (), top: int = 5, seed: int = 0
) -> pd.DataFrame:
    """The rows of ``errors`` on one domain."""
    systems = system_runs(test_set, baselines, seed)
    rules = test_set.convention.findable
    trees = [each.tree for each in test_set.sentences if each.tree]
    # In place of its label, each bracket carries its number among all the gold's phrases.
    listed = rules.gold(replace(test_set.gold, label=np.arange(len(test_set.gold))))
    phrases = _spans(test_set, listed).assign(
        label=np.array([p.label or "(none)" for tree in trees for p in tree.phrases], object)[
            listed.label
        ],
        rule=np.array([written(rule) for tree in trees for rule in rules_of(tree)], object)[
            listed.label
        ],
        copy=listed.copies(),
    )
    counted = rules.multiset | (phrases["copy"] == 0)
    labels = phrases[rules.labelled & counted].groupby(_SPAN)["label"].last().rename("gold_label")
    frames, found, is_penn = [], {}, {*test_set.gold.labels} == {*Language().labels}
    for system, runs in systems.items():
        predicted = [items(rules.predicted(run), rules) for run in runs]
        times = np.array([occurrences(listed, among=run) for run in predicted])
        recalled = phrases.assign(matched=(times > 0).mean(axis=0))
        found[system] = phrases.assign(matched=(times > listed.copies()).mean(axis=0))[counted]
        guessed = pd.concat(
            _spans(test_set, run).assign(
                right=is_matched(run, items(listed, rules)),
                crossing=crosses(run, test_set.gold),
                label=np.array(test_set.kinds, object)[run.kind % UNMATCHED],
                count=1 / len(runs),
            )
            for run in predicted
        )
        wrong = guessed[~guessed["right"] & ~guessed["crossing"]].join(labels, on=_SPAN)
        mislabelled = wrong.dropna().assign(pattern=lambda f: f["gold_label"] + " as " + f["label"])
        missed = found[system].assign(count=1 - found[system]["matched"])
        kinds = {
            "type": by_type(test_set, listed, runs) if is_penn else pd.DataFrame(),
            "label": _recall(recalled, "label"),
            "rule": _recall(recalled, "rule").head(top),
            "pattern": _recall(found[system], "pattern").head(top),
            "missed": _commonest(test_set, missed, top),
            "crossing": _commonest(test_set, guessed[guessed["crossing"]], top),
            "extra": _commonest(test_set, wrong[wrong["gold_label"].isna()], top),
            "mislabelled": _commonest(test_set, mislabelled, top),
            "length": _by_length(test_set, runs),
            "width": _by_width(found[system], guessed),
        }
        frames += [rows.assign(system=system, kind=kind) for kind, rows in kinds.items()]
    for system, other in permutations(found, 2) if len(found) == 2 else ():
        ours, theirs = found[system], found[other]
        only = ours.assign(count=ours["matched"] * (1 - theirs["matched"]))
        only["pattern"] = only["label"] + ": " + only["pattern"]
        frames.append(
            _commonest(test_set, only, top).assign(system=system, kind="only", other=other)
        )
    frame = pd.concat(filter(len, frames)).assign(target=test_set.target).reindex(columns=_COLUMNS)
    frame = frame.astype({"gold": "Int64", "sentences": "Int64"})
    notes = ["Give exactly two systems to see what one finds and the other misses."] * (
        len(found) > 2
    )
    notes += [
        f"{test_set.target} lacks the Penn Treebank's labels, so its errors have no types."
    ] * (not is_penn)
    is_random = "random" in systems.keys() - test_set.runs.keys()
    return test_set.signed(frame, *notes, top=top, seed=seed if is_random else None)


def _spans(test_set: TestSet, brackets: Brackets) -> pd.DataFrame:
    """Each bracket with its tag pattern. A word that has no tag stands for itself."""
    tags = [
        [tag or word.lower() for word, tag in zip(tree.words, tree.tags, strict=True)]
        for each in test_set.sentences
        if (tree := each.tree)
    ]
    spans = pd.DataFrame({"at": brackets.sentence, "start": brackets.start, "end": brackets.end})
    patterns = [
        " ".join(
            tags[at][start:end]
            if end - start <= _TAGS
            else (tags[at][start], "…", tags[at][end - 1])
        )
        for at, start, end in spans.to_numpy().tolist()
    ]
    return spans.assign(pattern=pd.Series(patterns, dtype=str), width=brackets.end - brackets.start)


def _recall(phrases: pd.DataFrame, by: str) -> pd.DataFrame:
    rows = phrases.groupby(by)["matched"].agg(gold="size", matched="sum")
    rows = rows.sort_values("gold", ascending=False, kind="stable").reset_index(names="item")
    return rows.assign(recall=100 * rows["matched"] / rows["gold"])


def _commonest(test_set: TestSet, spans: pd.DataFrame, top: int) -> pd.DataFrame:
    """The patterns with the greatest counts, each with its surest and then shortest example."""
    spans = spans[spans["count"] > 0].sort_values(
        ["count", "width", "at"], ascending=[False, True, True]
    )
    groups = spans.groupby("pattern")
    rows = groups[["at", "start", "end"]].first().assign(count=groups["count"].sum().round(9))
    rows = rows.nlargest(top, "count").reset_index(names="item")
    chosen = [(test_set.sentences[row.at], row.start, row.end) for row in rows.itertuples()]
    return rows.assign(
        share=100 * rows["count"] / spans["count"].sum(),
        example=[in_context(each.words, start, end) for each, start, end in chosen],
        sentence=[each.id for each, _, _ in chosen],
    )


def _by_length(test_set: TestSet, runs: Sequence[Brackets]) -> pd.DataFrame:
    lengths = test_set.gold.lengths
    f1 = np.mean([count(test_set.gold, run, test_set.convention)["f1"] for run in runs], axis=0)
    groups = pd.DataFrame({"words": lengths, "f1": 100 * f1}).groupby(
        np.searchsorted(equal_count_edges(lengths, _LENGTH_RANGES), lengths)
    )
    rows = groups.agg(sentences=("f1", "size"), sentence_f1=("f1", "mean"))
    low, high = (groups["words"].agg(end).astype(str) for end in ("min", "max"))
    return rows.assign(
        item=low.where(low == high, low + "-" + high), mean_words=groups["words"].mean()
    )


def _by_width(gold: pd.DataFrame, guessed: pd.DataFrame) -> pd.DataFrame:
    both = pd.concat(
        [
            gold.assign(gold=1, gold_width=gold["width"]),
            guessed.rename(columns={"count": "predicted"}),
        ]
    )
    ranges = np.searchsorted(_WIDTHS, both["width"])
    names = [str(b) if b - a == 1 else f"{a + 1}-{b}" for a, b in pairwise((0, *_WIDTHS))]
    groups = both.groupby(np.array([*names, f"{_WIDTHS[-1] + 1}+"])[ranges])
    # The gold's widths, where it has any, so that every system has a range at the same place.
    widths = groups["gold_width"].mean().fillna(groups["width"].mean())
    rows = groups[["gold", "predicted", "matched"]].sum().assign(mean_words=widths)
    rows = rows.sort_values("mean_words").reset_index(names="item")
    return rows.assign(
        precision=ratio(100 * rows["matched"], rows["predicted"]),
        recall=ratio(100 * rows["matched"], rows["gold"]),
        f1=ratio(200 * rows["matched"], rows["predicted"] + rows["gold"]),
    )


def _scores(kind: str, columns: Sequence[str], caption: str) -> View:
    """The last column, with the systems side by side."""
    return View(
        [kind, *columns], {"kind": kind}, renamed={"item": kind}, caption=caption, across="system"
    )


def _counts(kind: str, caption: str, *columns: str) -> View:
    shown = ["system", kind, *columns, "count", "share", "example"]
    return View(shown, {"kind": kind}, renamed={"item": kind}, caption=caption)


def _command(gold: list[str], **options: Any) -> Frames:
    rows = errors(gold, **options)
    if rows["target"].nunique() > 1:
        types, *others = (
            replace(each, columns=["target", *each.columns]) for each in MEASURE.views
        )
        across = replace(types, columns=["system", "type", "rate"], across="target")
        rows.attrs["views"] = [vars(each) for each in (across, *others)]
    return {"rows": rows}


MEASURE = Measure(
    errors,
    [
        _scores("type", ["rate"], "Errors per 100 sentences. One misplaced phrase is one error."),
        View(
            ["system", "type", "count", "brackets", "sentence", "example"],
            {"kind": "type"},
            renamed={"item": "type"},
            caption="The brackets that each type costs, and an example for draw --sentence.",
            defined="example",
        ),
        _scores("label", ["gold", "recall"], "Recall for every label."),
        _scores("rule", ["gold", "recall"], "Recall for the commonest rules."),
        _scores("pattern", ["gold", "recall"], "Recall for the commonest tag patterns."),
        _counts("missed", "The gold spans that are missed most often."),
        _counts("crossing", "The commonest predicted spans that cross a gold one."),
        _counts("extra", "The commonest predicted spans that only add structure."),
        _counts("mislabelled", "The commonest wrong labels on a right span."),
        _scores("length", ["sentences", "sentence_f1"], "S-F1 by sentence length."),
        _scores("width", ["gold", "f1"], "F1 by span width."),
        _counts("only", "The gold spans that one system finds and the other misses.", "other"),
    ],
    plot="plot_errors",
    command=_command,
    per="focus",
)
