"""Simple PCFG, whose presets have many symbols."""

from typing import Annotated, Literal, Self

from pydantic import model_validator

from parser.families import Family
from parser.settings import SHAPE, Settings, Values

_RECIPES: dict[str, Values] = {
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
_ON_A_CPU = {
    "nonterminals": 512,
    "symbol_size": 256,
    "learning_rate": 2e-3,
    "sampled_words": 1_000,
    "fast_products": True,
}


class SimpleSettings(Settings):
    #: Whose networks give the roots and the words. Checkpoints before version 3 have C-PCFG's.
    networks: Annotated[Literal["authors", "c-pcfg"], SHAPE] = "authors"

    @classmethod
    def recipe(cls, preset: str, values: Values, chosen: Values) -> Values:
        own = {**values, **_RECIPES.get(preset, _ON_A_CPU), "latent_size": 0, "decode": "mbr"}
        count = chosen.get("nonterminals", own["nonterminals"])
        return own | ({"preterminals": 2 * count} if type(count) is int else {})

    @classmethod
    def migrated(cls, stored: Values, version: int) -> Values:
        return {"networks": "c-pcfg", **stored} if version < 3 else stored

    @model_validator(mode="after")
    def _has_what_its_chart_can_do(self) -> Self:
        if self.latent_size or self.shared_spans or self.decode != "mbr":
            raise ValueError(f"{self.model} needs latent_size 0, shared_spans 0 and decode mbr")
        return self


SIMPLE = Family("parser.models.simple:SimplePCFG", SimpleSettings, takes={"vectors", "teachers"})
