import logging

import matplotlib
import pandas as pd
import pytest
from matplotlib.figure import Figure

import analysis
import corpora
import reports
from tests.reports.inspection import faults, texts

SCORES = pd.DataFrame(
    {"system": ["a"], "target": "t", "genre": "all", "sentence_f1": 50.0, "mean_length": 9.0}
)


@pytest.fixture
def shown(monkeypatch):
    """The texts of the figures that get saved, each checked for faults."""
    found, save = [], Figure.savefig

    def check(figure, *arguments, **options):
        assert not faults(figure)
        found.extend(text.get_text().replace("\n", " ") for text in texts(figure))
        save(figure, *arguments, **options)

    monkeypatch.setattr(Figure, "savefig", check)
    return found


@pytest.fixture(scope="module")
def gold(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ANALYSIS_HOME", str(tmp_path_factory.mktemp("home")))
        return corpora.load("sample")


def trees(gold, every):
    """Gold trees that keep their root and every so many of their other phrases."""
    return [corpora.Tree(each.words, each.tags, each.tree.phrases[::-every][::-1]) for each in gold]


def test_scores_by_genre(gold, shown, tmp_path):
    runs = {"mine": [trees(gold, 2), trees(gold, 3)]}
    frame = analysis.evaluate(gold, runs, baselines=["right"], by_genre=True)
    reports.plot_scores(frame, tmp_path / "new" / "scores.PDF")
    assert (tmp_path / "new" / "scores.PDF").read_bytes().startswith(b"%PDF")
    values = [f"{value:.1f}" for value in frame["sentence_f1"]]
    assert {"mine", "right-branching", "science", "± 1 s.d. over seeds", *values} <= set(shown)


def test_a_bootstrap_replaces_the_deviation(gold, shown, tmp_path):
    frame = analysis.evaluate(gold, baselines=["left", "random"], bootstrap=20)
    reports.plot_scores(frame, tmp_path / "scores.svg")
    assert "95% bootstrap interval" in shown
    assert "± 1 s.d. over seeds" not in shown


def test_each_system_has_its_own_perm_bar(gold, shown, tmp_path):
    frame = analysis.perm(gold, {"a": trees(gold, 2), "b": trees(gold, 3)}, shuffles=5)
    reports.plot_scores(frame, tmp_path / "perm.png")
    assert {"a", "PERM of a", "b", "PERM of b"} <= set(shown)


@pytest.mark.parametrize("sources", [["sample/captions"], ["sample/captions", "sample/news"]])
def test_overlap(gold, shown, tmp_path, sources):
    frame = analysis.overlap(sources, gold, by_genre=True)
    reports.plot_overlap(frame, tmp_path / "overlap.svg")
    values = [f"{value:.1f}" for value in frame["instance_rate"][frame["factor"] == "word"]]
    assert {"in sample/captions", "lexical rules", "non-lexical rules", "news", *values} <= set(
        shown
    )


@pytest.mark.parametrize("single_lengths", [False, True])
def test_buckets(gold, shown, tmp_path, single_lengths):
    runs = {"half": trees(gold, 2), "third": trees(gold, 3), "perfect": trees(gold, 1)}
    frame = analysis.buckets(
        gold,
        runs,
        vocabulary="sample/captions",
        single_lengths=single_lengths,
        convention="no-root",
    )
    reports.plot_buckets(frame, tmp_path / "buckets.svg")
    assert {"0 unknown", "3+ unknown", "n/a: no gold span was missed"} <= set(shown)


def test_correlations_leave_out_a_constant_column(gold, shown, tmp_path):
    table = analysis.domain_table("sample/captions", [(gold, trees(gold, 2))], by_genre=True)
    frame = analysis.correlate(table.assign(flat=1), factors=["word_type_rate", "flat"])
    reports.plot_correlations(frame, tmp_path / "rho.svg")
    assert {"word type overlap", "flat", "n/a"} & set(shown) == {"word type overlap"}
    assert "There is no ρ for flat." in frame.attrs["notes"]


def test_correlations_name_their_own_score_and_control(shown, tmp_path):
    table = pd.DataFrame({"NP": [1, 3, 2, 5, 4], "x": [1, 2, 3, 4, 5], "size": [2, 1, 5, 3, 4]})
    frame = analysis.correlate(table, score="NP", factors=["x"], control="size")
    reports.plot_correlations(frame, tmp_path / "rho.svg")
    assert {"Spearman's ρ with NP", "ρ with size partialled out"} <= set(shown)


@pytest.mark.parametrize("every", [2, 3])
def test_comparison(gold, shown, tmp_path, every):
    frame = analysis.compare(gold, {"a": trees(gold, 2), "b": trees(gold, every)})
    reports.plot_comparison(frame, tmp_path / "difference.svg")
    assert {"a − b", "S-F1", "C-F1"} <= set(shown)


@pytest.mark.parametrize(
    ("frame", "name", "message"),
    [
        (SCORES, "figure.gif", r"End it in \.pdf, \.svg or \.png"),
        (SCORES, ".", "this is a folder"),
        (SCORES[:0], "figure.pdf", "nothing to draw"),
        (SCORES.drop(columns="sentence_f1"), "figure.pdf", "needs the columns sentence_f1"),
    ],
)
def test_bad_input_writes_nothing(tmp_path, frame, name, message):
    with pytest.raises(corpora.InputError, match=message):
        reports.plot_scores(frame, tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", ["pdf", "svg", "png"])
def test_the_users_matplotlib_settings_neither_matter_nor_change(tmp_path, suffix):
    reports.plot_scores(SCORES, tmp_path / f"a.{suffix}")
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        reports.plot_scores(SCORES, tmp_path / f"b.{suffix}")
        assert matplotlib.rcParams["font.size"] == 30
    assert (tmp_path / f"a.{suffix}").read_bytes() == (tmp_path / f"b.{suffix}").read_bytes()


@pytest.mark.filterwarnings("error")
def test_a_character_without_a_glyph_gets_one_plain_warning(tmp_path, caplog):
    with caplog.at_level(logging.WARNING, "reports"):
        reports.plot_scores(SCORES.assign(system="\U000e0041\U000f0001"), tmp_path / "a.png")
    assert caplog.text.count("show as boxes") == 1


def test_one_domain_has_its_systems_on_the_axis_and_shows_their_seeds(gold):
    runs = {"mine": [trees(gold, 2), trees(gold, 3)]}
    figure = reports.plot_scores(analysis.evaluate(gold, runs, baselines="right"))
    (axes,) = figure.axes
    assert [name.get_text() for name in axes.get_yticklabels()] == ["right-branching", "mine"]
    assert [text.get_text() for text in figure.legends[0].texts] == [
        "± 1 s.d. over seeds",
        "one seed",
    ]
    seeds = [analysis.evaluate(gold, run)["sentence_f1"][0] for run in runs["mine"]]
    assert list(axes.collections[-1].get_offsets()[:, 0]) == pytest.approx(seeds)
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_errors_and_agreement(gold, shown, tmp_path):
    runs = {"_mine": [trees(gold, 2), trees(gold, 3)]}
    reports.plot_errors(analysis.errors(gold, runs, baselines="right"), tmp_path / "errors.svg")
    frame = analysis.agreement(runs, baselines="right")
    reports.plot_agreement(frame, tmp_path / "agreement.svg")
    assert {"NP", "coordination", "span width (words)", f"{frame['agreement'][3]:.1f}"} <= set(
        shown
    )
    assert shown.count("_mine") == 5


def test_samples_of_equal_size_are_not_called_seeds(gold, shown, tmp_path):
    frame = analysis.overlap([gold, gold.of_genres(["news"]).sentences], gold, equal_size=True)
    reports.plot_overlap(frame, tmp_path / "overlap.svg")
    assert {"± 1 s.d. over subsamples", "% of types covered"} <= set(shown)
