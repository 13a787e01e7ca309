"""Users' tables as people and spreadsheets save them, and CSV that is safe to open in a spreadsheet.

Cells stay text until a caller asks for numbers, so `null`, `NA` and `007` are words like any other.
"""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from isogloss.errors import FormatError, SettingError
from isogloss.formats.atomic import check_writable, writing
from isogloss.formats.numerals import NUMBER, counts_up, mostly_numbers, plain_matrix, read_numbers
from isogloss.formats.rows import (
    FORMULA,
    SAMPLE,
    SPACES,
    Row,
    check_no_extra_cells,
    guess_delimiter,
    parse_rows,
    place_of,
    shown_cells,
    split_rows,
    usual_width,
)
from isogloss.formats.streams import PathLike, read_text

_MOST_TITLES = 10
_WORD_HEADING = re.compile(r"(?i)(?:(?:english|source)[ _])?(?:word|term)s?")
_LANGUAGE_HEADING = re.compile(
    r"(?i)(?:source|target|src|tgt|trg|word|term|translation|original|sentence|text|lang(?:uage)?|col(?:umn)?|l"
    r"|english|french|german|spanish|italian|portuguese|dutch|russian|polish|swedish|turkish|arabic|chinese|japanese"
    r"|français|deutsch|español|italiano|português|nederlands|en|fr|de|es|it|pt|nl|ru|pl|sv|tr|ar|zh|ja|eng|fra|deu|spa)"
    r"(?:[ _]?\d|[ _](?:word|term|text|sentence|language|a|b)|_\w+| \(.*\))?"
)
# Letters, but not a spoilt number: a first pair whose score is missing must not pass for a header.
_SCORE_HEADING = re.compile(r"(?i)(?!(?:nan|inf(?:inity)?|n/?a|null|none)$|.*\d[.,]\d)[^\W\d].*")
_TOTAL = re.compile(r"(?i)(?:grand )?(?:tota+l[es]?|sum(?:a|me)?|somm[ae]|gesamt\w*)\b.*")
_LABEL_HEADING = re.compile(r"(?i)|id|.*[ _]id|index|year|label|class|unnamed: 0")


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
    rows, delimiter = _data_rows(path, _text(path, "# "), spaces=True)
    scored = usual_width(rows) > 2 and mostly_numbers(row.cells[-1] for row in rows)
    pairs = []
    for _, cells in _language_columns(rows):
        if len(cells) == 1 and delimiter == "\t":
            cells = cells[0].split(maxsplit=1)  # published dictionaries mix tabs and spaces
        elif delimiter == SPACES:
            cells = [cells[0], " ".join(cells[1 : -1 if scored else None])]
        pairs.append((cells[0], cells[1] if len(cells) > 1 else ""))
    return pairs


def read_parallel(path: PathLike) -> list[tuple[str, str]]:
    """A sentence and its translation on each row. Further columns, such as Tatoeba's credits, are ignored."""
    rows, delimiter = _data_rows(path, _text(path))
    if delimiter != "\t":
        check_no_extra_cells(path, rows, max(usual_width(rows), len(rows[0].cells) * _names_languages(rows[0])))
    return [(cells[0], cells[1]) for _, cells in _language_columns(rows) if len(cells) > 1]


def read_words(path: PathLike, *, comment: str | None = None) -> list[str]:
    """A word or phrase on each line, those of a single row, or a table's column with a heading such as `word`."""
    text = _text(path, comment)
    rows = split_rows(path, text, guess_delimiter(path, text, 2) or "\t")
    if usual_width(rows) < 2 and all(len(row.cells) == 1 for row in rows):
        # A spreadsheet leaves its delimiters for the empty cells after a word.
        words = [word.rstrip(",; ") or word for _, (word,) in rows if len(word) == 1 or word.strip(",; ")]
        words = words[len(words) > 1 and _heads_list(path, words[0]) :]
    elif len(rows) == 1:
        words = rows[0].cells
    else:
        top, at = _word_column(path, rows)
        words = [cells[at] for _, cells in rows[top:] if len(cells) > at]
    if not any(words):
        raise FormatError(f"{path} holds no words")
    return list(filter(None, words))


def _heads_list(path: PathLike, first: str) -> bool:
    """`word` and `term` are words too, so it takes a capital or a table's file name to make them a heading."""
    if not _WORD_HEADING.fullmatch(first) or (first.islower() and not is_table_name(path)):
        return False
    warnings.warn(f"{path}: {first!r} is read as a heading; if it is a word, move it off the first line", stacklevel=3)
    return True


def is_table_name(path: PathLike) -> bool:
    return not {".csv", ".tsv"}.isdisjoint(Path(str(path).lower()).suffixes)


