"""Changes to rows, as they travel between workers: only touched rows, in bfloat16."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from isogloss.training.kernels.changes import add_changes, collect_changes, narrow
from isogloss.training.kernels.damping import merge_weight


class Changes(NamedTuple):
    rows: np.ndarray
    values: np.ndarray  # the high halves of float32 numbers, whose range suits the smallest change
    settled: np.ndarray  # see `damping.settled`


def take_changes(trained: np.ndarray, base: np.ndarray, rows: np.ndarray, settled: np.ndarray, size: int) -> Changes:
    """How those of `rows` that were touched differ from `base`. They are set back to it."""
    values, rows = np.empty((len(rows), size), np.uint16), rows.astype(np.int32)
    touched = collect_changes(trained, base, rows, values)
    return Changes(rows[:touched], values[:touched], settled[rows[:touched]].astype(np.float32))


def merge(*changes: Changes) -> Changes:
    """The damped sum of changes that workers made unaware of each other."""
    rows, places = np.unique(np.concatenate([change.rows for change in changes]), return_inverse=True)
    settled = np.bincount(places, np.concatenate([change.settled for change in changes]), len(rows))
    sums = np.zeros((len(rows), changes[0].values.shape[1]), np.float32)
    for change in changes:
        add_changes(sums, places[: len(change.rows)].astype(np.int32), change.values)
        places = places[len(change.rows) :]
    values = np.empty(sums.shape, np.uint16)
    narrow(sums, merge_weight(settled).astype(np.float32), values)
    return Changes(rows, values, np.empty(0, np.float32))


def apply(matrices: Sequence[np.ndarray], changes: Changes) -> None:
    for matrix in matrices:
        add_changes(matrix, changes.rows, changes.values)
