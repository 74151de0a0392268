"""The span parser, which reads a text encoder and learns from teachers alone."""

from typing import Self

from pydantic import model_validator

from parser.families import Family
from parser.settings import HeadSettings, Values

_RECIPE = {
    "encoder": "sentence-transformers/all-MiniLM-L12-v2",
    "latent_size": 0,
    "learning_rate": 3e-3,
    "schedule": "one-cycle",
    "betas": (0.9, 0.999),
    "batch_size": 32,
    "caption_batch_size": 32,
    "first_max_length": 60,
    "max_length": 60,
    "epochs": 3,
    "fast_products": True,
    "decode": "mbr",
}


class SpanSettings(HeadSettings):
    @classmethod
    def recipe(cls, preset: str, values: Values, chosen: Values) -> Values:
        """The presets are recipes for grammars. The span parser has one under any of them."""
        return _RECIPE

    @model_validator(mode="after")
    def _has_no_grammar(self) -> Self:
        if self.latent_size or self.shared_spans or self.decode != "mbr":
            raise ValueError(f"{self.model} needs latent_size 0, shared_spans 0 and decode mbr")
        return self


_INPUTS = {"encoder", "teachers"}
SPAN = Family("parser.models.span:SpanParser", SpanSettings, takes=_INPUTS, needs=_INPUTS)
