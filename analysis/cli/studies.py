"""The commands for whole studies: study, report and demo."""

import logging
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import analysis
import corpora
import reports
from analysis.cli.commands import Code
from analysis.cli.output import Format, print_frame, print_result
from analysis.options import Device, MapLabels, note_input, writes
from analysis.result import Result, Table
from corpora.support.errors import InputError, require_extra
from corpora.support.home import user_path

if TYPE_CHECKING:
    from analysis import StudyResults

logger = logging.getLogger(__name__)

#: The options that make the experiment of a page from files.
INPUTS = ("gold", "pred", "source", "baseline", "convention", "labelled", "change_from")
_FREE = ("wsj-sample", "mctb", "indonesian", "flickr", "glove-100")


def study(
    file: Annotated[Path, Argument(help="The study, in TOML.", callback=note_input)],
    out: Annotated[Path, writes("DIR", "Where models and results are kept.")],
    data: Annotated[
        Path | None,
        Option(metavar="DIR", help="Where relative paths start, if not beside the file."),
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only list the jobs and the missing inputs.")
    ] = False,
    skip_missing: Annotated[
        bool, Option("--skip-missing", help="Run what needs no missing corpus or file.")
    ] = False,
    slurm: Annotated[bool, Option("--slurm", help="Train and parse on Slurm.")] = False,
    workers: Annotated[
        int | None, Option(help="Jobs at once; by default one for each GPU, or else core.")
    ] = None,
    device: Device = "auto",
    code: Code = None,
    format: Format = None,
) -> None:
    """Run models × seeds × targets, here or on Slurm, skipping what is finished."""
    if dry_run:
        jobs = analysis.list_jobs(file, out, data=data)
        print_frame(jobs, format, columns=["status", "label"])
        counts = ", ".join(f"{n} {status}" for status, n in Counter(jobs["status"]).items())
        logger.info("%d jobs: %s.", len(jobs), counts)
        return
    results = analysis.run_study(
        file, out, data=data, slurm=slurm, device=device, workers=workers, skip_missing=skip_missing
    )
    _print_summary(results, format)
    logger.info("The tables are in %s. Next: analysis report %s", out / "results", out)
    _exit_if_failed(results)


def report(
    folder: Annotated[
        Path | None,
        Argument(metavar="[DIR]", help="A study's output folder, or a model's."),
    ] = None,
    map_labels: MapLabels = None,
    sentences: Annotated[
        str | None,
        Option(
            metavar="N",
            help="How many of each domain's sentences the page holds, or all. By default at most "
            "100, and at most 5%.",
        ),
    ] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="The page's title.")] = None,
    out: Annotated[Path | None, writes("DIR", "Where to write; by default DIR/report.")] = None,
    *,
    experiment: Any,
) -> None:
    """One HTML page with its tables and figures, from files of trees or from a study's results."""
    from analysis.study.results import results_of_model
    from analysis.study.survey import survey_files
    from reports.page.publishing import check_folder
    from reports.page.sentences import limit_of

    if folder and (experiment.domains or map_labels):
        raise InputError(
            f"{folder} is taken as a study's folder, which has its own settings. Leave out the "
            "other options; or, for a page from files, put --pred before each file."
        )
    if not (folder or (experiment.domains and out)):
        raise InputError("Give --gold CORPUS --pred FILE --out DIR, or a study's folder.")
    folder = folder and user_path(folder)
    out = out or Path(str(folder), "report")
    check_folder(out)
    limit_of(sentences)
    if folder:
        trained = (folder / "metrics.jsonl").is_file()
        results = results_of_model(folder) if trained else analysis.load_results(folder)
        if title:
            results = replace(results, about={**results.about, "title": title})
    else:
        results = survey_files(experiment, title, map_labels)
    _write_report(results, out, sentences)


def demo(
    out: Annotated[Path, writes("DIR", "Where to write.")] = Path("demo"),
    real: Annotated[
        bool,
        Option("--real", help="Fetch free corpora, and try the bundled parsers on them."),
    ] = False,
    device: Device = "cpu",
) -> None:
    """A whole study, ending in a report: on the bundled sample, or on real text."""
    from reports.page.publishing import check_folder

    check_folder(out / "report")
    if real:
        require_extra("encoders")
        for source in _FREE:
            try:
                if not corpora.registered_name(source):
                    corpora.fetch(source)
            except InputError as error:
                logger.warning("Going on without %s. %s", source, error)
    file = Path(analysis.__file__).with_name("study") / ("real.toml" if real else "demo.toml")
    results = analysis.run_study(file, out, device=device, skip_missing=real)
    if results.tables["scores"].empty:
        raise InputError("No treebank could be fetched. Try again, or leave out --real.")
    _print_summary(results, "table")
    _write_report(results, out / "report")
    _exit_if_failed(results)


def _print_summary(results: "StudyResults", format: Format) -> None:
    scores, about = results.tables["scores"], results.about
    main = scores.query("genre == 'all' and default == True and perm == False")
    published = ["published_sentence_f1"] if main["published_sentence_f1"].notna().any() else []
    frames = {"rows": main.drop(columns="note")}
    tables = [Table(main, ["target", "system", "corpus_f1", "sentence_f1", *published])]
    if "compare" in results.tables:
        frames["compare"] = results.tables["compare"].query("metric == 'sentence_f1'")
        test = ["difference", "low", "high", "p_value", "seed_p_value"]
        tables.append(Table(frames["compare"], ["target", "first", "second", *test]))
    print_result(Result(frames, about["settings"], about["notes"] + about["gaps"]), tables, format)


def _write_report(results: "StudyResults", out: Path, sentences: str | None = None) -> None:
    logger.info("Drawing the tables and figures.")
    page = reports.write_report(results.tables, results.about, out, sentences=sentences)
    print(f"\nReport:  {page}\nFigures: {out / 'figures'}\nTables:  {out / 'tables'}")


def _exit_if_failed(results: "StudyResults") -> None:
    for failure in results.about["failures"]:
        logger.warning("failed: %s: %s", failure["job"], failure["error"])
    if results.about["failures"]:
        raise Exit(1)
