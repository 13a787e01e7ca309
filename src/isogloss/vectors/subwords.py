"""Character n-grams by fastText's rules, which give a vector to a word that training never saw."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from isogloss.errors import DataError
from isogloss.formats.keys import MAX_NGRAM_LENGTH, encode_key, encode_keys
from isogloss.formats.native import Bundle

END_OF_SENTENCE = "</s>"
_FNV_START, _FNV_PRIME = 2166136261, np.uint32(16777619)
_WORD_NGRAM_PRIME = np.uint64(116049371)
_WORDS_AT_A_TIME = 8192
_CALLS_THAT_REPAY_NUMBA = 2000  # for a few words, NumPy spends all its time on being called
_GATHERED = 1 << 18  # values of the table copied at a time


class Subwords:
    """The n-gram rows of a model. `table` has `bucket` rows, unless the model was pruned.

    Then `remap` is an (n, 2) array of each surviving bucket and its row in `table`, in any order.
    """

    def __init__(self, table: np.ndarray, min_n: int, max_n: int, bucket: int, remap: np.ndarray | None = None) -> None:
        self.table = table
        self.min_n, self.max_n, self.bucket = int(min_n), int(max_n), int(bucket)
        if not (0 <= self.max_n <= MAX_NGRAM_LENGTH and 0 <= self.bucket < 1 << 31):
            raise DataError(f"max_n may be up to {MAX_NGRAM_LENGTH} and bucket below 2**31, not {max_n} and {bucket}")
        self.remap, self._calls = None, 0
        if remap is not None:
            pairs = np.asarray(remap, np.int32).reshape(-1, 2)
            self.remap = np.asfortranarray(pairs[np.argsort(pairs[:, 0])])
            if np.any((pairs[:, 1] < 0) | (pairs[:, 1] >= len(table))):
                raise DataError(f"a pruned n-gram points outside the subword table of {len(table):,} rows")
        elif len(table) != bucket:
            raise DataError(f"the subword table has {len(table):,} rows, but bucket is {bucket:,}")

    @property
    def has_character_ngrams(self) -> bool:
        """False for a supervised model whose buckets hold word n-grams only."""
        return len(self.table) > 0 and self.max_n >= max(self.min_n, 1)

    def rows(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Word i's n-grams are the table's rows `rows[offsets[i]:offsets[i + 1]]`, in fastText's order.

        Returns int64 offsets and int32 rows. The table itself is not read.
        """
        counts, rows = [np.zeros(1, np.int64)], [np.empty(0, np.int32)]
        for start in range(0, len(words), _WORDS_AT_A_TIME):
            batch = words[start : start + _WORDS_AT_A_TIME]
            owners, hashes = _ngram_hashes(batch, self.min_n, self.max_n if self.bucket else 0)
            found = self._rows_of(hashes)
            kept = (found >= 0) & np.array([word != END_OF_SENTENCE for word in batch])[owners]
            counts.append(np.bincount(owners[kept], minlength=len(batch)))
            rows.append(found[kept])
        return np.cumsum(np.concatenate(counts)), np.concatenate(rows)

    def compose(self, words: Sequence[str], own: np.ndarray | None = None) -> np.ndarray:
        """The float32 mean of each word's n-gram rows; zeros if it has none.

        With `own`, a row per word, that row joins the mean: this is the final vector of a word in the vocabulary.
        """
        result = np.zeros((len(words), self.table.shape[1]), np.float32)
        if own is None and (kernel := self._kernel()):
            try:
                for place, word in enumerate(words):
                    if word != END_OF_SENTENCE:
                        kernel(encode_key(f"<{word}>"), self.table, self.min_n, self.max_n, result[place])
                return result
            except UnicodeEncodeError:
                pass  # it is explained below
        for start in range(0, len(words), _WORDS_AT_A_TIME):
            batch = slice(start, start + _WORDS_AT_A_TIME)
            offsets, rows = self.rows(words[batch])
            sums, counts = sum_rows(self.table, offsets, rows), np.diff(offsets).astype(np.float32)[:, None]
            if own is not None:
                sums += own[batch]
                counts += 1
            np.divide(sums, np.maximum(counts, 1), out=result[batch])
        return result

    def _kernel(self) -> Callable[..., None] | None:
        """The compiled form of `compose`, once that has been called often enough, and if it can read the table."""
        self._calls += 1
        wanted = self._calls > _CALLS_THAT_REPAY_NUMBA and self.remap is None and self.table.dtype == np.float32
        return _compiled() if wanted and self.has_character_ngrams else None

    def word_ngram_rows(self, words: Sequence[str], longest: int) -> np.ndarray:
        """The rows of a sentence's runs of 2 to `longest` words, which supervised models keep in the same table."""
        if not self.bucket or longest < 2:
            return np.empty(0, np.int32)
        data, lengths = _joined(words)
        ends = np.cumsum(lengths)
        hashes = np.full(len(words), _FNV_START, np.uint32)
        _extend_hashes(hashes, data, ends - lengths, ends)
        single = running = hashes.view(np.int32).astype(np.uint64)  # fastText sign-extends here too
        runs = [single[:0]]
        for extra in range(1, min(longest, len(words))):
            running = running[:-1] * _WORD_NGRAM_PRIME + single[extra:]
            runs.append(running)
        rows = self._rows_of(np.concatenate(runs))
        return rows[rows >= 0]

    def _rows_of(self, hashes: np.ndarray) -> np.ndarray:
        """Each hash's row in the table, or -1 if it was pruned."""
        buckets = (hashes % max(self.bucket, 1)).astype(np.int32)
        if self.remap is None:
            return buckets
        if not len(self.remap):
            return np.full_like(buckets, -1)
        nearest = self.remap[np.searchsorted(self.remap[:-1, 0], buckets)]
        return np.where(nearest[:, 0] == buckets, nearest[:, 1], -1)

    def to_bundle(self) -> Bundle:
        tensors = {"table": self.table} | ({} if self.remap is None else {"remap": self.remap})
        return Bundle(tensors, {"min_n": self.min_n, "max_n": self.max_n, "bucket": self.bucket})

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "Subwords":
        min_n, max_n, bucket = (bundle.settings[name] for name in ("min_n", "max_n", "bucket"))
        return cls(bundle.tensors["table"], min_n, max_n, bucket, bundle.tensors.get("remap"))


