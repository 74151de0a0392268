"""``explain``, which may run a parser. Its numbers come from ``analysis.measures.explaining``."""

import glob
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

import corpora
from analysis.frames import merged_signature, require_at_least
from analysis.measures.explaining import (
    ASSOCIATIONS,
    COLUMNS,
    PARTS,
    Explanation,
    source_counts,
    swapping,
)
from analysis.measures.measure import Frames, Measure, View
from analysis.measures.scores import count_runs, system_runs
from analysis.scoring.baselines import BASELINES
from analysis.scoring.conventions import ConventionLike, named_convention
from analysis.scoring.counts import F1_NAMES, F1S
from analysis.scoring.domains import Golds, by_domain, has_order
from analysis.scoring.inputs import CorpusLike, as_gold, read_test_set
from analysis.scoring.rules import LabelMap, map_signature
from analysis.scoring.systems import Predictions
from analysis.scoring.unknowns import first_domain
from analysis.study.named_models import Models, load_models
from corpora import Corpus, InputError, Reading
from corpora.support.atomic import write_text
from corpora.support.home import user_path

_EXAMPLES = 10
_PREDICTED = ".pred"
_ROOT_COPIES = (
    "Flatness includes the gold's second brackets over whole sentences, which no parser can "
    "match. --convention no-root drops them."
)
_FRAMES = ("swaps", "swap_scores", "examples")


def explain(
    source: CorpusLike,
    predictions: Predictions | None = None,
    *,
    gold: Golds | None = None,
    baselines: str | Sequence[str] = (),
    models: Models = (),
    swaps: str | PathLike[str] | None = None,
    show: str | None = None,
    change_from: str | None = None,
    score: str | None = None,
    map_labels: LabelMap = (),
    resamples: int = 1000,
    seed: int = 0,
    convention: ConventionLike = "paper",
    labelled: bool = False,
    device: str = "auto",
    reading: Reading | None = None,
) -> pd.DataFrame:
    """Divide the change in F1 from the first domain to each other: a row per system and factor.

    The ``points`` of the parts sum to those of ``total``, whose row has the ``conclusion``. ``low``
    and ``high`` bound a 95% interval over sentences and seeds. ``attrs`` has the rows of the
    experiment under ``swaps`` and ``swap_scores``, and those of ``show`` under ``examples``.

    ``convention``, ``labelled`` and ``reading`` are as for ``evaluate``.

    Args:
        source: What the parser was trained on, by default its training split.
        predictions: Each as ``GOLD=FILE``; files that share a GOLD are seeds. With ``gold``, they
            are as for ``evaluate``.
        gold: The domains' gold trees.
        baselines: Trees that need no parser: left, right, random or oracle.
        models: A trained or bundled parser to run on the domains, and again with their words
            swapped. Those that share a NAME are seeds.
        swaps: A folder for the swapped sentences and their gold trees. Put a parser's trees for
            each X.txt into X.pred, and repeat the command.
        show: List the sentences behind this factor.
        change_from: The domain that changes are measured from; by default the one named first, or
            if a pattern finds them, the nearest to the source.
        score: sentence_f1, or corpus_f1, which is the default with labels.
        map_labels: Rename a label or tag, as OLD=NEW, where guidelines differ. No score changes.
        resamples: How many, for the intervals.
        seed: Seeds the resamples, the swaps and the random baseline.
        device: Where to parse: auto, cpu, cuda, cuda:N or mps.
    """
    require_at_least(0, seed=seed)
    require_at_least(1, resamples=resamples)
    for what, value, choices in (("score", score, F1S), ("factor", show, PARTS)):
        if value not in (None, *choices):
            raise InputError(f"There is no {what} {value!r}. Choose from {', '.join(choices)}.")
    rules, given = named_convention(convention, labelled, reading), by_domain(gold, predictions)
    if len(given) < 2:
        raise InputError("explain compares domains. Give --pred GOLD=FILE for at least two golds.")
    golds = {name: as_gold(each.gold, rules, reading) for name, each in given.items()}
    parsers = load_models(models, device, {s for each in given.values() for s in each.systems})
    read = partial(read_test_set, convention=convention, labelled=labelled, reading=reading)
    domains = {
        n: read(golds[n], given[n].systems | _parsed(parsers, golds[n], seed)) for n in given
    }
    score = score or F1S[not rules.labelled]
    known = source_counts(source, rules, reading)
    base, chosen = first_domain(domains, change_from, has_order(gold), known)
    found = Explanation({str(base): domains[str(base)]} | domains, known, score, map_labels)
    systems: dict[str, dict] = {}
    for name, test_set in domains.items():
        for system, runs in system_runs(test_set, baselines, seed).items():
            systems.setdefault(system, {})[name] = runs
    for system in (s for s, runs in systems.items() if found.base not in runs or len(runs) < 2):
        raise InputError(f"{system} needs trees for {found.base} and for another domain. Add them.")
    rows = [row for s, runs in systems.items() for row in found.rows(s, runs, resamples, seed)]

    frame = pd.DataFrame(rows, columns=COLUMNS)
    notes = [ASSOCIATIONS, *chosen, *(note for each in domains.values() for note in each.notes)]
    notes += [_ROOT_COPIES] * (rules.root == "last")
    frames: dict[str, list] = {name: [] for name in _FRAMES}
    for row in (row for row in rows if row["factor"] == show):
        frames["examples"] += found.examples(row, systems[row["system"]], _EXAMPLES)
    experiment = _Experiment(parsers, swaps and user_path(swaps), seed, notes)
    for target in found.targets if parsers or swaps else ():
        pair = {each: golds[each] for each in (found.base, target)}
        counts: dict = {(each, None): count_runs(domains[each]) for each in pair}
        counts |= {
            cell: count_runs(read(*parts)) for cell, *parts in experiment.runs(pair, systems)
        }
        for system in (
            s for s in systems if len(counts) == 6 and all(s in c for c in counts.values())
        ):
            own = {cell: each[system] for cell, each in counts.items()}
            if len({*map(len, own.values())}) > 1:
                raise InputError(f"{swaps} needs a file of trees for each seed, as X{_PREDICTED}1.")
            for name, more in zip(
                _FRAMES, swapping.effects(own, score, resamples, seed), strict=False
            ):
                frames[name] += [{"system": system} | each for each in more]
    settings: dict[str, Any] = {"score": score, "map_labels": map_signature(found.names)}
    settings |= {"source": found.source_digest, "resamples": resamples, "seed": seed}
    signature = merged_signature([each.settings for each in domains.values()], **settings)
    frame.attrs = frames | {
        "signature": signature,
        "notes": [*dict.fromkeys(notes)],
        "score": score,
    }
    return frame


