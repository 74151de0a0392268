"""Every item of a report, in its order on the page."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from reports import plots
from reports.items import answers, buckets, domains, embeddings, scores, training
from reports.items.item import Part, Results
from reports.tables import from_frame, shown_columns


@dataclass(frozen=True)
class Item:
    """``stem`` starts its files' names, and ``label`` is its number in the paper, if it has one."""

    stem: str
    label: str
    title: str
    build: Callable[[Results], Iterator[Part]]
    folded: bool = True

    def heading(self, part: str = "") -> str:
        """Where the paper has several such tables, the part's own name comes first."""
        title = f"{self.title}: {part}" if part else self.title
        if "–" in self.label:
            return f"{title} (as in {self.label})"
        return f"{self.label}. {title}" if self.label else title


def contents(results: Results) -> dict[str, list[Item]]:
    """Each section's items. A page from files has fewer, and not the paper's numbers."""
    sections: dict[str, list[Item]] = {section: [] for section in SECTIONS}
    for section, items in SECTIONS.items():
        for item in items:
            if not (item.label and results.about.get("from_files")):
                sections[section].append(item)
            elif item.stem in _FROM_FILES:
                sections[section].append(replace(item, stem=_FROM_FILES[item.stem], label=""))
    for name, measure in results.about.get("measures", {}).items():
        item = Item(name, "", measure["title"].rstrip("."), partial(_parts, name, measure))
        sections.setdefault(_SECTION_OF.get(name, "Further analyses"), []).append(item)
    return sections


def _parts(name: str, measure: dict, results: Results) -> Iterator[Part]:
    """The measure's figure on the farthest target, and the tables that it prints."""
    rows = results.rows(name, "The results have no rows of it.")
    targets = dict(list(rows.groupby("target", sort=False)))
    if name != "errors" and (plot := getattr(plots, measure.get("plot", ""), None)):
        target = results.farthest(targets)
        caption = f"{measure['title']} On {target}; the tables below have every target."
        yield Part(plot(targets[target]), targets[target], caption, name=target)
    for each in measure["tables"]:
        rows, across = pd.DataFrame(each["rows"]), each["across"]
        columns = shown_columns(rows, each["columns"], across)
        table = from_frame(rows, columns, across, in_words=True)
        yield Part(table, rows, each["caption"], name=each["name"])


def _figure(number: int, title: str, build: Callable, folded: bool = True) -> Item:
    return Item(f"figure-{number}", f"Figure {number}", title, build, folded)


SCORES, REAL, WHY, WRONG = "Scores", "Is it real?", "Why it changes", "What goes wrong"
SECTIONS = {
    SCORES: (
        Item("scores", "", "Systems and domains", scores.systems_by_domains, folded=False),
        _figure(1, "Scores per domain", scores.chart_by_target, folded=False),
        _figure(2, "Training length", scores.chart_by_training_length),
        _figure(10, "Scores per genre", scores.chart_by_genre),
        Item("table-1-5", "Tables 1–5", "Scores per system", scores.table_by_system),
        Item("table-9-10", "Tables 9–10", "Scores per genre", scores.table_by_genre),
    ),
    REAL: (
        Item("compare", "", "Paired tests", answers.paired_tests, folded=False),
        Item("perm", "", "Against shuffled trees", answers.against_perm, folded=False),
    ),
    WHY: (
        Item("explain", "", "The parts of the change", answers.explanations, folded=False),
        Item("guidelines", "", "How the annotation differs", answers.constructions, folded=False),
        _figure(3, "Overlap with the source", domains.overlap_by_factor),
        _figure(4, "The source against L10", domains.against_l10_on_farthest),
        _figure(11, "The source against L10, per target", domains.against_l10),
        Item("uncovered", "", "What the source lacks", domains.uncovered),
        _figure(5, "S-F1 beside overlap and length", domains.side_by_side),
        Item("predictors", "", "S-F1 against overlap and length", domains.scattered),
        Item("correlations", "", "What predicts S-F1", domains.domain_correlations),
        _figure(6, "Success against failure", buckets.on_farthest),
        Item("table-6", "Table 6", "Errors and length", buckets.length_correlations),
        _figure(12, "Success against failure, per domain", buckets.on_every_target),
    ),
    WRONG: (
        Item("error-types", "", "Errors by type", answers.error_types, folded=False),
        Item("errors", "", "Errors by system", answers.errors_by_system),
    ),
    "Embeddings": (
        _figure(7, "Where words get their vectors", embeddings.origins),
        _figure(8, "S-F1 per embedding strategy", embeddings.by_strategy),
        _figure(9, "Strategies and unknown words", embeddings.against_unknown_rates),
    ),
    "Data and training": (
        Item("table-7-8", "Tables 7–8", "Corpus sizes", training.corpus_sizes),
        Item("training", "", "Training curves", training.curves),
        Item("monitor", "", "F1 during training", training.monitored),
    ),
}
_SECTION_OF = {"forecast": SCORES, "agreement": REAL, "errors": WRONG}
#: The paper's items that a page from files has, each with the stem that it has there.
_FROM_FILES = {"figure-1": "scores-chart", "table-1-5": "details", "figure-3": "overlap"}
_FROM_FILES |= {"figure-12": "buckets", "table-6": "buckets-correlations"}
