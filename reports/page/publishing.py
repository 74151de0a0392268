"""Putting a finished report into its folder, where it replaces only an earlier report's files."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from corpora.support.atomic import replacing, write_text
from corpora.support.digests import file_digest
from corpora.support.errors import located

PAGE, ALL_TABLES = "index.html", "tables/all.tex"
#: A line for each file of the report, with its digest. Versions 0.1 and 0.2 wrote no digests.
_RECORD = ".report-files"
_ENTRY = re.compile(r"(index\.html|(?:figures|tables)/[a-z0-9-]+\.[a-z]+)(?: (\w+))?")
_FOOTER = re.compile(r"<footer>\s*<p>Made by pcfg-transfer ")


def check_folder(out: Path, names: Iterable[str] = (PAGE, ALL_TABLES)) -> None:
    """Refuse to put files with these names in ``out`` if that would destroy a user's work."""
    recorded = _recorded(out)
    for name in sorted({*names, *recorded}):
        if not (path := out / name).exists():
            continue
        if name not in recorded:
            cause = "the report would replace it, and no earlier report wrote it"
        elif recorded[name] not in ("", file_digest(path)):
            cause = "the report would replace it, and it has been changed since the last report"
        else:
            continue
        raise located(path, None, cause, "Move it, or give another --out")


def publish(draft: Path, out: Path) -> None:
    """Copy a report to ``out``, and remove the files that only an earlier report had."""
    names = sorted(file.relative_to(draft).as_posix() for file in draft.rglob("*.*"))
    check_folder(out, names)
    for name in _recorded(out).keys() - set(names):
        (out / name).unlink(missing_ok=True)
    # The names come first, so that a copy that breaks off does not stand in the next one's way.
    write_text(out / _RECORD, "".join(f"{name}\n" for name in names))
    for name in names:
        with replacing(out / name) as temporary:
            shutil.copyfile(draft / name, temporary)
    write_text(out / _RECORD, "".join(f"{name} {file_digest(draft / name)}\n" for name in names))


def _recorded(out: Path) -> dict[str, str]:
    """The files of the report in a folder, each with its digest if that is known."""
    page, record = _text(out / PAGE), _text(out / _RECORD)
    if not _FOOTER.search(page):
        return dict(_ENTRY.findall(record))
    # A report that was copied without its hidden record is known by the links on its page.
    linked = "\n".join([ALL_TABLES, *re.findall(r'<a href="(.*?)"', page)])
    return {PAGE: ""} | dict(_ENTRY.findall(record or linked))


def _text(path: Path) -> str:
    return path.read_text("utf-8", "replace") if path.is_file() else ""
