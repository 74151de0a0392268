"""A command for each analysis, made from the signature and the docstring of its function."""

import inspect
import re
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

import reports
from analysis.cli.checking import CheckedCommand
from analysis.cli.options import CORPUS, Code
from analysis.cli.output import ChosenFormat, Format, OutOption, PlotOption, format_of, print_frames
from analysis.cli.reading import reads_files
from corpora.support.garbage import paused_collector

#: The arguments that are lists, each with the option that gives one of its members.
_REPEATED = {"predictions": "--pred", "pred": "--pred", "map_labels": "--map-label"} | {
    f"{name}s": f"--{name}"
    for name in ("baseline", "model", "source", "target", "factor", "sentence")
}
_METAVARS = dict.fromkeys(["--gold", "--input", "--source", "--target", "--vocabulary"], "CORPUS")
_METAVARS |= {"--pred": "[NAME=]FILE", "--model": "[NAME=]DIR", "--reference": "DIR"}
_METAVARS |= {"--calibrate": "CORPUS", "--sentence": "ID", "--edges": "LIST"}
_METAVARS |= {"--map-label": "OLD=NEW", "--swaps": "DIR"}
#: Where a function takes more than a command line can give, the help is not its docstring's.
_HELP = {
    "gold": f"The gold trees: {CORPUS}.",
    "predictions": "Predicted trees. Each file is a system, but those that share a NAME, as in "
    "'NAME=runs/*.txt', are its seeds.",
    "convention": "Which spans count: paper, no-root, with-root, evalb, collins, or a parameter "
    "file of EVALB.",
    "labelled": "A bracket is right only if its label is too.",
}


class MeasureCommand(TyperCommand):
    """Imports its analysis only when it is run or explained, so that ``--help`` stays quick."""

    params: Any = property(lambda self: self.loaded.params, lambda self, _: None)

    def make_context(self, *arguments: Any, **settings: Any) -> Any:
        return self.loaded.make_context(*arguments, **settings)

    @cached_property
    @paused_collector()
    def loaded(self) -> Any:
        app = typer.Typer(add_completion=False, rich_markup_mode="markdown")
        function = _function(str(self.name))
        app.command(self.name, cls=CheckedCommand, help=self.help)(function)
        return typer.main.get_command(app)


def _function(name: str) -> Callable[..., None]:
    from analysis.measures.measure import load_measure

    measure = load_measure(name)

    @paused_collector()
    def run(format: Format | None, plot: Any = None, out: Any = None, **options: Any) -> None:
        options.pop("code", None)
        given = {key: value for key, value in options.items() if value is not None}
        frames = measure.command(**given) if measure.command else {"rows": measure.rows(**given)}
        views = frames["rows"].attrs.get("views") or [vars(view) for view in measure.views]
        print_frames(frames, views, format or format_of(out), measure.render, out)
        if plot:
            getattr(reports, measure.plot)(frames["rows"], plot)

    options = _options(measure.command or measure.rows)
    if options.pop("options", None):
        options = _options(measure.rows) | options
    options["format"] = _parameter("format", ChosenFormat, None)
    options["out"] = _parameter("out", OutOption, None)
    if "device" in options:
        options["code"] = _parameter("code", Code, None)
    if measure.plot:
        options["plot"] = _parameter("plot", PlotOption, None)
    run.__signature__ = inspect.Signature(list(options.values()))  # type: ignore[attr-defined]
    run.__annotations__ = {key: each.annotation for key, each in options.items()}
    return reads_files(run) if "reading" in options else run


def _options(function: Callable) -> dict[str, inspect.Parameter]:
    """An option for each of a function's arguments; a file called ``table`` is positional."""
    explained = re.findall(r"^ {4}(\w+): (.*(?:\n {8}.*)*)", inspect.getdoc(function) or "", re.M)
    helps = {name: " ".join(text.split()) for name, text in explained} | _HELP
    if function.__name__ == "explain":
        helps["predictions"] += " With no --gold, write each as GOLD=FILE."
    options = {}
    for name, each in inspect.signature(function, eval_str=True).parameters.items():
        kind, flag = each.annotation, _REPEATED.get(name, f"--{name.replace('_', '-')}")
        help = helps.get(name)
        if kind in (list[str], list[str] | None):
            help = (
                f"{help} Several are domains: a --pred FILE belongs to the one named in its path."
            )
        elif kind not in (bool, int, float, int | None, float | None):
            kind = list[str] | None if name in _REPEATED else str | None
        flags = [flag, *{"input": ["--gold"], "convention": ["--params"]}.get(name, ())]
        metavar = _METAVARS.get(flag, "NAME" if kind in (list[str] | None, str | None) else None)
        option = typer.Option(*flags, help=help, metavar=metavar)
        option = typer.Argument(help=help) if name == "table" else option
        default = None if each.default == () else each.default
        options[name] = _parameter(name, Annotated[kind, option], default)
    return options


def _parameter(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=default, annotation=annotation)
