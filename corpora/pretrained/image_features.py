"""Image features: computing them with a vision model, and reading them from .npz or .npy files."""

import logging
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.formats.entry import as_row, is_image_name, join_key
from corpora.layouts.layout import CAPTIONS_PER_ROW
from corpora.pretrained.hub import IMAGE_PROCESSOR, load_weights, model_folder, refusing
from corpora.support.atomic import replacing
from corpora.support.devices import choose_device
from corpora.support.errors import InputError, check_version, located, require_extra
from corpora.support.home import sample_or_path, user_path
from corpora.support.progress import progress
from corpora.trees.corpus import Corpus

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
Features = dict[str, NDArray[np.float32]]
_MAKE_THEM = "Make one with: analysis features IMAGES --out FILE.npz"
if TYPE_CHECKING:
    from PIL.Image import Image as Picture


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
        if ids is None:
            rows = _rows_in_order(path, table, images, corpus)
        else:
            rows = _rows_by_id(path, ids, images)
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
    found = {image: [image] if image in exact else loose[join_key(image)] for image in images}
    for image, candidates in found.items():
        if len(candidates) > 1:
            cause = f"the image {image!r} could be {candidates[0]!r} or {candidates[1]!r}"
            raise located(path, None, cause, "Name images in the captions as the features do")
    if missing := [image for image in images if not found[image]]:
        cause = (
            f"features are missing for {len(missing):,} of {len(images):,} images, such as "
            f"{missing[0]!r}; its ids look like {ids[0]!r}"
        )
        raise located(path, None, cause, "Compute them for every image, or remove those captions")
    return [exact[found[image][0]] for image in images]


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


class Extracted(NamedTuple):
    """How many images got features of what width, and the images that could not be read."""

    images: int
    width: int
    skipped: tuple[str, ...]


def extract_features(
    images: str | Path,
    out: str | Path,
    *,
    model: str = "microsoft/resnet-101",
    device: str = "auto",
    batch_size: int = 32,
) -> Extracted:
    """Write the pooled features of every image under the folder ``images`` to the .npz ``out``.

    ``model`` is a Hugging Face name or a folder; it runs on ``device``, on ``batch_size`` images at
    a time. An image's id is its path within the folder. An unreadable one is named and skipped.
    """
    folder, out = user_path(images), user_path(out)
    if out.suffix.lower() != ".npz" or out.is_dir():
        raise located(out, None, "features are written to an .npz file", "End the name in .npz")
    names = _image_names(folder)
    require_extra("images")
    out.parent.mkdir(parents=True, exist_ok=True)
    encode = _load_encoder(model, device)
    ids: list[str] = []
    rows = []
    with ThreadPoolExecutor(4) as pool, progress("Images", len(names), "images") as advance:
        for start in range(0, len(names), batch_size):
            batch = names[start : start + batch_size]
            opened = zip(batch, pool.map(_open, [folder / name for name in batch]), strict=True)
            if pictures := {name: picture for name, picture in opened if picture is not None}:
                rows.append(encode(list(pictures.values())))
                ids += pictures
            advance(len(batch))
    if not ids:
        raise located(folder, None, "none of its images can be read", "Download them again")
    features = np.concatenate(rows)
    with replacing(out) as temporary, temporary.open("wb") as stream:
        np.savez(stream, ids=ids, features=features, model=model, format_version=FORMAT_VERSION)
    return Extracted(len(ids), features.shape[1], tuple(sorted(set(names) - set(ids))))


def _image_names(folder: Path) -> list[str]:
    if not folder.is_dir():
        raise located(folder, None, "there is no such folder", "Give a folder of images")
    inside = (file.relative_to(folder) for file in folder.rglob("*") if is_image_name(file.name))
    names = [each.as_posix() for each in inside if not any(up[0] == "." for up in each.parts)]
    if not names:
        raise located(folder, None, "it holds no images", "Give a folder of JPEG or PNG files")
    return sorted(names)


def _open(path: Path) -> "Picture | None":
    """An image upright, on white and in RGB."""
    from PIL import Image, ImageOps

    try:
        with Image.open(path) as stored:
            picture = ImageOps.exif_transpose(stored)
            if picture.mode in ("I", "F"):
                cause = "its pixels are 32-bit numbers, which have no fixed white"
                raise ValueError(f"{cause}. Save it with 8 or 16 bits")
            if picture.mode.startswith("I;16"):
                # Converting 16-bit grey directly would clip it to white.
                picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
            if picture.has_transparency_data:  # what is transparent is often stored as black
                paper = Image.new("RGBA", picture.size, "white")
                picture = Image.alpha_composite(paper, picture.convert("RGBA"))
            return picture.convert("RGB")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        logger.warning("Skipped %s: %s", path, error)
        return None


def _load_encoder(name: str, device: str) -> Callable[[Sequence["Picture"]], NDArray[np.float32]]:
    import torch
    from PIL import Image
    from transformers import AutoImageProcessor

    place, folder = choose_device(device), model_folder(name, None, IMAGE_PROCESSOR)
    with refusing(name, "cannot be loaded"):
        processor = AutoImageProcessor.from_pretrained(folder, use_fast=False)
    model, has_pooler = load_weights(folder, name)
    model.to(place)

    def pooled(pixels: Any) -> Any:
        if hasattr(model, "get_image_features"):
            output = model.get_image_features(pixel_values=pixels)
            return getattr(output, "pooler_output", output)
        output = model(pixel_values=pixels)
        if has_pooler and getattr(output, "pooler_output", None) is not None:
            return output.pooler_output
        states = output.last_hidden_state
        return states[:, 0] if states.ndim == 3 else states.mean((2, 3))

    def encode(pictures: Sequence["Picture"]) -> NDArray[np.float32]:
        batch = processor(pictures, return_tensors="pt", input_data_format="channels_last")
        with torch.inference_mode():
            features = pooled(batch["pixel_values"].to(place))
        return features.flatten(1).cpu().numpy()

    probe = [Image.radial_gradient("L").convert("RGB")]
    with refusing(name, "gives no features for a picture alone"):
        first, second = encode(probe), encode(probe)
    if not np.allclose(first, second, rtol=1e-3, atol=1e-4):
        raise InputError(
            f"The model {name} gives different features each time for one picture, as ViT-MAE does "
            "by hiding random patches. Choose another --model."
        )
    return encode
