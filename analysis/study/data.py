"""The corpora and files that a study names: where they are, and whether they have changed."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import corpora
from corpora import Corpus, InputError, Reading, Vocabulary, file_fingerprint, registered_name
from corpora.catalogue.selection import look_up, select, select_whole
from corpora.support.home import SAMPLE, VECTORS, user_path
from corpora.trees.reading import DEFAULTS
from parser.families import check_portable


@dataclass(frozen=True)
class Data:
    """A corpus or a file, as a job gets it. Without a ``digest`` it is ``missing``, and why.

    ``spec`` is a corpus name or an absolute path. ``split`` applies where the name has none.
    """

    spec: str
    split: str = "test"
    genres: tuple[str, ...] = ()
    digest: str = ""
    missing: str = ""
    notes: tuple[str, ...] = ()
    reading: Reading = DEFAULTS

    @property
    def identity(self) -> list[str]:
        """What a job's result depends on; neither the name nor the place is part of it."""
        return [self.digest or self.spec, *sorted(self.genres)]


@dataclass
class Locator:
    """Finds what a study file names. Relative paths start from ``base``."""

    base: Path
    reading: Reading = DEFAULTS
    _found: dict[Data, Data] = field(default_factory=dict)

    def corpus(
        self, spec: str, split: str, genres: tuple[str, ...] = (), reading: Reading = DEFAULTS
    ) -> Data:
        """A registered corpus, or else one at a path."""
        path = self.base / user_path(spec)
        exists = bool(look_up(path))
        is_path = path.is_file() or (not registered_name(spec) and (exists or "." in spec))
        found, reading = str(path) if is_path else spec, reading.over(self.reading)
        return self._find(Data(found, split, genres, reading=reading), _identified_corpus)

    def _find(self, wanted: Data, identified: Callable[[Data], Data]) -> Data:
        if wanted not in self._found:
            try:
                self._found[wanted] = identified(wanted)
            except corpora.UnknownCorpusError as error:
                # Its last line lists the registered corpora, which would repeat for each.
                self._found[wanted] = replace(wanted, missing=str(error).rpartition("\n")[0])
            except InputError as error:
                self._found[wanted] = replace(wanted, missing=str(error))
        return self._found[wanted]

    def specs(self) -> set[str]:
        """Every corpus and file that was asked for and found."""
        return {data.spec for data in self._found.values() if not data.missing}

    def split_of(self, data: Data, split: str) -> Data | None:
        """A whole split of the corpus that ``data`` belongs to, if there is one."""
        name = None if data.missing else select_whole(data.spec, data.reading).name
        found = self.corpus(f"{name}:{split}", split, (), data.reading) if name else None
        return found if found and not found.missing else None

    def file(self, name: str) -> Data:
        """A file of vectors, features or predictions, or the sample's or fetched ones by name."""
        path = self.base / user_path(name)
        is_named = name == SAMPLE or (name in VECTORS and not path.exists())
        wanted = Data(name if is_named else str(path))
        return self._find(wanted, lambda file: replace(file, digest=file_fingerprint(file.spec)))

    def model(self, name: str) -> Data:
        """A model's folder, or else the bundled parser or the file of trees of that name."""
        from parser.checkpoint import MANIFEST, locate, read_manifest

        found = self.file(str(locate(name, self.base)))
        if Path(found.spec, MANIFEST).is_file():
            check_portable(read_manifest(Path(found.spec)).settings.model)
        return found


def _identified_corpus(data: Data) -> Data:
    selection = select(data.spec, data.split, data.reading)
    known = (selection.genre,) if selection.genre else selection.layout.genres
    if lacking := [genre for genre in data.genres if genre not in known]:
        choice = f"Its genres are {', '.join(known)}." if known else "It has no genres."
        raise InputError(f"The corpus {data.spec!r} has no genre {lacking[0]!r}. {choice}")
    return replace(data, digest=selection.fingerprint(), notes=selection.layout.notes)


@lru_cache(maxsize=8)
def load_corpus(data: Data) -> Corpus:
    """The sentences. The digest is part of the cache's key, so a changed corpus is read again."""
    corpus = corpora.load(data.spec, default_split=data.split, reading=data.reading)
    return corpus.of_genres(data.genres) if data.genres else corpus


@lru_cache(maxsize=8)
def load_vocabulary(data: Data) -> Vocabulary:
    """The most frequent words of the sentences, which may be too many to keep."""
    return corpora.count_items(data.spec, default_split=data.split, reading=data.reading).vocabulary
