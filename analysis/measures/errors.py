"""What a parser gets wrong: by type, label, rule, tag pattern, sentence length and span width."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, permutations
from typing import Annotated

import numpy as np
import pandas as pd
from typer import Option

from analysis.measures.bucketing import equal_count_edges
from analysis.options import MapLabels, Score
from analysis.result import SCORED, Analysis, Result, Table, require_at_least
from analysis.scoring import misattachment
from analysis.scoring.counts import F1_NAMES, f1, f1_scores, mean_counts, ratio
from analysis.scoring.experiment import Domain, Experiment
from analysis.scoring.guidelines import CAUTION
from analysis.scoring.misattachment import FAILED, GUIDELINES, errors_of, has_penn_labels
from analysis.scoring.rules import written
from analysis.scoring.runs import CROSSING, EXTRA, FOUND, MISLABELLED, MISSED, Run, shared_rows
from analysis.scoring.source import Source, source_of
from corpora import Corpus
from corpora.trees.forest import Forest

_COLUMNS = ["system", "target", "kind", "item", "other", "count", "share", "gold", "predicted"]
_COLUMNS += ["matched", "precision", "recall", "f1", "sentences", "sentence_f1", "mean_words"]
_COLUMNS += ["example", "sentence", "rate", "brackets", "per_1000_words", "fixed_f1", "gain"]
_COLUMNS += ["shared"]
_SPAN = ["at", "start", "end"]
_LENGTH_RANGES, _WIDTHS = 6, (1, 2, 3, 4, 5, 7, 10, 15, 20)
#: A pattern spells out so many tags.
_TAGS = 4
#: The length of a good example, the most words that one shows of a span, and those on each side.
_HANDY, _SHOWN, _CONTEXT = 8, 10, 2


def errors(
    experiment: Experiment,
    top: Annotated[int, Option(help="How many rules and tag patterns of each kind.")] = 5,
    score: Score = None,
    map_labels: MapLabels = None,
    details: Annotated[
        bool, Option("--details", help="Add tables by label, rule, pattern, length and width.")
    ] = False,
) -> Result:
    require_at_least(1, top=top)
    source, score = source_of(experiment, map_labels), experiment.score(score)
    rows = experiment.rows(lambda domain: _rows(domain, source, score, top))
    notes = [
        f"{each.name} lacks the Penn Treebank's labels, so its errors of attachment count as other."
        for each in experiment.domains
        if not has_penn_labels(each.gold.labels)
    ]
    if details and len(experiment.domains[0].systems) > 2:
        notes.append("Give exactly two systems to see what one finds and the other misses.")
    if source and source.has_trees:
        notes.append(f"Under guidelines, the parser brackets as the source does. {CAUTION}")
    settings = {"top": top, "score": score, **(source.settings if source else {})}
    about = {"score": score, "details": details}
    return experiment.result(rows, notes, about, **settings, seed=experiment.seed_if_random)


def _rows(domain: Domain, source: Source | None, score: str, top: int) -> pd.DataFrame:
    shared = shared_rows(domain.runs)
    frames, golds = [], {}
    for system, runs in domain.systems.items():
        spans = pd.concat(_spans(run, 1 / len(runs)) for run in runs)
        listed = pd.concat(_listed(run, 1 / len(runs)) for run in runs)
        golds[system] = gold = spans[spans["is_gold"]]
        fates = {f: spans[spans["fate"] == f] for f in (MISSED, CROSSING, EXTRA, MISLABELLED)}
        kinds = {
            "type": _by_type(domain, runs, source, score, shared),
            "label": _recall(listed, "label"),
            "rule": _recall(listed, "rule").head(top),
            "pattern": _recall(gold, "pattern").head(top),
            **{fate: _commonest(domain, fates[fate], top) for fate in (MISSED, CROSSING, EXTRA)},
            MISLABELLED: _commonest(domain, _relabellings(fates[MISLABELLED], gold), top),
            "length": _by_length(domain, runs),
            "width": _by_width(spans),
        }
        if runs[0] in shared and system == next(iter(domain.runs)):
            agreed = _spans(runs[0], 1)
            agreed = agreed[shared[runs[0]][agreed.index]]
            named = agreed["fate"].astype(str) + " " + agreed["label"].astype(str) + ": "
            agreed = _commonest(
                domain, agreed.assign(pattern=named + agreed["pattern"].astype(str)), top
            )
            frames.append(agreed.assign(system=system, kind="shared"))
        frames += [rows.assign(system=system, kind=kind) for kind, rows in kinds.items()]
    for system, other in permutations(golds, 2) if len(golds) == 2 else ():
        only = _commonest(domain, _only(golds[system], golds[other]), top)
        frames.append(only.assign(system=system, kind="only", other=other))
    frame = pd.concat(filter(len, frames)).assign(target=domain.name).reindex(columns=_COLUMNS)
    return frame.round({"gold": 0}).astype({"item": str, "gold": "Int64", "sentences": "Int64"})


def _spans(run: Run, weight: float) -> pd.DataFrame:
    """The table without the gold's second roots. Each row counts for its seed's ``weight``."""
    table = run.table[~run.table["is_copy"]]
    table = table.assign(width=table["end"] - table["start"], count=weight)
    matched = weight * (table["fate"] == FOUND)
    return table.assign(pattern=_patterns(run.gold.trees, table), matched=matched)


def _patterns(trees: Forest, spans: pd.DataFrame) -> pd.Categorical:
    """Each span's tags, or the first and last of many. A word without a tag stands for itself."""
    texts = np.append(trees.symbols, [each.lower() for each in trees.spellings])
    codes, names = pd.factorize(texts)
    tags = codes[np.where(trees.tags > 0, trees.tags, len(trees.symbols) + trees.words)]
    names = np.append(names, ["…", ""])
    first, width = trees.bounds[spans["at"]] + spans["start"].to_numpy(), spans["width"].to_numpy()
    slots = np.arange(_TAGS)[:, None]
    shown = np.where(slots < width, tags[first + np.minimum(slots, width - 1)], -1)
    is_long = width > _TAGS
    shown[1:, is_long] = -1
    shown[1, is_long], shown[2, is_long] = -2, tags[(first + width - 1)[is_long]]
    which = pd.DataFrame(shown.T).groupby(list(range(_TAGS)), sort=False).ngroup().to_numpy()
    examples = np.empty(which.max(initial=-1) + 1, int)
    examples[which] = np.arange(len(which))
    return pd.Categorical([" ".join(each).rstrip() for each in names[shown.T[examples]]])[which]


