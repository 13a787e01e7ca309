"""Questions about cosines: neighbours, analogies, distances and ranks."""

import warnings
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import compress, repeat
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from isogloss.errors import DataError, SettingError
from isogloss.formats.keys import Key
from isogloss.vectors.search import best_of, products, row_norms, top_k, unit
from isogloss.vectors.store import KEY_TYPES, VectorStore, first_rows, several

Term: TypeAlias = Key | np.ndarray
Terms: TypeAlias = Term | Iterable[Term | tuple[Term, float]] | None
Neighbours: TypeAlias = list[tuple[Any, float]]

# A sketch is made once plain scans have cost as much as it will, with loading Numba. Small matrices gain nothing.
_SKETCHED_SIZE = 1 << 20
_SKETCH_COST_IN_SCANS = 32
_NUMBA_COST_IN_VALUES = 4 * 10**9
_MOST_CONTENDERS = 1 / 16  # of the rows; reading more one by one is slower than a scan


class Similarities(VectorStore):
    """The part of `KeyedVectors` that compares. A zero vector has cosine 0 with everything, and is never ranked."""

    def most_similar(
        self,
        positive: Terms = None,
        negative: Terms = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
    ) -> Any:
        """The (key, cosine) pairs nearest to the sum of `positive` less `negative`, without those keys themselves.

        A term is a key, a vector, or either with a weight. Only the first `restrict_vocab` rows are searched, or else
        those from `clip_start` to `clip_end`. With `topn=None` the result is an array of all their cosines.
        """
        weighted = _weighted(positive, 1.0) + _weighted(negative, -1.0)
        if not weighted:
            raise SettingError("cannot compute similarity with no input: give a positive or a negative word")
        terms, weights = zip(*weighted, strict=True)
        if weights == (1,):
            query = unit(self._direction(terms[0], norm=False))
        else:
            query = unit(np.array(weights, np.float32) @ self._directions(list(terms)))
        rows = first_rows(restrict_vocab) if restrict_vocab else slice(clip_start, clip_end or None)
        if topn is None:
            return self._cosines(query, rows)
        if topn < 1 or not np.count_nonzero(query):
            return []
        return self._named(*self._leaders(query, rows, topn + len(terms)), topn, terms)

    def most_similar_cosmul(
        self, positive: Terms = None, negative: Terms = None, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        """Like `most_similar`, but multiplying and dividing shifted cosines (3CosMul; Levy and Goldberg, 2014)."""
        positive, negative = _terms(positive), _terms(negative)
        if not positive:
            raise SettingError("cannot compute similarity with no input: give a positive word")
        rows = first_rows(restrict_vocab)
        terms = positive + negative
        directions = self._directions(terms)
        shifted = self._cosines(directions, rows)
        shifted += 1
        shifted /= 2
        scores = reduce(np.multiply, shifted[: len(positive)])
        scores /= reduce(np.multiply, shifted[len(positive) :], 1) + 1e-6
        if topn is None:
            return scores
        if topn < 1 or not directions.any():
            return []
        return self._named(*self._best(scores, rows, topn + len(terms)), topn, terms)

    def similar_by_key(self, key: Key, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(self, word: Key, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(self, vector: np.ndarray, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        return self.most_similar([np.asarray(vector)], topn=topn, restrict_vocab=restrict_vocab)

    def nearest(
        self,
        queries: Iterable[Term] | np.ndarray,
        topn: int = 10,
        restrict_vocab: int | None = None,
        *,
        device: str = "cpu",
    ) -> list[Neighbours]:
        """What `most_similar` gives for each of many keys or vectors, from one pass over the matrix."""
        queries = several(queries, "queries")
        directions = unit(self._directions(queries, norm=False))
        own = np.array([self._row(query) if isinstance(query, KEY_TYPES) else -1 for query in queries])
        table, scale, bias = self.search_space(restrict_vocab)
        scores, found = top_k(directions, table, topn, scale=scale, bias=bias, exclude=own, device=device)
        kept = (found >= 0) & directions.any(axis=1, keepdims=True)
        pairs = list(zip(self.keys_at(found[kept]), scores[kept].tolist(), strict=True))
        counts = kept.sum(axis=1)
        return [pairs[end - count : end] for count, end in zip(counts.tolist(), counts.cumsum().tolist(), strict=True)]

    def similarity(self, w1: Key, w2: Key) -> np.float32:
        first, second = self.get_vector(w1), self.get_vector(w2)
        lengths = float(first.dot(first)) ** 0.5 * float(second.dot(second)) ** 0.5
        return first.dot(second) / np.float32(lengths or 1)

    def similarity_matrix(self, keys: Iterable[Term], others: Iterable[Term] | None = None) -> np.ndarray:
        """The cosine of each of `keys` (rows) with each of `others` (columns; `keys` again by default)."""
        first = unit(self._directions(several(keys, "keys"), norm=False))
        return first @ (first if others is None else unit(self._directions(several(others, "others"), norm=False))).T

    def get_mean_vector(
        self,
        keys: Sequence[Key | np.ndarray] | np.ndarray,
        weights: Sequence[float] | np.ndarray | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> np.ndarray:
        """The weighted mean of keys' vectors. Vectors given in place of keys are never pre-normalised."""
        keys = several(keys, "keys")
        if not keys:
            raise SettingError("cannot compute a mean with no input")
        if weights is not None and np.shape(weights) != (len(keys),):
            raise SettingError(f"{len(keys)} keys need as many weights, not an array of shape {np.shape(weights)}")
        places = [
            place for place, key in enumerate(keys) if isinstance(key, np.ndarray) or not ignore_missing or key in self
        ]
        terms = self._directions([keys[place] for place in places], pre_normalize)
        factors = np.ones(len(places), np.float32) if weights is None else np.asarray(weights, np.float32)[places]
        total = factors @ terms
        return unit(total) if post_normalize else total / (np.abs(factors).sum() or 1)

    def n_similarity(self, ws1: Sequence[Key], ws2: Sequence[Key]) -> np.float32:
        """The cosine between the means of two lists of keys. Unknown keys are left out."""
        first, second = (self.get_mean_vector(keys, pre_normalize=False, post_normalize=True) for keys in (ws1, ws2))
        return first.dot(second)

    def distance(self, w1: Key, w2: Key) -> np.float32:
        return 1 - self.similarity(w1, w2)

    def distances(self, word_or_vector: Term, other_words: Iterable[Key] | None = ()) -> np.ndarray:
        """One less the cosine with each of `other_words`, or with every key if there are none."""
        query = unit(self._direction(word_or_vector, norm=False))
        others = [] if other_words is None else several(other_words, "other_words")
        return 1 - (self.get_vectors(others, norm=True) @ query if others else self._cosines(query, slice(None)))

    @staticmethod
    def cosine_similarities(vector_1: np.ndarray, vectors_all: np.ndarray) -> np.ndarray:
        table = np.asarray(vectors_all)
        norms = row_norms(table)
        return products(unit(vector_1), table) / (norms + (norms == 0))

    def closer_than(self, key1: Key, key2: Key) -> list[Any]:
        """The keys that are closer to `key1` than `key2` is, in vocabulary order."""
        return self.keys_at(self._closer_rows(key1, key2))

    def rank(self, key1: Key, key2: Key) -> int:
        """The place of `key2` among the neighbours of `key1`, from 1."""
        return len(self._closer_rows(key1, key2)) + 1

    def most_similar_to_given(self, key1: Key, keys_list: Sequence[Key]) -> Any:
        keys = several(keys_list, "keys_list")
        if not keys:
            raise SettingError("cannot choose from an empty list of keys")
        candidates = self.get_vectors(keys, norm=True)
        return keys[np.where(candidates.any(axis=1), candidates @ self.get_vector(key1), -np.inf).argmax()]

    def relative_cosine_similarity(self, wa: Key, wb: Key, topn: int = 10) -> float:
        """Their cosine, divided by the sum of the cosines of the `topn` neighbours of `wa`."""
        total = sum(cosine for _, cosine in self.similar_by_key(wa, topn))
        if not total:
            raise DataError(f"{wa!r} has no neighbours to compare with")
        return float(self.similarity(wa, wb)) / total

    def rank_by_centrality(self, words: Iterable[Key], use_norm: bool = True) -> list[tuple[np.float32, Any]]:
        """(closeness to the mean, word), most central first. Words without a vector are left out, with a warning."""
        words = several(words, "words")
        used = list(filter(self.__contains__, words))
        vectors = self.get_vectors(used, use_norm)
        if np.count_nonzero(filled := np.vecdot(vectors, vectors)) < len(used):
            used, vectors = list(compress(used, filled)), vectors[filled != 0]
        if not used:
            raise DataError(f"none of the words {words[:10]} has a vector")
        if len(used) < len(words):
            kept = set(used)
            warnings.warn(f"left out, having no vector: {[word for word in words if word not in kept]}", stacklevel=2)
        scored = zip(vectors.dot(unit(np.add.reduce(vectors))), used, strict=True)
        return sorted(scored, key=lambda pair: (pair[0], str(pair[1])), reverse=True)

    def doesnt_match(self, words: Iterable[Key]) -> Any:
        """The word farthest from the mean of them all."""
        return self.rank_by_centrality(words)[-1][1]

    def _checked(self, vector: ArrayLike) -> np.ndarray:
        """A caller's own vector as float32."""
        vector = np.asarray(vector, np.float32)
        if vector.shape != (self.vector_size,):
            raise SettingError(f"expected a vector of {self.vector_size} values, not an array of shape {vector.shape}")
        if not np.isfinite(vector).all():
            raise SettingError("the vector holds NaN or an infinite value")
        return vector

    def _direction(self, term: Any, norm: bool = True) -> np.ndarray:
        """A key's vector, at unit length with `norm`, or a caller's vector as it is."""
        return self.get_vector(term, norm) if isinstance(term, KEY_TYPES) else self._checked(term)

    def _directions(self, terms: list[Any], norm: bool = True) -> np.ndarray:
        """The `_direction` of each."""
        if all(map(isinstance, terms, repeat(KEY_TYPES))):
            return self.get_vectors(terms, norm)
        return np.array([self._direction(term, norm) for term in terms])

    def _cosines(self, queries: np.ndarray, rows: slice) -> np.ndarray:
        cosines = products(queries, self._vectors[rows])
        cosines *= self.cosine_weights()[0][rows]
        return cosines

    def _leaders(self, query: np.ndarray, rows: slice, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The `k` of these rows that are nearest to a unit query, and their cosines."""
        span = range(len(self._vectors))[rows]
        size, most = len(span) * self.vector_size, len(span) * _MOST_CONTENDERS
        if size < _SKETCHED_SIZE or 4 * k > most:
            return self._best(self._cosines(query, rows), rows, k)
        self._scanned += size
        scale, sketch = self.cosine_weights()[0], self._sketch
        if sketch is None and self._scanned > max(_SKETCH_COST_IN_SCANS * self._vectors.size, _NUMBA_COST_IN_VALUES):
            from isogloss.vectors.sketch import Sketch

            sketch = self._sketch = Sketch(self._vectors, scale)
        if sketch is None or len(found := sketch.contenders(query, span, k)) > most:
            found = np.sort(self._best(self._cosines(query, rows), rows, k)[0])
        # Scored row by row, however they were found, so that the sketch changes no digit of an answer.
        cosines = np.vecdot(self.vectors_at(found), query) * scale[found]
        best = (-cosines).argsort(kind="stable")[:k]
        return found[best], cosines[best]

    def _best(self, scores: np.ndarray, rows: slice, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The `k` of these rows that score highest, zero vectors aside, and their scores."""
        if (bias := self.cosine_weights()[1]) is not None:
            scores += bias[rows]
        best = best_of(scores, k)
        return best + rows.indices(len(self._vectors))[0] if rows.start else best, scores[best]

    def _named(self, rows: np.ndarray, scores: np.ndarray, topn: int, terms: Sequence[Any]) -> Neighbours:
        """The first `topn` keys with their scores, but for those among `terms`."""
        ranked = dict(zip(rows.tolist(), scores.tolist(), strict=True))
        for term in terms:
            if isinstance(term, KEY_TYPES):
                ranked.pop(self._row(term), None)
        return list(zip(self._vocabulary.at(list(ranked)[:topn]), ranked.values(), strict=False))

    def _closer_rows(self, key1: Key, key2: Key) -> np.ndarray:
        distances, row = self.distances(key1), self._row(key2)
        closer = (distances < (distances[row] if row >= 0 else self.distance(key1, key2))) & (self.norms > 0)
        rows = np.flatnonzero(closer)
        return rows[rows != self._row(key1)]


def _terms(terms: Any) -> list[Any]:
    if terms is None:
        return []
    one_vector = isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind not in "OUT"
    return [terms] if one_vector or isinstance(terms, KEY_TYPES) else list(terms)


def _weighted(terms: Any, sign: float) -> list[Any]:
    """(term, weight) pairs. A stated weight replaces the sign, even among the negative terms, as in gensim."""
    return [term if isinstance(term, (tuple, list)) and len(term) == 2 else (term, sign) for term in _terms(terms)]
