"""What predicts a parser's score across domains?"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from analysis.frames import derived, signed
from analysis.measures.evaluation import score_rows
from analysis.measures.overlaps import FACTORS, overlap
from analysis.scoring.inputs import WHOLE, CorpusLike, Run, Trial, as_corpus, prepare
from analysis.scoring.unknowns import VocabularyLike, stated_vocabulary, unknown_tokens
from analysis.stats.resampling import require_at_least
from analysis.stats.spearman import Correlation, spearman
from corpora import InputError, Vocabulary

RATES = tuple(f"{factor}_{level}_rate" for factor in FACTORS for level in ("type", "instance"))
PREDICTORS = (*RATES, "unknown_token_rate", "mean_length")


def domain_table(
    source: CorpusLike,
    targets: Sequence[tuple[CorpusLike, Run | Sequence[Run]]],
    *,
    by_genre: bool = False,
    vocabulary: VocabularyLike | None = None,
    convention: str = "paper",
) -> pd.DataFrame:
    """A row per domain with one system's S-F1 and what may predict it: the input of ``correlate``.

    ``targets`` pairs each gold corpus with the system's run, or runs, on it. With ``by_genre`` a
    target's genres take its place. Unknown tokens are counted under ``vocabulary``, by default
    the source's.
    """
    if not targets:
        raise InputError("There is no domain. Give at least one gold corpus with its predictions.")
    golds = [as_corpus(gold) for gold, _ in targets]
    rates = overlap(source, golds, by_genre=by_genre)
    known, described = stated_vocabulary(source if vocabulary is None else vocabulary, source)
    notes, frames = rates.attrs["notes"], []
    for gold, (_, runs) in zip(golds, targets, strict=True):
        trial = prepare(gold, {"system": runs}, convention)
        rows = with_unknown_rates(score_rows(trial, (), by_genre=by_genre), trial, known)
        frames.append(rows if len(rows) == 1 else rows[rows["genre"] != WHOLE])
        notes += trial.notes
    table = with_overlap_rates(pd.concat(frames), rates)
    table.insert(0, "domain", domain_labels(table))
    columns = ["domain", "target", "genre", "sentences", "sentence_f1", "sentence_f1_sd"]
    return signed(
        table[[*columns, *PREDICTORS]],
        notes,
        convention=convention,
        source=rates["source"].iloc[0],
        vocabulary=described,
    )


def correlate(
    table: pd.DataFrame,
    *,
    score: str = "sentence_f1",
    factors: Sequence[str] | None = None,
    control: str = "mean_length",
    seed: int = 0,
) -> pd.DataFrame:
    """Spearman's ρ between a score and each factor, over a table with a row per domain.

    The ``partial_`` columns have ``control`` partialled out. ``factors`` are by default the overlap
    rates, the unknown-token rate and the mean length, as far as the table has them.
    """
    require_at_least(0, seed=seed)
    usual = {*PREDICTORS, score, control, f"{score}_sd", "sentences"}
    unused = [] if factors else [str(c) for c in table.select_dtypes("number") if c not in usual]
    factors = factors or [name for name in PREDICTORS if name in table and name != score]
    if not factors:
        raise InputError(
            f"The table has none of the usual factors. Name some of its columns "
            f"({', '.join(map(str, table.columns))}) with --factor."
        )
    scores = _numbers(table, score)
    controls = _numbers(table, control) if control in table or control != "mean_length" else None
    rows = []
    for factor in factors:
        values = _numbers(table, factor)
        plain = asdict(spearman(values, scores, seed=seed))
        if controls is None:
            partial = Correlation(0, note=f"the table has no column {control}.")
        elif factor == control:
            partial = Correlation(0, note=f"{control} cannot be partialled out of itself.")
        else:
            partial = spearman(values, scores, control=controls, seed=seed)
        reason = plain.pop("note")
        if partial.note and partial.note != reason:
            reason += f" Partial: {partial.note}"
        shown = ("rho", "p_value", "t_p_value", "low", "high")
        partials = {f"partial_{name}": getattr(partial, name) for name in shown}
        columns = {"factor": factor, "score": score, "control": control}
        rows.append({**columns, **plain, **partials, "note": reason.strip()})
    frame = derived(pd.DataFrame(rows), table, score=score, control=control, seed=seed)
    if unused:
        frame.attrs["notes"].append(f"Not used: {', '.join(unused)}. Name factors with --factor.")
    return frame


def with_unknown_rates(
    scores: pd.DataFrame, trial: Trial, vocabulary: Vocabulary | None
) -> pd.DataFrame:
    """Rows of scores, each with the unknown-token rate of the sentences that it scores."""
    if vocabulary is None:
        return scores.assign(unknown_token_rate=np.nan)
    unknown, lengths = unknown_tokens(trial.sentences, vocabulary), trial.gold.lengths
    rates: Mapping[str, float] = {
        genre: 100 * unknown[mask].sum() / lengths[mask].sum() for genre, mask in trial.genres(True)
    }
    return scores.assign(unknown_token_rate=scores["genre"].map(rates))


def with_overlap_rates(scores: pd.DataFrame, rates: pd.DataFrame) -> pd.DataFrame:
    """Rows of scores, each with the ``RATES`` of its target and genre from one source's overlap."""
    keys = ["target", "genre"]
    wide = rates.pivot(index=keys, columns="factor", values=["type_rate", "instance_rate"])
    wide.columns = [f"{factor}_{level}" for level, factor in wide.columns]
    return scores.merge(wide.reindex(columns=RATES).reset_index(), on=keys, how="left")


def domain_labels(rows: pd.DataFrame) -> pd.Series:
    """A short label for each target and genre: the genre's name alone, where that is unique."""
    short = rows["genre"].where(rows["genre"] != WHOLE, rows["target"])
    clashes = short.duplicated(keep=False) & (rows["genre"] != WHOLE)
    return short.mask(clashes, rows["target"] + "/" + rows["genre"])


def _numbers(table: pd.DataFrame, column: str) -> np.ndarray:
    if column not in table:
        names = ", ".join(map(str, table.columns))
        raise InputError(f"The table has no column {column!r}. Its columns are {names}.")
    values = pd.to_numeric(table[column], errors="coerce").to_numpy(float)
    for row in np.flatnonzero(~np.isfinite(values) & table[column].notna().to_numpy()):
        raise InputError(
            f"Row {row + 1} of the table has {table[column].iloc[row]!r} as its {column}. "
            "Give a number, or leave the cell empty."
        )
    return values
