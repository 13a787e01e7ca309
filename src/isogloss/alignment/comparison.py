"""Which words are used most differently in two corpora of one language."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from isogloss.alignment.aligning import MIN_PRECISION, Vectors, as_vectors, check_precision, checked_seeds
from isogloss.alignment.seeds import Seeds, identical_words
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
    shared = identical_words(old, new, None)
    checked_seeds(shared._replace(pairs=shared.pairs[:_ANCHORS]))
    pairs = shared.pairs

    trust = np.ones(len(pairs))
    if old.counts is not None and new.counts is not None:
        counts = np.minimum(old.counts[pairs[:, 0]], new.counts[pairs[:, 1]])
        order = np.argsort(-counts, kind="stable")
        pairs, trust = pairs[order], counts[order] / (counts[order] + _HALF_TRUSTED_COUNT)
    similarities = _similarities(old, new, shared._replace(pairs=pairs), min_precision)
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


def _similarities(old: KeyedVectors, new: KeyedVectors, shared: Seeds, min_precision: float) -> np.ndarray:
    """A rotation is fitted on frequent words and tested on others, then fitted again without those that moved most."""
    from isogloss.alignment.maps import procrustes

    if old.vector_size > new.vector_size:  # turn the narrower into the wider, which then needs no map
        return _similarities(new, old, shared._replace(pairs=shared.pairs[:, ::-1]), min_precision)
    sides, pairs = (old, new), shared.pairs
    centres = [unit(side.vectors_at(rows)).mean(axis=0) for side, rows in zip(sides, pairs[:_ANCHORS].T, strict=True)]

    def centred(some: np.ndarray) -> list[np.ndarray]:
        return [
            unit(unit(side.vectors_at(rows)) - centre)
            for side, rows, centre in zip(sides, some.T, centres, strict=True)
        ]

    before, after = centred(pairs[:_ANCHORS])
    held_out, given = np.split(
        np.random.default_rng(0).permutation(len(before)), [min(len(before) // 5, _MOST_HELD_OUT)]
    )
    turned = before @ procrustes(before[given], after[given]).source
    found = top_k(turned[held_out], after, 1)[1][:, 0]
    check_precision(float(np.mean(found == held_out)), len(held_out), shared, min_precision)

    steady = np.argsort(-np.vecdot(turned, after))
    if len(steady) > 2 * new.vector_size:  # else the rest would not pin the rotation down
        steady = steady[: round(_STEADY * len(steady))]
    rotation = procrustes(before[steady], after[steady]).source
    blocks = (centred(pairs[start : start + _BLOCK]) for start in range(0, len(pairs), _BLOCK))
    return np.concatenate([np.vecdot(before @ rotation, after) for before, after in blocks])


def _beyond_peers(distances: np.ndarray) -> np.ndarray:
    """Robust standard scores within a window that slides along the words in order of frequency."""
    from scipy.ndimage import median_filter

    window = min(_PEERS, max(len(distances) // 4, 9) | 1)
    excess = distances - median_filter(distances, window)
    return excess / np.maximum(1.48 * median_filter(np.abs(excess), window), _LEAST_SPREAD)
