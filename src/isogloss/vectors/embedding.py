"""One vector for a whole text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from isogloss.errors import DataError, SettingError
from isogloss.progress import progress
from isogloss.text.tokenizer import tokenize
from isogloss.vectors.search import unit
from isogloss.vectors.store import VectorStore, several
from isogloss.vectors.subwords import END_OF_SENTENCE, sum_rows

Text: TypeAlias = str | Sequence[str]
Weighting: TypeAlias = Literal["sif", "uniform"]

_SMOOTHING = 1e-3  # the a of a / (a + p), in Arora, Liang and Ma's smooth inverse frequency
_ZIPF = 0.09  # the word of rank r makes up about this / r of a text
_SHORTEST_PART, _LONGEST_WORD = 4, 64
_TOKENS_AT_A_TIME = 1 << 18
_FASTTEXT_TOKEN = re.compile(r"[^ \n\r\t\v\f\0]+")


class UnknownWord(NamedTuple):
    word: str
    count: int  # type: ignore[assignment]


def embed(
    vectors: VectorStore, texts: Iterable[Text], weighting: Weighting, normalize: bool, backoff: bool
) -> np.ndarray:
    if weighting not in ("sif", "uniform"):
        raise SettingError(f"weighting must be 'sif' or 'uniform', not {weighting!r}")
    texts = several(texts, "texts")
    result = np.empty((len(texts), vectors.vector_size), np.float32)
    done = 0
    with progress("Embedding", len(texts)) as bar:
        for batch in _batches(_split(vectors, texts)):
            tokens = list(chain.from_iterable(batch))
            places = {word: place for place, word in enumerate(dict.fromkeys(tokens))}
            ids = np.fromiter(map(places.__getitem__, tokens), np.int64, len(tokens))
            offsets = np.cumsum([0, *map(len, batch)])
            sums = sum_rows(_weighted_words(vectors, list(places), weighting, backoff), offsets, ids)
            sums, weights = sums[:, :-1], sums[:, -1:]
            result[done : done + len(batch)] = unit(sums) if normalize else sums / np.where(weights, weights, 1)
            done += len(batch)
            bar.advance(len(batch))
    return result


def unknown_words(vectors: VectorStore, texts: Iterable[Text]) -> list[UnknownWord]:
    counts = Counter(chain.from_iterable(_split(vectors, several(texts, "texts"))))
    return [UnknownWord(word, count) for word, count in counts.most_common() if vectors.resolve(word) is None]


def _split(vectors: VectorStore, texts: list[Text]) -> Iterator[Sequence[str]]:
    splitter = vectors.splitter
    for place, text in enumerate(texts):
        if not isinstance(text, str | list | tuple | np.ndarray):
            raise DataError(f"text {place} is {text!r}, not a string or a list of words; drop it or make it ''")
        yield splitter(text) if isinstance(text, str) else text


def _batches(texts: Iterable[Sequence[str]]) -> Iterator[list[Sequence[str]]]:
    batch, size = [], 0
    for text in texts:
        batch.append(text)
        size += len(text) + 1
        if size >= _TOKENS_AT_A_TIME:
            yield batch
            batch, size = [], 0
    yield batch


def _weighted_words(vectors: VectorStore, words: list[str], weighting: Weighting, backoff: bool) -> np.ndarray:
    """Each word's unit vector times its weight, and the weight in a last column. Zeros for a word without a vector."""
    index = vectors.key_to_index
    parts = [[word] if word in index else _stand_ins(vectors, word, backoff) for word in words]
    keys = list(chain.from_iterable(parts))
    lengths = np.fromiter(map(len, parts), np.int64, len(parts))
    table = np.ones((len(keys), vectors.vector_size + 1), np.float32)
    table[:, :-1] = vectors.get_vectors(keys, norm=True)
    weights = table[:, :-1].any(axis=1) / np.repeat(lengths, lengths)
    if weighting == "sif":
        weights *= _SMOOTHING / (_SMOOTHING + _shares(vectors, np.array([index.get(key, -1) for key in keys], int)))
    table *= weights.astype(np.float32)[:, None]
    return sum_rows(table, np.concatenate([[0], np.cumsum(lengths)]), np.arange(len(keys)))


def _shares(vectors: VectorStore, rows: np.ndarray) -> np.ndarray:
    """The share of running text that each row's word makes up, from counts or else from rank. Row -1 has none."""
    shares, known = np.zeros(len(rows)), rows >= 0
    if vectors.counts is not None and (total := vectors.counts.sum()) > 0:
        shares[known] = vectors.counts[rows[known]] / total
    else:
        shares[known] = _ZIPF / (rows[known] + 1)
    return shares


def _stand_ins(vectors: VectorStore, word: str, backoff: bool) -> list[str]:
    """What to look up for a word that is not a key: its other letter case, its n-grams, or its known parts."""
    if (key := vectors.resolve(word)) is not None:
        return [key]
    if not isinstance(word, str):
        return []
    if vectors.infers_unseen_words:
        return [word]
    if not backoff or len(word) > _LONGEST_WORD or any(map(str.isdigit, word)):  # SKU_123 is not a kind of SKU_12
        return []
    index = vectors.key_to_index
    pieces = [piece for piece in tokenize(word.replace("'", " ").replace("_", " ")) if piece in index]
    if pieces:
        return [max(pieces, key=len)] if "'" in word else pieces
    sizes = range(len(word) - 1, _SHORTEST_PART - 1, -1)
    prefix = next((word[:size] for size in sizes if word[:size] in index), None)
    suffix = next((word[-size:] for size in sizes if word[-size:] in index), None)
    return [part for part in (prefix, suffix) if part]


def fasttext_sentence_vector(vectors: VectorStore, text: str) -> np.ndarray:
    words = _FASTTEXT_TOKEN.findall(text)
    if vectors.word_ngrams is not None:
        return _mean_of_features(vectors, words, vectors.word_ngrams)
    rows = vectors.get_vectors(words if vectors.infers_unseen_words else filter(vectors.__contains__, words))
    lengths = np.sqrt(np.vecdot(rows, rows))
    count = int(np.count_nonzero(lengths))
    return np.divide(1 / max(1, count), lengths, out=lengths, where=lengths > 0).dot(rows)


def _mean_of_features(vectors: VectorStore, words: list[str], word_ngrams: int) -> np.ndarray:
    """What a supervised model feeds its classifier: the mean of every row that the text touches."""
    words = [word for word in words if vectors.has_index_for(word) or not word.startswith("__label__")]
    words.append(END_OF_SENTENCE)
    del words[words.index(END_OF_SENTENCE) + 1 :]
    present = [word for word in words if word in vectors]
    # A word's vector is the mean of its rows, so their number gives their sum back.
    shares = np.array([vectors.has_index_for(word) for word in present], np.float32)
    extra = np.empty((0, vectors.vector_size), np.float32)
    if (subwords := vectors.subwords) is not None:
        shares += np.diff(subwords.rows(present)[0])
        extra = subwords.table[subwords.word_ngram_rows(words, word_ngrams)]
    total = shares @ vectors.get_vectors(present) + extra.sum(axis=0, dtype=np.float32)
    return total / max(1, float(shares.sum()) + len(extra))
