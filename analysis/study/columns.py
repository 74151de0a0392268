"""The columns of a study's tables. Within a format version, columns are only ever added."""

from analysis.measures.correlation import PREDICTORS
from analysis.scoring.counts import SCORES

_CELL = ["system", "target", "embeddings", "default"]
_RHO = ["points", "rho", "p_value", "p_method", "t_p_value", "low", "high"]
_WORD_KINDS = ("pretrained", "learned", "random", "unknown")
_UNKNOWN = ["unknown_type_rate", "unknown_token_rate"]

# fmt: off
COLUMNS: dict[str, list[str]] = {
    "systems": ["system", "role", "model", "grounded", "transferable", "corpus", "seeds"],
    "targets": [
        "target", "genre", "domain", "sentences", "mean_length", "has_trees", "correlated", "job",
    ],
    "scores": [
        *_CELL, "role", "genre", "domain", "perm", *SCORES, *(f"{score}_sd" for score in SCORES),
        "seeds", "sentences", "mean_length", "train_mean_length", "unknown_token_rate",
        "vocabulary", "sentence_f1_shuffle_sd", "sentence_f1_expected", "p_value", "alone",
        "published_sentence_f1", "note", "job",
    ],
    "published": ["system", "target", "perm", "sentence_f1"],
    "runs": [*_CELL, "genre", "seed", *SCORES, "job"],
    "overlap": [
        "source", "source_role", "target", "genre", "domain", "factor", "type_rate",
        "instance_rate", "types", "instances", "source_words", *_UNKNOWN, "job",
    ],
    "uncovered": ["source", "target", "factor", "item", "count", "share", "job"],
    "coverage": [
        *_CELL, *(f"{kind}_{unit}" for unit in ("types", "tokens") for kind in _WORD_KINDS),
        *_UNKNOWN, "job",
    ],
    "buckets": [
        "system", "target", "binning", "vocabulary", "lengths", "min_length", "max_length",
        "mean_length", "unknown", "sentences", "recognised", "missed", "ratio", "note", "job",
    ],
    "bucket_correlations": ["system", "target", "unknown", *_RHO, "note", "job"],
    "domains": [
        "source", "system", "role", "domain", "target", "genre", "correlated", "sentences",
        "sentence_f1", "sentence_f1_sd", *PREDICTORS, "vocabulary",
    ],
    "correlations": [
        "source", "system", "role", "factor", *_RHO, "partial_rho", "partial_p_value",
        "partial_t_p_value", "partial_low", "partial_high", "note",
    ],
    "corpus_stats": ["target", "genre", "split", "sentences", "tokens", "mean_length", "job"],
    "training": [
        "system", "corpus", "seed", "epoch", "seconds", "train_loss", "dev_perplexity",
        "recall_at_1", "recall_at_10", "chance_at_10", "job",
    ],
    "examples": [
        "system", "target", "genre", "sentence", "kind", "words", "gold", "predicted",
        "sentence_f1", "job",
    ],
    "provenance": [
        "job", "kind", "label", "status", "error", "seconds", "finished", "version", "inputs",
    ],
}
# fmt: on
