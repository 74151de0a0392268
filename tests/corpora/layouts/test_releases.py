"""The licensed corpora, on folders built in their layouts."""

import csv

import pytest

import corpora
from corpora.layouts import find_layout
from tests.conftest import genres_in

BANNER = "*x*x*x*x*x*x*x*x*x*x*\n*x*  Copyright (C) 1995 University of Pennsylvania  *x*\n\n"
# Table 7 of the paper: the file numbers of train, dev and test.
TABLE_7 = {
    "cf": "1-22 23-27 28-32",
    "cg": "1-25 26-31 32-36",
    "ck": "1-19 20-23 24-29",
    "cl": "1-18 19-21 22-24",
    "cm": "1-4 5-5 6-6",
    "cn": "1-21 22-25 26-29",
    "cp": "1-20 21-25 26-29",
    "cr": "1-6 7-7 8-9",
}
CASES = pytest.mark.parametrize("case", [str.lower, str.upper])


def tree(word):
    return f"( (S\n  (NP-SBJ (NN {word}))\n  (. .)) )\n"


@CASES
@pytest.mark.parametrize(
    "pattern",
    [
        "parsed/mrg/wsj/{0}/wsj_{0}01.mrg",
        "ptb/wsj/{0}/wsj_{0}01.mrg",
        "data/penntree/{0}/wsj_{0}01.tree",
    ],
)
def test_wsj(write, tmp_path, texts, caplog, case, pattern):
    for section in range(25):
        path = write("top/" + case(pattern.format(f"{section:02}")), tree(section))
    write("top/" + case("parsed/mrg/readme.mrg"), "Not a tree (really).")
    write("top/" + case("parsed/mrg/atis/atis3.mrg"), tree("atis"))
    write("top/" + case("parsed/prd/wsj/23/wsj_2301.prd"), "( (S (NP words only)))")
    for level in path.parents[1 : len(path.relative_to(tmp_path).parents) - 1]:
        corpora.add_corpus("news", level, replace=True)
        assert texts("news:train") == [str(section) for section in range(2, 22)]
        assert (texts("news:dev"), texts("news"), len(texts("news:all"))) == (["22"], ["23"], 25)
    assert "all dev has 1, not 1,700" in caplog.text


def test_the_wsj_sample_is_read_whole(write, texts, run):
    write("treebank/raw/wsj_0001", "Raw text.")
    folder = write("treebank/combined/wsj_0001.mrg", tree("a")).parents[1]
    write("treebank/combined/wsj_0199.mrg", tree("b"))
    assert "none of the standard splits" in run("corpus", "add", "wsj", folder).err
    assert texts("wsj") == texts("wsj", default_split="train") == ["a", "b"]


def test_a_corpus_that_borrows_wsj_files_is_not_the_wsj(write, tmp_path):
    write("news/wsj_0006.mrg", tree("a"))
    write("blog/x.mrg", tree("b"))
    assert genres_in(tmp_path) == ("blog", "news")


@CASES
@pytest.mark.parametrize(
    "pattern",
    ["parsed/mrg/brown/{0}/{0}{1:02}.mrg", "ptb/brown/{0}/{0}{1:02}.mrg", "brown/{0}{1:02}"],
)
def test_brown(write, tmp_path, texts, case, pattern):
    expected = {"train": [], "dev": [], "test": []}
    for genre, ranges in TABLE_7.items():
        for split, numbers in zip(expected, ranges.split(), strict=True):
            first, last = map(int, numbers.split("-"))
            for number in sorted({first, last}):
                word = f"{genre}{number}"
                content = BANNER + tree(word) if ".mrg" in pattern else f"\t{word}/nn ./.\n"
                write(case(pattern.format(genre, number)), content)
                expected[split].append(word)
    corpora.add_corpus("brown", tmp_path)
    assert {split: texts(f"brown:{split}") for split in expected} == expected
    assert texts("brown/CF:dev") == ["cf23", "cf27"]


def test_tagged_brown_names_its_edition_and_leaves_out_other_files(write, tmp_path, texts):
    for name in ("cf01", "cf33", "ca01"):
        write(f"brown/{name}", f"{name}/nn\n")
    write("brown/cats.txt", "ca01 news\n")
    table = corpora.add_corpus("brown", tmp_path / "brown")
    assert table["split"].tolist() == ["train", "none"] * 2
    assert "tagged edition" in table.attrs["notes"][0]
    assert texts("brown:all") == ["cf01", "cf33"]


def test_the_name_or_an_option_chooses_between_wsj_and_brown(write, tmp_path, texts, run):
    write("parsed/mrg/wsj/23/wsj_2300.mrg", tree("wsj"))
    write("parsed/mrg/brown/cf/cf30.mrg", tree("brown"))
    for name in ("wsj", "brown"):
        corpora.add_corpus(name, tmp_path)
        assert texts(name) == [name]
    refused = run("corpus", "add", "mine", tmp_path)
    assert (refused.status, "--format wsj or brown" in refused.err) == (2, True)
    assert run("corpus", "add", "mine", tmp_path, "--format", "brown").status == 0
    assert texts("mine") == ["brown"]


def test_two_editions_in_one_folder_are_refused(write, tmp_path):
    write("old/23/wsj_2300.mrg", tree("a"))
    write("new/23/wsj_2300.tree", tree("a"))
    with pytest.raises(corpora.InputError, match="second copy"):
        corpora.load(tmp_path)


@CASES
def test_enweb(write, tmp_path, texts, case):
    for name in ("enronsent31_02", "enronsent32_01", "enronsent37_09", "enronsent38_01"):
        path = write(case(f"eng_web_tbk/data/email/penntree/{name}.xml.tree"), tree(name))
        write(case(f"eng_web_tbk/data/email/source/source_original/{name}.txt"), "Raw text.")
    for level in path.parents[:5]:
        corpora.add_corpus("enweb", level, replace=True)
        assert texts("enweb/email:dev") == ["enronsent32_01", "enronsent37_09"]
        assert texts("enweb") == ["enronsent38_01"]


@pytest.mark.parametrize("case", [str, str.lower, str.upper])
def test_every_enweb_file_lands_in_its_split(data, write, tmp_path, case):
    with (data / "formats" / "enweb_split.tsv").open() as lines:
        rows = list(csv.DictReader(lines, delimiter="\t"))
    expected = {}
    for row in rows:
        path = write(case(f"data/{row['genre']}/penntree/{row['file']}"), tree("a"))
        expected[path] = (row["genre"], row["split"])
    assert len(expected) == 1174
    found = {
        each.path: (each.genre, each.split)
        for each in find_layout(tmp_path, corpora.Reading()).documents
    }
    assert found == expected
