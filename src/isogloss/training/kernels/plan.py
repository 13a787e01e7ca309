"""All of a shard's choices, made before any row is touched: kept words, their windows and their output rows."""

from typing import NamedTuple

import numpy as np

from isogloss.training.kernels import helper
from isogloss.training.kernels.randomness import GOLDEN, below, chance, random_bits
from isogloss.training.kernels.rows import touch
from isogloss.training.kernels.tile import OUTPUTS


class Sampler(NamedTuple):
    """What choices are made from. Rows are numbered as in `Weights`."""

    tokens: np.ndarray  # the corpus; 0 ends a sentence
    words: np.ndarray  # for each token: the chance of keeping it, out of 2 ** 31, and its word
    noise: np.ndarray  # see `alias.alias_table`
    path_starts: np.ndarray  # word w's way down the Huffman tree is paths[path_starts[w]:path_starts[w + 1]]
    paths: np.ndarray  # the rows of the nodes, negated where the score should be low
    window: int
    shrink_windows: bool
    negative: int
    # A sample of the noise distribution is a negative for 2 ** reuse_bits words, while its row is still in the core's
    # cache. Their other negatives differ, and no word's chance to be one changes.
    reuse_bits: int
    most_sharing: int  # skip-gram's context words that meet the same negatives; a multiple of `tile.MOST_INPUTS`
    first_output: int
    spare_row: int  # fills up a word's last tile


class Plan(NamedTuple):
    """Kept word i is predicted from inputs[lows[i]:highs[i]], with outputs[starts[i]:starts[i + 1]]."""

    inputs: np.ndarray
    lows: np.ndarray
    highs: np.ndarray
    starts: np.ndarray
    outputs: np.ndarray
    signs: np.ndarray
    targets: np.ndarray  # the outputs that the words themselves decide
    pool: np.ndarray  # the samples that negatives are drawn from


@helper
def _is_kept(sampler: Sampler, place: int, seed: int) -> bool:
    return chance(seed, place) < sampler.words[sampler.tokens[place], 0]


@helper
def _margin(sampler: Sampler, edge: int, step: int, seed: int) -> tuple[int, int]:
    """Walk away from a shard until a window's worth of words are kept: the first place not needed, and how many."""
    place, kept = edge, 0
    while kept < sampler.window and 0 <= place < len(sampler.tokens) and sampler.tokens[place] != 0:
        kept += _is_kept(sampler, place, seed)
        place += step
    return place, kept


@helper
def choose_windows(sampler: Sampler, plan: Plan, start: int, end: int, seed: int) -> tuple[int, int, int]:
    """Subsample `tokens[start:end]` and its margins: the first and last word to predict, and all words kept.

    A token's fate depends only on its place and the seed, so neighbouring shards agree and their edge cuts no window.
    """
    outside, first = _margin(sampler, start - 1, np.int64(-1), seed)
    stop, after = _margin(sampler, end, np.int64(1), seed)
    inputs, lows, highs = plan.inputs, plan.lows, plan.highs
    kept = sentence = 0
    for place in range(outside + 1, stop):
        touch(sampler.words, 2 * np.int64(sampler.tokens[np.uint64(min(place + 64, stop - 1))]))
        token = sampler.tokens[np.uint64(place)]
        sentence = kept if token == 0 else sentence
        inputs[np.uint64(kept)], lows[np.uint64(kept)] = sampler.words[token, 1], sentence
        kept += chance(seed, place) < sampler.words[token, 0]

    # The windows' sizes take turns from a random start. A word's is as random as ever, but the processor foresees it,
    # and most windows start where the one before does.
    sentence_end, turn = kept, below(random_bits(~seed, start), sampler.window) + 1
    for word in range(kept - 1, -1, -1):
        turn = turn - 1 if turn > 1 else sampler.window
        sentence, reach = lows[np.uint64(word)], turn if sampler.shrink_windows else sampler.window
        lows[np.uint64(word)], highs[np.uint64(word)] = max(word - reach, sentence), min(word + reach + 1, sentence_end)
        sentence_end = word if word == sentence else sentence_end
    return first, kept - after, kept


