"""The commands that make a model: train and adapt."""

import logging
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import analysis
import parser
from analysis.cli.composing import Code
from analysis.options import Device, Seed, reads, writes
from corpora import Reading
from corpora.support.errors import InputError

logger = logging.getLogger(__name__)

Out = Annotated[Path, writes("DIR", "The folder for the model.")]
Encoder = Annotated[
    str | None, reads("NAME", "The span parser's text encoder: a hub name or a folder.")
]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any one setting. Repeatable.")
]


def train(
    corpus: Annotated[str, reads("CORPUS", "The text to learn from; it needs no trees.")],
    out: Out,
    model: Annotated[
        str | None,
        reads("NAME", "n-pcfg, c-pcfg (the default), vc-pcfg, simple-pcfg, span or FILE.py:CLASS."),
    ] = None,
    preset: Annotated[
        str | None,
        Option(help="paper (the default; days on a CPU), quick, grounded, pixels, or another."),
    ] = None,
    vectors: Annotated[
        str | None, reads("FILE", "Frozen word vectors, for a transferable model.")
    ] = None,
    features: Annotated[str | None, reads("FILE", "Image features.")] = None,
    unpaired: Annotated[
        list[str] | None, reads("CORPUS", "More text, without images. Repeatable.")
    ] = None,
    dev: Annotated[str | None, reads("CORPUS", "Text to choose the epoch by.")] = None,
    init: Annotated[Path | None, reads("DIR", "A trained model to adapt.")] = None,
    teacher: Annotated[
        list[str] | None,
        reads("X", "A model, a file of trees for the text, or gold. Repeatable."),
    ] = None,
    encoder: Encoder = None,
    monitor: Annotated[
        str | None,
        reads("CORPUS", "Record F1 on it as training goes; it chooses nothing."),
    ] = None,
    monitor_every: Annotated[
        int | None, Option(min=1, metavar="N", help="Updates between two such records.")
    ] = None,
    epochs: Annotated[int | None, Option(help="The most epochs to train.")] = None,
    minutes: Annotated[float | None, Option(help="Stop training after this long.")] = None,
    config: Annotated[Path | None, reads("FILE", "Settings in TOML.")] = None,
    assignments: Assignments = None,
    seed: Seed = 0,
    device: Device = "auto",
    code: Code = None,
    resume: Annotated[bool, Option("--resume", help="Go on with an interrupted run.")] = False,
    *,
    reading: Reading,
) -> None:
    """Train a parser on text, and on images or other parsers' trees."""
    from parser.checkpoint import locate, read_manifest
    from parser.families import from_user

    overrides = dict(map(_assignment, assignments or ()))
    named = {"epochs": epochs, "minutes": minutes, "encoder": encoder}
    overrides |= {key: value for key, value in named.items() if value is not None}
    if monitor_every and not monitor:
        raise InputError("--monitor-every needs a corpus to score. Add --monitor CORPUS.")
    model = model and from_user(model)  # the model to start from may need its code
    base = read_manifest(locate(init)).settings if init else None
    settings = parser.resolve_settings(model, preset, config=config, overrides=overrides, base=base)
    detected = replace(reading, input_format=None)
    parser.train(
        corpus,
        out,
        settings=settings,
        vectors=vectors,
        features=features,
        unpaired=unpaired or (),
        dev=dev,
        init=init,
        seed=seed,
        device=device,
        resume=resume,
        teachers=teacher or (),
        monitor=analysis.monitor(monitor, reading=detected) if monitor else None,
        monitor_every=monitor_every,
        reading=reading,
    )
    logger.info("The model is in %s", out)


def adapt(
    model: Annotated[str, reads("DIR", "A trained model, english or multilingual.")],
    text: Annotated[list[str], reads("CORPUS", "The new text; it needs no trees. Repeatable.")],
    out: Out,
    encoder: Encoder = None,
    vectors: Annotated[
        str | None, reads("FILE", "Word vectors, if not those of the model.")
    ] = None,
    assignments: Assignments = None,
    seed: Seed = 0,
    device: Device = "auto",
    code: Code = None,
    *,
    reading: Reading,
) -> None:
    """Make a better parser for new text, with no trees. Run it again to continue."""
    overrides = dict(map(_assignment, assignments or ()))
    parser.adapt(
        model,
        text,
        out,
        encoder=encoder,
        vectors=vectors,
        overrides=overrides,
        seed=seed,
        device=device,
        reading=reading,
    )
    logger.info("The model is in %s", out)


def _assignment(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set {text} has no value. Write it as KEY=VALUE, such as alpha=0.1.")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), value.strip()
