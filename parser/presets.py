"""Named recipes, and the order in which a preset, a file and options override each other."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from corpora.support.errors import InputError, located
from corpora.support.toml_files import line_of, read_toml
from parser.settings import Settings

_SMALL_LATENT_SIZE = 8
_NARROW: dict[str, Any] = {
    "symbol_size": 128,
    "word_size": 64,
    "encoder_size": 64,
    "span_encoder_size": 32,
    "joint_size": 32,
}
_QUICK = _NARROW | {
    "preterminals": 32,
    "latent_size": 0,
    "alpha": 1.0,
    "centre_costs": True,
    "right_bias": 3.5,
    "boundary_prior": 2.0,
    "learning_rate": 4e-3,
    "average_decay": 0.99,
    "batch_size": 32,
    "caption_batch_size": 32,
    "epochs": 2,
    "decode": "mbr",
    "punctuation_penalty": 4.0,
}
_NO_PRIORS = {"right_bias": 0.0, "boundary_prior": 0.0}
PRESETS: dict[str, dict[str, Any]] = {
    "paper": {},
    "paper-fast": {"sampled_words": 500, "span_rank": 32, "fast_products": True},
    "paper-small": _NARROW
    | {"latent_size": _SMALL_LATENT_SIZE, "sampled_words": 300, "fast_products": True, "epochs": 1},
    "quick": _QUICK,
    "grounded": _QUICK
    | _NO_PRIORS
    | {
        "punctuation_penalty": 0.0,
        "alpha": 0.5,
        "shared_spans": 8.0,
        "sampled_words": 1_000,
        "restarts": 3,
    },
    "guided": _QUICK
    | _NO_PRIORS
    | {
        "preterminals": 60,
        "sampled_words": 1_000,
        "epochs": 1,
        "first_max_length": 40,
        "training_punctuation_penalty": 2.0,
        "fast_products": True,
    },
    "demo": _QUICK
    | {
        "nonterminals": 12,
        "preterminals": 20,
        "symbol_size": 32,
        "word_size": 16,
        "encoder_size": 16,
        "span_encoder_size": 16,
        "joint_size": 16,
        "learning_rate": 1e-2,
        "average_decay": 0.0,
        "epochs": 3,
        "punctuation_penalty": 0.0,
    },
}
# Under the preset paper, Simple PCFG has the recipe of its own paper.
_SIMPLE: dict[str, dict[str, Any]] = {
    "paper": {
        "nonterminals": 4_096,
        "symbol_size": 512,
        "learning_rate": 2e-3,
        "batch_size": 16,
        "caption_batch_size": 16,
    },
    "demo": {},
}
_SIMPLE_ON_A_CPU = {
    "nonterminals": 512,
    "symbol_size": 256,
    "learning_rate": 2e-3,
    "sampled_words": 1_000,
    "fast_products": True,
}
# The presets are recipes for grammars. The span parser has this one under any of them.
_SPAN: dict[str, Any] = {
    "encoder": "sentence-transformers/all-MiniLM-L12-v2",
    "learning_rate": 3e-3,
    "schedule": "one-cycle",
    "betas": (0.9, 0.999),
    "batch_size": 32,
    "caption_batch_size": 32,
    "first_max_length": 60,
    "max_length": 60,
    "epochs": 3,
    "fast_products": True,
}


def resolve_settings(
    model: str | None = None,
    preset: str | None = None,
    *,
    config: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    base: Settings | None = None,
) -> Settings:
    """A preset's values, changed by the TOML file ``config`` and then by ``overrides``.

    ``model`` defaults to ``c-pcfg`` and ``preset`` to ``paper``. ``base``, a trained model's
    settings, stands in for the preset if none is named.

    >>> resolve_settings("n-pcfg", overrides={"epochs": 2}).latent_size
    0
    """
    from_file = read_toml(Path(config)) if config else {}
    named = {key: value for key, value in (("model", model), ("preset", preset)) if value}
    chosen = from_file | named | dict(overrides or {})
    model = chosen.setdefault("model", base.model if base else "c-pcfg")
    if base and "preset" not in chosen:
        values = base.model_dump()
    else:
        values = _preset_values(str(chosen.setdefault("preset", "paper")), model)
    if (
        model == "simple-pcfg"
        and type(count := (values | chosen).get("nonterminals")) is int
        and not base
    ):
        values["preterminals"] = 2 * count
    if "batch_size" in chosen:
        chosen.setdefault("caption_batch_size", chosen["batch_size"])
    try:
        return Settings.model_validate(values | chosen)
    except ValidationError as error:
        problem = error.errors()[0]
        key = str(problem["loc"][0]) if problem["loc"] else ""
        cause, remedy = _explain(key, problem)
        if config and key in from_file and chosen[key] == from_file[key]:
            raise located(config, line_of(Path(config), [key]), cause, remedy) from None
        raise InputError(f"{cause[0].upper()}{cause[1:]}. {remedy}.") from None


def _preset_values(preset: str, model: object) -> dict[str, Any]:
    if preset not in PRESETS:
        raise InputError(f"There is no preset {preset!r}. Choose from {', '.join(PRESETS)}.")
    values = dict(_SPAN if model == "span" else PRESETS[preset])
    if model == "simple-pcfg":
        values |= _SIMPLE.get(preset, _SIMPLE_ON_A_CPU)
    if model in ("simple-pcfg", "span"):
        values["decode"] = "mbr"
    if model not in ("c-pcfg", "vc-pcfg"):
        values["latent_size"] = 0
    elif model == "c-pcfg" and values.get("latent_size") == 0:
        values["latent_size"] = _SMALL_LATENT_SIZE
    return values


def _explain(key: str, problem: Mapping[str, Any]) -> tuple[str, str]:
    if problem["type"] == "extra_forbidden":
        near = difflib.get_close_matches(key, Settings.model_fields, 1)
        remedy = f"Use {near[0]!r}" if near else f"Choose from {', '.join(Settings.model_fields)}"
        return f"there is no setting {key!r}", remedy
    if not key:
        return str(problem["ctx"]["error"]), "Change the model or that setting"
    return f"the setting {key!r} cannot be {problem['input']!r}", problem["msg"].removeprefix(
        "Value error, "
    )
