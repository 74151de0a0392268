"""How much of a target's labels, rules and words occur in a source."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

import corpora
from analysis.frames import require_at_least, signed
from analysis.measures.measure import Case, Frames, Measure, View
from analysis.scoring.inputs import WHOLE, CorpusLike, as_corpus, genres_of, spec_of
from analysis.scoring.rules import (
    LabelMap,
    is_foreign,
    map_signature,
    mapped_counts,
    read_label_map,
    symbols_of,
    written,
)
from analysis.scoring.unknowns import unknown_rates
from corpora import Corpus, InputError, ItemCounts, Reading, Sentence, Vocabulary
from corpora.trees.lists import is_tree
from corpora.trees.reading import resolved

FACTORS = ("label", "rule", "lexical_rule", "nonlexical_rule", "word")
SAMPLES = 5
_RATES = ["type_rate", "instance_rate", "unknown_type_rate", "unknown_token_rate"]
_KEYS = ["source", "target", "genre", "factor"]

Corpora = CorpusLike | Sequence[CorpusLike]


def overlap(
    sources: Corpora,
    targets: Corpora,
    *,
    by_genre: bool = False,
    equal_size: bool = False,
    map_labels: LabelMap = (),
    seed: int = 0,
    reading: Reading | None = None,
) -> pd.DataFrame:
    """A row per source, target, genre and factor, for the factors that both corpora can give.

    ``type_rate`` is the percentage of the target's distinct items that occur in the source, and
    ``instance_rate`` weights them by their counts. The ``word`` rows also have the unknown rates
    under the source's vocabulary. Of the instances of rules that the source lacks,
    ``foreign_share`` is the percentage that hold a label or tag which it never uses.

    Args:
        sources: What a parser learns from: one corpus or several, by default their training splits.
        targets: What it is tested on, by default the test splits.
        by_genre: Add rows for each genre of a target.
        equal_size: Sample each source down to the words of the smallest, five times.
        map_labels: Rename a label or tag in every corpus, as OLD=NEW, where guidelines differ.
        seed: Seeds those samples.
        reading: The options for reading corpora.
    """
    require_at_least(0, seed=seed)
    sources, targets = _checked(reading, sources, targets)
    if equal_size and len(sources) < 2:
        raise InputError("Sampling to an equal size needs at least two sources.")
    whole_sources = [
        corpora.count_items(each, default_split="train", reading=reading) for each in sources
    ]
    parts = [part for target in targets for part in _parts(target, by_genre, reading)]
    used = set().union(*map(symbols_of, [*whole_sources, *(counts for _, counts in parts)]))
    names = read_label_map(map_labels, used)
    parts = [(genre, mapped_counts(counts, names)) for genre, counts in parts]
    size = min(each.words.total() for each in whole_sources)
    rows, notes, warnings = [], [], []
    for source, whole in zip(sources, whole_sources, strict=True):
        sampled = equal_size and whole.words.total() > size
        for counts in (
            _samples(as_corpus(source, reading, "train"), size, seed) if sampled else [whole]
        ):
            counts, vocabulary = mapped_counts(counts, names), counts.vocabulary
            rows += [row for part in parts for row in _rows(counts, vocabulary, *part)]
        for target in (counts for genre, counts in parts if genre == WHOLE):
            warnings.append(corpora.warn_if_shared(whole, target))
            notes += _notes(whole, target)
    frame = _over_samples(pd.DataFrame(rows)) if equal_size else pd.DataFrame(rows)
    language = _languages([*whole_sources, *(counts for _, counts in parts)])
    frame = signed(
        frame,
        notes,
        language=language,
        map_labels=map_signature(names),
        **resolved(reading).signature(),
        **({"equal_size": size, "seed": seed} if equal_size else {}),
    )
    frame.attrs["warnings"] = [warning for warning in warnings if warning]
    return frame


def uncovered(
    sources: Corpora,
    targets: Corpora,
    *,
    top: int = 10,
    map_labels: LabelMap = (),
    reading: Reading | None = None,
) -> pd.DataFrame:
    """For each factor, the ``top`` most frequent items of ``targets`` that ``sources`` lack.

    Corpora, ``map_labels`` and ``reading`` are as for ``overlap``. ``share`` is the percentage of
    the factor's instances.
    """
    require_at_least(1, top=top)
    sources, targets = _checked(reading, sources, targets)
    target_counts = [corpora.count_items(each, reading=reading) for each in targets]
    counted = [
        corpora.count_items(each, default_split="train", reading=reading) for each in sources
    ]
    names = read_label_map(map_labels, set().union(*map(symbols_of, counted + target_counts)))
    rows, notes = [], []
    for source in (mapped_counts(each, names) for each in counted):
        for target in (mapped_counts(each, names) for each in target_counts):
            notes += _notes(source, target)
            tallies = _tallies(source, target)
            for factor in (f for f in ("word", "lexical_rule", "nonlexical_rule") if f in tallies):
                ((known, items),) = tallies[factor]
                lacking = sorted(
                    (-n, written(item)) for item, n in items.items() if not known[item]
                )
                rows += [
                    (source.name, target.name, factor, item, -n, -100 * n / items.total())
                    for n, item in lacking[:top]
                ]
    return signed(
        pd.DataFrame(rows, columns=_LACKING), notes, top=top, map_labels=map_signature(names)
    )


def _languages(counts: Sequence[ItemCounts]) -> str:
    return ",".join(dict.fromkeys(each.language.name for each in counts))


def _checked(reading: Reading | None, *sides: Corpora) -> list[list]:
    """Both sides as lists, so that one error can tell of every corpus that is not registered."""
    lists = []
    for side in sides:
        is_one = isinstance(side, str | PathLike | Corpus) or any(map(_is_sentence, side))
        listed: Any = [side] if is_one else side
        lists.append([spec_of(each, reading) for each in listed])
        names = [each.name if isinstance(each, Corpus) else str(each) for each in lists[-1]]
        if not names:
            raise InputError("Overlap needs at least one source and one target.")
        for name in (name for name, times in Counter(names).items() if times > 1):
            raise InputError(f"Two sources or two targets are called {name}. Give each once.")
    corpora.check_corpora(each for listed in lists for each in listed)
    return lists


def _is_sentence(item: Any) -> bool:
    """Whether a list with this item is one corpus. Sentences in a list of lists are several."""
    if isinstance(item, str):
        return is_tree(item) or (" " in item and not os.access(item, os.F_OK))
    is_tokens = isinstance(item, list | tuple) and all(
        isinstance(w, str) and " " not in w for w in item
    )
    return is_tokens or isinstance(item, Sentence) or is_tree(item)


def _parts(
    target: str | Corpus, by_genre: bool, reading: Reading | None
) -> Iterator[tuple[str, ItemCounts]]:
    if not by_genre:
        yield WHOLE, corpora.count_items(target, reading=reading)
        return
    corpus = as_corpus(target, reading)
    yield WHOLE, corpora.count_items(corpus)
    for genre in genres_of(corpus):
        yield genre, corpora.count_items(corpus.of_genres([genre]))


def _samples(corpus: Corpus, words: int, seed: int) -> Iterator[ItemCounts]:
    """Counts of random sentences, drawn without replacement until they hold so many words."""
    lengths = np.array([len(sentence.words) for sentence in corpus])
    generator = np.random.default_rng(seed)
    for _ in range(SAMPLES):
        order = generator.permutation(len(corpus))
        chosen = order[: np.searchsorted(np.cumsum(lengths[order]), words) + 1]
        sample = tuple(corpus.sentences[index] for index in chosen)
        yield corpora.count_items(replace(corpus, sentences=sample))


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


def _rows(
    source: ItemCounts, vocabulary: Vocabulary, genre: str, target: ItemCounts
) -> Iterator[dict]:
    symbols = symbols_of(source)
    for factor, pairs in _tallies(source, target).items():
        covered = [n for known, items in pairs for item, n in items.items() if item in known]
        types = sum(len(items) for _, items in pairs)
        instances = sum(items.total() for _, items in pairs)
        rules = (rule for _, items in pairs for rule in items.items() if "rule" in factor)
        foreign, new = (
            sum(n for rule, n in rules if is_foreign(rule, symbols)),
            instances - sum(covered),
        )
        yield {
            **dict(zip(_KEYS, (source.name, target.name, genre, factor), strict=True)),
            "type_rate": 100 * len(covered) / types,
            "instance_rate": 100 * sum(covered) / instances,
            "types": types,
            "instances": instances,
            "source_words": source.words.total(),
            "foreign_share": 100 * foreign / new if new and "rule" in factor else np.nan,
            **(unknown_rates(target.words, vocabulary) if factor == "word" else {}),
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
        f"labelled, tagged trees for every sentence of {side.name} (a treebank, or for raw "
        "captions 'analysis annotate')"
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


def _command(uncovered: int = 0, **options: Any) -> Frames:
    """
    Args:
        uncovered: List so many of the most frequent words and rules that a source lacks.
    """
    try:
        rows = overlap(**options)
    except corpora.UnknownCorpusError as error:
        example = "analysis overlap --source sample/captions --target sample --by-genre"
        message = f"{error}\nTo try the command on the bundled sample:\n    {example}"
        raise InputError(message) from None
    sides = options["sources"], options["targets"]
    if not uncovered:
        return {"rows": rows}
    return {
        "rows": rows,
        "uncovered": _uncovered(
            *sides,
            top=uncovered,
            **{k: options[k] for k in options.keys() & {"map_labels", "reading"}},
        ),
    }


def _study(case: Case) -> Frames:
    rates = overlap(case.source, case.target, by_genre=case.by_genre, reading=case.reading)
    lacking = uncovered(case.source, case.target, reading=case.reading).query(
        "factor != 'lexical_rule'"
    )
    return {"overlap": rates, "uncovered": lacking}


_uncovered = uncovered  # The command's option hides the function's name.
_LACKING = ["source", "target", "factor", "item", "count", "share"]
_SAVED = ["source", "source_role", "target", "genre", "domain", "factor", *_RATES[:2], "types"]
_SAVED += ["instances", "source_words"]
MEASURE = Measure(
    overlap,
    [
        View([*_KEYS, *_RATES[:2]]),
        View([*_KEYS[:3], *_RATES[2:]], where={"factor": "word"}),
        View(
            [*_KEYS, "foreign_share"],
            where={"factor": ["lexical_rule", "nonlexical_rule"]},
            defined="foreign_share",
            caption="Of the new rules, the % that hold a label or tag which the source never uses.",
        ),
        View(_LACKING, of="uncovered"),
    ],
    plot="plot_overlap",
    command=_command,
    per="source",
    study=_study,
    saved={"overlap": [*_SAVED, *_RATES[2:], "foreign_share"], "uncovered": _LACKING},
)