def _word_column(path: PathLike, rows: list[Row]) -> tuple[int, int]:
    """The first row of words, and their column."""
    # Words and their counts. In French and Spanish the first is "de", which is no heading here.
    if all(NUMBER.fullmatch(cell) for _, cells in rows for cell in cells[1:]):
        return 0, 0
    for heading in _WORD_HEADING, _LANGUAGE_HEADING:
        for top, (_, cells) in enumerate(rows[:_MOST_TITLES], 1):
            named = [at for at, cell in enumerate(cells) if heading.fullmatch(cell)]
            if named and len(cells) > 1:
                return top, named[0]
            if len(cells) >= usual_width(rows[:SAMPLE]):
                break
    row = next(row for row in rows if len(row.cells) > 1)
    raise FormatError(
        f"{place_of(path, row)} has several columns, {shown_cells(row)}: "
        "put the heading 'word' above the column to read, or a word on each line"
    )


def read_scored_pairs(path: PathLike, *, delimiter: str | None = None) -> list[ScoredPair]:
    """Two words and a score, which is the first column of numbers after them. `#` starts a comment line."""
    rows, _ = _data_rows(path, _text(path, "#"), delimiter=delimiter, spaces=True, width=3)
    width = usual_width(rows)
    full = [row for row in rows if len(row.cells) == width][:SAMPLE]
    columns = [at for at in range(2, width) if mostly_numbers(row.cells[at] for row in full)]
    if not columns:
        raise FormatError(f"{place_of(path, full[-1])}: expected two words and a score, found {shown_cells(full[-1])}")
    at = columns[0]
    rows = list(dropwhile(lambda row: len(row.cells) > at and _SCORE_HEADING.fullmatch(row.cells[at]), rows))
    if row := next((row for row in rows if not all(row.cells[:2])), None):
        raise FormatError(f"{place_of(path, row)}: expected two words and a score, found {shown_cells(row)}")
    check_no_extra_cells(path, rows, width)
    scores = read_numbers(path, rows, [at])[:, 0].tolist()
    return [ScoredPair(cells[0], cells[1], score) for (_, cells), score in zip(rows, scores, strict=True)]


def read_table(path: PathLike, *columns: str) -> Table:
    """A table whose header row holds these columns, in any letter case."""
    text = read_text(path)
    for delimiter in "\t;,":
        top = islice(parse_rows(path, text[:1_000_000], delimiter, sampling=True), _MOST_TITLES)
        header = next((row for row in top if all(_find(row.cells, name) >= 0 for name in columns)), None)
        if header is None:
            continue
        if len(header.cells) == 1:  # nothing needs a delimiter, so a comma in a text is not one
            rows = [Row(line, [" ".join(cells)]) for line, cells in split_rows(path, text, "\t") if line > header.line]
            return Table(path, header.cells, rows)
        headings, *rows = (row for row in split_rows(path, text, delimiter) if row.line >= header.line)
        rows = [row for row in rows if row.cells != headings.cells]  # files that were joined repeat their header
        check_no_extra_cells(path, rows, len(header.cells))
        width = max(len(row.cells) for row in (headings, *rows))  # notes may stand under no heading
        for _, cells in headings, *rows:
            cells += [""] * (width - len(cells))
        return Table(path, headings.cells, rows)
    first = next(parse_rows(path, text, guess_delimiter(path, text, 2) or ",", sampling=True), None)
    if first is None:
        raise FormatError(f"{path} is empty")
    raise FormatError(
        f"{path} needs a header row with {' and '.join(map(repr, columns))}, but starts with {shown_cells(first)}; "
        "add that row, or give your own columns' names"
    )


def read_series(path: PathLike, *, label_columns: int | None = None) -> Series:
    """A series of numbers on each row, as float32.

    `label_columns` is how many columns on the left name the series. By default, the labels are the columns of text
    and those whose heading marks them out, as `year` does in `station,year,d1,d2,d3`.
    """
    text = _text(path, "#")
    lines = io.StringIO(text, newline="").readlines()
    if len(lines) > 2 * SAMPLE:  # the top shows the layout, and NumPy reads the rest many times as fast
        with suppress(FormatError):
            rows, delimiter, labels, numeric = _series_layout(path, "".join(lines[: 2 * SAMPLE]), label_columns)
            found = plain_matrix(lines[rows[0].line - 1 :], delimiter, labels)
            if found and found[1].shape[1] == len(labels) + len(numeric):
                names = zip(*found[0], strict=True) if labels else [[]] * len(found[1])
                return _named(path, names, found[1].take(numeric, 1))
    rows, _, labels, numeric = _series_layout(path, text, label_columns)
    values = read_numbers(path, rows, numeric).astype(np.float32)
    return _named(path, ([cells[at] for at in labels if at < len(cells)] for _, cells in rows), values)


def _named(path: PathLike, labels: Iterable[Sequence[str]], values: np.ndarray) -> Series:
    names = [" ".join(cells).strip() or str(number) for number, cells in enumerate(labels, 1)]
    return Series(*without_total(path, names, values))


