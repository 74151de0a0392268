"""A batch's losses, and one update by them. On a CUDA device, it never makes the host wait."""

import copy
import logging
import math
from collections import defaultdict
from typing import Any

import torch
from torch import Tensor

from corpora import InputError
from corpora.support.garbage import keep_freed_memory
from parser.families import CODE, family_named
from parser.models.batches import Batch, pad
from parser.models.model import Model, seeded_model
from parser.settings import Settings

logger = logging.getLogger(__name__)


def weight_of(name: str, settings: Settings) -> float:
    return {"matching": settings.alpha, "sharing": settings.shared_spans}.get(name, 1.0)


def losses(model: Model, batch: Batch) -> dict[str, Tensor]:
    """The unweighted terms that apply to a batch. One number stands for each sentence's."""
    found = model.losses(batch, model(batch, model.lexicon))
    for name, loss in found.items():
        if loss.shape not in ((), (1,), batch.lengths.shape):
            shape = list(loss.shape)
            raise InputError(
                f"The loss {name!r} must have a number for each sentence, not {shape}."
            )
    return {name: loss.expand(len(batch.lengths)) for name, loss in found.items()}


def try_out(settings: Settings) -> None:
    """Show a mistake in a file's family on made-up text, if it can learn from text alone."""
    if settings.model in CODE and not family_named(settings.model).needs:
        with CODE[settings.model].blamed():
            model = seeded_model(settings, settings.vocabulary_size + 1, 0, 0)
            batch = pad([[1, 0, 1, 1, 0], [0, 1]])._replace(noise=torch.ones(2, model.noise_size))
            torch.cat([*losses(model, batch).values()]).sum().backward()


