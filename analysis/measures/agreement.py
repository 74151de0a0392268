"""How alike parsers are: self-F1 between seeds, and F1 between systems."""

from collections.abc import Iterable, Sequence
from itertools import combinations, combinations_with_replacement, product

import numpy as np
import pandas as pd

from analysis.frames import require_at_least
from analysis.measures.measure import Case, Frames, Measure, View
from analysis.measures.scores import system_runs
from analysis.scoring.brackets import Brackets
from analysis.scoring.conventions import CONVENTIONS
from analysis.scoring.counts import f1
from analysis.scoring.inputs import CorpusLike, read_test_set, text_of
from analysis.scoring.runs import Run
from analysis.scoring.systems import Predictions, name_runs
from corpora import InputError, Reading

# The other conventions either are not symmetric or reward the root, which everyone has.
_CONVENTION = "no-root"


def agreement(
    predictions: Predictions,
    *,
    input: CorpusLike | None = None,
    baselines: str | Sequence[str] = (),
    min_length: int | None = None,
    max_length: int | None = None,
    seed: int = 0,
    labelled: bool = False,
    reading: Reading | None = None,
) -> pd.DataFrame:
    """A row per pair of systems, with the S-F1 of one against the other. It needs no gold trees.

    ``agreement`` is the mean over ``pairs`` of runs, and ``identical`` the percentage of sentences
    with the same spans. Where ``first`` and ``second`` are one system, that is its self-F1.
    A failed parse agrees with nothing. ``labelled`` and ``reading`` are as for ``evaluate``.

    Args:
        predictions: As for ``evaluate``.
        input: The sentences that were parsed; by default the words of the first prediction.
        baselines: Trees that need no parser: left, right or random.
        min_length: Compare no sentence with fewer words.
        max_length: Compare no sentence with more words.
        seed: Seeds the random baseline.
    """
    require_at_least(0, seed=seed)
    runs = name_runs(predictions)
    text = text_of(input, runs, reading)
    test_set = read_test_set(
        text,
        runs,
        _CONVENTION,
        min_length,
        max_length,
        labelled=labelled,
        reading=reading,
        scored=False,
    )
    systems = system_runs(test_set, baselines, seed)
    if "oracle" in systems.keys() - test_set.runs.keys():
        raise InputError("The oracle needs gold trees, which agreement does not use.")
    if sum(map(len, systems.values())) < 2:
        raise InputError("Agreement needs two runs. Give a second --pred, or a --baseline.")
    spans = systems
    found = {}
    for one, other in combinations_with_replacement(spans, 2):
        pairs = combinations(spans[one], 2) if one == other else product(spans[one], spans[other])
        found[one, other] = found[other, one] = agree(pairs)
    rows = [
        {"first": one, "second": other, "target": test_set.target, **found[one, other]}
        | {"sentences": len(test_set.corpus)}
        | {"note": "" if found[one, other]["pairs"] else "A system with one run has no self-F1."}
        for one, other in product(spans, spans)
    ]
    is_random = "random" in systems.keys() - test_set.runs.keys()
    return test_set.signed(pd.DataFrame(rows), seed=seed if is_random else None)


def spans_of(brackets: Brackets) -> Brackets:
    """The spans of a run that count for agreement."""
    return CONVENTIONS[_CONVENTION].counted(CONVENTIONS[_CONVENTION].predicted(brackets))


def agree(pairs: Iterable[tuple[Run, Run]]) -> dict[str, float]:
    """The mean agreement of some pairs of runs, and its deviation over them."""
    scores = []
    for first, second in pairs:
        one, other = spans_of(first.brackets), spans_of(second.brackets)
        sizes = one.per_sentence() + other.per_sentence() + (first.failed | second.failed)
        each = f1(one.per_sentence(one.are_among(other)), sizes)[first.scored & second.scored]
        scores.append([100 * each.mean(), 100 * np.mean(each == 1)])
    frame = pd.DataFrame(scores, columns=["agreement", "identical"], dtype=float)
    return {**frame.mean(), "agreement_sd": frame["agreement"].std(), "pairs": len(frame)}


def _study(case: Case) -> Frames:
    return {
        "agreement": agreement(
            case.predictions, input=case.target, baselines="right", reading=case.reading
        )
    }


_CAPTION = "S-F1 between systems. The diagonal is self-F1, between the seeds of one."
MEASURE = Measure(
    agreement,
    [View(["system", "agreement"], across="second", renamed={"first": "system"}, caption=_CAPTION)],
    plot="plot_agreement",
    per="target",
    study=_study,
)