def without_total(path: PathLike, names: list[str], values: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The rows above a spreadsheet's closing total. "total" is a word too, so the numbers must add up."""
    if len(names) > 2 and _TOTAL.fullmatch(names[-1]):
        sums = values[:-1].sum(axis=0, dtype=np.float64)
        if np.linalg.norm(values[-1] - sums) < 0.02 * np.linalg.norm(sums):  # cells are saved as they are shown
            warnings.warn(f"{path}: left out the last row, {names[-1]!r}, which adds up the others", stacklevel=4)
            return names[:-1], values[:-1]
    return names, values


def _series_layout(path: PathLike, text: str, label_columns: int | None) -> tuple[list[Row], str, list[int], list[int]]:
    """The rows of series, their delimiter, the columns of labels and those of numbers."""
    rows, delimiter = _data_rows(path, text, spaces=True, keep_index=True)
    width = usual_width(rows)
    sample = [row.cells for row in rows[:SAMPLE] if len(row.cells) == width]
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
    check_no_extra_cells(path, rows, width)
    return rows, delimiter, sorted(set(range(width)) - set(numeric)), numeric


def write_csv(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a table atomically: with tabs if the name holds `.tsv`, and compressed if it ends so.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which the readers here take off again.
    The byte-order mark is what makes Excel read UTF-8.
    """
    _check_table_name(path)
    with writing(path) as stream:
        text = io.TextIOWrapper(stream, "utf-8-sig", "backslashreplace", newline="")
        writer = csv.writer(text, delimiter="\t" if ".tsv" in Path(str(path).lower()).suffixes else ",")
        writer.writerows(map(_defused, chain([header], rows)))
        text.detach()


def _check_table_name(path: PathLike) -> None:
    """Excel refuses to open CSV under the name of another format, and a real workbook of that name would be lost."""
    if (ending := Path(path).suffix.lower()) in {".xlsx", ".xls", ".ods", ".json"}:
        raise SettingError(f"cannot write a table as {ending}: end the name {path} in .csv, which spreadsheets open")


def check_table_output(path: PathLike, *inputs: PathLike | None) -> None:
    """Raise now, before a long job, if `write_csv` would fail or replace one of the job's `inputs`."""
    _check_table_name(path)
    check_writable(path, inputs=inputs)


def _defused(row: Sequence[object]) -> list[object]:
    return [
        f"'{cell}"
        if isinstance(cell, str) and not cell[:1].isalnum() and FORMULA.match(cell) and not NUMBER.fullmatch(cell)
        else cell
        for cell in row
    ]


def _data_rows(
    path: PathLike,
    text: str,
    *,
    delimiter: str | None = None,
    spaces: bool = False,
    width: int = 2,
    keep_index: bool = False,
) -> tuple[list[Row], str]:
    """The rows below any title, and their delimiter. `width` is the fewest columns that make sense."""
    if delimiter is not None and len(delimiter) != 1:
        raise SettingError(f"delimiter must be one character, not {delimiter!r}")
    delimiter = delimiter or guess_delimiter(path, text, width) or (SPACES if spaces else "\t")
    rows = split_rows(path, text, delimiter)
    if not rows:
        raise FormatError(f"{path} is empty")
    usual = usual_width(rows)
    if usual < width:
        raise FormatError(
            f"{place_of(path, rows[0])}: expected {width} or more columns, split by tabs, commas or semicolons"
            f"{' or spaces' if spaces else ''}, found {shown_cells(rows[0])}"
        )
    # Beside a pair, further columns such as notes may well be empty.
    full = range(2, usual + 1) if width == 2 and not keep_index else [usual]
    titles = next(at for at, row in enumerate(rows) if len(row.cells) in full or _names_languages(row))
    if keep_index:  # a short first series is a fault to report, not a title
        titles = next((at for at in range(titles) if mostly_numbers(rows[at].cells)), titles)
    rows = rows[titles if titles <= _MOST_TITLES else 0 :]
    if not keep_index and usual > width and counts_up([row.cells[0] for row in rows[1:SAMPLE]]):
        rows = [Row(line, cells[1:]) for line, cells in rows if len(cells) > 1]
    return rows, delimiter


def _text(path: PathLike, comment: str | None = None) -> str:
    text = read_text(path)
    return re.sub(rf"(?<![^\r\n]){comment}[^\r\n]*", "", text) if comment and comment in text else text


def loosely(name: str) -> str:
    """What the spellings of one heading or label share, as "Sport." and "sport" do."""
    return " ".join(normalize("NFKC", name).casefold().replace("’", "'").split()).rstrip(".")


def _find(header: list[str], name: str) -> int:
    headings, wanted = [loosely(cell.strip('"')) for cell in header], loosely(name)
    return header.index(name) if name in header else headings.index(wanted) if wanted in headings else -1


def _language_columns(rows: list[Row]) -> list[Row]:
    """The rows below a header, if there is one, from the first of two columns that it names as languages."""
    for top, row in enumerate(rows[:3]):
        if _names_languages(row) and (top == 0 or row.cells[0] != "it"):  # "it es" is early in a real dictionary
            first = int(not _LANGUAGE_HEADING.fullmatch(row.cells[0]))
            return [Row(line, cells[1:]) for line, cells in rows[top + 1 :] if cells[1:]] if first else rows[top + 1 :]
    return rows


def _names_languages(row: Row) -> bool:
    """Whether two different languages head the columns, after any column of ids."""
    pair = row.cells[bool(_LABEL_HEADING.fullmatch(row.cells[0])) :][:2]
    return len(set(pair)) == 2 and all(map(_LANGUAGE_HEADING.fullmatch, pair))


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
