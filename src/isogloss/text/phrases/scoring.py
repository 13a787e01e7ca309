"""How strongly two words belong together. The built-in scorers take numbers or arrays of them."""

import inspect
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from isogloss.errors import SettingError

Scorer: TypeAlias = Callable[..., Any]


def original_scorer(
    worda_count: Any, wordb_count: Any, bigram_count: Any, len_vocab: int, min_count: float, corpus_word_count: int
) -> Any:
    """The score of Mikolov and others (2013), times the number of distinct words and pairs."""
    chance = np.multiply(worda_count, wordb_count, dtype=float)
    with np.errstate(all="ignore"):
        return np.where(chance > 0, np.subtract(bigram_count, min_count, dtype=float) / chance * len_vocab, -np.inf)[()]


def npmi_scorer(
    worda_count: Any, wordb_count: Any, bigram_count: Any, len_vocab: int, min_count: float, corpus_word_count: int
) -> Any:
    """Normalised pointwise mutual information (Bouma, 2009), from -1 to 1; minus infinity below `min_count`."""
    with np.errstate(all="ignore"):
        first, last, both = (np.divide(count, corpus_word_count) for count in (worda_count, wordb_count, bigram_count))
        return np.where(bigram_count >= min_count, np.log(both / (first * last)) / -np.log(both), -np.inf)[()]


SCORERS: dict[str, Scorer] = {"default": original_scorer, "npmi": npmi_scorer}
_PARAMETERS = tuple(inspect.signature(original_scorer).parameters)


def name_of(scorer: Scorer) -> str:
    return next((name for name, known in SCORERS.items() if known is scorer), "custom")


def resolve_scorer(scoring: str | Scorer) -> Scorer:
    if not callable(scoring):
        if scoring not in list(SCORERS):
            raise SettingError(f"scoring must be 'default', 'npmi' or a function, not {scoring!r}")
        return SCORERS[scoring]
    try:
        inspect.signature(scoring).bind(**dict.fromkeys(_PARAMETERS))
    except TypeError as error:
        raise SettingError(f"a scoring function must take {', '.join(_PARAMETERS)} by name ({error})") from error
    return scoring


def score_pairs(scorer: Scorer, first: np.ndarray, last: np.ndarray, both: np.ndarray, **totals: float) -> np.ndarray:
    """A user's function is called once for each pair, with plain numbers."""
    if name_of(scorer) != "custom":
        return scorer(first, last, both, **totals)
    counts = zip(first.tolist(), last.tolist(), both.tolist(), strict=True)
    return np.fromiter((scorer(worda_count=a, wordb_count=b, bigram_count=n, **totals) for a, b, n in counts), float)
