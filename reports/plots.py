"""One figure from the data frame of one analysis."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from corpora import InputError
from corpora.support.home import user_path
from reports.anonymity import without_paths
from reports.charts.bars import OVER_SEEDS, Mark, Panel, bar_chart, waterfall_chart
from reports.charts.canvas import PrintFigure, save
from reports.charts.grids import error_chart, heat_maps
from reports.charts.points import ratio_chart
from reports.charts.style import (
    NEUTRAL,
    PAGE_WIDTH,
    SMALL_FONT_SIZE,
    Style,
    print_style,
    system_styles,
    tints,
)
from reports.charts.suffixes import check_plot_path
from reports.escaping import printable
from reports.names import BASELINES, FACTORS, HEADINGS, perm_name, predictor_name, system_name
from reports.trees import VERDICTS, marked_sentences, meanings_in, side_by_side

SEEDS = Mark("runs", "o", "one seed", size=5, on_bars=True)
_TYPES = Mark("type_rate", "o", "% of types covered")
OVERLAP = Panel("% of instances covered", "instance_rate", [_TYPES], limits=(0, 100), weight=2)
_BOOTSTRAP = "95% bootstrap interval"
_SUBSAMPLES = "± 1 s.d. over subsamples"
_DOMAINS_IN_A_COLUMN = 10
_INTERVAL = ("rho", "low", "high")
_TREE_DASHES = {"crossing": (0, (3, 1.2)), "missed": (0, (1, 1))}
_MOST_WORDS = 200
_KEY_HEIGHT, _KEY_WIDTH, _GAP = 16, 290, 12  # in points, as trees are laid out


def _plot(analysis: str, *columns: str) -> Callable[[Callable], Callable[..., Figure]]:
    """Make a public function of one that draws these columns of an analysis's rows."""

    def public(draw: Callable[[pd.DataFrame], Figure]) -> Callable[..., Figure]:
        def plot(frame: pd.DataFrame, path: str | Path | None = None) -> Figure:
            if path is not None:
                check_plot_path(path)
            if missing := [column for column in columns if column not in frame]:
                raise InputError(
                    f"This figure needs the columns {', '.join(missing)}. "
                    "Pass the frame that its analysis returns."
                )
            if frame.empty:
                raise InputError("The result has no rows, so there is nothing to draw.")
            tables, about = without_paths({"rows": frame}, frame.attrs)
            with print_style():
                figure = draw(tables["rows"].reset_index(drop=True))
                if path is not None:
                    save(figure, user_path(path), about.get("notes", ()))
            return figure

        usage = f"``frame`` is the result of {analysis}, and ``path`` a .pdf, .svg or .png file."
        plot.__name__ = plot.__qualname__ = draw.__name__
        plot.__doc__ = f"{draw.__doc__}\n\n{usage}"
        return plot

    return public


@_plot("evaluate or perm", "system", "target", "genre", "sentence_f1")
def plot_scores(frame: pd.DataFrame) -> Figure:
    """S-F1 per domain and system: the paper's Figure 1."""
    score = frame.attrs.get("score") or "sentence_f1"
    if "change" in frame:  # several golds
        frame = frame[frame["domain"] != "change"].assign(target=frame["domain"])
    frame = frame.sort_values("system", key=lambda names: names == "oracle", kind="stable")
    runs = frame.attrs.get("runs", {}) if score == "sentence_f1" else {}
    seeds = [runs.get(key, []) for key in zip(frame["system"], frame["genre"], strict=True)]
    frame = frame.assign(runs=[each if len(each) > 1 else [] for each in seeds], perm=False)
    if "permuted" in frame:
        frame["perm"] = frame["permuted"].fillna("") != ""
        frame["system"] = frame["system"].mask(frame["perm"], frame["permuted"])
    errors = OVER_SEEDS
    if f"{score}_low" in frame:
        # Whoever asked for a bootstrap gets its intervals, and one figure shows one kind of bar.
        frame, errors = frame.drop(columns=f"{score}_sd", errors="ignore"), _BOOTSTRAP
    panel = Panel(HEADINGS[score], score, [SEEDS], weight=2.4, zoom=True)
    frame["domain"] = _domains(frame)
    return score_chart(frame, [panel], system_styles(frame["system"]), errors)


@_plot("forecast", "system", "target", "genre", "sentence_f1", "low", "high")
def plot_forecast(frame: pd.DataFrame) -> Figure:
    """Each system's forecast with its interval, and its true score where that is known."""
    rows = frame.rename(columns={"low": "sentence_f1_low", "high": "sentence_f1_high"})
    rows = rows.drop(columns="sentence_f1_sd", errors="ignore")
    bound = frame["low"].where(frame["sentence_f1"].isna() & (frame["low"] > 0))
    rows = rows.assign(domain=_domains(frame), perm=False, bound=bound)
    marks = [Mark("true_sentence_f1", "D", "true S-F1"), Mark("bound", ">", "at least")]
    panel = Panel("forecast S-F1", "sentence_f1", marks, weight=2.4)
    return score_chart(rows, [panel], system_styles(frame["system"]), "90% interval")


