"""Finding out what a file or folder holds.

In a folder that is no release, files named for splits are splits, and the others are genres.
"""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from corpora import formats
from corpora.formats import CAPTION_FORMATS, READERS, TEXT_FORMATS, detect_format
from corpora.formats.captions import has_split_column
from corpora.formats.entry import IMAGE_SUFFIXES, is_image_name
from corpora.layouts.layout import Document, Layout
from corpora.layouts.releases import INDEXES, RELEASES, find_release, wsj_sections
from corpora.layouts.splits import split_in, splits_listed, without_split
from corpora.support.decoding import UTF8_OR_CP1252, read_head
from corpora.support.errors import InputError, located
from corpora.support.home import stem_of, trees_beside
from corpora.trees.reading import DEFAULTS, Reading

FORMATS = tuple(name for name in {**READERS, **RELEASES} if name != "sample")
# The tagged Brown corpus has a note of its own for its other genres.
_BROWN_FILE = re.compile(rf"{INDEXES.pattern}|c[a-r]\d\d(\.gz)?")
_NO_TEXT = IMAGE_SUFFIXES | {
    *(".npy", ".npz", ".pkl", ".pt", ".h5", ".hdf5", ".mat", ".db", ".ini", ".bin", ".pth"),
    *(".ckpt", ".safetensors", ".pickle", ".vec", ".py", ".pyc", ".sh", ".toml", ".yaml", ".yml"),
}
_ARCHIVES = {".zip", ".tar", ".tgz", ".parquet", ".docx", ".xlsx", ".ipynb", ".pdf"}
_HIDDEN = re.compile(r"\..*|~\$.*|__macosx|__pycache__")
_ABOUT = re.compile(r"(?:readme|licen[cs]e|copying|changelog)(?:\.(?:txt|md|rst|html?|1st))?")
_MARKUP = {".xml", ".md", ".html", ".htm", ".log"}
_NAMED = 5
_IMAGE_LIST = re.compile(r"(.*?)(?:images|[._-]ids)(?:\.txt|\.lst)(?:\.gz)?", re.IGNORECASE)
_TOKENISED = ".lc.norm.tok"
# Multi30k's train.1.en.gz, train.de and val.lc.norm.tok.fr.gz.
_MULTI30K = re.compile(
    r"(.+?)(\.lc\.norm\.tok)?(\.[1-5])?\.(?!gz$)([a-z]{2})(?:\.gz)?", re.IGNORECASE
)
_PRECOMPUTED = re.compile(r"(.+)_caps\.(?:txt|json)(?:\.gz)?", re.IGNORECASE)
_COCO_CAPTIONS = re.compile(r"captions_(?:train|val)(20\d\d)\.json", re.IGNORECASE)
# What a download holds beside its captions, by the file that shows which download it is.
_BESIDE_CAPTIONS = {
    r".*\.token\.txt": r".*\.lemma\.token\.txt|(crowdflower|expert)annotations\.txt",
    r"captions_\w+\.json": r"(instances|person_keypoints|image_info)_\w+\.json",
    r"test_caps\.txt": r"testall_\w+\.txt",
}


def find_layout(
    path: Path, reading: Reading, name: str | None = None, splits: Path | None = None
) -> Layout:
    """Detect a layout. In a folder, ``name`` chooses a release, and the language a translation."""
    format, language = reading.input_format, reading.changes.get("name")
    if format is not None and format not in FORMATS:
        raise InputError(f"There is no format {format!r}. Choose from {', '.join(FORMATS)}.")
    if path.is_dir():
        layout = _in_folder(path, format, name, language)
    elif path.is_file():
        document = _describe_file(path, format if format in READERS else None)
        layout = Layout("file", path, (document,))
    else:
        raise located(path, None, "a corpus cannot be read from a pipe", "Save it as a file")
    known = Reading(encoding=UTF8_OR_CP1252) if layout.kind in RELEASES else DEFAULTS
    layout = replace(layout, reading=reading.over(known))
    return layout if splits is None else _with_lists(layout, splits)