@helper
def _reuse_gap(sampler: Sampler) -> int:
    """How many new samples come between two uses of one: enough that the two words share little context."""
    words = min(max(3 * sampler.window // 2, 7), 32)
    return -(-words * sampler.negative >> sampler.reuse_bits)


@helper
def samples_for(sampler: Sampler, words: int) -> int:
    """How many samples a shard's first words draw on."""
    return -(-words * sampler.negative >> sampler.reuse_bits) + ((1 << sampler.reuse_bits) - 1) * _reuse_gap(sampler)


@helper
def fill_pool(sampler: Sampler, pool: np.ndarray, size: int, phase: float) -> None:
    """Sample the noise distribution at steps of the golden ratio from `phase`, which cover it evenly."""
    noise, half, start = sampler.noise, np.uint64(32), np.uint64(phase * 2.0**63) << np.uint64(1)
    cells = np.uint64(len(noise))
    for entry in range(size):  # a loop of its own, so that the cache misses overlap
        point = start + np.uint64(entry) * GOLDEN
        pool[entry] = (point >> half) * cells + (np.uint64(np.uint32(point)) * cells >> half)  # a cell, and a fraction
        touch(noise, 2 * (pool[entry] >> 32))
    for entry in range(size):
        cell = pool[entry] >> 32
        edge, other = noise[np.uint64(cell), 0], np.int64(noise[np.uint64(cell), 1])
        pool[entry] = sampler.first_output + other + (np.uint32(pool[entry]) < edge) * (cell - other)


@helper
def list_targets(sampler: Sampler, plan: Plan, first: int, last: int) -> np.int64:
    """The spare row, then each word's own output row and its tree path. Returns how many rows that makes."""
    targets, used = plan.targets, np.uint64(1)  # unsigned, to spare Numba's test for negative indices
    targets[0] = sampler.spare_row
    for word in plan.inputs[first:last]:
        targets[used] = sampler.first_output + word
        used += np.uint64(sampler.negative > 0)
        if len(sampler.paths):
            for step in range(sampler.path_starts[word], sampler.path_starts[word + 1]):
                targets[used] = abs(sampler.paths[np.uint64(step)])
                used += np.uint64(1)
    return np.int64(used)


@helper
def deal_outputs(sampler: Sampler, plan: Plan, first: int, last: int) -> None:
    """Give each word that has context its own row, its draws from the pool and its tree path, in whole tiles."""
    pool, targets, outputs, signs = plan.pool, plan.targets, plan.outputs, plan.signs
    one, used, target = np.uint64(1), np.uint64(0), np.uint64(1)
    draw, bits, gap = np.uint64(0), np.uint64(sampler.reuse_bits), np.uint64(_reuse_gap(sampler))
    turns = (one << bits) - one
    for position in range(first, last):
        plan.starts[np.uint64(position)], padding = used, -sampler.negative - (sampler.negative > 0)
        if sampler.negative:
            own = outputs[used] = targets[target]
            signs[used], used, target = 1, used + one, target + one
            for _ in range(sampler.negative):
                other = outputs[used] = pool[(draw >> bits) + (draw & turns) * gap]
                signs[used], used, draw = -np.float32(other != own), used + one, draw + one
        if len(sampler.paths):
            word = plan.inputs[np.uint64(position)]
            for step in range(sampler.path_starts[word], sampler.path_starts[word + 1]):
                outputs[used], signs[used] = targets[target], np.sign(sampler.paths[np.uint64(step)])
                used, target, padding = used + one, target + one, padding - 1
        for _ in range(padding % OUTPUTS):
            outputs[used], signs[used], used = targets[0], 0, used + one
        if plan.highs[np.uint64(position)] - plan.lows[np.uint64(position)] == 1:
            used = np.uint64(plan.starts[np.uint64(position)])
    plan.starts[last] = used


@helper
def redraw_negatives(sampler: Sampler, plan: Plan, word: int, turn: int, samples: int) -> None:
    """Give a word other negatives, from anywhere among the pool's `samples`."""
    own, start = plan.starts[word], below(random_bits(word, turn), samples - sampler.negative + 1)
    for draw in range(sampler.negative):
        other = plan.outputs[own + 1 + draw] = plan.pool[start + draw]
        plan.signs[own + 1 + draw] = -np.float32(other != plan.outputs[own])
