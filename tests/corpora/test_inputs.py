"""Small files of the kinds that people really have, each with its right value."""

import json
from pathlib import Path

import pytest

import analysis
import corpora

INPUTS = Path(__file__).parent / "inputs"


def rows(result):
    assert result.status == 0, result.err
    return json.loads(result.out)["rows"]


@pytest.mark.parametrize(
    ("file", "score", "sentences", "note"),
    [
        ("number-N-dot-N/pred.txt", 66.67, 3, "masked or respelt words: 2"),
        ("number-no-comma/pred.txt", 66.67, 3, "masked or respelt words: 1"),
        ("order-swapped/pred.txt", 66.67, 3, "in another order"),
        ("diora-jsonl/parse.jsonl", 66.67, 3, "signature"),
        ("vpcfg-json/pred.json", 66.67, 3, "signature"),
        ("failed-parse/pred.txt", 44.44, 3, "failed parses, which score 0"),
        ("untagged-labelled-pred/pred.txt", 100, 3, "signature"),
        ("ctb-pred/pred.txt", 100, 1, "punctuation tagged PU"),
    ],
)
def test_predictions(run, file, score, sentences, note):
    options = ("evaluate", "--gold", (INPUTS / file).with_name("gold.mrg"), "--pred", INPUTS / file)
    (row,) = rows(run(*options, "--format", "json"))
    assert (round(row["sentence_f1"], 2), row["sentences"]) == (score, sentences)
    assert note in run(*options).err


def test_a_changed_word_is_refused_whatever_its_label(run):
    folder = INPUTS / "dot-labels-mismatch"
    options = ("evaluate", "--gold", folder / "gold.mrg", "--pred", folder / "pred.txt")
    result = run(*options)
    assert result.status == 2
    assert "pred.txt, line 2: the words differ" in result.err
    assert "gold:      A goat ate my hat\n  predicted: a goat ate my cap" in result.err
    by_length = run(*options, "--align", "length", "--format", "json")
    assert round(rows(by_length)[0]["sentence_f1"], 2) == 66.67
    assert "by length alone" in by_length.err


@pytest.mark.parametrize("convention", ["paper", "no-root", "with-root", "evalb"])
@pytest.mark.parametrize(
    "files",
    [
        "s1-wrapper/gold.mrg s1-wrapper/s1.mrg",
        "s1-wrapper/s1.mrg s1-wrapper/gold.mrg",
        "accents/nfc.txt accents/nfd.txt",
        "accents/nfd.txt accents/nfc.txt",
    ],
)
def test_the_same_tree_written_otherwise(files, convention):
    gold, predicted = (INPUTS / name for name in files.split())
    assert analysis.evaluate(gold, predicted, convention=convention)["sentence_f1"].item() == 100


@pytest.mark.parametrize(
    ("file", "sentences", "tokens", "right_branching"),
    [
        ("ctb-punctuation/t.mrg", 1, 4, 100),
        ("sst-punctuation/t.txt", 1, 4, 100),
        ("spmrl-french/t.ptb", 1, 3, 0),
        ("id-node/t.psd", 2, 7, 83.33),
        ("ctb-sgml/chtb_9001.fid", 2, 6, 100),
        ("idn-style/t.mrg", 1, 3, 100),
        ("failed-parse-corpus/silver.mrg", 2, 10, 66.67),
        ("untagged-labelled-gold/t.mrg", 3, 15, 66.67),
        ("untagged-labelled/t.prd", 1, 6, 57.14),
    ],
)
def test_treebanks(run, file, sentences, tokens, right_branching):
    (row,) = rows(run("corpus", "stats", INPUTS / file, "--format", "json"))
    assert (row["sentences"], row["tokens"]) == (sentences, tokens)
    score = analysis.evaluate(INPUTS / file, baselines="right")["sentence_f1"].item()
    assert round(score, 2) == right_branching
    assert corpora.count_items(INPUTS / file).words.total() == tokens


@pytest.mark.parametrize(
    ("file", "words"),
    [
        ("treebanks/marks-share-a-tag.mrg", 21),
        ("treebanks/word-under-a-marks-tag.mrg", 16),
        ("treebanks/tags-like-id.mrg", 8),
        ("treebanks/starred-word.mrg", 8),
        ("treebanks/empty-leaf.mrg", 5),
        ("treebanks/trees-in-xml.xml", 7),
    ],
)
def test_only_what_is_certainly_no_word_is_dropped(file, words):
    found = [word for each in corpora.load(INPUTS / file) for word in each.words]
    assert (len(found), "," in found) == (words, False)


def test_conventions_late_in_a_file_and_function_tags_after_a_star():
    rows = analysis.evaluate(INPUTS / "treebanks/late-convention.mrg", baselines="right")
    assert rows["sentence_f1"][0] == 50
    corpus = corpora.load(INPUTS / "treebanks/star-labels.mrg")
    assert not any("*" in label for each in corpus for label, _, _ in each.tree.phrases)


INVALID = ["llm-unclosed.txt", "llm-prose.txt", "blank-line.txt", "corenlp-skipped.txt"]


