"""Caption releases and users' own folders."""

import gzip
import json
from collections import Counter

import pytest

import analysis
import corpora
from corpora import InputError
from corpora.catalogue.registry import Registration, changing_registry
from tests.conftest import genres_in


def placed(spec):
    return {" ".join(s.words): (s.genre, s.split) for s in corpora.load(spec, default_split="all")}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("train.txt valid.txt TEST.txt", [(None, "train"), (None, "dev"), (None, "test")]),
        ("ptb-train.txt ptb-test.txt", [(None, "train"), (None, "test")]),
        ("law.txt news.txt", [("law", None), ("news", None)]),
        ("law/train.txt news/test/a.txt", [("law", "train"), ("news", "test")]),
        ("train/law/a.txt test/news/a.txt", [("law", "train"), ("news", "test")]),
        ("law.train.txt news.test.txt", [("law", "train"), ("news", "test")]),
        ("train/a.txt train/b.txt dev/c.txt", [(None, "train"), (None, "train"), (None, "dev")]),
        ("blog/a-test-day.txt news/b.txt", [("blog", None), ("news", None)]),
        ("unpacked/law.txt unpacked/news.txt", [("law", None), ("news", None)]),
    ],
)
def test_names_give_genres_and_splits(write, tmp_path, files, expected):
    for index, name in enumerate(files.split()):
        write(name, f"w{index}\n")
    write("README.txt", "About this corpus.")
    write(".DS_Store", b"\0\0")
    assert placed(tmp_path) == {f"w{index}": place for index, place in enumerate(expected)}


def test_stray_files_are_named(write, tmp_path):
    write("train.txt", "raw\n")
    write("test.mrg", "(S (NN tree))")
    write("notes.txt", "Remember the milk.")
    write("dev.txt", "")
    assert placed(tmp_path) == {"raw": (None, "train"), "tree": (None, "test")}
    assert "dev.txt (empty), notes.txt (plain text" in corpora.load(tmp_path).notes[0]


def test_random_splits_keep_documents_whole(write, tmp_path):
    for genre in ("law", "news"):
        for number in range(20):
            write(f"{genre}/{number}.txt", f"{genre}{number} a\n{genre}{number} b\n")
    drawn = []
    for seed in (1, 1, 2):
        corpora.add_corpus("mine", tmp_path, split_seed=seed)
        drawn.append({(text.split()[0], *place) for text, place in placed("mine").items()})
    assert drawn[0] == drawn[1] != drawn[2]
    sizes = Counter(place[2] for place in drawn[0] if place[1] == "law")
    assert sizes == {"train": 14, "dev": 3, "test": 3}


def test_random_splits_of_one_file_keep_images_whole(write):
    path = write("a.txt", "".join(f"{i}.jpg#{n}\tw{i} {n}\n" for n in range(2) for i in range(40)))
    corpora.add_corpus("mine", path, split_seed=0)
    parts = [{s.image for s in corpora.load(f"mine:{split}")} for split in ("train", "dev", "test")]
    assert [len(part) for part in parts] == [28, 6, 6]
    assert len(set.union(*parts)) == 40


def coco(prefix, ids):
    return json.dumps(
        {
            "images": [{"id": id, "file_name": f"COCO_{prefix}_{id:012}.jpg"} for id in ids],
            "annotations": [{"image_id": id, "caption": f"w{id}"} for id in ids],
        }
    )


def karpathy(splits):
    images = [
        {"filename": f"{id:012}.jpg", "split": split, "sentences": [{"raw": f"w{id}"}]}
        for id, split in enumerate(splits, 1)
    ]
    return json.dumps({"images": images})


def splits(name):
    return [split for _, (_, split) in sorted(placed(name).items())]


def test_coco_splits_by_file_name_list_or_karpathy(write, tmp_path):
    folder = write("annotations/captions_train2014.json", coco("train2014", [1])).parent
    write("annotations/captions_val2014.json", coco("val2014", [2, 3, 4]))
    write("annotations/instances_val2014.json", '{"images": [], "annotations": [{"bbox": []}]}')
    corpora.add_corpus("coco", folder)
    assert splits("coco") == ["train", "dev", "dev", "dev"]
    write("lists/val_ids.txt", "COCO_val2014_000000000003.jpg\n")
    write("lists/test_ids.txt", "4\n")
    corpora.add_corpus("coco", folder, splits=tmp_path / "lists")
    assert splits("coco") == ["train", None, "dev", "test"]
    dataset = write("dataset_coco.json", karpathy(["train", "test", "restval", "val"]))
    corpora.add_corpus("coco", folder, splits=dataset)
    corpora.add_corpus("own", dataset)
    assert splits("coco") == splits("own") == ["train", "test", None, "dev"]


