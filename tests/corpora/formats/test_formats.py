import json

import pytest

import corpora
from corpora import InputError, Phrase
from corpora.formats import detect_format

PAIRS = [("1.jpg", "A dog runs"), ("1.jpg", "Red white and blue"), ("2.jpg", "A cat")]
COCO = {
    "info": {},
    "images": [{"id": 1, "file_name": "1.jpg"}, {"id": 2.0, "file_name": "2.jpg"}],
    "annotations": [
        {"image_id": 1, "caption": "A dog\nruns.\n"},
        {"image_id": 2, "caption": "A cat"},
        {"image_id": 1, "caption": "Red, white and blue"},
    ],
}
KARPATHY = {
    "images": [
        {"filename": "1.jpg", "sentences": [{"raw": text, "tokens": []} for _, text in PAIRS[:2]]},
        {"filename": "2.jpg", "sentences": [{"tokens": ["A", "cat"]}]},
    ]
}


@pytest.mark.parametrize(
    ("format", "content"),
    [
        ("coco", json.dumps(COCO, indent=1)),
        ("karpathy", json.dumps(KARPATHY)),
        ("flickr", "1.jpg#0\tA dog runs .\n1.jpg#1\tRed , white and blue\n\n2.jpg#0\tA cat\n"),
        ("csv", 'image,caption\n1.jpg,A dog runs\n1.jpg,"Red, white and blue"\n2.jpg,A cat'),
        ("csv", '"1.jpg#0";"A dog runs"\n"1.jpg#1";"Red white and blue"\n"2.jpg#0";"A cat"\n'),
        ("csv", "A dog runs\t1.jpg#0\nRed, white and blue\t1.jpg#1\nA cat\t2.jpg#0\n"),
        ("csv", 'A dog runs,1.jpg\n"Red, white and blue",1.jpg\n\nA cat,2.jpg\n'),
        (
            "csv",
            "img_id;raw;filename\n7;['A dog runs',\u00a0'Red white and blue'];1.jpg\n8;A cat;2.jpg",
        ),
        ("csv", "1.jpg,A dog runs\n1.jpg,Red, white and blue\n2.jpg,A cat\n"),
        (
            "csv",
            'Export\n\nCaption;n;Image ID;\n"A dog\nruns";1;1.jpg;\n;;;\n'
            "Red white and blue;2;1.jpg;\nA cat;3;2.jpg;\n",
        ),
        (
            "csv",
            'image_name| comment_number| comment\n1.jpg| 0| " A dog " runs\n'
            '1.jpg| 1| " Red white and blue\n2.jpg| 4   A cat .\n',
        ),
        (
            "csv",
            'image_name|comment_number|comment|x\n1.jpg|0|"A dog\nruns"|\n'
            "1.jpg|1|Red white and blue|\n2.jpg| 4   A cat||\n",
        ),
    ],
)
def test_captions(write, format, content):
    path = write("captions.txt", content)
    assert detect_format(path) == format
    assert [(each.image, " ".join(each.words)) for each in corpora.load(f"{path}:all")] == PAIRS


@pytest.mark.parametrize("start", ["1.jpg#0\t", "1.jpg\t", "1.jpg,"])
def test_a_further_column_is_no_part_of_the_caption(write, start):
    with pytest.raises(InputError, match=r"a\.txt, line 2: .*header"):
        corpora.load(write("a.txt", f"{start}A dog\n{start}A cat{start[-1]}blurred\n"))


@pytest.mark.parametrize("between", ",\t")
def test_a_third_column_of_splits(write, texts, between):
    path = write("a.txt", "a.jpg,A dog runs,train\nb.jpg,A cat,test\n".replace(",", between))
    assert (texts(f"{path}:train"), texts(path)) == (["A dog runs"], ["A cat"])


def test_a_dropped_caption_is_counted_and_shifts_nothing(write):
    corpus = corpora.load(write("a.txt", "1.jpg#0\t...\n2.jpg#0\tA cat\n3.jpg.1#0\tA bus\n"))
    assert [(each.id, each.image) for each in corpus] == [("2.jpg#0", "2.jpg"), ("3.jpg.1#0", None)]
    assert corpus.dropped == {"punctuation tokens": 1, "sentences with no words": 1}


def test_trees_beside_captions(write):
    path = write("a.txt", "1.jpg#0\tA dog.\n\n2.jpg#0\tA cat\n3.jpg#0\tA bus\n")
    write("a.trees.txt", "(NP (DT A) (NN dog) (. .))\n\n\n(TOP (NP (DT A) (NN bus)))\n")
    for spec in (path, path.parent):
        corpus = corpora.load(spec)
        assert [(each.image, each.tree.words[1]) for each in corpus] == [
            ("1.jpg", "dog"),
            ("3.jpg", "bus"),
        ]
        assert corpus.dropped["sentences that the parser gave no tree"] == 1


def test_the_authors_json_lines(write):
    rows = [
        ["a dog runs", [[0, 1], [2, 2], [0, 2]], ["NP", "VP", "S"], ["DT", "NN", "VBZ"]],
        ["a red bus .", [[1, 2], [0, 3]]],
    ]
    first, second = corpora.load(write("a.json", "\n".join(map(json.dumps, rows))))
    assert corpora.write_brackets(first.tree) == "(S (NP (DT a) (NN dog)) (VP (VBZ runs)))"
    assert second.tree.phrases == (Phrase("", 1, 3), Phrase("", 0, 3))
    assert second.tags is None


def test_tagged_brown(write):
    line = "\tThe/at-tl 1/2/cd --/---hl (/( isn't/bez* not/*-hl )/)-hl ;/. &/cc\n"
    corpus = corpora.load(write("cf01", line))
    (sentence,) = corpus
    assert sentence.words == ("The", "1/2", "isn't", "not", "&")
    assert sentence.tags == ("at", "cd", "bez*", "*", "cc")
    assert (corpus.tagset, sentence.tree) == ("brown", None)


@pytest.mark.parametrize(
    "text",
    [
        "(Reuters) - Shares fell.\nThey rose.\n",
        "(laughs)\nThat is all.\nThanks (really).\n",
        "[1] A note.\n",
        "# Title\nYes and/or no.\n",
        "See the picture in photo.jpg, please.\n",
        "Here it is, photo.jpg\nThanks.\n",
    ],
)
def test_text_that_resembles_something_else(write, text):
    assert detect_format(write("a.txt", text)) == "text"


def test_an_option_overrides_detection(write, texts):
    path = write("a.txt", "(a (red bus))\n")
    assert texts(path) == ["bus"]
    assert texts(path, format="unlabelled") == ["a red bus"]


@pytest.mark.parametrize(
    ("name", "sentences", "with_trees", "with_images"),
    [
        ("masc/twitter", 1959, 1959, 0),
        ("mctb", 5000, 5000, 0),
        ("ptb-sample", 3914, 3914, 0),
        ("flickr30k-parsed", 10_070, 10_070, 0),
        ("coco/annotations", 25_014, 0, 25_014),
        ("formats/flickr8k_kaggle_captions.txt", 5, 0, 5),
        ("formats/results.csv", 11, 0, 11),
        ("formats/results_20130124.token", 10, 0, 10),
        ("formats/vgnsl-unlabelled.txt", 20, 20, 0),
    ],
)
def test_real_files(data, name, sentences, with_trees, with_images):
    corpus = corpora.load(data / name, default_split="all")
    assert len(corpus) == sentences
    assert sum(each.tree is not None for each in corpus) == with_trees
    assert sum(each.image is not None for each in corpus) == with_images
    assert corpus.dropped["punctuation tokens"] > 0
