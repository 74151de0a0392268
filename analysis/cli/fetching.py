"""``overlap --fetch``: from the names of free corpora to corpora that have trees."""

import logging
import shlex
import sys
from collections.abc import Sequence

import corpora
from analysis.cli.corpus import own_parser
from corpora import InputError, Reading, UnknownCorpusError
from corpora.catalogue.fetching import free_edition
from corpora.catalogue.registry import KNOWN
from corpora.catalogue.selection import select
from corpora.catalogue.silver_trees import read_annotator
from corpora.pretrained.annotation import raw_texts
from corpora.support.errors import require_extra

logger = logging.getLogger(__name__)

_PARSER = "reference"


def advice_on(error: UnknownCorpusError) -> str:
    """The one command that gets all the missing corpora, if they are free."""
    if not all(map(free_edition, error.specs)):
        example = "analysis overlap --source sample/captions --target sample --by-genre"
        return f"{error}\nTo try the command on the bundled sample:\n    {example}"
    return (
        f"Not registered: {', '.join(error.specs)}. To download the free editions, and give "
        f"model-labelled trees to those that have none:\n"
        f"    {shlex.join(['analysis', *sys.argv[1:], '--fetch'])}"
    )


def fetch_with_trees(sources: Sequence[str], targets: Sequence[str], reading: Reading) -> None:
    """Download the corpora that are missing, and parse the parts that are meant if they are raw.

    Whatever would stop this is found before the first download.
    """
    parts = [(spec, "train") for spec in sources] + [(spec, "test") for spec in targets]
    missing = {spec: name for spec, _ in parts if (name := free_edition(spec))}
    corpora.check_corpora(spec for spec, _ in parts if spec not in missing)
    raw = [
        (spec, split)
        for spec, split in parts
        if ("raw" in KNOWN[missing[spec]] if spec in missing else _is_raw(spec, split, reading))
    ]
    if raw:
        require_extra("encoders")
    for name in dict.fromkeys(missing.values()):
        corpora.fetch(name)
    model = own_parser(_PARSER, "auto") if raw else {}
    for spec, split in raw:
        part = spec if ":" in spec else f"{spec}:{select(spec, split, reading).split or 'all'}"
        logger.info("Giving %s trees. After a stop, the same command goes on from there.", part)
        corpora.annotate(part, model=_PARSER, **model)


def _is_raw(spec: str, split: str, reading: Reading) -> bool:
    """Whether a part of a registered corpus lacks trees that the bundled parser may add."""
    name, selection = corpora.registered_name(spec), select(spec, split, reading)
    if not name or corpora.count_items(spec, default_split=split, reading=reading).nonlexical_rules:
        return False
    if selection.silver_trees and (model := read_annotator(selection.silver_trees)[0]) != _PARSER:
        raise InputError(
            f"{spec} lacks labelled trees, and those that {name} has are from {model}. Add to them "
            f"with 'analysis annotate', or replace them all:\n"
            f"    analysis annotate {name} --model {_PARSER} --restart"
        )
    return any(raw_texts(selection))
