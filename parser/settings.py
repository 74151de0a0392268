"""The settings that every model family has. The defaults are the published recipe."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from parser.families import DEFAULT_FAMILY, check_family, family_named, takers

MAX_WORDS = 300
#: Marks a setting that trained weights rest on, so that ``--init`` cannot change it.
SHAPE = "shape"

Fraction = Annotated[float, Field(ge=0, lt=1)]
Length = Annotated[int, Field(ge=2, le=MAX_WORDS)]
Size = Annotated[PositiveInt, SHAPE]
Values = Mapping[str, Any]


class Settings(BaseModel):
    """A preset's resolved values, as in docs/reference.md. A family's subclass adds more."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    model: Annotated[str, AfterValidator(check_family)] = DEFAULT_FAMILY
    preset: str = "paper"

    nonterminals: Size = 30
    preterminals: Size = 60
    symbol_size: Size = 256
    latent_size: Annotated[NonNegativeInt, SHAPE] = 64
    kl_cap: PositiveFloat | None = None

    word_size: Size = 512
    vocabulary_size: PositiveInt = 10_000
    sampled_words: NonNegativeInt = 0
    encoder: Annotated[str | None, SHAPE] = None
    encoder_layer: Annotated[NonNegativeInt | None, SHAPE] = None
    lower_layer: Annotated[NonNegativeInt | None, SHAPE] = None

    alpha: NonNegativeFloat = 0.01
    shared_spans: NonNegativeFloat = 0.0
    remainder_weight: NonNegativeFloat = 1.5
    partners: Literal["same-image", "similar-images", "similar-text"] = "same-image"
    neighbours: PositiveInt = 4
    shuffle_images: bool = False

    right_bias: float = 0.0
    boundary_prior: NonNegativeFloat = 0.0
    teacher_weight: NonNegativeFloat = 2.0
    teacher_fade: Annotated[float, Field(ge=0, le=1)] = 0.5
    teacher_lean: Annotated[float, Field(ge=-1, le=1)] = 0.0
    training_punctuation_penalty: NonNegativeFloat = 0.0

    learning_rate: PositiveFloat = 1e-3
    schedule: Literal["constant", "one-cycle"] = "constant"
    betas: tuple[Fraction, Fraction] = (0.75, 0.999)
    weight_decay: NonNegativeFloat = 0.0
    clip_norm: PositiveFloat = 3.0
    average_decay: Fraction = 0.0
    fast_products: bool = False
    cuda_graphs: bool = False
    backend: Literal["auto", "compiled", "torch", "triton"] = "auto"

    batch_size: PositiveInt = 4
    caption_batch_size: PositiveInt = 5
    batch_tokens: NonNegativeInt = 0
    random_batches: bool = False
    first_max_length: Length = 30
    max_length: Length = 40
    epochs: PositiveInt = 30
    restarts: PositiveInt = 1
    restart_epochs: PositiveInt = 1
    patience: NonNegativeInt = 0
    minutes: PositiveFloat | None = None
    holdout: Annotated[float, Field(gt=0, lt=1)] = 0.05

    decode: Literal["viterbi", "mbr"] = "viterbi"
    punctuation_penalty: NonNegativeFloat = 0.0
    fast_parsing: bool = False
    sample_latent: bool = False
    random_deviation: PositiveFloat | None = None

    def __new__(cls, **values: Any) -> Self:
        """``Settings(model=name)`` is of that family's class."""
        name = values.get("model", DEFAULT_FAMILY)
        return super().__new__(family_named(name).settings_type if cls is Settings else cls)

    @model_validator(mode="before")
    @classmethod
    def _without_other_families_keys(cls, values: Values) -> Values:
        """One preset, file or chain of models serves several families."""
        foreign = EverySetting.model_fields.keys() - cls.model_fields.keys()
        return {key: value for key, value in values.items() if key not in foreign}

    @model_validator(mode="after")
    def _has_an_encoder_if_it_takes_one(self) -> Self:
        family = family_named(self.model)
        if self.encoder and "encoder" not in family.takes:
            raise ValueError(f"the model {takers('encoder')}, and no other, has an encoder")
        if not self.encoder and "encoder" in family.needs:
            raise ValueError(f"the model {self.model} needs an encoder")
        return self

    @classmethod
    def recipe(cls, preset: str, values: Values, chosen: Values) -> Values:
        """What a family makes of a preset's ``values``. The user's ``chosen`` ones then win."""
        return {**values, "latent_size": 0}

    def learning_rate_at(self, done: float) -> float:
        """The rate when this share of training is done: one cycle rises for a fifth, then falls."""
        cycle = min(done / 0.2 + 0.04, (1 - done) / 0.8, 1)
        return self.learning_rate * cycle if self.schedule == "one-cycle" else self.learning_rate

    def length_limit(self, epoch: int) -> int:
        """The longest sentence that an epoch, counted from 1, trains on."""
        return min(self.first_max_length + epoch - 1, self.max_length)


class DenseSettings(Settings):
    """Those of the LSTMs that read a sentence and its spans, and of matching spans with images."""

    encoder_size: Size = 512
    span_encoder_size: Size = 512
    joint_size: Size = 512
    span_rank: Annotated[NonNegativeInt, SHAPE] = 0
    image_norm: Annotated[Literal["length", "layer"], SHAPE] = "length"
    margin: NonNegativeFloat = 0.2
    span_fraction: Annotated[float, Field(gt=0, le=1)] = 0.5
    span_budget: Literal["sentence", "batch"] = "sentence"
    label_mixing: Literal["posterior", "softmax"] = "posterior"
    same_image_negatives: bool = False
    centre_costs: bool = False


class MarginalsOnly(Settings):
    """Those of a family with no latent vector, no Viterbi decoder and no marginals' gradient."""

    @model_validator(mode="after")
    def _asks_for_none_of_those(self) -> Self:
        if self.latent_size or self.shared_spans or self.decode != "mbr":
            raise ValueError(f"{self.model} needs latent_size 0, shared_spans 0 and decode mbr")
        return self


class HeadSettings(Settings):
    """Those of a small network on a text encoder's states."""

    boundary_size: Size = 96
    context_size: Annotated[NonNegativeInt, SHAPE] = 0
    dropout: Fraction = 0.3


class EverySetting(DenseSettings, HeadSettings):
    """What a family has that declares no settings of its own."""
