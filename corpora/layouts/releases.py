"""WSJ, Brown and Enweb as they are released, with the splits of Zhao and Titov (2023)."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from corpora.layouts.layout import SPLITS, Document, Layout
from corpora.layouts.splits import split_in
from corpora.support.errors import located
from corpora.support.home import stem_of

_WSJ_SPLITS = {**dict.fromkeys(range(2, 22), "train"), 22: "dev", 23: "test"}
_SECTION = re.compile(
    r"(?P<wsj>(?:ptb|wsj)[\W_]*)*(?:(?:f|s(?:ec(?:t(?:ion)?)?s?)?)[\W_]*)?"
    r"(?:(?P<range>0?2(?:[-_]|to)21)|(?P<number>[01]\d|2[0-4]))(?![-_]?\d)"
)
# Table 7: the last file number of train, dev and test.
_BROWN_LAST_FILES = {
    "cf": (22, 27, 32),
    "cg": (25, 31, 36),
    "ck": (19, 23, 29),
    "cl": (18, 21, 24),
    "cm": (4, 5, 6),
    "cn": (21, 25, 29),
    "cp": (20, 25, 29),
    "cr": (6, 7, 9),
}
# The first dev file and the first test file, with names in byte order. This gives Table 8.
_ENWEB_FIRST_FILES = {
    "answers": ("20111108102204AAIivYN_ans", "20111108105022AA0Q5wb_ans"),
    "email": ("enronsent32_01", "enronsent38_01"),
    "newsgroup": (
        "groups.google.com_eHolistic_b8e32f451114ecc2_ENG_20051118_192000",
        "groups.google.com_humanities.lit.authors.shakespeare_0c155162a7dfaf28_ENG_20031127_172200",
    ),
    "reviews": ("270502", "336285"),
    "weblog": (
        "blogspot.com_tacitusproject_20040712123425_ENG_20040712_123425",
        "juancole.com_juancole_20040722101300_ENG_20040722_101300",
    ),
}
TAGGED_EDITION = "This is the tagged edition of Brown: its own tag set and tokens, no trees."
#: The tagged Brown corpus comes with these lists of its files.
INDEXES = re.compile(r"(?i)cats\.txt|contents")
# The newsgroups that come before the first dev file only because the release capitalises them.
_ENWEB_CAPITALISED = re.compile(
    r"groups\.google\.com_(?:fooled|gay|guharry|guild|harry|historical|humor|idea|india|intp"
    r"|jokeeruption|jyotish|katrina|meditation|menin|ragnarok)"
)


def _wsj(path: Path, name: str) -> Document | None:
    match = re.fullmatch(r"wsj_(\d\d)\d\d\.(?:mrg|tree)", name.lower())
    return Document(path, "trees", split=_WSJ_SPLITS.get(int(match[1]))) if match else None


def wsj_sections(root: Path, documents: Sequence[Document]) -> list[Document] | None:
    """The documents with their splits, if they or their folders are named for WSJ's sections.

    Numbers alone could be chapters, so a name must say ``02-21`` or ``wsj``, or 22 and 23 must
    stand with no lower number.
    """
    found: dict[Path, re.Match[str]] = {}
    for document in documents:
        for place in (document.path.parent, document.path):
            name = _SECTION.match(place.name.lower())
            if name and place != root and not split_in(place.name):
                found[place] = name
                break
    numbers = {place: int(name["number"] or 2) for place, name in found.items()}
    is_sure = any(name["wsj"] or name["range"] for name in found.values())
    if len(found) < 2 or not (is_sure or sorted(numbers.values()) in ([22, 23], [22, 23, 24])):
        return None
    _refuse_copies(numbers)
    own = (numbers.get(each.path, numbers.get(each.path.parent, 0)) for each in documents)
    return [replace(each, split=_WSJ_SPLITS.get(n)) for each, n in zip(documents, own, strict=True)]


def _brown(path: Path, name: str, suffix: str = r"\.mrg", format: str = "trees") -> Document | None:
    match = re.fullmatch(rf"(c[a-r])(\d\d){suffix}", name.lower())
    if not match:
        return None
    lasts = zip(SPLITS, _BROWN_LAST_FILES.get(match[1], ()), strict=False)
    split = next((split for split, last in lasts if int(match[2]) <= last), None)
    return Document(path, format, match[1], split)


def _enweb(path: Path, name: str) -> Document | None:
    genre = next((up.name.lower() for up in path.parents[:2] if up.name.lower() != "penntree"), "")
    if genre not in _ENWEB_FIRST_FILES or not name.lower().endswith(".xml.tree"):
        return None
    stem = name[: -len(".xml.tree")]
    return Document(path, "trees", genre, SPLITS[_enweb_boundaries_passed(genre, stem)])


def _enweb_boundaries_passed(genre: str, stem: str) -> int:
    firsts = _ENWEB_FIRST_FILES[genre]
    if stem not in (stem.lower(), stem.upper()):
        return sum(stem >= first for first in firsts)
    # A copy with its names in one case has lost the byte order.
    if _ENWEB_CAPITALISED.match(stem.lower()):
        return 0
    return sum(stem.lower() >= first.lower() for first in firsts)


# How to know each release's files, and the folders that it keeps them in.
RELEASES: dict[str, tuple[Callable[[Path, str], Document | None], str]] = {
    "wsj": (_wsj, r"\d\d|combined"),
    "brown": (_brown, r"c[a-r]"),
    "enweb": (_enweb, r"penntree"),
    "tagged-brown": (partial(_brown, suffix="", format="tagged-brown"), r"brown"),
}


def find_release(kind: str, root: Path, files: Sequence[Path], *, sure: bool) -> Layout | None:
    """The layout of one release among a folder's files, if it is there.

    Unless the user is ``sure``, the files must lie in the release's own folders or be the only
    ones: other corpora borrow files, names and all.
    """
    describe, folders = RELEASES[kind]
    candidates = (describe(file, re.sub(r"(?i)\.gz$", "", file.name)) for file in files)
    found = [document for document in candidates if document]
    indexes = sum(kind == "tagged-brown" and bool(INDEXES.fullmatch(each.name)) for each in files)
    if not sure and len(found) < len(files) - indexes:
        at_home = (re.fullmatch(folders, each.path.parent.name.lower()) for each in found)
        if not all(at_home):
            return None
    if not found:
        return None
    _refuse_copies({each.path: (each.genre, stem_of(each.path).lower()) for each in found})
    notes = []
    if kind == "tagged-brown":
        notes.append(TAGGED_EDITION)
        if others := sum(each.genre not in _BROWN_LAST_FILES for each in found):
            notes.append(f"{others:,} files outside the paper's eight genres are left out.")
        found = [each for each in found if each.genre in _BROWN_LAST_FILES]
    if kind == "wsj" and not any(each.split for each in found):
        notes.append("These WSJ sections are in none of the standard splits, so all are read.")
    case = str if kind == "enweb" else str.lower
    found.sort(key=lambda each: (each.genre or "", case(each.path.name)))
    return Layout(kind, root, tuple(found), tuple(notes)) if found else None


def _refuse_copies(parts: Mapping[Path, Hashable]) -> None:
    """Refuse two files that stand for the same part of a release."""
    seen: dict[Hashable, Path] = {}
    for path, part in parts.items():
        if (first := seen.setdefault(part, path)) != path:
            remedy = "Give a folder that holds one edition"
            raise located(path, None, f"it is a second copy of {first}", remedy)
