"""How much of a supervised parser's error, and of its drop, is annotation?

It needs the corpora wsj-sample, mctb, masc and coco; in DATA/parses the English trees that Yang,
Cui, Ning, Wu and Zhang (2022) published for MCTB; and in OUT the files that
`python -m studies.reference --out OUT --trees-only` writes. It writes RESULTS.
"""

import argparse
import json
from pathlib import Path

import analysis
import parser
from analysis.logs import logging_to_stderr
from analysis.result import records
from studies.reference_scores import parsed

GENRES = ("law", "dialogue", "forum", "literature", "review")
MCTB = {genre: f"mctb/{genre}" for genre in GENRES}
PLACEBOS = {"WSJ sample": "wsj-sample", "MASC fiction": "masc/fiction:all", "COCO": "coco:train"}


def run(data: Path, out: Path, results: Path) -> None:
    golds = {"home": str(out / "home.txt")} | MCTB
    model = parser.load("reference")
    own = {"reference": {name: parsed(model, gold, out) for name, gold in golds.items()}}
    parses, found = str(data / "parses/*"), {}
    types = analysis.errors(MCTB, parses, source="wsj-sample", convention="collins")
    types = types[types["kind"] == "type"]
    types["share"] = (
        100 * types["brackets"] / types.groupby(["system", "target"])["brackets"].transform("sum")
    )
    rows = analysis.brackets(MCTB, parses, source="wsj-sample", convention="collins")
    wrong = rows.dropna(subset="type")
    # A construction that rests on the parser's errors is written with an ellipsis.
    is_attested = (wrong["type"] == "guidelines") & ~wrong["construction"].str.contains(
        "…", na=True
    )
    attested = 100 * is_attested.groupby([wrong["system"], wrong["target"]]).mean()
    types = types[types["item"] == "guidelines"].join(
        attested.rename("attested"), on=attested.index.names
    )
    found["errors"] = records(types[["system", "target", "f1", "fixed_f1", "share", "attested"]])
    for key, predictions, domains, sources in (
        ("between", parses, MCTB, PLACEBOS),
        ("home", own, golds, {"MASC": str(out / "train.txt")} | PLACEBOS),
    ):
        found[key] = []
        for name, source in sources.items():
            rows = analysis.explain(source, predictions, gold=domains, convention="collins")
            found[key] += records(
                rows[["system", "target", "factor", "points"]].assign(source=name)
            )
    text = json.dumps(found, ensure_ascii=False).replace("}, {", "},\n{")
    results.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    reader = argparse.ArgumentParser("python -m studies.annotation", description=__doc__)
    reader.add_argument("--data", type=Path, required=True)
    reader.add_argument("--out", type=Path, required=True)
    reader.add_argument("--results", type=Path, default=Path("results/annotation.json"))
    with logging_to_stderr():
        run(**vars(reader.parse_args()))
