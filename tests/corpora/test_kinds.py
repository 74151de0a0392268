"""Kinds of files that were once misread: each is read right, or refused with its cause."""

import json
import re
from pathlib import Path

import pytest

import analysis
import corpora
from corpora import InputError, Reading

INPUTS = Path(__file__).parent / "inputs/reading"
GOLD = INPUTS / "gold.mrg"
TREES = GOLD.read_text().splitlines()
SENTENCES = ["The old kettle boiled on the stove", "A goat ate my hat", "We painted the long fence"]
LISTS = [json.loads(line) for line in (INPUTS / "labelled-lists.key").read_text().splitlines()]
SQUARE = (INPUTS / "square.txt").read_text().splitlines()


def right_branching(gold, **options):
    scores = analysis.evaluate(gold, baselines="right", reading=Reading(**options))
    return round(scores["corpus_f1"][0], 2)


def collins(predicted, **options):
    scores = analysis.evaluate(GOLD, predicted, convention="collins", reading=Reading(**options))
    return round(scores["corpus_f1"][0], 2)


def test_splits_by_section_and_by_ending(texts):
    assert texts(INPUTS / "section-names") == SENTENCES[2:]
    assert right_branching(INPUTS / "suffix-splits") == 80


@pytest.mark.parametrize(
    "names",
    [
        "02-21.10way.clean 22.auto.clean 23.auto.clean 24.auto.clean",
        "wsj_02-21.mrg wsj_22.mrg wsj_23.mrg brown.mrg",
        "WSJ.2-21 WSJ.22 WSJ.23",
        "sec02to21.txt sec22.txt sec23.txt",
        "ptb-wsj-05.mrg ptb-wsj-22.mrg ptb-wsj-23.mrg ptb-wsj-00.mrg",
        "data/02_21.trees data/22.trees data/23.trees",
        "train_02-21.LDC99T42 dev_22.LDC99T42 test_23.LDC99T42",
        "ctb.TRAIN ctb.valid ctb.test extra.mrg",
        "02-21/a.mrg 22/a.mrg 23/a.mrg",
        "f2-21.mrg f22.mrg f23.mrg",
        "a.training a.development a.testing",
        "trainset.txt devset.txt testset.txt",
        "ptb.trn ptb.dev ptb.tst",
        "wsj.clean.train wsj.clean.val wsj.clean.test",
    ],
)
def test_names_of_splits(write, tmp_path, texts, names):
    for name, tree in zip(names.split(), TREES * 2, strict=False):
        write(f"folder/{name}", tree)
    found = [texts(f"{tmp_path}/folder:{split}") for split in ("train", "dev", "test")]
    assert found == [[each] for each in SENTENCES]


def test_numbers_that_may_be_chapters_name_no_split(write, tmp_path, texts):
    for number, tree in zip((21, 22, 23), TREES, strict=True):
        write(f"book/{number}.mrg", tree)
    assert texts(tmp_path / "book") == SENTENCES
    (tmp_path / "book/21.mrg").unlink()
    assert texts(tmp_path / "book") == SENTENCES[2:]


def test_two_files_of_one_section_are_refused(write, tmp_path):
    for name in ("02-21.clean", "23.auto.clean", "23.gold.clean"):
        write(f"folder/{name}", TREES[0])
    with pytest.raises(InputError, match="second copy of"):
        corpora.load(tmp_path / "folder")


def test_endings_give_genres_their_splits(write, tmp_path):
    for name in ("law.train", "law.test", "news.train", "news.test"):
        write(f"folder/{name}", TREES[0])
    found = [(each.genre, each.split) for each in corpora.load(tmp_path / "folder")]
    assert found == [("law", "test"), ("news", "test")]


