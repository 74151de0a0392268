"""Tables 1–5, 9 and 10: label recall and F1 on each target."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import pandas as pd

from reports.items.item import Part, Results, reasons, select, some
from reports.names import HEADINGS, PUBLISHED, heading, system_name
from reports.tables.cells import Block, Cell, Table, cell

_F1S = ["corpus_f1", "sentence_f1"]
_LABELLED = ["precision", "recall", "exact_match"]
_PUBLISHED = "published_sentence_f1"
_KEY = "Recall per label, C-F1 and S-F1. Any ± is the standard deviation over seeds."


def by_system(results: Results) -> Iterator[Part]:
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
        best = {name: cell(name, rivals[name].max()).text for name in scores}
        blocks = [
            ("", group.assign(name=group["system"].map(system_name).mask(group["perm"], "PERM")))
            for group in groups
        ]
        blocks += _genre_blocks(select(rows, system=results.about.get("focus")))
        caption = f"{_describe(parsers)} {_KEY}"
        if len(rivals) > 1:
            aside = ", the oracle aside" if len(rivals) < len(parsers) else ""
            caption += f" The best system in each column is in bold{aside}."
        if any(group["perm"].any() for group in groups):
            caption += " PERM shuffles the trees of the row above among sentences of one length."
        part = _part(blocks, scores, caption, target, best if len(rivals) > 1 else {})
        yield replace(part, notes=[*part.notes, *_published_alone(results, target, wholes)])


def by_genre(results: Results) -> Iterator[Part]:
    """Tables 9 and 10: the genres of each target, for the systems that Tables 1–5 leave out."""
    scores = results.scores()
    genres = some(scores[scores["genre"] != "all"], "No target has several genres.")
    others = genres[genres["system"] != results.about.get("focus")]
    others = others[(others["role"] != "baseline") | (others["system"] == "right")]
    some(others, "The rows per genre of the study's one system are in Tables 1–5.")
    for target, rows in others.groupby("target", sort=False):
        scores = [*results.labels(target), *_F1S]
        yield _part(_genre_blocks(rows), scores, f"{target}, by genre. {_KEY}", target, {})


def _genre_blocks(rows: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    genres = rows[rows["genre"] != "all"]
    return [
        (f"{system_name(system)} per genre", group.assign(name=group["genre"]))
        for system, group in genres.groupby("system", sort=False)
    ]


def _describe(rows: pd.DataFrame) -> str:
    return f"{rows['target'].iloc[0]}, {int(rows['sentences'].iloc[0]):,} sentences."


def _part(
    blocks: list[tuple[str, pd.DataFrame]],
    scores: list[str],
    caption: str,
    target: str,
    best: Mapping[str, str],
) -> Part:
    blocks = [(title, group) for title, group in blocks if len(group)]
    shown = pd.concat(group for _, group in blocks)
    published = shown[_PUBLISHED].notna().any()

    def cells(row: dict) -> list[Cell]:
        rival = not row["perm"] and row["genre"] == "all" and row["system"] != "oracle"
        line = [Cell(row["name"])]
        for name in scores:
            score = cell(name, row[name], row.get(f"{name}_sd"))
            wins = rival and pd.notna(row[name]) and score.text == best.get(name)
            line.append(replace(score, bold=wins))
        if published:
            line.append(
                cell(_PUBLISHED, row[_PUBLISHED]) if pd.notna(row[_PUBLISHED]) else Cell("")
            )
        return line

    names = [*scores, _PUBLISHED] if published else scores
    header = [
        "Genre" if blocks[0][0] else "System",
        *(heading(n) if n in (*HEADINGS, *_LABELLED) else n for n in names),
    ]
    table = Table(
        header,
        [False] + [True] * (len(header) - 1),
        [Block([*map(cells, group.to_dict("records"))], title) for title, group in blocks],
    )
    notes = reasons(shown, shown["system"].map(system_name)) + ([PUBLISHED] if published else [])
    return Part(table, shown.drop(columns="name"), caption, notes, target)


def _published_alone(results: Results, target: str, own: pd.DataFrame) -> list[str]:
    """Published figures for the systems that have no result here."""
    figures = select(results.table("published"), target=target, perm=False)
    figures = figures[~figures["system"].isin(own["system"])]
    listed = [f"{system_name(row.system)} {row.sentence_f1:.1f}" for row in figures.itertuples()]
    return [f"Published S-F1 with no result in this study: {', '.join(listed)}."] if listed else []
