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
from analysis.measures.measure import Frames, Measure, View
from analysis.measures.scores import mean_counts, system_runs
from analysis.scoring import misattachment
from analysis.scoring.conventions import ConventionLike
from analysis.scoring.counts import ratio
from analysis.scoring.domains import Golds, by_domain, listed_golds
from analysis.scoring.inputs import TestSet, read_test_set
from analysis.scoring.misattachment import errors_of, has_penn_labels
from analysis.scoring.rules import written
from analysis.scoring.runs import CROSSING, EXTRA, FOUND, MISLABELLED, MISSED, Gold, Run
from analysis.scoring.systems import Predictions
from corpora import Reading

_COLUMNS = ["system", "target", "kind", "item", "other", "count", "share", "gold", "predicted"]
_COLUMNS += ["matched", "precision", "recall", "f1", "sentences", "sentence_f1", "mean_words"]
_COLUMNS += ["example", "sentence", "rate", "brackets", "per_1000_words"]
_SPAN = ["at", "start", "end"]
_LENGTH_RANGES, _WIDTHS = 6, (1, 2, 3, 4, 5, 7, 10, 15, 20)
#: A pattern spells out so many tags.
_TAGS = 4
#: The length of a good example, the most words that one shows of a span, and those on each side.
_HANDY, _SHOWN, _CONTEXT = 8, 10, 2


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

    The kind ``type`` counts errors by linguistic type, with their ``rate`` per 100 sentences
    and ``per_1000_words``, and the ``brackets`` that they cost. With several golds,
    ``target`` is the domain's name.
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
    frames, golds = [], {}
    for system, runs in systems.items():
        spans = pd.concat(_spans(run, 1 / len(runs)) for run in runs)
        listed = pd.concat(_listed(run, 1 / len(runs)) for run in runs)
        golds[system] = gold = spans[spans["is_gold"]]
        fates = dict(list(spans.groupby("fate", observed=False)))
        kinds = {
            "type": _by_type(test_set, runs),
            "label": _recall(listed, "label"),
            "rule": _recall(listed, "rule").head(top),
            "pattern": _recall(gold, "pattern").head(top),
            **{fate: _commonest(test_set, fates[fate], top) for fate in (MISSED, CROSSING, EXTRA)},
            MISLABELLED: _commonest(test_set, _relabellings(fates[MISLABELLED], gold), top),
            "length": _by_length(test_set, runs),
            "width": _by_width(spans),
        }
        frames += [rows.assign(system=system, kind=kind) for kind, rows in kinds.items()]
    for system, other in permutations(golds, 2) if len(golds) == 2 else ():
        only = _commonest(test_set, _only(golds[system], golds[other]), top)
        frames.append(only.assign(system=system, kind="only", other=other))
    frame = pd.concat(filter(len, frames)).assign(target=test_set.target).reindex(columns=_COLUMNS)
    frame = frame.round({"gold": 0}).astype({"gold": "Int64", "sentences": "Int64"})
    notes = []
    if len(golds) > 2:
        notes.append("Give exactly two systems to see what one finds and the other misses.")
    if not has_penn_labels(test_set.gold.labels):
        notes.append(
            f"{test_set.target} lacks the Penn Treebank's labels, so its errors of attachment "
            "count as other."
        )
    is_random = "random" in systems.keys() - test_set.runs.keys()
    return test_set.signed(frame, *notes, top=top, seed=seed if is_random else None)


def _spans(run: Run, weight: float) -> pd.DataFrame:
    """The table without the gold's second roots. Each row counts for its seed's ``weight``."""
    table = run.table
    table = table.assign(width=table["end"] - table["start"], count=weight)
    is_root = table["width"] == run.gold.trees.lengths[table["at"]]
    table = table[~(is_root & (run.gold.convention.root == "last"))]
    matched = weight * (table["fate"] == FOUND)
    return table.assign(pattern=_patterns(run.gold, table), matched=matched)


