import json
import random

import pytest

import analysis
import corpora
from corpora import InputError

GOLD = """\
( (S (NP (CD 1,200) (NN %)) (, ,) (VP (VBD rose) (NP (-NONE- *)) (RB Fast)) (. .)) )
(INTJ (UH Hi) (. !))
(X (: ...))
(NP ($ US$) (CD 5) (NNS :--RRB-) (POS ') ('' '))
"""
SPANS = [{(0, 2), (2, 4), (0, 4)}, set(), {(0, 3)}]


@pytest.fixture
def gold(write):
    return corpora.load(write("gold.mrg", GOLD))


def cpcfg(words, spans):
    return json.dumps([words, [], [], [], spans, "ignored"]) + "\n"


@pytest.mark.parametrize(
    "predicted",
    [
        GOLD,
        "(NT-1 (NT-2 (T-1 N) (T-2 %)) (NT-3 (T-1 <unk>) (T-4 fast)))\n"
        "(NT-1 (T-1 N) (T-1 :--rrb-) (T-2 '))",
        "( ( 1,200 % ) , ( rose Fast ) . )\n( Hi ! )\n( ... )\n( US$ 5 :--RRB- ' ' )",
        "( ( N % ) ( <unk> ( <unk> fast ) ) <unk> )\n\n( <unk> N <unk> ' ' )",
        "((N %) (rose fast))\n(hi)\n(N :--RRB- ')",
        "(TOP (S (X (A N) (A %)) (X (A rose) (A fast))))\n(TOP (A hi))\n(X (A 5) (A <unk>) (A '))",
        cpcfg(["N", "%", "rose", "fast"], [[0, 1], [2, 3], [0, 3]]) + cpcfg("N :-) '", [[0, 2]]),
    ],
)
def test_other_parsers_output(write, gold, predicted):
    trees = corpora.read_predictions(write("pred.txt", predicted), gold)
    assert [tree.words for tree in trees] == [sentence.words for sentence in gold]
    assert [{p[1:] for p in tree.phrases if p.end - p.start > 1} for tree in trees] == SPANS


def test_labels_stay_whole(write):
    gold = corpora.load(write("gold.txt", "a dog"))
    (tree,) = corpora.read_predictions(write("pred.txt", "(NT-3 (T-5 a) (T-6 dog))"), gold)
    assert corpora.write_brackets(tree) == "(NT-3 (T-5 a) (T-6 dog))"


def test_the_gold_words_decide_whether_trees_have_labels(write):
    gold = corpora.load(write("gold.txt", "a red bus"))
    (tree,) = corpora.read_predictions(write("pred.txt", "(a (red bus))"), gold)
    assert [phrase[1:] for phrase in tree.phrases] == [(1, 3), (0, 3)]


FIRST, LAST = "( N % rose fast )\n", "( N :--RRB- ' )\n"


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        ("( N % fell fast )\n" + LAST, "gold:      1,200 % rose Fast\n  predicted: N % fell fast"),
        ("( N rose fast )\n" + LAST, "line 1: the words differ from sentence 1"),
        ("( 7 % rose fast )\n" + LAST, "line 1: the words differ from sentence 1"),
        (FIRST + "( bye )\n" + LAST, "line 2: the words differ from sentence 2"),
        (FIRST + "( a b c )\n", "line 2: the words differ from sentence 3"),
        (FIRST, "it has trees for 1 of the 3 sentences"),
        (FIRST + LAST + FIRST, "line 3: this is one tree too many"),
        ("\n", "the file is empty"),
    ],
)
def test_mismatches_stop(write, gold, predicted, message):
    with pytest.raises(InputError, match=message):
        corpora.read_predictions(write("pred.txt", predicted), gold)


