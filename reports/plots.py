"""One figure from the data frame of one analysis."""

from collections.abc import Callable, Mapping
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from corpora import InputError
from corpora.support.home import user_path
from reports.anonymity import without_paths
from reports.charts.bars import Mark, Panel, bar_chart
from reports.charts.canvas import save
from reports.charts.grids import error_chart, heat_maps, matrix_chart
from reports.charts.lines import ratio_chart
from reports.charts.style import NEUTRAL, Style, print_style, system_styles, tints
from reports.charts.suffixes import check_plot_path
from reports.charts.waterfall import waterfall_chart
from reports.names import BASELINES, FACTORS, HEADINGS, perm_name, predictor_name, system_name
from reports.trees.figure import tree_figure

SEEDS = Mark("runs", "o", "one seed", size=5, on_bars=True)
_BOOTSTRAP = "95% bootstrap interval"
_SUBSAMPLES = "± 1 s.d. over subsamples"
_DOMAINS_IN_A_COLUMN = 10


def plot_scores(frame: pd.DataFrame, path: str | Path | None = None) -> Figure:
    """S-F1 per domain and system: the paper's Figure 1.

    ``frame`` is the result of ``evaluate`` or ``perm``, and ``path`` a .pdf, .svg or .png file, if
    any.
    """
    return _plot(_scores, frame, path, "system", "target", "genre", "sentence_f1")


def plot_explanation(frame: pd.DataFrame, path: str | Path | None = None) -> Figure:
    """A waterfall from the first domain's score to each other's.

    ``frame`` is the result of ``explain``, and ``path`` a .pdf, .svg or .png file, if any.
    """
    columns = ("system", "base", "target", "factor", "points", "low", "high", "base_f1", "score")
    return _plot(_explanation, frame, path, *columns)


def plot_forecast(frame: pd.DataFrame, path: str | Path | None = None) -> Figure:
    """Each system's forecast with its interval, and its true score where that is known.

    ``frame`` is the result of ``forecast``, and ``path`` a .pdf, .svg or .png file, if any.
    """
    return _plot(_forecast, frame, path, "system", "target", "genre", "sentence_f1", "low", "high")


def plot_overlap(frame: pd.DataFrame, path: str | Path | None = None) -> Figure:
    """Instance and type rates per target: the paper's Figure 3.

    ``frame`` is the result of ``overlap``, and ``path`` a .pdf, .svg or .png file, if any.
    """
    columns = ("source", "target", "genre", "factor", "type_rate", "instance_rate")
    return _plot(
        lambda rows: overlap_chart(rows.assign(domain=_domains(rows))), frame, path, *columns
    )


def plot_buckets(frame: pd.DataFrame, path: str | Path | None = None) -> Figure:
    """Recognised over missed spans by length: the paper's Figure 6.

    ``frame`` is the result of ``buckets``, and ``path`` a .pdf, .svg or .png file, if any.
    """
    columns = ("system", "target", "mean_length", "sentences", "unknown", "ratio")
    return _plot(_buckets, frame, path, *columns)


def plot_correlations(frame: pd.DataFrame, path: str | Path | None = None) -> Figure:
    """Each factor's ρ with its interval, plain and partial.

    ``frame`` is the result of ``correlate``, and ``path`` a .pdf, .svg or .png file, if any.
    """
    columns = ("rho", "low", "high", "partial_rho", "partial_low", "partial_high")
    return _plot(_correlations, frame, path, "factor", *columns)


def plot_comparison(frame: pd.DataFrame, path: str | Path | None = None) -> Figure:
    """The difference between two systems, with its interval.

    ``frame`` is the result of ``compare``, and ``path`` a .pdf, .svg or .png file, if any.
    """
    return _plot(_comparison, frame, path, "metric", "first", "second", "difference", "low", "high")


def plot_errors(frame: pd.DataFrame, path: str | Path | None = None) -> Figure:
    """Errors by type, recall by label, S-F1 by sentence length, and F1 by span width.

    ``frame`` is the result of ``errors``, and ``path`` a .pdf, .svg or .png file, if any.
    """
    return _plot(
        _errors, frame, path, "system", "kind", "item", "gold", "recall", "f1", "mean_words"
    )


def plot_agreement(frame: pd.DataFrame, path: str | Path | None = None) -> Figure:
    """The matrix of agreements, with self-F1 on its diagonal.

    ``frame`` is the result of ``agreement``, and ``path`` a .pdf, .svg or .png file, if any.
    """
    return _plot(_agreement, frame, path, "first", "second", "agreement")


def plot_trees(frame: pd.DataFrame, path: str | Path | None = None) -> Figure:
    """Trees side by side, with their right, crossing, extra and missed spans marked.

    ``frame`` is the result of ``draw``, and ``path`` a .pdf, .svg or .png file, if any.
    """
    return _plot(tree_figure, frame, path, "sentence", "system", "gold", "predicted", "sentence_f1")


