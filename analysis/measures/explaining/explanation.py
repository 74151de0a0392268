"""A change between domains divided among factors, and said in words."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from analysis.measures.errors import in_context
from analysis.measures.explaining import decomposition
from analysis.measures.explaining.decomposition import Moments, Rows
from analysis.measures.explaining.factors import FACTORS, common_labels, describe_phrases, left_out
from analysis.scoring.counts import F1_NAMES
from analysis.scoring.experiment import WHOLE, Domain
from analysis.scoring.misattachment import GUIDELINES
from analysis.scoring.runs import Run
from analysis.scoring.source import FEWEST, Source
from analysis.stats.significance import over_seeds, sample_counts
from corpora import InputError
from corpora.counting import TELLING_LENGTH
from corpora.trees.vocabulary import normalise

PARTS = ("flatness", *FACTORS, "unexplained")
COLUMNS = ["system", "base", "target", "genre", "factor", "points", "low", "high", "base_f1"]
COLUMNS += ["target_f1", "score", "seeds", "foreign_share", "conclusion", "note"]
FEWEST_SENTENCES, _MOST_SEEN = 30, 0.25
_IN_WORDS = {
    "flatness": "the flatness of the gold trees",
    "length": "the length of sentences and phrases",
    "unknown_words": "words that the source lacks",
    "labels": "the mix of phrase labels",
    "rules": "rules that are rare in the source",
    "context": "phrases that the source would not expect between their tags",
    "guidelines": "the way that the gold is annotated",
}
#: What to say of a phrase that a factor costs.
_DETAILS = {
    "length": "{width} of {length} words",
    "rules": "{rule} ({rule_count:,} in the source)",
    "context": "{label}, which the source has in {context:.0%} of such places",
}
Row = dict[str, Any]


def why_not_estimable(domain: Domain, source: Source | None) -> str:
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
    if not source:
        return ""
    long = domain.lengths >= TELLING_LENGTH
    seen = np.isin(gold.trees.hashes()[long], np.asarray(source.counts.hashes)).sum()
    if seen > _MOST_SEEN * long.sum():
        return (
            f"The source {source.counts.name} holds {seen:,} sentences of {name}, whose words "
            "and rules therefore cannot be new. Give a source without them: the training split."
        )
    return ""


class Explanation:
    """Each target against the base. With no source, it has only the factors that need none."""

    def __init__(
        self, base: Domain, targets: Sequence[Domain], source: Source | None, score: str
    ) -> None:
        self.domains = {each.name: each for each in (base, *targets)}
        for domain in self.domains.values():
            if reason := why_not_estimable(domain, source):
                raise InputError(reason)
        self.base, self.source, self.score = base.name, source, score
        golds = [each.gold for each in self.domains.values()]
        labels = common_labels(golds, source.names if source else {})
        self._describe = cache(lambda gold: describe_phrases(gold, source, labels))
        self._run = cache(self._described)
        self.reasons = {
            each.name: left_out({d.name: self._describe(d.gold) for d in (base, each)}, source)
            for each in targets
        }

    def _factors(self, target: str) -> list[str]:
        columns = self._describe(self.domains[target].gold).columns
        return [each for each in columns if each not in self.reasons[target]]

    def _fewest(self, name: str, target: str) -> int:
        """A larger domain needs more evidence for a guideline, or it would show more of them."""
        sizes = {each: len(self.domains[each].lengths) for each in (self.base, target)}
        scale = sizes[name] / min(sizes.values())
        return round(FEWEST * scale) if GUIDELINES in self._factors(target) else 0

    def _described(self, run: Run, fewest: int) -> Rows:
        disputed = self.source.disputed(run, fewest).index if self.source and fewest else []
        is_disputed = run.table.index.isin(disputed)
        return decomposition.run_rows(self._describe(run.gold), run, self.score, is_disputed)

    def rows(self, system: str, resamples: int, seed: int) -> Iterator[Row]:
        """For each target, the total and its parts."""

        @cache
        def sampled(name: str, fewest: int) -> list[tuple[Rows, Moments]]:
            domain, generator = self.domains[name], np.random.default_rng([seed, name != self.base])
            times = sample_counts(len(domain.lengths), resamples, generator)
            runs = (self._run(run, fewest) for run in domain.systems[system])
            return [(run, decomposition.moments(run, times)) for run in runs]

        for target in self.reasons:
            factors = self._factors(target)
            firsts, seconds = (sampled(n, self._fewest(n, target)) for n in (self.base, target))
            divided = [
                decomposition.divide(first, second, run.groups, factors)
                for (run, first), (_, second) in zip(firsts, seconds, strict=True)
            ]
            parts = {
                part: over_seeds(np.array([d[part] for d in divided]), np.random.default_rng(seed))
                for part in divided[0]
            }
            start = 100 * float(np.mean([each.whole_f1[0] for _, each in firsts]))
            about: Row = {"system": system, "base": self.base, "target": target, "genre": WHOLE}
            about |= {"base_f1": start, "target_f1": start + parts["total"]["points"]}
            about |= {"score": self.score, "seeds": len(firsts)}
            conclusion = conclude(about, parts, self.score) + self._caveat(target)
            more: dict[str, Row] = {
                "total": {"conclusion": conclusion, "note": self._note(target)},
                "rules": {"foreign_share": self._describe(self.domains[target].gold).foreign_share},
            }
            for part, figures in parts.items():
                yield {"note": "", **about, "factor": part, **figures, **more.get(part, {})}

    def _caveat(self, target: str) -> str:
        """Between two remote domains, any other source would give much the same parts."""
        golds = (self.domains[name].gold for name in (self.base, target))
        has_rules = "rules" in self._factors(target)
        if self.source and has_rules and not any(map(self.source.is_near, golds)):
            return " Neither domain is near the source, so the parts say little about that source."
        return ""

    def _note(self, target: str) -> str:
        reasons = self.reasons[target]
        notes = [f"The factor {name} is left out, since {why}." for name, why in reasons.items()]
        share = self._describe(self.domains[target].gold).foreign_share
        if "rules" not in reasons and share >= 1:
            notes.append(
                f"Of the new rules in {target}, {share:.0f}% hold a label or tag that the source "
                "never uses. If it has another name there, see --map-label."
            )
        return " ".join(notes)

    def examples(self, part: Row, top: int) -> Iterator[Row]:
        """The sentences that one row's factor costs most, in the domain that it counts against."""
        factor, factors = part["factor"], self._factors(part["target"])
        sides = self.base, part["target"]
        domain = self.domains[sides[part["points"] <= 0]]
        runs = {name: self.domains[name].systems[part["system"]][0] for name in sides}
        described = {n: self._run(runs[n], self._fewest(n, part["target"])) for n in sides}
        run, rows = runs[domain.name], described[domain.name]
        phrases = self._describe(run.gold)
        spans = phrases.brackets
        lost = phrases.about.assign(at=spans.sentence, start=spans.start, end=spans.end)
        if factor == GUIDELINES and self.source:
            lost = self.source.disputed(run, self._fewest(domain.name, sides[1])).assign(cost=1.0)
        elif factor == "flatness":
            spare = rows.totals[:, 2] - np.bincount(rows.sentence, rows.weights, len(rows.totals))
            lost = lost.assign(cost=spare[spans.sentence].round(9), start=0, end=lost["length"])
            lost = lost.drop_duplicates("at")
        else:
            first, second = (each.unsampled for each in described.values())
            costs = decomposition.costs(rows, first, second, factors)[factor] * rows.weights
            lost = lost.assign(cost=(costs * decomposition.is_missed(rows))[: len(lost)])
        groups = lost[lost["cost"] > 0].groupby("at")["cost"]
        # As a share of its own score, or the longest sentences would always lead.
        shares = groups.sum() / rows.totals[groups.sum().index, 2].clip(min=1)
        for row in lost.loc[groups.idxmax()[shares.nlargest(top).index]].to_dict("records"):
            at, words = row["at"], run.gold.trees.tree(row["at"]).words
            yield {key: part[key] for key in ("system", "target", "factor")} | {
                "domain": domain.name,
                "sentence": domain.corpus.ids[at],
                "sentence_f1": 100 * run.counts["f1"][at],
                "detail": self._detail(factor, row, words, run),
                "example": in_context(words, row["start"], row["end"]),
                "start": row["start"],
                "end": row["end"],
            }

    def _detail(self, factor: str, row: Row, words: Sequence[str], run: Run) -> str:
        if factor == "unknown_words" and self.source:
            lacking = (word for word in words if normalise(word) not in self.source.counts.words)
            return " ".join(dict.fromkeys(lacking))
        if factor == "flatness":
            return f"gold phrases: {run.counts['gold'][row['at']]}"
        return row.get("construction") or _DETAILS.get(factor, "{label}").format_map(row)


