"""What is drawn of a sentence: its trees, and how each span fares against the gold."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from corpora import Tree, read_brackets
from reports.names import system_name

#: Each verdict's colour and meaning. The gold's own spans, and those that never count, are plain.
VERDICTS = {
    "right": ("#0072b2", "right"),
    "crossing": ("#d55e00", "crosses a gold span"),
    "extra": ("#8a8a8a", "extra, crosses none"),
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


def marked_sentences(rows: Iterable[Mapping[str, Any]]) -> dict[str, list[Marked]]:
    """For each sentence in the rows of ``draw``, its gold tree and then each system's."""
    sentences: dict[str, list[Marked]] = {}
    for row in rows:
        (gold,), (predicted,) = read_brackets(row["gold"]), read_brackets(row["predicted"])
        trees = sentences.setdefault(str(row["sentence"]), [mark("gold", gold, None)])
        title = f"{system_name(row['system'])}, F1 {row['sentence_f1']:.1f}"
        trees.append(mark(title, predicted, gold))
    return sentences


def mark(title: str, tree: Tree, gold: Tree | None) -> Marked:
    """A tree judged against the gold. A span of one word or of the whole sentence is not judged."""
    size = len(tree.words)
    truth = {(start, end): label for label, start, end in (gold or tree).phrases}
    own = {(start, end) for _, start, end in tree.phrases}

    def verdict(start: int, end: int) -> str:
        if gold is None or end - start in (1, size):
            return "plain"
        if (start, end) in truth:
            return "right" if (start, end) in own else "missed"
        crosses = any(a < start < b < end or start < a < end < b for a, b in truth)
        return "crossing" if crosses else "extra"

    def stacked(phrases: Iterable[tuple[str, int, int]]) -> Iterator[Span]:
        heights = [0] * size
        for label, start, end in phrases:
            level = 1 + max(heights[start:end])
            heights[start:end] = [level] * (end - start)
            yield Span(label, start, end, verdict(start, end), level)

    missed = [(label, *span) for span, label in truth.items() if verdict(*span) == "missed"]
    # An unlabelled tree is written with X throughout, which says nothing.
    is_labelled = any(label != "X" for label, _, _ in tree.phrases)
    phrases = [(label * is_labelled, start, end) for label, start, end in tree.phrases]
    return Marked(title, tree.words, list(stacked(phrases)), list(stacked(missed)))
