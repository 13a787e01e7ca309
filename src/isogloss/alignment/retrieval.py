"""Finding a word's translations: CSLS in the joint space, then a second look at the best few."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from isogloss.devices import to_device, to_host
from isogloss.errors import DataError, UnknownWordError
from isogloss.formats.keys import Key
from isogloss.formats.native import Bundle
from isogloss.vectors.keyed import KeyedVectors
from isogloss.vectors.search import float32_blocks, row_norms, top_k, unit
from isogloss.vectors.subwords import sum_rows

NEIGHBOURS = 10  # whose mean cosine is a word's hubness
SHORTLIST = 20
BLOCK = 8192  # rows that are mapped at a time
_HUB_SAMPLE = 3000
_ANCHORS, _CORRECTION = 5, 0.37
_RANK_OFFSET, _MOST_RARITY = 100, 3


def _by_frequency(vectors: KeyedVectors) -> np.ndarray:
    """The rows, most frequent first. Without counts, they are taken to be in that order."""
    return np.arange(len(vectors)) if vectors.counts is None else np.argsort(-vectors.counts, kind="stable")


def frequency_ranks(vectors: KeyedVectors) -> np.ndarray:
    """Each row's place by falling frequency."""
    ranks = np.empty(len(vectors), int)
    ranks[_by_frequency(vectors)] = np.arange(len(vectors))
    return ranks


def frequent_rows(vectors: KeyedVectors, count: int) -> np.ndarray:
    """The rows of the most frequent words that have a vector, most frequent first."""
    order = _by_frequency(vectors)
    return order[vectors.norms[order] > 0][:count]


def rarity(ranks: np.ndarray, others: np.ndarray) -> np.ndarray:
    """About the logarithm of how many times rarer words of these ranks are than the others, by Zipf's law."""
    return np.log((ranks + _RANK_OFFSET) / (others + _RANK_OFFSET))


def hubness(words: np.ndarray, others: np.ndarray, device: str = "cpu") -> np.ndarray:
    """How near each word is to its nearest `others`. A hub is near to everything, and so translates nothing."""
    return top_k(words, others, NEIGHBOURS, device=device)[0].mean(axis=1)


def spelling_likeness(words: Sequence[Key], others: Sequence[Key]) -> np.ndarray:
    """For each pair, one less the edit distance as a share of the longer word, ignoring case and accents."""
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cpdist

    return cpdist(list(map(_bare, words)), list(map(_bare, others)), scorer=Levenshtein.normalized_similarity)


@lru_cache(1 << 16)
def _bare(key: Key) -> str:
    word = str(key)
    if word.isascii():
        return word.lower()
    return "".join(
        letter for letter in unicodedata.normalize("NFKD", word.lower()) if not unicodedata.combining(letter)
    )


class Words(NamedTuple):
    """Words to translate, as unit rows of the joint space. A word known only by its n-grams has row -1."""

    keys: list[Any]
    rows: np.ndarray
    directions: np.ndarray


