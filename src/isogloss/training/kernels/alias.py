"""Walker's alias table, which turns an even chance into any other with one look-up."""

import numpy as np


def alias_table(chances: np.ndarray) -> np.ndarray:
    """A row for each word: its own part of its cell, out of 2 ** 32, and the word that has the rest.

    The cells of rare words are filled up, in order, from the surplus of the frequent ones, in order.
    """
    sizes = chances * len(chances)
    is_large = sizes >= min(1, sizes.max())
    small, large = np.flatnonzero(~is_large), np.flatnonzero(is_large)
    lacking, spare = np.append(0, np.cumsum(1 - sizes[small])), np.cumsum(sizes[large] - 1)
    own, others = sizes.copy(), np.empty(len(sizes), np.int64)
    others[small] = large[np.searchsorted(spare[:-1], lacking[:-1], "right")]
    # A frequent word gives more than it can spare to its last cell, and the next one makes up for that.
    own[large] = 1 - (lacking[np.searchsorted(lacking[:-1], spare)] - spare)
    others[large] = np.append(large[1:], large[-1])
    return np.column_stack([(own * 2**32).clip(0, 2**32 - 1), others]).astype(np.uint32)
