import csv
import io
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from corpora import InputError
from reports import render_table
from tests.reports.inspection import HOSTILE, Page, typeset

FRAME = pd.DataFrame(
    {
        "system": ["right", "漢字"],
        "sentence_f1": [51.604, None],
        "sentence_f1_sd": [1.26, None],
        "sentences": [5000, 7],
        "note": [None, "No spans."],
    }
)


def test_plain_text_is_aligned_also_around_wide_characters():
    assert render_table(FRAME).splitlines() == [
        "system          S-F1  sentences  note",
        "──────  ────────────  ─────────  ─────────",
        "right   51.60 ± 1.26       5000",
        "漢字      n/a                 7  No spans.",
    ]


def test_csv_keeps_every_key_unrounded():
    assert render_table(FRAME, "csv").splitlines() == [
        "system,sentence_f1,sentence_f1_sd,sentences,note",
        "right,51.604,1.26,5000,",
        "漢字,,,7,No spans.",
    ]


@pytest.mark.parametrize(
    ("column", "value", "shown"),
    [
        ("p_value", 0.000507, "0.00051"),
        ("partial_p_value", 1.0, "1.0"),
        ("p_value", 3e-9, "3.0e-09"),
        ("rho", -0.91666, "-0.917"),
        ("difference", -0.001, "0.00"),
        ("grounded", True, "yes"),
        ("seeds", pd.NA, "n/a"),
    ],
)
def test_precision_suits_the_column(column, value, shown):
    assert render_table(pd.DataFrame({column: [value]})).split()[-1] == shown


@pytest.mark.parametrize("format", ["table", "csv", "markdown", "latex"])
def test_a_frame_without_rows_keeps_its_header(format):
    assert "system" in render_table(FRAME[:0], format).lower()


def test_an_unknown_format_is_refused():
    with pytest.raises(InputError, match="Use table, csv, markdown or latex"):
        render_table(FRAME, "html")


@given(st.text(st.sampled_from("=+-@\t\r\n ,\"'a1"), min_size=1))
def test_csv_text_reads_back_and_is_never_a_formula(text):
    written = render_table(pd.DataFrame({text: [text], "rho": [-0.5]}), "csv")
    header, row = csv.reader(io.StringIO(written, newline=""))
    assert header[0] == row[0] in (text, "'" + text)
    assert not row[0].lstrip().startswith(tuple("=+-@"))
    assert row[1] == "-0.5"


@given(st.sampled_from(HOSTILE) | st.text(st.sampled_from("_*`<>[]()|\\&#!~ab1;"), min_size=1))
def test_markdown_text_renders_as_itself(text):
    written = render_table(pd.DataFrame({"genre": [text]}), "markdown")
    page = Page(MarkdownIt().enable(["table", "strikethrough"]).render(written))
    assert page.texts == ["genre", text]
    assert {tag for tag, _ in page.tags} == {"table", "thead", "tbody", "tr", "th", "td"}


def test_control_characters_do_not_reach_the_terminal():
    assert render_table(pd.DataFrame({"a": ["\x1b[2Jx\ny"]})).endswith("\\x1b[2Jx\\ny\n")


def test_latex_compiles_and_shows_text_as_text(tmp_path):
    names = [*HOSTILE, "*star", "τVC-PCFG", "βΔ", "café", "a--b", "漢", "S → NP"]
    names += ["".join(map(chr, range(start, start + 6))) for start in range(0, 0x200, 6)]
    table = render_table(pd.DataFrame({"a_b": names, "rho": -0.5, "rho_sd": 0.1}), "latex")
    file = tmp_path / "table.tex"
    preamble = r"\documentclass{article}\usepackage{booktabs}\pdfpageheight=60cm\begin{document}"
    file.write_text(preamble + table + r"\end{document}", encoding="utf-8")
    text = typeset(file)
    for shown in [
        "<script>",
        "&$x$",
        "=1+1",
        r"\input{x}",
        "[a]|*b*",
        "*star",
        "a--b",
        "β",
        "→",
        "[U+6F22]",
    ]:
        assert shown in text
    assert text.count("−0.500") == len(names)


def test_tables_load_no_plotting_library():
    code = (
        "import sys, pandas, reports; reports.render_table(pandas.DataFrame({'a': [1]})); "
        "sys.exit('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_papers_table(tmp_path):
    frame = pd.DataFrame({"system": ["oracle", "right", "ours"], "NP": [100.0, 70, 60]})
    frame = frame.assign(sentence_f1=[85.0, 40, 55], p_holm=[None, None, 0.01], seed_p_value=0.5)
    frame.attrs["best"] = ["NP", "sentence_f1"]
    latex = render_table(frame, "latex")
    assert latex.splitlines()[2:8] == [
        r"System & NP & S-F1 & p (Holm) & p (seeds) \\",
        r"\midrule",
        r"right-branching & \textbf{70.0} & 40.0 &  & 0.50 \\",
        r"ours & 60.0 & \textbf{55.0}\rlap{$^\dagger$} & 0.010 & 0.50 \\",
        r"\midrule",
        r"oracle & 100.0 & 85.0 &  & 0.50 \\",
    ]
    assert "**55.0**†" in render_table(frame, "markdown")
    (file := tmp_path / "table.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{latex}\end{{document}}"
    )
    assert "55.0†" in typeset(file)


def test_a_small_p_value_is_a_power_of_ten_in_latex():
    frame = pd.DataFrame({"system": ["5e-05"], "p_value": [0.00005]})
    assert r"5e-05 & $5.0\times10^{-5}$" in render_table(frame, "latex")
