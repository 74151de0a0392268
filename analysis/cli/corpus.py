"""The commands that manage corpora, give them trees and give their images features."""

import dataclasses
import logging
import os
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option, confirm

import corpora
import parser
from analysis.cli.commands import Code
from analysis.cli.output import Format, print_frame, write_or_print
from analysis.options import CORPUS, Device, note_input, reads, writes
from corpora import InputError, Reading
from corpora.catalogue.silver_trees import store_path

if TYPE_CHECKING:
    from pandas import DataFrame

logger = logging.getLogger(__name__)

Name = Annotated[str, Argument(metavar="NAME", help="The name that commands know it by.")]
Corpus = Annotated[str, Argument(metavar="CORPUS", help=f"{CORPUS}.", callback=note_input)]
Replace = Annotated[bool, Option("--replace", help="Take over a name that is registered.")]
BatchSize = Annotated[int, Option(min=1, help="Lower it if memory runs out.")]
Yes = Annotated[bool, Option("--yes", help="Delete stored trees or splits without asking.")]


def _confirm(loss: str, *, yes: bool) -> None:
    """Ask before deleting what is costly or impossible to make again."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise InputError(f"This would delete {loss}. To go ahead, add --yes.")
    confirm(f"Delete {loss}?", abort=True, err=True)


def add(
    name: Name,
    path: Annotated[Path, Argument(metavar="PATH", help="A file or folder; it is not copied.")],
    format: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Override detection: trees, untagged, unlabelled, spans, tagged, tagged-brown, "
            "text, tokens, moses, flickr, csv, coco, karpathy, wsj, brown or enweb.",
        ),
    ] = None,
    splits: Annotated[
        Path | None,
        Option(metavar="PATH", help="Karpathy's JSON, or a folder of lists of image names."),
    ] = None,
    random_splits: Annotated[
        bool, Option("--random-splits", help="Split 70/15/15 by document, at random.")
    ] = False,
    seed: Annotated[int | None, Option(help="Seeds --random-splits; by default 0.")] = None,
    note: Annotated[
        str | None, Option(help="Shown with results, such as where the trees come from.")
    ] = None,
    replace: Replace = False,
    yes: Yes = False,
    *,
    reading: Reading,
) -> None:
    """Register a corpus under a name, and detect its layout."""
    if seed is not None and not random_splits:
        raise InputError("--seed is the seed of --random-splits. Add that, or leave --seed out.")
    table = corpora.add_corpus(
        name,
        path,
        format=format,
        splits=splits,
        split_seed=(seed or 0) if random_splits else None,
        note=note,
        replace=replace,
        confirm=partial(_confirm, yes=yes),
        reading=reading,
    )
    _print_stats(table, "table")
    logger.info("Registered %s.", name.lower())


def remove(name: Name, yes: Yes = False) -> None:
    """Forget a corpus, with its annotated trees and random splits. Its own files stay."""
    from corpora.layouts.splits import deal_path

    name = name.lower()
    stores = {"annotated trees": store_path(name), "random splits": deal_path(name)}
    if stored := [what for what, path in stores.items() if path.exists()]:
        _confirm(f"the {' and '.join(stored)} of {name}", yes=yes)
    corpora.remove_corpus(name)
    logger.info("Removed %s.", name)


def list_(format: Format = None) -> None:
    """Show the registered corpora."""
    print_frame(corpora.list_corpora(), format)


def stats(corpus: Corpus, format: Format = None, *, reading: Reading) -> None:
    """Count sentences and tokens by genre and split, as in the paper's Tables 7 and 8."""
    _print_stats(corpora.corpus_stats(corpus, reading=reading), format)


def _print_stats(table: "DataFrame", format: Format) -> None:
    if dropped := table.attrs["dropped"]:
        counts = "; ".join(f"{reason}: {count:,}" for reason, count in dropped.items())
        table.attrs["notes"] = [*table.attrs["notes"], f"Dropped {counts}."]
    print_frame(table, format)


def fetch(
    source: Annotated[
        str,
        Argument(
            metavar="SOURCE",
            help="coco, flickr, wsj-sample, brown, mctb, chinese, icelandic, indonesian, japanese; "
            "or the vectors glove-100 or glove.",
        ),
    ],
    name: Annotated[str | None, Option(help="Register it under another name.")] = None,
    replace: Replace = False,
) -> None:
    """Download and register a free corpus, or download vectors. Prints where it is."""
    path = corpora.fetch(source, name=name, replace=replace)
    print(path, flush=True)
    if path.is_file():
        logger.info("Use it with --vectors %s.", source.lower())
    else:
        logger.info("Registered %s.", (name or source).lower())


