"""Declaring a command's options. One that names a file says whether it is read or written."""

from typing import Annotated, Any

from typer import CallbackParam, Context, Option

from corpora.support.home import user_path

CORPUS = "NAME[/GENRE][:SPLIT], or a path"


def note_input(context: Context, value: Any) -> Any:
    given = value if isinstance(value, list | tuple) else [value]
    context.meta.setdefault("inputs", []).extend(str(each) for each in given if each)
    return value


def _note_output(context: Context, option: CallbackParam, value: Any) -> Any:
    if value is None or str(value) == "-":
        return value
    # A shell leaves the ~ of --out=~/x.csv as it is.
    context.meta.setdefault("outputs", {})[option.opts[0]] = path = user_path(value)
    return path


def reads(metavar: str, help: str, *flags: str) -> Any:
    """An option that names something to read, which no output may then overwrite."""
    return Option(*flags, metavar=metavar, help=help, callback=note_input)


def writes(metavar: str, help: str) -> Any:
    """An option that names a file or folder to write."""
    return Option(metavar=metavar, help=help, callback=_note_output)


Device = Annotated[str, Option(metavar="NAME", help="auto, cpu, cuda, cuda:N or mps.")]
Seed = Annotated[int, Option(help="Seeds everything that is drawn at random.")]
ByGenre = Annotated[bool, Option("--by-genre", help="Add rows for each genre.")]
Resamples = Annotated[int, Option(help="How many, for each test or interval over sentences.")]
Score = Annotated[
    str | None,
    Option(metavar="NAME", help="sentence_f1, or corpus_f1, which is the default with labels."),
]
MapLabels = Annotated[
    list[str] | None,
    Option("--map-label", metavar="OLD=NEW", help="Rename a label or tag. No score changes."),
]
VocabularyOption = Annotated[
    str | None, reads("CORPUS", "Count unknown words under this corpus's vocabulary.")
]
