"""Captions with image ids: Flickr's token files, COCO's JSON and Karpathy's, and tables."""

import ast
import csv
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from corpora.formats.entry import Entry, is_image_name
from corpora.formats.json_trees import json_rows
from corpora.support.decoding import filled_lines, read_blocks, read_head, read_json, read_lines
from corpora.support.errors import excerpt, located
from corpora.trees.reading import DEFAULTS, Reading

TOKEN_LINE = re.compile(r"(\S[^\t#]*\.\w+)#(\d+)(?:\s+(.*))?")
# One key of Flickr8k ends in ".jpg.1", and the release has no such image.
_NO_IMAGE = re.compile(r".*\.jpg\.\d+")
_DELIMITERS = "\t|;,"
_HEADER_WITHIN = 20
_IMAGE = re.compile(r"(image|img|photo|file)(file)?(name|id|path)?")
_CAPTION = re.compile(r"(caption|comment|sentence|description)s?(text)?|text|raw")
_SPLIT = re.compile(r"(?i)train(ing)?|dev|val(id(ation)?)?|test|restval")
_LIST = re.compile(
    r"""\s*(?:\[\s*["'{]|\[[^]]*,[^]]*\]\s*$|[\w.]*[\[({]+(?:np\.str_\()?["'].*[\])}]\s*$)""", re.S
)
_QUOTED = re.compile(r"""\"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'""")
_STRINGS = re.compile(r"[\w.]*[\[({]+(?:[\w.]*\(?\0\)?,? ?)+[\])}](?:, dtype=.*)?\)?")
_KEY = re.compile(r"""["'](\w+)["']\s*:""")
_CAPTION_NUMBER = re.compile(r"#\d+$")
_NUMBER_AND_CAPTION = re.compile(r"\s*\d\s+(\S.*)")


def read_token_file(path: Path, reading: Reading) -> Iterator[Entry]:
    """Lines of ``image.jpg#0<TAB>caption``."""
    for number, line in filled_lines(path, reading.encoding):
        match = TOKEN_LINE.fullmatch(line)
        if not match:
            cause = f"{excerpt(line)} does not start with an image and a caption number"
            raise located(path, number, cause, "Write image.jpg#0, a tab and the caption")
        image, index, caption = match.groups("")
        if "\t" in caption:
            remedy = "Remove that column, or name all columns in a header"
            raise located(path, number, "a further column follows the caption", remedy)
        known = None if _NO_IMAGE.fullmatch(image) else image
        yield Entry(number, caption, image=known, id=f"{image}#{index}")


def _field(record: Any, key: str, kind: type | tuple[type, ...], path: Path, where: str) -> Any:
    value = record.get(key) if isinstance(record, dict) else None
    if not isinstance(value, kind):
        cause = f"{where} has no valid {key!r}"
        raise located(path, None, cause, "Give COCO's caption annotations or Karpathy's dataset")
    return value


def _slim(record: dict[str, Any]) -> dict[str, Any]:
    """Drop the tokens that go unused, which for COCO would take most of a gigabyte."""
    if "raw" in record:
        return {"raw": record["raw"]}
    # Some tools write every number with a decimal point.
    for key in ("id", "image_id"):
        if isinstance(record.get(key), float) and record[key].is_integer():
            record[key] = int(record[key])
    return record


def read_caption_json(path: Path, reading: Reading = DEFAULTS) -> Iterator[Entry]:
    """COCO's annotations or Karpathy's dataset, image by image."""
    content = read_json(path, _slim, reading.encoding)
    images = _field(content, "images", list, path, "the top level")
    if "annotations" in content:
        return _coco(images, _field(content, "annotations", list, path, "the top level"), path)
    return _karpathy(images, path)


def _coco(images: list[Any], annotations: list[Any], path: Path) -> Iterator[Entry]:
    names = {}
    for index, image in enumerate(images):
        id = _field(image, "id", (int, str), path, f"images[{index}]")
        names[str(id)] = _field(image, "file_name", str, path, f"images[{index}]")
    captions: dict[str, list[str]] = {id: [] for id in names}
    for index, annotation in enumerate(annotations):
        where = f"annotations[{index}]"
        id = str(_field(annotation, "image_id", (int, str), path, where))
        if id not in names:
            cause = f"{where} describes the image {excerpt(id)}, which 'images' does not list"
            raise located(path, None, cause, "List the image, or remove the caption")
        captions[id].append(_field(annotation, "caption", str, path, where))
    for id, name in names.items():
        yield from (Entry(None, caption, image=name) for caption in captions[id])


