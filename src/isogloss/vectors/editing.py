"""Adding, replacing and selecting vectors, and keys' attributes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from isogloss.errors import DataError, IsoglossError, SettingError
from isogloss.formats.keys import Key
from isogloss.vectors.store import KEY_TYPES, VectorStore, several


class MissingAttributeError(IsoglossError, KeyError):
    """No key has an attribute of that name."""


class Editing(VectorStore):
    """The part of `KeyedVectors` that changes it. No change leaves stale norms."""

    def vectors_for_all(self, keys: Iterable[Key], allow_inference: bool = True, copy_vecattrs: bool = False) -> Self:
        """New vectors for just those of `keys` that have one, in their order, without subwords."""
        known = self if allow_inference else self.key_to_index
        kept = [key for key in dict.fromkeys(several(keys, "keys")) if key in known]
        subset = self.from_arrays(kept, self.get_vectors(kept).astype(self.dtype, copy=False), splitter=self.splitter)
        if copy_vecattrs:
            rows = np.array([self._row(key) for key in kept], int)
            subset.expandos = {name: _grown(values, len(self) + 1)[rows] for name, values in self.expandos.items()}
        return subset

    def selected(self, rows: int | np.ndarray | None) -> Self:
        """These rows, or so many first ones, which share the matrix. Subwords and attributes come along."""
        chosen = rows if isinstance(rows, np.ndarray) else slice(rows)
        keys = self.keys_at(rows) if isinstance(rows, np.ndarray) else self._vocabulary.first(rows)
        some = self.from_arrays(
            keys, self._vectors[chosen], subwords=self.subwords, splitter=self.splitter, word_ngrams=self.word_ngrams
        )
        some.expandos = {name: values[chosen].copy() for name, values in self.expandos.items()}
        some._saved_norms = None if self._saved_norms is None else self._saved_norms[chosen]
        self._release()
        return some

    def __setitem__(self, keys: Key | Sequence[Key], weights: ArrayLike) -> None:
        self.add_vectors(keys, weights, replace=True)

    def add_vector(self, key: Key, vector: ArrayLike) -> int:
        """Put a new key in the next free row, or in a new one, and return the row. A known key keeps its vector."""
        if key not in self.key_to_index and self._next_free < len(self) and self.index_to_key[self._next_free] is None:
            self._vectors[self._next_free] = self.storable([key], np.reshape(vector, (1, -1)), self.dtype)[0]
            self.index_to_key[self._next_free], self.key_to_index[key] = key, self._next_free
            self._next_free += 1
            self.forget_norms()
        else:
            self.add_vectors(key, vector)
        return self.key_to_index[key]

    def add_vectors(
        self,
        keys: Key | Sequence[Key],
        weights: ArrayLike,
        extras: Mapping[str, ArrayLike] | None = None,
        replace: bool = False,
    ) -> None:
        """Append new keys; known ones change only with `replace`. `extras` holds attributes, a value per key."""
        if isinstance(keys, KEY_TYPES):
            keys, weights = [keys], np.reshape(weights, (1, -1))
        keys = several(keys, "keys")
        weights = self.storable(keys, weights, self.dtype)
        attributes = {name: np.asarray(values) for name, values in (extras or {}).items()}
        for name, values in attributes.items():
            if values.shape != (len(keys),):
                raise SettingError(f"{len(keys)} keys need as many values of {name!r}, not shape {values.shape}")
        chosen: dict[Key, int] = {}
        for place, key in enumerate(keys):
            if replace or (key not in self.key_to_index and key not in chosen):
                chosen[key] = place
        self._vocabulary.extend([key for key in chosen if key not in self.key_to_index])
        rows, places = [self.key_to_index[key] for key in chosen], list(chosen.values())
        self._make_room()
        self._vectors[rows] = weights[places]
        self.expandos = {name: _grown(values, len(self)) for name, values in self.expandos.items()}
        for name, values in attributes.items():
            self._attribute(name, values)[rows] = values[places]

    def _make_room(self) -> None:
        """Give every key a row. Some are kept spare, or adding keys one by one would copy the matrix each time."""
        self.forget_norms()
        if len(self._vectors) < len(self):
            if len(self._room) < len(self) or self._vectors.base is not self._room:
                self._room = _grown(self._vectors, len(self) + len(self._vectors) // 8)
            self._vectors = self._room[: len(self)]

    def storable(self, keys: Sequence[Key], weights: ArrayLike, dtype: DTypeLike) -> np.ndarray:
        """`weights` as a finite matrix of `dtype`, with a row for each key."""
        with np.errstate(over="ignore"):
            matrix = np.asarray(weights, dtype)
        wanted = (len(keys), self.vector_size)
        if matrix.shape != wanted and (keys or matrix.size):
            raise SettingError(f"expected vectors of shape {wanted}, one for each key, not {matrix.shape}")
        matrix = matrix.reshape(wanted)
        if not (finite := np.isfinite(matrix).all(axis=1)).all():
            raise DataError(f"the vector of {keys[finite.argmin()]!r} is not finite as {matrix.dtype}")
        return matrix

    def get_vecattr(self, key: Key, attr: str) -> Any:
        """An attribute of a key, such as its "count"."""
        if attr not in self.expandos:
            hint = "; word2vec and GloVe files hold no counts, so pass fvocab= to load_word2vec_format"
            raise MissingAttributeError(f"these vectors have no attribute {attr!r}{hint * (attr == 'count')}")
        return self.expandos[attr][self.get_index(key)]

    def set_vecattr(self, key: Key, attr: str, val: Any) -> None:
        row = self.get_index(key)
        self._attribute(attr, np.asarray(val) if np.isscalar(val) else np.empty(0, object))[row] = val

    def _attribute(self, name: str, values: np.ndarray) -> np.ndarray:
        """The column of an attribute, made or widened so that it can hold `values`."""
        dtype = values.dtype if values.dtype.kind in "biuf" else np.dtype(object)
        column = self.expandos[name] if name in self.expandos else np.zeros(len(self), dtype)
        self.expandos[name] = column.astype(np.result_type(column, dtype), copy=False)
        return self.expandos[name]

    def sort_by_descending_frequency(self) -> None:
        """Put the most frequent keys first; of equal counts the later key comes first, as in gensim."""
        if self.counts is None:
            raise DataError("these vectors have no counts to sort by; most files are in order of frequency already")
        order = np.argsort(self.counts, kind="stable")[::-1]
        self.index_to_key = self.keys_at(order)
        self.vectors = self._vectors[order]
        self.expandos = {name: values[order] for name, values in self.expandos.items()}


def _grown(array: np.ndarray, length: int) -> np.ndarray:
    if len(array) >= length:
        return array
    grown = np.zeros((length, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown
