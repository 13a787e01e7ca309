"""Splitting bytes on white space and numbering the distinct chunks, so that Python sees each only once."""

from typing import NamedTuple

import numpy as np

from isogloss.training.kernels import helper, kernel
from isogloss.training.kernels.randomness import GOLDEN, random_bits
from isogloss.training.kernels.rows import touch

LINE_END = 0  # the number of the chunk that stands for one
_LENGTH_BITS = 28
_BATCH = 128
_SPACES = sum(1 << byte for byte in b" \t\n\r\v\f")


class Chunks(NamedTuple):
    table: np.ndarray  # open addressing; a row is a key, or 0, and its chunk's number
    text: np.ndarray  # chunk i is text[text_starts[i]:text_starts[i + 1] - 1], and a line feed follows it
    text_starts: np.ndarray
    token_starts: np.ndarray  # chunk i is split into tokens[token_starts[i]:token_starts[i + 1]]
    tokens: np.ndarray


@helper
def _key(octets: np.ndarray, start: int, length: int) -> np.int64:
    """Up to seven bytes are their own key. A longer chunk's is a negative hash, and needs checking."""
    if length < 8:
        return np.int64(octets[np.uint64(start)] & ((1 << 8 * length) - 1) | length << 56)
    mixed = np.int64(random_bits(octets[start + length - 8], length))
    for place in range(start, start + length - 8, 8):
        mixed = np.int64(random_bits(mixed ^ octets[place], 1))
    return mixed | np.int64(-(1 << 63))


@helper
def _home(table: np.ndarray, key: int) -> np.uint64:
    return (np.uint64(key) * GOLDEN) >> np.uint64(40) & np.uint64(len(table) - 1)


@helper
def _probe(chunks: Chunks, data: np.ndarray, key: int, start: int, length: int) -> np.uint64:
    """The row of the table that holds this chunk, or the empty one where it belongs."""
    row, mask = _home(chunks.table, key), np.uint64(len(chunks.table) - 1)
    while chunks.table[row, 0] != 0:
        if chunks.table[row, 0] == key:
            if key > 0:
                break
            number = chunks.table[row, 1]
            stored = chunks.text_starts[number]
            difference = chunks.text_starts[number + 1] - stored - 1 - length
            place = 0
            while place < length and difference == 0:
                difference = np.int64(chunks.text[np.uint64(stored + place)] != data[np.uint64(start + place)])
                place += 1
            if difference == 0:
                break
        row = (row + np.uint64(1)) & mask
    return row


@kernel
def look_up(chunks: Chunks, data: np.ndarray, octets: np.ndarray, start: int, end: int) -> np.ndarray:
    """The numbers of the chunks of `data[start:end]`, which ends in white space. It only reads, so threads may share.

    A new chunk gets its place and length instead, negated. `octets[i]` is the eight bytes from `data[i]` on.
    """
    gaps, found = np.empty(end - start + 1, np.int32), np.uint64(0)
    for place in range(start, end):
        byte = data[np.uint64(place)]
        gaps[found] = place
        found += np.uint64((byte <= 32) & (_SPACES >> (byte & 63)) & 1)
    numbers, count = np.empty(2 * np.int64(found), np.int64), np.uint64(0)
    keys = np.empty(_BATCH, np.int64)
    for first in range(0, np.int64(found), _BATCH):
        batch, place = gaps[first : min(first + _BATCH, np.int64(found))], start
        for index, gap in enumerate(batch):  # a loop of its own, so that the cache misses overlap
            keys[index], place = _key(octets, place, gap - place), gap + 1
            touch(chunks.table, 2 * np.int64(_home(chunks.table, keys[index])))
        for index, gap in enumerate(batch):
            length = gap - start
            if length:
                row = _probe(chunks, data, keys[index], start, length)
                numbers[count] = chunks.table[row, 1] if chunks.table[row, 0] else -(start << _LENGTH_BITS | length)
                count += np.uint64(1)
            numbers[count] = LINE_END
            count += np.uint64((data[np.uint64(gap)] == 10) | (data[np.uint64(gap)] == 13))
            start = gap + 1
    return numbers[:count]


@kernel
def add_new(chunks: Chunks, data: np.ndarray, octets: np.ndarray, numbers: np.ndarray, known: int) -> int:
    """Number the chunks that `look_up` did not know, from `known` on. Returns how many are known now."""
    for place, code in enumerate(numbers):
        if code < 0:
            start, length = -code >> _LENGTH_BITS, -code & ((1 << _LENGTH_BITS) - 1)
            key = _key(octets, start, length)
            row = _probe(chunks, data, key, start, length)
            if chunks.table[row, 0] == 0:
                chunks.table[row, 0], chunks.table[row, 1] = key, known
                stored = chunks.text_starts[known]
                for offset in range(length):
                    chunks.text[stored + offset] = data[start + offset]
                chunks.text[stored + length] = 10
                known += 1
                chunks.text_starts[known] = stored + length + 1
            numbers[place] = chunks.table[row, 1]
    return known


@kernel
def enlarged(table: np.ndarray, size: int) -> np.ndarray:
    """The same keys in `size` rows, a power of two."""
    larger = np.zeros((size, 2), np.int64)
    for old in range(len(table)):
        if table[old, 0] != 0:
            row = np.int64(_home(larger, table[old, 0]))
            while larger[row, 0] != 0:
                row = (row + 1) % size
            larger[row, 0], larger[row, 1] = table[old, 0], table[old, 1]
    return larger


@kernel
def expand(chunks: Chunks, numbers: np.ndarray, tokens: np.ndarray) -> np.int64:
    """Write the chunks' tokens, and return their count."""
    count = np.uint64(0)
    for number in numbers:
        place, end = chunks.token_starts[np.uint64(number)], chunks.token_starts[np.uint64(number + 1)]
        while place < end:
            tokens[count] = chunks.tokens[np.uint64(place)]
            count, place = count + np.uint64(1), place + 1
    return np.int64(count)


@kernel
def tally(tokens: np.ndarray, counts: np.ndarray, previous: int) -> int:
    """Add to each token's count, and return the sentences that end here and are not empty."""
    sentences = 0
    for token in tokens:
        counts[token] += 1
        sentences += (token == 0) & (previous != 0)
        previous = token
    return sentences