def test_real_gold_files_are_their_own_predictions(data):
    for path in (data / "mctb" / "forum.txt", *sorted((data / "masc" / "twitter").iterdir())):
        gold = corpora.load(path)
        for tree, sentence in zip(corpora.read_predictions(path, gold), gold, strict=True):
            assert [p[1:] for p in tree.phrases] == [p[1:] for p in sentence.tree.phrases]


def test_real_vgnsl_output(data, write):
    lines = (data / "coco" / "trees" / "test.txt").read_text().splitlines()[:20]
    gold = corpora.load(write("gold.txt", "\n".join(lines)))
    trees = corpora.read_predictions(data / "formats" / "vgnsl-unlabelled.txt", gold)
    assert [tree.words for tree in trees] == [sentence.words for sentence in gold]


def spans(write, gold, predicted, **options):
    gold = corpora.load(write("gold.txt", gold), format=None if "(" in gold else "tokens")
    trees = corpora.read_predictions(write("pred.txt", predicted), gold, **options)
    assert [tree.words for tree in trees] == [sentence.words for sentence in gold]
    return [[p[1:] for p in tree.phrases if p.end - p.start > 1] for tree in trees]


@pytest.mark.parametrize(
    "predicted",
    [
        "( ( a UNK-LC-s ) ( [UNK] 00.0 ) )",
        "( ( a @@UNKNOWN@@ ) ( -LCB- <num> ) )",
        "(S1 (X (X a b&amp;c) (X -lcb- n.n)))",
        '[["a", "b&c"], ["{", "N"]]',
        "[['a', 'unk'], ['{', '0.0']]",
        '"( ( a b&c ) ( { N ) )"\n',
        "id 7\t( ( a b&c ) ( { N ) )\t-3.5",
        "( <s> ( a b&c ) ( { N <eos> ) )",
        '{"tree": "(S a (X b&c { 1))", "pred_parse": "( ( a b&c ) ( { 0 ) )"}',
        '{"tree": ["a", ["b&c", "{", "N"]], "binary_tree": [["a", "b&c"], ["{", "N"]]}',
        "{'word': ['a', 'b&c', '{', 'N'], 'pred_tree': [(0, 2), (2, 4), (0, 4)]}",
        '# parsed\n[\n{"tree": [["a", "b&c"], [" {", "N"]]}\n]',
        '{"example_id": 0, "sent1_tree": "( ( a b&c ) ( { 12.5 ) )"}',
        '[["a", "b&c", "{", "N"], [[0, 3]], [["S"]], [[0, 0, 9], [0, 1, 5], [2, 3, 5], [0, 3, 1]]]',
    ],
)
def test_other_spellings_and_files(write, predicted):
    assert spans(write, "a b&c { 12.5", predicted) == [[(0, 2), (2, 4), (0, 4)]]


@pytest.mark.parametrize(
    "predicted",
    [
        "hi\n(((a 69-point) b) c)",
        "0\t(X hi)\n1\t(X (X (X (X a) (X N)) (X b)) (X c))",
        "'hi'\n[[['a', 'N-point'], 'b'], 'c']",
        '["hi", [[["a", "<num>"], "b"], "c"]]',
    ],
)
def test_lone_words_and_whole_files_as_lists(write, predicted):
    assert spans(write, "hi\na 69-point b c", predicted) == [[], [(0, 2), (0, 3), (0, 4)]]


def test_a_line_with_two_trees_is_refused(write):
    with pytest.raises(InputError, match="--pred-key"):
        spans(write, "a b c", "7\t( a ( b c ) )\t( ( a b ) c )")


def test_under_a_length_limit_only_the_short_sentences_need_trees(write):
    gold = write("gold.txt", "(S (D a) (N b) (V c) (R d))\n(N hi)\n(S (NP (D e) (N f)) (V g))")
    short = write("pred.txt", "( hi )\n( ( e f ) g )")
    assert analysis.evaluate(gold, short, max_length=3)["sentence_f1"].item() == 100
    with pytest.raises(InputError, match="no tree for 'a b c d'"):
        analysis.evaluate(gold, short, max_length=4)


