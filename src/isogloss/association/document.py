"""A text as arrays: its words in order, with the sentence, capital letter and punctuation of each."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, compress, count, repeat

import numpy as np

from isogloss.text.sentences import split_sentences
from isogloss.text.splitter import Tokenizer
from isogloss.text.tokenizer import fold, split_words

_JOINERS = list(map(ord, "-‐‑'’"))
_ANNOUNCERS = list(map(ord, ":!?"))
_ADDRESS = re.compile(r"(?:https?://|www(?<!\w{4})\.)[^ ]*")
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

    def quote(self, tokens: np.ndarray) -> np.ndarray:
        """The sentence of each token. A very long one, as in a text without punctuation, is cut to the part nearby."""
        sizes, numbers = np.bincount(self.sentence_ids), self.sentence_ids[tokens]
        quotes = np.array(self.sentences, object)[numbers]
        long = np.flatnonzero(sizes[numbers] > _LONGEST_QUOTE)
        firsts = sizes.cumsum() - sizes
        # Tokens near each other share one quotation, so that all of them together are no larger than the text.
        anchors, shared = np.unique(
            tokens[long] - (tokens[long] - firsts[numbers[long]]) % _STRIDE, return_inverse=True
        )
        numbers = self.sentence_ids[anchors]
        cut_before, cut_after = anchors - _STRIDE > firsts[numbers], anchors + 2 * _STRIDE < (firsts + sizes)[numbers]
        lefts = np.where(anchors > firsts[numbers], self.offsets.take(anchors - _STRIDE, mode="clip"), 0)
        rights = np.where(cut_after, self.offsets.take(anchors + 2 * _STRIDE, mode="clip"), sys.maxsize)
        columns = (column.tolist() for column in (numbers, lefts, rights, cut_before, cut_after))
        parts = [
            "… " * before + self.sentences[number][left:right].rstrip() + " …" * after
            for number, left, right, before, after in zip(*columns, strict=True)
        ]
        quotes[long] = np.array(parts, object)[shared]
        return quotes


def read_document(text: str, tokenizer: Tokenizer | None = None) -> Document:
    """Each distinct run of characters between spaces is tokenised once, and NumPy spreads the result over the text."""
    sentences = split_sentences(text)
    chunks, chunk_ids = _numbered(chain.from_iterable(map(str.split, sentences, repeat(" "))))

    # First the distinct chunks, side by side in one line, and each word in them.
    line = " ".join(chunks) + " "
    if tokenizer is None:  # a web address counts as punctuation
        line = _ADDRESS.sub(lambda found: "/" * len(found[0]), line)
    starts, written, tokens = _own_words(line) if tokenizer is None else _users_words(chunks, tokenizer)
    words, word_ids = _numbered(tokens)
    spellings = [written[first] for first in np.unique(word_ids, return_index=True)[1].tolist()]
    codes = np.frombuffer(line.encode("utf-32-le", "surrogatepass"), np.uint32)
    letters, widths = codes.view("U1"), lengths(chunks) + 1
    chunk_starts = widths.cumsum() - widths
    homes = np.searchsorted(chunk_starts, starts, "right") - 1
    ends, leading = starts + lengths(written), np.diff(homes, prepend=-1) > 0
    gaps = starts - np.where(leading, chunk_starts[homes], np.roll(ends, 1))
    broken = (gaps > 0) & (leading | (gaps > 1) | ~np.isin(codes[starts - 1], _JOINERS))
    lasts = chunk_starts + widths - 2
    closes = ~np.strings.isalnum(letters[lasts])
    closes[homes[ends > lasts[homes]]] = False  # a word may end in a mark
    announces = np.isin(codes[lasts], _ANNOUNCERS)

    # Then the text: for each token, its chunk's place in the text and its own among the words above.
    per_chunk = np.bincount(homes, minlength=len(chunks))
    sizes = per_chunk[chunk_ids]
    places = np.repeat(np.arange(len(chunk_ids)), sizes)
    which = ((per_chunk.cumsum() - per_chunk)[chunk_ids] - sizes.cumsum() + sizes)[places] + np.arange(len(places))
    spans = widths[chunk_ids]
    positions = (spans.cumsum() - spans)[places] + (starts - chunk_starts[homes])[which]
    spans = lengths(sentences) + 1
    sentence_starts = spans.cumsum() - spans
    per_sentence = np.diff(np.searchsorted(positions, sentence_starts), append=len(positions))
    sentence_ids = np.repeat(np.arange(len(sentences)), per_sentence)

    new_sentence = np.diff(sentence_ids, prepend=-1) > 0
    first, previous = leading[which], chunk_ids[places - 1]
    shouted = np.ones(len(sentences), bool)
    shouted[sentence_ids[np.strings.islower(letters[starts])[which]]] = False
    return Document(
        sentences,
        words,
        spellings,
        word_ids[which],
        sentence_ids,
        offsets=positions - sentence_starts[sentence_ids],
        capital=np.strings.isupper(letters[starts])[which],
        after_break=new_sentence | broken[which] | (first & closes[previous]),
        opening=new_sentence | (broken & leading)[which] | (first & announces[previous]) | shouted[sentence_ids],
    )


def lengths(texts: list[str]) -> np.ndarray:
    return np.fromiter(map(len, texts), np.int64, len(texts))


def _numbered(texts: Iterable[str]) -> tuple[list[str], np.ndarray]:
    """The distinct texts, and the place of each text among them."""
    index: dict[str, int] = defaultdict(count().__next__)
    numbers = np.fromiter(map(index.__getitem__, texts), np.int64)
    return list(index), numbers


def _own_words(line: str) -> tuple[np.ndarray, list[str], list[str]]:
    """The start, spelling and token of each word. "Patient's" counts as "patient", as vectors mostly have it."""
    pieces = split_words(line)
    starts, written = lengths(pieces).cumsum()[:-1:2], pieces[1::2]
    tokens = [fold(word).removesuffix("'s") for word in written]
    return starts[lengths(tokens) > 0], list(compress(written, tokens)), list(filter(None, tokens))


def _users_words(chunks: list[str], tokenizer: Tokenizer) -> tuple[np.ndarray, list[str], list[str]]:
    starts, written, tokens, origin = [], [], [], 0
    for chunk in chunks:
        lower, end = chunk.lower(), 0
        for word in tokenizer(chunk):
            if any(map(str.isalnum, word)):
                found = lower.find(word.lower(), end, end + len(word) + 20)
                start = end if found < 0 else found  # a tokeniser that respells leaves no trace of where the word was
                end = start + len(word)
                starts.append(origin + min(start, len(chunk) - 1))
                written.append(word if found < 0 else chunk[start:end] or word)
                tokens.append(word)
        origin += len(chunk) + 1
    return np.array(starts, np.int64), written, tokens
