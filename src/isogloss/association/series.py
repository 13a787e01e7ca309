"""A table of series, held as vectors are."""

from collections import Counter
from unicodedata import normalize

from isogloss.formats.streams import PathLike
from isogloss.formats.tables import read_series
from isogloss.vectors.keyed import KeyedVectors


def load_series(path: PathLike, *, label_columns: int | None = None, limit: int | None = None) -> KeyedVectors:
    """Each row under its label cells, or its number. Rows that share a label become "label #1", "label #2"."""
    names, values = read_series(path, label_columns=label_columns)
    names = [normalize("NFC", name) for name in names]  # as typed names are looked up
    totals, seen = Counter(names), Counter[str]()
    keys = []
    for name in names[:limit]:
        seen[name] += 1
        keys.append(name if totals[name] == 1 else f"{name} #{seen[name]}")
    return KeyedVectors.from_arrays(keys, values[:limit])
