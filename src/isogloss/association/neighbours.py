"""The pairs of content words that stand together in a text."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from isogloss.association.content import Content, TextOptions
from isogloss.errors import DataError

_BLOCK = 256
_WIDEST_GAP = 2


@dataclass
class Neighbours:
    """A value for each distinct pair. `first` and `second` are rows of the `Content`."""

    first: np.ndarray
    second: np.ndarray
    counts: np.ndarray
    gaps: np.ndarray
    """The fewest words that ever stand between the two."""
    sentences: np.ndarray

    def cosines(self, units: np.ndarray) -> np.ndarray:
        return pair_products(units, self.first, self.second).clip(-1, 1)


def find_neighbours(content: Content, options: TextOptions, *, close: bool) -> Neighbours:
    """Pair each content word with the next. Names and words without a vector part their neighbours.

    A pair stays within a sentence and, if `close`, spans no punctuation and few words. `raw` lifts both limits.
    """
    document, coverage = content.document, content.coverage
    tokens = np.flatnonzero(~content.skipped)
    rows, gaps = content.rows[tokens], np.diff(tokens) - 1
    paired = (rows[:-1] >= 0) & (rows[1:] >= 0) & (rows[:-1] != rows[1:])
    if not options.get("raw"):
        paired &= np.diff((document.after_break.cumsum() if close else document.sentence_ids)[tokens]) == 0
        if close:
            paired &= gaps <= _WIDEST_GAP
    if not paired.any():
        min_count = options.get("min_count", 1)
        raise DataError(
            f"no two of the text's content words stand together and both have a vector ({coverage.tokens:,} content "
            f"words, {coverage.unknown_tokens:,} of them unknown): give a longer text, or other vectors"
            + (f", or a min_count below {min_count}" if min_count > 1 else "")
        )

    places = np.flatnonzero(paired)
    codes = rows[places] * len(content.words) + rows[places + 1]
    order = codes.argsort()
    runs = np.flatnonzero(np.diff(codes[order], prepend=-1))
    # Each pair is quoted where its words first stand closest.
    gaps, places = np.divmod(np.minimum.reduceat((gaps[places] * len(tokens) + places)[order], runs), len(tokens))
    return Neighbours(
        rows[places], rows[places + 1], np.diff(runs, append=len(codes)), gaps, document.quote(tokens[places])
    )


def pair_products(matrix: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The dot product of each pair of rows, in blocks that stay in the processor's cache."""
    products = np.empty(len(first), matrix.dtype)
    for start in range(0, len(first), _BLOCK):
        block = slice(start, start + _BLOCK)
        np.vecdot(matrix.take(first[block], 0), matrix.take(second[block], 0), out=products[block])
    return products


@contextmanager
def uncollected() -> Iterator[None]:
    """For making many small records. Python would search them for garbage over and over, which triples the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
