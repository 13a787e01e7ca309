"""Keys, their vectors and their attributes: holding them and looking them up."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Self
from unicodedata import normalize

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from isogloss.errors import DataError, SettingError, UnknownWordError
from isogloss.formats.keys import Key
from isogloss.text.splitter import Splitter
from isogloss.vectors.search import row_norms, unit, widened
from isogloss.vectors.subwords import Subwords
from isogloss.vectors.vocabulary import Vocabulary

if TYPE_CHECKING:
    from isogloss.vectors.sketch import Sketch

KEY_TYPES = (str, int, np.integer)
_FLOAT32 = np.dtype(np.float32)


class VectorStore:
    """The part of `KeyedVectors` that holds the data."""

    _norms: np.ndarray | None
    _saved_norms: np.ndarray | None  # those of a native file, which spare the first query a pass over the matrix
    _weights: tuple[np.ndarray, np.ndarray | None] | None
    _sketch: "Sketch | None"
    _scanned: int  # values read by single queries, since the matrix last may have changed

    def __init__(self, vector_size: int, count: int = 0, dtype: DTypeLike = np.float32) -> None:
        self._vocabulary = Vocabulary([None] * count)
        self._next_free = 0
        self.vectors = np.zeros((count, vector_size), dtype)
        self.expandos: dict[str, np.ndarray] = {}
        self.subwords: Subwords | None = None
        self.word_ngrams: int | None = None
        self.splitter = Splitter()

    @classmethod
    def from_arrays(
        cls,
        keys: Iterable[Key],
        vectors: np.ndarray,
        *,
        counts: ArrayLike | None = None,
        subwords: Subwords | None = None,
        splitter: Splitter | None = None,
        word_ngrams: int | None = None,
    ) -> Self:
        """Wrap each key's final vector. A float32 or float16 matrix is not copied.

        `word_ngrams` marks a supervised fastText model, and is its `wordNgrams` setting.
        """
        vectors = np.asarray(vectors)
        self = cls(0)
        if not isinstance(keys, Vocabulary):
            keys = Vocabulary(keys.tolist() if isinstance(keys, np.ndarray) else list(keys))
        if vectors.ndim != 2 or len(vectors) != len(keys):
            raise DataError(f"{len(keys):,} keys need a matrix of as many rows, not one of shape {vectors.shape}")
        if subwords is not None and subwords.table.shape[1:] != vectors.shape[1:]:
            raise DataError(f"vectors of shape {vectors.shape} do not fit subwords of shape {subwords.table.shape}")
        self._vocabulary, self._next_free = keys, len(keys)
        self.vectors = vectors if vectors.dtype == np.float16 else vectors.astype(np.float32, copy=False)
        self.counts = counts
        self.subwords, self.splitter, self.word_ngrams = subwords, splitter or Splitter(), word_ngrams
        return self

    @property
    def vectors(self) -> np.ndarray:
        """The matrix. After writing into it, call `forget_norms`."""
        self._release()
        return self._vectors

    @vectors.setter
    def vectors(self, matrix: np.ndarray) -> None:
        self._vectors = self._room = matrix
        self.forget_norms()

    def _release(self) -> None:
        """Whoever gets the matrix may change it, and would not know of these short cuts."""
        self._saved_norms, self._sketch, self._scanned = None, None, 0

    @property
    def vector_size(self) -> int:
        return self._vectors.shape[1]

    @property
    def dtype(self) -> np.dtype:
        """The precision of storage. Queries are always computed in float32."""
        return self._vectors.dtype

    @property
    def index_to_key(self) -> list[Any]:
        return self._vocabulary.keys

    @index_to_key.setter
    def index_to_key(self, keys: Iterable[Key]) -> None:
        old, self._vocabulary = self._vocabulary, Vocabulary(list(keys))
        # Scripts cut a vocabulary down by assigning fewer keys and rows, and forget the counts.
        stale = {name: values for name, values in self.expandos.items() if len(self) < len(values) == len(old)}
        if stale:
            find = Vocabulary(old.keys).find  # `key_to_index` may have been replaced already
            if -1 not in (rows := list(map(find, self.index_to_key))):
                self.expandos |= {name: values[rows] for name, values in stale.items()}

    @property
    def key_to_index(self) -> dict[Any, int]:
        return self._vocabulary.index

    @key_to_index.setter
    def key_to_index(self, index: dict[Any, int]) -> None:
        self._vocabulary = Vocabulary(self._vocabulary.keys)
        self._vocabulary.index = index

    @property
    def counts(self) -> np.ndarray | None:
        """How often each key stood in the corpus, where that is known."""
        return self.expandos.get("count")

    @counts.setter
    def counts(self, counts: ArrayLike | None) -> None:
        if counts is None:
            self.expandos.pop("count", None)
        elif np.shape(counts) != (len(self),):
            raise DataError(f"{len(self):,} keys need as many counts, not an array of shape {np.shape(counts)}")
        else:
            self.expandos["count"] = np.asarray(counts, np.int64)

    @property
    def infers_unseen_words(self) -> bool:
        return self.subwords is not None and self.subwords.has_character_ngrams

    def check_lengths(self) -> None:
        """Raise unless every key has one row and one of each attribute, which assigning to them can undo."""
        for name, values in {"vectors": self._vectors, **self.expandos}.items():
            if len(values) != len(self):
                raise DataError(
                    f"there are {len(self):,} keys, but {len(values):,} rows of {name!r}: "
                    "add keys with add_vectors, and select them with vectors_for_all"
                )

    def __len__(self) -> int:
        return len(self._vocabulary)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.index_to_key)

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    # Norms

    @property
    def norms(self) -> np.ndarray:
        """Each row's length."""
        if self._norms is None:
            self._norms = row_norms(self._vectors) if self._saved_norms is None else self._saved_norms
        return self._norms

    @norms.setter
    def norms(self, norms: np.ndarray | None) -> None:
        self.forget_norms()
        self._norms = norms

    def forget_norms(self) -> None:
        """Say that the matrix has changed. This costs nothing until the next query."""
        self._norms = self._weights = None
        self._release()

    def fill_norms(self, force: bool = False) -> None:
        if force:
            self.forget_norms()
        self.cosine_weights()

    def cosine_weights(self) -> tuple[np.ndarray, np.ndarray | None]:
        """The `scale` and `bias` with which `top_k` ranks these rows by cosine, and leaves zero rows out."""
        if self._weights is None:
            usable = self.norms > 0
            scale = np.divide(1, self.norms, out=np.zeros(len(usable), np.float32), where=usable)
            self._weights = scale, None if usable.all() else np.where(usable, np.float32(0), np.float32(-np.inf))
        return self._weights

    def search_space(self, restrict_vocab: int | None = None) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """The first rows of the matrix, for reading only, with their `cosine_weights`."""
        rows = first_rows(restrict_vocab)
        scale, bias = self.cosine_weights()
        return self._vectors[rows], scale[rows], None if bias is None else bias[rows]

    def get_normed_vectors(self) -> np.ndarray:
        """A float32 copy of the matrix with rows of unit length. Zero rows stay zero."""
        return self._vectors * self.cosine_weights()[0][:, None]

    def unit_normalize_all(self) -> None:
        """Scale every row to unit length, in place."""
        self.forget_norms()
        self.vectors *= self.cosine_weights()[0][:, None]

    def init_sims(self, replace: bool = False) -> None:
        """gensim's older name for `fill_norms` and, with `replace`, for `unit_normalize_all`."""
        if replace:
            self.unit_normalize_all()
        self.fill_norms()

    # Looking up

    def _row(self, key: Any) -> int:
        """The key's row, or -1. An integer that is not a key stands for the row of that number."""
        if (row := self._vocabulary.known.get(key)) is not None:
            return row
        row = self._vocabulary.find(key)
        if row < 0 and isinstance(key, int | np.integer) and 0 <= key < len(self):
            return int(key)
        return row

    def get_index(self, key: Key, default: int | None = None) -> int:
        row = self._row(key)
        if row >= 0:
            return row
        if default is None:
            raise UnknownWordError(key, self._vocabulary)
        return default

    def has_index_for(self, key: Key) -> bool:
        return self._row(key) >= 0

    def resolve(self, typed: Key) -> Any:
        """The key that a typed word stands for, or None: "King" finds "king", and "New York" finds "new_york"."""
        return next((key for key in _spellings(typed) if self._vocabulary.find(key) >= 0), None)

    def keys_at(self, rows: Iterable[int]) -> list[Any]:
        """The keys of these rows, without unpacking all the keys of a file."""
        return self._vocabulary.at(rows.tolist() if isinstance(rows, np.ndarray) else list(rows))

    def __contains__(self, key: object) -> bool:
        """Whether `self[key]` works. With subwords it does for every string."""
        if key in self._vocabulary.known:
            return True
        return self._row(key) >= 0 or (self.infers_unseen_words and isinstance(key, str))

    def __getitem__(self, key_or_keys: Key | Iterable[Key]) -> np.ndarray:
        # Scripts call this once for each token, so a known word takes no detour.
        if type(key_or_keys) is str and (row := self._vocabulary.known.get(key_or_keys)) is not None:
            vector = self._vectors[row]
            if vector.dtype is _FLOAT32:
                vector.setflags(False)  # read-only; naming the argument is slower
                return vector
        if isinstance(key_or_keys, KEY_TYPES):
            return self.get_vector(key_or_keys)
        return self.get_vectors(key_or_keys)

    def get_vector(self, key: Key | np.integer, norm: bool = False) -> np.ndarray:
        """A key's float32 vector, read-only."""
        row = self._row(key)
        vector = self._vectors[row] if row >= 0 else self._infer([key])[0]
        vector = unit(vector) if norm else np.asarray(vector, np.float32)
        vector.setflags(write=False)
        return vector

    def word_vec(self, key: Key, norm: bool = False) -> np.ndarray:
        """gensim's older name for `get_vector`."""
        return self.get_vector(key, norm)

    def get_vectors(self, keys: Iterable[Key], norm: bool = False) -> np.ndarray:
        """A new float32 matrix with a row for each key."""
        keys = list(keys)
        rows: list[Any] = list(map(self._vocabulary.known.get, keys))
        unseen = [place for place, row in enumerate(rows) if row is None] if None in rows else []
        for place in unseen:
            rows[place] = self._row(keys[place])
        if unseen := [place for place in unseen if rows[place] < 0]:
            vectors = inferred = self._infer([keys[place] for place in unseen])
            if len(unseen) < len(keys):
                vectors = self.vectors_at(rows)
                vectors[unseen] = inferred
        else:
            vectors = self.vectors_at(rows)
        return unit(vectors) if norm else vectors

    def vectors_at(self, rows: list[int] | np.ndarray) -> np.ndarray:
        """A float32 copy of these rows."""
        matrix = self._vectors
        # `take` is faster, but first copies the whole of a matrix that is not in one aligned piece.
        taken = matrix.take(rows, 0) if matrix.flags.c_contiguous and matrix.flags.aligned else matrix[rows]
        if taken.dtype == np.float16 and (taken.view(np.uint16) & 0x7FFF).max(initial=0) >= 0x7C00:
            return taken.astype(np.float32)  # `widened` would make a number of NaN or infinity
        return widened(taken)

    def _infer(self, unseen: list[Any]) -> np.ndarray:
        infers = self.infers_unseen_words
        for key in unseen:
            if not (infers and isinstance(key, str)):
                raise UnknownWordError(key, self._vocabulary)
        assert self.subwords is not None
        return self.subwords.compose(unseen)


def several(items: Iterable[Any], name: str) -> list[Any]:
    """`items` as a list. One string is refused, since it would be taken letter by letter."""
    if isinstance(items, str):
        raise SettingError(f"{name} must be a list, not the string {items[:40]!r}: split it, or put it in brackets")
    return items.tolist() if isinstance(items, np.ndarray) and items.ndim == 1 else list(items)


def first_rows(restrict_vocab: int | None) -> slice:
    if restrict_vocab is not None and restrict_vocab < 0:
        raise SettingError(f"restrict_vocab is a number of words, so it cannot be {restrict_vocab}")
    return slice(restrict_vocab or None)


def _spellings(typed: Key) -> Iterator[Key]:
    """The keys that a typed word may stand for, the most literal first."""
    yield typed
    if not isinstance(typed, str):
        return
    word = normalize("NFC", "_".join(typed.split()))
    yield from (word, word.lower())
    if not word.isascii():
        from isogloss.text.tokenizer import fold

        yield fold(word)
    yield from (word.capitalize(), word.title(), word.upper())
    if word.isdecimal() and len(word) < 20 and str(int(word)) == word:
        yield int(word)
