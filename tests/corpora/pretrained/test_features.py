import numpy as np
import pytest

import corpora
from corpora import InputError

TABLE = np.arange(6, dtype=np.float16).reshape(3, 2)


@pytest.fixture
def captions(write):
    lines = "COCO_val2014_000000000007.jpg#0\ta dog\nb.jpg#0\t...\nc.jpg#0\ta cat\n"
    return corpora.load(write("captions.txt", lines))


def rows(path, corpus):
    return [vector.tolist() for vector in corpora.read_features(path, corpus).values()]


@pytest.mark.parametrize("coco_id", ["val2014/COCO_val2014_000000000007.jpg", "7"])
def test_captions_meet_their_images_by_id(tmp_path, captions, coco_id):
    np.savez(tmp_path / "f.npz", ids=["c.png", "other.jpg", coco_id], features=TABLE)
    assert rows(tmp_path / "f.npz", captions) == [[4, 5], [0, 1]]


def test_a_dropped_caption_shifts_no_row(tmp_path, captions):
    np.save(tmp_path / "f.npy", TABLE)
    assert rows(tmp_path / "f.npy", captions) == [[0, 1], [4, 5]]


@pytest.mark.parametrize("repeats", [1, 5])
def test_five_captions_a_row(write, tmp_path, repeats):
    for split, shift in (("train", 0), ("dev", 10)):
        write(f"{split}_caps.txt", "a dog\n" * 5 + "\n" * 5 + "a cat\n" * 5)
        np.save(tmp_path / f"{split}_ims.npy", TABLE.repeat(repeats, axis=0) + shift)
    corpora.add_corpus("precomp", tmp_path)
    for path in (tmp_path, tmp_path / "train_ims.npy"):
        assert rows(path, corpora.load("precomp:train")) == [[0, 1], [4, 5]]
        assert rows(path, corpora.load("precomp:dev")) == [[10, 11], [14, 15]]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"ids": ["7", "x", "y"], "features": TABLE}, "missing for 1 of 2 images, such as 'c.jpg'"),
        ({"ids": ["7", "c"], "features": [[1.0], [np.nan]]}, "features of 'c.jpg' are not finite"),
        ({"ids": ["7", "x/c", "y/c"], "features": TABLE}, "could be 'x/c' or 'y/c'"),
        ({"ids": ["7"], "features": TABLE}, "1 ids for 3 rows"),
        ({"ids": ["7"], "features": np.ones((1, 2, 2))}, r"shape \(1, 2, 2\)"),
        ({"ids": np.array(["7"], dtype=object), "features": TABLE}, "holds Python objects"),
        ({"table": TABLE}, "not 'ids' and 'features'"),
        ({"format_version": 2}, "Upgrade"),
    ],
)
def test_bad_features(tmp_path, captions, arrays, message):
    np.savez(tmp_path / "f.npz", **arrays)
    with pytest.raises(InputError, match=message):
        corpora.read_features(tmp_path / "f.npz", captions)


def test_files_that_hold_no_features(write, tmp_path, captions):
    np.save(tmp_path / "short.npy", TABLE[:1])
    for path, message in [
        (tmp_path / "short.npy", "1 rows for the 2 images"),
        (tmp_path / "absent.npz", "cannot be read"),
        (write("text.npz", "hello"), "no NumPy file"),
    ]:
        with pytest.raises(InputError, match=message):
            corpora.read_features(path, captions)
    with pytest.raises(InputError, match="no image ids"):
        corpora.read_features(tmp_path / "short.npy", corpora.load(write("a.txt", "a dog")))
