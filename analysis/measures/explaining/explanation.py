"""A change between domains divided among factors, and said in words."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from analysis.measures.errors import in_context
from analysis.measures.explaining import decomposition
from analysis.measures.explaining.decomposition import Moments, Rows
from analysis.measures.explaining.factors import (
    FACTORS,
    Phrases,
    common_labels,
    describe_phrases,
    left_out,
)
from analysis.scoring.counts import F1_NAMES
from analysis.scoring.experiment import WHOLE, Domain
from analysis.scoring.rules import mapped_counts, read_label_map, symbols_of
from analysis.scoring.runs import Gold, Run
from analysis.stats.resampling import over_seeds, sample_counts
from corpora import InputError, ItemCounts
from corpora.counting import TELLING_LENGTH
from corpora.support.digests import digest

PARTS = ("flatness", *FACTORS, "unexplained")
COLUMNS = ["system", "base", "target", "genre", "factor", "points", "low", "high", "base_f1"]
COLUMNS += ["target_f1", "score", "seeds", "foreign_share", "conclusion", "note"]
FEWEST_SENTENCES, _MOST_SEEN = 30, 0.25
_IN_WORDS = {
    "flatness": "the flatness of the gold trees",
    "length": "the length of sentences and phrases",
    "unknown_words": "the share of words that the source lacks",
    "labels": "the mix of phrase labels",
    "rules": "the share of rules that are rare or new to the source",
}
Row = dict[str, Any]


def why_not_estimable(domain: Domain, source: ItemCounts) -> str:
    """Why the parts of a change to or from a domain would mean nothing, if that is so."""
    name, gold = domain.name, domain.gold
    size = min(run.scored.sum() for runs in domain.systems.values() for run in runs)
    if size < FEWEST_SENTENCES:
        return (
            f"{name} has {size} scored sentences, and the parts of a change cannot be estimated "
            f"from fewer than {FEWEST_SENTENCES}. Give more, or read them with 'analysis errors'."
        )
    if gold.are_root_copies(gold.counted).all():
        return f"{name} has no gold phrase to find. Give trees with more structure."
    long = domain.lengths >= TELLING_LENGTH
    seen = np.isin(gold.trees.hashes()[long], np.asarray(source.hashes)).sum()
    if seen > _MOST_SEEN * long.sum():
        return (
            f"The source {source.name} holds {seen:,} sentences of {name}, whose words and rules "
            "therefore cannot be new. Give a source without them, such as the training split."
        )
    return ""


class Explanation:
    """Each target against the base. ``names`` is the map of labels that was asked for."""

    def __init__(
        self,
        base: Domain,
        targets: Sequence[Domain],
        source: ItemCounts,
        score: str,
        map_labels: Sequence[str],
    ) -> None:
        domains = {each.name: each for each in (base, *targets)}
        golds = [each.gold for each in domains.values()]
        trees = [gold.trees for gold in golds]
        used = {name for t in trees for name in t.symbols[np.union1d(t.tags, t.labels)]}
        for domain in domains.values():
            if reason := why_not_estimable(domain, source):
                raise InputError(reason)
        self.names = read_label_map(map_labels, used | symbols_of(source))
        source = mapped_counts(source, self.names)
        labels = common_labels(golds, self.names)

        @cache
        def describe(gold: Gold) -> Phrases:
            return describe_phrases(gold, source, labels, self.names)

        self._describe = describe
        self.source_digest = digest(
            sorted(source.words.items()), len(source.nonlexical_rules or ())
        )[:12]
        self.domains, self.score, (self.base, *self.targets) = domains, score, domains
        self.phrases = {name: describe(each.gold) for name, each in domains.items()}
        self.reasons = {
            name: left_out({each: self.phrases[each] for each in (self.base, name)}, source)
            for name in self.targets
        }

    def _run(self, run: Run) -> Rows:
        return decomposition.run_rows(self._describe(run.gold), run, self.score)

    def _factors(self, target: str) -> list[str]:
        return [each for each in FACTORS if each not in self.reasons[target]]

    def rows(self, system: str, resamples: int, seed: int) -> Iterator[Row]:
        """For each target, the total and its parts."""

        def sampled(domain: str) -> Iterator[tuple[Rows, Moments]]:
            generator = np.random.default_rng([seed, domain != self.base])
            times = sample_counts(len(self.domains[domain].corpus), resamples, generator)
            described = (self._run(run) for run in self.domains[domain].systems[system])
            return ((run, decomposition.moments(run, times)) for run in described)

        firsts = [each for _, each in sampled(self.base)]
        for target in self.targets:
            divided = [
                decomposition.divide(first, second, run.groups, self._factors(target))
                for first, (run, second) in zip(firsts, sampled(target), strict=True)
            ]
            parts = {
                part: over_seeds(
                    np.array([each[part] for each in divided]), np.random.default_rng(seed)
                )
                for part in divided[0]
            }
            start = 100 * float(np.mean([each.f1[0] for each in firsts]))
            about: Row = {"system": system, "base": self.base, "target": target, "genre": WHOLE}
            about |= {"base_f1": start, "target_f1": start + parts["total"]["points"]}
            about |= {"score": self.score, "seeds": len(firsts)}
            more: dict[str, Row] = {
                "total": {
                    "conclusion": conclude(about, parts, self.score),
                    "note": self._note(target),
                },
                "rules": {"foreign_share": self.phrases[target].foreign_share},
            }
            for part, figures in parts.items():
                yield {"note": "", **about, "factor": part, **figures, **more.get(part, {})}

    def _note(self, target: str) -> str:
        reasons = self.reasons[target]
        notes = [f"The factor {name} is left out, since {why}." for name, why in reasons.items()]
        if "rules" not in reasons and (share := self.phrases[target].foreign_share) >= 1:
            notes.append(
                f"Of the new rules in {target}, {share:.0f}% hold a label or tag that the source "
                "never uses. If the guidelines differ, see --map-label."
            )
        return " ".join(notes)

    def examples(self, part: Row, top: int) -> Iterator[Row]:
        """The sentences that one row's factor costs most, in the domain that it counts against."""
        factor, sides = part["factor"], (self.base, part["target"])
        runs = {each: self.domains[each].systems[part["system"]] for each in sides}
        described = {each: self._run(runs[each][0]) for each in sides}
        domain = sides[part["points"] <= 0]
        run, phrases, shown = (
            described[domain],
            self._describe(runs[domain][0].gold),
            self.domains[domain],
        )
        lost = pd.DataFrame({"at": run.sentence, "cost": 0.0})
        if factor == "flatness":
            spare = run.totals[:, 2] - np.bincount(run.sentence, run.weights, len(run.totals))
            lost = lost.assign(cost=spare[run.sentence].round(9)).drop_duplicates("at")
        else:
            first, second = (
                decomposition.moments(each, np.ones((1, len(each.totals))))
                for each in described.values()
            )
            costs = decomposition.costs(run, first, second, self._factors(part["target"]))
            lost = lost.assign(cost=costs[factor] * run.weights)[decomposition.is_missed(run)]
        groups = lost[lost["cost"] > 0].groupby("at")["cost"]
        # As a share of its own score, or the longest sentences would always lead.
        shares = groups.sum() / run.totals[groups.sum().index, 2]
        for row in groups.idxmax()[shares.nlargest(top).index]:
            at = run.sentence[row]
            about = {key: part[key] for key in ("system", "target", "factor")}
            about |= {
                "domain": domain,
                "sentence": shown.corpus.ids[at],
                "sentence_f1": 100 * run.f1[at],
            }
            yield about | _shown(factor, phrases, row, runs[domain][0].tree(at).words)


