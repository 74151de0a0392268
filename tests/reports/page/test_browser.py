"""A page in a real browser: its numbers open into the sentences that the commands give."""

import base64
import gzip
import json
import re
import shutil
import subprocess
from dataclasses import replace

import pytest

import analysis
import corpora
from analysis.scoring.experiment import Experiment
from analysis.scoring.texts import Scoring
from analysis.study.survey import survey_files
from reports import write_report
from tests.analysis.measures.test_guidelines import added, noisy
from tests.analysis.trees import corpus_of

SCRIPT = "</script><img/src=x>"
OPTIONS = {"convention": "evalb", "labelled": True}


@pytest.fixture(scope="module")
def given():
    """The second domain has a guideline of its own, and a word that looks like markup."""
    trees = list({each.words: each.tree for each in corpora.load("sample:all")}.values())
    home, away = trees[::30], trees[1::30]
    away[0] = replace(away[0], words=(SCRIPT, *away[0].words[1:]))
    source = corpus_of([tree for at, tree in enumerate(trees) if at % 30 > 1], name="source")
    rewritten = [replace(tree, phrases=tuple(added(tree))) for tree in away]
    runs = {
        name: {"home": noisy(home, 1, rate), "away": noisy(away, 2, rate)}
        for name, rate in {"good": 0.05, "poor": 0.3}.items()
    }
    golds = {"home": corpus_of(home), "away": corpus_of(rewritten)}
    return {"gold": golds, "predictions": runs, "source": source}


@pytest.fixture(scope="module")
def results(given):
    experiment = Experiment.of(**given, scoring=Scoring("evalb", labelled=True))
    return survey_files(experiment)


@pytest.fixture(scope="module")
def written(results, tmp_path_factory):
    def write(sentences):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("reports.page.report.FIGURE_SUFFIXES", [".svg"])
            out = tmp_path_factory.mktemp("page")
            return write_report(results.tables, results.about, out, sentences=sentences)

    return write


@pytest.fixture(scope="module")
def whole(written):
    return written("all")


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is needed to open the page")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield driver.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def page(browser, whole):
    """It fails a test if the page asks for any other file, or if its script fails."""
    page, faults = browser.new_page(permissions=["clipboard-read", "clipboard-write"]), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda each: each.url.startswith(whole.as_uri()) or faults.append(each))
    page.goto(whole.as_uri())
    page.wait_for_selector("#filters")
    yield page
    page.close()
    assert not faults


def follow(page, selector):
    """Click, and return the numbers in the line above the sentences."""
    before = page.text_content("#count")
    page.locator(selector).first.click()
    page.locator("#count").filter(has_not_text=before).wait_for()
    text = page.text_content("#count").replace(",", "")
    return [int(each) for each in re.findall(r"(\d+) (?:sentence|error|bracket)", text)]


def shown_ids(page):
    return [each.split()[1] for each in page.locator("article h4").all_text_contents()]


def test_a_type_of_error_opens_with_the_counts_of_errors(page, given):
    rows = analysis.errors(**given, **OPTIONS).query("system == 'good' and target == 'away'")
    row = rows.query("kind == 'type' and item == 'wrong label'").iloc[0]
    counts = follow(page, "#error-types a[href*='domain=away'][href*='wrong+label']")
    assert counts[1:] == [row["count"], row["brackets"]]
    first = page.locator("article").first
    assert first.locator(".bar.marked").count() >= 2
    assert re.search(r"wrong \[.*\]: predicted ZZ, gold [A-Z]+\. wrong label", first.text_content())


def test_a_cause_opens_with_the_sentences_of_explain(page, given):
    rows = analysis.explain(**given, **OPTIONS, show="guidelines", resamples=9)
    examples = [row for row in rows.attrs["examples"] if row["system"] == "good"]
    follow(page, "#explain svg a[*|href*='factor=guidelines']")
    assert shown_ids(page) == [row["sentence"] for row in examples]
    top = next(row for row in rows.attrs["constructions"] if row["target"] == "away")
    assert follow(page, "#guidelines a[href*='domain=away']")[2] == top["brackets"]