def test_two_years_of_coco_are_refused(write, tmp_path):
    write("captions_val2014.json", coco("val2014", [2]))
    write("captions_train2017.json", coco("train2017", [2]))
    with pytest.raises(InputError, match="COCO 2014 and 2017"):
        corpora.load(tmp_path)


def test_captions_without_splits_say_so(write, run):
    path = write("results.token", "1.jpg#0\ta dog\n")
    assert "no splits, so it is read whole" in run("corpus", "add", "flickr", path).err
    with pytest.raises(InputError, match="lists none of the images"):
        corpora.add_corpus("flickr", path, splits=write("test.txt", "2.jpg\n"))


def test_flickr8k_as_downloaded(write, tmp_path):
    write("Flickr8k.token.txt", "".join(f"{n}_0123456789.jpg#0\tw{n}\n" for n in range(4)))
    write("Flickr8k.lemma.token.txt", "0_0123456789.jpg#0\tlemma\n")
    write("ExpertAnnotations.txt", "0_0123456789.jpg\t1_0123456789.jpg#2\t1\t1\t1\n")
    for n, split in enumerate(("train", "dev", "test")):
        write(f"Flickr_8k.{split}Images.txt", f"{n}_0123456789.jpg\n")
    assert splits(tmp_path) == ["train", "dev", "test", None]


def test_multi30k_uses_all_five_files(write, tmp_path):
    for split in ("train", "test_2016"):
        write(f"image_splits/{split}_images.txt", f"{split}1.jpg\n{split}2.jpg\n")
        for n in range(1, 6):
            write(f"raw/{split}.{n}.en.gz", gzip.compress(f"\nsecond {n}\n".encode()))
            write(f"raw/{split}.{n}.de.gz", gzip.compress(b"eins\nzwei\n"))
            write(f"tok/{split}.lc.norm.tok.{n}.en", f"\nsecond {n}\n")
    corpora.add_corpus("flickr", tmp_path)
    found = [(each.words[1], each.image, each.genre) for each in corpora.load("flickr")]
    assert found == [(str(n), "test_20162.jpg", None) for n in range(1, 6)]


def test_real_caption_folders(data):
    # Registering would read all 40,460 captions and their trees.
    with changing_registry() as registry:
        registry["flickr8k"] = Registration(str(data / "flickr8k"))
        registry["coco"] = Registration(str(data / "coco/trees"), splits=str(data / "coco/splits"))
    dev = corpora.load("flickr8k:dev")
    assert sum(bool(each.tree) for each in dev) == 5000
    assert len(corpora.read_features(data / "flickr8k" / "resnet50.npz", dev)) == 1000
    images = Counter(each.image for each in corpora.load("coco"))
    assert list(images) == (data / "coco" / "splits" / "test_ids.txt").read_text().split()
    assert set(images.values()) == {5}


def test_real_multi30k(data, tmp_path):
    for file in (data / "flickr30k").glob("[vt][ae]*"):
        (tmp_path / file.name).symlink_to(file)
    assert corpora.add_corpus("flickr", tmp_path)["sentences"].tolist() == [5070, 5000]


@pytest.mark.parametrize("read", ["a.mrg", "wsj_0201.mrg"])
@pytest.mark.parametrize(
    "name",
    ["_2019.mrg", "license-agreements.txt", "license.txt", "b.xml", "__old/b.mrg", "cats.txt"],
)
def test_no_file_of_trees_vanishes_by_its_name(write, tmp_path, read, name):
    for each in (read, name):
        write(each, "(S (NN a) (NN b))")
    for each in ("README.md", "LICENSE", ".hidden", "x.npy"):
        write(each, "About this.")
    corpus = corpora.load(tmp_path, default_split="all")
    assert (len(corpus), corpus.notes) == (2, ())


@pytest.mark.parametrize("name", ["b.mrg~", "more.zip"])
def test_a_file_that_is_left_out_is_named(write, tmp_path, name):
    for each in ("a.mrg", name):
        write(each, "(S (NN a))")
    assert corpora.load(tmp_path).notes[0].startswith(f"Files left out: {name} (")


