"""The commands that score predicted trees: evaluate, perm, compare and buckets."""

from typing import Annotated, Any

import typer

import analysis
import reports
from analysis.cli.options import (
    ByGenre,
    Convention,
    Gold,
    MaxLength,
    MinLength,
    Pred,
    Seed,
    named_predictions,
)
from analysis.cli.output import Extra, Format, FormatOption, PlotOption, print_frame
from corpora.support.errors import InputError


def evaluate(
    gold: Gold,
    pred: Pred = None,
    baseline: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="left, right, random or oracle.")
    ] = None,
    convention: Convention = "paper",
    by_genre: ByGenre = False,
    min_length: MinLength = None,
    max_length: MaxLength = None,
    details: Annotated[
        bool, typer.Option("--details", help="Also show precision, recall and crossing brackets.")
    ] = False,
    bootstrap: Annotated[
        int, typer.Option(metavar="N", help="Give 95% intervals from N resamples of the sentences.")
    ] = 0,
    seed: Seed = 0,
    format: FormatOption = Format.table,
    plot: PlotOption = None,
) -> None:
    """Label recall, C-F1 and S-F1 of predicted trees and baselines."""
    from analysis.scoring.counts import F1S, SCORES

    if not pred and not baseline:
        raise InputError("There is nothing to score. Give --pred FILE or --baseline right.")
    frame = analysis.evaluate(
        gold,
        named_predictions(pred),
        baselines=baseline or (),
        convention=convention,
        by_genre=by_genre,
        min_length=min_length,
        max_length=max_length,
        bootstrap=bootstrap,
        seed=seed,
    )
    columns = ["system", *(["genre"] if by_genre else []), *SCORES]
    columns += [f"{metric}_{bound}" for metric in F1S for bound in ("low", "high")]
    columns += ["precision", "recall", "crossing"] if details else []
    print_frame(frame, format, columns=[*columns, "sentences"])
    if plot:
        reports.plot_scores(frame, plot)


def perm(
    gold: Gold,
    pred: Pred,
    shuffles: Annotated[int, typer.Option(help="How often the trees are shuffled.")] = 1000,
    convention: Convention = "paper",
    by_genre: ByGenre = False,
    min_length: MinLength = None,
    max_length: MaxLength = None,
    seed: Seed = 0,
    format: FormatOption = Format.table,
    plot: PlotOption = None,
) -> None:
    """Does a parser use the words? Score its trees on other sentences of the same length."""
    from analysis.scoring.counts import SCORES

    frame = analysis.perm(
        gold,
        named_predictions(pred),
        shuffles=shuffles,
        convention=convention,
        by_genre=by_genre,
        min_length=min_length,
        max_length=max_length,
        seed=seed,
    )
    genre = ["genre"] if by_genre else []
    headings = {
        "sentence_f1": "shuffled S-F1",
        "sentence_f1_shuffle_sd": "shuffled S-F1_sd",
        "sentence_f1_expected": "expected S-F1",
    }
    test = frame.loc[frame["permuted"] != "", ["permuted", *genre, *headings, "p_value", "alone"]]
    print_frame(
        frame,
        format,
        columns=["system", *genre, *SCORES, "sentences"],
        extras=[Extra(test.rename(columns=headings))],
    )
    if plot:
        reports.plot_scores(frame, plot)


def compare(
    gold: Gold,
    pred: Pred,
    baseline: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The second system: left, right, random or oracle."),
    ] = None,
    top: Annotated[int, typer.Option(help="Show this many sentences where they differ most.")] = 5,
    resamples: Annotated[int, typer.Option(help="For the test and the interval.")] = 9999,
    convention: Convention = "paper",
    min_length: MinLength = None,
    max_length: MaxLength = None,
    seed: Seed = 0,
    format: FormatOption = Format.table,
    plot: PlotOption = None,
) -> None:
    """A paired test between two systems, their agreement, and where they differ most."""
    from analysis.scoring.inputs import as_corpus

    inputs = as_corpus(gold), named_predictions(pred)
    shared: dict[str, Any] = {
        "baseline": baseline,
        "convention": convention,
        "min_length": min_length,
        "max_length": max_length,
        "seed": seed,
    }
    frame = analysis.compare(*inputs, resamples=resamples, **shared)
    sentences = analysis.differences(*inputs, top=top, **shared)
    test = ["difference", "low", "high", "p_value", "seed_p_value"]
    print_frame(
        frame,
        format,
        columns=["metric", "first_score", "second_score", *test],
        extras=[
            Extra(frame.head(1), ["first", "second", "agreement", "identical", "sentences"]),
            Extra(sentences, ["sentence", "first_f1", "second_f1", "words"], key="differences"),
        ],
    )
    if plot:
        reports.plot_comparison(frame, plot)


def buckets(
    gold: Gold,
    pred: Pred,
    vocabulary: Annotated[
        str | None,
        typer.Option(
            metavar="CORPUS",
            help="Count unknown tokens under this corpus's vocabulary, not the gold corpus's own.",
        ),
    ] = None,
    ranges: Annotated[int, typer.Option(help="How many length ranges of about equal count.")] = 9,
    edges: Annotated[
        str | None, typer.Option(metavar="5,10,20", help="The greatest length of each range.")
    ] = None,
    single_lengths: Annotated[
        bool, typer.Option("--single-lengths", help="A bucket for each length.")
    ] = False,
    max_unknown: Annotated[
        int, typer.Option(help="Sentences with this many unknown tokens or more share a bucket.")
    ] = 3,
    convention: Convention = "paper",
    seed: Seed = 0,
    format: FormatOption = Format.table,
    plot: PlotOption = None,
) -> None:
    """Success against failure, by sentence length and by number of unknown tokens."""
    try:
        limits = None if edges is None else [int(edge) for edge in edges.split(",")]
    except ValueError:
        raise InputError(f"--edges takes lengths such as 5,10,20, not {edges!r}.") from None
    frame = analysis.buckets(
        gold,
        named_predictions(pred),
        vocabulary=vocabulary,
        ranges=ranges,
        edges=limits,
        single_lengths=single_lengths,
        max_unknown=max_unknown,
        convention=convention,
    )
    correlations = analysis.bucket_correlations(frame, seed=seed)
    frame.attrs["signature"] = correlations.attrs["signature"]
    test = ["system", "unknown", "points", "rho", "p_value", "t_p_value"]
    print_frame(
        frame,
        format,
        columns=["system", "unknown", "lengths", "sentences", "recognised", "missed", "ratio"],
        extras=[Extra(correlations, test, key="correlations")],
    )
    if plot:
        reports.plot_buckets(frame, plot)
