"""The commands that compare domains: overlap and correlate."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import analysis
import corpora
import reports
from analysis.cli.options import CORPUS, ByGenre, Convention, Seed, split_name
from analysis.cli.output import Extra, Format, FormatOption, PlotOption, print_frame
from corpora.support.errors import InputError, located

if TYPE_CHECKING:
    from pandas import DataFrame


def overlap(
    source: Annotated[
        list[str], typer.Option(metavar="CORPUS", help=f"What a parser learns from: {CORPUS}.")
    ],
    target: Annotated[list[str], typer.Option(metavar="CORPUS", help="What it is tested on.")],
    by_genre: ByGenre = False,
    uncovered: Annotated[
        int, typer.Option(metavar="N", help="List the N most frequent uncovered words and rules.")
    ] = 0,
    equal_size: Annotated[
        bool, typer.Option("--equal-size", help="Sample the sources down to the smallest one.")
    ] = False,
    seed: Seed = 0,
    format: FormatOption = Format.table,
    plot: PlotOption = None,
) -> None:
    """How much of a target's labels, rules and words occur in a source."""
    try:
        corpora.check_corpora([*source, *target])
    except corpora.UnknownCorpusError as error:
        example = "analysis overlap --source sample/captions --target sample --by-genre"
        raise InputError(
            f"{error}\nTo try the command on the bundled sample:\n    {example}"
        ) from None
    frame = analysis.overlap(source, target, by_genre=by_genre, equal_size=equal_size, seed=seed)
    keys = ["source", "target", *(["genre"] if by_genre else [])]
    words = frame[frame["factor"] == "word"]
    extras = [Extra(words, [*keys, "unknown_type_rate", "unknown_token_rate"])]
    if uncovered:
        extras.append(Extra(analysis.uncovered(source, target, top=uncovered), key="uncovered"))
    print_frame(
        frame, format, columns=[*keys, "factor", "type_rate", "instance_rate"], extras=extras
    )
    if plot:
        reports.plot_overlap(frame, plot)


def correlate(
    table: Annotated[
        Path | None,
        typer.Argument(help="A CSV file with a row per domain, in place of --source and --pred."),
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="CORPUS", help="What the parser learned from.")
    ] = None,
    pred: Annotated[
        list[str] | None,
        typer.Option(
            metavar="GOLD=FILE",
            help="A gold corpus and the parser's trees for it. Files that share GOLD are seeds.",
        ),
    ] = None,
    by_genre: Annotated[bool, typer.Option("--by-genre", help="Each genre is a domain.")] = False,
    vocabulary: Annotated[
        str | None,
        typer.Option(metavar="CORPUS", help="Count unknown tokens under this, not the source."),
    ] = None,
    score: Annotated[str, typer.Option(metavar="COLUMN", help="What to predict.")] = "sentence_f1",
    factor: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Try only these predictors.")
    ] = None,
    control: Annotated[
        str, typer.Option(metavar="COLUMN", help="What to partial out.")
    ] = "mean_length",
    convention: Convention = "paper",
    seed: Seed = 0,
    format: FormatOption = Format.table,
    plot: PlotOption = None,
) -> None:
    """Spearman's ρ across domains between S-F1 and overlap, unknown tokens and length."""
    if table and not (source or pred or by_genre or vocabulary):
        domains, extras = _read_domains(table), []
    elif source and pred and not table:
        domains = analysis.domain_table(
            source, _by_gold(pred), by_genre=by_genre, vocabulary=vocabulary, convention=convention
        )
        shown = ["lexical_rule_instance_rate", "word_instance_rate", "unknown_token_rate"]
        extras = [Extra(domains, ["domain", "sentence_f1", *shown, "mean_length"], key="domains")]
    else:
        raise InputError("Give either a CSV file alone, or --source with --pred GOLD=FILE.")
    frame = analysis.correlate(domains, score=score, factors=factor, control=control, seed=seed)
    test = ["rho", "low", "high", "p_value"]
    columns = ["factor", "points", *test, *(f"partial_{name}" for name in test)]
    print_frame(frame, format, columns=columns, extras=extras)
    if plot:
        reports.plot_correlations(frame, plot)


def _by_gold(values: list[str]) -> list[tuple[str, list[Path]]]:
    runs: dict[str, list[Path]] = {}
    for value in values:
        gold, path = split_name(value)
        if gold is None:
            raise InputError(f"--pred {value} names no gold corpus. Use --pred GOLD=FILE.")
        runs.setdefault(gold, []).append(path)
    return list(runs.items())


def _read_domains(path: Path) -> "DataFrame":
    import pandas as pd

    from corpora.support.decoding import read_lines

    lines = list(read_lines(path))
    separator = max(",\t;", key="".join(lines[:1]).count)
    try:
        # Read as data, the header makes a longer row an error and not a row with an index.
        cells = pd.read_csv(io.StringIO("\n".join(lines)), sep=separator, header=None, dtype=str)
    except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        cause = f"this is no CSV table ({str(error).strip()})"
        raise located(path, None, cause, "Give a header, then a row per domain") from None
    header = cells.iloc[0].fillna("").str.strip()
    if header.duplicated().any():
        raise located(path, 1, "two columns have one name", "Rename one")
    return cells.iloc[1:].set_axis(header.tolist(), axis="columns")
