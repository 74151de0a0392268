"""Finding out what a file or folder holds."""

from dataclasses import replace
from pathlib import Path

from corpora.formats import CAPTION_FORMATS, READERS
from corpora.layouts.folders import describe_file, find_folder, is_image_list, list_files
from corpora.layouts.layout import Layout
from corpora.layouts.releases import RELEASES, find_release
from corpora.layouts.splits import split_in, splits_listed, with_seeded_splits
from corpora.support.errors import InputError, located

FORMATS = tuple(name for name in {**READERS, **RELEASES} if name != "sample")


def find_layout(
    path: Path,
    *,
    format: str | None = None,
    name: str | None = None,
    splits: Path | None = None,
    seed: int | None = None,
) -> Layout:
    """Detect a layout. The corpus's ``name`` chooses among the releases in one folder."""
    if format is not None and format not in FORMATS:
        raise InputError(f"There is no format {format!r}. Choose from {', '.join(FORMATS)}.")
    if path.is_dir():
        layout = _in_folder(path, format, name)
    elif path.is_file():
        document = describe_file(path, format if format in READERS else None)
        layout = Layout("file", path, (document,))
    elif path.exists():
        raise located(path, None, "a corpus cannot be read from a pipe", "Save it as a file")
    else:
        raise located(path, None, "there is no such file or folder", "Check the path")
    if splits is not None:
        layout = _with_lists(layout, splits)
    if seed is not None:
        if splits_of(layout):
            raise located(path, None, "it has splits of its own", "Leave out --random-splits")
        layout = with_seeded_splits(layout, seed)
    return layout


def splits_of(layout: Layout) -> set[str]:
    """The splits that a layout provides for."""
    own = (each.path for each in layout.documents if each.format == "karpathy")
    named = {each.split for each in layout.documents if each.split}
    if layout.seed is not None or layout.kind == "sample":
        return {"train", "dev", "test"}
    return named | splits_listed([*layout.split_lists, *own])


def _in_folder(root: Path, format: str | None, name: str | None) -> Layout:
    files = list_files(root)
    if format in RELEASES and (layout := find_release(format, root, files, sure=True)):
        return layout
    if format is not None:
        if format not in READERS:
            raise located(root, None, f"it holds no files of {format}", "Check the path")
        return find_folder(root, files, format)
    candidates = (find_release(kind, root, files, sure=False) for kind in RELEASES)
    found = {layout.kind: layout for layout in candidates if layout}
    if name in found:
        return found[name]
    if len(found) > 1:
        remedy = f"Give the folder of one, or register it with --format {' or '.join(found)}"
        raise located(root, None, f"it holds {' and '.join(found)}", remedy)
    return found.popitem()[1] if found else find_folder(root, files, None)


def _with_lists(layout: Layout, path: Path) -> Layout:
    lists = [path]
    if path.is_dir():
        files = list_files(path)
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
