"""The files under a folder that may hold sentences, and a note on those that are passed over."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from corpora.formats.image_ids import IMAGE_SUFFIXES
from corpora.support.errors import located

_NO_TEXT = IMAGE_SUFFIXES | {
    *(".npy", ".npz", ".pkl", ".pt", ".h5", ".hdf5", ".mat", ".db", ".ini", ".bin", ".pth"),
    *(".ckpt", ".safetensors", ".pickle", ".vec", ".py", ".pyc", ".sh", ".toml", ".yaml", ".yml"),
}
_UNREAD = {".zip", ".tar", ".tgz", ".parquet", ".docx", ".xlsx", ".xml", ".ipynb", ".md", ".pdf"}
_UNREAD |= {".html", ".htm", ".log", ".bak"}
_ABOUT = r"(?:readme|licen[cs]e|copying|changelog)"
_NO_SENTENCES = re.compile(
    rf"\..*|~\$.*|{_ABOUT}(?:\.(?:txt|md|rst|pdf|html?|1st))?|contents|cats\.txt"
    # What the Flickr8k, COCO and VSE++ downloads hold beside their captions.
    r"|.*\.lemma\.token\.txt|(crowdflower|expert)annotations\.txt"
    r"|(instances|person_keypoints|image_info)_\w+\.json|testall_\w+\.txt"
)
_SET_ASIDE = re.compile(rf"[_~].*|.*~|{_ABOUT}\b.*")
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
        for name in subfolders:
            if name.startswith("__") and name not in ("__MACOSX", "__pycache__"):
                omitted[Path(folder, name)] = "by its name; rename it to read it"
        subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "__")))
        for name in names:
            lower = name.lower()
            if (suffix := lower[lower.rfind(".") :]) in _NO_TEXT or _NO_SENTENCES.fullmatch(lower):
                continue
            if suffix in _UNREAD:
                omitted[Path(folder, name)] = f"{suffix} files are not read"
            elif _SET_ASIDE.fullmatch(lower):
                omitted[Path(folder, name)] = "by its name; rename it to read it"
            else:
                files.append(Path(folder, name))
    return sorted(files, key=lambda file: file.parts), omitted


def _refuse(error: OSError) -> None:
    raise located(error.filename, None, f"it cannot be read ({error.strerror})", "Check the path")


def omission_notes(root: Path, omitted: Mapping[Path, str]) -> list[str]:
    """A note that names the files that are left out, if any are."""
    named = [f"{file.relative_to(root)} ({why})" for file, why in sorted(omitted.items())]
    more = f", and {len(named) - _NAMED:,} more" if len(named) > _NAMED else ""
    return [f"Files left out: {', '.join(named[:_NAMED])}{more}."] if named else []
