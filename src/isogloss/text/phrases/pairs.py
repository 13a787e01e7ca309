"""The candidates for phrases in a run of token numbers, where 0 ends a sentence.

A pair is two words of one sentence with nothing but connectors between them. Those connectors are its link.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np


class Pairs(NamedTuple):
    """Pair i runs from `tokens[starts[i]]` to `tokens[ends[i]]`, both included."""

    tokens: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def within(cls, tokens: np.ndarray, is_connector: np.ndarray) -> "Pairs":
        places = np.flatnonzero(~is_connector[tokens])
        is_word = tokens[places] != 0
        pairs = np.flatnonzero(is_word[:-1] & is_word[1:])
        return cls(tokens, places[pairs], places[pairs + 1])

    def only(self, chosen: np.ndarray) -> "Pairs":
        return Pairs(self.tokens, self.starts[chosen], self.ends[chosen])

    def outer_keys(self) -> np.ndarray:
        """Each pair's first and last word as one number."""
        return pack(self.tokens[self.starts], self.tokens[self.ends])

    def links(self) -> "Pairs":
        """The same runs without their two ends. Each must have a link."""
        return Pairs(self.tokens, self.starts + 1, self.ends - 1)

    def spell(self, words: list[str], delimiter: str) -> tuple[list[str], np.ndarray]:
        """The distinct runs as joined text, and which of them each run is. Runs are told apart by a 64-bit hash."""
        lengths = self.ends - self.starts + 1
        edges = np.cumsum(lengths) - lengths
        offsets = np.arange(lengths.sum()) - np.repeat(edges, lengths)
        tokens = self.tokens[np.repeat(self.starts, lengths) + offsets]
        samples, which = distinct(np.add.reduceat(scramble(pack(offsets, tokens)), edges))
        is_sample = np.zeros(len(lengths), bool)
        is_sample[samples] = True
        text = list(map(words.__getitem__, tokens[np.repeat(is_sample, lengths)].tolist()))
        ends = np.cumsum(lengths * is_sample)[samples]
        runs = zip((ends - lengths[samples]).tolist(), ends.tolist(), strict=True)
        return [delimiter.join(text[start:end]) for start, end in runs], which


def windows(tokens: np.ndarray, is_connector: np.ndarray, size: int) -> Iterator[np.ndarray]:
    """Slices of about `size` that hold each pair once: each starts on the token that the last ended on.

    The last of `tokens` must be 0.
    """
    start = 0
    while start < len(tokens) - 1:
        end = min(start + size, len(tokens) - 1)
        while is_connector[tokens[end]]:
            end += 1
        yield tokens[start : end + 1]
        start = end


def pack(high: np.ndarray, low: np.ndarray) -> np.ndarray:
    return high.astype(np.uint64) << np.uint64(32) | low.astype(np.uint64)


def scramble(numbers: np.ndarray) -> np.ndarray:
    """One-to-one on 64 bits, and 0 stays 0: the finaliser of SplitMix64."""
    bits = numbers.astype(np.uint64)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    return bits ^ bits >> np.uint64(31)


def distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A place of each distinct key, in order of the keys, and which of them each key is.

    `np.unique` gives the first place, for which it needs a stable sort that is several times slower.
    """
    values, which = np.unique(keys, return_inverse=True)
    samples = np.empty(len(values), np.intp)
    samples[which] = np.arange(len(keys))
    return samples, which