@pytest.mark.parametrize(
    "text",
    [
        (INPUTS / "labelled-lists.key").read_text(),
        json.dumps(LISTS),
        json.dumps(LISTS, indent=1),
        "\n".join(map(repr, LISTS)),
        "\n".join(json.dumps({"id": 1, "parse": ["TOP", each]}) for each in LISTS),
        "\n".join([json.dumps(LISTS[0]), *map(json.dumps, TREES[1:])]),
        "\n".join(SQUARE),
        "\n".join(SQUARE).replace(" ]", "]").replace(" [VP", "\n  [VP"),
        "\n".join(f"Tree {n}: {each}" for n, each in enumerate(SQUARE)),
        "\n".join([TREES[0], "Here it is:", SQUARE[1], TREES[2]]),
        "\n".join(json.dumps({"tree": each}) for each in SQUARE),
        (INPUTS / "viterbi.txt").read_text(),
        "\n".join(f"{each} (logprob: -41.5)" for each in TREES),
        "\n".join(f"(0.25) {each}" for each in TREES),
        "\n".join(f"{each}\n(p=1e-09)" for each in TREES),
        "\n".join(f"{each} [p=0.5]" for each in TREES),
        "\n".join([TREES[0], TREES[1].replace(" (VP", "\n  (VP") + " (p=0.1)", TREES[2]]),
    ],
    ids=lambda text: text[:12] + text[-12:],
)
def test_the_same_trees_in_another_notation(write, text):
    path = write("trees.txt", text)
    assert [each.tree for each in corpora.load(path)] == [each.tree for each in corpora.load(GOLD)]
    assert (right_branching(path), collins(path), collins(path, invalid="fail")) == (70, 100, 100)


def test_square_brackets_in_a_list_and_around_round_ones(write, texts):
    assert collins(SQUARE) == 100
    assert texts(write("a.txt", "[S [NP [NN f(x)]] [VP [VBZ grows]]]")) == ["f(x) grows"]
    with pytest.raises(InputError, match="line 2: the tree that starts here is never closed"):
        corpora.load(write("a.txt", "\n".join([SQUARE[0], SQUARE[1][:-1], SQUARE[2]])))


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        (json.dumps(LISTS[1]), SENTENCES[1]),
        ('["S", ["NP", "a", "dog"], ["VP", "runs", "off"]]', "a dog runs off"),
        ('["s", ["np", ["d", "a"], ["n", "f(x)"]], ["v", "runs"]]', "a f(x) runs"),
        ('["NP", ["NN", "tea"]]', "tea"),
        ('["A", ["red", "bus"]]\n["I", ["ran", "off"]]', "A red bus"),
        ('["saw", ["the", "dog"], ["at", "home"]]\n[["a", "dog"], "ran"]', "saw the dog at home"),
    ],
)
def test_lists_have_labels_or_not(write, texts, text, sentence):
    assert texts(write("a.json", text))[0] == sentence


def test_labels_in_lists_of_another_shape_are_refused(write):
    tree = ["S", [["NP", [["DT", "The"], ["NN", "dog"]]], ["VP", [["VBD", "ran"]]]]]
    with pytest.raises(InputError, match="would be read as words"):
        corpora.load(write("a.json", json.dumps(tree)))


def closing_labels(form):
    """The first tree, with its tags, and with each bracket's label at its end as well."""
    opened, parts = [], []
    for part in re.findall(r"\([^ ]+|\)|[^()]+", TREES[0]):
        if part.startswith("("):
            opened.append(part[1:])
        parts.append(form.format(opened.pop()) if part == ")" else part)
    return "".join(parts)


