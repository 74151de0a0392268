"""The S-F1 to expect on text with no gold trees, from a reference parser's span probabilities."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.measures.agreement import spans_of
from analysis.measures.forecasting.calibration import CONVENTION, Calibration, Chances, shipped
from analysis.measures.forecasting.correcting import FEWEST_TREES, corrected, trees_for
from analysis.scoring.brackets import Brackets
from analysis.scoring.conventions import CONVENTIONS
from analysis.scoring.counts import f1
from analysis.scoring.experiment import WHOLE, Domain
from corpora import Corpus, Tree, Vocabulary

#: From so many points of headroom, a forecast would be far too low, and only its bound is given.
_NOTABLE_HEADROOM = 5


class Reference(NamedTuple):
    """A parser's ``span_probabilities`` for the sentences, its vocabulary and its fingerprint."""

    tables: Sequence[NDArray]
    vocabulary: Vocabulary
    fingerprint: str


def forecast_rows(
    domain: Domain, reference: Reference, known: Corpus | None = None, by_genre: bool = False
) -> tuple[pd.DataFrame, list[str]]:
    """The rows of ``forecast``, and its warnings. ``known`` has the gold trees to calibrate on.

    If the domain has gold trees, they give the true score and nothing else.
    """
    calibration, sentences, systems = shipped()[0], domain.corpus.sentences, domain.systems
    chances = Chances(sentences, reference.tables)
    strangeness = chances.strangeness(reference.vocabulary)
    trees = trees_for(sentences, known) if known else [None] * len(sentences)
    brackets = {name: [run.brackets for run in runs] for name, runs in systems.items()}
    evidence = {name: [*map(chances.evidence, runs)] for name, runs in brackets.items()}
    given = {name: _known_f1(trees, runs) for name, runs in brackets.items()}
    gold = domain.gold.brackets
    true = {name: f1_of(gold, runs) for name, runs in brackets.items() if len(gold)}
    scored = {name: np.all([r.scored for r in runs], axis=0) for name, runs in systems.items()}
    frames, warnings = [], []
    for genre, mask in domain.genres(by_genre).items():
        unlike = calibration.unlike(strangeness[mask])
        if reference.fingerprint != calibration.reference:
            unlike = "the reference is not the bundled one"
        rows = pd.DataFrame(
            {"system": name, "target": domain.name, "genre": genre}
            | _row(name, calibration, [run[own] for run in runs], given[name][own], not unlike)
            | ({"true_sentence_f1": true[name][own].mean()} if true else {})
            for name, runs in evidence.items()
            if (own := mask & scored[name]).any()
        )
        if unlike:
            place = domain.name if genre == WHOLE else f"{genre} in {domain.name}"
            result = (
                "The forecast rests on the given gold trees."
                if rows["gold_trees"].any()
                else f"There is no forecast. Give gold trees for {FEWEST_TREES} or more of its "
                "sentences with --calibrate."
            )
            warnings.append(f"The calibration does not hold for {place}: {unlike}. {result}")
        # A system with only a bound has no rank, and stands where its bound puts it.
        rank = rows["sentence_f1"].rank(ascending=False, method="min").astype("Int64")
        order = rows["sentence_f1"].fillna(rows["low"]).sort_values(ascending=False, kind="stable")
        rows = rows.assign(rank=rank, reliable=not unlike)
        frames.append(rows.loc[order.index])
    return pd.concat(frames, ignore_index=True), warnings


def _row(
    name: str, calibration: Calibration, runs: list[pd.DataFrame], known: NDArray, trusted: bool
) -> dict[str, Any]:
    evidence = pd.DataFrame(np.mean(runs, axis=0), columns=runs[0].columns)
    means, trees, note = evidence.mean(), int(np.isfinite(known).sum()), ""
    deviation = pd.Series([calibration.forecast(run).mean() for run in runs]).std()
    if trees >= min(FEWEST_TREES, len(known)):
        bounds = corrected(calibration, evidence, known, trusted=trusted)
    elif trusted:
        trees, bounds = 0, calibration.interval(means, len(evidence))
        if calibration.headroom(means) >= _NOTABLE_HEADROOM:
            bounds, deviation = (np.nan, bounds[1], 100.0), np.nan
            note = (
                f"{name} is beyond what the reference can judge, so it has only a lower bound. "
                f"For a figure, give {FEWEST_TREES} or more gold trees to --calibrate."
            )
    else:
        trees, bounds = 0, (np.nan, 0.0, 100.0)
        note = "A text outside the calibration has no forecast."
    return dict(zip(("sentence_f1", "low", "high"), bounds, strict=True)) | {
        "sentence_f1_sd": deviation if trusted else np.nan,
        "uncalibrated": means["expected"],
        "seeds": len(runs),
        "sentences": len(evidence),
        "gold_trees": trees,
        "note": note,
    }


def f1_of(gold: Brackets, runs: Sequence[Brackets]) -> NDArray:
    """Each sentence's F1 in percent, averaged over a system's seeds."""
    convention, scores = CONVENTIONS[CONVENTION], []
    wanted = convention.counted(convention.gold(gold))
    for run in runs:
        own, failed = spans_of(run), run.per_sentence() == 0
        sizes = own.per_sentence() + wanted.per_sentence() + failed
        scores.append(f1(own.per_sentence(own.are_matched(wanted)), sizes))
    return 100 * np.mean(scores, axis=0)


def _known_f1(trees: Sequence[Tree | None], runs: Sequence[Brackets]) -> NDArray:
    """Each sentence's F1 against the tree that was given for it, and NaN where none was."""
    found, has_tree = np.full(len(trees), np.nan), np.array([tree is not None for tree in trees])
    if has_tree.any():
        gold = Brackets.from_trees([tree for tree in trees if tree])
        found[has_tree] = f1_of(gold, [run.of_sentences(has_tree) for run in runs])
    return found
