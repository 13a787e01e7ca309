"""Skip-gram and CBOW over a planned shard. They only choose rows; `tile.update` does the learning."""

from typing import NamedTuple

import numpy as np

from isogloss.training.kernels import helper
from isogloss.training.kernels.plan import Plan
from isogloss.training.kernels.tile import MOST_INPUTS, OUTPUTS, copy_except, gather, prefetch, scatter, update

_LOOKAHEAD = 3  # words


class Objective(NamedTuple):
    skipgram: bool
    cbow_mean: bool
    stride: int  # floats in a padded row


class Workbench(NamedTuple):
    """A thread's scratch space."""

    context: np.ndarray  # addresses of a window's rows
    ones: np.ndarray  # as many
    hidden: np.ndarray  # addresses of two rows, for CBOW's joined context after and before its update
    losses: np.ndarray  # one register


@helper
def sweep(objective: Objective, plan: Plan, bench: Workbench, first: int, last: int, kept: int, rate: float) -> int:
    """Train on a plan whose rows have become addresses. Adds to `bench.losses`, and returns the predictions made."""
    inputs, outputs, signs, starts, stride = plan.inputs, plan.outputs, plan.signs, plan.starts, objective.stride
    context, ones, hidden, losses = bench
    predictions = 0
    for word in range(first, last):
        ahead = np.uint64(min(word + _LOOKAHEAD, last - 1))
        prefetch(outputs, starts[ahead], starts[ahead + np.uint64(1)] - starts[ahead], stride)
        prefetch(inputs, min(word + _LOOKAHEAD + 6, kept - 1), 1, stride)

        low = plan.lows[np.uint64(word)]
        size = plan.highs[np.uint64(word)] - low - 1
        if size == 0:
            continue
        copy_except(context, inputs, low, size, word)

        rows, count = context, size
        if not objective.skipgram:
            rows, count = hidden, 1
            share = 1 / size if objective.cbow_mean else 1.0
            gather(hidden, context, size, share, stride)
        predictions += count
        for row in range(0, count, MOST_INPUTS):
            for tile in range(starts[word], starts[word + 1], OUTPUTS):
                update(rows, row, min(count - row, MOST_INPUTS), outputs, signs, tile, rate, stride, losses)
        if not objective.skipgram:
            # As in gensim, each word takes the whole change of a mean, and its share of the change of a sum.
            scatter(hidden, context, ones, size, 1.0 if objective.cbow_mean else 1 / size, stride)
    return predictions
