"""However a treebank and its predictions are written, the scores are the same."""

import json
import random
import re
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import analysis
import corpora
from corpora import InputError, Phrase, Tree, write_brackets

WORDS = {
    "latin": ["The", "dog", "Café", "runs", "(x)", "and/or", "l'eau"],
    "cyrillic": ["Кот", "спит", "на", "ёлке", "дом", "кит"],
    "han": ["我", "喜欢", "热", "茶", "他", "书"],
    "devanagari": ["कि", "की", "को", "का", "के", "कु"],
}
NUMBERS = ["1,200", "3.5", "1990s", "7"]
RESPELLINGS = [
    str.lower,
    str.upper,
    lambda word: re.sub(r"\d+", "N", word),
    lambda word: re.sub(r"\d[\d,.]*", "N", word),
    lambda word: re.sub(r"(?<=\d),", "", word),
    lambda word: word.replace("/", "\\/").replace("'", "’").replace("é", "e\u0301"),
    lambda word: word.replace("(", "-lrb-").replace(")", "-rrb-"),
    lambda word: "<unk>" if len(word) == 3 and word.isalpha() else word,
]
# The tags of words and of punctuation, and what follows a label.
TAGSETS = [("NN", ".", ""), ("NC", "PONCT", "-SUJ"), ("N##num=s##", "$.", ""), ("2", "2", "")]


def random_tree(draw, words, labels):
    def phrases(start, end):
        if end - start > 1:
            cut = draw.randrange(start + 1, end)
            yield from (*phrases(start, cut), *phrases(cut, end))
            if end - start == len(words) or draw.random() < 0.8:
                yield Phrase(draw.choice(labels), start, end)

    return Tree(tuple(words), ("T",) * len(words), tuple(phrases(0, len(words))))


def written(tree, tagset, wrapper, stop):
    tag, mark, suffix = tagset
    phrases = tuple(each._replace(label=each.label + suffix) for each in tree.phrases)
    text = write_brackets(Tree(tree.words, (tag,) * len(tree.words), phrases))
    text = f"{text[:-1]} ({mark} {stop}))" if stop else text
    return text if wrapper is None else f"({wrapper} {text})"


def nested(tree):
    nodes = list(tree.words)
    for _, start, end in tree.phrases:
        children = [each for each in nodes[start:end] if each]
        nodes[start:end] = [children, *[None] * (end - start - 1)]
    return json.dumps({"tree": nodes[0]})


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 10**9), st.sampled_from(list(WORDS)), st.sampled_from(TAGSETS))
def test_respelt_reordered_rewrapped_and_retagged(write, seed, script, tagset):
    draw = random.Random(seed)
    # The sentences differ in length, so that even under <unk> there is one way to pair them.
    sentences = [
        draw.choices(WORDS[script] * 2 + NUMBERS, k=n) for n in draw.sample(range(3, 12), 6)
    ]
    gold = [random_tree(draw, words, ["NP", "VP", "S"]) for words in sentences]
    predicted = [random_tree(draw, words, ["X"]) for words in sentences]
    convention = draw.choice(["paper", "no-root", "with-root", "evalb"])

    def scores(gold_lines, predicted_lines):
        files = write("gold.txt", "\n".join(gold_lines)), write("p.txt", "\n".join(predicted_lines))
        frame = analysis.evaluate(*files, convention=convention)
        return frame[["corpus_f1", "sentence_f1", "crossing", "sentences"]].values.tolist()

    expected = scores(*([written(t, TAGSETS[0], None, "") for t in ts] for ts in (gold, predicted)))
    wrappers = [None, "", "TOP", "S1", "VROOT", "Satz"]
    wrapper, other_wrapper, stop = (
        draw.choice(wrappers),
        draw.choice(wrappers),
        draw.choice(["", "。"]),
    )
    gold_lines = [written(tree, tagset, wrapper, "。") for tree in gold]
    other_tags = draw.choice([*TAGSETS, (".", ".", "")])
    write_tree = draw.choice([nested, lambda tree: written(tree, other_tags, other_wrapper, stop)])
    respell = draw.choice(RESPELLINGS)
    predicted = [replace(tree, words=tuple(map(respell, tree.words))) for tree in predicted]
    draw.shuffle(predicted)
    assert scores(gold_lines, map(write_tree, predicted)) == expected

    words = list(predicted[0].words)
    at = draw.randrange(len(words))
    (original,) = (each[at] for each in sentences if len(each) == len(words))
    words[at] = draw.choice([each for each in (*WORDS[script], "8") if each != original])
    predicted[0] = replace(predicted[0], words=tuple(words))
    with pytest.raises(InputError, match="the words differ"):
        scores(gold_lines, map(write_tree, predicted))


def test_real_trees_shuffled_and_masked(data, write):
    gold = corpora.load(data / "mctb" / "review.txt")
    gold = replace(
        gold, sentences=tuple({" ".join(each.words).lower(): each for each in gold}.values())[:400]
    )
    masked = [
        replace(each.tree, words=tuple(re.sub(r"\d+", "N", word.lower()) for word in each.words))
        for each in gold
    ]
    random.Random(0).shuffle(masked)
    trees = corpora.read_predictions(write("p.txt", "\n".join(map(write_brackets, masked))), gold)
    assert trees == [each.tree for each in gold]
