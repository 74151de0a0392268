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
    """A preset's resolved values; docs/settings.md explains each."""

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
    sampled_words: NonNegativeInt = 0
    kl_cap: PositiveFloat | None = None

    alpha: NonNegativeFloat = 0.01
    margin: NonNegativeFloat = 0.2
    span_encoder_size: PositiveInt = 512
    joint_size: PositiveInt = 512
    span_rank: NonNegativeInt = 0
    span_fraction: Annotated[float, Field(gt=0, le=1)] = 0.5
    span_budget: Literal["sentence", "batch"] = "sentence"
    image_norm: Literal["length", "layer"] = "length"
    label_mixing: Literal["posterior", "softmax"] = "posterior"
    same_image_negatives: bool = False
    centre_costs: bool = False
    shared_spans: NonNegativeFloat = 0.0
    remainder_weight: NonNegativeFloat = 1.5
    shuffle_images: bool = False

    right_bias: float = 0.0
    boundary_prior: NonNegativeFloat = 0.0

    teacher_weight: NonNegativeFloat = 2.0
    teacher_fade: Annotated[float, Field(ge=0, le=1)] = 0.5
    teacher_lean: Annotated[float, Field(ge=-1, le=1)] = 0.0
    training_punctuation_penalty: NonNegativeFloat = 0.0

    encoder: str | None = None
    encoder_layer: NonNegativeInt | None = None
    boundary_size: PositiveInt = 96
    dropout: Fraction = 0.3

    learning_rate: PositiveFloat = 1e-3
    schedule: Literal["constant", "one-cycle"] = "constant"
    betas: tuple[Fraction, Fraction] = (0.75, 0.999)
    weight_decay: NonNegativeFloat = 0.0
    clip_norm: PositiveFloat = 3.0
    average_decay: Fraction = 0.0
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
    fast_products: bool = False
    cuda_graphs: bool = False
    backend: Literal["auto", "compiled", "torch", "triton"] = "auto"

    decode: Decoder = "viterbi"
    punctuation_penalty: NonNegativeFloat = 0.0
    sample_latent: bool = False
    random_deviation: PositiveFloat | None = None

    @model_validator(mode="after")
    def _model_has_its_parts(self) -> Self:
        if self.model == "n-pcfg" and self.latent_size:
            raise ValueError("an n-pcfg has no latent vector, so its latent_size must be 0")
        if self.model == "c-pcfg" and not self.latent_size:
            raise ValueError("a c-pcfg with a latent_size of 0 is the model n-pcfg")
        if (self.model == "span") != (self.encoder is not None):
            raise ValueError("the model span, and no other, has an encoder")
        dense_only = self.latent_size or self.shared_spans or self.decode != "mbr"
        if self.model in ("simple-pcfg", "span") and dense_only:
            raise ValueError(f"{self.model} needs latent_size 0, shared_spans 0 and decode mbr")
        return self

    def learning_rate_at(self, done: float) -> float:
        """The rate when this share of training is done: one cycle rises for a fifth, then falls."""
        cycle = min(done / 0.2 + 0.04, (1 - done) / 0.8, 1)
        return self.learning_rate * (cycle if self.schedule == "one-cycle" else 1)

    @property
    def grounded(self) -> bool:
        return self.model == "vc-pcfg"

    def length_limit(self, epoch: int) -> int:
        """The longest sentence that an epoch, counted from 1, trains on."""
        return min(self.first_max_length + epoch - 1, self.max_length)
