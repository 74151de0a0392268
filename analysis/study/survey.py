"""Every analysis in turn, as the tables that a study saves and that a page is drawn from."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from analysis.measures import ANALYSES, load_analysis
from analysis.measures.bucketing import ratios, with_correlations
from analysis.measures.comparison import paired_tests
from analysis.measures.correlation import correlate, correlations, domain_labels, with_overlap_rates
from analysis.measures.drawing import draw
from analysis.measures.errors import constructions, errors
from analysis.measures.explaining import explain
from analysis.measures.explaining.explanation import why_not_estimable
from analysis.measures.listing import typed_table
from analysis.measures.overlaps import overlap
from analysis.measures.permutation import PERM, perm
from analysis.measures.scores import holm_of, score_rows, unknown_rates
from analysis.result import VERSION, Result, records, signature
from analysis.scoring.counts import f1_scores, scores
from analysis.scoring.experiment import WHOLE, Domain, Experiment
from analysis.scoring.grid import short_names
from analysis.scoring.source import Source, source_of
from analysis.study.results import FORMAT_VERSION, StudyResults, results_of, table_of
from corpora import InputError, Vocabulary
from corpora.support.progress import progress

logger = logging.getLogger(__name__)

Row = dict[str, Any]
#: The vocabulary that a parser had, with its name.
Known = tuple[Vocabulary | None, str | None]
#: For each part of a change, a page can show so many sentences.
_CAUSES = 50
#: From files, scores are correlated across at least so many domains: on fewer, p is over 0.05.
_FEWEST_DOMAINS = 5
#: Notes with these words stand at the top of a page from files, and the others are folded away.
_CAUTIONS = ("model-labelled", "synthetic", "not unseen data")


@dataclass
class Survey:
    """``rows`` has those of each table so far, and the ``notes`` of all."""

    by_genre: bool = False
    shuffles: int = 1000
    single_lengths: bool = False
    map_labels: list[str] | None = None
    rows: dict[str, list] = field(default_factory=lambda: defaultdict(list))
    _unknown: dict[tuple[str, str], list[int]] = field(default_factory=dict)

    def add(self, table: str, frame: pd.DataFrame, **columns: Any) -> None:
        self.rows[table] += [row | columns for row in records(frame)]

    def baselines(self, domain: Domain) -> None:
        if domain.baselines:
            rows = score_rows(domain.only(*domain.baselines), self.by_genre)
            self.add("scores", rows, role="baseline", embeddings="", default=True, perm=False)

    def system(self, domain: Domain, about: Row, seeds: Sequence[Row], known: Known) -> None:
        """The scores, PERM, buckets and examples of a domain's one parser, each with ``about``."""
        ((name, runs),) = domain.runs.items()
        alone, (vocabulary, whose) = Experiment([domain]), known
        about = {"system": name, "target": domain.name, **about}
        rows = score_rows(domain, self.by_genre)
        rows["unknown_token_rate"] = rows["genre"].map(unknown_rates(domain, vocabulary))
        self.add("scores", rows, perm=False, vocabulary=whose or "", **about)
        shuffled = perm(alone, self.shuffles).rows
        self.add("scores", shuffled[shuffled["system"] == PERM], perm=True, **about)
        self.rows["runs"] += [
            {"genre": genre, **seed, **scores(run.counts[mask].sum()), **about}
            for seed, run in zip(seeds, runs, strict=True)
            for genre, mask in domain.genres(self.by_genre).items()
        ]
        if about["default"]:
            ranges = with_correlations(ratios(alone, vocabulary), seed=0)
            self.add("buckets", ranges.rows, binning="range", vocabulary=whose or "")
            if self.single_lengths:
                lengths = ratios(alone, vocabulary, single_lengths=True)
                self.add("buckets", lengths.rows, binning="length", vocabulary=whose or "")
            self.add("bucket_correlations", ranges.frames["correlations"])
            self.add("examples", draw(alone).rows)
            unknown = domain.gold.unknown_words(vocabulary) if vocabulary else 0 * domain.lengths
            self._unknown[domain.name, name] = unknown.tolist()

    def systems(self, experiment: Experiment, focus: str | None, rivals: Sequence[str]) -> None:
        """The focus against each rival, the parsers' errors, and each analysis that is surveyed."""
        for domain in experiment.domains:
            for rival in rivals if focus in domain.given else ():
                if rival not in (focus, "oracle"):
                    pair = Experiment([domain.only(str(focus), rival)])
                    self.add("compare", paired_tests(pair).rows)
        parsers = replace(experiment, domains=[d.only(*d.given) for d in experiment.domains])
        source = source_of(parsers, self.map_labels)
        self.add("errors", errors(parsers, map_labels=self.map_labels).rows)
        for domain in parsers.domains:
            self.rows["sentences"].append(self._sentences(domain, source))
            for rows in constructions(domain, source, parsers.score(), 10) if source else ():
                self.add("constructions", rows)
        for name in ANALYSES:
            if (analysis := load_analysis(name)).surveyed:
                self.add(name, analysis.run(parsers).rows)
        self.rows["notes"] += [note for each in parsers.domains for note in each.text.matcher.notes]

    def _sentences(self, domain: Domain, source: Source | None) -> Row:
        """What a page's browser needs: the gold's brackets, and the first seeds' wrong ones."""
        gold, systems, span = domain.gold, {}, ["at", "start", "end", "label"]
        for name, (run, *_) in domain.runs.items():
            wrong = typed_table(run, source).dropna(subset="type").fillna({"construction": ""})
            f1 = (100 * run.counts["f1"]).round(2).astype(object).where(run.scored, None)
            systems[name] = {
                "f1": f1.tolist(),
                "unknown": self._unknown[domain.name, name],
                "wrong": wrong[[*span, "fate", "type", "error", "construction"]].to_dict("list"),
            }
        counted, labels = gold.counted, gold.trees.symbols[gold.trees.labels[gold.counted.phrase]]
        columns = (counted.sentence, counted.start, counted.end, labels)
        return {
            "target": domain.name,
            "ids": list(domain.corpus.ids),
            "words": [*map(list, gold.trees.word_tuples())],
            "gold": {key: column.tolist() for key, column in zip(span, columns, strict=True)},
            "systems": systems,
        }

    def overlap(self, experiment: Experiment, about: Row) -> None:
        """The domains' overlap with a source, and what that lacks."""
        result = overlap(
            experiment, self.by_genre, map_labels=self.map_labels, uncovered=10, guidelines=0
        )
        self.add("overlap", result.rows, **about)
        lacking = result.frames["uncovered"]
        self.add("uncovered", lacking[lacking["factor"] != "lexical_rule"], **about)
        self.rows["notes"] += [*result.notes, *result.about["warnings"]]

    def changes(self, experiment: Experiment) -> Row:
        """Why the parsers' scores differ between domains. It returns the settings of that."""
        domains, source = [], source_of(experiment, self.map_labels)
        for domain in experiment.domains:
            if reason := why_not_estimable(domain, source):
                self.rows["notes"].append(f"No change is explained for {domain.name}. {reason}")
            else:
                domains.append(domain.only(*domain.given))
        if len(domains) < 2 or experiment.change_from not in (None, *(d.name for d in domains)):
            return {}
        experiment = replace(experiment, domains=domains)
        result = explain(experiment, "all", map_labels=self.map_labels, top=_CAUSES)
        self.add("explain", result.rows)
        self.rows["causes"] += [{**row, "example": None} for row in result.about["examples"]]
        self.rows["notes"] += experiment.base()[1]
        return {key: result.settings.get(key) for key in ("source", "resamples", "seed")}

    def results(
        self, about: Row, sources: Sequence[str], points: Mapping[str, str]
    ) -> StudyResults:
        """The tables. ``points`` says which rows of each target are correlated across domains."""
        rows = self.rows
        self._name_domains(points)
        rows["uncovered"] = [row for row in rows["uncovered"] if row["source"] in sources[:1]]
        for source in sources if rows["scores"] and {*points.values()} != {"none"} else ():
            self._correlate(source, about["focus"])
        if rows["compare"]:
            tested = pd.DataFrame(rows["compare"])
            corrected = pd.concat(holm_of(each) for _, each in tested.groupby("metric"))
            rows["compare"] = records(tested.assign(p_holm=corrected))
        labels = dict.fromkeys(label for row in rows["targets"] for label in row["labels"].split())
        about = {"format_version": FORMAT_VERSION, "version": VERSION, **about}
        about["signature"] = signature(**about["settings"])
        about |= {"notes": list(dict.fromkeys(rows["notes"])), "source": next(iter(sources), None)}
        about |= {"sentences": rows["sentences"], "causes": rows["causes"]}
        return results_of(rows, list(labels), about)

    def _name_domains(self, points: Mapping[str, str]) -> None:
        """Give rows their domain's label, and say whether it is correlated."""
        targets = table_of(self.rows["targets"], ["target", "genre"]).astype(str)
        places = list(zip(targets["target"], targets["genre"], strict=True))
        labels = dict(zip(places, domain_labels(targets), strict=True))
        with_genres = {target for target, genre in places if genre != WHOLE}
        for row in (*self.rows["targets"], *self.rows["scores"], *self.rows["overlap"]):
            target, genre = row["target"], row["genre"]
            row["domain"] = labels.get((target, genre), target)
            # A corpus beside its own genres would count its sentences twice.
            level = "whole" if genre == WHOLE else "genres"
            choices = (level, "both") if target in with_genres else ("genres", "whole", "both")
            row["correlated"] = points[target] in choices

    def _correlate(self, source: str, focus: str | None) -> None:
        """The rows of ``domains`` and of ``correlations`` for one source."""
        own = [row for row in self.rows["scores"] if row["default"] and not row["perm"]]
        # As the focus's control, a baseline takes its vocabulary and its domains.
        known = ["unknown_token_rate", "vocabulary"]
        taken = {
            (row["target"], row["genre"]): {key: row[key] for key in known}
            for row in own
            if row["system"] == focus
        }
        elsewhere = {"correlated": False} if taken else {}
        for at, row in enumerate(own):
            if row["role"] == "baseline":
                own[at] = row | taken.get((row["target"], row["genre"]), elsewhere)
        keys = ["system", "role", "domain", "target", "genre", "correlated", "sentences"]
        scored = table_of(own, [*keys, "sentence_f1", "sentence_f1_sd", "mean_length", *known])
        columns = ["source", "source_role", "target", "genre", "factor"]
        rates = table_of(self.rows["overlap"], [*columns, "type_rate", "instance_rate"])
        rates = rates[(rates["source"] == source) & (rates["source_role"] == "source")]
        table = with_overlap_rates(scored, rates)
        for (system, role), part in table.groupby(["system", "role"], sort=False):
            self.add("domains", part, source=source)
            found = correlations(Result({"rows": part[part["correlated"]].select_dtypes("number")}))
            self.add("correlations", found.rows, source=source, system=system, role=role)


