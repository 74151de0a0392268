"""Treebanks in other conventions than Penn's. The trees here are model-labelled."""

import gzip
import json
import re

import pytest

import analysis
import corpora
from corpora import Language, write_brackets


@pytest.mark.parametrize(
    ("raw", "cleaned", "note"),
    [
        (
            '%% Sent 1\n(VROOT ($( ") (S (PPER-SB Er) (VVFIN-HD kam)) ($*LRB* *RRB*) ($. .))',
            "(S (PPER Er) (VVFIN kam))",
            "punctuation tagged $*LRB* $. $[; the wrapper VROOT",
        ),
        (
            "( (CODE (SYM SpeakerA1) (. .)))\n( (S (EDITED (RM (-DFL- \\[)) (NP (PRP I)) "
            "(IP (-DFL- \\+))) (NP (PRP I)) (VP (VBD left)) (-DFL- E_S)))",
            "(S (EDITED (NP (PRP I))) (NP (PRP I)) (VP (VBD left)))",
            "traces, markup and metadata tagged -DFL- SYM",
        ),
        (
            "( (METADATA (AUTHOR X:1532)) (IP-MAT (NP-SBJ (PRO I)) (VBP hope) (CP-THT (C 0) "
            "(IP-SUB (NP-SBJ *pro*) (VBP owe) (NUM 0)))) (ID A,1.1))",
            "(IP (NP (PRO I)) (VBP hope) (CP (IP (VBP owe) (NUM 0))))",
            "traces, markup and metadata tagged AUTHOR C ID NP",
        ),
        (
            "( (META (ID-LOCAL a.1) (COMMENT ))\n  (S-MAIN (no_et_nf Jón Ari (lemma Jón Ari))\n"
            "  (grm \\() (so_0_fh kom (lemma koma)\n (exp_seg k-om)) (grm \\) (lemma \\)))))",
            "(S (no Jón Ari) (so kom))",
            "punctuation tagged grm; traces, markup and metadata tagged ID",
        ),
        (
            "(S (NP-SBJ (*)) (VB (naik)) (SBAR (0) (NP (CD (0)) (NN (per sen)) (*U*))) (Z (.)))",
            "(S (VB naik) (SBAR (NP (CD 0) (NN per sen))))",
            "punctuation tagged Z; traces",
        ),
        (
            "(IP (NP;*SBJ* (N 猫)) (NP-OB1 *を*) (VB 見) (SYM ％) (PU 。))",
            "(IP (NP (N 猫)) (VB 見) (SYM ％))",
            "punctuation tagged PU; traces",
        ),
        (
            '<doc>\n<su id="1">(IP (NN 茶) (VA 热) (PU ！))</su>\n<date>1996 年</date>\n</doc>',
            "(IP (NN 茶) (VA 热))",
            "punctuation tagged PU",
        ),
        (
            "(S (NP (NNS dogs) (POS ') (HYPH -)) (PU ,) (VP (VBP bark)) (PU .))",
            "(S (NP (NNS dogs) (POS ') (HYPH -)) (VP (VBP bark)))",
            "punctuation tagged PU",
        ),
    ],
    ids=["german", "switchboard", "historical", "greynir", "idn", "keyaki", "ctb", "retagged"],
)
def test_conventions(write, raw, cleaned, note):
    path = write("t.txt", raw)
    corpus = corpora.load(path)
    assert [write_brackets(each.tree) for each in corpus] == [cleaned]
    assert note in corpus.notes[0]
    assert Language.from_json(json.loads(json.dumps(corpus.language.to_json()))) == corpus.language
    assert corpora.read_predictions(path, corpus)[0].words == corpus.sentences[0].words
    assert corpora.count_items(path) == corpora.count_items(corpus)


@pytest.mark.parametrize(
    "raw",
    [
        "(S (VP (V go) (R home)))",
        "( (S (META (NN laughs)) (NFP *) (CD 0) (SYM -) (NP (-NONE- 0)) (CODE x) (. .)))",
        "( ( a * dog ) , ( 0 runs ) )",
    ],
)
def test_what_shows_nothing_else_is_penn_english(write, raw):
    corpus = corpora.load(write("t.txt", raw))
    assert (corpus.language, corpus.notes) == (Language(), ())