@pytest.mark.parametrize("word", ["unknown", "125", "12.6", "it's", "N"])
def test_what_is_another_word(write, word):
    gold = "its 12.5" if word in ("it's", "N") else "12.5 its"
    with pytest.raises(InputError, match="the words differ"):
        spans(write, gold, f"( {word} {gold.split()[1]} )")


def test_a_stray_mark_may_be_missing_or_extra(write):
    notes = []
    found = spans(
        write, "the dogs ' bowl '\nsee it", "(((the dogs) bowl))\n(see (' it))", notes=notes
    )
    assert found == [[(0, 2), (0, 5)], [(0, 2)]]
    assert notes[0].endswith("sentences that lack a mark which the gold counts as a word: 1.")


def test_a_word_with_a_space_may_come_in_parts(write):
    gold = "(S (NNP New York) (VBZ never) (VBZ sleeps))"
    assert spans(write, gold, "( ( New York ) ( never sleeps ) )") == [[(1, 3), (0, 3)]]


@pytest.mark.parametrize("failure", ["(())", "()", "(TOP)", "(ROOT ())"])
@pytest.mark.parametrize("lines", ["{0}\n{1}", "{1}\n{0}", "(X hi)\n{0}\n{1}"])
def test_failed_parses_have_no_phrases(write, failure, lines):
    predicted = lines.format(failure, "(X (X d) (X e) (X f))")
    assert spans(write, "hi\na b c\nd e f", predicted) == [[], [], [(0, 3)]]


def test_copies_of_a_sentence_are_told_apart_by_their_spelling_or_their_place(write):
    left, right, other = "(S (X (N a) (N b)) (N c))", "(S (N A) (X (N b) (N c)))", "(S (N x) (N y))"
    gold, expected = "\n".join([left, right, other]), [[(0, 2), (0, 3)], [(1, 3), (0, 3)], [(0, 2)]]
    assert spans(write, gold, "\n".join([other, right, left])) == expected
    assert spans(write, gold.lower(), "\n".join([left, other, right]).lower()) == expected
    assert spans(write, gold.lower(), "\n".join([other, right, left]).lower()) == expected
    flat = "(S (N a) (N b) (N c))"
    with pytest.raises(InputError, match=r"may be for 'a b c' \(gold.txt#1\) or 'a b c'"):
        spans(write, gold.lower(), "\n".join([other, right, flat]).lower())


def test_trees_that_could_change_places_are_refused_out_of_order(write):
    gold = "(S (NP (D a) (N cat)) (V naps))\n(S (D a) (VP (N dog) (V naps)))\n(S (N x) (V y))"
    masked = "( ( a <unk> ) naps )\n( a ( <unk> naps ) )\n"
    assert spans(write, gold, masked + "( x y )")[1] == [(1, 3), (0, 3)]
    with pytest.raises(InputError, match=r"may be for 'a cat naps' .* or 'a dog naps'"):
        spans(write, gold, "( x y )\n" + masked)


def test_a_sentence_twice_does_not_stand_in_for_another(write):
    with pytest.raises(InputError, match="line 2: this is one tree too many for 'a b'"):
        spans(write, "a b\nc d", "( a b )\n( a b )")


def test_alignment_by_length(write):
    assert spans(write, "hi\na b c", "( ( 4 9 ) 7 . )", align="length") == [[], [(0, 2), (0, 3)]]
    with pytest.raises(InputError, match="line 1: the words differ"):
        spans(write, "a b c", "( 4 9 )", align="length")


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        ('{"gold": "(S (A a) (B b))"}', "Name one of gold with --pred-key"),
        ("{S {NP a} {VP b}}", "brackets of another style"),
        ("(S (A 0=a) (B 1=b))", "discontinuous"),
    ],
)
def test_other_files_are_named(write, predicted, message):
    with pytest.raises(InputError, match=message):
        spans(write, "a b", predicted)