def _plot(
    draw: Callable[[pd.DataFrame], Figure],
    frame: pd.DataFrame,
    path: str | Path | None,
    *columns: str,
) -> Figure:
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


def _explanation(frame: pd.DataFrame) -> Figure:
    groups = frame.groupby(["system", "target"], sort=False)
    panels = [(system_name(system) * (system != "system"), rows) for (system, _), rows in groups]
    return waterfall_chart(panels, HEADINGS[frame["score"].iloc[0]])


def _errors(frame: pd.DataFrame) -> Figure:
    palette, names = system_styles(frame["system"]), frame["system"].map(system_name)
    styles = {system_name(name): palette[name] for name in frame["system"].unique()}
    if "target" in frame and frame["target"].nunique() > 1:
        names, styles = (names + ", " if len(styles) > 1 else "") + frame["target"], {}
    rows = frame.assign(system=names, rate=frame.get("rate"))
    return error_chart(rows, styles)


def plot_symbols(frame: pd.DataFrame, path: str | Path | None = None) -> Figure:
    """The heat maps of ``analysis grammar``: its symbols against the gold's labels and tags."""

    def draw(rows: pd.DataFrame) -> Figure:
        matrices = {}
        for kind, part in rows.groupby("kind", sort=False):
            table = part.pivot_table("count", "symbol", "gold", "sum", fill_value=0)
            table = table.loc[table.sum(axis=1).nlargest(40).index]
            shares = 100 * table.div(table.sum(axis=1), axis=0)[table.sum().nlargest(18).index]
            order = shares.to_numpy().argmax(axis=1).argsort(kind="stable")
            matrices[f"% of each {kind}'s uses"] = shares.iloc[order]
        return heat_maps(matrices)

    return _plot(draw, frame, path, "kind", "symbol", "gold", "count")


def _agreement(frame: pd.DataFrame) -> Figure:
    names = frame["first"].unique()
    matrix = frame.pivot(index="first", columns="second", values="agreement").loc[names, names]
    return matrix_chart(
        matrix.astype(float).rename(index=system_name, columns=system_name),
        "S-F1 against each other",
    )


def _domains(frame: pd.DataFrame) -> pd.Series:
    """The shortest names that tell the rows' targets and genres apart."""
    target, genre = frame["target"].astype(str), frame["genre"].astype(str)
    if target.nunique() == 1 and genre.nunique() > 1:
        return genre
    return target.where(genre == "all", target + "/" + genre)


def _scores(frame: pd.DataFrame) -> Figure:
    score = frame.attrs.get("score") or "sentence_f1"
    if "change" in frame:  # several golds
        frame = frame[frame["domain"] != "change"].assign(target=frame["domain"])
    frame = frame.sort_values("system", key=lambda names: names == "oracle", kind="stable")
    permuted = frame.get("permuted", pd.Series("", frame.index)).fillna("")
    parsers = permuted.where(permuted != "", frame["system"])
    names = parsers.map(system_name).mask(permuted != "", parsers.map(perm_name))
    runs = frame.attrs.get("runs", {}) if score == "sentence_f1" else {}
    seeds = [runs.get(key, []) for key in zip(frame["system"], frame["genre"], strict=True)]
    frame = frame.assign(row=_domains(frame), series=names, runs=[s * (len(s) > 1) for s in seeds])
    palette = system_styles(parsers)
    if frame["row"].nunique() == 1:
        palette, frame = named_on_the_axis(palette), frame.assign(row=names)
    looks = [
        palette[p].outlined() if is_perm else palette[p]
        for p, is_perm in zip(parsers, permuted, strict=True)
    ]
    errors = "± 1 s.d. over seeds"
    if f"{score}_low" in frame:
        # Whoever asked for a bootstrap gets its intervals, and one figure shows one kind of bar.
        frame, errors = frame.drop(columns=f"{score}_sd", errors="ignore"), _BOOTSTRAP
    panel = Panel(HEADINGS[score], score, [SEEDS], weight=2.4, zoom=True)
    return bar_chart(frame, [panel], dict(zip(names, looks, strict=True)), errors=errors)


def _forecast(frame: pd.DataFrame) -> Figure:
    rows = frame.drop(columns="sentence_f1_sd", errors="ignore").assign(
        row=_domains(frame),
        series=frame["system"].map(system_name),
        sentence_f1_low=frame["low"],
        sentence_f1_high=frame["high"],
    )
    palette = system_styles(frame["system"])
    if rows["row"].nunique() == 1:
        palette, rows = named_on_the_axis(palette), rows.assign(row=rows["series"])
    marks = [Mark("true_sentence_f1", "D", "true S-F1")] * ("true_sentence_f1" in frame)
    styles = {system_name(name): palette[name] for name in frame["system"].unique()}
    if (bounded := frame["sentence_f1"].isna() & (frame["low"] > 0)).any():
        rows["bound"], marks = frame["low"].where(bounded), [*marks, Mark("bound", ">", "at least")]
    panel = Panel("forecast S-F1", "sentence_f1", marks, weight=2.4)
    return bar_chart(rows, [panel], styles, errors="90% interval")


