"""Reading a corpus, once, into token numbers."""

from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import Any

import numpy as np

from isogloss.errors import DataError
from isogloss.formats.streams import PathLike
from isogloss.progress import progress
from isogloss.text.segmentation import check_segmented
from isogloss.text.splitter import Splitter, Tokenizer
from isogloss.training.corpus import Corpus, CorpusWriter, writing_corpus
from isogloss.training.kernels.chunks import Chunks, add_new, enlarged, expand, look_up
from isogloss.training.sources import BLOCK, blocks_of, lines_of, read_pieces
from isogloss.training.threads import Team

_MOST_CHUNKS, _MOST_BYTES = 2_000_000, 1 << 27  # remembered at once


def encode_files(files: list[PathLike], splitter: Splitter, workers: int) -> Corpus:
    with progress("Reading") as bar:
        return encode_pieces(read_pieces(files, bar, check=splitter.kind != "custom"), splitter, workers)


def encode_pieces(pieces: Iterator[bytes], splitter: Splitter, workers: int) -> Corpus:
    """UTF-8 text with a sentence to a line."""
    with writing_corpus() as writer:
        if splitter.kind == "custom":
            writer.write_sentences(map(splitter.tokenizer(), lines_of(pieces)))
        else:
            _encode_text(pieces, splitter.tokenizer(), writer, workers)
        return writer.finish()


def encode_sentences(sentences: Iterable[Any], splitter: Splitter | None, workers: int) -> Corpus:
    """Lists of words or, with a splitter, strings."""
    with writing_corpus() as writer, progress("Reading"):
        if splitter is None:
            writer.write_sentences(sentences)
        elif splitter.kind == "custom":
            writer.write_sentences(map(splitter.tokenizer(), _strings(sentences)))
        else:
            # The user's iterable is not handed to another thread: a database cursor would refuse.
            _encode_text(_pieces(_strings(sentences)), splitter.tokenizer(), writer, workers, read_ahead=False)
        return writer.finish()


def _strings(sentences: Iterable[Any]) -> Iterator[str]:
    for place, sentence in enumerate(sentences, 1):
        if not isinstance(sentence, str):
            raise DataError(
                f"with a tokenizer each sentence must be a string, but number {place:,} is {sentence!r:.60}"
            )
        yield sentence


def _pieces(sentences: Iterator[str]) -> Iterator[bytes]:
    is_first = True
    while batch := list(islice(sentences, 256)):
        text = "\n".join(sentence.replace("\n", " ").replace("\r", " ") for sentence in batch)
        if is_first:
            check_segmented(text, "the text")
        is_first = False
        yield text.encode("utf-8", "surrogatepass") + b"\n"


def _encode_text(
    pieces: Iterator[bytes], tokenize: Tokenizer, writer: CorpusWriter, workers: int, read_ahead: bool = True
) -> None:
    memory, tokens = _ChunkMemory(tokenize, writer), np.empty(BLOCK, np.uint32)

    def store(chunks: Chunks, parts: list[np.ndarray]) -> None:
        for numbers in parts:
            writer.write(tokens[: expand(chunks, numbers, tokens)])

    with Team(min(workers, 8)) as team:
        blocks = team.ahead(blocks_of(pieces, BLOCK)) if read_ahead else blocks_of(pieces, BLOCK)
        team.behind(store, (memory.number(block, team) for block in blocks))


class _ChunkMemory:
    """Remembers the tokens of each distinct run of bytes between white space."""

    def __init__(self, tokenize: Tokenizer, writer: CorpusWriter) -> None:
        self._tokenize, self._writer = tokenize, writer
        self._forget()

    def _forget(self) -> None:
        self._chunks = Chunks(
            table=np.zeros((1, 2), np.int64),
            text=np.empty(0, np.uint8),
            text_starts=np.zeros(2, np.int32),
            token_starts=np.zeros(2, np.int32),
            tokens=np.zeros(1, np.uint32),
        )
        self._known = self._chunks.token_starts[1] = 1  # the line end, whose one token is 0

    def number(self, block: bytes, team: Team) -> tuple[Chunks, list[np.ndarray]]:
        """The numbers of a block's chunks, in parts, and the memory that has their tokens."""
        if self._known > _MOST_CHUNKS or self._chunks.text_starts[self._known] > _MOST_BYTES:
            self._forget()
        padded = block + bytes(8)
        data, octets = np.frombuffer(padded, np.uint8), np.ndarray(len(block) + 1, "<i8", padded, strides=(1,))
        edges = [block.rfind(b" ", 0, len(block) * member // team.size) + 1 for member in range(team.size)]
        parts = list(pairwise([*edges, len(block)]))
        found = team.each(lambda member: look_up(self._chunks, data, octets, *parts[member]))
        for numbers in found:
            self._make_room(self._known + int(np.count_nonzero(numbers < 0)), len(block))
            self._learn(add_new(self._chunks, data, octets, numbers, self._known))
        return self._chunks, found

    def _make_room(self, chunks: int, more_bytes: int) -> None:
        """For that many chunks in all. The table stays at most half full."""
        table, text, text_starts, token_starts, tokens = self._chunks
        self._chunks = Chunks(
            table if len(table) >= 2 * chunks else enlarged(table, 2 << chunks.bit_length()),
            _at_least(text, int(text_starts[self._known]) + more_bytes),
            _at_least(text_starts, chunks + 1),
            _at_least(token_starts, chunks + 1),
            tokens,
        )

    def _learn(self, known: int) -> None:
        chunks, first = self._chunks, self._known
        text = chunks.text[chunks.text_starts[first] : chunks.text_starts[known]].tobytes()
        words, ends = list[str](), []
        for chunk in text.decode("utf-8", "surrogatepass").split("\n")[:-1]:
            words += self._tokenize(chunk)  # a list kept for each would set off the garbage collector
            ends.append(len(words))
        start = chunks.token_starts[first]
        chunks.token_starts[first + 1 : known + 1] = start + np.array(ends, np.int32)
        numbers = map(self._writer.numbers.__getitem__, words)
        chunks = self._chunks = chunks._replace(tokens=_at_least(chunks.tokens, int(start) + len(words)))
        chunks.tokens[start : start + len(words)] = np.fromiter(numbers, np.uint32)
        self._known = known


def _at_least(array: np.ndarray, size: int) -> np.ndarray:
    return array if len(array) >= size else np.pad(array, (0, size))
