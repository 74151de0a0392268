"""What is drawn of a sentence: its trees, and how each span fares against the gold."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from corpora import InputError, Phrase, Tree, read_brackets
from reports.names import system_name

#: Each verdict's colour and meaning. The gold's own spans, and those that never count, are plain.
VERDICTS = {
    "right": ("#0072b2", "right"),
    "crossing": ("#d55e00", "crosses a gold span"),
    "extra": ("#8a8a8a", "extra, crosses none"),
    "mislabelled": ("#e69f00", "wrong label"),
    "missed": ("#aa3377", "missed"),
    "plain": ("#1a1a1a", ""),
}


class Span(NamedTuple):
    """``level`` is 1 over words alone, and one more than that of the highest span inside."""

    label: str
    start: int
    end: int
    verdict: str
    level: int


@dataclass(frozen=True)
class Marked:
    """A tree's spans in closing order, and the gold spans that it lacks."""

    title: str
    words: tuple[str, ...]
    spans: list[Span]
    missed: list[Span]


def meanings_in(rows: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    """What a key to the trees in the rows of ``draw`` explains."""
    is_labelled = any(row.get("labelled") == 1 for row in rows)
    idle = ["plain"] if is_labelled else ["plain", "mislabelled"]
    return {verdict: meaning for verdict, (_, meaning) in VERDICTS.items() if verdict not in idle}


def marked_sentences(
    rows: Iterable[Mapping[str, Any]], most_words: int = 1000
) -> dict[str, list[Marked]]:
    """For each sentence in the rows of ``draw``, its gold tree and then each system's."""
    sentences: dict[str, list[Marked]] = {}
    for row in rows:
        (gold,), (predicted,) = read_brackets(row["gold"]), read_brackets(row["predicted"])
        if max(len(gold.words), len(gold.phrases) // 3) > most_words:
            raise InputError(
                f"Sentence {row['sentence']} is too large to draw. The limit is {most_words:,} "
                "words, and three phrases for each. Choose another sentence."
            )
        predicted = predicted if predicted.words else Tree(gold.words, gold.tags, ())
        trees = sentences.setdefault(str(row["sentence"]), [mark("gold", gold, None)])
        title = f"{system_name(row['system'])}, F1 {row['sentence_f1']:.1f}"
        rules = (row.get(key) == 1 for key in ("labelled", "every_span"))
        trees.append(mark(title, predicted, gold, *rules))
    return sentences


def mark(
    title: str, tree: Tree, gold: Tree | None, labelled: bool = False, every_span: bool = False
) -> Marked:
    """A tree judged against the gold: by default without labels, lone words and the whole."""
    size, truth = len(tree.words), (gold or tree).phrases

    def counted(phrases: Iterable[Phrase]) -> Counter[Phrase]:
        """As the score counts them: with its labels, a unary chain is several brackets."""
        kept = (p for p in phrases if every_span or p.end - p.start not in (1, size))
        named = [p if labelled else p._replace(label="") for p in kept]
        return Counter(named if labelled and every_span else dict.fromkeys(named, 1))

    own, wanted = counted(tree.phrases), counted(truth)
    found, lacking = own & wanted, wanted - own

    def verdict(phrase: Phrase) -> str:
        _, start, end = phrase = phrase if labelled else phrase._replace(label="")
        if gold is None or phrase not in own:
            return "plain"
        if found[phrase]:
            if labelled and every_span:  # otherwise a whole unary chain is one bracket
                found[phrase] -= 1
            return "right"
        if others := [each for each, left in lacking.items() if left and each[1:] == (start, end)]:
            lacking[others[0]] -= 1
            return "mislabelled"
        crosses = any(a < start < b < end or start < a < end < b for _, a, b in truth)
        return "crossing" if crosses else "extra"

    def stacked(spans: Iterable[tuple[str, int, int, str]]) -> Iterator[Span]:
        heights = [0] * size
        for label, start, end, fate in spans:
            level = 1 + max(heights[start:end])
            heights[start:end] = [level] * (end - start)
            yield Span(label, start, end, fate, level)

    judged = [(phrase, verdict(phrase)) for phrase in tree.phrases]
    missed: list[tuple[str, int, int, str]] = []
    for each in reversed(truth):  # an unlabelled span is named by its highest label
        if lacking[key := each if labelled else each._replace(label="")]:
            lacking[key] -= 1
            missed.insert(0, (*each, "missed"))
    # An unlabelled tree is written with X throughout, which says nothing.
    is_labelled = any(label != "X" for label, _, _ in tree.phrases)
    shown = [(label if is_labelled else "", a, b, fate) for (label, a, b), fate in judged]
    return Marked(title, tree.words, list(stacked(shown)), list(stacked(missed)))
