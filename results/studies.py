"""A study's results as they are kept here, and the figures that the docs take from them."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

import analysis
from reports.items.item import select

FOLDER = Path(__file__).parent
# The other tables are large, or quote corpora that may not be passed on.
_KEPT = {"systems", "targets", "scores", "runs", "overlap", "domains", "correlations", "compare"}
_KEPT |= {"training", "monitor", "forecast", "published", "provenance", "bucket_correlations"}
_FOLDERS = re.compile(r'(?<=[" ])/(?:[\w.-]+/)+')  # a file keeps only its own name
PERM = "PERM of "
OVERLAP = "lexical_rule_instance_rate"


def keep(name: str, source: Path) -> None:
    """Store a study's scores, a row a line. ``analysis report`` can draw them."""
    text = _FOLDERS.sub("", (source / "results.json").read_text(encoding="utf-8"))
    document = json.loads(text, parse_float=lambda number: float(f"{float(number):.6g}"))
    if document["about"]["failures"]:
        raise SystemExit(f"Some jobs in {source} failed. Run the study again.")
    for key, table in document["tables"].items():
        table["data"] = table["data"] if key in _KEPT else []
    (FOLDER / name).mkdir(exist_ok=True)
    text = json.dumps(document, ensure_ascii=False, separators=(",", ":")).replace("],[", "],\n[")
    (FOLDER / name / "results.json").write_text(text + "\n", encoding="utf-8")


class Study:
    """A system is named as in the study, or as ``PERM of`` it."""

    def __init__(self, folder: Path) -> None:
        self.results = analysis.load_results(folder)

    def rows(self, table: str, **equal: object) -> pd.DataFrame:
        return select(self.results.tables[table], **equal)

    def row(self, table: str, **equal: object) -> dict:
        (only,) = self.rows(table, **equal).to_dict("records")
        return only

    def score(self, system: str, target: str) -> dict:
        place = {"target": target, "genre": "all", "default": True, "perm": system.startswith(PERM)}
        return self.row("scores", system=system.removeprefix(PERM), **place)

    def f1(self, system: str, target: str) -> float:
        return self.score(system, target)["sentence_f1"]

    def seed(self, system: str, target: str, seed: int) -> float:
        return self.row("runs", system=system, target=target, genre="all", seed=seed)["sentence_f1"]

    def gain(self, system: str, other: str, target: str) -> float:
        return self.f1(system, target) - self.f1(other, target)

    def scores(
        self, systems: Sequence[str], targets: Sequence[str] = (), labels: str = ""
    ) -> pd.DataFrame:
        """S-F1 on each target, over seeds; ``labels`` adds their recall on the first."""
        targets = targets or list(self.rows("targets")["target"].unique())
        rows = []
        for system in systems:
            row = {"system": system}
            for target in targets:
                score = self.score(system, target)
                row |= {target: score["sentence_f1"], f"{target}_sd": score["sentence_f1_sd"]}
                row |= {label: score[label] for label in labels.split() if target == targets[0]}
            rows.append(row)
        return pd.DataFrame(rows)

    def minutes(self, system: str) -> float:
        """The mean time of its training jobs."""
        jobs = self.rows("provenance", job=list(self.rows("training", system=system)["job"]))
        return jobs["seconds"].mean() / 60

    def last_epoch(self, system: str, column: str) -> float:
        """The mean over seeds."""
        return self.rows("training", system=system).groupby("seed")[column].last().mean()

    def costs(self, systems: Sequence[str], target: str) -> pd.DataFrame:
        """S-F1 beside the time and the dev perplexity of training."""
        return self.scores(systems, [target]).assign(
            minutes=list(map(self.minutes, systems)),
            perplexity=[self.last_epoch(each, "dev_perplexity") for each in systems],
        )

    def seeds(self, target: str, labels: str) -> pd.DataFrame:
        """Each run's S-F1 and label recall, beside its lowest dev perplexity."""
        run = ["system", "seed"]
        scores = self.rows("runs", target=target, genre="all").set_index(run)
        perplexity = self.rows("training").groupby(run)["dev_perplexity"].min().rename("perplexity")
        return scores[["sentence_f1", *labels.split()]].join(perplexity).reset_index()

    def rho(self, system: str, factor: str = OVERLAP, column: str = "rho") -> str:
        return f"{self.row('correlations', system=system, factor=factor)[column]:.2f}".replace(
            "-", "−"
        )

    def correlations(self, systems: Sequence[str]) -> pd.DataFrame:
        """ρ with overlap, plain and partial, each with its interval and p; then two others."""

        def in_full(system: str, kind: str) -> str:
            rho, low, high = (self.rho(system, column=kind + c) for c in ("rho", "low", "high"))
            p = self.row("correlations", system=system, factor=OVERLAP)[f"{kind}p_value"]
            return f"{rho} ({low} to {high}), p {'< 0.001' if p < 0.001 else f'= {p:.3f}'}"

        return pd.DataFrame(
            {
                "system": system,
                "overlap": in_full(system, ""),
                "overlap, length partialled out": in_full(system, "partial_"),
                "unknown tokens": self.rho(system, "unknown_token_rate"),
                "mean length": self.rho(system, "mean_length"),
            }
            for system in systems
        )

    def ahead(self, system: str, other: str) -> int:
        """In how many of the correlated domains one system beats another."""
        domains = self.rows("domains", correlated=True)
        scores = domains.pivot_table("sentence_f1", "domain", "system")
        return int((scores[system] > scores[other]).sum())
