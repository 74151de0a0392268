"""Training curves."""

from collections.abc import Iterator

from reports.charts.lines import curve_chart
from reports.items.item import Part, Results, pages, select

_MEASURES = {
    "train_loss": "training loss",
    "dev_perplexity": "dev perplexity",
    "recall_at_10": "retrieval recall at 10",
}


def curves(results: Results) -> Iterator[Part]:
    """A row of panels for each training corpus, since losses compare only within one."""
    rows = results.rows("training", "The study trained no model.")
    caption = (
        "Training on each corpus, with one curve for each seed. Only a grounded system has a "
        "retrieval recall. Perplexities compare only under one vocabulary."
    )
    for name, corpora in pages(list(rows["corpus"].unique()), 4):
        runs = select(rows, corpus=corpora)
        measures = {
            column: label
            for column, label in _MEASURES.items()
            if column == "train_loss" or runs[column].notna().any()
        }
        yield Part(curve_chart(runs, measures, results.palette), runs, caption, name=name)


def monitored(results: Results) -> Iterator[Part]:
    """F1 and the recall of the two commonest labels, against updates."""
    rows = results.rows("monitor", "No system was trained with a monitor.")
    labels = rows.columns[rows.columns.get_loc("corpus_f1") + 1 : -1][:2]
    measures = {"sentence_f1": "S-F1"} | {label: f"{label} recall" for label in labels}
    caption = (
        "Scores on the monitored corpus during training, with one curve for each seed. They chose "
        "no epoch and no restart."
    )
    for name, systems in pages(results.in_order(rows["system"]), 6):
        runs = select(rows, system=systems)
        yield Part(
            curve_chart(runs, measures, results.palette, "updates"), runs, caption, name=name
        )
