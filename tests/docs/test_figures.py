"""Every measured figure in the docs is the one in ``results/``."""

import re

import pytest

from results.pages import PAGES, filled


@pytest.mark.parametrize("page", PAGES, ids=lambda page: f"{page.parent.name}/{page.name}")
def test_the_figures_are_those_of_the_result_files(page):
    text = page.read_text(encoding="utf-8")
    assert text == filled(text), "Run: python -m results"
    assert not re.findall(r"^[ -]*<!--.*?-->.+", text, re.MULTILINE), "Markdown would hide this"


def test_a_stale_figure_is_replaced():
    place = "It is <!--= 1 - 10 / 3 -->{}<!--=-->."
    assert filled(place.format("7")) == place.format("−2.3")
