import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure

from reports.charts.canvas import new_figure, text_width, wrap
from reports.charts.points import ratio_chart, scatter_chart
from reports.charts.style import print_style, system_styles, tints
from reports.items import domains, embeddings
from reports.items.contents import SECTIONS
from reports.items.item import Unsupported, select
from reports.items.scores import chart_by_genre, chart_by_target, chart_by_training_length
from tests.reports.inspection import HOSTILE, faults, texts
from tests.reports.made_up import made_up

LONG = "/data/treebanks/english/a-very-long-folder-name/with/more/below/it/section-23.mrg"
NAMES = [
    f"{name}-{n}" for n in range(5) for name in ("law", "court-transcript", "web", "blog", "x")
]
SHAPES = {
    "2 targets": {"coco": [], "wsj": []},
    "25 genres": {"masc": NAMES},
    "25 targets": {name: [] for name in [*NAMES[:24], LONG]},
}


@pytest.fixture(autouse=True)
def style():
    with print_style():
        yield


def first_figures(results):
    """Each item's first page: later ones repeat its layout."""
    for item in (item for items in SECTIONS.values() for item in items):
        try:
            part = next(item.build(results))
        except Unsupported:
            continue
        if isinstance(part.content, Figure):
            yield item.stem, part.content


def bars(axes):
    """Each bar's length and colour, from the top."""
    drawn = [bar for bar in axes.patches if np.isfinite(bar.get_width())]
    ordered = sorted(drawn, key=lambda bar: bar.get_y())
    return [(bar.get_width(), to_hex(bar.get_facecolor())) for bar in ordered]


def test_the_check_sees_overlapping_cut_and_tiny_text():
    figure = new_figure(3, 1)
    figure.text(0.5, 0.5, "one")
    figure.text(0.51, 0.5, "two", size=4)
    figure.text(0.99, 0.1, "three")
    assert faults(figure) == ["'one' overlaps 'two'", "'two' is tiny", "'three' is cut"]


@pytest.mark.parametrize("shape", SHAPES)
def test_every_figure_is_fit_to_print(shape):
    found = {}
    for stem, figure in first_figures(made_up(SHAPES[shape])):
        found[stem] = faults(figure)
        assert figure.get_figwidth() in (3.03, 6.3), stem
        assert figure.get_figheight() < 9.7, stem
    assert len(found) >= 13
    assert not any(found.values()), found


def test_bars_and_error_bars_are_the_scores():
    results = made_up(SHAPES["2 targets"])
    (part,) = chart_by_target(results)
    scores = results.scores(system=["right", "C-PCFG", "τC-PCFG", "τVC-PCFG"])
    axes = part.content.axes[0]
    assert [length for length, _ in bars(axes)] == pytest.approx(list(scores["sentence_f1"]))
    lines = sorted(filter(len, axes.collections[0].get_segments()), key=lambda line: line[0, 1])
    ends = [line[:, 0] for line in lines]
    trained = scores.dropna(subset="sentence_f1_sd")
    assert np.mean(ends, axis=1) == pytest.approx(list(trained["sentence_f1"]))
    assert np.ptp(ends, axis=1) == pytest.approx(list(2 * trained["sentence_f1_sd"]))
    assert "published S-F1" in [text.get_text() for text in texts(part.content)]


def test_a_system_has_one_colour_in_every_figure():
    results = made_up({"brown": ["cf", "cg"], "wsj": []})
    seen = set()
    for build in (
        chart_by_target,
        chart_by_training_length,
        chart_by_genre,
    ):
        (part,) = build(results)
        systems = dict(zip(part.data["sentence_f1"], part.data["system"], strict=True))
        seen |= {(systems[length], colour) for length, colour in bars(part.content.axes[0])}
    assert len(seen) == len(dict(seen)) == len({colour for _, colour in seen}) == 5


def test_many_systems_all_look_different():
    styles = system_styles(f"system {number}" for number in range(40))
    assert len(set(styles.values())) == len(styles) == 44


@pytest.mark.parametrize("count", [2, 3, 4, 5])
def test_shades_of_a_colour_differ_also_in_greyscale(count):
    shades = tints("abcde"[:count], "#0072b2").values()
    greys = [np.dot(to_rgb(shade.colour), (0.3, 0.59, 0.11)) for shade in shades]
    assert np.diff(greys).min() > 0.14


