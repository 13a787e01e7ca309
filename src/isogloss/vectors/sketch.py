"""Exact single queries on a large table, from a quarter of the bytes.

One query is bound by memory, not by arithmetic. A copy of the table at a byte a value bounds each row's cosine from
both sides, and only the rows whose bounds reach the best need reading in full.
"""

import numpy as np

from isogloss.formats.blocks import in_parallel, threads
from isogloss.vectors.kernels import contenders
from isogloss.vectors.search import float32_blocks

_BLOCK = 1 << 17  # values rounded at a time
_SHARE = 1 << 24  # values that are worth a thread
_LANES = 32  # rows are padded to a multiple, since a ragged end takes as long as the rest


class Sketch:
    """Row i, at unit length, is within half of `steps[i]` of `codes[i] * steps[i]` in every dimension."""

    def __init__(self, table: np.ndarray, scale: np.ndarray) -> None:
        width, self.threads = table.shape[1], threads()
        self.codes = np.zeros((len(table), width + -width % _LANES), np.int8)
        self.steps = np.empty(len(table), np.float32)
        with np.errstate(all="ignore"):
            for rows, block in float32_blocks(table, _BLOCK // width):
                steps = np.abs(block).max(axis=1) / 127
                self.codes[rows, :width] = np.rint(block / steps[:, None])
                self.steps[rows] = np.where(scale[rows] > 0, steps * scale[rows], np.nan)  # NaN never ranks

    def contenders(self, query: np.ndarray, rows: range, k: int) -> np.ndarray:
        """Those of `rows`, in order, that may be among the `k` nearest to a unit query."""
        padded = np.zeros(self.codes.shape[1], np.float32)
        padded[: len(query)] = query
        margin = np.float32(0.51 * np.abs(query).sum())  # a half for the codes, and a little for float32
        parts = min(1 + len(rows) * len(padded) // _SHARE, self.threads)

        def search(part: int) -> np.ndarray:
            start, stop = (rows.start + len(rows) * edge // parts for edge in (part, part + 1))
            return start + contenders(self.codes[start:stop], self.steps[start:stop], padded, margin, k)

        return np.concatenate(list(in_parallel(search, range(parts))))
