"""Text vectors: a key and its numbers on each line.

word2vec and fastText's `.vec` start with a line that gives the rows and the dimension; GloVe does not.
"""

import codecs
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, takewhile
from typing import BinaryIO, NamedTuple

import numpy as np

from isogloss.errors import DataError, FormatError
from isogloss.formats import strangers
from isogloss.formats.blocks import BLOCK_BYTES, in_parallel, row_blocks
from isogloss.formats.content import (
    MAX_DIMENSION,
    MAX_KEY_BYTES,
    Content,
    Rows,
    check_dimension,
    first_non_finite,
    key_too_long,
    shown,
    writable_keys,
    wrong_count,
)
from isogloss.formats.keys import decode_key
from isogloss.formats.source import HEAD_BYTES, Source
from isogloss.progress import progress

HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*(?:\n|\Z)")
NUMBER = re.compile(rb"[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|nan|inf(?:inity)?)", re.IGNORECASE)
_SEPARATORS = b" \t\n\r\v\f"
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"BZh")
_MAX_LINE_BYTES = MAX_KEY_BYTES + 64 * MAX_DIMENSION
# What a surplus field looks like when it is a vector's value, and not the end of a key such as "web 2.0".
_VALUE = re.compile(rb"-\d++\.\d++|-?(?:0?\.\d++|\d++\.\d{3,}|\d++(?:\.\d*+)?e[-+]\d++)")


class _Parsed(NamedTuple):
    """A block's rows, up to its first bad line if it has one."""

    keys: list[str]
    vectors: np.ndarray
    lines: int
    size: int
    problem: str | None = None


def has_header(head: bytes) -> bool:
    return bool(HEADER.match(head))


def is_unmarked(head: bytes) -> bool:
    return strangers.describe(head) is None


