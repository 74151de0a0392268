"""A real Benepar model that is small enough to train in a test."""

import json
import random

import benepar
import nltk
import sentencepiece
import torch
from benepar import nkutil
from benepar.parse_chart import ChartParser
from transformers import T5Config

NOUNS, VERBS = ["dog", "man", "girl", "boy", "horse"], ["runs", "sits", "jumps"]


def caption(noun, verb, other):
    return (
        f"(TOP (S (NP (DT A) (NN {noun})) "
        f"(VP (VBZ {verb}) (PP (IN near) (NP (DT the) (NN {other})))) (. .)))"
    )


TREES = [caption(noun, verb, other) for noun in NOUNS for verb in VERBS for other in NOUNS]


class Example(benepar.InputSentence):
    tree = None

    def pos(self):
        return self.tree.pos()


def _example(brackets):
    tree = nltk.Tree.fromstring(brackets)
    # No space stands before or after the full stop.
    example = Example(tree.leaves(), [True] * (len(tree.leaves()) - 2) + [False, False])
    example.tree = tree
    return example


def build(folder):
    """Train on ``TREES``, and save the model as Benepar's releases are saved."""
    examples = [_example(tree) for tree in TREES]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(" ".join(example.words) for example in examples),
        model_prefix=str(folder / "spiece"),
        vocab_size=100,
        hard_vocab_limit=False,
        minloglevel=2,
        num_threads=1,
        pad_id=0,
        eos_id=1,
        unk_id=2,
        bos_id=-1,
    )
    settings = {"extra_ids": 0, "model_max_length": 512, "legacy": True}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    config = T5Config(100, d_model=32, d_kv=8, d_ff=32, num_layers=1, num_heads=2, dropout_rate=0)
    config.save_pretrained(folder)
    hparams = nkutil.HParams(
        **dict.fromkeys(("use_pretrained", "predict_tags", "force_root_constituent"), True),
        **dict.fromkeys(("use_chars_lstm", "use_encoder"), False),
        **dict.fromkeys(("d_model", "d_label_hidden", "d_tag_hidden"), 32),
        tag_loss_scale=5.0,
    )
    tags = {tag: index for index, tag in enumerate(["UNK", "DT", "NN", "VBZ", "IN", "."])}
    labels = {label: index for index, label in enumerate(["", "S", "NP", "VP", "PP"])}
    torch.manual_seed(0)
    parser = ChartParser(tags, labels, None, hparams, pretrained_model_path=str(folder))
    optimiser, draw = torch.optim.Adam(parser.parameters(), 0.01), random.Random(0)
    for _ in range(100):
        ((_, batch),) = parser.encode_and_collate_subbatches(draw.sample(examples, 8), 10_000)
        optimiser.zero_grad()
        parser.compute_loss(batch).backward()
        optimiser.step()
    parser.retokenizer.tokenizer.save_pretrained(folder)
    config.benepar = parser.config
    config.save_pretrained(folder)
    # As in the releases that are built on BERT.
    stale = {"pretrained_model.embeddings.position_ids": torch.zeros(1)}
    torch.save(parser.state_dict() | stale, folder / "benepar_model.bin")