@pytest.mark.parametrize(
    ("file", "options", "expected"),
    [
        ("tree-and-output.jsonl", "", "--pred-key"),
        ("tree-and-output.jsonl", "--pred-key output", {"sentence_f1": 0}),
        ("half-open.jsonl", "", "--span-ends"),
        ("half-open.jsonl", "--span-ends exclusive", {"sentence_f1": 25.26}),
        ("twins-pred.txt", "", "may be for"),
        ("nbsp-pred.mrg", "", {"sentence_f1": 100}),
        ("paren-pred.mrg", "", "-LRB-"),
        ("hyphen-pred.mrg", "", "--align characters"),
        ("hyphen-pred.mrg", "--align characters", {"sentence_f1": 100}),
        *(
            (name, "", {"sentence_f1": 100})
            for name in ("allennlp.jsonl", "hanlp.json", "corenlp.out")
        ),
        ("bllip-nbest.txt", "", "n-best list"),
        *((name, "", "--invalid") for name in INVALID),
        *(
            (n, "--invalid fail", {"corpus_f1": 77.78, "sentence_f1": 66.67, "invalid": 33.33})
            for n in INVALID
        ),
        *(
            (n, "--invalid skip", {"sentence_f1": 100, "sentences": 2, "invalid": 33.33})
            for n in INVALID
        ),
    ],
)
def test_other_tools_output(run, file, options, expected):
    folder = INPUTS / "predictions"
    gold = next(folder.glob(f"{file.partition('-')[0]}-gold.*"), folder / "gold.mrg")
    command = ("evaluate", "--gold", gold, "--pred", folder / file, *options.split())
    result = run(*command, "--format", "json")
    if isinstance(expected, str):
        assert (result.status, expected in result.err) == (2, True), result.err
    else:
        assert {key: round(rows(result)[0][key], 2) for key in expected} == expected
        assert (
            ":".join(options[2:].replace("-", "_").split()) in json.loads(result.out)["signature"]
        )
        assert ("invalid" in run(*command).out) == ("invalid" in options)


@pytest.mark.parametrize("name", ["odd-words.txt", "one-failed.txt"])
def test_a_vote_of_two_copies_is_that_file(run, write, name):
    text = (INPUTS / "predictions" / name).read_text()
    assert run("vote", "--pred", write("a.txt", text), "--pred", write("b.txt", text)).out == text


def test_a_failed_parse_in_a_corpus_is_counted(run):
    result = run("corpus", "stats", INPUTS / "failed-parse-corpus/silver.mrg")
    assert "sentences that the parser gave no tree: 1" in result.err


@pytest.mark.parametrize(
    "files", ["spmrl-french/t.ptb spmrl-french/u.ptb", "accents/nfc.txt accents/nfd.txt"]
)
def test_features_and_accents_leave_overlap_whole(files):
    table = analysis.overlap(*(INPUTS / name for name in files.split()))
    assert table["type_rate"].tolist() == [100] * 5


def test_a_table_with_lists_of_captions_and_splits():
    table = corpora.add_corpus("flickr", INPUTS / "csv-list/flickr_annotations.csv")
    assert table[["split", "sentences", "tokens"]].values.tolist() == [
        ["train", 2, 7],
        ["test", 2, 6],
    ]
    assert [each.image for each in corpora.load("flickr")] == ["b.jpg", "b.jpg"]


@pytest.mark.parametrize(
    ("file", "looks"),
    [
        ("conll-columns/t.conll", "columns"),
        ("discbracket/t.dbr", "discontinuous trees"),
        ("treebanks/slash-leaves.txt", "words with their tags attached"),
        ("treebanks/attributes.cgel", "attributes"),
    ],
)
def test_other_structures_are_named(run, file, looks):
    for spec in (INPUTS / file, (INPUTS / file).parent)[: 1 + ("treebanks" not in file)]:
        result = run("corpus", "stats", spec)
        assert (result.status, f"this looks like {looks}" in result.err) == (2, True), result.err


@pytest.mark.parametrize("name", ["prose.txt", "transcript.txt"])
def test_prose_that_resembles_trees_or_a_table(name):
    assert [each.tree for each in corpora.load(INPUTS / "prose" / name)] == [None] * 4


def test_a_vector_whose_key_is_a_space():
    found = corpora.read_vectors(INPUTS / "vector-blank-key/v.vec", ["cat", "dog"]).rows
    assert {word: row.tolist() for word, row in found.items()} == {
        "cat": [1, 2, 3],
        "dog": [7, 8, 9],
    }


@pytest.mark.parametrize("name", ["title", "deccomma", "total"])
def test_tables_give_what_the_clean_one_gives(run, name):
    clean, result = (
        run(
            "correlate",
            INPUTS / f"tables/{each}.csv",
            "--factor",
            "word_instance_rate",
            "--format",
            "json",
        )
        for each in ("clean", name)
    )
    assert rows(result) == rows(clean)
    assert ("is a total" in result.err) == (name == "total")