@pytest.mark.parametrize("clean", [0, 40])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *(
            ((INPUTS / name).read_text(), cause)
            for name, cause in {
                "label-before-close.txt": "labels such as NP and PP would be read as words",
                "label-after-close.txt": "labels such as NP and PP would be read as words",
                "lemmas.mrg": "words beside their lemmas",
                "spelt-marks.mrg": "--punctuation-tags 'yyDOT yyCM",
                "vlsp-marks.mrg": "'LBKT' looks like punctuation",
                "comment-phrase.mrg": "--metadata-labels",
            }.items()
        ),
        *((closing_labels(form), "labels such as|no tags") for form in (" {})", "){}", ")_{}")),
        ("(S (NP a dog /NP) (VP runs /VP) /S)", "labels such as /NP"),
        ("(s (np the dog np) (vp ran vp) s)", "ends with its label|no labels"),
        ("(S (N he) (PUNCT ELLIPSIS) (V ran))", "--punctuation-tags '?PUNCT"),
        ("(NT-1 (NT-2 a dog NT-2) runs NT-1)", "labels such as NT-2"),
        ("(SENT (GN le chat )GN (VN dort )VN )SENT", "labels such as GN"),
        ("(S (NP (DT The the) (NNS dogs dog)) (VP (VBD ran run)))", "beside their lemmas"),
        ("(sentence (sn (d Los el) (n niños niño)) (v juegan jugar))", "lemmas|no labels"),
        (
            "('S', ('NP', ('DT', 'a'), ('NN', 'dog')), ('VP', ('VB', 'ran'), ('RP', 'off')))",
            "tuples",
        ),
        ("(S (NP (N he)) (COMMA COMMA) (VP (V ran)) (PERIOD PERIOD))", "'COMMA PERIOD"),
        ("(S (NP (N he)) (VP (V ran)) (PUNC yyQM))", "--punctuation-tags '?PUNC"),
        ("(S (NP (N he)) (PU *COMMA*) (VP (V ran)))", "--punctuation-tags '?PU"),
        ("(S (N sách) (CH LBKT) (A mới) (CH RBKT))", "--punctuation-tags '?CH"),
        ("(ROOT (TOPIC (N hon)) (COMMENT (ADV totemo) (A ii)))", "--metadata-labels"),
        ("(S (TOPIC kono hon) wa mo ne (COMMENT totemo ii))", "--metadata-labels"),
        ("(S (TOPIC (N hon)) (COMMENT ii))", "--metadata-labels"),
        ("(S (NP (N he)) (ID (V kicked) (N it)) (ADV too))", "--metadata-labels"),
    ],
)
def test_labels_and_marks_never_become_words(write, text, cause, clean):
    path = write("a.txt", "\n".join([*TREES * clean, text]))
    with pytest.raises(InputError, match=rf"a\.txt, line \d+: .*({cause})"):
        corpora.load(path)


@pytest.mark.parametrize("mark", ["(FIN FIN)", "(PONCT point)", "(Fp PUNTO)", "(E </s>)"])
def test_one_mark_that_ends_most_sentences(write, mark):
    path = write("a.txt", "\n".join(TREES * 4).replace("(. .)", mark))
    with pytest.raises(InputError, match="--punctuation-tags"):
        corpora.load(path)
    assert right_branching(path, punctuation_tags=mark[1:].split()[0]) == 70


def test_the_refusal_lists_the_ordinary_marks_too(write):
    with pytest.raises(InputError, match="--punctuation-tags 'STOP ,'"):
        corpora.load(write("a.txt", "(S (N he) (, ,) (V ran) (STOP yyDOT))"))


@pytest.mark.parametrize(
    "flat",
    [
        "( (Not_in_Grammar (Not_in_Grammar {})))",
        "( (noparse (xx {})))",
        "( (failed (tag {})))",
        "( (NOPARSE (XX {})))",
    ],
)
def test_a_flat_tree_for_a_sentence_that_the_grammar_lacks(write, texts, flat):
    inputs = INPUTS.parents[2] / "analysis/inputs"
    lines = (inputs / "fallback.pred").read_text().splitlines()
    tag = flat.split()[2]
    lines[1] = flat.format(f") {tag} ".join(SENTENCES[1].split()))
    path = write("a.txt", "\n".join(lines))
    scores = analysis.evaluate(inputs / "fallback.gold", path, convention="collins")
    assert round(scores["corpus_f1"][0], 2) == 82.76  # as EVALB
    assert texts(path) == SENTENCES


def test_the_options_that_a_refusal_names_settle_it(texts):
    assert right_branching(INPUTS / "spelt-marks.mrg", punctuation_tags="yyDOT yyCM") == 72.73
    for name, options in {
        "vlsp-marks.mrg": {"punctuation_tags": "PUNCT"},
        "comment-phrase.mrg": {"metadata_labels": ""},
    }.items():
        assert len(texts(INPUTS / name, reading=Reading(**options))[0].split()) == 5


