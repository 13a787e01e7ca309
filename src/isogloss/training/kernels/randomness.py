"""Random numbers as a function of a seed and a counter, so that no thread's draws depend on another's."""

import numpy as np

from isogloss.training.kernels import helper, kernel

GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # the golden ratio's fraction, out of 2 ** 64


@helper
def random_bits(seed: int, counter: int) -> np.uint64:
    """Output number `counter` of SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = np.uint64(seed) + np.uint64(counter) * GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@helper
def below(bits: np.uint64, bound: int) -> np.int64:
    """A number below `bound`, from the high half of `bits`."""
    return np.int64(((bits >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))


@helper
def chance(seed: int, counter: int) -> np.int64:
    """A number below 2 ** 31."""
    return np.int64(random_bits(seed, counter) >> np.uint64(33))


@kernel
def fill_uniform(rows: np.ndarray, first: int, last: int, columns: int, seed: int) -> None:
    """Start `rows[first:last]` uniform in ±1 / columns, as gensim does."""
    scale = np.float32(2.0**-31 / columns)
    for number in range(first, last):
        row, counter = rows[number], number * columns
        for column in range(columns):
            row[column] = np.float32(np.int32(random_bits(seed, counter + column) >> np.uint64(32))) * scale
