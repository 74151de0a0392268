"""What an analysis gives: frames, the settings behind their signature, and notes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from corpora.support.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

VERSION = version("pcfg-transfer")
#: The options from which most analyses have their experiment made.
SCORED = ("gold", "pred", "baseline", "min_length", "max_length", "seed", "convention", "labelled")


@dataclass(frozen=True)
class Result:
    """The main frame is called ``rows``. ``about`` is what tables and figures need besides."""

    frames: Mapping[str, "DataFrame"]
    settings: Mapping[str, object] = field(default_factory=dict)
    notes: Sequence[str] = ()
    about: Mapping[str, Any] = field(default_factory=dict)

    @property
    def rows(self) -> "DataFrame":
        return self.frames["rows"]

    def frame(self, name: str = "rows") -> "DataFrame":
        """A frame as the public functions return it, with the rest of the result in ``attrs``."""
        frame = self.frames[name].reset_index(drop=True)
        frame.attrs = {
            **self.about,
            "signature": signature(**self.settings),
            "settings": dict(self.settings),
            "notes": list(dict.fromkeys(self.notes)),
        }
        return frame


@dataclass(frozen=True)
class Table:
    """Some columns of some rows, for the eye. A column that the rows lack is passed over.

    With ``across``, the last column is spread over that one's values. In the columns ``best`` the
    best system is bold, and in ``tested`` a significant difference is marked.
    """

    rows: "DataFrame"
    columns: Sequence[str]
    caption: str = ""
    across: str = ""
    best: Sequence[str] = ()
    tested: str = ""
    name: str = ""


@dataclass(frozen=True)
class Analysis:
    """All that the command line, a study and the page need of an analysis.

    Args:
        run: From an experiment to a result. Its other arguments are the command's own options.
        tables: From a result to what is printed. JSON and CSV hold every column.
        plot: The function of ``reports`` that draws the rows, if there is one.
        render: The function of ``reports`` that writes the rows, if no table can.
        inputs: The options that its experiment is made from.
        surveyed: Whether a study and a page run it on each domain, with its defaults.
    """

    run: Callable[..., Result]
    tables: Callable[[Result], Iterable[Table]]
    plot: str = ""
    render: str = ""
    inputs: Sequence[str] = SCORED
    surveyed: bool = True


def signature(**settings: object) -> str:
    """Every setting that can change a number, and the version. ``None`` is left out.

    >>> signature(convention="paper", seed=None).split("|")[:-1]
    ['convention:paper']
    """
    stated = {**settings, "version": VERSION}
    return "|".join(f"{key}:{value}" for key, value in stated.items() if value is not None)


def merged(parts: Sequence[Mapping[str, object]]) -> dict[str, object]:
    """Several domains' settings as one, with each one's value where they differ."""
    keys = dict.fromkeys(key for each in parts for key in each if each[key] is not None)
    return {key: ",".join(dict.fromkeys(str(each.get(key)) for each in parts)) for key in keys}


def records(frame: "DataFrame") -> list[dict[str, Any]]:
    """Rows that JSON can hold: unrounded, and ``None`` where a value is undefined."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def require_at_least(minimum: int, **settings: int | None) -> None:
    """Refuse a count or a seed that is too small."""
    for name, value in settings.items():
        if value is not None and value < minimum:
            raise InputError(f"{name} must be at least {minimum}, not {value}.")


def require_among(choices: Iterable[str], **settings: str | None) -> None:
    """Refuse a name that is none of the choices."""
    for name, value in settings.items():
        if value not in (None, *choices):
            raise InputError(f"There is no {name} {value!r}. Choose from {', '.join(choices)}.")
