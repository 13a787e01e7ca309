"""The compiled loops of queries. Loading Numba takes longer than most queries, so callers import this module late."""

import heapq
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba import njit


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    compiled = partial(njit, function, nogil=True, error_model="numpy")
    try:
        return compiled(cache=True)
    except RuntimeError:  # no folder can be written, as in some containers
        return compiled()


@njit(fastmath={"reassoc", "contract"}, forceinline=True)
def _dot(first: np.ndarray, second: np.ndarray) -> np.float32:
    total = np.float32(0)
    for place in range(len(second)):
        total += np.float32(first[place]) * second[place]
    return total


@kernel
def contenders(codes: np.ndarray, steps: np.ndarray, query: np.ndarray, margin: float, k: int) -> np.ndarray:
    """The rows that may be among the `k` best, where a row scores `(codes @ query ± margin) * steps`."""
    rows, ceilings, found = np.empty(len(codes), np.int64), np.empty(len(codes), np.float32), 0
    floors, floor = [np.float32(-2)] * k, np.float32(-2)  # the k highest so far, and the least of those
    for row in range(len(codes)):
        total = _dot(codes[row], query)
        ceiling = (total + margin) * steps[row]
        if ceiling >= floor:
            rows[found], ceilings[found] = row, ceiling
            found += 1
            heapq.heappushpop(floors, np.float32((total - margin) * steps[row]))
            floor = floors[0]
    return rows[:found][ceilings[:found] >= floor]


@kernel
def mean_of_ngrams(word: bytes, table: np.ndarray, min_n: int, max_n: int, mean: np.ndarray) -> None:
    """`Subwords.compose` for one word in its brackets, to the last bit. `mean` starts as zeros."""
    count = 0
    for start in range(len(word)):
        if word[start] & 0xC0 == 0x80:  # inside a character
            continue
        hashed, size = np.uint32(2166136261), 0
        for place in range(start, len(word)):
            hashed = np.uint32((hashed ^ np.uint32(np.int8(word[place]))) * 16777619)
            is_last = place + 1 == len(word)
            if is_last or word[place + 1] & 0xC0 != 0x80:
                size += 1
                if size >= min_n and (size > 1 or not (start == 0 or is_last)):
                    row = table[hashed % np.uint32(len(table))]
                    for column in range(len(mean)):
                        mean[column] += row[column]
                    count += 1
                if size == max_n:
                    break
    for column in range(len(mean)):
        mean[column] /= np.float32(max(count, 1))
