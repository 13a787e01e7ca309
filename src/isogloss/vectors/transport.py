"""Word mover's distance (Kusner, Sun, Kolkin and Weinberger, 2015)."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from scipy import sparse
from scipy.optimize import linprog
from scipy.spatial.distance import cdist

from isogloss.errors import DataError
from isogloss.formats.keys import Key
from isogloss.vectors.store import VectorStore, several

_MOST_ROUTES = 1_000_000


def word_movers_distance(vectors: VectorStore, first: Iterable[Key], second: Iterable[Key], norm: bool) -> float:
    bags = [Counter(word for word in several(words, "a document") if word in vectors) for words in (first, second)]
    sources, sinks = map(len, bags)
    if not sources or not sinks:
        return float("inf")
    if sources * sinks > _MOST_ROUTES:
        raise DataError(
            f"documents of {sources:,} and {sinks:,} distinct words are too long for wmdistance "
            f"(their product may be {_MOST_ROUTES:,}); compare them with embed"
        )
    costs = cdist(*(vectors.get_vectors(bag, norm) for bag in bags))
    leaving = sparse.kron(sparse.eye(sources), np.ones((1, sinks)), "csr")
    arriving = sparse.kron(np.ones((1, sources)), sparse.eye(sinks), "csr")
    shares = [count / total for bag in bags for total in [bag.total()] for count in bag.values()]
    plan = linprog(costs.ravel(), A_eq=sparse.vstack([leaving, arriving]), b_eq=shares, options={"presolve": False})
    return float(plan.fun)
