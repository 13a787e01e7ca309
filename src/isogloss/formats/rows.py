"""From a table's text to its rows of cells, whatever its delimiter and its way of quoting."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from isogloss.errors import FormatError
from isogloss.formats.streams import PathLike

SAMPLE = 200  # rows that decide a table's layout
SPACES = " "
FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_DEFUSED = re.compile(r"'\s*[=+\-@]|'[\t\r]")


class Row(NamedTuple):
    line: int
    cells: list[str]


def guess_delimiter(path: PathLike, text: str, width: int) -> str | None:
    """The delimiter that gives most rows one width, if more than half. Commas lose ties, since numbers hold them."""
    best, best_share = None, 0.5
    for delimiter in "\t;,":
        sample = list(islice(parse_rows(path, text[:1_000_000], delimiter, sampling=True), SAMPLE))
        if not any(any(cells[width - 1 :]) for _, cells in sample):
            continue
        wide = Counter(len(cells) for _, cells in sample if len(cells) >= width)
        # Tabs are never there by chance, so ragged rows do not count against them.
        share = (wide.total() if delimiter == "\t" else max(wide.values(), default=0)) / max(len(sample), 1)
        if share > best_share or (share == best_share and best is None):
            best, best_share = delimiter, share
    return best


def split_rows(path: PathLike, text: str, delimiter: str) -> list[Row]:
    if delimiter != "\t" or '"' not in text:
        return list(parse_rows(path, text, delimiter))
    # Spreadsheets quote the cells of tab-separated files; in corpora, a quotation mark is part of the sentence.
    literal = list(parse_rows(path, text, delimiter, quoted=False))
    try:
        quoted = list(parse_rows(path, text, delimiter))
    except FormatError:
        return literal
    usual = usual_width(quoted)
    return max(quoted, literal, key=lambda rows: sum(len(row.cells) == usual for row in rows))


def parse_rows(
    path: PathLike, text: str, delimiter: str, *, quoted: bool = True, sampling: bool = False
) -> Iterator[Row]:
    """The rows that are not blank, without space around cells or empty cells at the end.

    `sampling` forgives stray quotation marks, and keeps the empty cells, by which a spreadsheet shows its width.
    """
    lines = io.StringIO(text, newline="")
    if delimiter == SPACES:
        yield from (Row(line, cells) for line, cells in enumerate(map(str.split, lines), 1) if cells)
        return
    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))  # a cell may hold a whole document
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quoted and not (sampling and delimiter == "\t") else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=not sampling)
    line, defused = 1, _DEFUSED.search(text)
    try:
        for written in reader:
            cells = list(map(str.strip, written))
            if defused:
                cells = [cell[1:] if cell[:1] == "'" and FORMULA.match(cell, 1) else cell for cell in cells]
            if any(cells):
                while not (sampling or cells[-1]):
                    cells.pop()
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise FormatError(
            f"{path}, line {line}: a quotation mark opens a cell but does not end it ({error}); "
            "put the whole cell in quotation marks and double those inside it"
        ) from error


def usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width] + (width > 1) / 2, -width), default=0)


def check_no_extra_cells(path: PathLike, rows: list[Row], width: int) -> None:
    if row := next((row for row in rows if len(row.cells) > width), None):
        raise FormatError(
            f"{place_of(path, row)}: expected {width} columns, found {len(row.cells)} in {shown_cells(row)}; "
            "a cell that holds the delimiter needs quotation marks"
        )


def place_of(path: PathLike, row: Row) -> str:
    return f"{path}, line {row.line}"


def shown_cells(row: Row) -> str:
    return ", ".join(repr(cell[:30]) for cell in row.cells[:6]) + (", ..." if len(row.cells) > 6 else "")