def _patterns(gold: Gold, spans: pd.DataFrame) -> np.ndarray:
    """Each span's tags, or the first and last of many. A word without a tag stands for itself."""
    trees = gold.trees
    words = np.array([each.lower() for each in trees.spellings], object)[trees.words]
    tags, names = pd.factorize(np.where(trees.tags > 0, trees.symbols[trees.tags], words))
    names = np.append(names, ["…", ""])
    first, width = trees.bounds[spans["at"]] + spans["start"].to_numpy(), spans["width"].to_numpy()
    slots = np.arange(_TAGS)[:, None]
    shown = np.where(slots < width, tags[first + np.minimum(slots, width - 1)], -1)
    is_long = width > _TAGS
    shown[1:, is_long] = -1
    shown[1, is_long], shown[2, is_long] = -2, tags[(first + width - 1)[is_long]]
    which, distinct = pd.MultiIndex.from_arrays(shown).factorize()
    return np.array([" ".join(names[[*each]]).rstrip() for each in distinct], object)[which]


def _listed(run: Run, weight: float) -> pd.DataFrame:
    """The brackets of label recall, each with its label and its rule."""
    listed, (numbers, rules) = run.gold.listed, run.gold.rules
    kept = run.scored[listed.sentence] & ~run.gold.are_root_copies(listed)
    numbers = numbers[listed.phrase[kept]]
    columns = {
        "label": np.array([label or "(none)" for label, _ in rules], object)[numbers],
        "rule": np.array([written(rule) for rule in rules], object)[numbers],
    }
    return pd.DataFrame(columns).assign(count=weight, matched=weight * run.recalled[kept])


def _relabellings(spans: pd.DataFrame, gold: pd.DataFrame) -> pd.DataFrame:
    """Mislabelled spans, each with the gold's highest label in its pattern."""
    labels = gold.drop_duplicates(_SPAN, keep="last").set_index(_SPAN)["label"].rename("true")
    spans = spans.join(labels, on=_SPAN)
    return spans.assign(pattern=spans["true"].astype(str) + " as " + spans["label"].astype(str))


