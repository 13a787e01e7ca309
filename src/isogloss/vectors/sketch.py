"""Exact single queries on a large table, from a quarter of the bytes.

One query is bound by memory, not by arithmetic. A copy of the table at a byte a value gives each row's cosine an upper
bound, and only the rows whose bound reaches the best are read in full. This module loads Numba, so it is imported
only once a process has shown that it asks many such queries.
"""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np

from isogloss.devices import usable_cores
from isogloss.vectors.search import best_of, float32_blocks, products

_MOST_THREADS = 8
_BLOCK = 1 << 17  # values rounded at a time


class Sketch:
    """Row i, at unit length, is within half of `steps[i]` of `codes[i] * steps[i]` in every dimension."""

    def __init__(self, table: np.ndarray, scale: np.ndarray) -> None:
        self.table, self.scale = table, scale
        self.codes, self.steps = np.empty(table.shape, np.int8), np.empty(len(table), np.float32)
        self.threads = min(usable_cores(), _MOST_THREADS)
        with np.errstate(all="ignore"):  # rows that are zero or not finite never rank, whatever their codes
            for rows, block in float32_blocks(table, _BLOCK // table.shape[1]):
                steps = np.abs(block).max(axis=1) / 127
                self.codes[rows] = np.rint(block / steps[:, None])
                self.steps[rows] = steps * scale[rows]

    def cosines(self, query: np.ndarray, k: int) -> np.ndarray:
        """Each row's cosine with a unit query where it may be among the `k` best; elsewhere a value below those."""
        bounds = np.empty(len(self.table), np.float32)
        margin = np.float32(0.51 * np.abs(query).sum())  # a half for the codes, and a little for float32
        parts = zip(*(np.array_split(array, self.threads) for array in (self.codes, self.steps, bounds)), strict=True)
        with ThreadPoolExecutor(self.threads) as pool:
            list(pool.map(lambda part: _upper_bounds(*part, query, margin), parts))
        leaders = best_of(bounds, k)
        rows = np.flatnonzero(bounds >= self._exact(query, leaders).min(initial=np.inf))
        if len(rows) > len(bounds) // 16:
            return self._exact(query, slice(None))
        bounds[rows] = self._exact(query, rows)
        return bounds

    def _exact(self, query: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        return products(query, self.table[rows]) * self.scale[rows]


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _upper_bounds(codes: np.ndarray, steps: np.ndarray, bounds: np.ndarray, query: np.ndarray, margin: float) -> None:
    for row in range(len(codes)):
        total = np.float32(0)
        for column in range(len(query)):
            total += np.float32(codes[row, column]) * query[column]
        bounds[row] = (total + margin) * steps[row] if steps[row] > 0 else -np.inf
