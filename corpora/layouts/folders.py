"""Any other folder: files named for splits are splits, other files and subfolders are genres."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from corpora.formats import CAPTION_FORMATS, detect_format
from corpora.formats.image_ids import IMAGE_SUFFIXES, is_image_name
from corpora.layouts.layout import Document, Layout
from corpora.layouts.splits import split_in, without_split
from corpora.support.decoding import read_head
from corpora.support.errors import InputError, located

_OTHER_SUFFIXES = IMAGE_SUFFIXES | {
    *(".npy", ".npz", ".pkl", ".pt", ".h5", ".hdf5", ".mat", ".zip", ".tar", ".tgz", ".db", ".ini"),
    *(".bin", ".pth", ".ckpt", ".safetensors", ".pickle", ".parquet", ".vec", ".docx", ".xlsx"),
    *(".xml", ".ipynb"),
    *(".md", ".pdf", ".html", ".htm", ".py", ".sh", ".toml", ".yaml", ".yml", ".log", ".bak"),
}
_OTHER_NAMES = re.compile(
    r"[._~].*|.*~|(readme|licen[cs]e|copying|changelog)\b.*|contents|cats\.txt"
    # What the Flickr8k, COCO and VSE++ downloads hold beside their captions.
    r"|.*\.lemma\.token\.txt|(crowdflower|expert)annotations\.txt"
    r"|(instances|person_keypoints|image_info)_\w+\.json|testall_\w+\.txt"
)
_IMAGE_LIST = re.compile(r"(.*?)(?:images|[._-]ids)(?:\.txt|\.lst)(?:\.gz)?", re.IGNORECASE)
_MULTI30K = re.compile(r"(.+)\.[1-5]\.([a-z]{2})(?:\.gz)?", re.IGNORECASE)
_TOKENISED = ".lc.norm.tok"
_PRECOMPUTED = re.compile(r"(.+)_caps\.(?:txt|json)(?:\.gz)?", re.IGNORECASE)
_COCO_CAPTIONS = re.compile(r"captions_(?:train|val)(20\d\d)\.json", re.IGNORECASE)
_SUFFIXES = re.compile(r"(\.[a-z]\w{0,5})?(\.gz)?$", re.IGNORECASE)


def list_files(root: Path) -> list[Path]:
    """The files under a folder that could hold sentences, in a fixed order."""
    files, visited = [], set()
    for folder, subfolders, names in os.walk(root, onerror=_refuse, followlinks=True):
        real = os.path.realpath(folder)
        if real in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "__")))
        files += [Path(folder, name) for name in names if _may_hold_sentences(name.lower())]
    return sorted(files, key=lambda file: file.parts)


def _refuse(error: OSError) -> None:
    raise located(error.filename, None, f"it cannot be read ({error.strerror})", "Check the path")


def _may_hold_sentences(name: str) -> bool:
    return name[name.rfind(".") :] not in _OTHER_SUFFIXES and not _OTHER_NAMES.fullmatch(name)


def _stem(path: Path) -> str:
    return _SUFFIXES.sub("", path.name, count=1)


def is_image_list(path: Path) -> bool:
    """Whether a file is named like a list of images, and has one name a line."""
    named = _IMAGE_LIST.fullmatch(path.name)
    return bool(named) and all(len(line.split()) < 2 for line in read_head(path).split("\n"))


def trees_beside(path: Path) -> Iterator[Path]:
    """The files whose names say that they hold the trees of a file's sentences."""
    beside = (path.with_name(f"{_stem(path)}.trees.txt{gz}") for gz in ("", ".gz"))
    return (file for file in beside if file.is_file())


def describe_file(path: Path, format: str | None, lists: Sequence[Path] = ()) -> Document:
    """A file as a document, with the trees and the image list that its name points to."""
    format = format or detect_format(path)
    trees = None
    if format in CAPTION_FORMATS or format == "text":
        trees = next(trees_beside(path), None)
    if format in CAPTION_FORMATS:
        split = split_in(path.name) if format == "coco" else None
        return Document(path, format, split=split, trees=trees)
    if precomputed := _PRECOMPUTED.fullmatch(path.name):
        return Document(path, format, trees=trees, array=f"{precomputed[1]}_ims.npy")
    numbered = _MULTI30K.fullmatch(path.name)
    stem = (numbered[1] if numbered else _stem(path)).lower()
    aligned = (each for each in lists if _is_list_for(each, stem))
    return Document(path, format, trees=trees, images=next(aligned, None))