def _listed(run: Run, weight: float) -> pd.DataFrame:
    """The brackets of label recall, each with its label and its rule."""
    listed, rules = run.gold.listed, run.gold.rules.distinct
    kept = run.scored[listed.sentence] & ~run.gold.are_root_copies(listed)
    numbers = run.gold.rules.numbers[listed.phrase[kept]]
    columns = {
        "label": pd.Categorical([label or "(none)" for label, _ in rules])[numbers],
        "rule": pd.Categorical([written(rule) for rule in rules])[numbers],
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
    pattern = only["label"].astype(str).replace("", "(none)") + ": " + only["pattern"].astype(str)
    return only.assign(count=only["count"] * only["phrase"].map(missed), pattern=pattern)


def _by_type(
    domain: Domain,
    runs: Sequence[Run],
    source: Source | None,
    score: str,
    shared: Mapping[Run, np.ndarray],
) -> pd.DataFrame:
    """A row for each type that the convention and the parser allow, with an example."""
    convention, parts, gains = domain.gold.convention, [], []
    for run in runs:
        errors, of_bracket = errors_of(run, source)
        brackets = np.bincount(of_bracket + 1, minlength=len(errors) + 1)[1:]
        agreed = np.bincount(of_bracket + 1, shared.get(run), len(errors) + 1)[1:]
        parts.append(errors.assign(brackets=brackets, shared=agreed, count=1))
        codes, names = pd.factorize(errors["type"])
        of_row = np.append(codes, -1)[of_bracket]
        gains.append({name: gain(run, of_row == at, name, score) for at, name in enumerate(names)})
    rows = pd.concat(parts).groupby("type")[["brackets", "shared", "count"]].sum()
    rows["gain"] = pd.DataFrame(gains).sum()
    possible = dict.fromkeys(misattachment.LINGUISTIC, has_penn_labels(domain.gold.labels))
    possible[misattachment.UNARY] = convention.labelled or convention.multiset
    possible[misattachment.ONE_WORD] = convention.one_word
    possible[misattachment.LABEL] = convention.labelled
    possible[misattachment.OTHER] = True
    possible[GUIDELINES] = bool(source and source.shares_tags(domain.gold))
    types = [each for each in misattachment.TYPES if possible.get(each) or each in rows.index]
    rows = rows.reindex(types, fill_value=0).astype(float) / len(runs)

    # An example is of the first seed, which is the one that is drawn, and has few other errors.
    first = parts[0]
    others = (first["type"] != misattachment.HARMLESS).groupby(first["at"]).transform("sum")
    first = first.assign(others=others, oddness=abs(domain.lengths[first["at"]] - _HANDY))
    best = first.sort_values(["others", "oddness"], kind="stable").drop_duplicates("type")
    rows = rows.join(examples_of(best.set_index("type"), domain.gold.trees, domain.corpus))
    totals = mean_counts([run.counts for run in runs]).sum()
    return rows.reset_index(names="item").assign(
        rate=lambda each: 100 * each["count"] / totals["sentences"],
        per_1000_words=lambda each: 1000 * each["count"] / totals["words"],
        f1=np.mean([f1_scores(run.counts.sum())[score] for run in runs]),
        fixed_f1=lambda each: each["f1"] + each["gain"],
        shared=lambda each: each["shared"] if runs[0] in shared else np.nan,
    )


def gain(run: Run, rows: np.ndarray, kind: str, score: str) -> float:
    """The points that a run would gain if these rows of its table, of one type, were mended.

    There is nothing to mend in a parser that follows its source's guidelines, so such rows go.
    """
    counts = run.counts_without(rows)
    if kind != GUIDELINES:
        missed = run.counts["gold"] - counts["gold"]
        counts[["matched", "predicted", "gold"]] += missed.to_numpy()[:, None]
        brackets = counts["predicted"] + counts["gold"] + (run.failed & (kind != FAILED))
        counts["f1"] = f1(counts["matched"], brackets) * run.scored
    return f1_scores(counts.sum())[score] - f1_scores(run.counts[list(counts)].sum())[score]


def constructions(domain: Domain, source: Source, score: str, top: int) -> Iterator[pd.DataFrame]:
    """For each system, the conflicts with the source that cost it most, over its seeds."""
    for system, runs in domain.systems.items() if source.shares_tags(domain.gold) else ():
        disputed = [source.disputed(run)["construction"] for run in runs]
        brackets = pd.concat(disputed).value_counts().head(top) / len(runs)
        costs = [
            [
                gain(run, run.table.index.isin(own.index[own == form]), GUIDELINES, score)
                for form in brackets.index
            ]
            for run, own in zip(runs, disputed, strict=True)
        ]
        listed = source.conflicts(domain.gold).constructions.set_index("target_form")
        listed = listed.reindex(brackets.index.rename("target_form")).reset_index()
        yield listed.assign(
            system=system, target=domain.name, brackets=brackets.array, cost=np.mean(costs, axis=0)
        )


def _recall(phrases: pd.DataFrame, by: str) -> pd.DataFrame:
    sums = phrases.groupby(by, observed=True)[["count", "matched"]].sum()
    rows = sums.round(9).rename(columns={"count": "gold"})
    rows = rows.sort_values("gold", ascending=False, kind="stable").reset_index(names="item")
    return rows.assign(recall=100 * rows["matched"] / rows["gold"])


def _commonest(domain: Domain, spans: pd.DataFrame, top: int) -> pd.DataFrame:
    """The patterns with the greatest counts, each with its shortest example."""
    counts = spans.groupby("pattern", observed=True)["count"].sum().round(9).nlargest(top)
    chosen = spans[spans["pattern"].isin(counts.index)].sort_values(["width", "at"], kind="stable")
    shortest = chosen.drop_duplicates("pattern").set_index("pattern")
    examples = examples_of(shortest, domain.gold.trees, domain.corpus)
    rows = pd.DataFrame({"count": counts, "share": 100 * counts / spans["count"].sum()})
    return rows.join(examples).reset_index(names="item")


def examples_of(spans: pd.DataFrame, trees: Forest, corpus: Corpus) -> pd.DataFrame:
    ids = corpus.ids
    examples = [
        (ids[at], in_context(trees.tree(at).words, start, end))
        for at, start, end in spans[_SPAN].to_numpy(int).tolist()
    ]
    return pd.DataFrame(examples, spans.index, ["sentence", "example"])


def in_context(words: Sequence[str], start: int, end: int) -> str:
    """
    >>> in_context("a b c d e f".split(), 3, 5)
    'b c [d e] f'
    """
    before, after = words[max(start - _CONTEXT, 0) : start], words[end : end + _CONTEXT]
    span = words[start:end]
    span = span if len(span) <= _SHOWN else [*span[:5], "…", *span[-3:]]
    return " ".join([*before, f"[{' '.join(span)}]", *after])


def _by_length(domain: Domain, runs: Sequence[Run]) -> pd.DataFrame:
    lengths = domain.lengths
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


def _of_types(rows: pd.DataFrame, score: str) -> Table:
    """What would help most: on one domain with examples, and on several side by side."""
    system = ["system"] if rows["system"].nunique() > 1 else []
    caption = f"The {score} if each type of error were fixed, and the points that this gains."
    if rows["target"].nunique() == 1:
        counts = ["count", "per_1000_words", "brackets", "shared", "fixed_f1", "gain"]
        shown = rows.dropna(axis="columns", how="all").fillna({"sentence": "", "example": ""})
        columns = [*system, "type", *counts, "sentence", "example"]
        return Table(shown, columns, f"{caption} One misplaced phrase is one error.", name="type")
    gains = rows.groupby(["system", "type"], sort=False)["gain"]
    ranges = (gains.max() - gains.min()).map("{:.1f}".format).reset_index(name="fixed")
    rows = rows.assign(fixed=[*map("{:.1f} ({:+z.1f})".format, rows["fixed_f1"], rows["gain"])])
    rows = pd.concat([rows, ranges.assign(target="range of gains")])
    return Table(rows, [*system, "type", "fixed"], caption, across="target", name="type")


def _tables(result: Result) -> Iterator[Table]:
    def of_kind(kind: str) -> pd.DataFrame:
        rows = result.rows[result.rows["kind"] == kind]
        return rows.drop(columns=kind, errors="ignore").rename(columns={"item": kind})

    def scores(kind: str, columns: Sequence[str], caption: str) -> Table:
        return Table(of_kind(kind), [kind, *columns], caption, across="system", name=kind)

    def counts(kind: str, caption: str, *more: str) -> Table:
        columns = ["system", kind, *more, "count", "share", "example"]
        return Table(of_kind(kind), columns, caption, name=kind)

    if result.about:  # saved rows come without it, and the page has its own table of types
        yield _of_types(of_kind("type"), F1_NAMES[result.about["score"]])
        if not result.about["details"]:
            return
    yield scores("type", ["per_1000_words"], "Errors per 1,000 words.")
    caption = "Where all the systems agree against the gold."
    yield Table(of_kind("shared"), ["shared", "count", "share", "example"], caption, name="shared")
    yield scores("label", ["gold", "recall"], "Recall for every label.")
    yield scores("rule", ["gold", "recall"], "Recall for the commonest rules.")
    yield scores("pattern", ["gold", "recall"], "Recall for the commonest tag patterns.")
    yield counts("missed", "The gold spans that are missed most often.")
    yield counts("crossing", "The commonest predicted spans that cross a gold one.")
    yield counts("extra", "The commonest predicted spans that only add structure.")
    yield counts("mislabelled", "The commonest wrong labels on a right span.")
    yield scores("length", ["sentences", "sentence_f1"], "S-F1 by sentence length.")
    yield scores("width", ["gold", "f1"], "F1 by span width.")
    yield counts("only", "The gold spans that one system finds and the other misses.", "other")


ANALYSIS = Analysis(errors, _tables, "plot_errors", inputs=(*SCORED, "source"), surveyed=False)
