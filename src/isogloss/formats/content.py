"""What every vector file holds, its limits, and the checks that the formats share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from isogloss.errors import DataError, FormatError
from isogloss.formats.blocks import in_parallel, row_blocks
from isogloss.formats.keys import Key, encode_keys

MAX_DIMENSION = 65_536
MAX_KEY_BYTES = 1 << 20
_SEARCHED_BYTES = 1 << 25  # by one thread at a time


class Ngrams(NamedTuple):
    """fastText's n-gram rows. `remap` is a pruned model's pairs of bucket and row."""

    table: np.ndarray
    min_n: int
    max_n: int
    bucket: int
    remap: np.ndarray | None = None


class Content(NamedTuple):
    """Keys and their rows. Beside `ngrams`, a row is a word's own, still to be averaged with those of its n-grams.

    `word_ngrams` is set for a supervised fastText model.
    """

    keys: Sequence[Key]
    vectors: np.ndarray
    counts: np.ndarray | None = None
    ngrams: Ngrams | None = None
    word_ngrams: int | None = None


class Rows:
    """Collects a file's rows in one matrix, which grows with what was read and not with what a header claims."""

    def __init__(self, dimension: int, expected: int = 0) -> None:
        self.keys: list[str] = []
        self._matrix = np.empty((expected, dimension), np.float32)

    def __len__(self) -> int:
        return len(self.keys)

    def add(self, keys: list[str], vectors: np.ndarray) -> None:
        start, stop = len(self), len(self) + len(keys)
        if stop > len(self._matrix):
            self._resize(stop + stop // 8)
        self._matrix[start:stop] = vectors
        self.keys += keys

    def finish(self) -> Content:
        self._resize(len(self))
        return Content(self.keys, self._matrix)

    def _resize(self, rows: int) -> None:
        # In place, so that a large matrix is never held twice. No view of it has been handed out.
        self._matrix.resize((rows, self._matrix.shape[1]), refcheck=False)


def shown(key: Key) -> str:
    """A key for a message: quoted, and short."""
    return repr(key[:60] + "…" if isinstance(key, str) and len(key) > 60 else key)


def check_dimension(name: str, dimension: int) -> None:
    if not 1 <= dimension <= MAX_DIMENSION:
        raise FormatError(f"{name} has {dimension:,} dimensions; isogloss reads from 1 to {MAX_DIMENSION:,}")


def key_too_long(name: str) -> FormatError:
    return FormatError(f"{name} has a key of more than {MAX_KEY_BYTES:,} bytes, the limit; it is probably damaged")


def wrong_count(name: str, claimed: int, found: int) -> FormatError:
    advice = "it is probably cut short: download it again" if found < claimed else "correct its first line"
    return FormatError(f"{name}: the header gives {claimed:,} rows, but the file holds {found:,}; {advice}")


def first_non_finite(vectors: np.ndarray) -> int | None:
    """The first row that holds NaN or an infinity."""

    def search(part: slice) -> int | None:
        for block in row_blocks(rows := vectors[part]):
            if not (finite := np.isfinite(rows[block])).all():
                return part.start + block.start + int(finite.all(axis=1).argmin())
        return None

    return next((row for row in in_parallel(search, row_blocks(vectors, _SEARCHED_BYTES)) if row is not None), None)


def check_finite(name: str, keys: Sequence[Key], vectors: np.ndarray) -> None:
    if (row := first_non_finite(vectors)) is not None:
        raise FormatError(f"{name}: the vector of {shown(keys[row])} holds NaN or an infinite value")


def writable_keys(keys: Sequence[Key], forbidden: bytes, format: str) -> list[bytes]:
    """The keys as bytes, integers as their digits, if `format` can hold them all."""
    encoded = encode_keys(keys)
    joined = b"".join(encoded)
    for byte in forbidden:
        if byte in joined:
            key = next(key for key, data in zip(keys, encoded, strict=True) if byte in data)
            raise DataError(
                f"the {format} format cannot hold the key {shown(key)}, because of its {chr(byte)!r}: "
                "rename the key, or save as .safetensors"
            )
    if max(map(len, encoded), default=0) > MAX_KEY_BYTES:
        raise DataError(f"the {format} format is limited to keys of {MAX_KEY_BYTES:,} bytes: save as .safetensors")
    if set(map(type, keys)) != {str} and len(set(encoded)) < len(set(keys)):
        raise DataError(f"the {format} format cannot tell a key such as 7 from '7': save as .safetensors")
    return encoded
