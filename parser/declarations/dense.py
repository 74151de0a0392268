"""N-PCFG, C-PCFG and VC-PCFG: one network, with or without a latent vector and images."""

from typing import Self

from pydantic import model_validator

from parser.families import Family
from parser.settings import EncoderSettings, Values

_NETWORK = "parser.models.dense:DensePCFG"
_SMALL_LATENT_SIZE = 8


class _NeuralSettings(EncoderSettings):
    @model_validator(mode="after")
    def _has_no_latent_vector(self) -> Self:
        if self.latent_size:
            raise ValueError("an n-pcfg has no latent vector, so its latent_size must be 0")
        return self


class _CompoundSettings(EncoderSettings):
    @classmethod
    def recipe(cls, preset: str, values: Values, chosen: Values) -> Values:
        return {**values, "latent_size": values.get("latent_size", 64) or _SMALL_LATENT_SIZE}

    @model_validator(mode="after")
    def _has_a_latent_vector(self) -> Self:
        if not self.latent_size:
            raise ValueError("a c-pcfg with a latent_size of 0 is the model n-pcfg")
        return self


class _GroundedSettings(EncoderSettings):
    @classmethod
    def recipe(cls, preset: str, values: Values, chosen: Values) -> Values:
        return values


NEURAL = Family(_NETWORK, _NeuralSettings, takes={"vectors", "teachers"})
COMPOUND = Family(_NETWORK, _CompoundSettings, takes={"vectors", "teachers"})
GROUNDED = Family(
    _NETWORK, _GroundedSettings, takes={"vectors", "teachers", "images"}, needs={"images"}
)