def test_mctb_shuffled_is_its_own_perfect_parse(data, write):
    text = "".join(path.read_text("utf-8") for path in sorted((data / "mctb").glob("*.txt")))
    lines = text.splitlines()
    random.Random(0).shuffle(lines)
    files = write("gold.txt", text), write("pred.txt", "\n".join(lines))
    assert analysis.evaluate(*files, convention="no-root")["corpus_f1"][0] == 100


def test_a_message_shows_invisible_characters(write):
    with pytest.raises(InputError, match=r"predicted: a b\\x07c"):
        spans(write, "(S (A a) (B bc))", "(S (A a) (B b\ac))")


BROKEN = [
    "(S (A {0}) (B b",
    "Sorry, I cannot.",
    "",
    "(S (A other) (B words))",
    "(S (A {0}) (B b)))",
]


@pytest.mark.parametrize("seed", range(8))
def test_a_broken_line_shifts_no_other(write, seed):
    draw = random.Random(seed)
    words = draw.choices(["cat", "dog", "hen", "owl", "ant", "elk"], k=30)
    good = [f"(S (NP (A {word}) (B b)) (C c))" for word in words]
    broken = set(draw.sample(range(30), 9))
    lines = [draw.choice(BROKEN).format(words[n]) if n in broken else good[n] for n in range(30)]
    files = write("gold.txt", "\n".join(good)), write("pred.txt", "\n".join(lines) + "\n")
    rows = analysis.sentence_scores(*files, reading=corpora.Reading(invalid="fail"))
    assert rows["sentence_f1"].tolist() == [100 * (n not in broken) for n in range(30)]
    with pytest.raises(InputError, match="--invalid"):
        analysis.evaluate(*files)


def test_sentence_breaks_may_differ_under_alignment_by_characters(write):
    gold = (
        "(S (NP (A a) (B b)) (C c))\n(S (D d) (VP (E e) (F f)))\n(S (NP (G g) (H h)) (I i) (J j))"
    )
    pred = "(S (S (NP (A a) (B b)) (C c)) (S (D d) (VP (E e) (F f))))"
    pred += "\n(NP (G g) (H h))\n(S (I i) (J j))"
    files = write("gold.txt", gold), write("pred.txt", pred)
    rows = analysis.evaluate(
        *files, convention="collins", reading=corpora.Reading(align="characters")
    )
    # Of 6 gold brackets all but the last root are found; the joint root and "i j" are wrong.
    assert rows[["recall", "precision"]].values.tolist() == [pytest.approx([500 / 6, 500 / 7])]
    assert "sentences that the parser broke differently: 3" in " ".join(rows.attrs["notes"])


@pytest.mark.parametrize("form", ["list", "text", "json"])
def test_gold_words_in_first_place_are_no_labels_in_any_form(tmp_path, form):
    gold = corpora.load(["(S (NP (DT The) (NN dog)) (VP (VBZ runs) (RB fast)))"])
    tree, path = "((the dog) (runs fast))", tmp_path / "run"
    path.write_text(f'{{"tree": "{tree}"}}' if form == "json" else tree)
    (found,) = corpora.read_predictions([tree] if form == "list" else path, gold)
    assert {each[1:] for each in found.phrases} == {(0, 2), (2, 4), (0, 4)}


@pytest.mark.parametrize("align", ["words", "characters", "length"])
def test_a_refusal_advises_only_the_other_ways_to_align(align):
    gold = corpora.load(["(S (NP (DT a) (NN dog)) (VBZ runs))"])
    with pytest.raises(InputError, match="the words differ") as caught:
        corpora.read_predictions(["( ( a cat ) naps here )"], gold, align=align)
    advised = {each for each in ("characters", "length") if f"--align {each}" in str(caught.value)}
    assert advised == {"characters", "length"} - {align}
