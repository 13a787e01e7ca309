"""A model's `sentences` or `corpus_file`, read no more often than it has to be."""

import os
import stat
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any

from isogloss.errors import SettingError, needs_extra
from isogloss.formats.streams import PathLike, reading
from isogloss.text.phrases import FrozenPhrases, Phrases
from isogloss.text.splitter import Splitter
from isogloss.training.corpus import Corpus
from isogloss.training.encoding import encode_files, encode_sentences
from isogloss.training.phrasing import join_phrases, learn_phrases
from isogloss.training.sources import Files, LineSentence, list_files


class Reader:
    """Keeps the last corpus that it read, for when the same input comes again unchanged or used up."""

    def __init__(self, phrases: bool | Phrases | FrozenPhrases = False) -> None:
        if not isinstance(phrases, bool | Phrases | FrozenPhrases):
            raise SettingError(f"phrases must be True, False or a Phrases, not {phrases!r:.60}")
        self.corpus: Corpus | None = None
        self._phrases: Any = phrases  # until the first corpus has settled them
        self._stamp: object = None
        self._stream: object = None

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return Reader, (self._phrases,)  # a copy of a model does not take the corpus along

    def read(
        self, sentences: Iterable[Any] | None, files: Files | None, splitter: Splitter, splits: bool, workers: int
    ) -> tuple[Corpus, Splitter]:
        """The corpus with its phrases joined, and the splitter with those phrases. `splits` allows strings."""
        if sentences is not None and files is not None:
            raise SettingError("give either sentences or corpus_file, not both")
        earlier, bare = self.corpus, splitter.with_phrases()
        if isinstance(sentences, LineSentence) and sentences.limit is None:
            files, sentences, bare = sentences.files, None, Splitter("whitespace")
        if files is not None:
            paths = list_files(files)
            stamp = bare, list(map(_stamp, paths))
            if stamp != self._stamp:
                self.corpus, self._stamp, self._stream = encode_files(paths, bare, workers), stamp, None
        elif sentences is not None:
            self._read_sentences(sentences, bare if splits else None, workers)
        if self.corpus is None or not len(self.corpus.tokens):  # a corpus on a cluster has none here
            raise SettingError("there is no corpus: pass sentences, or corpus_file")
        if self.corpus is not earlier:
            if self._are_phrases_to_be_learnt:
                self._phrases = learn_phrases(self.corpus, None if self._phrases is True else self._phrases)
            splitter = self._hand_over_phrases(splitter)
            for layer in splitter.phrases:
                self.corpus = join_phrases(self.corpus, layer)
        return self.corpus, splitter

    def read_on_cluster(
        self, client: Any, sentences: object, files: Files | None, splitter: Splitter, parts: int | None
    ) -> tuple[Corpus, Splitter]:
        """`read`, by the workers of a Dask cluster."""
        with needs_extra("cluster", "training on a cluster"):
            from isogloss.training.cluster.corpus import RemoteCorpus, read_on_cluster
            from isogloss.training.cluster.parts import list_stored
        if sentences is not None or (files is None and not isinstance(self.corpus, RemoteCorpus)):
            raise SettingError("on a cluster the workers read the corpus themselves: pass corpus_file, not sentences")
        if self._are_phrases_to_be_learnt:
            raise SettingError("a cluster cannot learn phrases: pass a Phrases that has read a sample of the text")
        splitter = self._hand_over_phrases(splitter)
        if files is not None and (stamp := (client, splitter, list_stored(files))) != self._stamp:
            self.corpus, self._stamp, self._stream = read_on_cluster(client, stamp[2], splitter, parts), stamp, None
        assert self.corpus is not None
        return self.corpus, splitter

    @property
    def _are_phrases_to_be_learnt(self) -> bool:
        return self._phrases is True or (isinstance(self._phrases, Phrases) and not self._phrases.corpus_word_count)

    def _hand_over_phrases(self, splitter: Splitter) -> Splitter:
        phrases, self._phrases = self._phrases, False
        return splitter.with_phrases(phrases) if phrases is not False else splitter

    def _read_sentences(self, sentences: Iterable[Any], splitter: Splitter | None, workers: int) -> None:
        if isinstance(sentences, str | bytes | os.PathLike):
            raise SettingError(
                f"sentences must be a collection of sentences, not {sentences!r:.60}: pass a file as corpus_file=, "
                "or a text as sentences=text.splitlines() with tokenizer=isogloss.tokenize"
            )
        if hasattr(sentences, "columns"):
            raise SettingError("a table would give its column names as sentences: pass one column, as in table['text']")
        if sentences is self._stream and getattr(sentences, "closed", False):
            return
        try:
            stream = iter(sentences)
        except TypeError as error:
            raise SettingError(f"sentences must be a collection of sentences, not {sentences!r:.60}") from error
        first = list(islice(stream, 1))
        if first or sentences is not self._stream:
            are_strings = bool(first) and isinstance(first[0], str)
            self.corpus = encode_sentences(chain(first, stream), splitter if are_strings else None, workers)
            # What can be indexed is never used up. Having a length proves nothing: tqdm gives a generator one.
            self._stamp, self._stream = None, None if hasattr(sentences, "__getitem__") else sentences


def _stamp(name: PathLike) -> object:
    """Changes when the file does. Standard input and pipes cannot be read twice, so theirs never changes."""
    if os.fspath(name) != "-":
        with reading(name) as path:
            status = path.stat()
        if stat.S_ISREG(status.st_mode):
            return os.fspath(name), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return os.fspath(name)
