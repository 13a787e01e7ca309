"""Reading what vectors are tested on: rated word pairs, and analogies."""

import re
from typing import NamedTuple

from isogloss.errors import FormatError
from isogloss.formats.streams import PathLike, read_text
from isogloss.formats.tables import read_scored_pairs

_SEPARATOR = re.compile(r"[\t,;|]")
_RATING = re.compile(r'(?:^|[\s,;"|])[-+−]?\.?\d[\d.]*(?:[eE][-+]?\d+)?%?(?:$|[\s,;"|])')


class RatedPairs(NamedTuple):
    name: str
    pairs: list[tuple[str, str, float]]


class Analogies(NamedTuple):
    """`words` has four for each question, and `sizes` the number of questions under each of the `titles`."""

    name: str
    titles: list[str]
    sizes: list[int]
    words: list[str]
    skipped: int


def read_benchmark(path: PathLike) -> RatedPairs | Analogies:
    """Analogies if the file has section titles, or more lines of four words than with a number; else rated pairs."""
    lines = read_text(path).splitlines()
    asked = [line for line in lines[:1000] if len(_fields(line)) == 4 and not _RATING.search(line)]
    rated = [line for line in lines[:1000] if _RATING.search(line)]
    if len(asked) > len(rated) or any(line.startswith(": ") for line in lines[:10]):
        return _parse_analogies(path, lines)
    return read_pairs(path)


def read_pairs(path: PathLike, delimiter: str | None = None) -> RatedPairs:
    return RatedPairs(str(path), list(read_scored_pairs(path, delimiter=delimiter)))


def read_analogies(path: PathLike) -> Analogies:
    """Lines of four words, under titles that start with a colon. Other lines are skipped, as gensim skips them."""
    return _parse_analogies(path, read_text(path).splitlines())


def _parse_analogies(path: PathLike, lines: list[str]) -> Analogies:
    titles, starts, skipped = ["questions"], [0], 0
    words: list[str] = []
    for line in lines:
        fields = _fields(line)
        if fields and fields[0].startswith(":") and (fields[0] == ":" or len(fields) != 4):
            titles.append(line.strip(': \t,;|"'))
            starts.append(len(words) // 4)
        elif len(fields) == 4 and fields[0] != "#":
            words += fields
        elif fields and not fields[0].startswith("#"):
            skipped += 1
    if not words:
        raise FormatError(f"{path} holds no analogy; each is a line of four words, as in: man king woman queen")
    sizes = [end - start for start, end in zip(starts, [*starts[1:], len(words) // 4], strict=True)]
    untitled = 0 if sizes[0] else 1
    return Analogies(str(path), titles[untitled:], sizes[untitled:], words, skipped)


def _fields(line: str) -> list[str]:
    """A line's words. They are apart by spaces, unless a spreadsheet has saved the file."""
    words = line.split()
    if len(words) == 4 and "," not in line and ";" not in line and '"' not in line:
        return words
    cells = [word for cell in _SEPARATOR.split(line) if (word := cell.strip(' "'))]
    if len(cells) == 1:
        return cells[0].split()
    return cells if len(cells) == 4 else words
