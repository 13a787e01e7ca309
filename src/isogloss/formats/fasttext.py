"""fastText's `.bin` and `.ftz` models.

In order, little-endian and unpadded: magic and version; the settings; the dictionary, words before labels; a pruned
model's pairs of bucket and row; a flag and the input matrix, words before n-grams; a flag and the output matrix.
Files from before 2017 lack the magic, the version, the pairs and the flags.
"""

import mmap
import re
import struct
from collections.abc import Iterable
from typing import BinaryIO, NamedTuple

import numpy as np

from isogloss.errors import FormatError
from isogloss.formats.blocks import row_blocks, stacked
from isogloss.formats.content import (
    MAX_DIMENSION,
    MAX_KEY_BYTES,
    Content,
    Ngrams,
    check_dimension,
    check_finite,
    writable_keys,
)
from isogloss.formats.keys import MAX_NGRAM_LENGTH, decode_key
from isogloss.formats.source import Source

MAP_BYTES = 1 << 26  # smaller files are copied, and so may be overwritten while their vectors are in use

_MAGIC = (793712314).to_bytes(4, "little")
_VERSION = 12
_SETTINGS = "<12id"
_ENTRY = np.dtype([("count", "<i8"), ("is_label", "i1")])
_SUPERVISED = 3
_CENTROIDS = 256


class _Settings(NamedTuple):
    """The defaults are fastText's for skip-gram. Only dim, bucket, minn and maxn bear on the vectors."""

    dim: int
    ws: int = 5
    epoch: int = 5
    min_count: int = 1
    neg: int = 5
    word_ngrams: int = 1
    loss: int = 2
    model: int = 2
    bucket: int = 0
    minn: int = 0
    maxn: int = 0
    lr_update_rate: int = 100
    t: float = 1e-4


class _Cursor:
    """Steps through the file, checking every size against what is left before anything is allocated."""

    def __init__(self, name: str, data: bytes | mmap.mmap) -> None:
        self.name, self.data, self.position = name, data, 0

    def fields(self, layout: str) -> tuple:
        return struct.unpack_from(layout, self.data, self._advance(struct.calcsize(layout)))

    def array(self, dtype: str, *shape: int) -> np.ndarray:
        self.expect(min(shape) >= 0, "it gives a negative size")
        size = np.dtype(dtype).itemsize * int(np.prod(shape, dtype=object))
        return np.ndarray(shape, dtype, self.data, self._advance(size))

    def expect(self, holds: object, otherwise: str) -> None:
        if not holds:
            raise FormatError(f"{self.name} is a fastText model that is cut short or damaged: {otherwise}")

    def _advance(self, size: int) -> int:
        start, self.position = self.position, self.position + size
        held = len(self.data)
        self.expect(self.position <= held, f"it has {held:,} bytes and needs at least {self.position:,}")
        return start


def matches(head: bytes) -> bool:
    if head.startswith(_MAGIC) or len(head) < struct.calcsize(_SETTINGS):
        return head.startswith(_MAGIC)
    old = _Settings(*struct.unpack_from(_SETTINGS, head))
    return 0 < old.dim <= MAX_DIMENSION and 1 <= old.loss <= 3 and 1 <= old.model <= 3 and 0 <= old.t < 1e9


def read(source: Source, limit: int | None) -> Content:
    """The words' own rows and the n-gram table, as views of the mapped file unless it is small or quantised."""
    with source.on_disk() as file, file.open("rb") as stream:
        large = file.stat().st_size > MAP_BYTES
        data = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) if large else stream.read()
    cursor = _Cursor(source.name, data)
    version = cursor.fields("<2i")[1] if source.head.startswith(_MAGIC) else None
    if version is not None and version > _VERSION:
        raise FormatError(f"{source.name} has fastText's format version {version}; isogloss reads up to {_VERSION}")
    settings = _Settings(*cursor.fields(_SETTINGS))
    check_dimension(source.name, settings.dim)
    if settings.model == _SUPERVISED and version != _VERSION:
        settings = settings._replace(maxn=0)  # older classifiers stored a length, but used no n-grams
    cursor.expect(settings.bucket >= 0, f"it gives {settings.bucket:,} buckets")
    cursor.expect(min(settings.minn, settings.maxn) >= 0, "it gives a negative length of n-grams")
    cursor.expect(settings.maxn <= MAX_NGRAM_LENGTH, f"its n-grams are over the limit of {MAX_NGRAM_LENGTH} characters")

    entries, words, labels, _ = cursor.fields("<3iq")
    cursor.expect(min(words, labels) >= 0 and entries == words + labels, "its counts of words and labels do not add up")
    survivors = -1 if version is None else cursor.fields("<q")[0]
    keys, counts = _dictionary(cursor, entries, words if limit is None else min(words, limit))
    kept = cursor.array("<i4", survivors, 2).astype(np.int32) if survivors >= 0 else None
    if kept is not None:
        cursor.expect(((kept >= 0) & (kept < [settings.bucket, survivors])).all(), "a pruned n-gram has no row")

    quantised = version is not None and cursor.fields("?")[0]
    shape = (words + (settings.bucket if kept is None else survivors), settings.dim)
    matrix = _matrix(cursor, quantised, shape)
    # The output matrix is of no use here, but a file that ends inside it is a failed download.
    _matrix(cursor, version is not None and cursor.fields("?")[0] and quantised)

    word_ngrams = max(settings.word_ngrams, 1) if settings.model == _SUPERVISED else None
    has_ngrams = shape[0] > words and (settings.maxn >= max(settings.minn, 1) or (word_ngrams or 0) > 1)
    if isinstance(matrix, _Quantised):
        matrix = matrix.decode(shape[0] if has_ngrams else len(keys))
    if not has_ngrams:
        vectors = np.array(matrix[: len(keys)], np.float32)
        check_finite(source.name, keys, vectors)
        return Content(keys, vectors, counts, None, word_ngrams)
    ngrams = Ngrams(matrix[words:], settings.minn, settings.maxn, settings.bucket, kept)
    return Content(keys, matrix[: len(keys)], counts, ngrams, word_ngrams)


