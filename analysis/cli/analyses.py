"""A command for each analysis: options make an experiment, and its result is printed."""

import gc
import inspect
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option
from typer.core import TyperCommand

import corpora
import reports
from analysis.cli.commands import Code, Command, add_commands, expanded, with_options
from analysis.cli.output import Format, OutOption, PlotOption, print_result
from analysis.measures import load_analysis
from analysis.options import CORPUS, Device, Seed, reads
from corpora import InputError, Reading
from corpora.support.garbage import paused_collector

if TYPE_CHECKING:
    from analysis.scoring.experiment import Experiment

Several = list[str] | None
_PRED = (
    "Predicted trees, as [SYSTEM=][GOLD=]FILE. What is left out is taken from the file's path. "
    "Files that share a system and a gold are seeds."
)
_CONVENTION = "paper, no-root, with-root, evalb, collins, or a parameter file of EVALB."


def experiment_of(
    gold: Annotated[Several, reads("CORPUS", f"Gold trees: {CORPUS}. Several are domains.")] = None,
    input: Annotated[
        Several,
        reads("CORPUS", "The text; by default the first prediction's words.", "--input", "--gold"),
    ] = None,
    pred: Annotated[Several, reads("FILE", _PRED)] = None,
    baseline: Annotated[
        Several, Option(metavar="NAME", help="left, right, random or oracle: needs no parser.")
    ] = None,
    model: Annotated[
        Several, reads("[NAME=]DIR", "A parser to run. Those that share a NAME are seeds.")
    ] = None,
    source: Annotated[str | None, reads("CORPUS", "What the parsers learned from.")] = None,
    change_from: Annotated[
        str | None, Option(metavar="NAME", help="The domain that changes are measured from.")
    ] = None,
    convention: Annotated[str, reads("NAME", _CONVENTION, "--convention", "--params")] = "paper",
    labelled: Annotated[bool, Option("--labelled", help="Labels must match too.")] = False,
    min_length: Annotated[int | None, Option(help="Leave out sentences of fewer words.")] = None,
    max_length: Annotated[int | None, Option(help="Leave out sentences of more words.")] = None,
    seed: Seed = 0,
    device: Device = "auto",
    code: Code = None,
    *,
    reading: Reading,
    needs_trees: bool = True,
) -> "Experiment":
    from analysis.scoring.experiment import Experiment
    from analysis.scoring.texts import Scoring
    from analysis.study.modelling import load_models

    scoring = Scoring(convention, labelled, reading, min_length, max_length, needs_trees)
    if scoring == Scoring(reading=Reading()) and not (gold or pred or baseline or model or source):
        return Experiment([], seed=seed)
    parsers = load_models(model or (), device)
    more: Any = {"source": source, "change_from": change_from, "parsers": parsers}
    return Experiment.of(gold or input or None, pred, scoring, baseline or (), seed, **more)


def corpora_of(
    source: Annotated[list[str], reads("CORPUS", "What is learned from; by default its train.")],
    target: Annotated[list[str], reads("CORPUS", "What is tested on; by default its test.")],
    fetch: Annotated[
        bool, Option("--fetch", help="Download free corpora, and parse those that have no trees.")
    ] = False,
    seed: Seed = 0,
    *,
    reading: Reading,
) -> "Experiment":
    from analysis.scoring.experiment import Experiment

    if fetch:
        from analysis.cli.fetching import fetch_with_trees

        fetch_with_trees(source, target, reading)
    try:
        return Experiment.of_corpora(source, target, seed, reading)
    except corpora.UnknownCorpusError as error:
        from analysis.cli.fetching import advice_on

        raise InputError(advice_on(error)) from None


def takes_experiment(command: Command, inputs: Sequence[str]) -> Command:
    """The command with these options in place of its argument ``experiment``."""
    build: Command = corpora_of if "target" in inputs else experiment_of
    if "input" in inputs:
        build = partial(experiment_of, needs_trees=False)
    return expanded(command, "experiment", build, [*inputs, "reading"])


class AnalysisCommand(TyperCommand):
    """Imports its analysis only when it is run or explained, so that ``--help`` stays quick."""

    params: Any = property(lambda self: self.loaded.params, lambda self, _: None)

    def make_context(self, *arguments: Any, **settings: Any) -> Any:
        return self.loaded.make_context(*arguments, **settings)

    @cached_property
    @paused_collector()
    def loaded(self) -> Any:
        app = typer.Typer(add_completion=False, rich_markup_mode="markdown")
        add_commands(app, _command(str(self.name)), name=self.name, help=self.help)
        gc.freeze()  # or the collector would walk all that was just imported
        return typer.main.get_command(app)


def _command(name: str) -> Command:
    analysis = load_analysis(name)

    @paused_collector()
    def run(
        format: Format = None, out: OutOption = None, plot: PlotOption = None, **own: Any
    ) -> None:
        if not (own["experiment"].domains or "table" in own):
            raise InputError("There is nothing to analyse. Give --gold CORPUS and --pred FILE.")
        result = analysis.run(**own)
        print_result(result, analysis.tables(result), format, analysis.render, out)
        if plot:
            getattr(reports, analysis.plot)(result.frame(), plot)

    format, out, plot, _ = inspect.signature(run).parameters.values()
    options = [*inspect.signature(analysis.run).parameters.values(), format, out]
    command = with_options(run, [*options, plot] if analysis.plot else options)
    return takes_experiment(command, analysis.inputs)