FRENCH = "(SENT (NP (DET le) (NC chat)) (VN (CLR se) (V lave)) (I euh) (PONCT .))\n"


def test_every_split_has_one_record_which_the_signature_names(write, tmp_path):
    write("fr/train.txt", FRENCH * 2 + "(SENT (AP (ADV très) (ADJ bon)) (V est))")
    write("fr/test.txt", "(SENT (NP (DET le) (NC chat)) (V dort))")
    corpora.add_corpus("fr", tmp_path / "fr")
    language = corpora.load("fr").language
    assert language == corpora.load("fr:train").language
    assert (language.labels, language.tokeniser) == (("NP", "VN", "AP"), "general")
    assert analysis.evaluate("fr:train", baselines="left").iloc[0][["NP", "VN"]].tolist() == [
        100,
        0,
    ]
    assert corpora.count_items("fr").tagset != corpora.count_items("sample").tagset


def test_options_override_what_is_recognised(write, run):
    path = write("t.txt", FRENCH)

    def text(spec, *options):
        return run("corpus", "export", spec, "--format", "text", *options).out.strip()

    assert text(path) == "le chat se lave euh"
    assert text(path, "--language", "penn-english") == "le chat se lave euh ."
    assert text(path, "--punctuation-tags", "I,CLR") == "le chat lave ."
    assert text(path, "--metadata-labels", "VN", "--empty-tags", "I DET") == "chat"
    before = corpora.fingerprint(path)
    assert (
        run("corpus", "add", "fr", path, "--empty-tags", "I", "--recall-labels", "VN").status == 0
    )
    assert text("fr") == "le chat se lave"
    assert corpora.fingerprint("fr") != before
    assert corpora.load("fr").language.name != corpora.load(path).language.name
    scored = run("evaluate", "--gold", "fr", "--baseline", "right", "--format", "json")
    assert json.loads(scored.out)["rows"][0].items() >= {"VN": 100, "SBAR": None}.items()
    assert "no tokeniser 'x'" in run("corpus", "stats", path, "--tokeniser", "x").err


def test_the_fingerprint_follows_the_cleaned_trees(write):
    def fingerprint(text):
        return corpora.load(write("t.txt", text)).fingerprint

    same = {fingerprint(FRENCH), fingerprint(f"(TOP\r\n{FRENCH.replace('PONCT .', 'PU !')})")}
    others = {fingerprint(FRENCH.replace(*change)) for change in (("le", "un"), ("VN", "VP"))}
    assert (len(same), len(same | others)) == (1, 3)


@pytest.mark.parametrize("language", ["french", "icelandic", "indonesian", "japanese"])
def test_real_releases_score_as_their_plain_conversions(data, write, language):
    scores = []
    for path in (data / "languages" / language).iterdir():
        with gzip.open(path, "rt", encoding="utf-8") as file:
            first = re.split(r"\n(?=\()", file.read(1 << 20).lstrip())[:300]
        frame = analysis.evaluate(write("t.txt", "\n".join(first)), baselines=["left", "right"])
        scores.append(frame["sentence_f1"].tolist())
    release, plain = scores
    assert release == pytest.approx(plain, abs=1)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("(S (NP (PRP वह) (PSP ने)) (VP (VM खाया)) (SYM ।))", "वह ने खाया"),
        ("(S (NP-SBJ *pro*) (VP (NP 밥/NNC+을/PCA) 먹/VV) ./SFN)", "밥/NNC+을/PCA 먹/VV"),
        ("( (S (PPER-SB Er) (VP-OC (*T1*) (VVPP gesehen))) ($. .) )", "Er gesehen"),
    ],
)
def test_hindi_korean_and_negra(write, text, words):
    format = "untagged" if "/" in text else None  # words with their tags are refused unless meant
    assert " ".join(corpora.load(write("t.txt", text), format=format)[0].words) == words