def _in_folder(root: Path, format: str | None, name: str | None, language: str | None) -> Layout:
    files, omitted = _list_files(root)
    if layout := _release_among(root, files, format, name):
        # A release's own folders should hold nothing else.
        read = {each.path for each in layout.documents}
        homes = {file.parent for file in read}
        others = (f for f in files if f not in read and not _BROWN_FILE.fullmatch(f.name))
        omitted |= dict.fromkeys(others, f"not named as in {layout.kind}")
        omitted = {file: why for file, why in omitted.items() if file.parent in homes}
    else:
        layout = _other_folder(root, files, format, language, omitted)
    return replace(layout, notes=(*layout.notes, *omission_notes(root, omitted)))


def _release_among(
    root: Path, files: list[Path], format: str | None, name: str | None
) -> Layout | None:
    if format in RELEASES and (layout := find_release(format, root, files, sure=True)):
        return layout
    if format in READERS:
        return None
    if format is not None:
        raise located(root, None, f"it holds no files of {format}", "Check the path")
    candidates = (find_release(kind, root, files, sure=False) for kind in RELEASES)
    found = {layout.kind: layout for layout in candidates if layout}
    if name in found:
        return found[name]
    if len(found) > 1:
        remedy = f"Give the folder of one, or register it with --format {' or '.join(found)}"
        raise located(root, None, f"it holds {' and '.join(found)}", remedy)
    return next(iter(found.values()), None)


def _with_lists(layout: Layout, path: Path) -> Layout:
    lists = [path]
    if path.is_dir():
        files = _list_files(path)[0]
        lists = [each for each in files if _is_image_list(each) and split_in(each.name)] or files
    if not splits_listed(lists):
        raise located(path, None, "it holds no lists of images", "Check the path")
    if any(each.images or each.format in CAPTION_FORMATS for each in layout.documents):
        return replace(layout, split_lists=tuple(lists))
    # Files that are split already, but name no images, take the names from the lists.
    documents = tuple(
        replace(each, images=_describe_file(each.path, each.format, lists).images)
        for each in layout.documents
    )
    if not any(each.images for each in documents):
        cause = "its sentences have no image names for --splits to go by"
        raise located(layout.root, None, cause, "Name the files train, dev and test instead")
    return replace(layout, documents=documents)


def _list_files(root: Path) -> tuple[list[Path], dict[Path, str]]:
    """The files to read, in a fixed order; and why each other that may hold text is not."""
    files, omitted, visited = [], {}, set()
    for folder, subfolders, names in os.walk(root, onerror=_refuse, followlinks=True):
        real = os.path.realpath(folder)
        if real in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not _HIDDEN.fullmatch(name.lower()))
        for name in names:
            lower, path = name.lower(), Path(folder, name)
            if (suffix := lower[lower.rfind(".") :]) in _NO_TEXT or _HIDDEN.fullmatch(lower):
                continue
            if suffix in _ARCHIVES or lower.endswith(("~", ".bak")):
                omitted[path] = "an archive, a document or a backup"
            elif not (suffix in _MARKUP or _ABOUT.fullmatch(lower)) or _holds_trees(path):
                files.append(path)
            elif not _ABOUT.fullmatch(lower):
                omitted[path] = "markup or a log, with no trees"
    return sorted(files, key=lambda file: file.parts), omitted


def _holds_trees(path: Path) -> bool:
    with suppress(InputError):
        return detect_format(path) == "trees"
    return False


def _refuse(error: OSError) -> None:
    raise located(error.filename, None, f"it cannot be read ({error.strerror})", "Check the path")


def omission_notes(root: Path, omitted: Mapping[Path, str]) -> list[str]:
    """A note that names the files that are left out, if any are."""
    named = [f"{file.relative_to(root)} ({why})" for file, why in sorted(omitted.items())]
    more = f", and {len(named) - _NAMED:,} more" if len(named) > _NAMED else ""
    return [f"Files left out: {', '.join(named[:_NAMED])}{more}."] if named else []


def _translation(path: Path) -> tuple[str, str] | None:
    """The stem and the language code of a file that is named as in Multi30k."""
    match = _MULTI30K.fullmatch(path.name)
    return (match[1], match[4].lower()) if match and (match[3] or split_in(match[1])) else None


