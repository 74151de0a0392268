"""What systems, factors and columns are called in print."""

from collections.abc import Container

BASELINES = {
    "left": "left-branching",
    "right": "right-branching",
    "random": "random trees",
    "oracle": "oracle",
}
FACTORS = {
    "label": "labels",
    "rule": "rules",
    "nonlexical_rule": "non-lexical rules",
    "lexical_rule": "lexical rules",
    "word": "words",
}
PARTS = {"unknown_words": "unknown words"}
HEADINGS = {"corpus_f1": "C-F1", "sentence_f1": "S-F1", "published_sentence_f1": "Published S-F1"}
HEADINGS["true_sentence_f1"] = "True S-F1"
#: Types of error that even the best tree of a parser may have.
NO_FAULT = ("harmless extra", "second root")
UNDEFINED = "n/a"
PUBLISHED = "Published figures are quoted in the study file, and were not measured here."

_READABLE = {"rho": "ρ", "p_value": "p", "p_holm": "p (Holm)", "f1": "F1", "difference": "Δ"}
_READABLE |= {
    "seed_p_value": "p (seeds)",
    "t_p_value": "p (t-test)",
    "low": "2.5%",
    "high": "97.5%",
}
_READABLE |= {
    "first_f1": "F1 of first",
    "second_f1": "F1 of second",
    "share": "Share (%)",
    "per_1000_words": "Per 1,000 words",
    **HEADINGS,
}
_PREDICTORS = {
    "mean_length": "mean length",
    "unknown_token_rate": "unknown-token rate",
    **{
        f"{factor}_{level}_rate": f"{name[:-1].replace(' ', '-')} {level} overlap"
        for factor, name in FACTORS.items()
        for level in ("type", "instance")
    },
}


def heading(column: str) -> str:
    """A column's key in words, as a paper would have it.

    >>> [heading(key) for key in ("seed_p_value", "partial_rho", "corpus_f1_low", "type_rate")]
    ['p (seeds)', 'Partial ρ', 'C-F1 2.5%', 'Type rate']
    """
    if column.isupper():
        return column
    if column in _READABLE:
        return _READABLE[column]
    if column.startswith("partial_"):
        return f"Partial {heading(column.removeprefix('partial_'))}"
    if column.endswith(("_low", "_high")):
        return " ".join(map(heading, column.rsplit("_", 1)))
    words = predictor_name(column).replace("_", " ")
    return words[:1].upper() + words[1:]


def value_name(column: str, value: object) -> object:
    """A cell that holds a key, in words."""
    if not isinstance(value, str):
        return value
    if column in ("system", "first", "second", "other", "permuted"):
        return system_name(value)
    return (
        {**HEADINGS, **FACTORS, **PARTS, **_PREDICTORS}.get(value, value)
        if column in ("metric", "factor")
        else value
    )


def system_name(system: str) -> str:
    """A baseline's full name; any other system keeps its own."""
    return BASELINES.get(system, system)


def perm_name(system: str) -> str:
    """The name of a system's shuffled trees."""
    return f"PERM of {system_name(system)}"


def predictor_name(column: str) -> str:
    """A property of a domain, in words.

    >>> predictor_name("lexical_rule_instance_rate")
    'lexical-rule instance overlap'
    """
    return _PREDICTORS.get(column, column)


def error_rate(columns: Container[str]) -> tuple[str, str]:
    """The column of errors by type that compares across domains, if the rows have it."""
    if "per_1000_words" in columns:
        return "per_1000_words", "per 1,000 words"
    return "rate", "per 100 sentences"
