"""Sizes, fonts and colours that all figures share."""

import logging
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from typing import Self

import matplotlib.style
import numpy as np
from matplotlib.colors import to_hex, to_rgb
from matplotlib.font_manager import fontManager

logger = logging.getLogger(__name__)

# The widths of an ACL column and page in inches, so that figures print at their own size.
COLUMN_WIDTH = 3.03
PAGE_WIDTH = 6.3
FONT_SIZE = 7.0
SMALL_FONT_SIZE = 6.0
INK = "#1a1a1a"
NEUTRAL = "#44586b"

# Okabe and Ito's colours, then three of Paul Tol's: both sets are made for colour-blind readers.
_COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#f0e442"),
    *("#332288", "#882255", "#999933"),
)
_HATCHES = ("", "////", "....", "xxxx")
_MARKERS = "os^vPXph*D"
_BASELINES = {"left": ("#dedede", "<"), "right": ("#8f8f8f", ">")}
_BASELINES |= {"random": ("#bbbbbb", "d"), "oracle": ("#3d3d3d", "H")}
_FALLBACK_FONTS = {"Noto Sans CJK JP", "Noto Sans CJK SC", "Arial Unicode MS", "Microsoft YaHei"}
_SETTINGS = {
    "font.size": FONT_SIZE,
    "axes.titlesize": FONT_SIZE,
    "axes.titlepad": 4,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e4e4e4",
    "grid.linewidth": 0.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "lines.linewidth": 1.0,
    "lines.markersize": 3.6,
    "lines.markeredgewidth": 0.7,
    "hatch.linewidth": 0.4,
    "legend.frameon": False,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.2,
    "legend.labelspacing": 0.3,
    "legend.borderaxespad": 0.1,
    "savefig.dpi": 300,
    # Names come from users, so a dollar sign starts no formula.
    "text.parse_math": False,
    # Publishers refuse the default Type 3 fonts.
    "pdf.fonttype": 42,
    "svg.hashsalt": "pcfg-transfer",
}


@dataclass(frozen=True)
class Style:
    """How one series looks."""

    colour: str
    hatch: str = ""
    hollow: bool = False
    marker: str = "o"

    @property
    def fill(self) -> str:
        return "#ffffff" if self.hollow else self.colour

    @property
    def paint(self) -> dict:
        """The look of a bar, as matplotlib takes it."""
        edge, width = (self.colour, 0.8) if self.hollow else ("white", 0)
        return {"facecolor": self.fill, "edgecolor": edge, "linewidth": width, "hatch": self.hatch}

    def outlined(self) -> Self:
        """The look of a system's PERM baseline."""
        return replace(self, hollow=True)


def system_styles(systems: Iterable[str]) -> dict[str, Style]:
    """A grey for each baseline, and a colour for each other system in turn."""
    styles = {name: Style(grey, marker=marker) for name, (grey, marker) in _BASELINES.items()}
    for index, name in enumerate(dict.fromkeys(each for each in systems if each not in styles)):
        turn, place = divmod(index, len(_COLOURS))
        styles[name] = Style(_COLOURS[place], _HATCHES[turn % 4], marker=_MARKERS[place])
    return styles


def tints(names: Sequence[str], colour: str = NEUTRAL) -> dict[str, Style]:
    """Ever lighter shades of one colour, for series that are not different systems.

    More than three would be too alike, so they start darker than the colour itself.
    """
    base = np.array(to_rgb(colour))
    own = _grey(colour)
    greys = np.linspace(0.22 if len(names) > 3 else own, 0.88 - 0.25 / len(names), len(names))
    shades = (base * g / own if g < own else 1 - (1 - base) * (1 - g) / (1 - own) for g in greys)
    return {name: Style(to_hex(shade)) for name, shade in zip(names, shades, strict=True)}


def _grey(colour: str) -> float:
    """How light a colour prints without colour, from 0 to 1."""
    return float(np.dot(to_rgb(colour), (0.3, 0.59, 0.11)))


def print_settings() -> AbstractContextManager:
    """The settings of every figure; the user's own are put back after."""
    installed = sorted(_FALLBACK_FONTS & {font.name for font in fontManager.ttflist})
    return matplotlib.style.context(
        ["default", {**_SETTINGS, "font.family": ["DejaVu Sans", *installed]}]
    )


@contextmanager
def print_style() -> Iterator[None]:
    """Build and save figures in here, with one plain warning if a font lacks a character."""
    with print_settings(), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("default", "Glyph .* missing from font")
        yield
    others = [each for each in caught if "missing from font" not in str(each.message)]
    if len(others) < len(caught):
        logger.warning(
            "Some names hold characters that the figures' font lacks, and show as boxes. "
            "Install Noto Sans CJK for Chinese, Japanese or Korean, or use other names."
        )
    for each in others:
        warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)