def conclude(about: Row, parts: Mapping[str, Mapping[str, float]], score: str) -> str:
    """Two sentences: how large the change is, and parts of it that sum to that."""
    total, name = parts["total"], F1_NAMES[score]
    whose = name if about["system"] == "system" else f"The {name} of {about['system']}"
    ends = "{base_f1:.1f} on {base} to {target_f1:.1f} on {target}".format_map(about)
    chance = "" if _is_clear(total) else ", which may be chance"
    verb = "falls" if total["points"] < 0 else "rises"
    first = f"{whose} {verb} by {abs(total['points']):.1f} points, from {ends}{chance}."
    points = {part: round(figures["points"], 1) for part, figures in parts.items()}
    clear = [each for each in _IN_WORDS if each in parts and _is_clear(parts[each])]
    clear = sorted(clear, key=lambda each: -abs(parts[each]["points"]))[:2]
    others = points["total"] - sum(points[each] for each in (*clear, "unexplained"))
    named = [f"{_signed(points[each])} with {_IN_WORDS[each]}" for each in clear]
    named.append(f"{_signed(others)} with the {'other ' if clear else ''}factors together")
    listed = ", ".join(named).replace(" with ", " goes with ", 1)
    return (
        f"{first} Of the change, {listed}, and {_signed(points['unexplained'])} stays unexplained."
    )


def _is_clear(part: Mapping[str, float]) -> bool:
    return part["low"] > 0.01 or part["high"] < -0.01


def _signed(points: float) -> str:
    return f"{points:+z.1f}".replace("-", "−")
