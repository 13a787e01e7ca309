"""Skip-gram and CBOW over a planned shard. They only choose rows; `tile` does the learning."""

from typing import NamedTuple

import numpy as np

from isogloss.training.kernels import helper
from isogloss.training.kernels.plan import Plan, Sampler, redraw_negatives, samples_for
from isogloss.training.kernels.rows import copy_except, prefetch
from isogloss.training.kernels.tile import MOST_INPUTS, OUTPUTS, update, update_each
from isogloss.training.kernels.windows import join_contexts, spread_changes

_LOOKAHEAD = 12  # words
SMALLEST_BATCH, LARGEST_BATCH = 4, 6  # words


class Objective(NamedTuple):
    skipgram: bool
    cbow_mean: bool
    stride: int  # floats in a padded row


class Workbench(NamedTuple):
    """A thread's scratch space. See `windows` for what CBOW keeps for each word of a batch."""

    context: np.ndarray  # addresses of a window's rows
    begins: np.ndarray
    factors: np.ndarray
    hidden: np.ndarray
    tile_inputs: np.ndarray  # for each tile of a batch's outputs, the address of the joined context
    steps: np.ndarray  # one for each of those outputs
    losses: np.ndarray  # one register


@helper
def _fetch_word(sampler: Sampler, plan: Plan, word: int, last: int, stride: int) -> None:
    """Start fetching the rows that a later word brings with it."""
    ahead = np.uint64(min(word + _LOOKAHEAD, last - 1))
    start, end = plan.starts[ahead], plan.starts[ahead + np.uint64(1)]
    prefetch(plan.outputs, start, end - start if len(sampler.paths) else 1, stride)
    prefetch(plan.inputs, min(word + LARGEST_BATCH + _LOOKAHEAD + min(sampler.window, 32), last), 1, stride)


@helper
def _fetch_samples(sampler: Sampler, plan: Plan, done: int, words: int, stride: int) -> None:
    """Start fetching the samples that that many later words are the first to draw, `done` words into the shard."""
    start, end = samples_for(sampler, done + _LOOKAHEAD), samples_for(sampler, done + _LOOKAHEAD + words)
    if start < end:
        prefetch(plan.pool, start, end - start, stride)


@helper
def _context_size(plan: Plan, word: int) -> int:
    return plan.highs[np.uint64(word)] - plan.lows[np.uint64(word)] - 1


@helper
def skipgram(
    sampler: Sampler, objective: Objective, plan: Plan, bench: Workbench, first: int, last: int, rate: float
) -> int:
    """Train on a plan whose rows have become addresses. Adds to `bench.losses`, and returns the predictions made."""
    context, outputs, signs, stride = bench.context, plan.outputs, plan.signs, objective.stride
    predictions = 0
    for word in range(first, last):
        _fetch_word(sampler, plan, word, last, stride)
        _fetch_samples(sampler, plan, word - first, np.int64(1), stride)
        size = _context_size(plan, word)
        copy_except(context, plan.inputs, plan.lows[np.uint64(word)], size, word)
        predictions += size
        shared_until = sampler.most_sharing
        for row in range(0, size, MOST_INPUTS):
            if row == shared_until:
                redraw_negatives(sampler, plan, word, row, samples_for(sampler, last - first))
                shared_until += sampler.most_sharing
            for tile in range(plan.starts[word], plan.starts[word + 1], OUTPUTS):
                update(context, row, min(size - row, MOST_INPUTS), outputs, signs, tile, rate, stride, bench.losses)
    return predictions


@helper
def _next_batch(
    sampler: Sampler, objective: Objective, plan: Plan, bench: Workbench, first: int, last: int
) -> np.int64:
    """Describe the windows from word `first` on in `bench`, and return how many make a batch.

    If it can, a batch ends before a window that does not grow out of the one before.
    """
    lows, highs, words = plan.lows, plan.highs, np.uint64(0)
    for word in range(np.uint64(first), np.uint64(min(first + LARGEST_BATCH, last))):
        before = word - np.uint64(words > 0)
        is_grown = (words > 0) & (lows[word] == lows[before]) & (highs[word] >= highs[before])
        if words >= SMALLEST_BATCH and not is_grown:
            break
        _fetch_word(sampler, plan, np.int64(word), last, objective.stride)
        bench.begins[words] = highs[before] if is_grown else lows[word]
        # As in gensim, each word takes the whole change of a mean, and its share of the change of a sum.
        whole, share = np.float32(1), np.float32(1) / np.float32(max(_context_size(plan, word), 1))
        factors = bench.factors[words]
        factors[0], (factors[1], factors[2]) = is_grown, (share, whole) if objective.cbow_mean else (whole, share)
        words += np.uint64(1)
    return np.int64(words)


@helper
def cbow(
    sampler: Sampler, objective: Objective, plan: Plan, bench: Workbench, first: int, last: int, rate: float
) -> int:
    """Like `skipgram`, a batch of words at a time."""
    inputs, highs, starts, stride = plan.inputs, plan.highs, plan.starts, objective.stride
    _, begins, factors, hidden, tile_inputs, steps, losses = bench
    predictions, batch = 0, first
    while batch < last:
        words, tiles = _next_batch(sampler, objective, plan, bench, batch, last), np.int64(0)
        for place in range(words):
            predictions += _context_size(plan, batch + place) > 0
            while starts[batch] + tiles * OUTPUTS < starts[np.uint64(batch + place + 1)]:
                tile_inputs[np.uint64(tiles)] = hidden[place, 0]
                tiles += 1
        if tiles:
            join_contexts(inputs, highs, batch, words, begins, factors, hidden, stride)
            update_each(tile_inputs, tiles, plan.outputs, plan.signs, starts[batch], rate, stride, losses, steps)
            _fetch_samples(sampler, plan, batch - first, words, stride)
            spread_changes(inputs, highs, batch, words, begins, factors, hidden, stride)
        batch += words
    return predictions