def _dictionary(cursor: _Cursor, entries: int, wanted: int) -> tuple[list[str], np.ndarray]:
    """The first `wanted` words and their counts. An entry is a word, a zero byte and an `_ENTRY`."""
    start = cursor.position
    ends = []
    for count in (wanted, entries - wanted):
        run = re.compile(rb"(?s:[^\0]{0,%d}+\0.{%d}){%d}+" % (MAX_KEY_BYTES, _ENTRY.itemsize, count))
        found = run.match(cursor.data, cursor.position)
        cursor.expect(found, f"its dictionary does not hold the {entries:,} entries that it claims")
        assert found
        cursor.position = found.end()
        ends.append(found.end())
    pieces = re.split(rb"(?s)\0(.{%d})" % _ENTRY.itemsize, cursor.data[start : ends[0]])
    keys = decode_key(b"\0".join(pieces[::2])).split("\0")[:-1]
    return keys, np.frombuffer(b"".join(pieces[1::2]), _ENTRY)["count"].astype(np.int64)


class _Quantised(NamedTuple):
    """Each row is one centroid from each part, joined, times its norm."""

    codes: np.ndarray
    parts: list[np.ndarray]
    norms: np.ndarray | None

    def decode(self, rows: int) -> np.ndarray:
        shape = (rows, sum(part.shape[1] for part in self.parts))
        return stacked(map(self._rows, row_blocks(np.broadcast_to(0, shape))), shape)

    def _rows(self, block: slice) -> np.ndarray:
        rows = np.hstack([part.take(codes, 0) for part, codes in zip(self.parts, self.codes[block].T, strict=True)])
        with np.errstate(all="ignore"):  # values that are not finite are refused later, by name
            return rows if self.norms is None else rows * self.norms[block]


def _matrix(cursor: _Cursor, quantised: bool, expected: tuple[int, int] | None = None) -> np.ndarray | _Quantised:
    has_norms = quantised and cursor.fields("?")[0]
    rows, columns = cursor.fields("<2q")
    cursor.expect(expected in {None, (rows, columns)}, f"its matrix has the shape {rows, columns}, not {expected}")
    cursor.expect(0 <= columns <= MAX_DIMENSION and 0 <= rows < 1 << 32, f"a matrix has the shape {rows, columns}")
    if not quantised:
        return cursor.array("<f4", rows, columns)
    codes = cursor.array("u1", cursor.fields("<i")[0])
    parts = _centroids(cursor, columns)
    cursor.expect(len(codes) == rows * len(parts), "its codes do not fit its matrix")
    norms = None
    if has_norms:
        norm_codes = cursor.array("u1", rows)
        norms = _centroids(cursor, 1)[0][norm_codes]
    return _Quantised(codes.reshape(rows, len(parts)), parts, norms)


def _centroids(cursor: _Cursor, columns: int) -> list[np.ndarray]:
    dimension, parts, width, last_width = cursor.fields("<4i")
    fits = min(parts, width, last_width) > 0 and (parts - 1) * width + last_width == dimension == columns
    cursor.expect(fits, "its quantiser does not fit its matrix")
    return [cursor.array("<f4", _CENTROIDS, size).copy() for size in [width] * (parts - 1) + [last_width]]


def write(stream: BinaryIO, content: Content) -> None:
    """A skip-gram model of version 12, with an output matrix of zeros."""
    keys = writable_keys(content.keys, b"\0", "fastText")
    words, dimension = content.vectors.shape
    settings, matrices = _Settings(dimension), [content.vectors]
    if ngrams := content.ngrams:
        settings = settings._replace(bucket=ngrams.bucket, minn=ngrams.min_n, maxn=ngrams.max_n)
        matrices.append(ngrams.table)
    entries = np.zeros(words, _ENTRY)
    # fastText divides by the counts' sum, and gensim sorts by them.
    entries["count"] = np.arange(words, 0, -1) if content.counts is None else np.maximum(content.counts, 1)

    stream.write(_MAGIC + struct.pack("<i", _VERSION) + struct.pack(_SETTINGS, *settings))
    stream.write(struct.pack("<3i2q", words, words, 0, entries["count"].sum(), -1))
    tails = entries.view(f"V{_ENTRY.itemsize}").tolist()
    stream.write(b"".join([b"%b\0%b" % entry for entry in zip(keys, tails, strict=True)]))
    _write_matrix(stream, words + settings.bucket, dimension, matrices)
    _write_matrix(stream, words, dimension, [np.broadcast_to(np.float32(0), content.vectors.shape)])


def _write_matrix(stream: BinaryIO, rows: int, columns: int, parts: Iterable[np.ndarray]) -> None:
    stream.write(struct.pack("<?2q", False, rows, columns))
    for part in parts:
        for block in row_blocks(part):
            stream.write(np.ascontiguousarray(part[block], "<f4").data)