def survey_files(
    experiment: Experiment, title: str | None = None, map_labels: list[str] | None = None
) -> StudyResults:
    """The results of parsers that came as files. The one with the best mean is the focus."""
    domains, survey, score = experiment.domains, Survey(map_labels=map_labels), experiment.score()
    if domains[0].title is None:
        domains = [replace(domains[0], title=short_names([domains[0].text.given])[0])]
    if not domains[0].given:
        raise InputError("There are no predictions. Give --pred FILE.")
    experiment.base()  # refuses a wrong --change-from now

    def mean_score(system: str) -> float:
        runs = (run for domain in domains for run in domain.systems[system])
        return -float(np.mean([f1_scores(run.counts.sum())[score] for run in runs]))

    ranking = sorted(domains[0].given, key=mean_score)
    domains = [each.only(*ranking, *each.baselines) for each in domains]
    experiment = replace(experiment, domains=domains)
    names = [*ranking, *domains[0].baselines]
    survey.rows["systems"] = [{"system": each} for each in names]
    about = {"role": "external", "embeddings": "", "default": True}
    with progress("Analysing", len(domains), "domains") as advance:
        for domain in domains:
            place = {"target": domain.name, "genre": WHOLE}
            survey.rows["targets"].append(place | {"labels": " ".join(domain.gold.labels)})
            survey.baselines(domain)
            known = experiment.vocabulary(None, domain)
            for name, runs in domain.runs.items():
                seeds = [{"seed": number} for number in range(len(runs))]
                survey.system(domain.only(name), about, seeds, known)
            advance(1)
    survey.systems(experiment, ranking[0], names)
    if experiment.sources:
        survey.overlap(experiment, {"source_role": "source"})
    settings, told = dict(experiment.result({}).settings), len(survey.rows["notes"])
    if len(domains) > 1 and experiment.base()[0]:
        settings |= survey.changes(experiment)
    for note in survey.rows["notes"][told:]:
        logger.info("note: %s", note)
    if len(domains) > 1 and not experiment.sources:
        logger.info("note: to see why the scores differ, add --source with the training corpus.")
    if any(each.text.matcher.could_be_labelled for each in domains):
        logger.info("note: the scores ignore labels. To count them, add --labelled.")

    read = [each.text.given for each in domains] + [each.given for each in experiment.sources]
    read += [run for each in domains for runs in each.given.values() for run in runs]
    notes = dict.fromkeys(survey.rows["notes"])
    page = {
        "title": title or _title(ranking, [each.name for each in domains]),
        "focus": ranking[0],
        "labelled": experiment.scoring.convention.labelled,
        "settings": settings,
        "from_files": True,
        "cautions": [note for note in notes if any(word in note for word in _CAUTIONS)],
        "paths": [str(each) for each in read if isinstance(each, str | PathLike)],
    }
    sources = [each.counts.name for each in experiment.sources]
    is_correlated = sources and len(domains) >= _FEWEST_DOMAINS
    if is_correlated and "right" not in names:
        focus = replace(experiment, domains=[each.only(ranking[0]) for each in domains])
        rows = correlate(focus).rows.set_index(["factor", "points"]).filter(like="baseline_")
        rows = rows.rename(columns=lambda name: name.removeprefix("baseline_")).reset_index()
        survey.add("correlations", rows, source=sources[0], system="right", role="baseline")
    points = dict.fromkeys((each.name for each in domains), "whole" if is_correlated else "none")
    return survey.results(page, sources, points)


def _title(systems: list[str], domains: list[str]) -> str:
    who = " and ".join(systems) if len(systems) < 3 else f"{len(systems)} systems"
    where = " and ".join(domains) if len(domains) < 3 else f"{len(domains)} domains"
    return f"{'A system' if systems == ['system'] else who} on {where}"
