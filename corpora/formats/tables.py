"""Captions in a table with a row each, as Kaggle has them and as spreadsheets save them."""

import ast
import csv
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from corpora.formats.entry import Entry
from corpora.formats.image_ids import is_image_name
from corpora.formats.json_trees import json_rows
from corpora.support.decoding import read_blocks, read_head, read_lines
from corpora.support.errors import excerpt, located
from corpora.trees.reading import Reading

_DELIMITERS = "\t|;,"
_HEADER_WITHIN = 20
_IMAGE = re.compile(r"(image|img|photo|file)(file)?(name|id|path)?")
_CAPTION = re.compile(r"(caption|comment|sentence|description)s?(text)?|text|raw")
_SPLIT = re.compile(r"(?i)train(ing)?|dev|val(id(ation)?)?|test|restval")
_LIST = re.compile(
    r"""\s*(?:\[\s*["'{]|\[[^]]*,[^]]*\]\s*$|[\w.]*[\[({]+(?:np\.str_\()?["'].*[\])}]\s*$)""", re.S
)
_QUOTED = re.compile(r"""\"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'""")
_KEY = re.compile(r"""["'](\w+)["']\s*:""")
_CAPTION_NUMBER = re.compile(r"#\d+$")
_NUMBER_AND_CAPTION = re.compile(r"\s*\d\s+(\S.*)")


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
            if (named := _named_columns(cells)) and not _is_prose(
                lines[:index], lines[index + 1 :]
            ):
                return Columns(delimiter, index + 1, len(cells), *named)
            if len(cells) > 1 and _names_image(cells[0]):
                if any(lines[:index]):
                    return None
                caption = 1 + (len(cells) > 2 and cells[1].isdecimal())
                if len(cells) == caption + 2 and _SPLIT.fullmatch(cells[-1]):
                    return Columns(delimiter, index, caption + 2, 0, caption, caption + 1)
                return Columns(delimiter, index, caption + 1, 0, caption)
    filled = [line for line in lines[:_HEADER_WITHIN] if line.strip()]
    for delimiter in _DELIMITERS if filled else ():
        ends = (line.rpartition(delimiter) for line in filled)
        if all(found and _names_image(last.strip().strip('"')) for _, found, last in ends):
            return Columns(delimiter, 0, 2, 1, 0)
    return None


def _named_columns(header: Sequence[str]) -> tuple[int, int, int | None] | None:
    """The places of the image, the caption and the split, if a header names the first two."""
    names = [re.sub(r"[\W_]", "", cell.lower()) for cell in header]
    images = [at for at, name in enumerate(names) if _IMAGE.fullmatch(name)]
    images.sort(
        key=lambda at: (names[at].endswith("id"), names[at] == "filepath")
    )  # these say less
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
    if re.fullmatch(
        r"[\w.]*[\[({]+(?:[\w.]*\(?\0\)?,? ?)+[\])}](?:, dtype=.*)?\)?", _QUOTED.sub("\0", text)
    ):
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
    seen: Counter[str] = Counter()
    for number, row in json_rows("".join(read_blocks(path, reading.encoding)), path):
        named = _named_columns([*row]) if isinstance(row, dict) else None
        image, captions, split = (
            None if at is None else [*row.values()][at] for at in named or [None] * 3
        )
        image = image.get("path") if isinstance(image, dict) else image  # as datasets writes one
        captions = captions if isinstance(captions, list) else [captions]
        if not (isinstance(image, str | int) and all(isinstance(each, str) for each in captions)):
            remedy = 'Write each as {"image": "1.jpg", "caption": "A dog runs."}'
            raise located(f"{path}, row {number}", None, "it has no image and caption", remedy)
        image, split = str(image), split and str(split)
        for each in captions:
            yield Entry(None, each, image=image, id=f"{image}#{seen[image]}", split=split)
            seen[image] += 1


def read_table(path: Path, reading: Reading) -> Iterator[Entry]:
    """Rows of an image and a caption, among any other columns."""
    lines = list(read_lines(path, reading.encoding))
    columns = find_columns(lines[:_HEADER_WITHIN])
    if columns is None:
        cause = "no header names an image column and a caption column"
        remedy = "Start it with the line image,caption; or, for plain text, add --input-format text"
        raise located(path, 1, cause, remedy)
    seen: Counter[str] = Counter()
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
            yield Entry(number, each, image=image, id=f"{image}#{seen[image]}", split=split)
            seen[image] += 1