def _is_image_list(path: Path) -> bool:
    """Whether a file has an image's name on each line, or an id on each and a name to match."""
    if not (_IMAGE_LIST.fullmatch(path.name) or split_in(path.name)):
        return False
    lines = [line.split() for line in read_head(path).split("\n")]
    names = [words[0] for words in lines if words]
    listed = names and all(is_image_name(name) and "," not in name for name in names)
    return bool(listed or _IMAGE_LIST.fullmatch(path.name)) and max(map(len, lines)) < 2


def _describe_file(path: Path, format: str | None, lists: Sequence[Path] = ()) -> Document:
    """A file as a document, with the trees and the image list that its name points to."""
    format = format or detect_format(path)
    trees = None
    if format in CAPTION_FORMATS or format in TEXT_FORMATS:
        trees = next(trees_beside(path), None)
    if format in CAPTION_FORMATS:
        split = split_in(path.name) if format == "coco" else None
        own = format == "karpathy" or (format in ("csv", "caption-rows") and has_split_column(path))
        return Document(path, format, split=split, trees=trees, own_splits=own)
    if precomputed := _PRECOMPUTED.fullmatch(path.name):
        return Document(path, format, trees=trees, array=f"{precomputed[1]}_ims.npy")
    stem, code = (format in TEXT_FORMATS and _translation(path)) or (stem_of(path), None)
    aligned = (each for each in lists if _is_list_for(each, stem.lower()))
    return Document(path, format, trees=trees, images=next(aligned, None), language=code)


def _is_list_for(path: Path, stem: str) -> bool:
    """Whether a list names the images of the file with this stem; ``val`` is as good as ``dev``."""
    own = named[1] if (named := _IMAGE_LIST.fullmatch(path.name)) else stem_of(path)
    if (split_in(own), without_split(own)) != (split_in(stem), without_split(stem)):
        return False
    return "image" in path.name.lower() or any(map(is_image_name, read_head(path).split()))


def _other_folder(
    root: Path, files: list[Path], format: str | None, language: str | None, skipped: dict
) -> Layout:
    """The layout of a folder that is no release. Why a file is left out is added to ``skipped``."""
    for captions, others in _BESIDE_CAPTIONS.items():
        if any(re.fullmatch(captions, file.name.lower()) for file in files):
            files = [file for file in files if not re.fullmatch(others, file.name.lower())]
    lists = [file for file in files if _is_image_list(file)]
    names = {file.name.removesuffix(".gz") for file in files}
    documents, refusals = [], []
    for file in files:
        if file in lists:
            continue
        name = file.name.removesuffix(".gz")
        if _TOKENISED in name and name.replace(_TOKENISED, "") in names:
            skipped[file] = "a tokenised copy"
        elif not read_head(file).strip():
            skipped[file] = "empty"
        else:
            near = sorted(lists, key=lambda each: each.parent != file.parent)
            try:
                documents.append(_describe_file(file, format, near))
            except formats.UnreadableFormatError as error:
                if split_in(file.name):
                    raise
                skipped[file] = error.looks
                refusals.append(error)
    companions = {each.trees for each in documents}
    documents = [each for each in documents if each.path not in companions]
    documents = _in_language(documents, language, skipped)
    documents = wsj_sections(root, documents) or _place(root, documents)
    documents = _without_plain_text(documents, skipped)
    if len({each.genre for each in documents}) == 1:
        documents = [replace(each, genre=None) for each in documents]
    if refusals and all(map(_is_plain, documents)) and not any(each.split for each in documents):
        raise refusals[0]
    if not documents:
        raise located(root, None, "the folder holds no sentences", "Give a folder of text or trees")
    if len({each.format == "tagged-brown" for each in documents}) > 1:
        raise InputError(f"{root} mixes Brown's tags with other files. Give a folder of one kind.")
    _refuse_two_cocos(root, documents)
    unaligned = set(lists) - {each.images for each in documents}
    paired = any(each.format in CAPTION_FORMATS for each in documents)
    split_lists = tuple(each for each in sorted(unaligned) if paired and split_in(each.name))
    skipped.update(dict.fromkeys(unaligned - set(split_lists), "a list that fits no file"))
    notes = []
    if len(codes := sorted({each.language for each in documents if each.language})) > 1:
        notes.append(f"The genres are languages. To read just one, add --language {codes[0]}.")
    return Layout("folder", root, tuple(documents), tuple(notes), split_lists)


