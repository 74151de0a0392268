"""Remembering which vector file a model was trained with, and noticing when it is another."""

from pathlib import Path

from corpora import file_fingerprint
from corpora.support.errors import InputError, located
from corpora.support.home import SAMPLE, user_path
from parser.checkpoint import VectorRecord


def record_vectors(path: str | Path) -> tuple[str, str]:
    """A name for the vectors that holds in any working directory, and a digest of their content."""
    file = user_path(path)
    # The sample and spaCy pipelines go by a name that is no path.
    named = str(path) == SAMPLE or (len(file.parts) == 1 and not file.exists())
    return str(path if named else file.resolve()), file_fingerprint(path)


def check_vectors(record: VectorRecord, moved_to: str | Path | None) -> str:
    """The path of the model's vector file, if it is still there and still the same."""
    path = record.path if moved_to is None else str(moved_to)
    remedy = "Give the file that the model was trained with as --vectors"
    try:
        found = file_fingerprint(path)
    except InputError:
        if moved_to is not None:
            raise
        raise located(path, None, "the model's word vectors are no longer here", remedy) from None
    if found != record.digest:
        cause = f"these are not the {record.width}-d vectors that the model was trained with"
        raise located(path, None, cause if moved_to else f"the file has changed: {cause}", remedy)
    return path
