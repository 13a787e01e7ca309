"""Which words are used most differently in two corpora of one language."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from isogloss.alignment.aligning import MIN_PRECISION, Vectors, as_vectors, check_precision, choose_seeds
from isogloss.alignment.retrieval import BLOCK
from isogloss.alignment.seeds import identical_words
from isogloss.errors import DataError, SettingError, UnknownWordError
from isogloss.formats.keys import Key
from isogloss.progress import Bar
from isogloss.vectors.keyed import KeyedVectors
from isogloss.vectors.search import unit
from isogloss.vectors.store import several

_ANCHORS, _STEADY = 5000, 0.9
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
    from isogloss.alignment.fitting import Fit

    if (topn is not None and topn < 1) or neighbours < 0:
        raise SettingError(f"topn must be 1 or more and neighbours 0 or more, not {topn} and {neighbours}")
    old, new = as_vectors(old, "old"), as_vectors(new, "new")
    pairs = identical_words(old, new, None).pairs
    seeds = choose_seeds(old, new, None, None)
    fit = Fit(old, new, seeds, 0, Bar(), "cpu")
    check_precision(fit.best.precision, len(fit.held_out), seeds, min_precision)

    trust = np.ones(len(pairs))
    if old.counts is not None and new.counts is not None:
        counts = np.minimum(old.counts[pairs[:, 0]], new.counts[pairs[:, 1]])
        order = np.argsort(-counts, kind="stable")
        pairs, trust = pairs[order], counts[order] / (counts[order] + _HALF_TRUSTED_COUNT)
    similarities = _similarities(old, new, pairs)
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


def _similarities(old: KeyedVectors, new: KeyedVectors, pairs: np.ndarray) -> np.ndarray:
    """The rotation is fitted on the frequent words, and then again without those of them that moved most."""
    from isogloss.alignment.maps import procrustes

    centres = [
        unit(side.vectors_at(rows)).mean(axis=0)
        for side, rows in ((old, pairs[:_ANCHORS, 0]), (new, pairs[:_ANCHORS, 1]))
    ]

    def centred(some: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        before, after = unit(old.vectors_at(some[:, 0])), unit(new.vectors_at(some[:, 1]))
        return unit(before - centres[0]), unit(after - centres[1])

    def cosines(some: np.ndarray) -> np.ndarray:
        before, after = centred(some)
        return np.vecdot(before @ maps.source, after @ maps.target)

    anchors = pairs[:_ANCHORS]
    maps = procrustes(*centred(anchors))
    if len(anchors) > 2 * max(old.vector_size, new.vector_size):  # else the rest would not pin the rotation down
        maps = procrustes(*centred(anchors[np.argsort(-cosines(anchors))[: round(_STEADY * len(anchors))]]))
    return np.concatenate([cosines(pairs[start : start + BLOCK]) for start in range(0, len(pairs), BLOCK)])


def _beyond_peers(distances: np.ndarray) -> np.ndarray:
    """Robust standard scores within a window that slides along the words in order of frequency."""
    from scipy.ndimage import median_filter

    window = min(_PEERS, max(len(distances) // 4, 9) | 1)
    excess = distances - median_filter(distances, window)
    return excess / np.maximum(1.48 * median_filter(np.abs(excess), window), _LEAST_SPREAD)
