"""The table of docs/quick.md: the preset ``quick``, and that preset without each of its parts.

Needs the registered corpora flickr8k, coco, masc and wsj-sample. It goes on where it was stopped.
"""

import argparse
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import torch

import analysis
import corpora
import parser
from corpora import Corpus, Tree
from corpora.support.atomic import write_text
from parser import chart, checkpoint
from parser.inference import decoding
from parser.inference.punctuation import straddling
from parser.models.batches import group_by_length, inference_capacity, pad
from parser.models.lexicon import PretrainedLexicon
from parser.training.examples import encode, gather_text
from parser.training.priors import fit_prior
from reports import render_table

SEEDS = (0, 1, 2)


@dataclass(frozen=True)
class Variant:
    """``folder`` names the training run, which variants that differ only in parsing share."""

    folder: str
    seeds: tuple[int, ...] = (0,)
    model: str = "vc-pcfg"
    training: dict[str, Any] = field(default_factory=dict)
    parsing: dict[str, Any] = field(default_factory=dict)


VARIANTS = {
    "quick": Variant("quick", SEEDS),
    "no punctuation": Variant("quick", SEEDS, parsing={"punctuation_penalty": 0}),
    "no images": Variant("no-images", SEEDS, model="n-pcfg"),
    "images shuffled": Variant("shuffled", SEEDS, training={"shuffle_images": True}),
    "Viterbi, not MBR": Variant("quick", parsing={"decode": "viterbi"}),
    "no boundary prior": Variant("no-boundary", training={"boundary_prior": 0}),
    "no right bias": Variant("no-right-bias", training={"right_bias": 0}),
    "neither prior": Variant("no-priors", training={"boundary_prior": 0, "right_bias": 0}),
    "no centring": Variant("no-centring", training={"centre_costs": False}),
    "no weight averaging": Variant("no-averaging", training={"average_decay": 0}),
}
# Only the final model sees the test sets.
TESTED = ("quick", "no punctuation")


def _targets() -> dict[str, Corpus]:
    genres = [corpora.load(f"masc/{genre}") for genre in ("blog", "essays", "letters")]
    return {
        "COCO dev": corpora.load("coco:dev"),
        "MASC dev": Corpus("masc", tuple(each for genre in genres for each in genre)),
        "COCO test": corpora.load("coco:test"),
        "WSJ sample": corpora.load("wsj-sample"),
    }


def _predict(
    variant: Variant, seed: int, name: str, target: Corpus, options: argparse.Namespace
) -> Path:
    folder = options.out / f"{variant.folder}-{seed}"
    file = folder / "-".join([*name.split(), *variant.parsing, "trees.txt"])
    if not file.exists():
        model = parser.train(
            "flickr8k",
            folder,
            settings=parser.resolve_settings(variant.model, "quick", overrides=variant.training),
            vectors=options.vectors,
            features=options.features if variant.model == "vc-pcfg" else None,
            seed=seed,
            resume=True,
        )
        vocabulary = corpora.load_vocabulary("coco") if name.startswith("COCO") else None
        trees = model.parse(target, vocabulary=vocabulary, **variant.parsing)
        write_text(file, "".join(f"{corpora.write_brackets(tree)}\n" for tree in trees))
    return file


def _prior_alone(target: Corpus, options: argparse.Namespace) -> list[Tree]:
    """The best tree under the training priors and the punctuation penalty, with no grammar."""
    manifest = checkpoint.read_manifest(options.out / "quick-0")
    own = corpora.Vocabulary.from_sentences(target, 10**6).words
    found = corpora.read_vectors(options.vectors, [*manifest.vocabulary, *own])
    vocabulary = corpora.Vocabulary(tuple(dict.fromkeys([*manifest.vocabulary, *found.rows])))
    table = torch.zeros(len(vocabulary), found.width)
    for word, row in found.rows.items():
        table[vocabulary.index[word]] = torch.tensor(row)
    settings = manifest.settings
    examples, _ = encode(gather_text("flickr8k", [], None, settings), vocabulary, None, None)
    prior = fit_prior(examples, PretrainedLexicon(table, torch.ones(len(table)).bool()), settings)

    trees = [decoding.flat_tree(each.words) for each in target]
    lengths = [len(each.words) for each in target]
    longer = [index for index, n in enumerate(lengths) if n > 1]
    for group in group_by_length(longer, lengths, inference_capacity(torch.device("cpu"))):
        sentences = [target.sentences[index] for index in group]
        batch = pad([vocabulary.encode(each.words) for each in sentences])
        scores = prior.scores(batch) - settings.punctuation_penalty * straddling(sentences)
        labels = chart.best_bracketing(scores, batch.lengths).long() - 1
        for index, sentence, chosen in zip(group, sentences, labels.numpy(), strict=True):
            trees[index] = decoding.to_tree(sentence.words, chosen)
    return trees


def main() -> None:
    reader = argparse.ArgumentParser("python -m benchmarks.ablations", description=__doc__)
    for name in ("--vectors", "--features", "--out"):
        reader.add_argument(name, type=Path, required=True)
    options = reader.parse_args()
    columns = []
    for name, target in _targets().items():
        systems: dict[str, Any] = {
            label: [_predict(variant, seed, name, target, options) for seed in variant.seeds]
            for label, variant in VARIANTS.items()
            if name.endswith("dev") or label in TESTED
        }
        if name.endswith("dev"):
            systems["the priors alone"] = _prior_alone(target, options)
        scores = analysis.evaluate(target, systems, baselines="right")
        shuffled = analysis.perm(target, {"quick": systems["quick"]}).query("system == 'PERM'")
        column = pd.concat([scores, shuffled]).set_index("system")
        names = {"sentence_f1": name, "sentence_f1_sd": f"{name}_sd"}
        columns.append(column[list(names)].rename(columns=names))
    print(render_table(pd.concat(columns, axis=1).reset_index(), "markdown"))


if __name__ == "__main__":
    main()