def read(source: Source, limit: int | None) -> Content:
    blocks = line_blocks(source)
    first = next(blocks, b"\n")
    header = HEADER.match(first)
    line = 1
    if header:
        line += first.count(b"\n", 1, header.end())
        first = first[header.end() - 1 :]
        if not first.strip():  # a long row can leave the header alone in its block
            line += first.count(b"\n", 1)
            first = next(blocks, b"\n")
    claimed, dimension = _shape(source, header, first)

    size = source.size
    # A tenth to spare costs nothing: pages that are never written are never given memory.
    expected = 0 if size is None else min(int(1.1 * size / len(first) * first.count(b"\n")), size // (2 * dimension))
    rows = Rows(dimension, min(count for count in (expected, claimed, limit) if count is not None))
    with progress("Reading vectors", size if limit is None else None) as bar:
        for parsed in in_parallel(partial(_parse, dimension=dimension), chain([first], blocks)):
            wanted = None if limit is None else limit - len(rows)
            rows.add(parsed.keys[:wanted], parsed.vectors[:wanted])
            if len(rows) == limit:
                return rows.finish()
            line += parsed.lines
            if parsed.problem:
                seen = f" (the header gives {claimed:,} rows; {len(rows):,} were read)" if claimed is not None else ""
                raise FormatError(f"{source.name}, line {line}: {parsed.problem}{seen}")
            bar.advance(parsed.size)
    if claimed is not None and claimed != len(rows):
        raise wrong_count(source.name, claimed, len(rows))
    return rows.finish()


def line_blocks(source: Source) -> Iterator[bytes]:
    """Runs of whole lines, each run with a line feed before it and after it."""
    # Blocks are small enough to stay in the processor's cache, and to share a small file between the cores.
    chunks: Iterator[bytes] = chain([source.head], iter(partial(source.stream.read, BLOCK_BYTES // 2), b""))
    if source.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        chunks = _from_utf16(chunks, source.name)
    head = next(chunks, b"").removeprefix(codecs.BOM_UTF8)
    chunks = chain([head], chunks)
    if b"\r" in head.rstrip(b"\r") and b"\n" not in head:
        chunks = (chunk.replace(b"\r", b"\n") for chunk in chunks)
    if len(source.head) < HEAD_BYTES:  # the whole file, whose last line should not get a block of its own
        chunks = iter([b"".join(chunks) + b"\n"])
    rest = b"\n"
    for chunk in chunks:
        if end := chunk.rfind(b"\n") + 1:
            yield b"".join((rest, memoryview(chunk)[:end]))
            rest = chunk[end - 1 :]
        elif len(rest := rest + chunk) > _MAX_LINE_BYTES:
            raise FormatError(f"{source.name} has a line of more than {_MAX_LINE_BYTES:,} bytes, too long for a vector")
    if len(rest) > 1:
        yield rest + b"\n"


def _from_utf16(chunks: Iterator[bytes], name: str) -> Iterator[bytes]:
    try:
        yield from (text.encode() for text in codecs.iterdecode(chunks, "utf-16"))
    except UnicodeError as error:
        raise FormatError(f"{name} starts as UTF-16 text, but is cut short or damaged ({error})") from error


def _shape(source: Source, header: re.Match[bytes] | None, block: bytes) -> tuple[int | None, int]:
    """The rows that the header claims, and the dimension: its own, or else what most of the first lines end in."""
    lines = [line for line in block.split(b"\n", 10)[:-1] if line.strip()]
    numbers = [_trailing_numbers(line) for line in lines]
    if header:
        claimed, dimension = int(header[1]), int(header[2])
        if len(numbers) > 1 and min(numbers) > dimension:
            raise FormatError(
                f"{source.name}: the header gives {dimension:,} dimensions, but rows have {min(numbers):,} numbers; "
                "correct its first line"
            )
    else:
        # A tie goes to the longer rows: the shorter ones are then refused, where the reverse would misread a key.
        votes = Counter(numbers)
        claimed, dimension = None, max(votes, key=lambda count: (votes[count], count), default=0)
        if not dimension:
            raise strangers.refusal(source)
        if dimension == 1 and all(len(line.split()) > 2 for line in lines):
            raise FormatError(f"{source.name} is not a vector file: its lines have several words and one number")
    check_dimension(source.name, dimension)
    return claimed, dimension


def _trailing_numbers(line: bytes) -> int:
    fields = line.split()
    keyless = line[:1].isspace() and NUMBER.fullmatch(fields[0])
    return sum(1 for _ in takewhile(NUMBER.fullmatch, reversed(fields if keyless else fields[1:])))


def _parse(block: bytes, dimension: int) -> _Parsed:
    """Find every field at once, take the last `dimension` of each line as its vector, and the rest as its key."""
    data = np.frombuffer(block, np.uint8)
    filled = data > ord(" ")
    edges = np.flatnonzero(filled[1:] != filled[:-1]).astype(np.int32)
    edges += 1  # field i is block[edges[2 * i] : edges[2 * i + 1]]
    breaks = np.flatnonzero(data == ord("\n")).astype(np.int32)
    fields_before = np.searchsorted(edges, breaks, "right") // 2
    fields = np.diff(fields_before)
    lines = np.flatnonzero(fields)
    if not len(lines):
        return _Parsed([], np.empty((0, dimension), np.float32), len(fields), len(block))
    if fields[lines].min() >= dimension:
        first_values = fields_before[lines + 1] - dimension
        starts, stops = breaks[lines] + 1, edges[2 * first_values] - 1
        keys = _keys([block[start:stop] for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)])
        vectors = _numbers(block, edges, first_values, dimension) if (stops >= starts).all() else None
        if keys is not None and vectors is not None and first_non_finite(vectors) is None:
            return _Parsed(keys, vectors, len(fields), len(block))

    if len(lines) == 1:
        line = int(lines[0])
        problem = _problem(block[breaks[line] + 1 : breaks[line + 1]], dimension)
        return _Parsed([], np.empty((0, dimension), np.float32), line, 0, problem)
    # Halve the block until the first bad line stands alone.
    middle = breaks[lines[len(lines) // 2]]
    before = _parse(block[: middle + 1], dimension)
    if before.problem:
        return before
    after = _parse(block[middle:], dimension)
    vectors = np.concatenate([before.vectors, after.vectors])
    return _Parsed(before.keys + after.keys, vectors, before.lines + after.lines, 0, after.problem)


def _keys(written: list[bytes]) -> list[str] | None:
    """None if a key is too long, or has swallowed a value."""
    joined = b"\n".join(written)
    if len(joined) > MAX_KEY_BYTES and max(map(len, written)) > MAX_KEY_BYTES:
        return None
    if any(byte in joined for byte in b" \t\r\v\f"):
        if any(_VALUE.fullmatch(field) for key in written for field in key.split()[1:]):
            return None
        joined = b"\n".join(key.strip() or key for key in written)
    return decode_key(joined).split("\n")


def _numbers(block: bytes, edges: np.ndarray, first_values: np.ndarray, dimension: int) -> np.ndarray | None:
    """The fields from each of `first_values` on as a matrix, or None if one is no number."""
    import pyarrow as pa

    # Arrow parses the text where it lies, as an array of fields and gaps in which all but the values are null.
    is_value = np.zeros(len(edges), bool)
    _windows(is_value, dimension)[first_values] = True
    buffers = [pa.py_buffer(part) for part in (np.packbits(is_value, bitorder="little"), edges, block)]
    try:
        parsed = pa.Array.from_buffers(pa.binary(), len(edges) - 1, buffers).cast(pa.float32())
    except pa.ArrowInvalid:
        return None
    return _windows(np.frombuffer(parsed.buffers()[1], np.float32, len(parsed)), dimension)[first_values]


def _windows(slots: np.ndarray, dimension: int) -> np.ndarray:
    """A view whose row i is the even slots from 2 * i on: fields, without the gaps between them."""
    step = 2 * slots.itemsize
    return np.ndarray(((len(slots) + 1) // 2 - dimension + 1, dimension), slots.dtype, slots, strides=(step, step))


def _problem(line: bytes, dimension: int) -> str:
    fields = line.split()
    key = shown(decode_key(fields[0]))
    expected = f"expected {dimension:,} numbers after {key}"
    if len(fields) <= dimension:
        return f"{expected}, found {len(fields) - 1:,}"
    for field in fields[-dimension:]:
        if not NUMBER.fullmatch(field):
            return f"{expected}, found {shown(decode_key(field))}, which is not a number such as -0.25"
        if not abs(float(field)) <= float(np.finfo(np.float32).max):
            return f"the vector of {key} holds NaN or an infinite value ({shown(field.decode())})"
    if len(line.rsplit(None, dimension)[0]) > MAX_KEY_BYTES:
        return str(key_too_long("it"))
    return (
        f"{expected}, found {len(fields) - 1:,}" if len(fields) > dimension + 1 else f"{expected}, found control codes"
    )


def write(stream: BinaryIO, content: Content, *, header: bool = True) -> None:
    """Each value gets the fewest digits that read back as the same float32."""
    keys = writable_keys(content.keys, _SEPARATORS, "word2vec" if header else "GloVe")
    vectors = content.vectors
    blocks = row_blocks(vectors, BLOCK_BYTES // 4)
    if header:
        stream.write(b"%d %d\n" % vectors.shape)
    elif not keys or keys[0].startswith(_MARKS) or not is_unmarked(keys[0] + b" 0"):
        reason = f"start with the key {shown(content.keys[0])}, which reads as a file's mark" if keys else "be empty"
        raise DataError(f"a GloVe file cannot {reason}: use the word2vec format")
    with progress("Writing vectors", len(blocks)) as bar:
        for number, text in enumerate(in_parallel(lambda block: _lines(keys[block], vectors[block]), blocks)):
            if number == 0 and not header:  # whole numbers alone could pass for a header
                text = re.sub(rb"\A([^\n]* \d+)\n", rb"\1.0\n", text, count=1)
            stream.write(text)
            bar.advance()


def _lines(keys: list[bytes], vectors: np.ndarray) -> bytes:
    import pyarrow as pa
    import pyarrow.compute as pc

    values = np.ascontiguousarray(vectors, np.float32)
    digits = pa.Array.from_buffers(pa.float32(), values.size, [None, pa.py_buffer(values)]).cast(pa.string())
    offsets = pa.py_buffer(np.arange(0, values.size + 1, values.shape[1], dtype=np.int32))
    rows = pa.Array.from_buffers(pa.list_(pa.string()), len(keys), [None, offsets], children=[digits])
    # pa.scalar(" ") would import pandas, where that is installed.
    space = pa.StringArray.from_buffers(1, pa.py_buffer(np.array([0, 1], np.int32)), pa.py_buffer(b" "))[0]
    joined = pc.binary_join(rows, space).view(pa.binary()).to_pylist()
    return b"".join([b"%b %b\n" % row for row in zip(keys, joined, strict=True)])
