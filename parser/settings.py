"""Everything that decides what training does. The defaults are the published recipe."""

from typing import Annotated, Literal, Self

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

from parser.families import check_family

MAX_WORDS = 300

Decoder = Literal["viterbi", "mbr"]
Fraction = Annotated[float, Field(ge=0, lt=1)]
Length = Annotated[int, Field(ge=2, le=MAX_WORDS)]


class Settings(BaseModel):
    """A preset's resolved values; docs/parser.md explains each."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    model: Annotated[str, AfterValidator(check_family)] = "c-pcfg"
    preset: str = "paper"

    nonterminals: PositiveInt = 30
    preterminals: PositiveInt = 60
    symbol_size: PositiveInt = 256
    latent_size: NonNegativeInt = 64
    word_size: PositiveInt = 512
    encoder_size: PositiveInt = 512
    vocabulary_size: PositiveInt = 10_000

    alpha: NonNegativeFloat = 0.01
    margin: NonNegativeFloat = 0.2
    span_encoder_size: PositiveInt = 512
    joint_size: PositiveInt = 512
    span_fraction: Annotated[float, Field(gt=0, le=1)] = 0.5
    label_mixing: Literal["posterior", "softmax"] = "posterior"
    same_image_negatives: bool = False
    centre_costs: bool = False
    shuffle_images: bool = False

    right_bias: NonNegativeFloat = 0.0
    boundary_prior: NonNegativeFloat = 0.0

    learning_rate: PositiveFloat = 1e-3
    betas: tuple[Fraction, Fraction] = (0.75, 0.999)
    clip_norm: PositiveFloat = 3.0
    average_decay: Fraction = 0.0
    batch_size: PositiveInt = 4
    caption_batch_size: PositiveInt = 5
    batch_tokens: NonNegativeInt = 0
    first_max_length: Length = 30
    max_length: Length = 40
    epochs: PositiveInt = 30
    patience: NonNegativeInt = 0
    minutes: PositiveFloat | None = None
    holdout: Annotated[float, Field(gt=0, lt=1)] = 0.05
    cuda_graphs: bool = False
    backend: Literal["auto", "compiled", "torch", "triton"] = "auto"

    decode: Decoder = "viterbi"
    punctuation_penalty: NonNegativeFloat = 0.0
    sample_latent: bool = False

    @model_validator(mode="after")
    def _model_has_its_parts(self) -> Self:
        if self.model == "n-pcfg" and self.latent_size:
            raise ValueError("an n-pcfg has no latent vector, so its latent_size must be 0")
        if self.model == "c-pcfg" and not self.latent_size:
            raise ValueError("a c-pcfg with a latent_size of 0 is the model n-pcfg")
        return self

    @property
    def grounded(self) -> bool:
        return self.model == "vc-pcfg"

    def length_limit(self, epoch: int) -> int:
        """The longest sentence that an epoch, counted from 1, trains on."""
        return min(self.first_max_length + epoch - 1, self.max_length)
