"""The commands that make a model, train and adapt, and grammar, which shows what it has learned."""

import logging
import math
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import analysis
import parser
from analysis.cli.commands import Code
from analysis.cli.output import Format, PlotOption, print_result
from analysis.cli.parsing import read_input
from analysis.options import Device, Seed, reads, writes
from analysis.result import Result, Table
from corpora import InputError, Reading

if TYPE_CHECKING:
    from pandas import DataFrame

    from corpora import Corpus

logger = logging.getLogger(__name__)

Out = Annotated[Path, writes("DIR", "The folder for the model.")]
Encoder = Annotated[
    str | None, reads("NAME", "The span parser's text encoder: a hub name or a folder.")
]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Any one setting. Repeatable.")
]
_SYMBOLS = ["kind", "symbol", "uses", "share", "gold", "gold_share", "precision", "examples"]
_CHANGES = ["input", "symbol", "first_share", "share", "change", "examples"]
_MOVED = 10


def train(
    corpus: Annotated[str, reads("CORPUS", "The text to learn from; it needs no trees.")],
    out: Out,
    model: Annotated[
        str | None,
        reads("NAME", "n-pcfg, c-pcfg (the default), vc-pcfg, simple-pcfg, span or FILE.py:CLASS."),
    ] = None,
    preset: Annotated[
        str | None,
        Option(help="paper (the default; days on a CPU), quick, grounded, pixels, or another."),
    ] = None,
    vectors: Annotated[
        str | None, reads("FILE", "Frozen word vectors, for a transferable model.")
    ] = None,
    features: Annotated[str | None, reads("FILE", "Image features.")] = None,
    unpaired: Annotated[
        list[str] | None, reads("CORPUS", "More text, without images. Repeatable.")
    ] = None,
    dev: Annotated[str | None, reads("CORPUS", "Text to choose the epoch by.")] = None,
    init: Annotated[Path | None, reads("DIR", "A trained model to adapt.")] = None,
    teacher: Annotated[
        list[str] | None,
        reads("X", "A model, a file of trees for the text, or gold. Repeatable."),
    ] = None,
    encoder: Encoder = None,
    monitor: Annotated[
        str | None,
        reads("CORPUS", "Record F1 on it as training goes; it chooses nothing."),
    ] = None,
    monitor_every: Annotated[
        int | None, Option(min=1, metavar="N", help="Updates between two such records.")
    ] = None,
    epochs: Annotated[int | None, Option(help="The most epochs to train.")] = None,
    minutes: Annotated[float | None, Option(help="Stop training after this long.")] = None,
    config: Annotated[Path | None, reads("FILE", "Settings in TOML.")] = None,
    assignments: Assignments = None,
    seed: Seed = 0,
    device: Device = "auto",
    code: Code = None,
    resume: Annotated[bool, Option("--resume", help="Go on with an interrupted run.")] = False,
    *,
    reading: Reading,
) -> None:
    """Train a parser on text, and on images or other parsers' trees."""
    from parser.checkpoint import locate, read_manifest
    from parser.families import from_user

    overrides = dict(map(_assignment, assignments or ()))
    named = {"epochs": epochs, "minutes": minutes, "encoder": encoder}
    overrides |= {key: value for key, value in named.items() if value is not None}
    if monitor_every and not monitor:
        raise InputError("--monitor-every needs a corpus to score. Add --monitor CORPUS.")
    model = model and from_user(model)  # the model to start from may need its code
    base = read_manifest(locate(init)).settings if init else None
    settings = parser.resolve_settings(model, preset, config=config, overrides=overrides, base=base)
    detected = replace(reading, input_format=None)
    parser.train(
        corpus,
        out,
        settings=settings,
        vectors=vectors,
        features=features,
        unpaired=unpaired or (),
        dev=dev,
        init=init,
        seed=seed,
        device=device,
        resume=resume,
        teachers=teacher or (),
        monitor=analysis.monitor(monitor, reading=detected) if monitor else None,
        monitor_every=monitor_every,
        reading=reading,
    )
    logger.info("The model is in %s", out)


def adapt(
    model: Annotated[str, reads("DIR", "A trained model, english or multilingual.")],
    text: Annotated[list[str], reads("CORPUS", "The new text; it needs no trees. Repeatable.")],
    out: Out,
    encoder: Encoder = None,
    vectors: Annotated[
        str | None, reads("FILE", "Word vectors, if not those of the model.")
    ] = None,
    assignments: Assignments = None,
    seed: Seed = 0,
    device: Device = "auto",
    code: Code = None,
    *,
    reading: Reading,
) -> None:
    """Make a better parser for new text, with no trees. Run it again to continue."""
    overrides = dict(map(_assignment, assignments or ()))
    parser.adapt(
        model,
        text,
        out,
        encoder=encoder,
        vectors=vectors,
        overrides=overrides,
        seed=seed,
        device=device,
        reading=reading,
    )
    logger.info("The model is in %s", out)


def _assignment(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set {text} has no value. Write it as KEY=VALUE, such as alpha=0.1.")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), value.strip()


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
    format: Format = None,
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
