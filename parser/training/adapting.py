"""Adapting a parser to new text with no trees: a chain of models, each taught by earlier ones."""

import json
import logging
import math
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

from corpora import Corpus, InputError, TextEncoder, file_fingerprint
from corpora.catalogue.outputs import check_output
from corpora.support.atomic import write_text
from corpora.support.decoding import read_json
from corpora.support.digests import digest
from corpora.support.errors import check_version, located
from corpora.support.home import user_path
from corpora.trees.reading import Reading, resolved
from parser import checkpoint
from parser.inference.parsing import Parser, load
from parser.presets import resolve_settings
from parser.settings import Settings
from parser.training.preparation import misfit
from parser.training.runs import several, train
from parser.training.teachers import Teacher, load_teacher, parsed_by
from parser.training.text import CorpusLike, bare_corpus, gather_text

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
FOLDER = "stages"

# A grammar's errors depend on its seed, so several of them teach the first span parser.
GRAMMARS = ("grammar", "grammar-2", "grammar-3")
STAGES = (*GRAMMARS, "span", "self-taught", "self-taught-2", "self-taught-3", "final")
# A head that is trained briefly keeps what its teacher does regularly, and misses its errors.
_BRIEFLY = {"learning_rate": 1e-3, "dropout": 0.5, "boundary_size": 48}
# Each stage sees about so many sentences, so a short text is repeated and a long one sampled. With
# more, the grammar drifts further from its teacher, and a head learns more of the grammar's errors.
_SENTENCES, _MOST_EPOCHS = 30_000, 10
_LEAN = 0.4
# A span parser is better than grammars of a new text, so it only goes on from its own weights.
_GENTLY, _GENTLE_EPOCHS = {"learning_rate": 5e-4, "dropout": 0.5}, 3
_OWN_STAGES = ("self-taught", "self-taught-2", "final")
# An unsupervised parser overdoes the lean that it was taught, and self-training would add to that.
# So its trees lean back by this share. A half gains more abroad, but loses in some English genres.
_TAKEN_BACK = 3 / 8
# In nats. Japanese has 3.4; English, French, Icelandic, Indonesian and Chinese have 0.2 or less.
_CLEARLY = 1.0


def adapt(
    model: str | Path,
    text: CorpusLike,
    out: str | Path,
    *,
    encoder: str | None = None,
    vectors: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    seed: int = 0,
    device: str = "auto",
    reading: Reading | None = None,
) -> Parser:
    """Make a parser for new text from a trained one. Call it again to go on after a stop.

    Args:
        model: The folder of the parser to start from, or a bundled parser's name.
        text: One corpus or several, by name or path, or loaded. Trees and tags are not read.
        out: The folder for the new parser. The earlier stages' models are in its ``stages``.
        encoder: The text encoder's name on the hub, or its folder; by default that of ``model``,
            or else a small English one.
        vectors: Word vectors for the grammars of the chain; by default those of ``model``, if any.
        overrides: Settings to change in every stage.
        seed: Decides each stage's first weights and the order of its batches.
        device: ``auto``, ``cpu``, ``cuda``, ``cuda:N`` or ``mps``.
        reading: The options for reading the text and the vectors.
    """
    reading, start, folder = resolved(reading), checkpoint.locate(model), user_path(out)
    if user_path(model).resolve() == folder.resolve():
        raise located(folder, None, "the first model has this name", "Give another --out")
    check_output("--out", folder, several(text))
    origin, weights = checkpoint.read_model(start)
    vectors = vectors or (origin.vectors.path if origin.vectors else None)
    changes = {**(overrides or {}), **({"encoder": encoder} if encoder else {})}
    corpus = bare_corpus(several(text), reading, origin.language)
    epochs = min(max(round(_SENTENCES / (len(corpus) or 1)), 1), _MOST_EPOCHS)
    kept = origin.encoder
    grammar, head = _stage_settings({"epochs": epochs, **changes}, kept)
    pinned = kept.revision if kept and kept.name == head.encoder else None
    reader = TextEncoder(str(head.encoder), head.encoder_layer, pinned, device)
    reader.encode(list(corpus[:1]))  # a wrong encoder is refused now, and not after a stage
    inputs: dict[str, Any] = {
        "model": checkpoint.checksum(weights.state_dict()),
        "text": digest([(each.words, each.punctuation) for each in corpus]),
        "vectors": vectors and file_fingerprint(vectors),
        "settings": digest(sorted(changes.items())),
        "seed": seed,
    }
    part = _sample(corpus, _SENTENCES)
    if len(part) < len(corpus):
        logger.info("Using %s sentences, evenly spaced", f"{len(part):,} of the {len(corpus):,}")
    first = load_teacher(start, device, vectors)
    lean, teaches = _side(first, part, head, changes.get("teacher_lean"))
    stages: Sequence[str] = STAGES
    if teaches and kept and (kept.name, kept.layer) == (head.encoder, reader.layer):
        gently = {**_GENTLY, "epochs": min(epochs, _GENTLE_EPOCHS), **changes, "teacher_lean": 0}
        gently["encoder"] = origin.settings.encoder
        own = resolve_settings(base=origin.settings, overrides=gently)
        if not misfit(origin.settings, own):
            head, stages, inputs["stages"] = own, _OWN_STAGES, list(_OWN_STAGES)
    splits = gather_text(part, (), None, head, reading)
    _claim(folder, inputs)

    first_trees = cache(lambda: [parsed_by(first, splits, head, start.name)] if teaches else [])
    places = [*(folder / FOLDER / name for name in stages[:-1]), folder]
    for number, (name, place) in enumerate(zip(stages, places, strict=True)):
        began, title = time.monotonic(), f"Stage {number + 1} of {len(stages)}, {name}"
        if (place / checkpoint.MANIFEST).exists() and checkpoint.read_manifest(place).finished:
            logger.info("%s: done earlier", title)
            continue
        before = places[number - 1] if number else start
        if stages is _OWN_STAGES and place == folder:
            _write_halfway(start, before, folder)
            break
        teachers: Sequence[Teacher]
        if name in GRAMMARS:
            settings, teachers = grammar, first_trees()
        elif name == "span":
            settings = head.model_copy(update={"teacher_lean": lean})
            teachers = [load_teacher(each, device, vectors) for each in places[:number]]
            if kept:  # such a first parser is no worse than the grammars, so it has half the say
                teachers = [*teachers, *len(GRAMMARS) * first_trees()]
        else:
            leans = stages is _OWN_STAGES and origin.supervised is False
            back = head.model_copy(update={"teacher_lean": leans * _TAKEN_BACK * lean})
            teacher = load_teacher(before, device, vectors)
            settings, teachers = head, [parsed_by(teacher, splits, back, against=True)]
        train(
            part,
            place,
            settings=settings,
            vectors=vectors if name in GRAMMARS else None,
            teachers=teachers,
            init=before if stages is _OWN_STAGES else None,
            seed=seed + 1_000 * number,
            device=device,
            resume=True,
            encoder_revision=reader.revision,
            reading=reading.over(Reading(origin.vectors.encoding if origin.vectors else None)),
        )
        logger.info("%s: done in %.0f s", title, time.monotonic() - began)
    return load(folder, device=device)


