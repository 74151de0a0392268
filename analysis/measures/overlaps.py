"""How much of a target's labels, rules and words occur in a source."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd
from typer import Option

import corpora
from analysis.measures.errors import examples_of
from analysis.options import ByGenre, MapLabels
from analysis.result import Analysis, Result, Table, records, require_at_least
from analysis.scoring.experiment import WHOLE, Domain, Experiment, genres_of
from analysis.scoring.guidelines import CAUTION, COLUMNS, Guidelines
from analysis.scoring.rules import Renaming, is_foreign, symbols_of, written
from analysis.scoring.source import sampled
from analysis.scoring.texts import Text
from corpora import Corpus, InputError, ItemCounts
from corpora.trees.reading import resolved

FACTORS = ("label", "rule", "lexical_rule", "nonlexical_rule", "word")
SAMPLES, _QUICK = 5, 50_000
LACKING = ["source", "target", "factor", "item", "count", "share"]
_RATES = ["type_rate", "instance_rate", "unknown_type_rate", "unknown_token_rate"]
_KEYS = ["source", "target", "genre", "factor"]


class _Part(NamedTuple):
    target: str
    genre: str
    counts: ItemCounts


def overlap(
    experiment: Experiment,
    by_genre: ByGenre = False,
    equal_size: Annotated[
        bool, Option("--equal-size", help="Sample each source down to the smallest, five times.")
    ] = False,
    map_labels: MapLabels = None,
    uncovered: Annotated[
        int, Option(help="List so many of the most frequent words and rules that a source lacks.")
    ] = 0,
    guidelines: Annotated[
        int | None,
        Option(
            help="List so many constructions that the target brackets otherwise than the source; "
            f"by default 5, if neither has over {_QUICK:,} sentences."
        ),
    ] = None,
) -> Result:
    require_at_least(0, uncovered=uncovered, guidelines=guidelines)
    if equal_size and len(experiment.sources) < 2:
        raise InputError("Sampling to an equal size needs at least two sources.")
    sources = [each.counts for each in experiment.sources]
    parts = [part for domain in experiment.domains for part in _parts(domain, by_genre)]
    counted = [*sources, *(part.counts for part in parts)]
    names = Renaming(map_labels)
    names.check(set().union(*map(symbols_of, counted)))
    parts = [part._replace(counts=names.counts(part.counts)) for part in parts]
    size = min(each.words.total() for each in sources)
    rows, notes, warnings = [], [], []
    lacking: list[tuple] = []
    conflicts: list[pd.DataFrame] = []
    for text, source in zip(experiment.sources, sources, strict=True):
        is_sampled = equal_size and source.words.total() > size
        for sample in _samples(text.corpus, size, experiment.seed) if is_sampled else [source]:
            mapped = names.counts(sample)
            rows += [row for part in parts for row in _rows(mapped, part)]
        for part in (part for part in parts if part.genre == WHOLE):
            warnings.append(corpora.warn_if_shared(source, part.counts))
            notes += _notes(source, part.counts)
            if uncovered:
                lacking += _lacking(names.counts(source), part, uncovered)
        for domain in experiment.domains:
            is_quick = max(source.sentences, domain.text.counts.sentences) <= _QUICK
            if top := (5 if is_quick else 0) if guidelines is None else guidelines:
                conflicts += _conflicts(text, domain, names, top)
    frames = {"rows": _over_samples(pd.DataFrame(rows)) if equal_size else pd.DataFrame(rows)}
    if uncovered:
        frames["uncovered"] = pd.DataFrame(lacking, columns=LACKING)
    if conflicts:
        frames["guidelines"] = pd.concat(conflicts, ignore_index=True)
        notes.append(CAUTION)
    settings = {
        "language": ",".join(dict.fromkeys(each.language.name for each in counted)),
        "map_labels": names.signature,
        **resolved(experiment.scoring.reading).signature(),
        **({"equal_size": size, "seed": experiment.seed} if equal_size else {}),
    }
    about = {
        "warnings": [each for each in warnings if each],
        "guidelines": records(frames["guidelines"]) if conflicts else [],
    }
    return Result(frames, settings, notes, about)


def _parts(domain: Domain, by_genre: bool) -> Iterator[_Part]:
    genres = genres_of(domain.text.corpus) if by_genre else ()
    name = domain.title or domain.text.counts.name
    yield _Part(name, WHOLE, domain.text.counts)
    for genre in genres:
        yield _Part(name, genre, corpora.count_items(domain.text.corpus.of_genres([genre])))


def _conflicts(source: Text, domain: Domain, names: Renaming, top: int) -> list[pd.DataFrame]:
    """The commonest constructions that a domain brackets otherwise, after a row for all of them."""
    if "nonlexical_rule" not in _tallies(source.counts, domain.text.counts):
        return []
    corpus = domain.text.corpus
    known, trees = names.trees(sampled(source.corpus.forest)), names.trees(corpus.forest)
    sides, constructions, _ = Guidelines(known).conflicts(trees)
    rows = constructions.head(top).set_index("target_form", drop=False)
    sides = sides.assign(length=trees.lengths[sides["at"]]).sort_values("length", kind="stable")
    shortest = sides.drop_duplicates("construction").set_index("construction").loc[rows.index]
    rows = rows.join(examples_of(shortest, trees, corpus))
    total = pd.DataFrame([{"target_form": WHOLE, "count": constructions["count"].sum()}])
    rows = pd.concat([total, rows], ignore_index=True).astype(dict.fromkeys(COLUMNS[2:], "Int64"))
    place = {"source": source.counts.name, "target": domain.title or corpus.name}
    return [rows.assign(**place, share=100 * rows["count"] / len(trees.labels))]


def _lacking(source: ItemCounts, part: _Part, top: int) -> Iterator[tuple]:
    """For each factor, the most frequent items that the source lacks."""
    tallies = _tallies(source, part.counts)
    for factor in ("word", "lexical_rule", "nonlexical_rule"):
        for known, items in tallies.get(factor, ()):
            new = (item for item in items if not known[item] and not _is_mark(factor, item))
            lacking = sorted((-items[item], written(item)) for item in new)
            for n, item in lacking[:top]:
                yield source.name, part.target, factor, item, -n, -100 * n / items.total()


def _is_mark(factor: str, item: Any) -> bool:
    """A mark is a word only where it has a word's tag, so a source that has it seems to lack it."""
    word = item[1] if factor == "lexical_rule" else item
    return factor != "nonlexical_rule" and not any(map(str.isalnum, word))


