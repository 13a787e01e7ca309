"""Vectors in a table, as R, pandas and spreadsheets save them: a column of words beside columns of numbers."""

import codecs
import csv
import io
import mmap
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import compress, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from isogloss.errors import FormatError
from isogloss.formats.content import Content, Rows, check_dimension, check_finite, shown
from isogloss.formats.numerals import counts_up, mostly_numbers
from isogloss.formats.source import HEAD_BYTES, Source
from isogloss.formats.streams import encoding_of
from isogloss.formats.tables import without_label_headings, without_total
from isogloss.formats.word2vec_text import NUMBER
from isogloss.progress import progress

_SAMPLE = 6  # lines that decide the layout
_MOST_TITLES = 4  # lines above the headings
_BLOCK_BYTES = 1 << 22
_WORD_HEADING = re.compile(r"(?i)|words?|tokens?|terms?|keys?|index|id")
_QUOTED_WORD = re.compile(r'"(?:[^"]|"")+"[ \t]')
_DECIMAL_COMMA = re.compile(r"(?!-?[1-9]\d{0,2},\d{3}$).*,")  # 1,234 may be a thousand


class _Layout(NamedTuple):
    encoding: str
    delimiter: str
    decimal_mark: str
    skipped: int  # lines of titles and headings
    width: int
    word: int
    values: list[int]


def matches(head: bytes) -> bool:
    return _layout(head) is not None


def _layout(head: bytes) -> _Layout | None:
    encoding = "utf-16" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"
    text = head.decode(encoding, "replace").removeprefix("\ufeff")
    lines = list(islice(io.StringIO(text, newline=""), _MOST_TITLES + _SAMPLE + 1))
    if len(head) >= HEAD_BYTES and not lines[-1].endswith(("\n", "\r")):
        lines.pop()
    return next(filter(None, (_split_by(delimiter, lines, encoding) for delimiter in "\t;, ")), None)


def _split_by(delimiter: str, lines: list[str], encoding: str) -> _Layout | None:
    # A title, Excel's "sep=;" and a blank line fill one cell at most. Spaces would part the words of a title.
    is_title = [delimiter != " " and delimiter not in line.strip(f"{delimiter}\r\n") for line in lines[:_MOST_TITLES]]
    titles = [*is_title, False].index(False)
    lines = lines[titles : titles + _SAMPLE + 1]
    if not lines or delimiter not in lines[0]:
        return None
    try:
        first, *others = (next(csv.reader([line], delimiter=delimiter), []) for line in lines)
    except csv.Error:  # a cell of enormous length, so not the delimiter
        return None
    body = [cells for cells in others if "".join(cells).strip()] or [first]
    width = len(body[0])
    if width < 3 or width - len(first) not in (0, 1):
        return None
    body = [[cell.strip() for cell in cells] for cells in body if len(cells) == width]
    filled = [at for at in range(width) if any(cells[at] for cells in body)]
    if len(first) < width:  # R gives its row names no heading, and some programs end each row with a delimiter
        first = ["", *first] if width - 1 in filled else [*first, ""]
    quoted = all(_QUOTED_WORD.match(line) for line in lines if line.strip())
    if delimiter.isspace() and not quoted and "." in first[-1] and mostly_numbers(first[-1:]):
        return None  # GloVe's text, which should not wait for the rest

    numeric = [at for at in filled if mostly_numbers(cells[at] for cells in body)]
    texts = sorted(set(filled) - set(numeric))
    if len(texts) > 1:  # notes or word classes, which only headings can tell from words and from spoilt numbers
        words = [at for at in texts if first[at] and _WORD_HEADING.fullmatch(first[at])]
        spoilt = (mostly_numbers([cells[at]]) for at in set(texts) - set(words) for cells in body)
        if len(words) != 1 or any(spoilt) or any(first[at][-1:].isdecimal() for at in texts):
            return None
        texts = words
    if any(first[at].strip() for at in set(range(width)) - set(filled)):
        return None  # a heading over nothing: the words, or some of the values, are missing
    values = without_label_headings(first, numeric)
    if has_header := bool(others) and _is_header(first, values, body):
        word = texts[0] if texts else max(0, values[0] - 1)
    else:
        word, values = texts[0] if texts else 0, numeric
    if word and counts_up([cells[0] for cells in body]):  # row numbers
        values = [at for at in values if at]
    values = [at for at in values if at != word]
    commas = any(_DECIMAL_COMMA.match(cells[at]) for cells in body for at in values)
    if len(values) < 2 or (titles and not has_header) or (delimiter.isspace() and not (has_header or commas or quoted)):
        return None
    return _Layout(encoding, delimiter, "," if commas else ".", titles + has_header, width, word, values)


