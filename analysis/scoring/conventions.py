"""The named scoring conventions: which sentences and which brackets count."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from analysis.scoring.brackets import Brackets
from corpora import InputError


@dataclass(frozen=True)
class Convention:
    """``root`` says which copies of the gold whole-sentence span are dropped.

    ``one_word`` keeps phrases and sentences of one word. ``multiset`` counts a span once for each
    bracket of a unary chain.
    """

    root: Literal["last", "all", "none"]
    one_word: bool = False
    multiset: bool = False

    @property
    def min_length(self) -> int:
        """The shortest sentence that is scored."""
        return 1 if self.one_word else 2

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


CONVENTIONS = {
    "paper": Convention(root="last"),
    "no-root": Convention(root="all"),
    "with-root": Convention(root="none"),
    "evalb": Convention(root="none", one_word=True, multiset=True),
}


def named_convention(name: str) -> Convention:
    """The convention of that name."""
    if name not in CONVENTIONS:
        raise InputError(f"There is no convention {name!r}. Choose from {', '.join(CONVENTIONS)}.")
    return CONVENTIONS[name]