def _in_language(
    documents: list[Document], wanted: str | None, skipped: dict[Path, str]
) -> list[Document]:
    """Of Multi30k's translations, those in the wanted language; else in English; else all."""
    codes = {each.language for each in documents} - {None}
    if wanted not in codes and codes and re.fullmatch("[a-z]{2}", wanted or ""):
        choices = ", ".join(sorted(map(str, codes)))
        raise InputError(f"No file is in the language {wanted!r}. Choose from {choices}.")
    chosen = next((code for code in (wanted, "en") if code in codes), None)
    for each in documents:
        if chosen and each.language not in (None, chosen):
            skipped[each.path] = f"for --language {each.language}"
    return [each for each in documents if each.path not in skipped]


def _refuse_two_cocos(root: Path, documents: Sequence[Document]) -> None:
    """COCO's releases unpack into one folder, and split the same captions differently."""
    named = (_COCO_CAPTIONS.match(each.path.name) for each in documents)
    if len(years := sorted({match[1] for match in named if match})) > 1:
        cause = f"it holds COCO {' and '.join(years)}, which repeat each other's captions"
        raise located(root, None, cause, "Give a folder of one year's files; the paper uses 2014")


def _place(root: Path, documents: Sequence[Document]) -> list[Document]:
    """Give each document the genre and the split that its path names."""
    paths = [(*each.path.relative_to(root).parent.parts, _name_of(each.path)) for each in documents]
    # A folder that holds everything, as an unpacked archive has, is no genre.
    while paths and all(len(parts) > 1 and parts[0] == paths[0][0] for parts in paths):
        if split_in(paths[0][0]):
            break
        paths = [parts[1:] for parts in paths]
    placed, several = [], len({each.language for each in documents} - {None}) > 1
    for document, (*folders, stem) in zip(documents, paths, strict=True):
        split = next((split_in(name) for name in folders if not without_split(name)), None)
        genre = next((name for name in folders if without_split(name)), None)
        paired = document.images or document.array or document.format in CAPTION_FORMATS
        if split is None and _names_split(stem, document, paths):
            split = split_in(stem)
            if genre is None and not paired:
                genre = without_split(stem) or None
        elif genre is None and split is None and not document.images:
            genre = stem
        placed.append(replace(document, genre=document.language if several else genre, split=split))
    return placed


def _name_of(path: Path) -> str:
    """A file's name without its ending, unless that is a split, as in ``ctb.dev``."""
    stem, whole = stem_of(path).removesuffix(_TOKENISED), path.name.removesuffix(".gz")
    return whole if split_in(whole) and not split_in(stem) else stem


def _names_split(stem: str, document: Document, paths: Sequence[tuple[str, ...]]) -> bool:
    """Whether a name means a split: ``news.test`` beside ``news.train``, but not ``a-test-day``."""
    if not split_in(stem):
        return False
    if not without_split(stem) or document.images or document.array or document.format == "coco":
        return True
    named = [parts[-1] for parts in paths if split_in(parts[-1])]
    siblings = {split_in(each) for each in named if without_split(each) == without_split(stem)}
    return len(named) == len(paths) or len(siblings) > 1


def _is_plain(document: Document) -> bool:
    return document.format in TEXT_FORMATS and not (document.trees or document.images)


def _without_plain_text(documents: list[Document], skipped: dict[Path, str]) -> list[Document]:
    """Leave out plain text among richer files, unless it is a split's only file."""
    rich = {(each.genre, each.split) for each in documents if not _is_plain(each)}
    if not rich:
        return documents
    for each in documents:
        if _is_plain(each) and (each.split is None or (each.genre, each.split) in rich):
            skipped[each.path] = "plain text among other formats"
    return [each for each in documents if each.path not in skipped]
