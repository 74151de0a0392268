"""What reading and scoring need to know of a language and its treebank, as one record."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from corpora.support.digests import digest

#: The Penn Treebank's tags of words, with those of its web and speech editions, and its labels.
PENN_TAGS = frozenset(
    "CC CD DT EX FW IN JJ JJR JJS LS MD NN NNS NNP NNPS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH "  # noqa: SIM905
    "VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB ADD AFX AUX AUXG BES GW HVS HYPH NFP XX".split()
)
PENN_LABELS = frozenset(
    "S SBAR SBARQ SINV SQ ADJP ADVP CONJP FRAG INTJ LST NAC NML NP NX PP PRN PRT QP RRC UCP VP "  # noqa: SIM905
    "WHADJP WHADVP WHNP WHPP X EDITED META RM RS".split()
)


@dataclass(frozen=True)
class Language:
    """How text is tokenised and trees are cleaned. The defaults are Penn English.

    Attributes:
        name: Stands for the record in signatures.
        tokeniser: Splits raw text: ``english``, ``general``, ``spaces`` or ``characters``.
        punctuation: The tags of tokens that are set aside.
        empty: The tags of empty elements and speech markup, which are removed. ``C 0`` means the
            word ``0`` under the tag ``C``.
        wrappers: The labels of a bracket around a whole tree.
        labels: The phrase labels whose recall is reported.
        metadata: The labels of nodes that are removed with all that they hold.
        separators: A tag or a label ends before the first of these characters.
        traces: Whether tokens such as ``*pro*`` are empty elements under any tag but Penn's.
        marks: Whether tokens that are spelt like punctuation are set aside under any tag.
        tagset: Tags and labels are compared only between corpora that share this.
        inferred: The fields above that general rules add to, token by token.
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
    metadata: tuple[str, ...] = ()
    separators: str = "-="
    traces: bool = False
    marks: bool = False
    tagset: str = "penn"
    inferred: tuple[str, ...] = ()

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
TAGGED_BROWN = replace(
    PENN, name="brown-english", tagset="brown", punctuation=(*PENN.punctuation, "--", "(", ")")
)
#: What a treebank is cleaned by. One in which the general rules find nothing is ``PENN``.
GENERAL = replace(
    PENN,
    wrappers=(*PENN.wrappers, "VROOT", "S1", "START"),
    inferred=("punctuation", "empty", "metadata", "wrappers", "separators"),
)
#: Nothing is cut or dropped, for a scorer that has rules of its own.
#: What parsers write where they have no label or tag.
PLACEHOLDERS = frozenset({"X", "NT", "T", *GENERAL.wrappers})
AS_WRITTEN = Language("as-written", punctuation=(), empty=(), wrappers=(), separators="")


def overridden(language: Language, changes: Mapping[str, Any]) -> Language:
    """A record with a user's changes, which replace the general rules, and a name to match."""
    if changes.get("name") == AS_WRITTEN.name:
        return Language.from_json(changes)
    if changes.get("name") == PENN.name:
        language = PENN
    elif "name" in changes:
        language = replace(language, tokeniser="english" if changes["name"] == "en" else "general")
    language = replace(language, inferred=tuple(f for f in language.inferred if f not in changes))
    language = Language.from_json({**language.to_json(), **changes})
    language = replace(language, wrappers=tuple(dict.fromkeys(("", *language.wrappers))))
    if language in (PENN, TAGGED_BROWN):
        return language
    content = digest(replace(language, name="").to_json())[:6]
    return replace(language, name=f"{language.name.partition('+')[0]}+{content}")