def test_figure_4_draws_the_least_covered_target_with_both_parsers_scores():
    results = made_up(SHAPES["2 targets"])
    words = select(results.table("overlap"), factor="word", source_role="source")
    target = words.set_index("target")["instance_rate"].idxmin()
    (part,) = domains.against_l10_on_farthest(results)
    (axes,) = part.content.axes
    scores = results.scores(target=target, system=["L10C-PCFG", "τVC-PCFG"])["sentence_f1"]
    assert axes.get_title() == target
    assert {line.get_xdata()[0] for line in axes.lines} == set(scores)


def test_figure_7_stacks_shares_of_the_real_counts():
    results = made_up({"wsj": []})
    (part,) = embeddings.origins(results)
    counts = select(results.table("coverage"), embeddings="direct").filter(like="_tokens").iloc[0]
    shares = [100 * bar.get_width() for bar in part.content.axes[3].patches]
    assert shares == pytest.approx(list(100 * counts / counts.sum()))


def test_figure_9_marks_the_unknown_rates_of_both_strategies():
    results = made_up({"wsj": []})
    (part,) = embeddings.against_unknown_rates(results)
    *_, types, tokens = part.content.axes[1].collections
    rates = select(results.table("coverage"), embeddings=["random", "direct"])
    assert list(types.get_offsets()[:, 0]) == list(rates["unknown_type_rate"])
    assert list(tokens.get_offsets()[:, 0]) == list(rates["unknown_token_rate"])


def test_names_stay_text_in_ticks_and_legends():
    results = made_up({name: [] for name in HOSTILE}, focus="_$my$ parser")
    (part,) = chart_by_target(results)
    shown = {text.get_text(): text for text in texts(part.content)}
    assert not any(shown[name].get_parse_math() for name in [*HOSTILE, "_$my$ parser"])


def test_a_system_without_a_result_gets_no_slot():
    results = made_up(SHAPES["2 targets"])
    (whole,) = chart_by_target(results)
    scores = results.tables["scores"]
    results.tables["scores"] = scores[(scores["system"] != "C-PCFG") | (scores["target"] != "wsj")]
    (part,) = chart_by_target(results)
    assert len(part.content.axes[0].patches) == 7
    assert part.content.axes[0].get_ylim()[0] < whole.content.axes[0].get_ylim()[0]
    assert "on which it has no result" in " ".join(part.notes)


def test_a_bucket_is_drawn_by_its_size_and_panels_share_a_scale():
    rows = pd.DataFrame({"mean_length": [3, 5, 9], "sentences": [475, 200, 1], "ratio": [2, 1, 9]})
    rows["unknown"] = "all"
    one, other = ratio_chart([("a", rows), ("b", rows.assign(ratio=0.5))]).axes
    large, _, small = one.collections[0].get_sizes()
    assert large > 20 * small
    assert list(one.lines[0].get_xdata()) == [3, 5]
    assert one.get_ylim() == other.get_ylim()


def test_points_in_one_place_get_names_that_do_not_overlap_or_are_reported():
    frame = pd.DataFrame({"domain": NAMES, "x": 5.0, "y": 40.0, "y_sd": np.nan})
    figure, unnamed = scatter_chart(frame, "y", "y", [("x", "x", "")], "#0072b2")
    assert not faults(figure)
    assert sorted(
        [text.get_text().replace("\n", "") for text in figure.axes[0].texts] + unnamed
    ) == sorted(NAMES)


def test_no_leader_runs_through_another_point_where_there_is_room():
    points = np.random.default_rng(0).normal(size=(20, 2))
    frame = pd.DataFrame(points, columns=["x", "y"]).assign(domain=NAMES[:20], y_sd=0.3)
    figure, _ = scatter_chart(frame, "y", "y", [("x", "x", "")], "#0072b2")
    (axes,) = figure.axes
    dots, *leaders = (axes.transData.transform(line.get_xydata()) for line in axes.lines)
    assert len(leaders) == 20
    for start, end in leaders:
        others = dots[np.linalg.norm(dots - end, axis=1) > 10]
        gaps = np.linalg.norm(others[:, None] - np.linspace(start, end, 50), axis=-1)
        assert gaps.min() > 3


@pytest.mark.parametrize("name", [LONG, "W" * 300, "two words", " ", "a\nb"])
def test_a_name_wraps_to_its_width(name):
    wrapped = wrap(name, 1.0)
    assert text_width(wrapped) <= 1.0
    assert wrapped.count("\n") < 3