def _write_halfway(first: Path, last: Path, folder: Path) -> None:
    """The mean of two models' weights, which keeps most of a gain and little of a loss."""
    old, new = (checkpoint.read_model(each).model.state_dict() for each in (first, last))
    mean = {name: (weights + new[name]) / 2 for name, weights in old.items()}
    checkpoint.write_tensors(folder / checkpoint.WEIGHTS, mean, {})
    checkpoint.write_seen(folder, checkpoint.read_seen(last))
    checkpoint.write_manifest(folder, checkpoint.read_manifest(last))


def _stage_settings(
    changes: Mapping[str, Any], encoder: checkpoint.EncoderRecord | None
) -> tuple[Settings, Settings]:
    """The settings of the grammars and of the span parsers. ``encoder`` is the first model's."""
    if fixed := {"model", "preset"} & changes.keys():
        raise InputError(f"Each stage of adapt has its own {min(fixed)}. Leave that setting out.")
    encoder = None if "encoder" in changes else encoder
    kept = {"encoder": encoder.name, "encoder_layer": encoder.layer} if encoder else {}
    grammar = resolve_settings("n-pcfg", "guided", overrides={**changes, "encoder": None})
    head = resolve_settings("span", overrides={**_BRIEFLY, **kept, **changes})
    upright = {"teacher_lean": 0.0}
    return grammar.model_copy(update=upright), head.model_copy(update=upright)


def _side(first: Parser, corpus: Corpus, head: Settings, given: Any) -> tuple[float, bool]:
    """How the grammars' trees are to lean, and whether the first parser branches that way.

    It branches right if more of its phrases end their sentence than start it.
    """
    tables = first.span_probabilities(_sample(corpus, 500))
    rightwards = bool(sum(table[:, -1].sum() - table[0].sum() for table in tables) >= 0)
    lean = (_LEAN if rightwards else -_LEAN) if given is None else float(given)
    # English recipes and logs can look head-final too, but the default encoder is for English.
    is_english = head.encoder == resolve_settings("span").encoder
    if given is None and rightwards and not is_english and is_head_final(corpus):
        lean = -_LEAN
        logger.warning(
            "The text's sentences end in its commonest words, so it is taken as head-final. "
            f"If that is wrong, add --set teacher_lean={_LEAN} and give another --out."
        )
    teaches = not lean or (lean > 0) == rightwards
    if not teaches:
        logger.info("The first parser branches the other way, so the grammars learn without it")
    return lean, teaches


def _sample(corpus: Corpus, size: int) -> Corpus:
    """Evenly spaced sentences, so that all stages and seeds share their encoder states."""
    size = min(size, len(corpus))
    return replace(corpus, sentences=tuple(corpus[k * len(corpus) // size] for k in range(size)))


def _claim(folder: Path, inputs: Mapping[str, Any]) -> None:
    """Record what the stages are made from, or check that it has not changed."""
    path = folder / FOLDER / "inputs.json"
    has_weights = any(each.name != checkpoint.SEEN for each in folder.rglob("*.safetensors"))
    if not (path.exists() and has_weights):
        if (folder / checkpoint.MANIFEST).exists():
            raise located(folder, None, "it already holds a model", "Give another --out")
        write_text(path, json.dumps({"format_version": FORMAT_VERSION, **inputs}, indent=1))
    earlier = read_json(path)
    check_version(path, earlier.get("format_version"), FORMAT_VERSION)
    if changed := [key for key in inputs if earlier.get(key) != inputs[key]]:
        cause = f"it holds an adaptation that differs in its {' and '.join(changed)}"
        raise located(folder, None, cause, "Repeat the first command, or give another --out")


def is_head_final(corpus: Corpus) -> bool:
    """Whether sentences end in far commoner words than they start with.

    Function words are the common ones, and stand on the side of the head (Gervain et al. 2008).
    """
    sentences = [[word.lower() for word in each.words] for each in corpus if each.words]
    counts = Counter(word for words in sentences for word in words)
    ratios = [math.log(counts[words[-1]] / counts[words[0]]) for words in sentences]
    return fmean(ratios) > _CLEARLY
