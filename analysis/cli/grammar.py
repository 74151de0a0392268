"""The command that shows what a grammar has learned."""

import logging
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import parser
from analysis.cli.composing import Code
from analysis.cli.output import Format, FormatOption, PlotOption, print_result
from analysis.cli.parsing import read_input
from analysis.options import Device, Seed, reads
from analysis.result import Result, Table
from corpora import InputError, Reading

if TYPE_CHECKING:
    from pandas import DataFrame

    from corpora import Corpus

logger = logging.getLogger(__name__)

_SYMBOLS = ["kind", "symbol", "uses", "share", "gold", "gold_share", "precision", "examples"]
_CHANGES = ["input", "symbol", "first_share", "share", "change", "examples"]
_MOVED = 10


def grammar(
    model: Annotated[Path, reads("DIR", "A trained model.")],
    input: Annotated[
        list[str] | None,
        reads(
            "CORPUS",
            "Count symbols in its parses, and against its gold trees if it has any. With "
            "several, show what changes from the first.",
        ),
    ] = None,
    top: Annotated[int, Option(min=1, help="How many rules or words for each symbol.")] = 5,
    unused: Annotated[bool, Option("--unused", help="List unused symbols' rules too.")] = False,
    seed: Seed = 0,
    format: FormatOption = Format.table,
    plot: PlotOption = None,
    device: Device = "auto",
    code: Code = None,
    *,
    reading: Reading,
) -> None:
    """Show what each symbol of a grammar is used for, and its likeliest rules or words."""
    from analysis.scoring.grid import short_names

    loaded = parser.load(model, device=device)
    rules, specs = loaded.rules(top=top), input or []
    texts = [read_input(each, reading, loaded.language)[0] for each in specs]
    frames = _on_inputs(loaded, dict(zip(short_names(specs), texts, strict=True)), seed)
    if plot and "gold" not in frames:
        raise InputError("The heat map needs gold trees. Give a treebank as --input.")
    symbols = frames["symbols"] if texts else loaded.symbols(seed=seed).assign(input="")
    used = symbols[symbols["uses"] >= symbols.groupby("kind")["uses"].transform("mean") / 100]
    is_used = rules["parent"].isin(["ROOT", *used["symbol"]])
    if not (unused or is_used.all()):
        dead = rules["parent"][~is_used].nunique()
        logger.info("note: %d symbols are hardly or never used. --unused shows them.", dead)
        rules, symbols = rules[is_used], used
    tables = [Table(frames["inputs"], list(frames["inputs"]))] if texts else []
    if "changes" in frames:
        tables.append(Table(frames["changes"], _CHANGES, "The symbols whose % of uses moves most."))
    tables.append(Table(symbols[symbols["input"] == symbols["input"].iloc[0]], _SYMBOLS))
    if "gold" not in frames:
        listed = rules["children"] + rules["probability"].map(" {:.2f}".format)
        joined = listed.groupby([rules["kind"], rules["parent"]], sort=False).agg(" | ".join)
        tables.append(Table(joined.reset_index(name="likeliest"), ["kind", "parent", "likeliest"]))
    print_result(Result(frames | {"rows": rules, "symbols": symbols}), tables, format)
    if plot:
        from reports.plots import plot_symbols

        plot_symbols(frames["gold"], plot)


def _on_inputs(
    model: "parser.Parser", texts: dict[str, "Corpus"], seed: int
) -> dict[str, "DataFrame"]:
    import pandas as pd

    from analysis.measures import symbols
    from parser.inference.inspection import symbol_usage

    tables: dict[str, list] = {"symbols": [], "gold": [], "inputs": []}
    for name, text in texts.items():
        trees = model.parse(text, seed=seed)
        usage = symbol_usage(trees)
        if len(counts := symbols.against_gold(text, trees)):
            usage = symbols.with_gold(usage, counts)
            tables["gold"].append(counts.assign(input=name))
        tables["symbols"].append(usage.assign(input=name))
        tables["inputs"].append(pd.DataFrame([{"input": name, **_fit(model, text, seed)}]))
    frames = {name: pd.concat(parts, ignore_index=True) for name, parts in tables.items() if parts}
    if len(texts) > 1:
        frames["changes"] = symbols.changes(frames["symbols"], _MOVED)
        logger.info("note: every unknown word is one token, so more can lower a perplexity.")
    return frames


def _fit(model: "parser.Parser", text: "Corpus", seed: int) -> dict[str, float]:
    """Perplexity as in training: under the model's own vocabulary, over length + 1 tokens."""
    own: dict[str, Any] = {"embeddings": "direct" if model.transferable else None}
    parses = model.score(text, punctuation_penalty=0, seed=seed, **own)
    scored = [(p.log_probability, len(p.tree.words) + 1) for p in parses if p.log_probability]
    total, tokens = map(sum, zip(*scored, strict=True)) if scored else (math.nan, 1)
    return {
        "sentences": len(text),
        "perplexity": math.exp(-total / tokens),
        "unknown_token_rate": model.coverage(text, **own).unknown_token_rate,
    }
