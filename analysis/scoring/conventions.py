"""The named scoring conventions: which sentences and which brackets count."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from analysis.scoring.brackets import Brackets
from analysis.scoring.parameters import COLLINS, Parameters, read_parameters
from corpora import InputError
from corpora.support.digests import digest

#: A convention's name, or a parameter file of EVALB.
ConventionLike = str | PathLike[str]


@dataclass(frozen=True)
class Convention:
    """``root`` says which copies of the gold whole-sentence span are dropped.

    ``one_word`` keeps phrases and sentences of one word. ``multiset`` counts a span once for each
    bracket of a unary chain. With ``parameters``, those alone say what is deleted.
    """

    name: str
    root: Literal["last", "all", "none"]
    one_word: bool = False
    multiset: bool = False
    labelled: bool = False
    parameters: Parameters | None = None

    @property
    def min_length(self) -> int:
        """The shortest sentence that is scored."""
        return 1 if self.one_word else 2

    @property
    def findable(self) -> "Convention":
        """The convention without the gold's copies of the root, which no parser can match."""
        return replace(self, root="all") if self.root == "last" else self

    def gold(self, brackets: Brackets) -> Brackets:
        """The gold brackets that count, out of all those of the trees in closing order."""
        if self.root == "last":
            is_last = np.diff(brackets.sentence, append=len(brackets.lengths)) > 0
            return brackets.where(self._wide_enough(brackets) & ~is_last)
        return self.predicted(brackets)

    def predicted(self, brackets: Brackets) -> Brackets:
        """The predicted brackets that count."""
        keep = self._wide_enough(brackets)
        return brackets.where(keep if self.root == "none" else keep & ~brackets.is_whole_sentence())

    def _wide_enough(self, brackets: Brackets) -> NDArray[np.bool_]:
        return brackets.end - brackets.start >= self.min_length


def _as_in_evalb(name: str, parameters: Parameters) -> Convention:
    return Convention(name, "none", True, True, parameters.labelled, parameters)


CONVENTIONS = {
    each.name: each
    for each in (
        Convention("paper", root="last"),
        Convention("no-root", root="all"),
        Convention("with-root", root="none"),
        Convention("evalb", root="none", one_word=True, multiset=True),
        _as_in_evalb("collins", COLLINS),
    )
}


def named_convention(
    name: ConventionLike, labelled: bool = False, encoding: str | None = None
) -> Convention:
    """The convention of that name, or in that file."""
    if name in CONVENTIONS:
        found = CONVENTIONS[str(name)]
    elif (path := Path(name).expanduser()).exists():
        parameters = read_parameters(path, encoding)
        found = _as_in_evalb(f"{path.name}+{digest(parameters)[:6]}", parameters)
    else:
        raise InputError(
            f"There is no convention or file {str(name)!r}. Choose from {', '.join(CONVENTIONS)}, "
            "or give a parameter file of EVALB."
        )
    return replace(found, labelled=labelled or found.labelled)
