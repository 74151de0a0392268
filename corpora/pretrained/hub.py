"""Models from the Hugging Face hub. What is in its cache is used with no request."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from corpora.support.errors import InputError
from corpora.support.home import user_path

logger = logging.getLogger(__name__)

#: The files that tell a model how to take its input; it needs one of them.
TOKENIZER = r"tokenizer\.json|vocab\.(txt|json)|.*\.model"
IMAGE_PROCESSOR = r"(pre)?processor_config\.json"
_WEIGHTS = (r"model[^/]*\.safetensors", r"pytorch_model[^/]*\.bin")
_SMALL_FILES = r"[^/]+\.(json|txt|model)"
_TIMEOUT_SECONDS = 10


def model_folder(name: str, revision: str | None, needs: str) -> Path:
    """The folder of a local model, or of the cached one, which is downloaded if it is incomplete.

    A cached model's folder is named after its commit. ``needs`` is a pattern for one of its files.
    """
    from huggingface_hub import try_to_load_from_cache

    if (folder := user_path(name)).is_dir():
        return folder.resolve()
    if folder.is_absolute():
        remedy = "Check the path. If a parser's encoder has moved, change its name in model.json"
        raise InputError(f"The model {name} cannot be loaded: there is no such folder. {remedy}.")
    with suppress(OSError, ValueError):
        # A download with local_files_only still asks the hub for its telemetry's settings.
        config = try_to_load_from_cache(name, "config.json", revision=revision)
        if isinstance(config, str):
            cached = [file.name for file in Path(config).parent.iterdir()]
            if _matching(needs, cached) and _matching("|".join(_WEIGHTS), cached):
                return Path(config).parent
    try:
        return _download(name, revision)
    except Exception as error:  # each version of the hub's client has an HTTP library of its own
        pinned = f" --revision {revision}" if revision else ""
        raise InputError(
            f"The model {name} is not in the cache, and cannot be downloaded: {first_line(error)}\n"
            f"Check its name. With no network, run 'hf download {name}{pinned}' on a machine that "
            "has one, and copy ~/.cache/huggingface from there."
        ) from error


def _download(name: str, revision: str | None) -> Path:
    """The weights come last, so that a folder which has them is complete."""
    from huggingface_hub import hf_hub_download, model_info

    # Unlike a download, this request is not retried, so it fails quickly.
    listed = model_info(name, revision=revision, timeout=_TIMEOUT_SECONDS).siblings or ()
    files = [each.rfilename for each in listed]
    weights = _matching(_WEIGHTS[0], files) or _matching(_WEIGHTS[1], files)
    logger.info("Downloading %s; this is done once.", name)
    for file in ["config.json", *_matching(_SMALL_FILES, files), *weights]:
        path = hf_hub_download(name, file, revision=revision)
    return Path(path).parent


def _matching(pattern: str, names: list[str]) -> list[str]:
    return [name for name in names if re.fullmatch(pattern, name)]


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Hide the loading bars of transformers, and its advice, which is for programmers."""
    from transformers import logging as log

    verbosity, bars = log.get_verbosity(), log.is_progress_bar_enabled()
    log.set_verbosity_error()
    log.disable_progress_bar()
    try:
        yield
    finally:
        log.set_verbosity(verbosity)
        if bars:
            log.enable_progress_bar()


@contextmanager
def refusing(name: str, what: str) -> Iterator[None]:
    """Turn a model's failure into an input error, as each architecture fails in its own way."""
    try:
        with quiet_transformers():
            yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"The model {name} {what}: {first_line(error)}\nChoose another."
        ) from error


def load_weights(folder: Path, name: str, **options: Any) -> tuple[Any, bool]:
    """The model in float32, and whether it has a trained pooling layer, as a classifier may not."""
    import torch
    from transformers import AutoModel

    with refusing(name, "cannot be loaded"):
        model, loading = AutoModel.from_pretrained(
            folder, dtype=torch.float32, output_loading_info=True, **options
        )
    if any("pooler" not in key for key in loading["missing_keys"]):
        raise InputError(f"The model {name} lacks some of its weights. Choose another.")
    return model.eval(), not loading["missing_keys"]
