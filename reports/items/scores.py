"""The scores of systems on domains: an overview, Figures 1, 2 and 10, and Tables 1–5, 9 and 10."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from reports.charts.bars import Mark, Panel
from reports.items.item import Part, Results, grid, reasons, select, single_run_note, some
from reports.names import HEADINGS, MEANINGS, PUBLISHED, heading, link, system_name
from reports.plots import SEEDS, score_chart
from reports.tables import Block, Cell, Tabular, cell, is_best

_TEST_LENGTH = Mark("mean_length", "s", "mean test length", per_row=True)
_TRAINING_LENGTH = Mark("train_mean_length", "o", "mean training length", coloured=True)
_PUBLISHED_MARK = Mark("published_sentence_f1", "D", "published S-F1")
_F1S = ["corpus_f1", "sentence_f1"]
_LABELLED = ["precision", "recall", "exact_match"]
_PUBLISHED = "published_sentence_f1"
_KEY = "Recall per label, C-F1 and S-F1. Any ± is the standard deviation over seeds."


def ranked(results: Results) -> pd.DataFrame:
    """Each system's score on each target, the systems with the most targets and best mean first."""
    rows = results.scores(genre="all").dropna(subset=results.score)
    groups = some(rows, "No system has a score.").groupby("system")[results.score]
    rows = rows.assign(mean=groups.transform("mean"), targets=groups.transform("size"))
    return rows.sort_values(["targets", "mean"], ascending=False, kind="stable")


def systems_by_domains(results: Results) -> Iterator[Part]:
    score, wholes = results.score, results.scores(genre="all")
    rows, targets = ranked(results), wholes["target"].nunique()
    shown = rows.assign(domain=rows["target"])
    if targets > 1:
        means = select(shown, targets=targets).drop_duplicates("system")
        mean = {"domain": f"Mean of {targets}", score: means["mean"], f"{score}_sd": None}
        # The mean comes first, where a narrow screen shows it.
        shown = pd.concat([means.assign(**mean, target=""), shown])
    records = shown.to_dict("records")
    for row in records:
        rivals = [each for each in records if each["domain"] == row["domain"]]
        opens = link(domain=row["target"], system=row["system"])
        row[f"{score}_link"] = "" if row["role"] == "baseline" else opens
        row[f"{score}_bold"] = is_best(row, rivals, score)
    shown = pd.DataFrame(records)

    kind = "Labelled" if results.about.get("labelled") else "Unlabelled"
    sizes = wholes["sentences"].agg(["min", "max"]).unique()
    caption = f"{kind} {HEADINGS[score]}: {MEANINGS[score]}."
    caption += f" A domain has {' to '.join(f'{size:,.0f}' for size in sizes)} sentences."
    if shown[f"{score}_bold"].any():
        caption += " The best system on each domain is in bold."
    if rows[f"{score}_sd"].notna().any():
        caption += " A ± is the standard deviation over seeds."
    data = rows[["system", "target", score, f"{score}_sd", "seeds", "mean"]]
    yield Part(grid(shown, "system", "domain", score), data, caption)
    failures = wholes.reindex(columns=["system", "domain", "invalid"])
    if failures["invalid"].gt(0).any():
        caption = "The percentage of sentences with a failed parse, or with no valid tree."
        table = grid(failures, "system", "domain", "invalid")
        yield Part(table, failures, caption, name="failed parses")


def chart_by_target(results: Results) -> Iterator[Part]:
    """Figure 1."""
    scores = _beside_right_branching(results.scores(genre="all"))
    shown = some(scores[scores["role"] != "l10"], "The study has only L10 systems.")
    yield _chart(results, shown)


def chart_by_training_length(results: Results) -> Iterator[Part]:
    """Figure 2."""
    scores = results.scores(genre="all")
    short = some(select(scores, role="l10"), "The study has no system with the role l10.")
    compared = scores["role"].isin(["in-domain", "l10"]) | (scores["system"] == results.focus)
    caption = (
        f"{results.focus} against parsers trained on the target itself, with the mean lengths "
        "of the training and test sentences. L10 training sentences have at most 10 words."
    )
    shown = select(scores[compared], target=list(short["target"]))
    yield _chart(results, shown, caption, _TRAINING_LENGTH)


def chart_by_genre(results: Results) -> Iterator[Part]:
    """Figure 10."""
    scores = _beside_right_branching(results.scores())
    genres = some(scores[scores["genre"] != "all"], "No target has several genres.")
    finest = scores[(scores["genre"] != "all") | ~scores["target"].isin(genres["target"])]
    yield _chart(results, finest)


def _beside_right_branching(scores: pd.DataFrame) -> pd.DataFrame:
    """Only the strongest baseline, unless baselines are all there is."""
    parsers = scores["role"] != "baseline"
    return scores[parsers | (scores["system"] == "right")] if parsers.any() else scores


