"""The commands that write trees: parse, with models, and vote, with their files."""

import json
import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

import corpora
import parser
from analysis.cli.commands import Code
from analysis.cli.output import write_or_print
from analysis.options import CORPUS, Device, Seed, reads, writes
from corpora import InputError, Reading
from corpora.support.atomic import write_text
from corpora.support.home import user_path
from corpora.trees.tree import FAILURE

logger = logging.getLogger(__name__)

Out = Annotated[Path | None, writes("FILE", "Where the trees go; by default standard output.")]
Decoder = Literal["viterbi", "mbr"]
Output = Literal["trees", "json"]
Strategy = Literal["direct", "random", "unknown", "standard", "open"]
_AS_TEXT = "To parse each of its lines as it stands, add --input-format text"


def parse(
    model: Annotated[
        list[Path] | None,
        reads("DIR", "A folder, english, multilingual or reference. Several vote."),
    ] = None,
    input: Annotated[str, reads("CORPUS", "A corpus, a text file, or - for standard input.")] = "-",
    split_sentences: Annotated[
        bool, Option("--split-sentences", help="Find the sentences in running text.")
    ] = False,
    out: Out = None,
    format: Annotated[
        Output, Option(help="json has each phrase's text, character offsets and confidence.")
    ] = "trees",
    decode: Annotated[
        Decoder | None, Option(help="By default, the model's preset decides.")
    ] = None,
    punctuation_penalty: Annotated[
        float | None,
        Option(min=0, help="How much to avoid phrases that straddle a mark; 0 for not at all."),
    ] = None,
    embeddings: Annotated[Strategy | None, Option(help="How new words get vectors.")] = None,
    vocabulary: Annotated[
        str | None, reads("CORPUS", "Take the target's vocabulary from this corpus.")
    ] = None,
    vectors: Annotated[
        str | None, reads("FILE", "The model's vector file, if it has moved.")
    ] = None,
    pred: Annotated[
        list[str] | None, reads("[NAME=]FILE", "Predicted trees that vote too.")
    ] = None,
    punctuation: Annotated[
        bool, Option("--punctuation", help="Put the punctuation back; labelled trees have it.")
    ] = False,
    scores: Annotated[
        Path | None, writes("FILE", "Write the lines of --format json there too.")
    ] = None,
    seed: Seed = 0,
    device: Device = "auto",
    code: Code = None,
    *,
    reading: Reading,
) -> None:
    """Write one tree for each sentence, a line each."""
    from analysis.scoring.grid import files_of, split_name

    folders, files = model or [], [f for each in pred or () for f in files_of(split_name(each)[1])]
    if not folders and len(files) < 2:
        raise InputError("Nothing to parse with. Give --model DIR, or several --pred FILE to vote.")
    if scores and len(folders) + len(files) > 1:
        raise InputError("--scores describes one model, and a vote has several. Give one --model.")
    out = None if str(out) == "-" else out
    for option, path in {"--out": out, "--scores": scores}.items():
        if path and (str(path) == "-" or path.is_dir()):
            raise InputError(f"{option} {path} is no file. Give a file's name.")
    parsers = [parser.load(folder, device=device, vectors=vectors) for folder in folders]
    language = parsers[0].language if parsers else corpora.Language()
    corpus, raw = read_input(input, reading, language, split_sentences)
    if vocabulary is None:
        target = None if raw else corpora.load_vocabulary(input, reading=reading)
    else:
        detected = replace(reading, input_format=None)
        target = corpora.count_items(vocabulary, default_split="train", reading=detected).vocabulary
    words: dict[str, Any] = {"embeddings": embeddings, "vocabulary": target}
    grammars = [each for each in parsers if each.module.lexicon.size]
    for summary in dict.fromkeys(_summary(each.coverage(corpus, **words)) for each in grammars):
        logger.info("%s", summary)
    options: dict[str, Any] = {"decode": decode, "seed": seed, **words}
    options["punctuation_penalty"] = punctuation_penalty

    others = [corpora.read_predictions(file, corpus, reading=reading) for file in files]
    if len(parsers) + len(others) == 1 and (scores or format == "json"):
        parses = parsers[0].score(corpus, **options)
    else:
        systems = [each.parse(corpus, **options) for each in parsers] + others
        trees = systems[0] if len(systems) == 1 else parser.vote(systems)
        parses = [parser.Parse(t, sentence=s) for t, s in zip(trees, corpus, strict=True)]
    trees = [each.tree for each in parses]
    if punctuation or (len(parsers) == 1 and parsers[0].labelled and not others):
        trees = list(map(corpora.restore_punctuation, trees, corpus))
    rows = _json_lines(parses) if scores or format == "json" else ""
    if scores:
        write_text(scores, rows)
    text = rows if format == "json" else "".join(f"{tree}\n" for tree in trees)
    _write_lines(text, out)


