"""Users' tables as people and spreadsheets save them, and CSV that is safe to open in a spreadsheet.

Cells stay text until a caller asks for numbers, so `null`, `NA` and `007` are words like any other.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, islice, pairwise
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from isogloss.errors import FormatError, SettingError
from isogloss.formats.atomic import writing
from isogloss.formats.streams import PathLike, read_text

_SAMPLE = 200  # rows that decide a table's layout
_MOST_TITLES = 10
_SPACES = " "
_NUMBER = re.compile(r"[+\-−]?(?:\d[\d.,]*|[.,]\d+)(?:[eE][+\-]?\d+)?")
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_LANGUAGE_HEADING = re.compile(
    r"(?i)(?:source|target|src|tgt|trg|word|term|translation|original|sentence|text|lang(?:uage)?|col(?:umn)?|l"
    r"|english|french|german|spanish|italian|portuguese|dutch|russian|polish|swedish|turkish|arabic|chinese|japanese"
    r"|français|deutsch|español|italiano|português|nederlands|en|fr|de|es|it|pt|nl|ru|pl|sv|tr|ar|zh|ja|eng|fra|deu|spa)"
    r"(?:[ _]?\d|[ _](?:word|term|text|sentence|language|a|b)|_\w+| \(.*\))?"
)
# Letters, but not a spoilt number: a first pair whose score is missing must not pass for a header.
_SCORE_HEADING = re.compile(r"(?i)(?!(?:nan|inf(?:inity)?|n/?a|null|none)$|.*\d[.,]\d)[^\W\d].*")
_LABEL_HEADING = re.compile(r"(?i)|id|.*[ _]id|index|year|label|class|unnamed: 0")


class Row(NamedTuple):
    line: int
    cells: list[str]


class Table(NamedTuple):
    """A table with a header. Every row has a cell for each column."""

    path: PathLike
    header: list[str]
    rows: list[Row]

    def column(self, name: str) -> list[str]:
        position = _find(self.header, name)
        return [row.cells[position] for row in self.rows]


class ScoredPair(NamedTuple):
    first: str
    second: str
    score: float


class Series(NamedTuple):
    """`values[i]` is the series called `names[i]`: its label cells joined by spaces, or its row number from 1."""

    names: list[str]
    values: np.ndarray


def read_dictionary(path: PathLike) -> list[tuple[str, str]]:
    """Source and target entries, as written. Entries of several words, and empty ones, are the caller's to count."""
    rows, delimiter = _read_rows(path, comment="# ", spaces=True)
    scored = _usual_width(rows) > 2 and mostly_numbers(row.cells[-1] for row in rows)
    pairs = []
    for _, cells in _below_language_header(rows):
        if len(cells) == 1:
            cells = cells[0].split(maxsplit=1)  # published dictionaries mix tabs and spaces
        elif delimiter == _SPACES:
            cells = [cells[0], " ".join(cells[1 : -1 if scored else None])]
        pairs.append((cells[0], cells[1] if len(cells) > 1 else ""))
    return pairs


def read_parallel(path: PathLike) -> list[tuple[str, str]]:
    """A sentence and its translation on each row. Further columns, such as Tatoeba's credits, are ignored."""
    rows, delimiter = _read_rows(path)
    if delimiter != "\t":
        _check_no_extra_cells(path, rows, _usual_width(rows))
    return [(cells[0], cells[1]) for _, cells in _below_language_header(rows) if len(cells) > 1]


def read_scored_pairs(path: PathLike, *, delimiter: str | None = None) -> list[ScoredPair]:
    """Two words and a score, which is the first column of numbers after them. `#` starts a comment line."""
    rows, _ = _read_rows(path, delimiter=delimiter, comment="#", spaces=True, width=3)
    width = _usual_width(rows)
    full = [row for row in rows if len(row.cells) == width][:_SAMPLE]
    columns = [at for at in range(2, width) if mostly_numbers(row.cells[at] for row in full)]
    if not columns:
        raise FormatError(f"{_at(path, full[-1])}: expected two words and a score, found {_shown(full[-1])}")
    at = columns[0]
    rows = list(dropwhile(lambda row: len(row.cells) > at and _SCORE_HEADING.fullmatch(row.cells[at]), rows))
    if row := next((row for row in rows if not all(row.cells[:2])), None):
        raise FormatError(f"{_at(path, row)}: expected two words and a score, found {_shown(row)}")
    _check_no_extra_cells(path, rows, width)
    scores = _numbers(path, rows, [at])[:, 0].tolist()
    return [ScoredPair(cells[0], cells[1], score) for (_, cells), score in zip(rows, scores, strict=True)]


