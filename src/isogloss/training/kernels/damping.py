"""The damping rule: how to join changes that were made to copies of one row, each unaware of the others.

A little training moves a copy a little, and such changes add up. Much training settles each copy near the same place,
and adding those changes would overshoot, so they are averaged. The rule goes smoothly from one to the other.
The functions work on numbers in kernels, and on arrays in Python.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable


def stiffness(skipgram: bool, mean_context: float) -> tuple[float, float]:
    """How hard one use pulls an input row, and an output row, towards rest, per unit of learning rate."""
    if skipgram:
        return mean_context / 1.5, mean_context / 6
    return mean_context / 2.25, 1 / 6


@register_jitable
def settled(pull: Any) -> Any:
    """The share of its way to rest that a row covers. `pull` is uses * stiffness * learning rate."""
    return pull / (1 + pull)


@register_jitable
def merge_weight(total_settled: Any) -> Any:
    """The factor for each copy's change, given the sum of `settled` over the copies."""
    return 1 / np.maximum(total_settled, 1)
