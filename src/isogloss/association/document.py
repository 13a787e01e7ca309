"""A text as arrays: its words in order, with the sentence, capital letter and punctuation of each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from isogloss.text.sentences import split_sentences
from isogloss.text.splitter import Tokenizer
from isogloss.text.tokenizer import find_words, fold

_JOINERS = {"-", "‐", "‑", "'", "’"}
_LONGEST_QUOTE = 80  # in words
_STRIDE = 16


@dataclass
class Document:
    """`words` are the distinct words, and `spellings` their first written forms. The arrays have a value per token."""

    sentences: list[str]
    words: list[str]
    spellings: list[str]
    ids: np.ndarray
    sentence_ids: np.ndarray
    offsets: np.ndarray
    """Where the token starts in its sentence."""
    capital: np.ndarray
    after_break: np.ndarray
    """Whether punctuation or the start of a sentence comes before the token."""
    opening: np.ndarray
    """Whether any word would take a capital there: at the start of a sentence or quotation, or in a title."""

    def counts(self) -> np.ndarray:
        return np.bincount(self.ids, minlength=len(self.words))

    def quote(self, tokens: np.ndarray) -> list[str]:
        """The sentence of each token. A very long one, as in a text without punctuation, is cut to the part nearby."""
        bounds = np.searchsorted(self.sentence_ids, np.arange(len(self.sentences) + 1))
        first, last = bounds[self.sentence_ids[tokens]], bounds[self.sentence_ids[tokens] + 1]
        # Tokens near each other share one quotation, so that all of them together are no larger than the text.
        anchors = np.where(last - first > _LONGEST_QUOTE, tokens - (tokens - first) % _STRIDE, first)
        anchors, examples, shared = np.unique(anchors, return_index=True, return_inverse=True)
        quotes = []
        for anchor, start, end in zip(anchors.tolist(), first[examples].tolist(), last[examples].tolist(), strict=True):
            quote = self.sentences[self.sentence_ids[anchor]]
            if end - start > _LONGEST_QUOTE:
                if anchor + 2 * _STRIDE < end:
                    left = self.offsets[anchor - _STRIDE] if anchor > start else 0
                    quote = quote[left : self.offsets[anchor + 2 * _STRIDE]].rstrip() + " …"
                else:
                    quote = quote[self.offsets[anchor - _STRIDE] :]
                quote = "… " * (anchor - _STRIDE > start) + quote
            quotes.append(quote)
        return np.array(quotes, object)[shared].tolist()


def read_document(text: str, tokenizer: Tokenizer | None = None) -> Document:
    """Each distinct run of characters between spaces is tokenised once, and NumPy spreads the result over the text."""
    sentences = split_sentences(text)
    chunks = [sentence.split(" ") for sentence in sentences]
    distinct = {chunk: number for number, chunk in enumerate(dict.fromkeys(chain.from_iterable(chunks)))}
    chunk_ids = np.fromiter(map(distinct.__getitem__, chain.from_iterable(chunks)), np.int32)
    locate = _own_words if tokenizer is None else _users_words(tokenizer)

    index: dict[str, int] = {}
    spellings = []
    parts: list[tuple[int, ...]] = []  # each word of each distinct chunk
    shapes = []  # each distinct chunk
    for chunk in distinct:
        first, end = len(parts), 0
        for start, written, word in locate(chunk):
            if word not in index:
                index[word] = len(index)
                spellings.append(written)
            before = chunk[end:start]
            broken = bool(before) and not (end and before in _JOINERS)
            case = written[0].isupper() - written[0].islower()
            parts.append((index[word], start, case, broken, broken and not end))
            end = start + len(written)
        closed = not chunk[-1].isalnum() and end < len(chunk)
        shapes.append((first, len(parts) - first, len(chunk) + 1, closed, chunk[-1] in ":!?"))

    firsts, sizes, widths, closes, announces = np.array(shapes, np.int32).reshape(-1, 5)[chunk_ids].T
    chunk_of = np.repeat(np.arange(len(chunk_ids)), sizes)
    within = np.arange(len(chunk_of)) - (sizes.cumsum() - sizes)[chunk_of]
    ids, starts, cases, broken, quoted = np.array(parts, np.int32).reshape(-1, 5)[firsts[chunk_of] + within].T

    lengths = np.fromiter(map(len, chunks), np.int64, len(chunks))
    sentence_ids = np.repeat(np.arange(len(chunks)), lengths)[chunk_of]
    places = widths.cumsum() - widths
    offsets = places[chunk_of] - places[lengths.cumsum() - lengths][sentence_ids] + starts
    new_sentence = np.diff(sentence_ids, prepend=-1) > 0
    after_break = new_sentence | (broken > 0) | ((within == 0) & (closes[chunk_of - 1] > 0))
    all_capitals = np.bincount(sentence_ids, cases < 0, len(chunks)) == 0
    opening = new_sentence | (quoted > 0) | ((within == 0) & (announces[chunk_of - 1] > 0)) | all_capitals[sentence_ids]
    return Document(
        sentences, list(index), spellings, ids.copy(), sentence_ids, offsets, cases > 0, after_break, opening
    )


def _own_words(chunk: str) -> Iterator[tuple[int, str, str]]:
    """The start, spelling and token of each word. "Patient's" counts as "patient", as vectors mostly have it."""
    for found in find_words(chunk):
        if word := fold(found[0]):
            yield found.start(), found[0], word.removesuffix("'s")


def _users_words(tokenizer: Tokenizer) -> Callable[[str], Iterator[tuple[int, str, str]]]:
    def locate(chunk: str) -> Iterator[tuple[int, str, str]]:
        lower, end = chunk.lower(), 0
        for word in tokenizer(chunk):
            if any(map(str.isalnum, word)):
                start = lower.find(word.lower(), end, end + len(word) + 20)
                if start < 0:  # a tokeniser that respells leaves no trace of where the word was
                    yield min(end, len(chunk)), word, word
                    end += len(word)
                else:
                    end = start + len(word)
                    yield start, chunk[start:end] or word, word

    return locate