@pytest.mark.parametrize(
    ("files", "spec", "named"),
    [
        ("train.txt test.txt more.txt", "c", "more.txt (in no split)"),
        ("law/test.txt law/more.txt", "c", "law/more.txt (in no split)"),
        ("law/test.txt news/train.txt", "c", "news/train.txt (news has no test split)"),
        ("law/test.txt news/train.txt", "c/law", None),
        ("law/test.txt law/train.txt news/test.txt", "c", None),
        ("train.txt test.txt more.txt", "c:all", None),
    ],
)
def test_a_split_names_the_files_that_it_passes_over(write, tmp_path, files, spec, named):
    for name in files.split():
        write(f"c/{name}", "(S (NN a))")
    corpora.add_corpus("c", tmp_path / "c")
    expected = (f"Files left out: {named}.",) if named else ()
    assert corpora.load(spec).notes == corpora.count_items(spec, default_split="test").notes
    assert corpora.load(spec).notes == expected


def test_rows_of_an_unknown_split_are_counted(write):
    splits = ["train", "Test", "tset", "", "restval"]
    rows = [f"{index}.jpg,A dog,{split}" for index, split in enumerate(splits)]
    path = write("c.csv", "\n".join(["image,caption,split", *rows]))
    note = "c.csv: sentences whose split is not train, dev or test are left out (2)."
    test, whole = corpora.load(path), corpora.load(path, default_split="all")
    assert (len(test), test.notes, len(whole), whole.notes) == (1, (note,), 5, ())


def test_browns_index_is_a_genre_in_any_other_folder(write, tmp_path):
    for name in ("cats", "dogs", "contents"):
        write(f"{name}.txt", f"Some {name} sleep.")
    assert genres_in(tmp_path) == ("cats", "contents", "dogs")


def test_a_path_has_the_splits_that_it_would_have_if_registered(write, tmp_path, texts):
    for split in ("train", "dev", "test"):
        folder = write(f"c/{split}.txt", f"(S (DT the) (NN {split}))").parent
    assert (texts(folder), texts(f"{folder}:dev")) == (["the test"], ["the dev"])
    assert analysis.evaluate(folder, baselines="right")["sentences"][0] == 1
    rates = analysis.overlap(folder, folder / "test.txt").set_index("factor")
    assert rates["type_rate"]["word"] == 50


@pytest.mark.parametrize(
    ("split", "command"),
    [("test", "train --out m --corpus"), ("train", "evaluate --baseline left --gold")],
)
@pytest.mark.parametrize("spec", ["mine", "./c"])
def test_a_missing_split_is_not_replaced(write, tmp_path, monkeypatch, run, split, command, spec):
    monkeypatch.chdir(tmp_path)
    corpora.add_corpus("mine", write(f"c/{split}.txt", "(S (DT a) (NN b))").parent)
    result = run(*command.split(), spec)
    assert (result.status, f"Use {spec}:{split} or {spec}:all" in result.err) == (2, True)


def test_multi30k_in_other_languages(write, tmp_path, texts, run):
    for split in ("train", "test_2016_flickr"):
        write(f"m/{split}.txt", f"{split}1.jpg\n{split}2.jpg\n")
        write(f"m/{split}.lc.norm.tok.fr", "l&apos; eau , froide .\nun chat\n")
        write(f"m/{split}.de.gz", gzip.compress("Gibt's Wasser?\nEin Bär.\n".encode()))
    corpora.add_corpus("both", tmp_path / "m")
    assert (texts("both/fr"), genres_in("both")) == (
        ["l' eau froide", "un chat"],
        ("de", "fr"),
    )
    write("m/train.en", "water\na cat\n")
    assert run("corpus", "add", "de", tmp_path / "m", "--language", "de").status == 0
    found = [(each.words, each.image, each.genre) for each in corpora.load("de:train")]
    assert found == [
        (("Gibt's", "Wasser"), "train1.jpg", None),
        (("Ein", "Bär"), "train2.jpg", None),
    ]
    assert texts(tmp_path / "m", default_split="train") == ["water", "a cat"]
    assert (
        "Choose from de, en, fr" in run("corpus", "stats", tmp_path / "m", "--language", "cs").err
    )
