"""The built-in families: their settings and their inputs, which load without torch."""

from typing import Annotated, Literal, Self

from pydantic import model_validator

from parser.families import Family
from parser.settings import SHAPE, DenseSettings, HeadSettings, Settings, Values

_DENSE = "parser.models.dense:DensePCFG"
_SMALL_LATENT_SIZE = 8
_SIMPLE_RECIPES: dict[str, Values] = {
    "paper": {  # as in its authors' code, TN-PCFG
        "nonterminals": 4_096,
        "symbol_size": 512,
        "learning_rate": 2e-3,
        "batch_size": 16,
        "caption_batch_size": 16,
        "first_max_length": 40,
        "patience": 5,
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
_SPAN_RECIPE = {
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


class _NeuralSettings(DenseSettings):
    @model_validator(mode="after")
    def _has_no_latent_vector(self) -> Self:
        if self.latent_size:
            raise ValueError("an n-pcfg has no latent vector, so its latent_size must be 0")
        return self


class _CompoundSettings(DenseSettings):
    @classmethod
    def recipe(cls, preset: str, values: Values, chosen: Values) -> Values:
        return {**values, "latent_size": values.get("latent_size", 64) or _SMALL_LATENT_SIZE}

    @model_validator(mode="after")
    def _has_a_latent_vector(self) -> Self:
        if not self.latent_size:
            raise ValueError("a c-pcfg with a latent_size of 0 is the model n-pcfg")
        return self


class _GroundedSettings(DenseSettings):
    @classmethod
    def recipe(cls, preset: str, values: Values, chosen: Values) -> Values:
        return values


NEURAL = Family(_DENSE, _NeuralSettings, takes={"vectors", "teachers"})
COMPOUND = Family(_DENSE, _CompoundSettings, takes={"vectors", "teachers"})
GROUNDED = Family(
    _DENSE, _GroundedSettings, takes={"vectors", "teachers", "images"}, needs={"images"}
)


class _MarginalsOnly(Settings):
    """Those of a family with no latent vector, no Viterbi decoder and no marginals' gradient."""

    @model_validator(mode="after")
    def _asks_for_none_of_those(self) -> Self:
        if self.latent_size or self.shared_spans or self.decode != "mbr":
            raise ValueError(f"{self.model} needs latent_size 0, shared_spans 0 and decode mbr")
        return self


class SimpleSettings(_MarginalsOnly):
    #: Whose networks give the roots and the words. Checkpoints before version 3 have C-PCFG's.
    networks: Annotated[Literal["authors", "c-pcfg"], SHAPE] = "authors"

    @classmethod
    def recipe(cls, preset: str, values: Values, chosen: Values) -> Values:
        sizes = _SIMPLE_RECIPES.get(preset, _SIMPLE_ON_A_CPU)
        own = {**values, **sizes, "latent_size": 0, "decode": "mbr"}
        count = chosen.get("nonterminals", own["nonterminals"])
        return own | ({"preterminals": 2 * count} if type(count) is int else {})


SIMPLE = Family("parser.models.simple:SimplePCFG", SimpleSettings, takes={"vectors", "teachers"})


class SpanSettings(_MarginalsOnly, HeadSettings):
    @classmethod
    def recipe(cls, preset: str, values: Values, chosen: Values) -> Values:
        """The presets are recipes for grammars. The span parser has one under any of them."""
        return _SPAN_RECIPE


_INPUTS = {"encoder", "teachers"}
SPAN = Family("parser.models.span:SpanParser", SpanSettings, takes=_INPUTS, needs=_INPUTS)