def _shown(factor: str, phrases: Phrases, row: int, words: Sequence[str]) -> Row:
    spans = phrases.brackets
    if factor == "flatness":
        detail = f"gold phrases: {np.sum(spans.sentence == spans.sentence[row])}"
        return {"detail": detail, "example": " ".join(words)}
    detail = phrases.details.get(factor, phrases.details["labels"])[row]
    return {"detail": detail, "example": in_context(words, spans.start[row], spans.end[row])}


def conclude(about: Row, parts: Mapping[str, Mapping[str, float]], score: str) -> str:
    """Two sentences: how large the change is, and what goes with it."""
    total, name = parts["total"], F1_NAMES[score]
    whose = name if about["system"] == "system" else f"The {name} of {about['system']}"
    ends = "{base_f1:.1f} on {base} to {target_f1:.1f} on {target}".format_map(about)
    chance = "" if _is_clear(total) else ", which may be chance"
    verb = "falls" if total["points"] < 0 else "rises"
    first = f"{whose} {verb} by {abs(total['points']):.1f} points, from {ends}{chance}."
    clear = [each for each in _IN_WORDS if each in parts and _is_clear(parts[each])]
    clear.sort(key=lambda each: -abs(parts[each]["points"]))
    links = zip(clear, ("goes with", "with"), strict=False)
    named = [f"{_signed(parts[each]['points'])} {link} {_IN_WORDS[each]}" for each, link in links]
    rest = f"{_signed(parts['unexplained']['points'])} stays unexplained"
    if not named:
        return f"{first} No factor clearly goes with the change, and {rest}."
    return f"{first} Of the change, {' and '.join(named)}, while {rest}."


def _is_clear(part: Mapping[str, float]) -> bool:
    return part["low"] > 0.01 or part["high"] < -0.01


def _signed(points: float) -> str:
    return f"{points:+z.1f}".replace("-", "−")