@pytest.mark.parametrize(
    "tree",
    [
        "(S (NP (DT An) (NN NP)) (VP (VBZ precedes) (NP (DT a) (NN VP))))",
        "(S (NP (DT The) (NN comma)) (VP (VBZ is) (RB *NOT*) (NP (DT a) (NN period))))",
        "(S (NP (H H) (NN ILD)) (VP (TO TO) (VB GO)))",
        "(S (NP X) (VP beats X))",
    ],
)
def test_words_that_only_resemble_labels_or_marks(write, texts, tree):
    assert texts(write("a.txt", tree)) == [" ".join(re.sub(r"\(\S+|\)", "", tree).split())]


def test_traces_in_other_spellings(write, texts):
    assert texts(INPUTS / "childes.parsed") == [
        "what did the puppy find",
        "that is the sock we lost",
    ]
    traces = ["(-NONE-A-PASS- *-1)", "(IN *null*)", "(PRP *PRO*)", "(NN *T*-2)", "(NP *T*12)"]
    traces += ["(NN *ICH*3)"]
    text = "\n".join(f"(S (NP (PRP We)) (VP (VBD left) (NP {each})))" for each in traces)
    assert texts(write("a.txt", text)) == ["We left"] * len(traces)
    assert corpora.read_predictions(write("a.txt", text), corpora.load(["We left"] * len(traces)))


CAPTIONS = {
    "0.jpg": ["A heron stands in a pond.", "A grey bird waits in water."],
    "1.jpg": ["Two boys push a cart.", "A cart rolls down a lane."],
}
PAIRS = [(image, caption) for image, captions in CAPTIONS.items() for caption in captions]


def table(form):
    return "image;caption\n" + "".join(f"{k};{form.format(*v)}\n" for k, v in CAPTIONS.items())


@pytest.mark.parametrize(
    "text",
    [
        (INPUTS / "caption-rows.json").read_text(),
        (INPUTS / "array-cells.csv").read_text(),
        json.dumps([{"caption": c, "image": i, "image_id": "x_1"} for i, c in PAIRS], indent=2),
        "\n".join(json.dumps({"file_name": i, "text": c}) for i, c in PAIRS),
        "\n".join(
            json.dumps({"image": {"bytes": None, "path": i}, "caption": c}) for i, c in PAIRS
        ),
        json.dumps([{"image_id": int(i[0]), "caption": c} for i, c in PAIRS]),
        json.dumps(
            [{"filepath": "val", "filename": i, "sentences": c} for i, c in CAPTIONS.items()]
        ),
        table("\"['{}'\n '{}']\""),
        table("['{}' \"{}\"]"),
        table("('{}', '{}')"),
        table("array(['{}', '{}'], dtype=object)"),
        table("[np.str_('{}'), np.str_('{}')]"),
    ],
    ids=lambda text: text[:30],
)
def test_rows_of_captions(write, text):
    corpus = corpora.load(write("captions.txt", text))
    found = [(Path(each.image).stem, " ".join(each.words) + ".") for each in corpus]
    assert found == [(image[0], caption) for image, caption in PAIRS]


def test_rows_of_captions_keep_their_splits(write, texts):
    rows = [{"image": f"{n}.jpg", "caption": n, "split": n} for n in ("train", "val", "test")]
    assert texts(f"{write('a.json', json.dumps(rows))}:dev") == ["val"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table("['{}' ... '{}']"), "line 2: the list of captions"),
        (table("[{}, {}]"), "line 2: the list of captions"),
        (table("[{{'raw': '{}'}}, {{'raw': '{}'}}]"), "line 2: the list of captions"),
        ('[{"image": "0.jpg", "caption": "a"}, {"image": "1.jpg"}]', "row 2: it has no image and"),
        ('{"image": ["0.jpg"], "caption": ["a"]}', "row 1: it has no image and caption"),
    ],
)
def test_rows_that_hold_something_else(write, text, cause):
    with pytest.raises(InputError, match=cause):
        corpora.load(write("captions.txt", text))
