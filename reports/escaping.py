"""Text as it must be written in each output format, so that it stays text."""

import re
import unicodedata

import pandas as pd

# After a row's end, LaTeX would read a bare bracket or star as an argument.
_LATEX = {"[": "{[}", "]": "{]}", "*": "{*}", "|": r"\textbar{}", '"': r"\texttt{\char34}"}
# The usual commands for these can bring in a bitmap font, which publishers refuse.
_LATEX |= {"`": r"\char18{}", "$": r"\char36{}", "→": r"$\rightarrow$", "×": r"$\times$"}
# What pdfLaTeX sets without further packages: these, and Latin letters with the usual accents.
_SET = re.compile(
    "[ -~±−→×≥≤ßæÆœŒøØłŁ–—‘’“”…α-ξπρσ-ωΓΔΘΛΞΠΣΦΨΩ]"
    "|[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]"
)
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_])")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_FORMULA = re.compile(r"\s*[=+\-@\t\r]")


def printable(text: str) -> str:
    r"""One line, with control characters spelled out.

    >>> print(printable("a\tb"))
    a\tb
    """
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def latex_text(text: str) -> str:
    r"""Text for a LaTeX table.

    >>> print(latex_text("50%_&"))
    50\%\_\&
    """
    escaped = "".join(map(_latex_character, printable(text)))
    return re.sub("-(?=-)", "-{}", escaped)


def _latex_character(character: str) -> str:
    from pylatexenc.latexencode import unicode_to_latex

    if _SET.fullmatch(unicodedata.normalize("NFD", character)):
        encoded = _LATEX.get(character) or unicode_to_latex(character, unknown_char_warning=False)
        if encoded.isascii():
            return encoded
    # XeLaTeX and LuaLaTeX take the character itself; pdfLaTeX would stop, so it gets the number.
    return rf"\ifdefined\Umathchar {character}\else[U+{ord(character):04X}]\fi{{}}"


def markdown_text(text: str) -> str:
    r"""Text for a Markdown table. An underscore inside a word needs no escape.

    >>> print(markdown_text("<b>|type_rate"))
    \<b\>\|type_rate
    """
    return _MARKDOWN.sub(r"\\\g<0>", printable(text))


def csv_text(frame: pd.DataFrame) -> str:
    """Unrounded values; an apostrophe stands before text that a spreadsheet would run.

    >>> csv_text(pd.DataFrame({"genre": ["=1+1"], "rho": [-0.5]})).split()
    ['genre,rho', "'=1+1,-0.5"]
    """
    defused = frame.astype(object).apply(
        lambda column: pd.Series([_defuse(value) for value in column], column.index, dtype=object)
    )
    # Only this terminator gets a lone carriage return quoted; it is undone outside the quotes.
    text = defused.rename(columns=_defuse).to_csv(index=False, lineterminator="\r\n")
    return re.sub(r'("[^"]*")|\r', r"\1", text)


def _defuse(value: object) -> object:
    if isinstance(value, str) and _FORMULA.match(value):
        return "'" + value
    return value