def _is_header(first: list[str], values: list[int], body: list[list[str]]) -> bool:
    """Headings are different words, or the columns' numbers where those cannot be a vector."""
    headings = [first[at].strip() for at in values]
    if len(headings) < 2 or len(set(headings)) < len(headings):
        return False
    if not any(mostly_numbers([heading]) or NUMBER.fullmatch(heading.encode()) for heading in headings):
        return True
    counted = list(map(str, range(len(headings) + 1)))
    labels = [cell for cell in first if not cell.isdecimal()]
    unlike_rows = len(headings) >= 10 and not all(body[0][at].isdecimal() for at in values)
    return headings in (counted[:-1], counted[1:]) and (unlike_rows or any(map(_WORD_HEADING.fullmatch, labels)))


def read(source: Source, limit: int | None) -> Content:
    import pyarrow as pa

    layout = _layout(source.head)
    assert layout
    check_dimension(source.name, len(layout.values))
    rows = Rows(len(layout.values))
    with source.on_disk() as file, progress("Reading vectors"):
        try:
            for words, vectors in _batches(file, layout):
                wanted = None if limit is None else limit - len(rows)
                rows.add(words[:wanted], vectors[:wanted])
                if len(rows) == limit:
                    break
        except (pa.ArrowInvalid, UnicodeError, csv.Error) as error:
            with file.open(encoding=layout.encoding, errors="replace", newline="") as lines:
                problem = _first_problem(lines, layout) or f" is a damaged table ({str(error)[:200]})"
            raise FormatError(f"{source.name}{problem}") from error
    written, vectors, *_ = rows.finish()
    data = "\n".join(map(str, written)).encode("latin-1")
    keys = data.decode(encoding_of(data, source.name)).split("\n")[: len(written)]
    check_finite(source.name, keys, vectors)
    return Content(*without_total(source.name, keys, vectors))


def _batches(file: Path, layout: _Layout) -> Iterator[tuple[list[str], np.ndarray]]:
    """Words and their rows. A word has a character for each byte, since it takes them all to tell the encoding."""
    import pyarrow as pa
    from pyarrow import csv as arrow

    names = list(map(str, range(layout.width)))
    types = {names[layout.word]: pa.binary()} | {names[at]: pa.float32() for at in layout.values}
    options = (
        arrow.ReadOptions(
            column_names=names, skip_rows=layout.skipped, encoding=layout.encoding, block_size=_BLOCK_BYTES
        ),
        arrow.ParseOptions(delimiter=layout.delimiter, invalid_row_handler=_blank_skipper(file)),
        arrow.ConvertOptions(
            column_types=types, include_columns=list(types), null_values=[""], decimal_point=layout.decimal_mark
        ),
    )
    with pa.OSFile(str(file)) as stream, arrow.open_csv(stream, *options) as batches:
        for batch in filter(len, batches):
            words = [word.decode("latin-1") for word in batch.column(0).to_pylist()]
            if "\n" in "".join(words):
                raise csv.Error("a word holds a line break")
            vectors = batch.remove_column(0).to_tensor(null_to_nan=True).to_numpy()
            filled = ~np.isnan(vectors).all(axis=1) | np.fromiter(map(bool, words), bool)  # spreadsheets pad with ,,,
            yield list(compress(words, filled)), vectors[filled]


def _blank_skipper(file: Path) -> Callable[[Any], str] | None:
    """For lines of spaces. Only a file with one gets it, since Arrow prints a traceback for a bad row not in UTF-8."""
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        wanted = bool(re.search(rb"\n\0?[ \t][ \t\r\0]*+(?![^\n])", data))
    return (lambda row: "error" if row.text.strip() else "skip") if wanted else None


def _first_problem(lines: Iterable[str], layout: _Layout) -> str | None:
    """Where the table goes wrong, which Arrow does not say."""
    for number, line in islice(enumerate(lines, 1), layout.skipped, None):
        try:
            cells = next(csv.reader([line], delimiter=layout.delimiter, strict=True))
        except csv.Error:
            return f", line {number}: a quotation mark opens a cell but does not end it; double those inside a word"
        if not "".join(cells).strip():
            continue
        place = f", line {number}: expected {len(layout.values):,} numbers for {shown(cells[layout.word % len(cells)])}"
        if len(cells) != layout.width:
            return f"{place} in {layout.width:,} columns, found {len(cells):,} columns"
        for cell in (cells[at].strip() for at in layout.values):
            swapped = cell.translate(str.maketrans(",.", ".,")) if layout.decimal_mark == "," else cell
            if not NUMBER.fullmatch(swapped.encode()):
                return f"{place}, found {shown(cell)}, which is not a number such as -0{layout.decimal_mark}25"
    return None
