"""``studies/paper.toml`` on miniature corpora in the layouts of the real ones."""

import json
import re
import zipfile
from collections import Counter
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pytest

import analysis
import corpora
from corpora.support.home import SAMPLE_FOLDER

PAPER = Path(__file__).parents[3] / "studies" / "paper.toml"
# A file of each genre for training and one for testing.
BROWN = {"cf": 32, "cg": 36, "ck": 29, "cl": 24, "cm": 6, "cn": 29, "cp": 29, "cr": 9}
ENWEB = {
    "answers": ("20090101000000AAfirst_ans", "20111108105022AA0Q5wb_ans"),
    "email": ("enronsent01_01", "enronsent38_01"),
    "newsgroup": ("groups.google.com_alt_1_ENG_2005", "groups.google.com_misc_1_ENG_2005"),
    "reviews": ("001325", "336285"),
    "weblog": ("blogspot.com_aggressive_2004_ENG_2004", "juancole.com_juancole_2005_ENG_2005"),
}


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


@pytest.fixture
def inputs(tmp_path):
    """Register the five corpora, and return the folder of vectors and features."""
    rows = [json.loads(line) for line in (SAMPLE_FOLDER / "sentences.jsonl").open()]
    prose = [row["tree"] for row in rows if row["genre"] != "captions"]
    generator = np.random.default_rng(0)
    supply = cycle(generator.permutation(prose))
    mrg = tmp_path / "treebank_3/parsed/mrg"
    for section in ("02", "03", "04", "22", "23"):
        write(mrg / f"wsj/{section}/wsj_{section}01.mrg", islice(supply, 12))
    for genre, last in BROWN.items():
        for number in (1, last):
            banner = "*x* Copyright (C) 1995 *x*"
            write(mrg / f"brown/{genre}/{genre}{number:02}.mrg", [banner, *islice(supply, 4)])
    for genre, names in ENWEB.items():
        for name in names:
            write(
                tmp_path / f"eng_web_tbk/data/{genre}/penntree/{name}.xml.tree", islice(supply, 5)
            )

    captions = iter(corpora.load("sample/captions:all"))
    for name in ("coco", "flickr"):
        images = [f"{name}{number}.jpg" for number in range(10)]
        pairs = [(f"{image}#{n}", next(captions)) for image in images for n in range(5)]
        tokens = [f"{key}\t{' '.join(caption.words)}" for key, caption in pairs]
        write(tmp_path / name / "captions.token.txt", tokens)
        trees = [corpora.write_brackets(caption.tree) for _, caption in pairs]
        write(tmp_path / name / "captions.token.trees.txt", trees)
        for split, part in {"train": images[:6], "dev": images[6:8], "test": images[8:]}.items():
            write(tmp_path / f"{name}-splits/{split}.txt", part)
        corpora.add_corpus(name, tmp_path / name, splits=tmp_path / f"{name}-splits")
        np.savez(tmp_path / f"{name}.npz", ids=images, features=generator.normal(size=(10, 8)))
    for name, path in {
        "wsj": mrg / "wsj",
        "brown": mrg / "brown",
        "enweb": tmp_path / "eng_web_tbk",
    }.items():
        corpora.add_corpus(name, path)
    with zipfile.ZipFile(tmp_path / "glove.840B.300d.zip", "w") as archive:
        archive.write(SAMPLE_FOLDER / "vectors.txt", "glove.840B.300d.txt")
    return tmp_path


def test_the_whole_grid_ends_in_a_report(inputs, run, monkeypatch):
    out = inputs / "out"
    jobs = analysis.list_jobs(PAPER, out, data=inputs)
    assert set(jobs["status"]) == {"pending"}
    # For each of 4 seeds: 5 + 2 in-domain, 3 L10 and 2 transferred models, the last of which
    # parse 5 targets under 4 strategies.
    kinds = Counter(jobs["kind"])
    assert (kinds["train"], kinds["parse"]) == (4 * 12, 4 * (10 + 2 * 5 * 4))

    small = PAPER.read_text(encoding="utf-8").replace(
        "seeds = [0, 1, 2, 3]", "seeds = 0\nshuffles = 5"
    )
    small = small.replace('preset = "paper"', 'preset = "demo"')
    monitored = 'monitor = "coco:dev"\n[systems.settings]\nepochs = 1'
    small = small.replace("[systems.settings]", monitored).replace(
        "\nfocus", "\npaired_tests = true\nfocus"
    )
    write(inputs / "small.toml", [small])
    result = run("study", inputs / "small.toml", "--out", out, "--workers", 1, "--device", "cpu")
    assert result.status == 0, result.err

    results = analysis.load_results(out)
    tables, scores = results.tables, results.tables["scores"]
    assert not results.about["gaps"]
    assert [name for name, frame in tables.items() if frame.empty] == ["explain"]
    assert any("cannot be estimated from fewer than 30" in note for note in results.about["notes"])
    assert set(tables["errors"]["system"]) == set(tables["runs"]["system"])
    assert len(tables["targets"]) == 5 + 13
    assert set(tables["correlations"].query("system == 'τVC-PCFG'")["points"]) == {15}
    assert set(tables["overlap"]["source"]) == {"coco", "wsj-l10", "brown-l10", "enweb-l10"}
    assert scores.query("role == 'l10'")["train_mean_length"].max() <= 10
    published = scores.dropna(subset="published_sentence_f1")
    assert len(published) == len(tables["published"])
    on_wsj = published.query("system == 'τVC-PCFG' and target == 'WSJ'")
    assert on_wsj[["perm", "published_sentence_f1"]].to_numpy().tolist() == [
        [False, 35.3],
        [True, 21.3],
    ]

    monkeypatch.setattr("reports.page.report.FIGURE_SUFFIXES", [".svg"])
    assert run("report", out).status == 0
    page = (out / "report/index.html").read_text(encoding="utf-8")
    assert "Published S-F1" in page
    assert re.findall("<li><b>(.*):</b>", page) == ["The parts of the change"]
    assert "35.3" in (out / "report/tables/table-1-5-wsj.md").read_text(encoding="utf-8")
