"""All of a shard's choices, made before any row is touched: kept words, their windows and their output rows."""

from typing import NamedTuple

import numpy as np

from isogloss.training.kernels import helper
from isogloss.training.kernels.randomness import below, chance, random_bits
from isogloss.training.kernels.tile import OUTPUTS

# Each word draws its own negatives, from a stretch of POOL_REACH samples that slides along as the shard goes. A sample
# is drawn _POOL_REUSE times on average, so most rows are still in the core's cache; no word's chance changes.
POOL_REACH, _POOL_REUSE = 64, 3
_GOLDEN = (5**0.5 - 1) / 2


class Sampler(NamedTuple):
    """What choices are made from. Rows are numbered as in `Weights`."""

    tokens: np.ndarray  # the corpus; 0 ends a sentence
    words: np.ndarray  # for each token: the chance of keeping it, out of 2 ** 31, and its word
    cumulative: np.ndarray  # of the words' chances to be a negative; ends at 1
    guide: np.ndarray  # the first word whose cumulative chance exceeds i / len(guide)
    path_starts: np.ndarray  # word w's way down the Huffman tree is paths[path_starts[w]:path_starts[w + 1]]
    paths: np.ndarray  # the rows of the nodes, negated where the score should be low
    window: int
    shrink_windows: bool
    negative: int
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
    pool: np.ndarray


@helper
def _is_kept(sampler: Sampler, place: int, seed: int) -> bool:
    return chance(random_bits(seed, place)) < sampler.words[sampler.tokens[place], 0]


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
        token = sampler.tokens[np.uint64(place)]
        sentence = kept if token == 0 else sentence
        inputs[np.uint64(kept)], lows[np.uint64(kept)] = sampler.words[token, 1], sentence
        kept += chance(random_bits(seed, place)) < sampler.words[token, 0]

    sentence_end, window_seed = kept, np.int64(random_bits(~seed, start))
    for word in range(kept - 1, -1, -1):
        sentence = lows[word]
        reach = below(random_bits(window_seed, word), sampler.window) + 1 if sampler.shrink_windows else sampler.window
        lows[word], highs[word] = max(word - reach, sentence), min(word + reach + 1, sentence_end)
        sentence_end = word if word == sentence else sentence_end
    return first, kept - after, kept


@helper
def fill_pool(sampler: Sampler, pool: np.ndarray, size: int, phase: float) -> None:
    """Sample the noise distribution at steps of the golden ratio from `phase`, which cover it evenly."""
    cumulative, guide = sampler.cumulative, sampler.guide
    for entry in range(size):  # a loop of its own, so that the cache misses overlap
        point = phase + entry * _GOLDEN
        pool[entry] = guide[np.uint64((point - np.floor(point)) * len(guide))]
    for entry in range(size):
        word, point = np.uint64(pool[entry]), phase + entry * _GOLDEN
        point -= np.floor(point)
        word += np.uint64(cumulative[word] <= point)
        word += np.uint64(cumulative[word] <= point)
        while cumulative[word] <= point:
            word += np.uint64(1)
        pool[entry] = word


@helper
def choose_outputs(sampler: Sampler, plan: Plan, first: int, last: int, phase: float, seed: int) -> np.int64:
    """Each word's tree path, itself and its negatives, padded to whole tiles. Returns how many rows that makes."""
    pool, outputs, signs = plan.pool, plan.outputs, plan.signs
    size = (last - first) * sampler.negative // _POOL_REUSE + POOL_REACH
    fill_pool(sampler, pool, size if sampler.negative else 0, phase)
    pace = sampler.negative / _POOL_REUSE
    one, used = np.uint64(1), np.uint64(0)  # unsigned, to spare Numba's test for negative indices
    for position in range(first, last):
        word = plan.inputs[np.uint64(position)]
        plan.starts[np.uint64(position)] = used
        if len(sampler.paths):
            for step in range(sampler.path_starts[word], sampler.path_starts[word + 1]):
                node = sampler.paths[np.uint64(step)]
                outputs[used], signs[used] = abs(node), 1 if node > 0 else -1
                used += one
        if sampler.negative:
            outputs[used], signs[used] = sampler.first_output + word, 1
            used += one
            oldest = np.int64((position - first) * pace)
            for _ in range(sampler.negative):
                other = pool[np.uint64(oldest + below(random_bits(seed, np.int64(used)), POOL_REACH))]
                outputs[used], signs[used] = sampler.first_output + other, -1 if other != word else 0
                used += one
        while used % np.uint64(OUTPUTS):
            outputs[used], signs[used] = sampler.spare_row, 0
            used += one
    plan.starts[last] = used
    return np.int64(used)
