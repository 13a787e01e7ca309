"""Numbers in users' tables, with a decimal point or a decimal comma."""

import re
from collections.abc import Iterable
from functools import partial
from itertools import islice, pairwise
from typing import Any

import numpy as np

from isogloss.errors import FormatError
from isogloss.formats.rows import SAMPLE, Row, place_of
from isogloss.formats.streams import PathLike

_GROUPING = re.compile(r"[ \xa0\u202f'’](?<=\d.)(?=\d{3}(?!\d))")  # thousands, as in France or Switzerland
NUMBER = re.compile(rf"[+\-−]?(?:\d(?:[\d.,]|{_GROUPING.pattern})*|[.,]\d+)(?:[eE][+\-]?\d+)?")


def mostly_numbers(cells: Iterable[str]) -> bool:
    found = [bool(NUMBER.fullmatch(cell)) for cell in islice(cells, SAMPLE) if cell]
    return 2 * sum(found) >= max(len(found), 1)


def counts_up(cells: list[str]) -> bool:
    return len(cells) > 2 and all(map(str.isdecimal, cells)) and all(b - a == 1 for a, b in pairwise(map(int, cells)))


def read_numbers(path: PathLike, rows: list[Row], columns: list[int]) -> np.ndarray:
    """These columns as finite float64, under one decimal mark for the whole table."""
    cells = [row.cells[at] if at < len(row.cells) else "" for row in rows for at in columns]
    joined = _GROUPING.sub("", "\0".join(cells).replace("−", "-"))

    def refuse(index: int, problem: str) -> FormatError:
        row, column = divmod(index, len(columns))
        found = repr(cells[index][:40]) if cells[index] else "nothing"
        return FormatError(f"{place_of(path, rows[row])}, column {columns[column] + 1}: found {found}, {problem}")

    if "," in joined:
        if re.search(r",(?!\d{3}(?!\d))|(?<!\d)0,|\d{4},|\.\d{3},", joined):
            joined = re.sub(r"(?<=\d)\.(?=(?:\d{3}\.)*\d{3},)", "", joined)
            if "." in joined and (mixed := re.search(r"[1-9]\d{0,2}\.\d{3}(?!\d)", joined)):
                raise refuse(joined.count("\0", 0, mixed.start()), "among numbers with decimal commas; use one mark")
            joined = joined.replace(",", ".")
        elif re.search(r"\.(?!\d{3}(?!\d))|,\d{3}[.,]", joined):
            joined = joined.replace(",", "")
        else:
            index = joined.count("\0", 0, joined.index(","))
            raise refuse(index, "where the comma may mark decimals or thousands; write decimals with a point")
    cleaned = joined.split("\0")
    try:
        values = np.array(cleaned, np.float64)
    except ValueError:
        values = np.array([cell if _is_float(cell) else "nan" for cell in cleaned], np.float64)
    if not (usable := np.abs(values) <= np.finfo(np.float32).max).all():
        raise refuse(int(usable.argmin()), "where a number is needed")
    return values.reshape(len(rows), len(columns))


def plain_matrix(lines: list[str], delimiter: str, labels: list[int]) -> tuple[list[list[str]], np.ndarray] | None:
    """The label columns and all columns, without a string for each number. None unless every number is plain."""
    names: list[list[str]] = [[] for _ in labels]
    keepers: Any = {at: partial(_keep, kept) for at, kept in zip(labels, names, strict=True)}
    try:
        values = np.loadtxt(lines, np.float32, None, delimiter.strip(" ") or None, keepers, ndmin=2, quotechar='"')
    except ValueError:
        return None
    return (names, values) if np.isfinite(values).all() else None


def _keep(column: list[str], cell: str) -> float:
    column.append(cell.strip())
    return 0


def _is_float(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True