@cache
def _compiled() -> Callable[..., None]:
    from isogloss.vectors.kernels import mean_of_ngrams

    return mean_of_ngrams


def sum_rows(table: np.ndarray, offsets: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each i, the float32 sum of the table's `rows[offsets[i]:offsets[i + 1]]`, whatever the other groups are."""
    counts = np.diff(offsets)
    sums = np.zeros((len(counts), table.shape[1]), np.float32)
    most = max(1, _GATHERED // max(1, table.shape[1]))
    # Taken as one item each, rows are copied a third faster.
    table = table if table.strides[1] == table.itemsize else np.ascontiguousarray(table)
    whole_rows = table.view(f"V{table.shape[1] * table.itemsize}")[:, 0]
    # Groups of one length make a rectangular gather, which NumPy sums far faster than `reduceat` does.
    order = np.argsort(counts, kind="stable")
    for alike in np.split(order, np.flatnonzero(np.diff(counts[order])) + 1) if len(order) else ():
        length = int(counts[alike[0]])
        for start in range(0, length, most):
            steps = np.arange(start, min(start + most, length))
            at_a_time = most // len(steps)
            for first in range(0, len(alike), at_a_time):
                groups = alike[first : first + at_a_time]
                # With the steps first, the sum runs over long stretches of memory.
                gathered = whole_rows[rows[offsets[groups] + steps[:, None]]].view(table.dtype)
                part = gathered.reshape(len(steps), len(groups), -1).sum(axis=0, dtype=np.float32)
                sums[groups] = sums[groups] + part if start else part
    return sums


def _joined(words: Sequence[str], before: bytes = b"", after: bytes = b"") -> tuple[np.ndarray, np.ndarray]:
    """The words' bytes end to end, each between `before` and `after`, and how many each takes."""
    encoded = encode_keys(words)
    lengths = np.fromiter(map(len, encoded), np.int64, len(encoded)) + len(before + after)
    return np.frombuffer(before + (after + before).join(encoded) + after, np.int8), lengths


def _extend_hashes(hashes: np.ndarray, data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> None:
    """Feed `data[starts[i]:ends[i]]` to FNV-1a hash i. Bytes are sign-extended: a slip that every model depends on."""
    active, step = np.flatnonzero(starts < ends), 0
    while len(active):
        places = starts[active] + step
        hashes[active] = (hashes[active] ^ data[places].astype(np.uint32)) * _FNV_PRIME
        active, step = active[places + 1 < ends[active]], step + 1


def _ngram_hashes(words: Sequence[str], min_n: int, max_n: int) -> tuple[np.ndarray, np.ndarray]:
    """Every n-gram's word and hash, ordered by word, start and length. All starts grow by a character at a time."""
    data, lengths = _joined(words, b"<", b">")
    bounds = np.append(np.flatnonzero(data >= -64), len(data))  # -128 to -65 continue a UTF-8 character
    word_ends = np.searchsorted(bounds, np.cumsum(lengths))
    characters = np.diff(word_ends, prepend=0)
    owners = np.repeat(np.arange(len(words)), characters)
    starts = np.arange(len(owners))
    room = word_ends[owners] - starts

    sizes = range(max(min_n, 1), min(max_n, int(characters.max())) + 1)
    hashes = np.empty((len(starts), len(sizes)), np.uint32)
    running = np.full(len(starts), _FNV_START, np.uint32)
    for size in range(1, sizes.stop if sizes else 0):
        _extend_hashes(running, data, bounds[size - 1 : -1], bounds[size:])
        if size in sizes:
            hashes[:, size - sizes.start] = running
    fits = room[:, None] >= np.array(sizes, int)
    if 1 in sizes:  # the brackets alone do not count
        fits[word_ends - 1, 0] = fits[word_ends - characters, 0] = False
    return np.repeat(owners, fits.sum(axis=1)), hashes[fits]
