"""Starting from a trained model's weights."""

from typing import NamedTuple

import torch
from torch import Tensor

from corpora import InputError
from parser.checkpoint import Manifest
from parser.models.lexicon import LearnedLexicon, PretrainedLexicon
from parser.models.model import Model
from parser.settings import SHAPE, Settings

_RIDGE = 1e-3


class Inheritance(NamedTuple):
    manifest: Manifest
    model: Model


def reshaped(old: Settings, new: Settings) -> list[str]:
    """The settings in which the old weights do not fit."""
    fields = type(old).model_fields
    keys = ("model", *(key for key in fields if SHAPE in fields[key].metadata))
    return [key for key in keys if getattr(old, key) != getattr(new, key, None)]


def check_sizes(old: Settings, new: Settings) -> None:
    for key in reshaped(old, new):
        raise InputError(
            f"The model to adapt has {key} = {getattr(old, key)!r}. Leave that setting as it is."
        )


@torch.no_grad()
def inherit(model: Model, source: Model) -> None:
    """Copy the weights. Only tables by word are longer, and their new rows start as their first.

    That is the row of ``<unk>``, unless the vector file has one for it.
    """
    inherited = source.state_dict()
    if isinstance(source.lexicon, LearnedLexicon) and isinstance(model.lexicon, PretrainedLexicon):
        inherited = (
            model.state_dict()
            | inherited
            | _refitted(model, model.lexicon, source.lexicon, inherited)
        )
    for name, tensor in model.state_dict().items():
        old = inherited[name]
        tensor[: len(old)] = old
        if len(old) and name not in ("lexicon.frozen", "lexicon.slots"):
            tensor[len(old) :] = old[0]


def _refitted(
    model: Model, frozen: PretrainedLexicon, learned: LearnedLexicon, weights: dict[str, Tensor]
) -> dict[str, Tensor]:
    """The layers that meet words, for when each learned table is replaced by its best linear fit
    from the frozen vectors. Words count by Zipf's law, as a vocabulary is ordered by frequency."""
    known = (frozen.slots[: len(learned.output.weight)] < 0).nonzero()[:, 0]
    vectors, shares = frozen.frozen[known].double(), 1 / (known + 1.0)[:, None]
    # A constant for all words changes no softmax, and is fitted apart.
    vectors = torch.nn.functional.pad(vectors, (0, 1), value=1.0)
    moments = (vectors * shares).T @ vectors
    moments += _RIDGE * moments.diagonal().mean() * torch.eye(len(moments))

    def fit(table: Tensor) -> Tensor:
        return torch.linalg.solve(moments, (vectors * shares).T @ table[known].double()).float()

    if not model.word_layer:
        raise InputError("The model to adapt cannot change to frozen vectors. Leave out --vectors.")
    refitted = {
        f"{model.word_layer}.weight": fit(learned.output.weight)[:-1],
        f"{model.word_layer}.bias": fit(learned.bias[:, None])[:-1, 0],
    }
    for reader, table in learned.inputs.items():
        lstm = "encoder.lstm" if reader == "latent" else "grounding.encoder.lstm"
        mapped = weights[f"{lstm}.input"] @ fit(table.get_parameter("weight")).T
        refitted[f"{lstm}.input"] = mapped[..., :-1]
        refitted[f"{lstm}.bias"] = weights[f"{lstm}.bias"] + mapped[..., -1]
    return refitted
