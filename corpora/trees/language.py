"""What reading and scoring need to know of a language and its treebank, as one record."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self


@dataclass(frozen=True)
class Language:
    """How text is tokenised and trees are cleaned. The defaults are Penn English.

    ``name`` stands in signatures. ``tokeniser`` names the rule that splits raw text. Tokens whose
    tag is in ``punctuation`` are set aside, and those whose tag is in ``empty`` (traces and markup)
    are removed. ``wrappers`` are the labels of a bracket around a whole tree. ``labels`` are the
    phrase labels whose recall is reported.
    """

    name: str = "penn-english"
    tokeniser: str = "english"
    # The paper's authors drop the first nine. Other treebanks tag the same marks with the rest.
    punctuation: tuple[str, ...] = (
        *(",", ".", ":", "$", "#", "-LRB-", "-RRB-", "``", "''"),
        *("SU", '"', "'", "?", "-LSB-", "-RSB-", "-LCB-", "-RCB-"),
    )
    empty: tuple[str, ...] = ("-NONE-", "CODE")
    wrappers: tuple[str, ...] = ("", "TOP", "ROOT")
    labels: tuple[str, ...] = ("NP", "VP", "PP", "SBAR", "ADJP", "ADVP")

    def to_json(self) -> dict[str, Any]:
        """The record as values that JSON can hold.

        >>> Language.from_json(Language().to_json()) == Language()
        True
        """
        return {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        """The record from the ``values`` of ``to_json``. A missing one is as in Penn English."""
        fields: dict[str, Any] = {k: tuple(v) if type(v) is list else v for k, v in values.items()}
        return cls(**fields)


PENN = Language()
TAGGED_BROWN = replace(PENN, name="brown-english", punctuation=(*PENN.punctuation, "--", "(", ")"))
