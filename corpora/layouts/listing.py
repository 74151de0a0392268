"""The files under a folder that may hold sentences, and a note on those that are passed over."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from corpora.formats import detect_format
from corpora.formats.image_ids import IMAGE_SUFFIXES
from corpora.support.errors import InputError, located

_NO_TEXT = IMAGE_SUFFIXES | {
    *(".npy", ".npz", ".pkl", ".pt", ".h5", ".hdf5", ".mat", ".db", ".ini", ".bin", ".pth"),
    *(".ckpt", ".safetensors", ".pickle", ".vec", ".py", ".pyc", ".sh", ".toml", ".yaml", ".yml"),
}
_ARCHIVES = {".zip", ".tar", ".tgz", ".parquet", ".docx", ".xlsx", ".ipynb", ".pdf"}
_HIDDEN = re.compile(r"\..*|~\$.*|__macosx|__pycache__")
_ABOUT = re.compile(r"(?:readme|licen[cs]e|copying|changelog)(?:\.(?:txt|md|rst|html?|1st))?")
_MARKUP = {".xml", ".md", ".html", ".htm", ".log"}
_NAMED = 5


def list_files(root: Path) -> tuple[list[Path], dict[Path, str]]:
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
