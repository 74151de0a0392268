"""The array reader against a plain one, and scores that depend on no other sentence."""

import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import analysis
import corpora
from corpora import InputError, read_brackets, write_brackets
from tests.corpora import plain_reader
from tests.corpora.strategies import TOKENS, trees

PENN = corpora.Reading(language="penn-english", input_format="trees")
SINGLE = TOKENS.filter(lambda each: each.split() == [each] and "\\" not in each)
with_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@with_files
@given(st.lists(trees(tokens=SINGLE), min_size=1, max_size=4), st.sampled_from(["(", "\n ("]))
def test_it_reads_and_cleans_as_the_plain_reader_does(write, forest, opening):
    text = "\n\n".join(["(NN a)", *map(write_brackets, forest)]).replace(" (", opening)
    assert read_brackets(text, labelled=True) == plain_reader.read(text)
    cleaned = [each for each in map(plain_reader.clean, plain_reader.read(text)) if each.words]
    assert [each.tree for each in corpora.load(write("a.mrg", text), reading=PENN)] == cleaned


@pytest.mark.parametrize("pattern", ["mctb/forum*", "ptb-sample/*_001*", "coco/*/dev.txt"])
def test_on_real_trees(data, pattern):
    paths = sorted(data.glob(pattern))
    assert paths
    for path in paths:
        cleaned = map(plain_reader.clean, plain_reader.read(path.read_text(encoding="utf-8")))
        assert [each.tree for each in corpora.load(path)] == [t for t in cleaned if t.words]


# A tree in each of several treebanks' conventions, and other things that stand among trees.
LINES = [
    "( (S (NP-SBJ (DT a) (NN {})) (, ,) (VP (VBZ runs) (NP (-NONE- *)) (RB fast)) (. .)) )",
    "(TOP (S (NP (DT a) (NN {})) (PUNCT ,) (VP (VBZ naps) (RB now)) (PUNCT .)))",
    "(VROOT (S (NP (ART ein) (NN {})) (VVFIN kam) (ADV gern)) ($. .))",
    "(IP (NP (NN {}) (SP ,) (NN 茶)) (VP (VV 喝) (SP 吗)) (PU 。))",
    "( (IP-MAT (NP-SBJ *pro*) (VB {}) (NP (D a) (N b)) (PU .)) (ID 1_a))",
    "(S (NP a {}) (VP sat down) .)",
    "(S (NP (NNP New {}) (NN bus)) (VP (VBZ goes) (SYM *) (CD 0)))",
]
ODD = ["( ( a {} ) ( ran off ) )", "Chapter {}", "(S (NP (DT a) (NN {})", "(())", "# {}", ""]


@with_files
@given(st.integers(0, 10**9), st.booleans())
def test_reordering_splitting_and_joining_change_no_sentence(write, tmp_path, seed, with_odd):
    draw = random.Random(seed)
    forms = draw.choices(LINES, k=draw.randrange(3, 9)) + draw.sample(ODD, with_odd)
    lines = [form.format("w" + "abcdefghij"[n]) + "\n" for n, form in enumerate(forms)]

    def counts(*files):
        found = {}
        try:
            for number, part in enumerate(files):
                corpus = corpora.load(write(f"{number}.mrg", "".join(part)))
                right = [[(i, len(s.words)) for i in range(len(s.words) - 1)] for s in corpus]
                rows = analysis.sentence_scores(corpus, right)[["matched", "predicted", "gold"]]
                found |= zip((each.words for each in corpus), rows.values.tolist(), strict=True)
        except InputError:
            return None
        return found

    first = counts(lines)
    assert counts(draw.sample(lines, len(lines))) == first
    if not with_odd:
        assert len(first) == len(lines)
        assert counts(*([line] for line in lines)) == first


def test_a_word_in_brackets_of_its_own_changes_no_other_tree():
    untagged = "(S (NP a dog) (VP sat down))"
    assert read_brackets(f"(NP (NN (tea)))\n{untagged}")[1:] == read_brackets(untagged)


def test_a_second_convention_late_in_a_file(data, write):
    review, law = ((data / f"mctb/{name}.txt").read_text("utf-8") for name in ("review", "law"))
    retagged = law.replace("(, ,)", "(PUNCT ,)").replace("(. .)", "(PUNCT .)")
    scores = {
        round(analysis.evaluate(write("a.txt", text), baselines="right")["sentence_f1"][0], 9)
        for text in (review + law, review + retagged, retagged + review)
    }
    assert len(scores) == 1


def test_a_text_with_a_tree_in_it_is_refused_in_either_order(write):
    parts = ["Some plain words stand here.\n" * 1000, "(S (NP (DT a) (NN b)) (VB c))\n"]
    for text in ("".join(parts), "".join(reversed(parts))):
        with pytest.raises(InputError, match=r"1 trees among much other text.*--input-format"):
            corpora.load(write("a.txt", text))


TREE, OTHER = "(S (NP (DT a) (NN dog)) (VBZ runs))", "(S (DT a) (VP (NN dog) (VBZ runs)))"


@pytest.mark.parametrize(
    ("text", "key"),
    [
        (f"gold: {TREE}\nours: {OTHER}\n", "gold"),
        (f"{OTHER}\t{TREE}\n", "2"),
        (f'{{"first": "{OTHER}", "second": "{TREE}"}}\n', "second"),
    ],
)
def test_where_two_trees_could_be_meant_an_option_chooses(write, run, text, key):
    path, gold = write("a.txt", text), write("gold.txt", TREE)
    assert "--gold-key" in run("corpus", "export", path).err
    assert run("corpus", "export", path, "--gold-key", key).out == TREE + "\n"
    assert run("corpus", "add", "mine", path, "--gold-key", key).status == 0
    assert run("corpus", "export", "mine").out == TREE + "\n"
    chosen = analysis.evaluate(gold, path, reading=corpora.Reading(pred_key=key))
    assert (chosen["sentence_f1"][0], f"pred_key:{key}" in chosen.attrs["signature"]) == (100, True)


@pytest.mark.parametrize(
    "text",
    [
        f'{{"tree": "{TREE}", "prediction": null}}',
        f'{{"target": "{TREE}", "response": "I cannot parse this."}}',
        f'{{"reference": "{TREE}"}}',
        f"Gold: {TREE}\nPred: [S [NP a dog] runs]",
        f"{TREE}\t{OTHER}",
    ],
)
def test_the_gold_beside_failed_predictions_is_never_scored_in_their_place(write, text):
    with pytest.raises(InputError, match="--pred-key"):
        analysis.evaluate([TREE], write("a.txt", text), reading=corpora.Reading(invalid="fail"))


def test_a_line_that_repeats_the_one_before_costs_only_its_own_sentence():
    golds = [TREE.replace("dog", noun) for noun in ("dog", "cat", "hen")]
    row = analysis.evaluate(golds, [golds[0], *golds[::2]], reading=corpora.Reading(invalid="fail"))
    assert row["sentence_f1"][0] == pytest.approx(200 / 3)


def test_a_table_prints_where_the_locale_has_no_rule_to_draw(write):
    command = [Path(sys.executable).with_name("analysis"), "corpus", "stats", write("a.txt", TREE)]
    done = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert "─" in done.stdout.decode()


def test_trees_in_the_comments_of_a_column_file(write):
    columns = "1\ta\tDET\n2\tdog\tNOUN\n3\truns\tVERB\n\n"
    path = write("a.conllu", f"# text = a dog (mine) runs\n# constituency = {TREE}\n{columns}" * 2)
    assert [write_brackets(each.tree) for each in corpora.load(path)] == [TREE] * 2
