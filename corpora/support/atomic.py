"""Writing a file so that a failure leaves its earlier version whole."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from corpora.support.errors import located
from corpora.support.home import cache_folder, data_folder
from corpora.support.protection import corpus_that_reads


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name with the same suffix, and rename it to ``path`` on success.

    A failure to write names ``path``. A file of a registered corpus is never replaced.
    """
    if path.exists() and not path.is_file():
        # A device or a pipe, such as /dev/stdout, must be written to and never replaced.
        yield path
        return
    target = path.resolve()
    is_ours = any(target.is_relative_to(each.resolve()) for each in (data_folder(), cache_folder()))
    if target.exists() and not is_ours and (name := corpus_that_reads(target)):
        raise located(path, None, f"it is part of the corpus {name!r}", "Write somewhere else")
    temporary = target.with_name(f".partial-{uuid.uuid4().hex[:8]}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        temporary.replace(target)
    except OSError as error:
        if error.filename and Path(error.filename) not in (temporary, *target.parents):
            raise
        cause = f"it cannot be written ({error.strerror or error}). Check the folder and its disk"
        raise OSError(error.errno, cause, str(path)) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text under a temporary name, then rename it."""
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="")