def _parsed(parsers: Mapping[str, list], corpus: Corpus, seed: int) -> dict[str, list]:
    return {name: [p.parse(corpus, seed=seed) for p in seeds] for name, seeds in parsers.items()}


@dataclass
class _Experiment:
    """Who parses the swapped sentences: ``parsers``, and the user through files in ``folder``."""

    parsers: Mapping[str, list]
    folder: Any
    seed: int
    notes: list[str]

    def runs(self, pair: Mapping[str, Corpus], systems: Mapping) -> Iterator[tuple]:
        """Each cell that has been parsed, with its corpus and each system's runs."""
        others = [name for name in systems if name not in self.parsers and name not in BASELINES]
        if self.folder and len(others) > 1:
            raise InputError("--swaps is for one system. Give each a folder and a command.")
        for cell, corpus in swapping.swapped(pair, self.seed).items():
            runs = _parsed(self.parsers, corpus, self.seed)
            if self.folder and (files := self._exchange([*pair][1], cell, corpus)):
                runs |= dict.fromkeys(others, files)
            if runs:
                yield cell, corpus, runs

    def _exchange(self, target: str, cell: swapping.Cell, corpus: Corpus) -> list[Path]:
        """Write a cell's sentences and gold trees, and find the trees that have come back."""
        parts = (re.sub(r"[^\w.-]", "_", str(each)) for each in (target, *cell))
        stem = self.folder / "{}/{}-trees-{}-words".format(*parts)
        for ending, format in ((".txt", "text"), (".gold", "trees")):
            lines = corpora.export_lines(corpus, format, punctuation=True)
            path, text = Path(f"{stem}{ending}"), "".join(f"{line}\n" for line in lines)
            if not path.exists():
                write_text(path, text)
            elif path.read_bytes().splitlines() != text.encode().splitlines():
                raise InputError(f"{path} holds other sentences. Give --swaps an empty folder.")
        files = sorted(stem.parent.glob(f"{glob.escape(stem.name)}{_PREDICTED}*"))
        if not files:
            self.notes.append(f"Parse {stem}.txt into {stem}{_PREDICTED}, and repeat the command.")
        return files


def _command(gold: list[str] | None = None, **options: Any) -> Frames:
    rows = explain(gold=gold, **options)
    frames = {name: pd.DataFrame(found) for name in _FRAMES if (found := rows.attrs.pop(name))}
    totals = rows[rows["factor"] == "total"]
    lead = totals["conclusion"][totals["points"].abs().idxmax()]
    idle = {"system"} if rows["system"].nunique() == 1 else set()
    views = [replace(v, columns=[c for c in v.columns if c not in idle]) for v in MEASURE.views]
    lead = lead.replace(". Of the", ".\nOf the").replace(". No factor", ".\nNo factor")
    caption = f"{lead}\n\n{views[0].caption.replace('F1', F1_NAMES[rows.attrs['score']])}"
    rows.attrs["views"] = [vars(each) for each in (replace(views[0], caption=caption), *views[1:])]
    return {"rows": rows, **frames}


MEASURE = Measure(
    explain,
    [
        View(
            ["system", "target", "factor", "points", "low", "high"],
            caption=f"Points of F1, with 95% intervals. {ASSOCIATIONS}",
        ),
        View(
            ["system", "target", "trees", "words", "f1"],
            of="swap_scores",
            caption="The experiment: each domain's trees, with open-class words swapped.",
        ),
        View(
            ["system", "target", "effect", "points", "low", "high"],
            of="swaps",
            caption="What the words cause, and what the structure does with its function words.",
        ),
        View(
            ["system", "domain", "sentence", "sentence_f1", "detail", "example"],
            of="examples",
            caption="The sentences that the factor costs most.",
        ),
    ],
    plot="plot_explanation",
    command=_command,
    per=None,
    saved={"explain": COLUMNS},
)
