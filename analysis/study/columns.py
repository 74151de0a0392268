"""The columns of a study's tables. Within a format version, columns are only ever added."""

from collections.abc import Sequence

from analysis.measures import MEASURES
from analysis.measures.correlation import PREDICTORS
from analysis.measures.measure import LABELS, load_measure
from analysis.stats.spearman import COLUMNS as RHO

_WORD_KINDS = ("pretrained", "learned", "random", "unknown")

# fmt: off
_OWN: dict[str, list[str]] = {
    "systems": [
        "system", "role", "model", "grounded", "transferable", "corpus", "seeds", "adapted_from",
        "encoder", "supervised", "preset", "priors", "punctuation",
    ],
    "targets": [
        "target", "genre", "domain", "sentences", "mean_length", "has_trees", "correlated", "job",
        "labels", "language", "fingerprint",
    ],
    "published": ["system", "target", "perm", "sentence_f1"],
    "coverage": [
        "system", "target", "embeddings", "default",
        *(f"{kind}_{unit}" for unit in ("types", "tokens") for kind in _WORD_KINDS),
        "unknown_type_rate", "unknown_token_rate", "job",
    ],
    "domains": [
        "source", "system", "role", "domain", "target", "genre", "correlated", "sentences",
        "sentence_f1", "sentence_f1_sd", *PREDICTORS, "vocabulary",
    ],
    "correlations": [
        "source", "system", "role", "factor", *RHO, "partial_rho", "partial_p_value",
        "partial_t_p_value", "partial_low", "partial_high", "note",
    ],
    "corpus_stats": ["target", "genre", "split", "sentences", "tokens", "mean_length", "job"],
    "training": [
        "system", "corpus", "seed", "epoch", "seconds", "train_loss", "dev_perplexity",
        "recall_at_1", "recall_at_10", "chance_at_10", "job", "dev_loss", "partial",
    ],
    "monitor": ["system", "corpus", "seed", "updates", "sentence_f1", "corpus_f1", LABELS, "job"],
    "provenance": [
        "job", "kind", "label", "status", "error", "seconds", "finished", "version", "inputs",
    ],
}
# fmt: on


def study_columns(labels: Sequence[str]) -> dict[str, list[str]]:
    """The study's own tables and those that measures declare, with a column for each label."""
    spelled = {LABELS + end: [label + end for label in labels] for end in ("", "_sd")}
    saved = {t: [*c, "job"] for name in MEASURES for t, c in load_measure(name).saved.items()}
    return {
        table: [each for column in columns for each in spelled.get(column, [column])]
        for table, columns in (_OWN | saved).items()
    }