def _karpathy(images: list[Any], path: Path) -> Iterator[Entry]:
    for position, image in enumerate(images):
        where = f"images[{position}]"
        name = _field(image, "filename", str, path, where)
        split = _field(image, "split", str, path, where) if "split" in image else None
        for index, sentence in enumerate(_field(image, "sentences", list, path, where)):
            here = f"{where}.sentences[{index}]"
            if isinstance(sentence, dict) and "raw" not in sentence:
                caption = " ".join(map(str, _field(sentence, "tokens", list, path, here)))
            else:
                caption = _field(sentence, "raw", str, path, here)
            yield Entry(None, caption, image=name, split=split)


class Columns(NamedTuple):
    """How a table is laid out. ``skip`` counts its title lines and its header."""

    delimiter: str
    skip: int
    width: int
    image: int
    caption: int
    split: int | None = None


def find_columns(lines: Sequence[str]) -> Columns | None:
    """The layout of a caption table, by its header or by an outer column of image names."""
    for index, line in enumerate(lines[:_HEADER_WITHIN]):
        for delimiter in _DELIMITERS:
            cells = [cell.strip().strip("\"'") for cell in line.split(delimiter)]
            named = _named_columns(cells)
            if named and not _is_prose(lines[:index], lines[index + 1 :]):
                return Columns(delimiter, index + 1, len(cells), *named)
            if len(cells) > 1 and _names_image(cells[0]):
                if any(lines[:index]):
                    return None
                caption = 1 + (len(cells) > 2 and cells[1].isdecimal())
                if len(cells) == caption + 2 and _SPLIT.fullmatch(cells[-1]):
                    return Columns(delimiter, index, caption + 2, 0, caption, caption + 1)
                return Columns(delimiter, index, caption + 1, 0, caption)
    filled = [line for line in lines[:_HEADER_WITHIN] if line.strip()]
    for delimiter in _DELIMITERS:
        ends = (line.rpartition(delimiter) for line in filled)
        if filled and all(cut and _names_image(end.strip().strip('"')) for _, cut, end in ends):
            return Columns(delimiter, 0, 2, 1, 0)
    return None


def _named_columns(header: Sequence[str]) -> tuple[int, int, int | None] | None:
    """The places of the image, the caption and the split, if a header names the first two."""
    names = [re.sub(r"[\W_]", "", cell.lower()) for cell in header]
    images = [at for at, name in enumerate(names) if _IMAGE.fullmatch(name)]
    # An id or a folder says less than a file's name.
    images.sort(key=lambda at: (names[at].endswith("id"), names[at] == "filepath"))
    captions = [at for at, name in enumerate(names) if _CAPTION.fullmatch(name)]
    split = names.index("split") if "split" in names else None
    return (images[0], captions[0], split) if images and captions else None


def _is_prose(above: Sequence[str], below: Sequence[str]) -> bool:
    """Whether what looks like a header stands in a text: under a title, and over no image's id."""
    return any(above) and not re.search(r"\d|\w[._/]\w", "\n".join(below[:_HEADER_WITHIN]))


def _captions(cell: str, path: Path, line: int) -> list[str]:
    """The captions in a cell, which may hold a list of them as JSON or Python writes it."""
    if not _LIST.match(cell):
        return [cell]
    text = " ".join(cell.split())
    # NumPy prints a list with no commas, so each string is read by itself.
    if _STRINGS.fullmatch(_QUOTED.sub("\0", text)):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError):
                return [parse(each) for each in _QUOTED.findall(text.partition(", dtype=")[0])]
    cause = f"the list of captions {excerpt(cell)} is not valid JSON"
    raise located(path, line, cause, 'Write it as ["one caption", "another"]')


def _names_image(cell: str) -> bool:
    return is_image_name(_CAPTION_NUMBER.sub("", cell)) and not re.search(r"[\s,;|]", cell)


def _rows(path: Path, lines: list[str], columns: Columns) -> Iterator[tuple[int, list[str], str]]:
    # Kaggle's bar-separated file quotes nothing, and its captions may start with a quote.
    if columns.delimiter in "|\t":
        for number, line in _joined(enumerate(lines, columns.skip + 1), columns.delimiter):
            yield number, [_unquote(cell) for cell in line.split(columns.delimiter)], line
        return
    ended = [line.rstrip() + "\n" for line in lines]
    reader = csv.reader(ended, delimiter=columns.delimiter, skipinitialspace=True, strict=True)
    number = columns.skip + 1
    try:
        for row in reader:
            yield number, row, ended[reader.line_num - 1]
            number = columns.skip + reader.line_num + 1
    except csv.Error as error:
        remedy = 'Put the whole caption in quotes, and write a quote inside it as ""'
        raise located(path, number, f"the row's quotes do not match ({error})", remedy) from error