def named_on_the_axis(palette: Mapping[str, Style]) -> dict[str, Style]:
    """Where the names stand on the axis, colour need only tell parsers from baselines."""
    return {name: Style("#b5b5b5" if name in BASELINES else "#4a97c9") for name in palette}


def overlap_chart(frame: pd.DataFrame) -> Figure:
    """Labels, rules and words per domain: grouped bars for a few, or else a panel for each."""
    present = [factor for factor in FACTORS if factor in set(frame["factor"])]
    # The two kinds of rule differ so much that their blend says little.
    factors = [factor for factor in present if factor != "rule"] or present
    frame = frame.assign(row=frame["domain"], series="in " + frame["source"].astype(str))
    if frame["series"].nunique() == 1 and frame["row"].nunique() <= _DOMAINS_IN_A_COLUMN:
        panel = _overlap_panel(frame["series"].iloc[0])
        styles = tints([FACTORS[factor] for factor in factors])
        return bar_chart(
            frame.assign(series=frame["factor"].map(FACTORS)), [panel], styles, errors=_SUBSAMPLES
        )
    wide, panels = overlap_panels(frame, "factor", {each: FACTORS[each] for each in factors})
    return bar_chart(wide, panels, tints(list(frame["series"].unique())), errors=_SUBSAMPLES)


def overlap_panels(
    frame: pd.DataFrame, by: str, titles: Mapping[str, str]
) -> tuple[pd.DataFrame, list[Panel]]:
    """A panel of instance bars and type circles for each value of a column, and their frame."""
    keys = ["row", "series"]
    wide, panels = frame[keys].drop_duplicates(), []
    for index, (value, title) in enumerate(titles.items()):
        rates = frame[frame[by] == value].set_index(keys).filter(regex="^(type|instance)_rate")
        wide = wide.join(rates.add_prefix(f"{index} "), on=keys)
        panels.append(_overlap_panel(title, f"{index} "))
    return wide, panels


def _overlap_panel(title: str, prefix: str = "") -> Panel:
    types = Mark(f"{prefix}type_rate", "o", "% of types covered")
    return Panel(
        "% of instances covered", f"{prefix}instance_rate", [types], title, (0, 100), weight=2
    )


def _buckets(frame: pd.DataFrame) -> Figure:
    if "binning" in frame and frame["binning"].nunique() > 1:  # a study's table has two
        frame = frame[frame["binning"] == "range"]
    groups = frame.groupby(["system", "target"], sort=False)
    title = "{} on {}" if frame["target"].nunique() > 1 else "{}"
    return ratio_chart([(title.format(system_name(s), t), rows) for (s, t), rows in groups])


def _correlations(frame: pd.DataFrame) -> Figure:
    """A study's table has no score and no control, and gets a panel for each system and source."""
    first = {"score": "sentence_f1", "control": "mean_length", **frame.iloc[0]}
    frame = frame.dropna(subset="rho") if frame["rho"].notna().any() else frame
    kinds = {"ρ": "", f"ρ with {predictor_name(first['control'])} partialled out": "partial_"}
    label = f"Spearman's ρ with {HEADINGS.get(first['score'], first['score'])}"
    keys = [key for key in ("system", "source") if key in frame and frame[key].nunique() > 1]
    groups = frame.groupby(keys, sort=False) if keys else [((), frame)]
    columns, panels = [], []
    for number, (names, rows) in enumerate(groups):
        rho, rows = f"{number} rho", rows.set_index(rows["factor"].map(predictor_name))
        parts = {
            name: rows[[prefix + each for each in ("rho", "low", "high")]].set_axis(
                [rho, f"{rho}_low", f"{rho}_high"], axis="columns"
            )
            for name, prefix in kinds.items()
        }
        columns.append(pd.concat(parts, names=["series", "row"]))
        marks, title = [Mark(rho, "o", coloured=True)], ", ".join(map(system_name, names))
        panels.append(Panel(label, "", marks, title, (-1.05, 1.05), weight=2, values=rho))
    both = pd.concat(columns, axis="columns").reset_index()
    return bar_chart(both, panels, tints(list(kinds)), errors="95% interval")


def _comparison(frame: pd.DataFrame) -> Figure:
    first, second = (system_name(frame[column].iloc[0]) for column in ("first", "second"))
    rows = frame.rename(columns={"low": "difference_low", "high": "difference_high"})
    rows = rows.assign(row=frame["metric"].replace(HEADINGS), series="")
    mark = Mark("difference", "o", coloured=True)
    panel = Panel(
        "difference in F1", marks=[mark], title=f"{first} − {second}", values="difference"
    )
    return bar_chart(rows, [panel], {"": Style(NEUTRAL)}, errors=_BOOTSTRAP)
