"""How often the right translation comes first, and the records that say so. Every share is between 0 and 1."""

from typing import NamedTuple

import numpy as np


class Step(NamedTuple):
    """One step of a fit, judged on the held-out words. It is kept unless it lowers the mean reciprocal rank."""

    name: str
    precision: float
    reciprocal_rank: float
    kept: bool


class Report(NamedTuple):
    """What a fit started from, and how well it translates the seed words that it held out."""

    method: str
    seeds: str
    pairs: int
    unknown: int
    several_words: int
    held_out: int
    precision: float
    steps: list[Step]


class Evaluation(NamedTuple):
    """Precision over the `words` that have a vector and a translation with one; `coverage` is their share of all.

    The `unlike` figures are for those words that share less than half their spelling with each of their translations.
    """

    precision_at_1: float
    precision_at_5: float
    precision_at_10: float
    coverage: float
    words: int
    unlike_at_1: float
    unlike_at_5: float
    unlike_at_10: float
    unlike_words: int
    unknown: int
    several_words: int


def places_of_answers(words: np.ndarray, found: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """For each word's row, where the first right answer stands among the rows `found`, from 1; infinite if nowhere."""
    right = np.isin(words[:, None] << 32 | found, answers[:, 0] << 32 | answers[:, 1])
    return np.where(right, np.arange(found.shape[1]) + 1, np.inf).min(axis=1, initial=np.inf)


def precision_at(places: np.ndarray, k: int) -> float:
    return float(np.mean(places <= k)) if len(places) else float("nan")
