"""Changes to rows, as they travel between workers: only touched rows, in bfloat16."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from isogloss.training.kernels.changes import add_changes, collect_changes, narrow
from isogloss.training.kernels.damping import merge_weight, settled
from isogloss.vectors.search import unit

# Word vectors share a large common part, so the rows of each kind settle along one direction far sooner than in any
# other. These are the shares of a row's pull that hold across it.
_INPUT_SLACK, _OUTPUT_SLACK = 0.3, 0.1


class Changes(NamedTuple):
    rows: np.ndarray
    values: np.ndarray  # the high halves of float32 numbers, whose range suits the smallest change
    pulls: np.ndarray  # see `damping.settled`


def take_changes(trained: np.ndarray, base: np.ndarray, rows: np.ndarray, pulls: np.ndarray, size: int) -> Changes:
    """How those of `rows` that were touched differ from `base`. They are set back to it."""
    values, rows = np.empty((len(rows), size), np.uint16), rows.astype(np.int32)
    touched = collect_changes(trained, base, rows, values)
    return Changes(rows[:touched], values[:touched], pulls[rows[:touched]].astype(np.float32))


def merge(outputs: range, *changes: Changes) -> Changes:
    """The damped sum of changes that workers made unaware of each other. `outputs` are the output and node rows."""
    rows, places = np.unique(np.concatenate([change.rows for change in changes]), return_inverse=True)
    sums, start = np.zeros((len(rows), changes[0].values.shape[1]), np.float32), 0
    for change in changes:
        add_changes(sums, places[start : start + len(change.rows)].astype(np.int32), change.values)
        start += len(change.rows)

    pulls, values = np.concatenate([change.pulls for change in changes]), np.empty(sums.shape, np.uint16)

    def weights(share: float) -> np.ndarray:
        return merge_weight(np.bincount(places, settled(pulls * share), len(rows))).astype(np.float32)

    along, for_inputs, for_outputs = weights(1), weights(_INPUT_SLACK), weights(_OUTPUT_SLACK)
    first, last = np.searchsorted(rows, [outputs.start, outputs.stop])
    for block, across in (slice(first), for_inputs), (slice(first, last), for_outputs), (slice(last, None), for_inputs):
        direction = _main_direction(sums[block])
        extras = np.einsum("rc,c->r", sums[block], direction) * (along[block] - across[block])
        narrow(sums[block], across[block], extras, direction, values[block])
    return Changes(rows, values, np.empty(0, np.float32))


def _main_direction(changes: np.ndarray) -> np.ndarray:
    """The unit vector that most changes lie along, by power iteration on a sample."""
    sample = unit(changes[:: len(changes) // 500 + 1])
    direction = np.ones((1, changes.shape[1]), np.float32)
    for _ in range(8):
        direction = unit(direction @ sample.T @ sample)
    return direction[0]


def apply(matrices: Sequence[np.ndarray], changes: Changes) -> None:
    for matrix in matrices:
        add_changes(matrix, changes.rows, changes.values)
