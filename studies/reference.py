"""Train the bundled parser ``reference``. Run it again to go on after a stop.

It needs the registered corpora masc and coco. It first writes three files of trees into --out:
train.txt, dev.txt from the genres that are held out, and home.txt from held-out documents of the
genres that it trains on.
"""

import argparse
import random
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import corpora
import parser
from analysis.logs import logging_to_stderr
from corpora import Phrase, Sentence, Tree
from corpora.support.atomic import write_text
from corpora.trees.language import PENN, PENN_LABELS, PENN_TAGS
from corpora.trees.spelling import is_mark
from parser.checkpoint import BUNDLED, WEIGHTS, read_tensors, write_tensors
from studies.bundle import publish

SETTINGS = Path(__file__).with_suffix(".toml")
#: The reference never trains on these genres, so that forecasts on them are forecasts on new text.
HELD_OUT = ("blog", "court-transcript", "essays", "fiction", "letters", "technical", "twitter")
#: Nor on these documents of the other genres, which show how it does on text like its own.
HOME = {
    "email": ("12176", "175841"),
    "face-to-face": ("ReidSandra",),
    "govt-docs": ("Postal_Rate_Comm-ReportToCongress2002WEB",),
    "jokes": ("jokes10",),
    "journal": ("Article247_3500", "ArticleIP_1059"),
    "movie-script": ("JurassicParkIV-INT", "JurassicParkIV-Scene_1"),
    "newspaper": ("NYTnewswire3", "NYTnewswire7"),
    "non-fiction": ("ch5",),
    "travel-guides": ("HistoryJerusalem", "IntroHongKong"),
}
#: The dev loss chooses an epoch whose learning rate is still high, so a short cycle follows.
ANNEALING = {"epochs": 2, "learning_rate": 1e-3, "dropout": 0.4}
CAPTIONS, DEV_SENTENCES = 4_000, 1_500
# MASC tags most round brackets as markup, which is otherwise removed.
_READING = corpora.Reading(empty_tags="-NONE-", punctuation_tags=(*PENN.punctuation, "CODE", "NFP"))
_TAGS = {"ADD": "NN", "AFX": "JJ", "PRO$": "PRP$"}
_WORDS_TAGS = {"to": "TO", "which": "WDT"}
_KNOWN_TAGS = PENN_TAGS - {"XX", "GW", "BES", "HVS"}
_KNOWN_LABELS = PENN_LABELS - {"EDITED", "META", "RM", "RS"}
_NO_PHRASE = Phrase("", -1, -1)

Marks = tuple[tuple[int, str], ...]


def with_whole_compounds(sentence: Sentence) -> Sentence:
    """MASC has three tokens where WSJ and Brown have one, such as long-term."""
    tree = sentence.tree
    hyphens = {at for at, tag in enumerate(tree.tags[1:-1], 1) if tag == "HYPH"}
    hyphens -= {gap - side for gap, _ in sentence.punctuation for side in (0, 1)}
    gaps = [gap for gap in range(len(tree.words) + 1) if not hyphens & {gap - 1, gap}]
    words, tags, modifiers = [], [], set()
    for start, end in pairwise(gaps):
        tag, following = tree.tags[end - 1], "".join(tree.tags[end : end + 1])
        if end - start > 1 and following.startswith(("NN", "JJ")):
            modifiers.add((start, end))
            tag = tag if tag.startswith("NNP") else "JJ"
        elif end - start > 1 and tree.tags[start] != "AFX":
            tag = {"IN": "NN", "RP": "NN", "VBN": "JJ", "VBG": "JJ"}.get(tag, tag)
        words.append("".join(tree.words[start:end]))
        tags.append(tag)
    phrases = [
        Phrase(label, gaps.index(start), gaps.index(end))
        for label, start, end in tree.phrases
        if start in gaps and end in gaps and (start, end) not in modifiers
    ]
    marks = tuple((gaps.index(gap), mark) for gap, mark in sentence.punctuation)
    tree = Tree(tuple(words), tuple(tags), tuple(phrases))
    return Sentence(sentence.id, tree.words, tree.tags, tree, punctuation=marks)


def is_later_bracket(tree: Tree, phrase: Phrase, parent: Phrase) -> bool:
    """Whether the Penn Treebank's first guidelines leave flat what MASC brackets here."""
    label, start, end = phrase
    if label in ("NML", "REF") or parent.label == "QP" or (label == "QP" and end - start == 1):
        return True
    if parent.start != start or parent.end == end:
        return False
    if (label, parent.label) == ("ADVP", "SBAR"):  # even if
        return end - start == 1
    after = [p.label for p in tree.phrases if p.start == end and p.end <= parent.end]
    if label != parent.label or not after:
        return False
    if label in ("ADJP", "ADVP"):  # proud of it, but not: prouder than her
        return tree.tags[end] in ("IN", "TO") and tree.words[end] not in ("than", "as")
    last = [p.label for p in tree.phrases if p.end == end and p.start > start]
    if last:  # a noun's modifiers are sisters: a house in town that she owns
        return label == "NP" and last[-1] == "PP" and after[-1] in ("PP", "SBAR", "VP")
    # And so are a noun and its clause: the chance to win, the fact that she won
    is_fact = after == ["SBAR"] and tree.words[end] == "that"
    return label == "NP" and (after[-1] == "S" or is_fact)