def _samples(corpus: Corpus, words: int, seed: int) -> Iterator[ItemCounts]:
    """Counts of random sentences, drawn without replacement until they hold so many words."""
    lengths = np.array([len(sentence.words) for sentence in corpus])
    generator = np.random.default_rng(seed)
    for _ in range(SAMPLES):
        order = generator.permutation(len(corpus))
        chosen = order[: np.searchsorted(np.cumsum(lengths[order]), words) + 1]
        yield corpora.count_items(corpus.take(chosen))


def _tallies(source: ItemCounts, target: ItemCounts) -> dict[str, list[tuple[Counter, Counter]]]:
    """For each comparable factor, the source's and target's counts of each kind of item."""
    same_tags = source.tagset == target.tagset
    lexical = (source.lexical_rules, target.lexical_rules) if same_tags else (None, None)
    nonlexical = (source.nonlexical_rules, target.nonlexical_rules) if same_tags else (None, None)
    kinds: dict[str, list] = {
        "label": [(source.labels, target.labels)],
        "rule": [lexical, nonlexical],
        "lexical_rule": [lexical],
        "nonlexical_rule": [nonlexical],
        "word": [(source.words, target.words)],
    }
    return {
        factor: pairs
        for factor, pairs in kinds.items()
        if all(known is not None and items for known, items in pairs)
    }


def _rows(source: ItemCounts, part: _Part) -> Iterator[dict]:
    symbols, target = symbols_of(source), part.counts
    for factor, pairs in _tallies(source, target).items():
        covered = [n for known, items in pairs for item, n in items.items() if item in known]
        types = sum(len(items) for _, items in pairs)
        instances = sum(items.total() for _, items in pairs)
        rules = (rule for _, items in pairs for rule in items.items() if "rule" in factor)
        foreign = sum(n for rule, n in rules if is_foreign(rule, symbols))
        new = instances - sum(covered)
        yield {
            **dict(zip(_KEYS, (source.name, part.target, part.genre, factor), strict=True)),
            "type_rate": 100 * len(covered) / types,
            "instance_rate": 100 * sum(covered) / instances,
            "types": types,
            "instances": instances,
            "source_words": source.words.total(),
            "foreign_share": 100 * foreign / new if new and "rule" in factor else np.nan,
            **(_unknown_rates(source, target) if factor == "word" else {}),
        }


def _unknown_rates(source: ItemCounts, target: ItemCounts) -> dict[str, float]:
    """The percentages of a target's types and tokens outside the source's vocabulary."""
    known = source.vocabulary.index
    unknown = [n for word, n in target.words.items() if not known.get(word)]
    return {
        "unknown_type_rate": 100 * len(unknown) / len(target.words),
        "unknown_token_rate": 100 * sum(unknown) / target.words.total(),
    }


def _over_samples(rows: pd.DataFrame) -> pd.DataFrame:
    groups = rows.groupby([*_KEYS, "types", "instances"], sort=False)
    return (
        groups.mean()
        .join(groups[_RATES].std().add_suffix("_sd"))
        .reset_index()[[*rows.columns, *(f"{rate}_sd" for rate in _RATES)]]
    )


def _notes(source: ItemCounts, target: ItemCounts) -> list[str]:
    """The corpora's own notes, and what the factors that have no row would need."""
    notes = [*source.notes, *target.notes]
    absent = [factor for factor in FACTORS if factor not in _tallies(source, target)]
    if not absent:
        return notes
    needs = [
        f"labelled, tagged trees for every sentence of {side.name} (a treebank; --fetch or "
        "'analysis annotate' parses a registered corpus)"
        for side in (source, target)
        if not side.nonlexical_rules
    ]
    if source.tagset != target.tagset:
        needs.append(f"one tag set, not {source.tagset} and {target.tagset}")
    pair = f"{source.name} and {target.name}"
    return [
        *notes,
        f"{pair} give no rows for {', '.join(absent)}. These need {' and '.join(needs)}.",
    ]


def _tables(result: Result) -> Iterator[Table]:
    rows = result.rows
    yield Table(rows, [*_KEYS, "type_rate", "instance_rate"])
    yield Table(rows[rows["factor"] == "word"], [*_KEYS[:3], *_RATES[2:]])
    yield Table(
        rows[rows["factor"] != "rule"].dropna(subset="foreign_share"),
        [*_KEYS, "foreign_share"],
        "Of the new rules, the % that hold a label or tag which the source never uses.",
    )
    if "guidelines" in result.frames:
        listed = result.frames["guidelines"].astype(object).fillna("")
        sources = ["source"] if listed["source"].nunique() > 1 else []
        caption = "What the target brackets otherwise than the source, with its % of all phrases."
        yield Table(listed, [*sources, *COLUMNS, "share", "example"], caption)
    if "uncovered" in result.frames:
        yield Table(result.frames["uncovered"], LACKING)


ANALYSIS = Analysis(
    overlap, _tables, "plot_overlap", inputs=("source", "target", "fetch", "seed"), surveyed=False
)