def export(
    corpus: Corpus,
    format: Annotated[
        Literal["trees", "text", "spans"],
        Option(help="'spans' is the JSON lines of the authors' code."),
    ] = "trees",
    out: Annotated[Path | None, writes("FILE", "By default, standard output.")] = None,
    punctuation: Annotated[bool, Option("--punctuation", help="Put it back in.")] = False,
    *,
    reading: Reading,
) -> None:
    """Write cleaned sentences, one a line. A name with no split means its test split."""
    loaded = corpora.load(corpus, reading=reading)
    lines = corpora.export_lines(loaded, format, punctuation=punctuation)
    write_or_print("".join(f"{line}\n" for line in lines), out)
    for note in loaded.notes:
        logger.info("note: %s", note)
    splits = dict.fromkeys(sentence.split for sentence in loaded if sentence.split)
    origin = f" ({', '.join(splits)})" if splits else ""
    logger.info("Sentences written: %s%s.", f"{len(loaded):,}", origin)


def annotate(
    corpus: Annotated[str, Argument(metavar="CORPUS", help="A registered NAME[/GENRE][:SPLIT].")],
    model: Annotated[
        str,
        Option(help="reference, a trained parser's folder, or a Benepar model."),
    ] = "benepar_en3",
    device: Device = "auto",
    code: Code = None,
    batch_size: BatchSize = 64,
    restart: Annotated[bool, Option("--restart", help="Discard the stored trees.")] = False,
    yes: Yes = False,
) -> None:
    """Give raw text trees with a parser. Run it again to continue after an interruption."""
    if restart and (name := corpora.registered_name(corpus)) and store_path(name).exists():
        _confirm(f"the annotated trees of {name}", yes=yes)
    own = own_parser(model, device)
    done = corpora.annotate(
        corpus, model=model, device=device, batch_size=batch_size, restart=restart, **own
    )
    counts = f"{done.parsed:,} parsed, {done.earlier:,} parsed earlier, {done.failed:,} failed"
    print(f"Distinct sentences: {counts}.")
    if done.failed:
        logger.warning("Sentences that failed are left out of %s, and counted as dropped.", corpus)


def own_parser(model: str, device: str) -> dict[str, Any]:
    """The arguments that make ``corpora.annotate`` use the model; none if it is not one of ours."""
    # oneDNN keeps a kernel for each shape of batch, and over a long text they fill the memory.
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "64")
    from parser.checkpoint import MANIFEST, locate
    from parser.settings import MAX_WORDS

    if not (locate(model) / MANIFEST).is_file():
        return {}
    loaded = parser.load(model, device=device)

    def parse(sentences: "list[corpora.Sentence]") -> "list[corpora.Tree]":
        if any(len(each.words) > MAX_WORDS for each in sentences):
            raise InputError(f"it has more than {MAX_WORDS} words")
        if loaded.labelled or not loaded.supervised:
            return loaded.parse(sentences)
        return list(map(_likely, loaded.score(sentences)))

    return {"parse": parse, "weights": loaded.fingerprint}


def _likely(parse: "parser.Parse") -> "corpora.Tree":
    """A parser that gold trees taught knows where they are flat, so its unlikely spans go."""
    if parse.confidences is None:
        return parse.tree
    chances = zip(parse.tree.phrases, parse.confidences, strict=True)
    likely = tuple(phrase for phrase, chance in chances if chance > 0.5)
    return dataclasses.replace(parse.tree, phrases=likely)


def features(
    images: Annotated[Path, Argument(metavar="IMAGES", help="A folder of images.")],
    out: Annotated[Path, writes("FILE", "The .npz file to write.")],
    model: Annotated[
        str, reads("NAME", "A Hugging Face vision model's name or folder.")
    ] = "microsoft/resnet-101",
    device: Device = "auto",
    batch_size: BatchSize = 32,
) -> None:
    """Compute image features with a pretrained vision model."""
    done = corpora.extract_features(images, out, model=model, device=device, batch_size=batch_size)
    skipped = f"; {len(done.skipped):,} skipped" if done.skipped else ""
    print(f"{out}: {done.images:,} images, {done.width:,} features each{skipped}.")
