"""Image features: an ``.npz`` of ids and features, or a row-aligned ``.npy``."""

import zipfile
import zlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from corpora.catalogue.documents import CAPTIONS_PER_ROW
from corpora.formats.image_ids import as_row, join_key
from corpora.sample import sample_or_path
from corpora.support.errors import InputError, check_version, located
from corpora.trees.corpus import Corpus

FORMAT_VERSION = 1
Features = dict[str, NDArray[np.float32]]
_MAKE_THEM = "Make one with: analysis features IMAGES --out FILE.npz"


def read_features(path: str | Path, corpus: Corpus) -> Features:
    """From the file at ``path``, the vector of each image of ``corpus``, by ``Sentence.image``."""
    path = sample_or_path(path, "features.npz")
    images = list(dict.fromkeys(sentence.image for sentence in corpus if sentence.image))
    if not images:
        raise InputError(
            f"The sentences of {corpus.name} have no image ids, so features cannot be matched "
            "with them. Use captions that name their images, or SPLIT_caps.txt files."
        )
    if as_row(images[0]) and path.suffix.lower() != ".npz":
        features = _by_row_id(path, images, corpus)
    else:
        ids, table = _load(path)
        rows = (
            _rows_in_order(path, table, images, corpus)
            if ids is None
            else _rows_by_id(path, ids, images)
        )
        features = dict(zip(images, _take(table, rows), strict=True))
    if len({len(vector) for vector in features.values()}) > 1:
        raise located(path, None, "the splits' features differ in width", "Use one model for all")
    for image, vector in features.items():
        if not np.isfinite(vector).all():
            cause = f"the features of {image!r} are not finite"
            raise located(path, None, cause, "Compute them again, or remove the image's captions")
    return features


def _load(path: Path) -> tuple[list[str] | None, NDArray]:
    try:
        content = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(content, np.ndarray):
            ids, table = None, content
        else:
            with content:
                check_version(path, content.get("format_version", FORMAT_VERSION), FORMAT_VERSION)
                if not {"ids", "features"} <= content.keys():
                    cause = f"it holds {sorted(content)}, not 'ids' and 'features'"
                    raise located(path, None, cause, _MAKE_THEM)
                ids, table = content["ids"].astype(str).ravel().tolist(), content["features"]
    except InputError:
        raise
    except OSError as error:
        cause = f"it cannot be read ({error.strerror or error})"
        raise located(path, None, cause, f"Give a feature file. {_MAKE_THEM}") from error
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        cause = "this is damaged, holds Python objects, or is no NumPy file"
        raise located(path, None, cause, _MAKE_THEM) from error
    if table.ndim != 2 or table.dtype.kind not in "fiu" or not table.size:
        cause = f"the features have shape {table.shape} and type {table.dtype}"
        raise located(path, None, cause, "Give one row of numbers for each image")
    if ids is not None and len(ids) != len(table):
        raise located(path, None, f"it has {len(ids):,} ids for {len(table):,} rows", _MAKE_THEM)
    return ids, table


def _take(table: NDArray, rows: Sequence[int]) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        return np.asarray(table[list(rows)], dtype=np.float32)


def _rows_by_id(path: Path, ids: Sequence[str], images: Sequence[str]) -> list[int]:
    exact = {id: row for row, id in reversed(list(enumerate(ids)))}
    loose = defaultdict(list)
    for id in sorted(exact):
        loose[join_key(id)].append(id)
    rows, missing = [], []
    for image in images:
        candidates = [image] if image in exact else loose[join_key(image)]
        if len(candidates) > 1:
            cause = f"the image {image!r} could be {candidates[0]!r} or {candidates[1]!r}"
            raise located(path, None, cause, "Name images in the captions as the features do")
        if candidates:
            rows.append(exact[candidates[0]])
        else:
            missing.append(image)
    if missing:
        cause = (
            f"features are missing for {len(missing):,} of {len(images):,} images, such as "
            f"{missing[0]!r}; its ids look like {ids[0]!r}"
        )
        raise located(path, None, cause, "Compute them for every image, or remove those captions")
    return rows


def _rows_in_order(path: Path, table: NDArray, images: Sequence[str], corpus: Corpus) -> list[int]:
    for order in (corpus.images, images):
        if len(order) == len(table):
            rows = {image: row for row, image in enumerate(order)}
            return [rows[image] for image in images]
    cause = f"it has {len(table):,} rows for the {len(images):,} images of {corpus.name}"
    raise located(path, None, cause, "Give a row for each image in order, or an .npz with ids")


def _by_row_id(path: Path, images: Sequence[str], corpus: Corpus) -> Features:
    """Features for ``SPLIT_caps.txt``. Any split's array, or their folder, stands for them all."""
    arrays: dict[str, dict[str, int]] = defaultdict(dict)
    for image in (*corpus.images, *images):
        if place := as_row(image):
            arrays[place[0]][image] = place[1]
    features: Features = {}
    for name, rows in arrays.items():
        file = path / name if path.is_dir() else path
        if file.name.endswith("_ims.npy"):
            file = file.with_name(name)
        table = _load(file)[1]
        # Some releases repeat each image's row for all its captions.
        step = CAPTIONS_PER_ROW if len(table) == CAPTIONS_PER_ROW * len(rows) else 1
        if len(table) != step * len(rows):
            cause = f"it has {len(table):,} rows for {len(rows):,} images"
            raise located(file, None, cause, "Give a row for every five captions, or for each")
        features.update(zip(rows, _take(table, [step * row for row in rows.values()]), strict=True))
    return {image: features[image] for image in images}
