"""The README and the docs, run as a reader would run them.

A page's ``bash`` and ``python`` blocks run in order in one empty folder. Blocks marked ``sh`` need
a download, a licence or a cluster, so only their options are checked. A ``text`` block is what
the block before it prints: its lines must stand in that output, in order and with none between.
Standard error counts as coming first.
In it ``…`` stands for any text, and on a line of its own for any lines.
``corpus fetch`` registers the copy in the real data instead, and the folders ``gold`` and
``parses`` are MCTB's. After a fetch, a figure may be a little off: it may rest on a text encoder,
whose last bits depend on the processor.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from results.options import commands
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COPIES = {"flickr": "flickr30k", "brown": "brown-tagged", "mctb": "mctb"}
COPIES["wsj-sample"] = "ptb-sample"
FIGURE = r"\d+\.\d+"


def read(page):
    return page.read_text(encoding="utf-8")


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", read(page), re.DOTALL | re.MULTILINE)
    return [(language, code) for language, code in found if language in languages]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "bash", "python")], ids=Path.name.fget
)
def test_the_examples_run_and_print_what_the_page_shows(
    page, tmp_path, monkeypatch, capsys, request
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    namespace, printed, slack = {}, "", 0
    for language, code in blocks(page, "bash", "python", "text"):
        if language == "text":
            assert shows(code, printed, slack), f"The page shows\n{code}\nbut it prints\n{printed}"
        elif language == "python":
            exec(code, namespace)
            printed = capsys.readouterr().out
        else:
            for name in re.findall(r"corpus fetch ([\w-]+)", code):
                copy, slack = request.getfixturevalue("data") / COPIES[name], 0.5
                code = code.replace(f"fetch {name}", f"add {name} '{copy}'")
            if "parses/" in code and not Path("parses").exists():
                for name, copy in {"gold": "mctb", "parses": "mctb-parses/en"}.items():
                    shutil.copytree(request.getfixturevalue("data") / copy, name)
            shell = ["bash", "-euo", "pipefail", "-c", code]
            done = subprocess.run(shell, capture_output=True, encoding="utf-8")
            assert done.returncode == 0, f"{code}\n{done.stderr}"
            printed = done.stderr + done.stdout


def shows(block, printed, slack=0):
    figures = re.findall(FIGURE, block) if slack else []
    lines = (".*".join(map(re.escape, line.split("…"))) for line in block.splitlines())
    pattern = "".join(r"(?:.*\n)*?" if line == ".*" else rf"{line} *\n" for line in lines)
    for figure in figures:
        pattern = pattern.replace(re.escape(figure), f"({FIGURE})", 1)
    match = re.search(f"^{pattern}", printed, re.MULTILINE)
    found = zip(figures, match.groups(), strict=True) if match else ()
    return bool(match) and all(abs(float(a) - float(b)) <= slack for a, b in found)


def test_a_block_must_match_its_output():
    assert shows("b …\n…\ne\n", "a\nb 1.5\nc\nd\ne\nf\n")
    assert not shows("b 1.6\n", "b 1.5\n")
    assert not shows("b 1\n", "b 1.5\n")
    assert shows("b 1.6 1.5\n", "b 1.5 1.6\n", slack=0.2)
    assert not shows("b 1.6\n", "b 1.9\n", slack=0.2)
    assert not shows("a\nc\n", "a\nb\nc\n")


def test_commands_that_cannot_run_here_use_real_options():
    known = {name: {o for p in command.params for o in p.opts} for name, command in commands()}
    text = "".join(code for page in PAGES for _, code in blocks(page, "sh")).replace("\\\n", "")
    calls = re.findall(r"\banalysis ((?:corpus )?\w+)([^#\n]*)", text)
    assert calls
    for name, rest in calls:
        assert set(re.findall(r"(?<= )--[\w-]+", rest)) <= known[name], rest


def links(page):
    found = re.findall(r'(?:\]\(|src=")(?!https?:)([^)#"]*)#?([^)"]*)', read(page))
    return {((page.parent / path).resolve() if path else page, anchor) for path, anchor in found}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", read(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", [*PAGES, *ROOT.glob("parser/bundled/*/*.md")], ids=str)
def test_links_lead_somewhere(page):
    assert [path for path, _ in links(page) if not path.exists()] == []
    assert [(path, at) for path, at in links(page) if at and at not in anchors(path)] == []


def test_the_readme_lists_every_page():
    assert set(PAGES[1:]) <= {path for path, _ in links(PAGES[0])}


def test_every_option_has_help():
    assert [(name, p.name) for name, each in commands() for p in each.params if not p.help] == []
