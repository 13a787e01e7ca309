"""Which words are used most differently in two corpora of one language."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from isogloss.alignment.aligning import MIN_PRECISION, Vectors, as_vectors, check_precision, checked_seeds
from isogloss.alignment.seeds import identical_words
from isogloss.errors import DataError, SettingError, UnknownWordError
from isogloss.formats.keys import Key
from isogloss.vectors.keyed import KeyedVectors
from isogloss.vectors.search import top_k, unit
from isogloss.vectors.store import several

_ANCHORS, _STEADY = 5000, 0.9
_MOST_HELD_OUT = 300
_BLOCK = 1024  # words whose rows stay in the cache while they are centred
_PEERS = 501  # words of about the same frequency, against which a word's move is measured
_HALF_TRUSTED_COUNT = 50
_LEAST_SPREAD = 0.01


class Shift(NamedTuple):
    """`score` is how far the word moved beyond others as frequent, in their usual deviations; about 0 is no change.

    `similarity` is the cosine between its two vectors, once both spaces are centred and rotated together.
    """

    word: Any
    score: float
    similarity: float
    old_count: int | None
    new_count: int | None
    old_neighbours: list[Any]
    new_neighbours: list[Any]


def compare(
    old: Vectors,
    new: Vectors,
    topn: int | None = 20,
    *,
    words: Iterable[Key] | None = None,
    neighbours: int = 5,
    min_precision: float = MIN_PRECISION,
) -> list[Shift]:
    """The shared words whose meaning differs most, first to last; or all of `words`, in that order of change.

    A rare word's vector differs between any two trainings, so each word is judged against others as frequent, and
    counts for less the fewer times it was seen. Without counts, the rows must be in order of falling frequency.
    """
    if (topn is not None and topn < 1) or neighbours < 0:
        raise SettingError(f"topn must be 1 or more and neighbours 0 or more, not {topn} and {neighbours}")
    old, new = as_vectors(old, "old"), as_vectors(new, "new")
    overlay = Overlay(old, new, min_precision)
    pairs, similarities = overlay.pairs, np.empty(len(overlay.pairs), np.float32)
    for start in range(0, len(pairs), _BLOCK):
        before, after = pairs[start : start + _BLOCK].T
        similarities[start : start + _BLOCK] = np.vecdot(
            overlay.project(old.vectors_at(before), 0), overlay.project(new.vectors_at(after), 1)
        )
    trust = 1 if overlay.counts is None else overlay.counts / (overlay.counts + _HALF_TRUSTED_COUNT)
    scores = _beyond_peers(1 - similarities) * trust

    chosen = np.argsort(-scores, kind="stable")
    chosen = chosen[:topn] if words is None else chosen[np.isin(pairs[chosen, 0], _shared_rows(old, pairs, words))]
    keys = old.keys_at(pairs[chosen, 0].tolist())
    counted = [
        [None] * len(keys) if side.counts is None else side.counts[rows].tolist()
        for side, rows in zip((old, new), pairs[chosen].T, strict=True)
    ]
    near = [[[key for key, _ in found] for found in side.nearest(keys, neighbours)] for side in (old, new)]
    return list(map(Shift, keys, scores[chosen].tolist(), similarities[chosen].tolist(), *counted, *near))


def _shared_rows(old: KeyedVectors, pairs: np.ndarray, words: Iterable[Key]) -> list[int]:
    rows = []
    for word in several(words, "words"):
        if (key := old.resolve(word)) is None:
            raise UnknownWordError(word, old.index_to_key)
        rows.append(old.get_index(key))
        if rows[-1] not in pairs[:, 0]:
            raise DataError(f"{word!r} cannot be compared: it needs a vector on both sides")
    return rows


class Overlay:
    """Two spaces, centred and rotated together. `pairs` holds each shared word's two rows, most frequent first.

    A rotation is fitted on frequent words and tested on others, then fitted again without those that moved most.
    """

    def __init__(self, old: KeyedVectors, new: KeyedVectors, min_precision: float) -> None:
        from isogloss.alignment.maps import procrustes

        shared = identical_words(old, new, None)
        checked_seeds(shared._replace(pairs=shared.pairs[:_ANCHORS]))
        self.pairs, self.counts = shared.pairs, None
        if old.counts is not None and new.counts is not None:
            counts = np.minimum(old.counts[self.pairs[:, 0]], new.counts[self.pairs[:, 1]])
            order = np.argsort(-counts, kind="stable")
            self.pairs, self.counts = self.pairs[order], counts[order]

        sides, anchors = (old, new), self.pairs[:_ANCHORS].T
        self._centres = [unit(side.vectors_at(rows)).mean(axis=0) for side, rows in zip(sides, anchors, strict=True)]
        self._turned = int(old.vector_size > new.vector_size)  # the narrower, so that the wider needs no map
        narrow, wide = (self._centred(sides[at].vectors_at(anchors[at]), at) for at in (self._turned, 1 - self._turned))
        held_out, given = np.split(
            np.random.default_rng(0).permutation(len(wide)), [min(len(wide) // 5, _MOST_HELD_OUT)]
        )
        turned = narrow @ procrustes(narrow[given], wide[given]).source
        found = top_k(turned[held_out], wide, 1)[1][:, 0]
        check_precision(float(np.mean(found == held_out)), len(held_out), shared, min_precision)

        steady = np.argsort(-np.vecdot(turned, wide))
        if len(steady) > 2 * wide.shape[1]:  # else the rest would not pin the rotation down
            steady = steady[: round(_STEADY * len(steady))]
        self._rotation = procrustes(narrow[steady], wide[steady]).source

    def project(self, vectors: np.ndarray, side: int) -> np.ndarray:
        """Vectors of the old space (0) or the new (1), as unit rows of the joint one."""
        centred = self._centred(vectors, side)
        return centred @ self._rotation if side == self._turned else centred

    def _centred(self, vectors: np.ndarray, side: int) -> np.ndarray:
        return unit(unit(vectors) - self._centres[side])


def _beyond_peers(distances: np.ndarray) -> np.ndarray:
    """Robust standard scores within a window that slides along the words in order of frequency."""
    from scipy.ndimage import median_filter

    window = min(_PEERS, max(len(distances) // 4, 9) | 1)
    excess = distances - median_filter(distances, window)
    return excess / np.maximum(1.48 * median_filter(np.abs(excess), window), _LEAST_SPREAD)
