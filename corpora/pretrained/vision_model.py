"""Computing image features with a pretrained vision model from Hugging Face."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from corpora.formats.image_ids import is_image_name
from corpora.pretrained.feature_files import FORMAT_VERSION
from corpora.pretrained.hub import IMAGE_PROCESSOR, load_weights, model_folder, refusing
from corpora.support.atomic import replacing
from corpora.support.devices import choose_device
from corpora.support.errors import InputError, located
from corpora.support.extras import require_extra
from corpora.support.home import user_path
from corpora.support.progress import progress

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Extracted:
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
                raise ValueError(
                    "its pixels are 32-bit numbers, which have no fixed white. "
                    "Save it with 8 or 16 bits"
                )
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