def read_table(path: PathLike, *columns: str) -> Table:
    """A table whose header row holds these columns, in any letter case."""
    text = read_text(path)
    for delimiter in "\t;,":
        top = islice(_parse(path, text, delimiter, strict=False), _MOST_TITLES)
        header = next((row for row in top if all(_find(row.cells, name) >= 0 for name in columns)), None)
        if header is None:
            continue
        if len(header.cells) == 1:
            return _lone_column(path, text, header)
        rows = [row for row in _split(path, text, delimiter) if row.line > header.line and row.cells != header.cells]
        width = len(header.cells)
        _check_no_extra_cells(path, rows, width)
        return Table(path, header.cells, [Row(line, cells + [""] * (width - len(cells))) for line, cells in rows])
    first = next(_parse(path, text, _guess_delimiter(path, text, 2) or ",", strict=False), None)
    if first is None:
        raise FormatError(f"{path} is empty")
    raise FormatError(
        f"{path} needs a header row with {' and '.join(map(repr, columns))}, but starts with {_shown(first)}; "
        "add that row, or give your own columns' names"
    )


def read_series(path: PathLike, *, label_columns: int | None = None) -> Series:
    """A series of numbers on each row, as float32.

    `label_columns` is how many columns on the left name the series. By default, the labels are the columns of text
    and those whose heading marks them out, as `year` does in `station,year,d1,d2,d3`.
    """
    rows, _ = _read_rows(path, comment="#", spaces=True, keep_index=True)
    width = _usual_width(rows)
    sample = [row.cells for row in rows[:_SAMPLE] if len(row.cells) == width]
    if label_columns is None:
        numeric = [at for at in range(width) if mostly_numbers(cells[at] for cells in sample)]
    elif 0 <= label_columns < width:
        numeric = list(range(label_columns, width))
    else:
        raise SettingError(f"label_columns is {label_columns}, but {path} has {width} columns")
    if _is_series_header(sample, numeric):
        rows = rows[1:]
        if label_columns is None:
            numeric = without_label_headings(sample[0], numeric)
    if len(numeric) < 2 or not rows:
        raise FormatError(f"{path}: expected a series of two or more numbers on each row")
    _check_no_extra_cells(path, rows, width)
    values = _numbers(path, rows, numeric).astype(np.float32)
    labels = sorted(set(range(width)) - set(numeric))
    names = [" ".join(cells[at] for at in labels if at < len(cells)).strip() for _, cells in rows]
    return Series([name or str(number) for number, name in enumerate(names, 1)], values)


