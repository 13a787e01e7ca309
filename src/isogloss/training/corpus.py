"""A corpus as token numbers in a temporary file, so that memory follows the vocabulary and not the text."""

import mmap
import tempfile
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from isogloss.errors import DataError, FileError
from isogloss.formats.keys import Key
from isogloss.training.kernels.chunks import tally

_TOKENS_AT_A_TIME = 1 << 20


@dataclass(frozen=True)
class Corpus:
    """Token t stands for `keys[t]`, which occurs `counts[t]` times. Token 0 ends a sentence and has no count."""

    tokens: np.ndarray
    keys: list[Any]
    counts: np.ndarray
    sentences: int

    @property
    def length(self) -> int:
        """Words and sentence ends."""
        return len(self.tokens)

    @property
    def checksum(self) -> int:
        return zlib.crc32(self.tokens.data)

    @property
    def parts(self) -> int:
        """Into how many it was dealt, for the workers of a cluster."""
        return 1

    @property
    def total_words(self) -> int:
        return int(self.counts.sum())


class CorpusWriter:
    """Numbers keys in the order that they first appear, and stores tokens."""

    def __init__(self, file: Any) -> None:
        self.numbers: defaultdict[Key, int] = defaultdict(count(1).__next__)
        self._file = file
        self._counts = np.zeros(1024, np.int64)
        self._sentences = self._last = 0

    def write(self, tokens: np.ndarray) -> None:
        if not len(tokens):
            return
        if len(self._counts) <= len(self.numbers):
            self._counts = np.pad(self._counts, (0, len(self.numbers)))
        self._sentences += tally(tokens, self._counts, self._last)
        self._last = int(tokens[-1])
        try:
            self._file.write(tokens)
            self._file.flush()
        except OSError as error:
            raise FileError(
                f"cannot keep the corpus (4 bytes a word) in {tempfile.gettempdir()}: {error.strerror}; "
                "set TMPDIR to a folder with more room"
            ) from error

    def write_sentences(self, sentences: Iterable[Iterable[Key]]) -> None:
        tokens, number_of = array("I"), self.numbers.__getitem__
        for place, sentence in enumerate(sentences, 1):
            if isinstance(sentence, str | bytes):
                raise DataError(
                    f"sentence {place:,} is the string {sentence[:40]!r}, not a list of words: split each one, "
                    "as in [text.split() for text in texts], or pass tokenizer=isogloss.tokenize"
                )
            if isinstance(sentence, dict):
                raise DataError(
                    f"sentence {place:,} is the record {sentence!r:.60}: pass one of its fields, as in row['words']"
                )
            try:
                tokens.extend(map(number_of, sentence))
            except TypeError as error:
                raise DataError(f"sentence {place:,} is not a list of words: {sentence!r:.60}") from error
            tokens.append(0)
            if len(tokens) >= _TOKENS_AT_A_TIME:
                self.write(np.frombuffer(tokens, np.uint32))
                tokens = array("I")
        self.write(np.frombuffer(tokens, np.uint32))

    def finish(self) -> Corpus:
        keys: list[Any] = list(self.numbers)
        if not set(map(type, keys)) <= {str, int}:
            keys = list(map(_plain_key, keys))
        self.write(np.zeros(1, np.uint32))
        tokens = np.frombuffer(mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ), np.uint32)
        self._counts[0] = 0
        return Corpus(tokens, [None, *keys], self._counts[: len(keys) + 1].copy(), self._sentences)


@contextmanager
def writing_corpus() -> Iterator[CorpusWriter]:
    """The file has no name, and goes when the last array that maps it does."""
    with tempfile.TemporaryFile() as file:
        yield CorpusWriter(file)


def _plain_key(key: object) -> Key:
    if isinstance(key, str):
        return str(key)
    if isinstance(key, int | np.integer):
        return int(key)
    raise DataError(f"the corpus holds {key!r:.60}, a {type(key).__name__}; words must be strings or integers")
