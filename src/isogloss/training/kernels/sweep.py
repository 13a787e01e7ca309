"""Skip-gram and CBOW over a planned shard. They only choose rows; `tile` does the learning."""

from typing import NamedTuple

import numpy as np

from isogloss.training.kernels import helper
from isogloss.training.kernels.plan import Plan, Sampler, samples_for
from isogloss.training.kernels.rows import copy_except, gather, prefetch, scatter
from isogloss.training.kernels.tile import MOST_INPUTS, OUTPUTS, update, update_each

_LOOKAHEAD = 8  # words


class Objective(NamedTuple):
    skipgram: bool
    cbow_mean: bool
    stride: int  # floats in a padded row


class Workbench(NamedTuple):
    """A thread's scratch space, for MOST_INPUTS words at a time."""

    contexts: np.ndarray  # for each word, the addresses of its window's rows
    ones: np.ndarray  # as many as a window has rows
    hidden: np.ndarray  # for each word, the addresses of two rows: its joined context after and before the update
    tile_inputs: np.ndarray  # for each tile of the words' outputs, the address of the joined context
    losses: np.ndarray  # one register


@helper
def _fetch_word(sampler: Sampler, plan: Plan, word: int, last: int, stride: int) -> None:
    """Start fetching the rows that a later word brings with it."""
    ahead = np.uint64(min(word + _LOOKAHEAD, last - 1))
    start, end = plan.starts[ahead], plan.starts[ahead + np.uint64(1)]
    prefetch(plan.outputs, start, end - start if len(sampler.paths) else 1, stride)
    prefetch(plan.inputs, min(word + MOST_INPUTS + _LOOKAHEAD + min(sampler.window, 32), last), 1, stride)


@helper
def _fetch_samples(sampler: Sampler, plan: Plan, done: int, stride: int) -> None:
    """Start fetching the samples that a later word is the first to draw, `done` words into the shard."""
    start, end = samples_for(sampler, done + _LOOKAHEAD), samples_for(sampler, done + _LOOKAHEAD + 1)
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
    context, outputs, signs, stride = bench.contexts[0], plan.outputs, plan.signs, objective.stride
    predictions = 0
    for word in range(first, last):
        _fetch_word(sampler, plan, word, last, stride)
        _fetch_samples(sampler, plan, word - first, stride)
        size = _context_size(plan, word)
        copy_except(context, plan.inputs, plan.lows[np.uint64(word)], size, word)
        predictions += size
        for row in range(0, size, MOST_INPUTS):
            for tile in range(plan.starts[word], plan.starts[word + 1], OUTPUTS):
                update(context, row, min(size - row, MOST_INPUTS), outputs, signs, tile, rate, stride, bench.losses)
    return predictions


@helper
def cbow(
    sampler: Sampler, objective: Objective, plan: Plan, bench: Workbench, first: int, last: int, rate: float
) -> int:
    """Like `skipgram`. The contexts of MOST_INPUTS words are joined before any of them is trained."""
    outputs, signs, starts, stride = plan.outputs, plan.signs, plan.starts, objective.stride
    contexts, ones, hidden, tile_inputs, losses = bench
    predictions = 0
    for batch in range(first, last, MOST_INPUTS):
        words, tiles = min(MOST_INPUTS, last - batch), np.int64(0)
        for place in range(words):
            word = batch + place
            _fetch_word(sampler, plan, word, last, stride)
            size = _context_size(plan, word)
            if size:
                copy_except(contexts[place], plan.inputs, plan.lows[np.uint64(word)], size, word)
                gather(hidden[place], contexts[place], size, 1 / size if objective.cbow_mean else 1.0, stride)
                predictions += 1
            while starts[batch] + tiles * OUTPUTS < starts[np.uint64(word + 1)]:
                tile_inputs[tiles] = hidden[place, 0]
                tiles += 1
        for tile in range(0, tiles, MOST_INPUTS):
            count, start = min(tiles - tile, MOST_INPUTS), starts[batch] + tile * OUTPUTS
            update_each(tile_inputs, tile, count, outputs, signs, start, rate, stride, losses)
        for place in range(words):
            _fetch_samples(sampler, plan, batch + place - first, stride)
            size = _context_size(plan, batch + place)
            if size:
                # As in gensim, each word takes the whole change of a mean, and its share of the change of a sum.
                scatter(hidden[place], contexts[place], ones, size, 1.0 if objective.cbow_mean else 1 / size, stride)
    return predictions