def write_csv(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a table atomically: with tabs if the name holds `.tsv`, and compressed if it ends so.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which the readers here take off again.
    The byte-order mark is what makes Excel read UTF-8.
    """
    check_table_name(path)
    with writing(path) as stream:
        text = io.TextIOWrapper(stream, "utf-8-sig", "backslashreplace", newline="")
        writer = csv.writer(text, delimiter="\t" if ".tsv" in Path(str(path).lower()).suffixes else ",")
        writer.writerow(map(_defused, header))
        writer.writerows(map(_defused, row) for row in rows)
        text.detach()


def check_table_name(path: PathLike) -> None:
    """Excel refuses to open CSV under the name of another format, and a real workbook of that name would be lost."""
    if (ending := Path(path).suffix.lower()) in {".xlsx", ".xls", ".ods", ".json"}:
        raise SettingError(f"cannot write a table as {ending}: end the name {path} in .csv, which spreadsheets open")


def _defused(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def _read_rows(
    path: PathLike,
    *,
    delimiter: str | None = None,
    comment: str | None = None,
    spaces: bool = False,
    width: int = 2,
    keep_index: bool = False,
) -> tuple[list[Row], str]:
    """The rows below any title, and their delimiter. `width` is the fewest columns that make sense."""
    text = read_text(path)
    if comment and comment in text:
        text = re.sub(rf"(?<![^\r\n]){comment}[^\r\n]*", "", text)
    if delimiter is not None and len(delimiter) != 1:
        raise SettingError(f"delimiter must be one character, not {delimiter!r}")
    delimiter = delimiter or _guess_delimiter(path, text, width) or (_SPACES if spaces else "\t")
    rows = _split(path, text, delimiter)
    if not rows:
        raise FormatError(f"{path} is empty")
    usual = _usual_width(rows)
    if usual < width:
        raise FormatError(
            f"{_at(path, rows[0])}: expected {width} or more columns, split by tabs, commas or semicolons"
            f"{' or spaces' if spaces else ''}, found {_shown(rows[0])}"
        )
    titles = next(at for at, row in enumerate(rows) if len(row.cells) == usual)
    if keep_index:  # a short first series is a fault to report, not a title
        titles = next((at for at in range(titles) if mostly_numbers(rows[at].cells)), titles)
    rows = rows[titles if titles <= _MOST_TITLES else 0 :]
    if not keep_index and usual > width and counts_up([row.cells[0] for row in rows[1:_SAMPLE]]):
        rows = [Row(line, cells[1:]) for line, cells in rows if len(cells) > 1]
    return rows, delimiter


def _guess_delimiter(path: PathLike, text: str, width: int) -> str | None:
    """The delimiter that gives most rows one width, if more than half. Commas lose ties, since numbers hold them."""
    best, best_share = None, 0.5
    for delimiter in "\t;,":
        sample = list(islice(_parse(path, text[:1_000_000], delimiter, strict=False), _SAMPLE))
        wide = Counter(len(row.cells) for row in sample if len(row.cells) >= width)
        # Tabs are never there by chance, so ragged rows do not count against them.
        share = (wide.total() if delimiter == "\t" else max(wide.values(), default=0)) / max(len(sample), 1)
        if share > best_share or (share == best_share and best is None):
            best, best_share = delimiter, share
    return best


def _split(path: PathLike, text: str, delimiter: str) -> list[Row]:
    if delimiter != "\t" or '"' not in text:
        return list(_parse(path, text, delimiter))
    # Spreadsheets quote the cells of tab-separated files; in corpora, a quotation mark is part of the sentence.
    literal = list(_parse(path, text, delimiter, quoted=False))
    try:
        quoted = list(_parse(path, text, delimiter))
    except FormatError:
        return literal
    usual = _usual_width(quoted)
    return max(quoted, literal, key=lambda rows: sum(len(row.cells) == usual for row in rows))


def _parse(path: PathLike, text: str, delimiter: str, *, quoted: bool = True, strict: bool = True) -> Iterator[Row]:
    """The rows that are not blank, without space around cells or empty cells at the end."""
    lines = io.StringIO(text, newline="")
    if delimiter == _SPACES:
        yield from (Row(line, cells) for line, cells in enumerate(map(str.split, lines), 1) if cells)
        return
    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))  # a cell may hold a whole document
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quoted and (strict or delimiter != "\t") else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for written in reader:
            cells = [_plain(cell.strip()) for cell in written]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise FormatError(
            f"{path}, line {line}: a quotation mark opens a cell but does not end it ({error}); "
            "put the whole cell in quotation marks and double those inside it"
        ) from error


def _plain(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell


def _lone_column(path: PathLike, text: str, header: Row) -> Table:
    """With one column nothing needs a delimiter, so a comma in a text is not one."""
    rows = [Row(line, [" ".join(cells)]) for line, cells in _split(path, text, "\t") if line > header.line]
    return Table(path, header.cells, rows)


def _find(header: list[str], name: str) -> int:
    headings = [cell.strip('"').casefold() for cell in header]
    wanted = name.strip().casefold()
    return header.index(name) if name in header else headings.index(wanted) if wanted in headings else -1


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width] + (width > 1) / 2, -width), default=0)


def _check_no_extra_cells(path: PathLike, rows: list[Row], width: int) -> None:
    if row := next((row for row in rows if len(row.cells) > width), None):
        raise FormatError(
            f"{_at(path, row)}: expected {width} columns, found {len(row.cells)} in {_shown(row)}; "
            "a cell that holds the delimiter needs quotation marks"
        )


def _below_language_header(rows: list[Row]) -> list[Row]:
    for at, (_, cells) in enumerate(rows[:3]):
        named = len(cells) > 1 and cells[0] != cells[1] and all(map(_LANGUAGE_HEADING.fullmatch, cells[:2]))
        if named and (at == 0 or cells[0] != "it"):  # "it es" is among the first rows of a real dictionary
            return rows[at + 1 :]
    return rows


def mostly_numbers(cells: Iterable[str]) -> bool:
    found = [bool(_NUMBER.fullmatch(cell)) for cell in islice(cells, _SAMPLE) if cell]
    return 2 * sum(found) >= max(len(found), 1)


def counts_up(cells: list[str]) -> bool:
    return len(cells) > 2 and all(map(str.isdecimal, cells)) and all(b - a == 1 for a, b in pairwise(map(int, cells)))


def _is_series_header(sample: list[list[str]], numeric: list[int]) -> bool:
    """Headings are words, or count up (days, years) as no other row does."""
    first, *others = ([cells[at] for at in numeric] for cells in sample)
    if not mostly_numbers(first):
        return True
    return counts_up(first[-max(3, len(first) - 2) :]) and any(others) and not any(map(counts_up, others))


def without_label_headings(header: list[str], numeric: list[int]) -> list[int]:
    stems = {at: re.sub(r"\d+", "0", header[at]) for at in numeric}
    stem, count = (Counter(stems.values()).most_common(1) or [("", 0)])[0]
    if "0" in stem and count > max(2, len(numeric) // 2):
        return [at for at in numeric if stems[at] == stem]
    return [at for at in numeric if not _LABEL_HEADING.fullmatch(header[at])]


def _numbers(path: PathLike, rows: list[Row], columns: list[int]) -> np.ndarray:
    """These columns as finite float64, under one decimal mark for the whole table."""
    cells = [row.cells[at] if at < len(row.cells) else "" for row in rows for at in columns]
    joined = "\0".join(cells).replace("−", "-")

    def refuse(index: int, problem: str) -> FormatError:
        row, column = divmod(index, len(columns))
        found = repr(cells[index][:40]) if cells[index] else "nothing"
        return FormatError(f"{_at(path, rows[row])}, column {columns[column] + 1}: found {found}, {problem}")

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


def _is_float(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True


def _at(path: PathLike, row: Row) -> str:
    return f"{path}, line {row.line}"


def _shown(row: Row) -> str:
    return ", ".join(repr(cell[:30]) for cell in row.cells[:6]) + (", ..." if len(row.cells) > 6 else "")