class Stepper:
    """Adam with clipping, an optional running average of the weights, and optional CUDA graphs."""

    def __init__(self, model: Model) -> None:
        settings, device = model.settings, model.device
        self.model = model
        keep_freed_memory()
        self.averaged = copy.deepcopy(model) if settings.average_decay else model
        graphed = settings.cuda_graphs and device.type == "cuda"
        # On MPS, fused Adam neither scales gradients nor skips a step.
        self.fused = device.type != "mps"
        # A recorded graph can follow a schedule only if the rate is a tensor.
        rate = settings.learning_rate
        self.optimiser = torch.optim.Adam(
            model.parameters(),
            torch.tensor(rate, device=device) if graphed else rate,
            settings.betas,
            weight_decay=settings.weight_decay,
            fused=self.fused,
            capturable=graphed,
        )
        # Since `take_means`: the summed loss, its sentences, and the skipped steps.
        self.totals = torch.zeros(3, device=device)
        self.dropped = torch.zeros((), device=device)  # sentences, of the steps that were taken
        self.terms = defaultdict[str, Tensor](lambda: torch.zeros((), device=device))
        self.steps = torch.zeros((), device=device)
        # A step touches few words, and a new gradient for them all costs a page fault a row.
        tables = model.lexicon.parameters() if device.type == "cpu" else ()
        self._kept_gradients = [(table, torch.zeros_like(table)) for table in tables]
        self._graphs: dict[Any, Any] | None = {} if graphed else None
        self._pool = torch.cuda.graph_pool_handle() if graphed else None

    def __call__(self, batch: Batch, done: float = 0.0) -> None:
        """Take a step, at which this share of training is ``done``."""
        (group,), rate = self.optimiser.param_groups, self.model.settings.learning_rate_at(done)
        group["lr"] = group["lr"].fill_(rate) if torch.is_tensor(group["lr"]) else rate
        batch = batch.to(self.model.device)
        if self._graphs is None:
            self._step(batch)
        else:
            with torch.cuda.device(self.model.device):
                self._replay(batch, self._graphs)

    def _step(self, batch: Batch) -> None:
        model, settings = self.model, self.model.settings
        self.optimiser.zero_grad()
        for table, gradient in self._kept_gradients:
            table.grad = gradient.zero_()
        terms = losses(model.train(), batch)
        model.eval()  # a family's dropout acts in a step, and nowhere else
        weighted = [weight_of(name, settings) * term for name, term in terms.items()]
        by_sentence = torch.stack(weighted).sum(0)
        kept = by_sentence.isfinite()  # a sentence that underflowed does not take the batch with it
        loss = torch.where(kept, by_sentence, 0.0).mean()
        loss.backward()
        with torch.no_grad():
            gradients = [each.grad for each in model.parameters() if each.grad is not None]
            norm = torch.nn.utils.get_total_norm(gradients)
            kept &= norm.isfinite()
            finite = kept.any()
            self._update(gradients, (norm / settings.clip_norm).clamp(min=1), finite)
            total = torch.where(finite, loss * len(kept), 0.0)
            self.totals += torch.stack([total, kept.sum(), ~finite])
            self.dropped += (finite & ~kept).sum()
            for name, term in terms.items():
                self.terms[name] += torch.where(kept, term, 0.0).sum()
            self.steps += 1
            if self.averaged is not model:
                rate = self.steps.reciprocal().clamp(min=1 - settings.average_decay)
                pairs = zip(self.averaged.parameters(), model.parameters(), strict=True)
                for mean, weight in pairs:
                    mean.lerp_(weight, rate)

    def _update(self, gradients: list[Tensor], divisor: Tensor, finite: Tensor) -> None:
        if self.fused:
            # Fused Adam divides the gradients by grad_scale, and does nothing if found_inf is 1.
            vars(self.optimiser).update(grad_scale=divisor, found_inf=(~finite).float())
            self.optimiser.step()
        elif finite:
            for gradient in gradients:
                gradient /= divisor
            self.optimiser.step()

    def _replay(self, batch: Batch, graphs: dict[Any, Any]) -> None:
        """A shape's first batch warms up, its second is recorded, and the rest replay that."""
        shape = tuple(None if part is None else part.shape for part in batch)
        if shape not in graphs:
            side = torch.cuda.Stream()
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                self._step(batch)
            torch.cuda.current_stream().wait_stream(side)
            graphs[shape] = None
            return
        if graphs[shape] is None:
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, pool=self._pool):
                self._step(batch)
            graphs[shape] = graph, batch
        graph, inputs = graphs[shape]
        for target, part in zip(inputs, batch, strict=True):
            if target is not None and target is not part:
                target.copy_(part)
        graph.replay()

    def take_means(self) -> dict[str, float]:
        """The loss of a sentence and each of its terms, since the last call."""
        loss, sentences, skipped = self.totals.tolist()
        terms = {f"{name}_loss": float(total) / sentences for name, total in self.terms.items()}
        if dropped := int(self.dropped):
            logger.warning("Left out %d sentences whose loss was not finite", dropped)
        for total in (self.totals, self.dropped, *self.terms.values()):
            total.zero_()
        known = {name: mean for name, mean in terms.items() if not math.isnan(mean)}
        return {"skipped_steps": int(skipped), "train_loss": loss / sentences, **known}

    def state(self) -> dict[str, Tensor]:
        """All that the next step depends on."""
        tensors = {"totals": self.totals, "steps": self.steps, "dropped": self.dropped}
        tensors |= {f"term.{name}": total for name, total in self.terms.items()}
        tensors |= self.model.state_dict(prefix="model.")
        if self.averaged is not self.model:
            tensors |= self.averaged.state_dict(prefix="averaged.")
        for index, moments in self.optimiser.state_dict()["state"].items():
            tensors |= {f"adam.{index}.{name}": value for name, value in moments.items()}
        return tensors

    def restore(self, tensors: dict[str, Tensor]) -> None:
        def under(prefix: str) -> dict[str, Tensor]:
            return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}

        self.totals.copy_(tensors["totals"])
        self.steps.copy_(tensors["steps"])
        self.dropped.copy_(tensors.get("dropped", torch.tensor(0)))
        # Version 1 kept no terms, so they are unknown in an epoch that it began.
        if not under("term.") and self.totals.any():
            self.terms.default_factory = lambda: self.steps.new_full((), math.nan)
        self.terms |= {k: total.to(self.steps) for k, total in under("term.").items() if total}
        self.model.load_state_dict(under("model."))
        if self.averaged is not self.model:
            self.averaged.load_state_dict(under("averaged."))
        indices = {int(key.partition(".")[0]) for key in under("adam.")}
        moments = {index: under(f"adam.{index}.") for index in indices}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})
