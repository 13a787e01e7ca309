"""Differences of rows in bfloat16, which is the high half of a float32."""

import numpy as np

from isogloss.training.kernels import helper, kernel


@helper
def _narrowed(value: float) -> np.uint16:
    return np.uint16((np.float32(value).view(np.uint32) + np.uint32(0x8000)) >> np.uint32(16))


@kernel
def collect_changes(trained: np.ndarray, base: np.ndarray, rows: np.ndarray, values: np.ndarray) -> int:
    """Keep at the front of `rows` those that differ, with their differences in `values`; reset them; count them."""
    touched = 0
    for row in rows:
        after, before, change, any_bits = trained[row], base[row], values[touched], np.uint16(0)
        for column in range(len(change)):
            change[column] = _narrowed(after[column] - before[column])
            any_bits |= change[column]
        if any_bits:
            for column in range(len(change)):
                after[column] = before[column]
            rows[touched] = row
            touched += 1
    return touched


@kernel
def add_changes(matrix: np.ndarray, rows: np.ndarray, values: np.ndarray) -> None:
    for place in range(len(rows)):
        row, change = matrix[rows[place]], values[place]
        for column in range(len(change)):
            row[column] += np.uint32(np.uint32(change[column]) << np.uint32(16)).view(np.float32)


@kernel
def narrow(
    sums: np.ndarray, weights: np.ndarray, extras: np.ndarray, direction: np.ndarray, values: np.ndarray
) -> None:
    """values[i] = weights[i] * sums[i] + extras[i] * direction"""
    for place in range(len(sums)):
        row, change, weight, extra = sums[place], values[place], weights[place], extras[place]
        for column in range(len(change)):
            change[column] = _narrowed(row[column] * weight + direction[column] * extra)
