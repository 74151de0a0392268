"""One file for each analysis, and the table that commands, studies and pages find them in."""

from importlib import import_module

from analysis.result import Analysis

#: A command's name, the module that declares its ``ANALYSIS``, and what it does.
ANALYSES = {
    "evaluate": ("analysis.measures.evaluation", "Label recall, C-F1 and S-F1."),
    "explain": ("analysis.measures.explaining", "Why the score differs between domains."),
    "forecast": ("analysis.study.forecasting", "The S-F1 to expect where there are no gold trees."),
    "perm": ("analysis.measures.permutation", "Does a parser use the words, or only the length?"),
    "compare": ("analysis.measures.comparison", "A paired test between two systems."),
    "errors": ("analysis.measures.errors", "What a parser gets wrong."),
    "brackets": ("analysis.measures.listing", "Every bracket, with its fate and its factors."),
    "draw": ("analysis.measures.drawing", "Trees side by side, with their errors marked."),
    "agreement": ("analysis.measures.agreement", "How alike seeds and systems are."),
    "buckets": ("analysis.measures.bucketing", "Success against failure, by length and new words."),
    "overlap": ("analysis.measures.overlaps", "How much of a target occurs in a source."),
    "correlate": ("analysis.measures.correlation", "What predicts S-F1 across domains."),
}


def load_analysis(name: str) -> Analysis:
    return import_module(ANALYSES[name][0]).ANALYSIS
