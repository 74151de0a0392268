"""``analysis overlap`` from a large source against NLTK, each as a whole process.

The trees are generated, so no corpus is needed. ``--scaling`` grows the source to 4 million trees.
"""

import argparse
import json
import math
import random
import tempfile
from collections import Counter
from itertools import accumulate
from pathlib import Path

from benchmarks.processes import ANALYSIS, Run, run_python

TREES = 400_000
_TARGET_TREES = 5_000
_SHAPES = 50_000
_WORDS = 30_000
# Heads, and what may stand before and after them. Captions come out at about eleven words.
_GRAMMAR = {
    "NP": (("NN", "NNS", "NNP"), ("DT", "DT", "JJ", "CD", "PRP$", "NN", "VBN"), ("PP", "PP", "VP")),
    "VP": (("VBZ", "VBG", "VBP", "VBN"), ("RB",), ("NP", "PP", "NP", "PP", "ADVP")),
    "PP": (("IN", "IN", "TO"), ("RB",), ("NP",)),
    "ADVP": (("RB",), ("RB",), ("PP",)),
}

_PEER = """
import json, sys
from collections import Counter
from nltk import Tree

def count(path):
    counts = Counter()
    with open(path, encoding="utf-8") as lines:
        for line in lines:
            counts.update(Tree.fromstring(line).productions())
    return [[str(p.lhs()), [*map(str, p.rhs())], p.is_lexical(), n] for p, n in counts.items()]

json.dump([count(path) for path in sys.argv[1:]], sys.stdout)
"""


def _phrase(label: str, draw: random.Random, depth: int = 0) -> str:
    heads, before, after = _GRAMMAR[label]
    modifiers = draw.choices(
        before, k=draw.choice((0, 1, 1, 2) if label == "NP" else (0,) * 9 + (1,))
    )
    children = [f"({tag} {{}})" for tag in (*modifiers, draw.choice(heads))]
    while depth < 8 and draw.random() < (0.445 if label != "PP" else len(children) == 1):
        children.append(_phrase(draw.choice(after), draw, depth + 2))
    return f"({label} {' '.join(children)})"


def write_trees(path: Path, count: int, seed: int) -> None:
    """Caption-like trees as Benepar writes them, with words drawn by Zipf's law."""
    draw = random.Random(seed)
    shapes = [
        f"(TOP (S {_phrase('NP', draw)} {_phrase('VP', draw)} (. .)))\n"
        for _ in range(min(count, _SHAPES))
    ]
    spelling = random.Random(0)
    words = [
        "".join(spelling.choices("aeioubdgklmnprst", k=3 + rank % 5)) for rank in range(_WORDS)
    ]
    weights = list(accumulate(1 / rank**1.2 for rank in range(1, _WORDS + 1)))
    with path.open("w", encoding="utf-8") as stream:
        for shape in draw.choices(shapes, k=count):
            first, *rest = draw.choices(words, cum_weights=weights, k=shape.count("{"))
            stream.write(shape.format(first.capitalize(), *rest))


def _run_ours(folder: Path, source: Path, target: Path) -> Run:
    return run_python(
        folder, ANALYSIS, "overlap", "--source", source, "--target", target, "--format", "json"
    )


def _cleaned(productions: list) -> dict[str, Counter]:
    """NLTK's counts without wrapper, full stop and capitals, which is all the cleaning here."""
    counts: dict[str, Counter] = {"lexical_rule": Counter(), "nonlexical_rule": Counter()}
    for label, children, lexical, count in productions:
        if lexical and label != ".":
            counts["lexical_rule"][label, children[0].lower()] += count
        elif not lexical and label != "TOP":
            counts["nonlexical_rule"][label, tuple(each for each in children if each != ".")] += (
                count
            )
    return counts


def _check(peer: Run, ours: list[Run], source: Path, folder: Path) -> None:
    """Both sides must give the same count of every rule, and the same rates."""
    seen, wanted = map(_cleaned, json.loads(peer.output))
    listing = (
        "import corpora, json, sys; ours = corpora.count_items(sys.argv[1]); "
        "print(json.dumps([[*ours.lexical_rules.items()], [*ours.nonlexical_rules.items()]]))"
    )
    lexical, nonlexical = json.loads(run_python(folder, listing, source).output)
    counted = {
        "lexical_rule": {(tag, word): count for (tag, word), count in lexical},
        "nonlexical_rule": {(label, tuple(rest)): count for (label, rest), count in nonlexical},
    }
    if counted != seen:
        raise AssertionError("our rule counts differ from NLTK's")
    for row in (row for run in ours for row in json.loads(run.output)["rows"]):
        if items := wanted.get(row["factor"]):
            shared = [count for item, count in items.items() if item in seen[row["factor"]]]
            rates = (100 * len(shared) / len(items), 100 * sum(shared) / items.total())
            if not all(map(math.isclose, rates, (row["type_rate"], row["instance_rate"]))):
                raise AssertionError(f"our {row['factor']} rates differ from NLTK's")


def measure(trees: int = TREES) -> list[dict]:
    """Time the first run and a cached one against NLTK, and check that the counts agree."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source, target = folder / "source.txt", folder / "target.txt"
        write_trees(source, trees, seed=1)
        write_trees(target, _TARGET_TREES, seed=2)
        first, cached = (_run_ours(folder, source, target) for _ in range(2))
        peer = run_python(folder, _PEER, source, target)
        _check(peer, [first, cached], source, folder)
    return [
        {
            "work": f"overlap from {trees:,} trees, {when}",
            "peer": "NLTK",
            "ours_seconds": run.seconds,
            "peer_seconds": peer.seconds,
            "note": f"peak memory {run.megabytes:.0f} MB; CPU time {run.cpu_seconds:.1f} s "
            f"against {peer.cpu_seconds:.1f} s",
        }
        for when, run in (("first run", first), ("cached", cached))
    ]


def measure_scaling(sizes: tuple[int, ...] = (TREES, 1_000_000, 4_000_000)) -> list[dict]:
    """Time and peak memory of a first run as the source grows."""
    rows = []
    for trees in sizes:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_trees(folder / "source.txt", trees, seed=1)
            write_trees(folder / "target.txt", _TARGET_TREES, seed=2)
            run = _run_ours(folder, folder / "source.txt", folder / "target.txt")
        rows.append({"trees": trees, **run._asdict()})
    return rows


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--trees", type=int, default=TREES, help="the size of the source")
    options.add_argument("--scaling", action="store_true", help="grow the source, without NLTK")
    chosen = options.parse_args()
    if chosen.scaling:
        for row in measure_scaling():
            print(
                "{trees:>9,} trees  {seconds:6.1f} s  {cpu_seconds:6.1f} s of CPU  "
                "{megabytes:4.0f} MB".format(**row)
            )
        return
    for row in measure(chosen.trees):
        ratio = row["peer_seconds"] / row["ours_seconds"]
        print(
            f"{row['work']}: {row['ours_seconds']:.2f} s against {row['peer_seconds']:.2f} s, "
            f"{ratio:.1f}×; {row['note']}"
        )


if __name__ == "__main__":
    main()