def _joined(lines: Iterator[tuple[int, str]], delimiter: str) -> Iterator[tuple[int, str]]:
    """Join a line to the one before if that left a quote open, unless it starts with a cell."""
    start, row = 0, ""
    for number, line in lines:
        if row.count('"') % 2 and delimiter not in line.partition('"')[0]:
            row += f" {line}"
        else:
            yield start, row
            start, row = number, line
    yield start, row


def _unquote(cell: str) -> str:
    quoted = re.fullmatch(r'\s*"((?:[^"]|"")*+)"\s*', cell)
    return quoted[1].replace('""', '"') if quoted else cell


def _is_prose_comma(columns: Columns, line: str) -> bool:
    """Whether a row's further separators are its caption's, as they alone have a space after them.

    >>> [_is_prose_comma(Columns(",", 0, 2, 0, 1), x) for x in ("a.jpg,Wet, it ran", "a.jpg,Go,x")]
    [True, False]
    """
    cells = line.rstrip(f"{columns.delimiter} \n").split(columns.delimiter)
    spaced = [cell.startswith(" ") for cell in cells[1:]]
    inside = spaced[columns.caption :]
    return columns.delimiter in ",;" and all(inside) and not any(spaced[: columns.caption])


def _restore_caption(row: list[str], columns: Columns) -> None:
    """One row of Kaggle's results.csv lacks the bar between its number and its caption."""
    if both := next(filter(None, map(_NUMBER_AND_CAPTION.fullmatch, row)), None):
        row += [""] * (columns.width - len(row))
        row[columns.caption] = both[1]


def has_split_column(path: Path) -> bool:
    """Whether a table says which split each row is in."""
    if has_caption_rows(head := read_head(path)):
        return "split" in _KEY.findall(head.lower())
    columns = find_columns(head.split("\n"))
    return columns is not None and columns.split is not None


def has_caption_rows(head: str) -> bool:
    """Whether JSON has keys for an image and a caption, and nothing that may be a tree."""
    has_trees = re.search(r"""["']\s*\([^"]*\(|\[\s*\[|"\s*,\s*\[""", head)
    return bool(_named_columns(_KEY.findall(head))) and not has_trees


def read_caption_rows(path: Path, reading: Reading) -> Iterator[Entry]:
    """A table as JSON: an object for each row, with a caption or a list of them."""
    for number, row in json_rows("".join(read_blocks(path, reading.encoding)), path):
        row = row if isinstance(row, dict) else {}
        values = list(row.values())
        places = _named_columns(list(row)) or (None, None, None)
        image, captions, split = (None if at is None else values[at] for at in places)
        image = image.get("path") if isinstance(image, dict) else image  # as datasets writes one
        captions = captions if isinstance(captions, list) else [captions]
        if not (isinstance(image, str | int) and all(isinstance(each, str) for each in captions)):
            remedy = 'Write each as {"image": "1.jpg", "caption": "A dog runs."}'
            raise located(f"{path}, row {number}", None, "it has no image and caption", remedy)
        for each in captions:
            yield Entry(None, each, image=str(image), split=split and str(split))


def read_table(path: Path, reading: Reading) -> Iterator[Entry]:
    """Rows of an image and a caption, among any other columns."""
    lines = list(read_lines(path, reading.encoding))
    columns = find_columns(lines[:_HEADER_WITHIN])
    if columns is None:
        cause = "no header names an image column and a caption column"
        remedy = "Start it with the line image,caption; or, for plain text, add --input-format text"
        raise located(path, 1, cause, remedy)
    for number, row, line in _rows(path, lines[columns.skip :], columns):
        if not "".join(row).strip():
            continue
        while len(row) > columns.width and not row[-1].strip():
            row.pop()
        if len(row) <= columns.caption or not row[columns.caption].strip():
            _restore_caption(row, columns)
        if len(row) > columns.width == columns.caption + 1 and _is_prose_comma(columns, line):
            row[columns.caption :] = [f"{columns.delimiter} ".join(row[columns.caption :])]
        if not max(columns.image, columns.caption) < len(row) <= columns.width:
            shown = excerpt(columns.delimiter.join(row))
            cause = f"the row {shown} has {len(row)} field(s) for {columns.width} columns"
            remedy = "Name all columns in a header, and quote a caption that holds the separator"
            raise located(path, number, cause, remedy)
        image, caption = _CAPTION_NUMBER.sub("", row[columns.image].strip()), row[columns.caption]
        if _IMAGE.fullmatch(image.lower().replace("_", "")):
            continue  # joined files repeat their header
        if not image:
            raise located(path, number, "the row names no image", "Give each row its image")
        split = None if columns.split is None else "".join(row[columns.split :][:1])
        for each in _captions(caption, path, number):
            yield Entry(number, each, image=image, split=split)