def test_a_score_and_a_bucket_open_with_their_sentences(page, given, results):
    table = analysis.sentence_scores(given["gold"], given["predictions"], **OPTIONS)
    own = table.query("system == 'poor' and target == 'home'")
    wrong = (own["predicted"] + own["gold"] - 2 * own["matched"]).sum()
    counts = follow(page, "#scores a[href*='domain=home&system=poor']")
    assert (counts[0], counts[2]) == (len(own), wrong)
    assert shown_ids(page)[0] == own["sentence"][own["sentence_f1"].round(2).idxmin()]
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    bucket = results.tables["buckets"].query("system == 'good'").dropna(subset="ratio").iloc[0]
    address = page.locator("#buckets svg a").first.get_attribute("xlink:href")
    page.goto(page.url.partition("#")[0] + address)
    page.locator("#count", has_text=f"{bucket['sentences']} sentences").wait_for()


def test_a_search_has_an_address_and_keeps_markup_as_text(page, browser):
    page.fill("[name=words]", SCRIPT.upper())
    page.check("[name=also][value=poor]")
    other = browser.new_page()
    other.goto(page.url)
    other.wait_for_selector("article")
    for each in (page, other):
        assert each.text_content("#count").startswith("1 sentence,")
        assert each.locator(".word").first.text_content() == SCRIPT
        assert {*each.locator(".name").all_text_contents()} == {"gold", "good", "poor"}
        assert each.locator("img").count() == 0


def test_tables_are_copied_and_figures_saved(page, whole):
    page.click("#scores button")
    page.locator("#scores button", has_text="Copied").wait_for()
    latex = (whole.parent / "tables/scores.tex").read_text("utf-8")
    assert page.evaluate("navigator.clipboard.readText()") == latex
    with page.expect_download() as saved:
        page.click("#explain button")
    assert "guidelines" in saved.value.path().read_text("utf-8")


def test_a_phone_shows_the_mean_and_nothing_overflows(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    follow(page, "#scores a[href*='domain=away']")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    box = page.locator("#scores th", has_text="Mean").bounding_box()
    assert box["x"] + box["width"] <= 360


def test_without_scripts_it_reads_and_prints_whole(browser, whole, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is needed to read the print")
    page = browser.new_page(java_script_enabled=False)
    page.goto(whole.as_uri())
    page.pdf(path=tmp_path / "page.pdf", format="A4", margin={"left": "1cm", "right": "1cm"})
    command = ["pdftotext", "-raw", tmp_path / "page.pdf", "-"]
    printed = "".join(subprocess.run(command, capture_output=True, text=True).stdout.split())
    ends = page.locator("tr > :last-child, .verdict").all_text_contents()
    assert len(ends) > 100
    assert [each for each in ends if "".join(each.split()).rstrip("†") not in printed] == []


def held(index):
    packed = re.search('<script id="data".*?>(.*?)<', index.read_text("utf-8"))[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))["domains"]


def test_by_default_few_sentences_leave_and_on_request_none(written, given):
    sizes = [len(each) for each in given["gold"].values()]
    index = written(None)
    assert [len(each["words"]) for each in held(index)] == [size // 20 for size in sizes]
    assert f"only {sum(size // 20 for size in sizes)} of the {sum(sizes)}" in index.read_text(
        "utf-8"
    )
    index = written(0)
    assert [each["words"] for each in held(index)] == [[], []]
    text = " ".join(file.read_text("utf-8") for file in index.parent.rglob("*.*"))
    text = re.sub(r"[\[\]]", "", text)
    sentences = [each.words for gold in given["gold"].values() for each in gold]
    assert not [each for each in sentences if " ".join(each[1:5]) in text and len(each) > 4]
    assert "img/src" not in text


def test_with_few_sentences_every_link_still_opens_some(browser, written):
    page = browser.new_page()
    page.goto(written(3).as_uri())
    page.wait_for_selector("#filters")
    links = page.locator("td a[href]").evaluate_all("all => all.map(each => each.hash)")
    assert 5 < len(links) < page.locator("td a").count()
    for link in links[::4]:
        page.evaluate("hash => { location.hash = hash; follow() }", link)
        assert page.locator("article").count()
