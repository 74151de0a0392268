"""Short names for files and corpora."""

import re
from collections.abc import Sequence

from corpora.support.errors import InputError

ENDINGS = re.compile(r"(?i)(?<=.)(\.(txt|mrg|trees?|jsonl?|psd|ptb|out))?(\.gz)?$")


def distinct_names(texts: Sequence[str]) -> list[str]:
    """The last part of each name or path in which they differ, up to its first dot.

    >>> distinct_names(["/a/law.gold.txt.gz", "b/news.txt"]), distinct_names(["a/dev", "b/dev"])
    (['law', 'news'], ['a', 'b'])
    """
    parts = [[part for part in re.split(r"[/\\]", text) if part][::-1] for text in texts]
    for form in (
        lambda part: re.split(r"(?<=.)[.:]", part)[0],
        lambda part: ENDINGS.sub("", part, 1),
    ):
        for level in range(max(map(len, parts), default=1)):
            names = [form(each[min(level, len(each) - 1)]) for each in parts]
            if len({name.lower() for name in names}) == len(names):
                return names
    raise InputError(f"The names of {', '.join(texts)} do not tell them apart. Give each once.")
