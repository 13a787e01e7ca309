"""word2vec's binary format.

A text line gives the rows and the dimension. Each row is a key, a space, float32 values and perhaps a line feed.
The values can hold the bytes of a space or a line feed, so a row is found only by stepping over those before it.
"""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import BinaryIO

import numpy as np

from isogloss.errors import DataError, FormatError
from isogloss.formats.blocks import BLOCK_BYTES, row_blocks
from isogloss.formats.content import (
    MAX_KEY_BYTES,
    Content,
    Rows,
    check_dimension,
    check_finite,
    key_too_long,
    shown,
    writable_keys,
    wrong_count,
)
from isogloss.formats.keys import at_offsets, decode_key
from isogloss.formats.source import HEAD_BYTES, Source
from isogloss.formats.word2vec_text import HEADER, NUMBER
from isogloss.progress import progress

_LOOKED_AT = 8192  # characters
_NUMERIC_FIELD = re.compile(rb"[ \t][-+]?\.?\d[-+.,e\d]*+(?!\S)")
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\udc80-\udcff]")


def matches(head: bytes) -> bool:
    """The header is that of text vectors too, so this goes by what follows it."""
    header = HEADER.match(head)
    if not header or not (body := head[header.end() :]).strip():
        return False
    lines = [fields for line in body.split(b"\n", 20)[:20] if (fields := line.rsplit(None, 1))]
    if 2 * sum(bool(NUMBER.fullmatch(fields[-1])) for fields in lines) > len(lines):
        return False
    return bool(_NOT_TEXT.search(decode_key(body[: 4 * _LOOKED_AT])[:_LOOKED_AT]) or not _NUMERIC_FIELD.search(body))


def read(source: Source, limit: int | None) -> Content:
    header = HEADER.match(source.head)
    assert header
    claimed, dimension = int(header[1]), int(header[2])
    check_dimension(source.name, dimension)
    wanted = claimed if limit is None else min(claimed, limit)
    runs = _runs(source, header.end(), claimed, 4 * dimension, limit)
    size = source.size
    if size is not None and wanted * (4 * dimension + 1) > size:
        raise wrong_count(source.name, claimed, sum(len(labels) for _, labels in runs))
    rows = Rows(dimension, 0 if size is None else wanted)
    with progress("Reading vectors", wanted) as bar:
        for block, labels in runs:
            rows.add(*_unpack(source.name, block, labels, dimension))
            bar.advance(len(labels))
    return rows.finish()


def _runs(source: Source, start: int, claimed: int, width: int, limit: int | None) -> Iterator[tuple[bytes, list]]:
    """Blocks that start with a row, and the labels of their whole rows: all that stands before each row's values."""
    # The regular expression steps over the values without reading them. An unfinished row gives an empty label.
    row = re.compile(rb"([^ ]*+ ).{%d}|.+" % width, re.DOTALL)
    rest, found = b"", 0
    for chunk in chain([source.head[start:]], iter(partial(source.stream.read, BLOCK_BYTES), b"")):
        block = rest + chunk
        labels = row.findall(block)
        if labels and not labels[-1]:
            labels.pop()
        rest = block[sum(map(len, labels)) + width * len(labels) :]
        if limit is not None:
            del labels[limit - found :]
        if labels:
            yield block, labels
        found += len(labels)
        if found == limit:
            return
        if len(rest) > MAX_KEY_BYTES + width + 2:
            raise key_too_long(source.name)
    if found != claimed:
        raise wrong_count(source.name, claimed, found)
    if rest.strip():
        raise FormatError(
            f"{source.name} has {len(rest):,} bytes left over after its {claimed:,} rows: "
            "it is damaged, or its last key holds a space"
        )


def _unpack(name: str, block: bytes, labels: list[bytes], dimension: int) -> tuple[list[str], np.ndarray]:
    width = 4 * dimension
    starts = np.cumsum(np.fromiter(map(len, labels), np.int64, len(labels)) + width) - width
    vectors = at_offsets(block, starts, f"V{width}").view("<f4").reshape(-1, dimension)
    text = decode_key(b" " + b"".join(labels))
    keys = (re.sub(" \n+", " ", text) if "\n" in text else text).split(" ")[1:-1]
    for row in np.flatnonzero(~_tame(vectors[:, :16])):
        if tail := _rest_of_key(block, starts[row], dimension):
            raise FormatError(
                f"{name}: the key {shown(f'{keys[row]} {tail}')} holds a space, which the binary format cannot; "
                "have the vectors saved as text"
            )
    check_finite(name, keys, vectors)
    return keys, vectors


def _tame(values: np.ndarray) -> np.ndarray:
    """Whether each row has the sizes of trained values, as bytes read out of step seldom do."""
    with np.errstate(invalid="ignore"):
        sizes = np.abs(values)
        return ((sizes < 1e10) & ((sizes > 1e-15) | (sizes == 0))).all(axis=-1)


def _rest_of_key(block: bytes, start: int, dimension: int) -> str | None:
    """gensim writes the key "new york" as it is, and "york " would be read as the first of its values.

    The signs are text and a space, tame values after those, and bytes that are no text where the next key should be.
    Fewer than three values prove nothing.
    """
    width = 4 * dimension
    for space in re.finditer(b" ", block[start : min(start + 256, len(block) - width)] if dimension > 2 else b""):
        end = start + space.end()
        tail, displaced = decode_key(block[start : end - 1]), decode_key(block[start + width : end + width])
        if tail.isprintable() and not displaced.isprintable() and _tame(np.frombuffer(block, "<f4", dimension, end)):
            return tail
    return None


def write(stream: BinaryIO, content: Content) -> None:
    """No line feed follows a row, as in gensim's files and the GoogleNews vectors."""
    keys = writable_keys(content.keys, b" \n", "word2vec binary")
    header = b"%d %d\n" % content.vectors.shape
    stream.write(header)
    for block in row_blocks(content.vectors):
        values = np.ascontiguousarray(content.vectors[block], "<f4")
        pieces = [b" "] * (3 * len(values))
        pieces[::3] = keys[block]
        pieces[2::3] = values.view(f"V{4 * values.shape[1]}").ravel().tolist()
        rows = b"".join(pieces)
        if block.start == 0 and not matches(header + rows[:HEAD_BYTES]):
            raise DataError("the bytes of these few values spell text, and would be read as that: use another format")
        stream.write(rows)