def score_chart(
    rows: pd.DataFrame,
    panels: Sequence[Panel],
    palette: Mapping[str, Style],
    errors: str = OVER_SEEDS,
    order: Sequence[str] = (),
) -> Figure:
    """A bar for each ``domain`` and ``system``, outlined if it is that system's ``perm``."""
    names = rows["system"].map(system_name).mask(rows["perm"], rows["system"].map(perm_name))
    rows = rows.assign(row=rows["domain"], series=names)
    if rows["domain"].nunique() == 1 and len(panels) == 1:
        # The names then stand on the axis, and colour need only tell parsers from baselines.
        palette = {name: Style("#b5b5b5" if name in BASELINES else "#4a97c9") for name in palette}
        rows["row"] = names
    styles = {system_name(system): palette[system] for system in order}
    for name, system, is_perm in zip(names, rows["system"], rows["perm"], strict=True):
        styles[name] = palette[system].outlined() if is_perm else palette[system]
    return bar_chart(rows, panels, styles, errors=errors)


def _domains(frame: pd.DataFrame) -> pd.Series:
    """The shortest names that tell the rows' targets and genres apart."""
    target, genre = frame["target"].astype(str), frame["genre"].astype(str)
    if target.nunique() == 1 and genre.nunique() > 1:
        return genre
    return target.where(genre == "all", target + "/" + genre)


@_plot("explain", "system", "base", "target", "factor", "points", "low", "high", "base_f1", "score")
def plot_explanation(frame: pd.DataFrame) -> Figure:
    """A waterfall from the first domain's score to each other's."""
    titles = frame["system"].map(system_name).replace("system", "")  # one that was given no name
    panels = [(title, rows) for (title, _), rows in frame.groupby([titles, "target"], sort=False)]
    return waterfall_chart(panels, HEADINGS[frame["score"].iloc[0]])


@_plot("overlap", "source", "target", "genre", "factor", "type_rate", "instance_rate")
def plot_overlap(frame: pd.DataFrame) -> Figure:
    """Instance and type rates per target: the paper's Figure 3."""
    return overlap_chart(frame.assign(domain=_domains(frame)))


def overlap_chart(frame: pd.DataFrame) -> Figure:
    """Labels, rules and words per domain: grouped bars for a few, or else a panel for each."""
    present = [name for factor, name in FACTORS.items() if factor in set(frame["factor"])]
    # The two kinds of rule differ so much that their blend says little.
    factors = [name for name in present if name != FACTORS["rule"]] or present
    sources, kinds = "in " + frame["source"].astype(str), frame["factor"].map(FACTORS)
    if sources.nunique() == 1 and frame["domain"].nunique() <= _DOMAINS_IN_A_COLUMN:
        rows, titles, series = frame.assign(series=kinds, panel=sources), sources.unique(), factors
    else:
        rows, titles, series = frame.assign(series=sources, panel=kinds), factors, sources.unique()
    panels = [replace(OVERLAP, title=title) for title in titles]
    return bar_chart(rows.assign(row=rows["domain"]), panels, tints(series), errors=_SUBSAMPLES)


@_plot("buckets", "system", "target", "mean_length", "sentences", "unknown", "ratio")
def plot_buckets(frame: pd.DataFrame) -> Figure:
    """Recognised over missed spans by length: the paper's Figure 6."""
    if "binning" in frame and frame["binning"].nunique() > 1:  # a study's table has two
        frame = frame[frame["binning"] == "range"]
    groups = frame.groupby(["system", "target"], sort=False)
    title = "{} on {}" if frame["target"].nunique() > 1 else "{}"
    return ratio_chart([(title.format(system_name(s), t), rows) for (s, t), rows in groups])


@_plot("correlate", "factor", *_INTERVAL, *(f"partial_{column}" for column in _INTERVAL))
def plot_correlations(frame: pd.DataFrame) -> Figure:
    """Each factor's ρ with its interval, plain and partial."""
    # A study's table has no score and no control, and gets a panel for each system and source.
    first = {"score": "sentence_f1", "control": "mean_length", **frame.iloc[0]}
    frame = frame.dropna(subset="rho") if frame["rho"].notna().any() else frame
    kinds = {"ρ": "", f"ρ with {predictor_name(first['control'])} partialled out": "partial_"}
    label = f"Spearman's ρ with {HEADINGS.get(first['score'], first['score'])}"
    keys = [key for key in ("system", "source") if key in frame and frame[key].nunique() > 1]
    titles = [", ".join(map(system_name, names)) for names in frame[keys].to_numpy()]
    rows = pd.concat(
        frame[[prefix + column for column in _INTERVAL]]
        .set_axis(["rho", "rho_low", "rho_high"], axis="columns")
        .assign(row=frame["factor"].map(predictor_name), series=name, panel=titles)
        for name, prefix in kinds.items()
    )
    panel = Panel(label, marks=[Mark("rho", "o", coloured=True)], limits=(-1.05, 1.05), weight=2)
    panels = [replace(panel, title=title, values="rho") for title in dict.fromkeys(titles)]
    return bar_chart(rows, panels, tints(list(kinds)), errors="95% interval")