def _is_list_for(path: Path, stem: str) -> bool:
    """Whether a list names the images of the file with this stem; ``val`` is as good as ``dev``."""
    own = _IMAGE_LIST.sub(r"\1", path.name)
    same = (split_in(own), without_split(own)) == (split_in(stem), without_split(stem))
    return same and (
        "image" in path.name.lower() or any(map(is_image_name, read_head(path).split()))
    )


def find_folder(root: Path, files: Sequence[Path], format: str | None) -> Layout:
    """The layout of a folder that is none of the known releases."""
    lists = [file for file in files if is_image_list(file)]
    names = {file.name.removesuffix(".gz") for file in files}
    documents, skipped = [], {}
    for file in files:
        if file in lists:
            continue
        numbered = _MULTI30K.fullmatch(file.name)
        if numbered and numbered[2].lower() != "en":
            skipped[file] = "not English"
        elif _TOKENISED in file.name and file.name.replace(_TOKENISED, "") in names:
            skipped[file] = "a tokenised copy"
        elif not read_head(file).strip():
            skipped[file] = "empty"
        else:
            near = sorted(lists, key=lambda each: each.parent != file.parent)
            documents.append(describe_file(file, format, near))
    companions = {each.trees for each in documents}
    documents = _place(root, [each for each in documents if each.path not in companions])
    documents = _without_strays(documents, skipped)
    if not documents:
        raise located(root, None, "the folder holds no sentences", "Give a folder of text or trees")
    if len({each.format == "tagged-brown" for each in documents}) > 1:
        raise InputError(f"{root} mixes Brown's tags with other files. Give a folder of one kind.")
    _refuse_two_cocos(root, documents)
    unaligned = set(lists) - {each.images for each in documents}
    captions = any(each.format in CAPTION_FORMATS for each in documents)
    split_lists = tuple(each for each in sorted(unaligned) if captions and split_in(each.name))
    skipped.update(dict.fromkeys(unaligned - set(split_lists), "a list that fits no file"))
    notes = (_skipped_note(root, skipped),) if skipped else ()
    return Layout("folder", root, tuple(documents), notes, split_lists)


def _refuse_two_cocos(root: Path, documents: Sequence[Document]) -> None:
    """COCO's releases unpack into one folder, and split the same captions differently."""
    named = (_COCO_CAPTIONS.match(each.path.name) for each in documents)
    if len(years := sorted({match[1] for match in named if match})) > 1:
        cause = f"it holds COCO {' and '.join(years)}, which repeat each other's captions"
        raise located(root, None, cause, "Give a folder of one year's files; the paper uses 2014")


def _place(root: Path, documents: Sequence[Document]) -> list[Document]:
    """Give each document the genre and the split that its path names."""
    paths = [(*each.path.relative_to(root).parent.parts, _stem(each.path)) for each in documents]
    # A folder that holds everything, as an unpacked archive has, is no genre.
    while paths and all(len(parts) > 1 and parts[0] == paths[0][0] for parts in paths):
        if split_in(paths[0][0]):
            break
        paths = [parts[1:] for parts in paths]
    placed = []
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
        placed.append(replace(document, genre=genre, split=split))
    return _without_lone_genre(placed)


def _without_lone_genre(documents: list[Document]) -> list[Document]:
    lone = len({each.genre for each in documents}) == 1
    return [replace(each, genre=None) for each in documents] if lone else documents


def _names_split(stem: str, document: Document, paths: Sequence[tuple[str, ...]]) -> bool:
    """Whether a name means a split: ``news.test`` beside ``news.train``, but not ``a-test-day``."""
    if not split_in(stem):
        return False
    if not without_split(stem) or document.images or document.array or document.format == "coco":
        return True
    return all(split_in(parts[-1]) for parts in paths)


def _without_strays(documents: list[Document], skipped: dict[Path, str]) -> list[Document]:
    """Leave out plain text among richer files, unless it is a split's only file."""

    def is_plain(document: Document) -> bool:
        return document.format == "text" and not (document.trees or document.images)

    rich = {(each.genre, each.split) for each in documents if not is_plain(each)}
    if not rich:
        return documents
    for each in documents:
        if is_plain(each) and (each.split is None or (each.genre, each.split) in rich):
            skipped[each.path] = "plain text among other formats"
    return _without_lone_genre([each for each in documents if each.path not in skipped])


def _skipped_note(root: Path, skipped: dict[Path, str]) -> str:
    named = [f"{file.relative_to(root)} ({why})" for file, why in sorted(skipped.items())]
    more = f", and {len(named) - 5:,} more" if len(named) > 5 else ""
    return f"Files left out: {', '.join(named[:5])}{more}."