def _chart(results: Results, rows: pd.DataFrame, caption: str = "", *lengths: Mark) -> Part:
    score, keys = results.score, ["system", "target", "genre"]
    marks = [_PUBLISHED_MARK] if score == "sentence_f1" else []
    panels = [Panel(HEADINGS[score], score, [SEEDS, *marks], weight=2.4, zoom=True)]
    if lengths or rows["domain"].nunique() > 1:
        panels.append(Panel("words", None, [_TEST_LENGTH, *lengths], weight=0.7))
        caption = caption or f"{HEADINGS[score]} on each domain, and its mean sentence length."
    else:
        name, length = rows[["domain", "mean_length"]].iloc[0]
        caption = f"{HEADINGS[score]} on {name}, whose mean sentence has {length:.1f} words."
    runs = select(results.table("runs"), default=True).groupby(keys)[score].agg(list)
    frame = rows.join(runs[runs.map(len) > 1].rename("runs"), on=keys) if len(runs) else rows
    notes = single_run_note(rows) if (rows["seeds"] > 1).any() else []
    if len(rows) < rows["domain"].nunique() * rows["system"].nunique():
        notes.append("A system is left out of a domain on which it has no result.")
    if rows[_PUBLISHED].notna().any():
        notes.append(PUBLISHED)
    marked = [mark.column for mark in (*marks, _TEST_LENGTH, *lengths)]
    figure = score_chart(frame, panels, results.palette, order=results.in_order(rows["system"]))
    return Part(figure, rows[[*keys, score, f"{score}_sd", "seeds", *marked]], caption, notes)


def table_by_system(results: Results) -> Iterator[Part]:
    """Tables 1–5: baselines, parsers of the target, then the others, each above its PERM."""
    for target, rows in results.scores(perm=[False, True]).groupby("target", sort=False):
        wholes = select(rows, genre="all")
        parsers = select(wholes, perm=False)
        of_target = parsers["role"].isin(["in-domain", "l10"])
        baselines = parsers["role"] == "baseline"
        groups = [parsers[baselines], parsers[of_target]]
        groups += [
            select(wholes, system=system).sort_values("perm")
            for system in parsers["system"][~(baselines | of_target)]
        ]
        rivals = parsers[parsers["system"] != "oracle"]
        scores = [*results.labels(target), *_F1S]
        if results.about.get("labelled") and "exact_match" in rows:
            scores += _LABELLED
        blocks = [
            ("", group.assign(name=group["system"].map(system_name).mask(group["perm"], "PERM")))
            for group in groups
        ]
        blocks += _genre_blocks(select(rows, system=results.about.get("focus")))
        caption = f"{target}, {int(parsers['sentences'].iloc[0]):,} sentences. {_KEY}"
        if len(rivals) > 1:
            aside = ", the oracle aside" if len(rivals) < len(parsers) else ""
            caption += f" The best system in each column is in bold{aside}."
        if any(group["perm"].any() for group in groups):
            caption += " PERM shuffles the trees of the row above among sentences of one length."
        part = _table(blocks, scores, caption, rivals.to_dict("records"))
        yield replace(part, notes=[*part.notes, *_published_alone(results, target, wholes)])


def table_by_genre(results: Results) -> Iterator[Part]:
    """Tables 9 and 10: the genres of each target, for the systems that Tables 1–5 leave out."""
    scores = results.scores()
    genres = some(scores[scores["genre"] != "all"], "No target has several genres.")
    others = genres[genres["system"] != results.about.get("focus")]
    others = others[(others["role"] != "baseline") | (others["system"] == "right")]
    some(others, "The rows per genre of the study's one system are in Tables 1–5.")
    for target, rows in others.groupby("target", sort=False):
        scores = [*results.labels(target), *_F1S]
        yield _table(_genre_blocks(rows), scores, f"{target}, by genre. {_KEY}", [])


def _genre_blocks(rows: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    genres = rows[rows["genre"] != "all"]
    return [
        (f"{system_name(system)} per genre", group.assign(name=group["genre"]))
        for system, group in genres.groupby("system", sort=False)
    ]


def _table(
    blocks: list[tuple[str, pd.DataFrame]], scores: list[str], caption: str, rivals: list[dict]
) -> Part:
    blocks = [(title, group) for title, group in blocks if len(group)]
    shown = pd.concat(group for _, group in blocks)
    published = shown[_PUBLISHED].notna().any()

    def cells(row: dict) -> list[Cell]:
        competes = not row["perm"] and row["genre"] == "all"
        line = [Cell(row["name"])]
        for name in scores:
            score = cell(name, row[name], row.get(f"{name}_sd"))
            line.append(replace(score, bold=competes and is_best(row, rivals, name)))
        if published:
            line.append(Cell("" if pd.isna(row[_PUBLISHED]) else f"{row[_PUBLISHED]:.1f}"))
        return line

    names = [*scores, _PUBLISHED] if published else scores
    header = [heading(name) if name in (*HEADINGS, *_LABELLED) else name for name in names]
    first = "Genre" if blocks[0][0] else "System"
    body = [Block([*map(cells, group.to_dict("records"))], title) for title, group in blocks]
    table = Tabular([first, *header], [False] + [True] * len(header), body)
    notes = reasons(shown, shown["system"].map(system_name)) + ([PUBLISHED] if published else [])
    return Part(table, shown.drop(columns="name"), caption, notes, shown["target"].iloc[0])


def _published_alone(results: Results, target: str, own: pd.DataFrame) -> list[str]:
    """Published figures for the systems that have no result here."""
    figures = select(results.table("published"), target=target, perm=False)
    figures = figures[~figures["system"].isin(own["system"])]
    listed = [f"{system_name(row.system)} {row.sentence_f1:.1f}" for row in figures.itertuples()]
    return [f"Published S-F1 with no result in this study: {', '.join(listed)}."] if listed else []
