import json

import pytest

import corpora
from corpora import InputError


def dealt(name="mine"):
    return {" ".join(each.words): each.split for each in corpora.load(f"{name}:all")}


def grown(before):
    after = dealt()
    assert len(after) > len(before)
    assert {text: after[text] for text in before} == before
    return after


def test_a_registry_of_version_0_1_keeps_its_splits_as_the_corpus_grows(write, analysis_home):
    for number in range(7):
        write(f"mine/law/{number}.txt", f"law{number}\n")
    folder = write("mine/news/b.txt", "".join(f"news{n}\n\n" for n in range(12))).parents[1]
    entry = {"path": str(folder), "format": None, "splits": None, "seed": 3, "note": None}
    registry = {"format_version": 1, "corpora": {"mine": entry}}
    (analysis_home / "corpora.json").write_text(json.dumps(registry))
    before = dealt()
    # What version 0.1.0 gives.
    assert (
        "".join(split[:2] for split in before.values()) == "trtrtrtetrdetrtrtrtetrdetrtetrdetrdetr"
    )
    assert corpora.fingerprint("mine") == "b50a208b0954963ef2f04203fd189db6"
    for number in range(7, 30):
        write(f"mine/law/{number}.txt", f"law{number}\n")
    before = grown(before)
    write("mine/news/b.txt", "".join(f"news{n}\n" for n in reversed(range(40))))
    before = grown(before)
    for name in "ac":
        write(f"mine/news/{name}.txt", f"{name} one\nnews3\n{name} two\n")
    before = grown(before)
    corpora.add_corpus("mine", folder)
    assert dealt() == before
    assert {before[f"news{n}"] for n in range(12, 40)} == {"train", "dev", "test"}


def test_a_file_keeps_its_splits_when_it_becomes_one_genre_of_two(write):
    folder = write("mine/a.txt", "".join(f"w{n}\n" for n in range(40))).parent
    corpora.add_corpus("mine", folder, split_seed=0)
    before = dealt()
    write("mine/b.txt", "more\n")
    grown(before)


def test_another_seed_or_removal_deals_again(write):
    path = write("a.txt", "".join(f"w{n}\n" for n in range(40)))
    corpora.add_corpus("mine", path, split_seed=0)
    first = dealt()
    corpora.add_corpus("mine", path, split_seed=1)
    assert dealt() != first
    write("a.txt", "new\n" + path.read_text())
    corpora.add_corpus("fresh", path, split_seed=1)
    assert dealt("fresh") != dealt()
    assert corpora.fingerprint("fresh") != corpora.fingerprint("mine")
    corpora.remove_corpus("mine")
    corpora.add_corpus("mine", path, split_seed=1)
    assert dealt("fresh") == dealt()


def test_a_corpus_with_splits_of_its_own_is_refused(write):
    with pytest.raises(InputError, match="splits of its own"):
        corpora.add_corpus("mine", write("mine/test.txt", "a\n").parent, split_seed=0)


def test_a_seed_alone_is_refused(write, run):
    result = run("corpus", "add", "mine", write("a.txt", "a\n"), "--seed", "3")
    assert (result.status, "--random-splits" in result.err) == (2, True)


@pytest.mark.parametrize("files", [1, 8])
def test_no_copy_of_a_sentence_is_held_out(write, tmp_path, files):
    stock = ["Thanks a lot.", "thanks a lot!", "See you soon.", "See you soon."]
    for number in range(files):
        own = [f"Line {'abcdefgh'[number]} number {n}" for n in range(40)]
        write(f"c/mail/{number}.txt", "\n".join(own + stock * 5))
    corpora.add_corpus("mine", tmp_path / "c", split_seed=0)
    train, dev, test = (corpora.load(f"mine:{split}") for split in ("train", "dev", "test"))
    assert {each.words[0] for each in (*dev, *test)} == {"Line"}
    assert len(train) + len(dev) + len(test) == 60 * files


def test_mascs_email_shares_no_sentence_between_splits(data):
    corpora.add_corpus("mail", data / "masc/email", split_seed=0)
    train, test = (
        [" ".join(each.words).lower() for each in corpora.load(f"mail:{split}")]
        for split in ("train", "test")
    )
    assert len(test) > 300
    assert not set(train) & set(test)