@_plot("compare", "metric", "first", "second", "difference", "low", "high")
def plot_comparison(frame: pd.DataFrame) -> Figure:
    """The difference between two systems, with its interval."""
    first, second = (system_name(frame[column].iloc[0]) for column in ("first", "second"))
    rows = frame.rename(columns={"low": "difference_low", "high": "difference_high"})
    rows = rows.assign(row=frame["metric"].replace(HEADINGS), series="")
    mark = Mark("difference", "o", coloured=True)
    panel = Panel(
        "difference in F1", marks=[mark], title=f"{first} − {second}", values="difference"
    )
    return bar_chart(rows, [panel], {"": Style(NEUTRAL)}, errors=_BOOTSTRAP)


@_plot("errors", "system", "kind", "item", "gold", "recall", "f1", "mean_words")
def plot_errors(frame: pd.DataFrame) -> Figure:
    """Errors by type, recall by label, S-F1 by sentence length, and F1 by span width."""
    palette, names = system_styles(frame["system"]), frame["system"].map(system_name)
    styles = {system_name(name): palette[name] for name in frame["system"].unique()}
    if "target" in frame and frame["target"].nunique() > 1:
        names = names + ", " + frame["target"] if len(styles) > 1 else frame["target"]
        styles = {}
    return error_chart(frame.assign(system=names, rate=frame.get("rate")), styles)


@_plot("agreement", "first", "second", "agreement")
def plot_agreement(frame: pd.DataFrame) -> Figure:
    """The matrix of agreements, with self-F1 on its diagonal."""
    names = frame["first"].unique()
    matrix = frame.pivot(index="first", columns="second", values="agreement").loc[names, names]
    matrix = matrix.astype(float).rename(index=system_name, columns=system_name)
    return heat_maps({"S-F1 against each other": matrix}, row_height=0.24, decimals=1)


@_plot("draw", "sentence", "system", "gold", "predicted", "sentence_f1")
def plot_trees(frame: pd.DataFrame) -> Figure:
    """Trees side by side, with their right, crossing, extra and missed spans marked."""
    sentences = marked_sentences(frame.to_dict("records"), _MOST_WORDS).values()
    rows = [row for trees in sentences for row in side_by_side(trees, 72 * PAGE_WIDTH)]
    heights = [max(each.height for each in row) + _GAP / 2 for row in rows]
    width = max(_KEY_WIDTH, *(len(row) * (row[0].width + _GAP) for row in rows))
    height = _KEY_HEIGHT + sum(heights)
    figure = PrintFigure(figsize=(width / 72, height / 72))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    for number, row in enumerate(rows):
        top = _KEY_HEIGHT + sum(heights[:number])
        for place, drawing in enumerate(row):
            left = _GAP / 2 + place * (drawing.width + _GAP)
            axes.text(left, top + 7, printable(drawing.title), weight="bold")
            for shape in (*drawing.words, *drawing.spans):
                look: dict = {"size": SMALL_FONT_SIZE} if shape.lines else {}
                look |= {"color": VERDICTS[shape.verdict][0], "ha": "center"}
                axes.text(left + shape.x, top + shape.y, printable(shape.text), **look)
                for line in shape.lines:
                    axes.add_line(_line(shape.verdict, [(left + x, top + y) for x, y in line]))
    key = {text: _line(each, []) for each, text in meanings_in(frame.to_dict("records")).items()}
    figure.legend(list(key.values()), list(key), loc="upper center", ncols=len(key))
    return figure


def _line(verdict: str, points: list[tuple[float, float]]) -> Line2D:
    xs, ys = [x for x, _ in points], [y for _, y in points]
    width = 0.6 if verdict in ("plain", "extra") else 1.1
    return Line2D(xs, ys, color=VERDICTS[verdict][0], lw=width, ls=_TREE_DASHES.get(verdict, "-"))


@_plot("grammar", "kind", "symbol", "gold", "count")
def plot_symbols(frame: pd.DataFrame) -> Figure:
    """Heat maps of a grammar's symbols against the gold's labels and tags."""
    matrices = {}
    for kind, part in frame.groupby("kind", sort=False):
        table = part.pivot_table("count", "symbol", "gold", "sum", fill_value=0)
        table = table.loc[table.sum(axis=1).nlargest(40).index]
        shares = 100 * table.div(table.sum(axis=1), axis=0)[table.sum().nlargest(18).index]
        order = shares.to_numpy().argmax(axis=1).argsort(kind="stable")
        matrices[f"% of each {kind}'s uses"] = shares.where(shares >= 0.5).iloc[order]
    return heat_maps(matrices, row_height=0.15, decimals=0)