@dataclass
class Side:
    """One language: its own vectors and their map. The mapped matrix is never needed whole, even to search it."""

    vectors: KeyedVectors
    matrix: np.ndarray
    scale: np.ndarray  # takes each mapped row to unit length; zero for a zero row
    hubness: np.ndarray

    def __post_init__(self) -> None:
        self._fingerprint = self._sample()

    def check_unchanged(self) -> None:
        """The vectors are shared with the caller, who may have trained them further."""
        if self._sample() != self._fingerprint:
            raise DataError("the vectors have changed since they were aligned: align them again")

    def _sample(self) -> tuple[int, bytes]:
        size = len(self.vectors)
        return size, self.vectors.vectors_at(np.arange(0, size, size // 32 + 1)).tobytes()

    @classmethod
    def of(
        cls, vectors: KeyedVectors, matrix: np.ndarray, others: np.ndarray | None = None, device: str = "cpu"
    ) -> "Side":
        """Hubness is measured against `others`, unit rows of the joint space; without them it is zero."""
        scale, hubs = np.zeros((2, len(vectors)), np.float32)
        mapping = to_device(matrix, device)
        for rows, block in float32_blocks(vectors.vectors, BLOCK):
            mapped = to_host(to_device(block, device) @ mapping)
            lengths = row_norms(mapped)
            np.divide(1, lengths, out=scale[rows], where=lengths > 0)
            if others is not None:
                hubs[rows] = hubness(mapped, others, device) * scale[rows]
        return cls(vectors, matrix, scale, hubs)

    @cached_property
    def ranks(self) -> np.ndarray:
        return frequency_ranks(self.vectors)

    @cached_property
    def _is_lower_cased(self) -> bool:
        return "".join(map(str, self.keys(np.arange(min(256, len(self.vectors)))))).islower()

    def keys(self, rows: np.ndarray) -> list[Any]:
        return self.vectors.keys_at(rows.ravel().tolist())

    def directions(self, rows: np.ndarray) -> np.ndarray:
        return unit(self.vectors.vectors_at(rows) @ self.matrix)

    def at(self, rows: np.ndarray) -> Words:
        return Words(self.keys(rows), rows, self.directions(rows))

    def key_of(self, typed: Key) -> Key | None:
        """A word as people type it: in another letter case, or unseen where there are subwords."""
        key = self.vectors.resolve(typed)
        # The n-grams of several words would make a vector too, and a meaningless one.
        if key is None and self.vectors.infers_unseen_words and isinstance(typed, str) and len(typed.split()) == 1:
            return typed.lower() if self._is_lower_cased else typed
        return key

    def find(self, typed: Sequence[Key]) -> Words:
        keys: list[Any] = list(map(self.key_of, typed))
        if None in keys:
            raise UnknownWordError(typed[keys.index(None)], self.vectors)
        rows = np.array([self.vectors.get_index(key, -1) for key in keys], np.int64)
        return Words(keys, rows, unit(self.vectors.get_vectors(keys) @ self.matrix))

    @cached_property
    def _bias(self) -> tuple[np.ndarray, int]:
        """What each row's score starts from, and how many rows can be found at all."""
        return np.where(self.scale > 0, -self.hubness, -np.inf), int(np.count_nonzero(self.scale))

    def search(self, directions: np.ndarray, k: int, device: str = "cpu") -> tuple[np.ndarray, np.ndarray]:
        """The `k` best rows by twice the cosine less the row's hubness, which is CSLS but for the query's own term."""
        (bias, usable), table = self._bias, self.vectors.search_space()[0]
        return top_k(2 * directions @ self.matrix.T, table, min(k, usable), scale=self.scale, bias=bias, device=device)

    def to_bundle(self) -> Bundle:
        """Without the vectors, which a classifier's alignments share."""
        return Bundle({"map": self.matrix, "scale": self.scale, "hubness": self.hubness}, {})

    @classmethod
    def from_bundle(cls, bundle: Bundle, vectors: KeyedVectors) -> "Side":
        tensors = bundle.tensors
        scale, hubs = tensors["scale"].reshape(len(vectors)), tensors["hubness"].reshape(len(vectors))
        return cls(vectors, tensors["map"].reshape(vectors.vector_size, tensors["map"].shape[1]), scale, hubs)


class Correction:
    """One linear map errs alike throughout a region, so a word is moved as its nearest anchor words had to be."""

    def __init__(self, own: Side, other: Side, pairs: np.ndarray) -> None:
        pairs = pairs[np.argsort(pairs[:, 0], kind="stable")]
        self._rows, starts, counts = np.unique(pairs[:, 0], return_index=True, return_counts=True)
        self._anchors = own.directions(self._rows)
        goals = sum_rows(other.directions(pairs[:, 1]), np.append(starts, len(pairs)), np.arange(len(pairs)))
        self._errors = goals / counts.astype(np.float32)[:, None] - self._anchors

    def apply(self, words: Words, device: str = "cpu") -> np.ndarray:
        """A word is never its own anchor, so seed words are translated like any others."""
        if len(self._rows) <= _ANCHORS:
            return words.directions
        places = np.searchsorted(self._rows[:-1], words.rows)
        itself = np.where(self._rows[places] == words.rows, places, -1)
        nearest = top_k(words.directions, self._anchors, _ANCHORS, exclude=itself, device=device)[1]
        return words.directions + _CORRECTION * self._errors[nearest].mean(axis=1)


class Reranking(NamedTuple):
    """What a candidate gains, in units of CSLS, for being spelled like the word and for not being rarer than it."""

    spelling: float = 0.0
    frequency: float = 0.0

    def apply(
        self, words: Words, own: Side, other: Side, scores: np.ndarray, rows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Reorder candidates that are sorted by CSLS. Only the first few gain, so `topn` never changes the order."""
        best = rows[:, :SHORTLIST]
        scores = scores.copy()
        if self.spelling and best.size:
            repeated = [key for key in words.keys for _ in range(best.shape[1])]
            likeness = spelling_likeness(repeated, other.keys(best)).reshape(best.shape)
            scores[:, :SHORTLIST] += self.spelling * likeness**2
        if self.frequency:
            ranks = np.where(words.rows >= 0, own.ranks[words.rows], len(own.ranks))[:, None]
            rarer = rarity(other.ranks[best], ranks).clip(0, _MOST_RARITY)
            scores[:, :SHORTLIST] += self.frequency * (1 - rarer / _MOST_RARITY)
        order = np.argsort(-scores, axis=1, kind="stable")
        return np.take_along_axis(scores, order, 1), np.take_along_axis(rows, order, 1)


def mutual_neighbours(source: np.ndarray, target: np.ndarray, device: str = "cpu") -> np.ndarray:
    """The (source, target) places of unit rows that are each other's best by CSLS.

    One search serves both directions: a target's best source is sought among those that have it on their own list.
    """
    stride = -(-len(source) // _HUB_SAMPLE)
    target_hubness = top_k(target, source[::stride], -(-NEIGHBOURS // stride), device=device)[0].mean(axis=1)
    scores, found = top_k(2 * source, target, NEIGHBOURS, bias=-target_hubness, device=device)
    scores -= (scores + target_hubness[found]).mean(axis=1, keepdims=True) / 2
    best = np.full(len(target), -np.inf, np.float32)
    np.maximum.at(best, found, scores)
    mutual = np.flatnonzero(scores[:, 0] == best[found[:, 0]])
    return np.column_stack([mutual, found[mutual, 0]])
