"""Which words of a corpus get a vector, and how often each is kept."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from isogloss.errors import DataError
from isogloss.training.settings import Settings

RULE_DEFAULT, RULE_DISCARD, RULE_KEEP = 0, 1, 2  # gensim's values
TrimRule: TypeAlias = Callable[[Any, int, Any], int]


def choose_words(keys: Sequence[Any], counts: np.ndarray, settings: Settings, trim_rule: TrimRule | None) -> np.ndarray:
    """The places of the keys that make the vocabulary, in its order. Keys without a count never do."""
    least = settings.min_count
    if settings.max_final_vocab is not None and settings.max_final_vocab < len(counts):
        least = max(least, int(np.sort(counts)[-settings.max_final_vocab - 1]) + 1)
    kept = (counts >= least) & (counts > 0)
    if trim_rule is not None:
        for place in np.flatnonzero(counts).tolist():
            if (ruling := trim_rule(keys[place], int(counts[place]), least)) in (RULE_KEEP, RULE_DISCARD):
                kept[place] = ruling == RULE_KEEP
    places = np.flatnonzero(kept)
    return places[np.argsort(-counts[places], kind="stable")] if settings.sorted_vocab else places


def no_words_error(counts: np.ndarray, settings: Settings) -> DataError:
    highest = int(counts.max(initial=0))
    if highest == 0:
        return DataError(f"the corpus is empty: min_count is {settings.min_count}, and the highest count seen is 0")
    if highest < settings.min_count:
        return DataError(
            f"no word is left: min_count is {settings.min_count}, and the highest count seen is {highest:,}; "
            "lower min_count or bring more text"
        )
    return DataError(f"max_final_vocab or trim_rule leaves no word; the highest count seen is {highest:,}")


def keep_chances(counts: np.ndarray, sample: float) -> np.ndarray:
    """Each word's chance to survive subsampling. As in gensim, a `sample` of 1 or more is a count, not a share."""
    if sample == 0:
        return np.ones(len(counts))
    ratio = (sample * counts.sum() if sample < 1 else int(sample * (3 + math.sqrt(5)) / 2)) / counts
    return np.minimum(np.sqrt(ratio) + ratio, 1)