def _write_lines(text: str, out: Path | None) -> None:
    if write_or_print(text, out):
        logger.info("Wrote %s lines to %s", format(text.count("\n"), ","), out)


def _summary(coverage: "parser.Coverage") -> str:
    rates = f"{coverage.unknown_type_rate:.1f}% of types and {coverage.unknown_token_rate:.1f}%"
    if coverage.strategy != "open":
        return f"Embeddings '{coverage.strategy}': {rates} of tokens are unknown"
    return (
        f"{rates} of tokens are outside the source's vocabulary; "
        "those that have a pretrained vector are scored by it"
    )


def _json_lines(parses: Sequence["parser.Parse"]) -> str:
    if any(each.bound for each in parses):
        logger.info("note: the log probabilities are one-sample estimates of a lower bound")
    if loose := sum(not each.normalised for each in parses):
        cause = "include words from outside the vocabulary"
        logger.info("note: %d scores %s, so are not normalised", loose, cause)
    lines = "".join(json.dumps(each.to_json(), ensure_ascii=False) + "\n" for each in parses)
    # Python's splitlines ends a line at these too, so they are written as escapes.
    return re.sub("[\x85\u2028\u2029]", lambda end: json.dumps(end[0])[1:-1], lines)


def read_input(
    spec: str, reading: Reading, language: "corpora.Language", split_sentences: bool = False
) -> tuple["corpora.Corpus", bool]:
    """The sentences, and whether they are a text's, which is tokenised as in ``language``."""
    from corpora.catalogue.loading import is_raw_text

    format = reading.input_format
    guessed = format is None and user_path(spec).is_file()
    try:
        raw = format in ("text", "tokens", "moses") if format else is_raw_text(spec, reading)
        if raw:
            corpus = corpora.read_text(spec, language, running=split_sentences, reading=reading)
        elif split_sentences:
            raise InputError(f"--split-sentences is for a file of text, and {spec} is a corpus.")
        else:
            corpus = corpora.load(spec, reading=reading)
    except InputError as error:
        if guessed and "--input-format" not in str(error) and "--tokeniser" not in str(error):
            raise InputError(f"{error} {_AS_TEXT}.") from None
        raise
    if guessed and not raw:
        logger.info("note: %s is read as a corpus. %s", spec, _AS_TEXT)
    for note in corpus.notes:
        logger.info("note: %s", note)
    return corpus, raw


def vote(
    pred: Annotated[list[str], reads("[NAME=]FILE", "Predicted trees. Each file has a vote.")],
    weight: Annotated[
        list[str] | None,
        Option(metavar="[NAME=]W", help="The weight of each file of a system; by default 1."),
    ] = None,
    input: Annotated[
        str | None, reads("CORPUS", f"What was parsed: {CORPUS}. By default, the first file.")
    ] = None,
    out: Out = None,
    *,
    reading: Reading,
) -> None:
    """For each sentence, the binary tree whose spans have the most votes."""
    from analysis.scoring.grid import name_runs
    from analysis.scoring.texts import words_of

    systems = name_runs(pred)
    weights = _weights(weight or (), list(systems))
    runs = [(run, weights[name]) for name, seeds in systems.items() for run in seeds]
    if len(runs) < 2:
        raise InputError("A vote needs at least two files. Give another --pred FILE.")
    text = corpora.load(input, reading=reading) if input else words_of(systems, reading)
    ballots = [corpora.read_predictions(run, text, reading=reading) for run, _ in runs]
    trees = parser.vote(ballots, weights=[share for _, share in runs])
    _write_lines("".join(f"{corpora.write_brackets(tree) or FAILURE}\n" for tree in trees), out)


def _weights(values: Sequence[str], systems: list[str]) -> dict[str, float]:
    """Weights by name, or else one for each system in order."""
    names = [value.rpartition("=")[0] for value in values]
    if len(names) == len(systems) and not any(names):
        names = systems
    try:
        numbers = [float(value.rpartition("=")[2]) for value in values]
        weights = dict(zip(names, numbers, strict=True))
    except ValueError:
        weights = {}
    if len(weights) < len(values) or weights.keys() - set(systems):
        raise InputError(
            f"--weight takes NAME=NUMBER, at most once for each of {', '.join(systems)}, or a "
            f"number for each in turn. It got {', '.join(values)}."
        )
    return dict.fromkeys(systems, 1.0) | weights
