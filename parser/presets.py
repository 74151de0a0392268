"""Named recipes, and the order in which a preset, a file and options override each other."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from corpora.support.decoding import line_of, read_toml
from corpora.support.errors import InputError, located
from parser.families import DEFAULT_FAMILY, family_named, from_user
from parser.settings import Settings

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
_GROUNDED = {
    **_QUICK,
    **_NO_PRIORS,
    "punctuation_penalty": 0.0,
    "alpha": 0.5,
    "shared_spans": 8.0,
    "sampled_words": 1_000,
    "restarts": 3,
}
PRESETS: dict[str, dict[str, Any]] = {
    "paper": {},
    "paper-fast": {"sampled_words": 500, "span_rank": 32, "fast_products": True},
    "paper-small": _NARROW
    | {"latent_size": 8, "sampled_words": 300, "fast_products": True, "epochs": 1},
    "quick": _QUICK,
    "grounded": _GROUNDED,
    "pixels": _GROUNDED | {"partners": "similar-images", "shared_spans": 72.0, "alpha": 0.0},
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


def resolve_settings(
    model: str | None = None,
    preset: str | None = None,
    *,
    config: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    base: Settings | None = None,
) -> Settings:
    """A preset's values, changed by the TOML file ``config`` and then by ``overrides``.

    ``model``, a name or ``FILE.py:CLASS``, defaults to ``c-pcfg`` and ``preset`` to ``paper``.
    ``base``, a trained model's settings, stands in for the preset if none is named.

    >>> resolve_settings("n-pcfg", overrides={"epochs": 2}).latent_size
    0
    """
    from_file = read_toml(Path(config)) if config else {}
    named = {key: value for key, value in (("model", model), ("preset", preset)) if value}
    chosen = from_file | named | dict(overrides or {})
    given = chosen.get("model", base.model if base else DEFAULT_FAMILY)
    model = chosen["model"] = from_user(str(given))
    own: type[Settings] = family_named(model).settings_type
    if base and "preset" not in chosen:
        values: Mapping[str, Any] = base.model_dump()
    elif (preset := str(chosen.setdefault("preset", "paper"))) in PRESETS:
        values = own.recipe(preset, PRESETS[preset], chosen)
    else:
        raise InputError(f"There is no preset {preset!r}. Choose from {', '.join(PRESETS)}.")
    if "batch_size" in chosen:
        chosen.setdefault("caption_batch_size", chosen["batch_size"])
    try:
        return own.model_validate({**values, **chosen})
    except ValidationError as error:
        problem = error.errors()[0]
        key = str(problem["loc"][0]) if problem["loc"] else ""
        cause, remedy = _explain(key, problem, own)
        if config and key in from_file and chosen[key] == from_file[key]:
            raise located(config, line_of(Path(config), [key]), cause, remedy) from None
        raise InputError(f"{cause[0].upper()}{cause[1:]}. {remedy}.") from None


def _explain(key: str, problem: Mapping[str, Any], own: type[Settings]) -> tuple[str, str]:
    if problem["type"] == "extra_forbidden":
        near = difflib.get_close_matches(key, own.model_fields, 1)
        remedy = f"Use {near[0]!r}" if near else f"Choose from {', '.join(own.model_fields)}"
        return f"there is no setting {key!r}", remedy
    message = problem["msg"].removeprefix("Value error, ")
    if not key:
        return message, "Change the model or that setting"
    return f"the setting {key!r} cannot be {problem['input']!r}", message
