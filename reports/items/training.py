"""What the systems learned from and how: corpus sizes, and curves over training."""

from collections.abc import Iterator

from reports.charts.points import curve_chart
from reports.items.item import Part, Results, grouped, pages, select
from reports.tables import Cell, cell

_SPLITS = {"train": "Train", "dev": "Dev", "test": "Test", "none": "In no split"}
_MEASURES = {
    "train_loss": "training loss",
    "dev_perplexity": "dev perplexity",
    "recall_at_10": "retrieval recall at 10",
}


def corpus_sizes(results: Results) -> Iterator[Part]:
    """Tables 7 and 8, with genres down the page so that any number of them fits."""
    rows = results.rows("corpus_stats", "The study has no corpus statistics.")
    splits = {split: name for split, name in _SPLITS.items() if split in set(rows["split"])}
    lines = []
    for target, stats in rows.groupby("target", sort=False):
        # The total of one genre would only repeat it.
        stats = stats if stats["genre"].nunique() != 2 else stats[stats["genre"] != "all"]
        for genre, counts in stats.groupby("genre", sort=False):
            sentences = dict(zip(counts["split"], counts["sentences"], strict=True))
            total = counts["sentences"].sum()
            sizes = [Cell(f"{sentences[each]:,}" if each in sentences else "") for each in splits]
            length = cell("mean_length", counts["tokens"].sum() / total)
            lines.append([Cell(target), Cell(genre), *sizes, Cell(f"{total:,}"), length])
    table = grouped(["Target", "Genre"], [*splits.values(), "Total", "Mean length"], lines)
    yield Part(table, rows, "Sentences in each genre and split, those of one word included.")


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
        figure = curve_chart(runs, measures, results.palette, "updates")
        yield Part(figure, runs, caption, name=name)
