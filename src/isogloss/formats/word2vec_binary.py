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

from isogloss.errors import FormatError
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
from isogloss.formats.keys import decode_key
from isogloss.formats.source import Source
from isogloss.formats.word2vec_text import HEADER, NUMBER
from isogloss.progress import progress

_STARTS_A_NUMBER = re.compile(rb"[ \t][-+]?\.?\d")
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\udc80-\udcff]")
_WORD_AND_SPACE = re.compile(rb"[^\x00-\x20]{1,64} ")
_SMALLEST, _LARGEST = 1e-15, 1e10  # trained values lie between; bytes read out of step seldom do


def matches(head: bytes) -> bool:
    """The header is that of text vectors too, so this goes by what follows it."""
    header = HEADER.match(head)
    if not header or not (body := head[header.end() : header.end() + 8192]).strip():
        return False
    lines = [fields for line in body.split(b"\n", 20)[:20] if (fields := line.rsplit(None, 1))]
    if 2 * sum(bool(NUMBER.fullmatch(fields[-1])) for fields in lines) > len(lines):
        return False
    return bool(_NOT_TEXT.search(decode_key(body)[:8000]) or not _STARTS_A_NUMBER.search(body))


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
    every_offset = np.ndarray(len(block) - width + 1, f"V{width}", block, strides=(1,))
    vectors = every_offset[starts].view("<f4").reshape(-1, dimension)
    text = decode_key(b" " + b"".join(labels))
    keys = (re.sub(" \n+", " ", text) if "\n" in text else text).split(" ")[1:-1]
    # gensim writes a key such as "new york" as it is. Then "york " is read as values, the true values out of step,
    # and the last of them as the start of the next key. All three signs together leave no doubt.
    with np.errstate(invalid="ignore"):
        sizes = np.abs(vectors[:, :16])
        wild = ~((sizes < _LARGEST) & ((sizes > _SMALLEST) | (sizes == 0)))
    for row in np.flatnonzero(wild.any(axis=1)) if wild.any() else ():
        start = starts[row]
        if word := _WORD_AND_SPACE.match(block, start):
            tail, left_over = decode_key(word[0]), decode_key(block[start + width : word.end() + width])
            if tail.isprintable() and not left_over.isprintable():
                raise FormatError(
                    f"{name}: the key {shown(f'{keys[row]} {tail[:-1]}')} holds a space, which the binary format "
                    "cannot; have the vectors saved as text"
                )
    check_finite(name, keys, vectors)
    return keys, vectors


def write(stream: BinaryIO, content: Content) -> None:
    """No line feed follows a row, as in gensim's files and the GoogleNews vectors."""
    keys = writable_keys(content.keys, b" \n", "word2vec binary")
    stream.write(b"%d %d\n" % content.vectors.shape)
    for block in row_blocks(content.vectors):
        values = np.ascontiguousarray(content.vectors[block], "<f4")
        pieces = [b" "] * (3 * len(values))
        pieces[::3] = keys[block]
        pieces[2::3] = values.view(f"V{4 * values.shape[1]}").ravel().tolist()
        stream.write(b"".join(pieces))