def _only(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """The gold spans that one system finds, each by the share of the other's seeds that miss it."""
    missed = theirs[theirs["fate"] == MISSED].groupby("phrase")["count"].sum()
    only = ours[(ours["fate"] == FOUND) & ours["phrase"].isin(missed.index)]
    pattern = only["label"].astype(str).replace("", "(none)") + ": " + only["pattern"]
    return only.assign(count=only["count"] * only["phrase"].map(missed), pattern=pattern)


def _by_type(test_set: TestSet, runs: Sequence[Run]) -> pd.DataFrame:
    """A row for each type that the convention and the parser allow, with an example."""
    convention, parts = test_set.convention, []
    for errors, of_bracket in map(errors_of, runs):
        brackets = np.bincount(of_bracket + 1, minlength=len(errors) + 1)[1:]
        parts.append(errors.assign(brackets=brackets))
    groups = pd.concat(parts).groupby("type")
    rows = pd.DataFrame({"count": groups.size(), "brackets": groups["brackets"].sum()})
    possible = dict.fromkeys(misattachment.LINGUISTIC, has_penn_labels(test_set.gold.labels))
    possible[misattachment.UNARY] = convention.labelled or convention.multiset
    possible[misattachment.ONE_WORD] = convention.one_word
    possible[misattachment.LABEL] = convention.labelled
    possible[misattachment.OTHER] = True
    types = [each for each in misattachment.TYPES if possible.get(each) or each in rows.index]
    rows = rows.reindex(types, fill_value=0).astype(float) / len(runs)

    # An example is of the first seed, which is the one that is drawn, and has few other errors.
    first = parts[0]
    others = (first["type"] != misattachment.HARMLESS).groupby(first["at"]).transform("sum")
    first = first.assign(others=others, oddness=abs(test_set.lengths[first["at"]] - _HANDY))
    best = first.sort_values(["others", "oddness"], kind="stable").drop_duplicates("type")
    rows = rows.join(_examples(test_set, best.set_index("type")))
    totals = mean_counts([run.counts for run in runs]).sum()
    return rows.reset_index(names="item").assign(
        rate=lambda each: 100 * each["count"] / totals["sentences"],
        per_1000_words=lambda each: 1000 * each["count"] / totals["words"],
    )


def _recall(phrases: pd.DataFrame, by: str) -> pd.DataFrame:
    rows = (
        phrases.groupby(by)[["count", "matched"]].sum().round(9).rename(columns={"count": "gold"})
    )
    rows = rows.sort_values("gold", ascending=False, kind="stable").reset_index(names="item")
    return rows.assign(recall=100 * rows["matched"] / rows["gold"])


def _commonest(test_set: TestSet, spans: pd.DataFrame, top: int) -> pd.DataFrame:
    """The patterns with the greatest counts, each with its shortest example."""
    counts = spans.groupby("pattern")["count"].sum().round(9).nlargest(top)
    chosen = spans[spans["pattern"].isin(counts.index)].sort_values(["width", "at"], kind="stable")
    examples = _examples(test_set, chosen.drop_duplicates("pattern").set_index("pattern"))
    rows = pd.DataFrame({"count": counts, "share": 100 * counts / spans["count"].sum()})
    return rows.join(examples).reset_index(names="item")


def _examples(test_set: TestSet, spans: pd.DataFrame) -> pd.DataFrame:
    examples = [
        (in_context(test_set.gold.trees.tree(at).words, start, end), test_set.corpus.ids[at])
        for at, start, end in spans[_SPAN].to_numpy(int).tolist()
    ]
    return pd.DataFrame(examples, spans.index, ["example", "sentence"])


def in_context(words: Sequence[str], start: int, end: int) -> str:
    """
    >>> in_context("a b c d e f".split(), 3, 5)
    'b c [d e] f'
    """
    before, after = words[max(start - _CONTEXT, 0) : start], words[end : end + _CONTEXT]
    span = words[start:end]
    span = span if len(span) <= _SHOWN else [*span[:5], "…", *span[-3:]]
    return " ".join([*before, f"[{' '.join(span)}]", *after])


def _by_length(test_set: TestSet, runs: Sequence[Run]) -> pd.DataFrame:
    lengths = test_set.lengths
    counts = mean_counts([run.counts for run in runs]).assign(length=lengths)
    groups = counts.groupby(np.searchsorted(equal_count_edges(lengths, _LENGTH_RANGES), lengths))
    sums = groups[["sentences", "f1"]].sum()
    low, high = (groups["length"].agg(end).astype(str) for end in ("min", "max"))
    columns = {
        "item": low.where(low == high, low + "-" + high),
        "sentences": sums["sentences"].round(),
        "sentence_f1": ratio(100 * sums["f1"], sums["sentences"]),
        "mean_words": groups["length"].mean(),
    }
    return pd.DataFrame(columns)


def _by_width(spans: pd.DataFrame) -> pd.DataFrame:
    is_gold = spans["is_gold"]
    spans = spans.assign(
        gold=spans["count"] * is_gold,
        predicted=spans["count"] * ~is_gold,
        gold_width=spans["width"].where(is_gold),
    )
    groups = spans.groupby(np.searchsorted(_WIDTHS, spans["width"]))
    names = [str(b) if b - a == 1 else f"{a + 1}-{b}" for a, b in pairwise((0, *_WIDTHS))]
    names.append(f"{_WIDTHS[-1] + 1}+")
    rows = groups[["gold", "predicted", "matched"]].sum().round(9)
    return rows.assign(
        item=[names[at] for at in rows.index],
        # The gold's widths, where it has any, so that every system has a range at the same place.
        mean_words=groups["gold_width"].mean().fillna(groups["width"].mean()),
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
        across = replace(types, columns=["system", "type", "per_1000_words"], across="target")
        rows.attrs["views"] = [vars(each) for each in (across, *others)]
    return {"rows": rows}


MEASURE = Measure(
    errors,
    [
        _scores(
            "type", ["per_1000_words"], "Errors per 1,000 words. One misplaced phrase is one error."
        ),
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
