"""What ``fetch`` can download: addresses, checksums and terms."""

from typing import NamedTuple


class Download(NamedTuple):
    """A file to save as ``name``. Of a zip archive, only the ``members`` that match are kept."""

    url: str
    name: str
    checksum: str | None = None
    members: str | None = None


class Source(NamedTuple):
    """A free corpus, or word vectors."""

    title: str
    terms: str
    megabytes: int
    downloads: tuple[Download, ...]


def _multi30k(commit: str, path: str, name: str | None = None) -> Download:
    # Multi30k publishes no checksums, so each address names a commit.
    url = f"https://raw.githubusercontent.com/multi30k/dataset/{commit}/data/{path}"
    return Download(url, name or path.rpartition("/")[2])


def _nltk(package: str, md5: str, members: str) -> Download:
    # The checksums are those in NLTK's index.xml.
    folder = "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora"
    return Download(f"{folder}/{package}.zip", f"{package}.zip", f"md5:{md5}", members)


_TASK_1 = "e933f8bf6b1c13fd94806dd7da5aa60c0104e09e"
_TASK_2 = "4cf9201f718b05e433e073b69636ef8bf236cf21"

SOURCES = {
    "coco": Source(
        "COCO's captions (COCO Consortium), as Karpathy distributes them with his splits",
        "Creative Commons Attribution 4.0",
        37,
        (
            Download(
                "https://cs.stanford.edu/people/karpathy/deepimagesent/caption_datasets.zip",
                "caption_datasets.zip",
                # As recorded by TensorFlow Datasets.
                "sha256:4cfd70132527b80933105e5829dc9034eaab9573482e2e680abbab6130244817",
                r"(.*/)?dataset_coco\.json",
            ),
        ),
    ),
    "flickr": Source(
        "Flickr30k's captions (Young et al. 2014), from Multi30k (Elliott et al. 2016)",
        "for research only",
        4,
        (
            *(
                _multi30k(_TASK_2, f"task2/raw/{split}.{number}.en.gz")
                for split in ("train", "val", "test_2016")
                for number in range(1, 6)
            ),
            _multi30k(_TASK_2, "task2/image_splits/train_images.txt"),
            _multi30k(_TASK_1, "task1/image_splits/val.txt", "val_images.txt"),
            _multi30k(_TASK_1, "task1/image_splits/test_2016_flickr.txt", "test_2016_images.txt"),
        ),
    ),
    "wsj-sample": Source(
        "NLTK's part of the Penn Treebank's WSJ (© 1995 University of Pennsylvania and LDC)",
        "for non-commercial use only",
        2,
        (_nltk("treebank", "78c24a97940c2504d0ad35dd3f8a560b", r".*/wsj_\d{4}\.mrg"),),
    ),
    "brown": Source(
        "The tagged Brown corpus (Francis and Kučera), from NLTK; it has no trees",
        "for non-commercial use only",
        3,
        (_nltk("brown", "a0a8630959d3d937873b1265b0a05497", r".*/c[fgklmnpr]\d\d"),),
    ),
    "glove": Source(
        "GloVe 840B, 300 wide (Pennington, Socher and Manning 2014)",
        "Public Domain Dedication and License",
        2_180,
        (
            Download(
                "https://nlp.stanford.edu/data/glove.840B.300d.zip",
                "glove.840B.300d.zip",
                "sha256:c06db255e65095393609f19a4cfca20bf3a71e20cc53e892aafa490347e3849f",
            ),
        ),
    ),
}
