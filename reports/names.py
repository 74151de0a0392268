"""What systems, factors and columns are called in print."""

from collections.abc import Container
from urllib.parse import urlencode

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
#: What each score, factor of a change and type of error is, for a reader who has only the page.
MEANINGS = {
    "corpus_f1": "F1 over all the brackets of a domain",
    "sentence_f1": "F1 of each sentence, averaged",
    "total": "the whole change",
    "flatness": "the gold has fewer brackets than the system",
    "length": "longer sentences and wider phrases",
    "unknown_words": "words that the source lacks",
    "labels": "more phrases of the hard kinds",
    "rules": "rules that are rare in the source",
    "context": "phrases that the source would not expect between their tags",
    "guidelines": "the system brackets as the source does, and the gold otherwise",
    "unexplained": "what no factor goes with",
    "PP attachment": "a prepositional phrase hangs in the wrong place",
    "clause attachment": "a clause hangs in the wrong place",
    "modifier attachment": "an adjective or adverb hangs in the wrong place",
    "NP attachment": "a noun phrase hangs in the wrong place",
    "VP attachment": "a verb phrase hangs in the wrong place",
    "coordination": "the wrong words are joined by a conjunction",
    "NP-internal": "a wrong bracket among the words of a noun phrase",
    "unary": "a missing or extra bracket over the words of another",
    "one-word phrase": "a missing or extra bracket over one word",
    "wrong label": "the right words under the wrong label",
    "other": "a wrong bracket of no other type",
    "failed parse": "the sentence has no valid tree",
    "harmless extra": "a binary tree fills a flat gold phrase",
    "second root": "the gold's second bracket over a whole sentence",
}
UNDEFINED = "n/a"
PUBLISHED = "Published figures are quoted in the study file, and were not measured here."

_READABLE = {
    "rho": "ρ",
    "f1": "F1",
    "difference": "Δ",
    "p_value": "p",
    "p_holm": "p (Holm)",
    "seed_p_value": "p (seeds)",
    "t_p_value": "p (t-test)",
    "low": "2.5%",
    "high": "97.5%",
    "first_f1": "F1 of first",
    "second_f1": "F1 of second",
    "share": "Share (%)",
    "per_1000_words": "Per 1,000 words",
    "fixed_f1": "F1 if fixed",
    "target_form": "In the gold",
    "source_form": "In the source",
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
    if column in ("metric", "factor"):
        return (HEADINGS | FACTORS | PARTS | _PREDICTORS).get(value, value)
    return value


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


def link(**view: object) -> str:
    """The address of a view in a page's browser of sentences."""
    return f"#sentences?{urlencode(view)}"
