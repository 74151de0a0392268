"""Finding out what a file or folder holds."""

import re
from dataclasses import replace
from pathlib import Path

from corpora.formats import CAPTION_FORMATS, READERS
from corpora.layouts.folders import (
    describe_file,
    find_folder,
    is_image_list,
    list_files,
    omission_notes,
)
from corpora.layouts.layout import SPLITS, Layout
from corpora.layouts.releases import INDEXES, RELEASES, find_release
from corpora.layouts.splits import split_in, splits_listed
from corpora.support.decoding import UTF8_OR_CP1252
from corpora.support.errors import InputError, located
from corpora.trees.reading import DEFAULTS, Reading

FORMATS = tuple(name for name in {**READERS, **RELEASES} if name != "sample")
# The tagged Brown corpus has a note of its own for its other genres.
_BROWN_FILE = re.compile(rf"{INDEXES.pattern}|c[a-r]\d\d(\.gz)?")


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
        document = describe_file(path, format if format in READERS else None)
        layout = Layout("file", path, (document,))
    elif path.exists():
        raise located(path, None, "a corpus cannot be read from a pipe", "Save it as a file")
    else:
        raise located(path, None, "there is no such file or folder", "Check the path")
    known = Reading(encoding=UTF8_OR_CP1252) if layout.kind in RELEASES else DEFAULTS
    layout = replace(layout, reading=reading.over(known))
    return layout if splits is None else _with_lists(layout, splits)


def splits_of(layout: Layout) -> set[str]:
    """The splits that a layout provides for."""
    named = {each.split for each in layout.documents if each.split}
    if layout.seed is not None or any(each.own_splits for each in layout.documents):
        return set(SPLITS)
    return named | splits_listed(layout.split_lists)


def _in_folder(root: Path, format: str | None, name: str | None, language: str | None) -> Layout:
    files, omitted = list_files(root)
    layout = _among(root, files, format, name, language)
    read = {file for each in layout.documents for file in each.files}
    if layout.kind != "folder":  # a release's own folders should hold nothing else
        homes = {file.parent for file in read}
        others = (f for f in files if f not in read and not _BROWN_FILE.fullmatch(f.name))
        omitted |= dict.fromkeys(others, f"not named as in {layout.kind}")
        omitted = {file: why for file, why in omitted.items() if file.parent in homes}
    omitted = {**omitted, **layout.omitted}
    return replace(layout, notes=(*layout.notes, *omission_notes(root, omitted)))


def _among(
    root: Path, files: list[Path], format: str | None, name: str | None, language: str | None
) -> Layout:
    if format in RELEASES and (layout := find_release(format, root, files, sure=True)):
        return layout
    if format is not None:
        if format not in READERS:
            raise located(root, None, f"it holds no files of {format}", "Check the path")
        return find_folder(root, files, format, language)
    candidates = (find_release(kind, root, files, sure=False) for kind in RELEASES)
    found = {layout.kind: layout for layout in candidates if layout}
    if name in found:
        return found[name]
    if len(found) > 1:
        remedy = f"Give the folder of one, or register it with --format {' or '.join(found)}"
        raise located(root, None, f"it holds {' and '.join(found)}", remedy)
    return found.popitem()[1] if found else find_folder(root, files, None, language)


def _with_lists(layout: Layout, path: Path) -> Layout:
    lists = [path]
    if path.is_dir():
        files = list_files(path)[0]
        lists = [each for each in files if is_image_list(each) and split_in(each.name)] or files
    if not splits_listed(lists):
        raise located(path, None, "it holds no lists of images", "Check the path")
    if any(each.images or each.format in CAPTION_FORMATS for each in layout.documents):
        return replace(layout, split_lists=tuple(lists))
    # Files that are split already, but name no images, take the names from the lists.
    documents = tuple(
        replace(each, images=describe_file(each.path, each.format, lists).images)
        for each in layout.documents
    )
    if not any(each.images for each in documents):
        cause = "its sentences have no image names for --splits to go by"
        raise located(layout.root, None, cause, "Name the files train, dev and test instead")
    return replace(layout, documents=documents)