def with_parentheticals(phrases: list[Phrase], marks: Marks, words: int) -> list[Phrase]:
    """What stands in round brackets is a PRN, and the nouns before it are a phrase."""
    brackets = [each for each in marks if each[1] in ("(", ")")]
    for (start, opening), (end, closing) in pairwise(brackets):
        crosses = any(i < start < j < end or start < i < end < j for _, i, j in phrases)
        is_marked = {("PRN", start, end), ("LST", start, end)} & {*phrases}
        if opening + closing == "()" and 0 < end - start < words and not (crosses or is_marked):
            phrases.append(Phrase("PRN", start, end))
    phrases.sort(key=_closing)
    for _, start, end in [each for each in phrases if each.label == "PRN"]:
        parent = next((p for p in phrases if p.start < start and end <= p.end), _NO_PHRASE)
        is_flat = not any(parent.start <= p.start and p.end == start for p in phrases)
        if parent.label == "NP" and parent.end == end and is_flat:
            phrases.append(Phrase("NP", parent.start, start))
    return sorted(phrases, key=_closing)


def _closing(phrase: Phrase) -> tuple[int, int]:
    return phrase.end, -phrase.start


def in_penn_style(sentence: Sentence) -> Sentence:
    """Undo the later guidelines that MASC follows, where WSJ and Brown differ by a simple rule."""
    tree, marks = sentence.tree, tuple(each for each in sentence.punctuation if is_mark(each[1]))
    phrases = []
    for number, phrase in enumerate(tree.phrases):
        label, start, end = phrase
        above = (p for p in tree.phrases[number + 1 :] if p.start <= start and end <= p.end)
        parent = next(above, _NO_PHRASE)
        if not is_later_bracket(tree, phrase, parent):
            phrases.append(phrase)
        is_amount = (start, "$") in marks or tree.words[end - 1] == "%"
        is_modifier = parent.label == "NP" and end < parent.end and tree.tags[end][0] in "NJ"
        if label in ("NML", "QP") and is_amount and is_modifier:  # a $ 5 million loan
            phrases.append(Phrase("ADJP", start, end))
    pairs = zip(tree.words, tree.tags, strict=True)
    tags = tuple(_WORDS_TAGS.get(word.lower()) or _TAGS.get(tag, tag) for word, tag in pairs)
    words = tuple(word.replace("$$", "/") for word in tree.words)  # as MASC spells a slash
    tree = Tree(words, tags, tuple(with_parentheticals(phrases, marks, len(words))))
    return Sentence(sentence.id, words, tags, tree, punctuation=marks)


def part_of(sentence: Sentence) -> str:
    document = Path(sentence.id.partition("#")[0]).stem
    if document.startswith("wsj"):  # the WSJ is kept for testing
        return "left out"
    if sentence.genre in HELD_OUT:
        return "dev"
    return "home" if document in HOME.get(sentence.genre, ()) else "train"


def masc_sentences(part: str, generator: random.Random) -> Iterator[Sentence]:
    """Those in Penn's labels and tags. A fifth keep their hyphens apart, as newer treebanks do."""
    for sentence in corpora.load("masc:all", reading=_READING):
        if part_of(sentence) != part:
            continue
        if generator.random() < 0.8:
            sentence = with_whole_compounds(sentence)
        tree = (sentence := in_penn_style(sentence)).tree
        labels = {phrase.label for phrase in tree.phrases}
        if tree.has_root and labels <= _KNOWN_LABELS and {*tree.tags} <= _KNOWN_TAGS:
            yield sentence


def as_written(sentence: Sentence) -> Tree:
    return corpora.restore_punctuation(sentence.tree, sentence)


def as_typed(sentence: Sentence, generator: random.Random) -> Tree:
    """An eighth lose their punctuation, as parsers' files do, and half of those their capitals."""
    tree, chance = sentence.tree, generator.random()
    if chance < 1 / 16:
        return replace(tree, words=tuple(word.lower() for word in tree.words))
    return tree if chance < 1 / 8 else as_written(sentence)


def as_caption(sentence: Sentence) -> Sentence:
    """COCO's trees have lost the capital and the full stop that most captions have."""
    words = (sentence.words[0].capitalize(), *sentence.words[1:])
    tree = replace(sentence.tree, words=words)
    return Sentence(sentence.id, words, tree.tags, tree, punctuation=((len(words), "."),))


def write_trees(out: Path) -> None:
    generator = random.Random(0)
    train, dev, home = (list(masc_sentences(part, generator)) for part in ("train", "dev", "home"))
    train += map(as_caption, generator.sample(list(corpora.load("coco:train")), CAPTIONS))
    generator.shuffle(train)
    known = {each.words for each in train}
    parts = {
        "train": [as_typed(each, generator) for each in train],
        "dev": map(as_written, generator.sample(dev, DEV_SENTENCES)),
        "home": [as_written(each) for each in home if each.words not in known],
    }
    for name, trees in parts.items():
        write_text(out / f"{name}.txt", "".join(f"{tree}\n" for tree in trees))


def rebuild(out: Path) -> None:
    first, model, settings = out / "first", out / "model", parser.resolve_settings(config=SETTINGS)
    options = {"dev": out / "dev.txt", "teachers": ["gold"], "resume": True}
    parser.train(out / "train.txt", first, settings=settings, **options)
    settings = parser.resolve_settings(base=settings, overrides=ANNEALING)
    parser.train(out / "train.txt", model, settings=settings, init=first, seed=1, **options)
    publish(model, BUNDLED / "reference", "MASC + COCO")
    weights, facts = read_tensors(model / WEIGHTS)
    halved = {name: tensor.half() for name, tensor in weights.items()}
    write_tensors(BUNDLED / "reference" / WEIGHTS, halved, facts)


if __name__ == "__main__":
    reader = argparse.ArgumentParser("python -m studies.reference", description=__doc__)
    reader.add_argument("--out", type=Path, required=True)
    reader.add_argument("--trees-only", action="store_true", help="write the trees, and stop")
    options = reader.parse_args()
    with logging_to_stderr():
        write_trees(options.out)
        if not options.trees_only:
            rebuild(options.out)
