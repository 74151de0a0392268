"""The named scoring conventions: which sentences and which brackets count."""

from dataclasses import dataclass, replace
from os import PathLike
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from analysis.scoring.brackets import Brackets
from analysis.scoring.parameters import COLLINS, Parameters, read_parameters
from corpora import InputError, Reading
from corpora.support.digests import digest
from corpora.support.home import user_path
from corpora.trees.reading import resolved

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
    def is_collins(self) -> bool:
        """Unlike a parameter file, it minds what its users mean by wrappers and punctuation."""
        return bool(self.parameters and self.parameters.same_wrappers)

    def gold(self, brackets: Brackets) -> Brackets:
        """The gold brackets that may count, out of all those of the trees in closing order."""
        if self.root == "last":
            is_last = np.diff(brackets.sentence, append=len(brackets.lengths)) > 0
            return brackets.where(self._wide_enough(brackets) & ~is_last)
        return self.predicted(brackets)

    def predicted(self, brackets: Brackets) -> Brackets:
        """The predicted brackets that may count."""
        keep = self._wide_enough(brackets)
        return brackets.where(keep if self.root == "none" else keep & ~brackets.is_whole_sentence())

    def counted(self, brackets: Brackets) -> Brackets:
        """What F1 counts of one side's brackets: each span once, or in multisets every copy."""
        return brackets if self.multiset else brackets.where(brackets.copies == 0)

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
    name: ConventionLike, labelled: bool = False, reading: Reading | None = None
) -> Convention:
    """The convention of that name, or in that file. ``collins`` takes the user's punctuation."""
    reading = resolved(reading)
    if name == "collins" and "punctuation" in reading.changes:
        deleted = ("TOP", "-NONE-", *reading.changes["punctuation"])
        return _as_in_evalb(f"collins+{digest(deleted)[:6]}", replace(COLLINS, deleted=deleted))
    if name in CONVENTIONS:
        found = CONVENTIONS[str(name)]
    elif (path := user_path(name)).exists():
        parameters = read_parameters(path, reading.encoding)
        content = digest(parameters, *parameters.deleted_words)
        found = _as_in_evalb(f"{path.name}+{content[:6]}", parameters)
    else:
        raise InputError(
            f"There is no convention or file {str(name)!r}. Choose from {', '.join(CONVENTIONS)}, "
            "or give a parameter file of EVALB."
        )
    return replace(found, labelled=labelled or found.labelled)
