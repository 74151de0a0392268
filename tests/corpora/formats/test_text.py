"""Text for a parser: raw, tokenised or running; and files that are not text."""

import pytest

import analysis
import corpora
from corpora import InputError, Language
from tests.conftest import ROOT

MODEL = ROOT / "tests/stored/version-1/learned"
GOLD = """\
(S (NP (NNP AT) (CC &) (NNP T)) (VP (VBD rose) (NP (CD 5) (NN %)) (PP (TO to) ($ $) (CD 3))) (. .))
(S (NP (NP (NNS dogs) (POS ')) (NN food)) (VP (VBZ cannot) (NNP Nov.) (NNP New York) (HYPH -)))
"""


def words(write, text, *language, **options):
    corpus = corpora.read_text(write("a.txt", text), *language, **options)
    return ["|".join(each.words) for each in corpus]


def test_export_then_parse_then_evaluate(run, write, tmp_path):
    gold, text = write("gold.mrg", GOLD), tmp_path / "text.txt"
    assert run("corpus", "export", gold, "--format", "text", "--out", text).status == 0
    scores = []
    for name, source in {"a": [gold], "b": [text, "--input-format", "tokens"]}.items():
        parsed = run("parse", "--model", MODEL, "--input", *source)
        scores.append(analysis.sentence_scores(gold, write(name, parsed.out))["matched"].tolist())
        assert len(corpora.read_brackets(parsed.out)[1].words) == 7
    assert scores[0] == scores[1]


def test_raw_text_keeps_what_trees_keep(write):
    assert words(write, "AT & T rose 5%, to $3.\n\n...") == ["AT|&|T|rose|5|%|to|3", "", ""]


def test_given_tokens_are_taken_as_given(write):
    tokens = ("dogs", "'", "don't", "-", "$")
    assert corpora.as_sentences([tokens])[0].words == tokens
    assert words(write, " ".join(tokens), format="tokens") == ["|".join(tokens)]
    assert (
        corpora.load(write("a.txt", " ".join(tokens)), format="tokens").sentences[0].words == tokens
    )
    assert words(write, " ".join(tokens), Language(tokeniser="spaces"), format="text") == [
        "dogs|don't"
    ]
    assert corpora.as_sentences([["don't", ",", "5", "%", "."]])[0].words == ("don't", "5", "%")


def test_running_text(write, run):
    text = 'Dr. Li came on Nov. 5. He said: "Go\nhome!" We left at last. Why not?\n\nA title\n'
    found = ["Dr.|Li|came|on|Nov|5", "He|said|Go|home", "We|left|at|last", "Why|not", "A|title"]
    assert words(write, text, running=True) == found
    parsed = run("parse", "--model", MODEL, "--input", write("b.txt", text), "--split-sentences")
    assert len(parsed.out.splitlines()) == 5


def test_sentences_end_where_a_reader_ends_them(write):
    text = (
        "The yield fell (Fig. 3b) as Berg et al. (2001) had said.\n\n"
        "Nobody rows faster than I. Do you want to race?\n\n"
        "We chose plan B. Then the rain came.\n\nΠού είσαι\u037e Είμαι εδώ. Εσύ; Ναι."
    )
    firsts = [each.split("|")[0] for each in words(write, text, running=True)]
    assert firsts == ["The", "Nobody", "Do", "We", "Then", "Πού", "Είμαι", "Εσύ", "Ναι"]


def test_a_lines_tokens_do_not_depend_on_the_other_lines(write):
    lines = ["Sturdy kettle", "boils quickly", "quiet too", "would order again", "For a month."]
    assert words(write, "\n".join(lines)) == [words(write, line)[0] for line in lines]
    assert words(write, "\n".join(lines))[-1] == "For|a|month"


@pytest.mark.parametrize("separator", "\x0b\x0c\x1c\x85\u2028\u2029")
@pytest.mark.parametrize("format", ["text", "tokens", "moses"])
def test_no_line_separator_joins_words(write, separator, format):
    assert words(write, f"a dog{separator}runs", format=format) == ["a|dog|runs"]


def test_other_languages(write):
    assert words(write, "L'eau, qu'il boit.", Language(tokeniser="general")) == [
        "L'|eau|qu'|il|boit"
    ]
    assert words(write, "我 喜欢 热茶 。") == ["我|喜欢|热茶"]
    for read in (corpora.read_text, corpora.load):
        with pytest.raises(
            InputError, match=r"no spaces between its words.*--tokeniser characters"
        ):
            read(write("a.txt", "我喜欢喝热茶。他买PC。"))
    found = words(write, "我喜欢喝热茶。他买PC。", Language(tokeniser="characters"), running=True)
    assert found == ["我|喜|欢|喝|热|茶", "他|买|PC"]


@pytest.mark.parametrize(
    ("content", "looks"),
    [
        ("He PRP B-NP\nruns VBZ B-VP\n. . O\n\nGo VB B-VP\n", "columns"),
        ("1\tDogs\tdog\tNOUN\n2\trun\trun\tVERB\n", "columns"),
        ("s1\tA dog runs.\ns2\tA cat sleeps.\n", "columns"),
        (
            "#BOS 1\nEr PPER -- SB 500\nkam VVFIN -- HD 500\n#500 S -- -- 0\nja PTK -- MO 0\n",
            "columns",
        ),
        ('<s id="1">\n<t word="Er" pos="PPER"/>\n</s>\n', "XML"),
        ("[NP He ] [VP reckons ] [NP the deficit ] .\n", "chunks"),
        ("[ Pierre/NNP Vinken/NNP ]\n,/, \n[ 61/CD years/NNS ]\n", "chunks"),
        ("[[a dog] runs]\n", "chunks"),
        ("{S {NP a dog} runs}\n", "chunks"),
        ("The_DT dog_NN runs_VBZ ._.\n", "chunks"),
        ("The|DT|B-NP dog|NN|I-NP\n", "chunks"),
        ("#1 S(NP(N:我們)|V:是)\n", "chunks"),
        ("(<T S 0 2> (<L NP N N dogs NP>) (<L S\\NP V V run S\\NP>) )\n", "CCG"),
        ("(w / want-01\n :ARG0 (b / boy))\n", "AMR"),
    ],
)
def test_structure_is_not_prose(write, run, content, looks):
    path = write("a.txt", content)
    for read, name in ((corpora.load, looks), (corpora.read_text, f"({looks}|the format)")):
        with pytest.raises(InputError, match=f"this looks like .*{name}"):
            read(path)
    assert run("corpus", "stats", path, "--input-format", "text").status == 0
