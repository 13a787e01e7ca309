"""Topics: the groups that a word graph falls into."""

import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array

from isogloss.association.communities import louvain
from isogloss.association.neighbours import pair_products
from isogloss.vectors.search import top_k, unit

_ENOUGH_RECURRING = 100
_MOST_WORDS = 20_000
_LEAST_LINK = 0.1
_LEAST_FIT = 0.3


class Topic(NamedTuple):
    """`words` has the most central first. `count` is how often they occur in all; `coherence` is their mean cosine."""

    words: list[str]
    count: int  # type: ignore[assignment]
    coherence: float


def communities(
    pairs: coo_array, units: np.ndarray, counts: np.ndarray, similar: int, resolution: float | None, seed: int
) -> tuple[np.ndarray, coo_array]:
    """Each word's Louvain community, and the links that made them. `pairs` holds how often each pair occurs.

    A word that does not recur, or does not fit its community's meaning, gets -1.
    """
    recurring = int((counts > 1).sum())
    rows = np.argsort(-counts, kind="stable")[: recurring if recurring >= _ENOUGH_RECURRING else None][:_MOST_WORDS]
    # All words of a text share a direction, which would tie the vaguest ones to everything.
    matrix = unit(units[rows] - units[rows].sum(0) / (len(rows) + 20))
    pairs = pairs.tocsr()[rows][:, rows].tocoo()
    # A text puts few of its related words side by side, so its pairs alone give chains rather than topics.
    nearest = top_k(matrix, matrix, min(similar, len(rows) - 1), exclude=np.arange(len(rows)))[1]
    first = np.concatenate([pairs.row, np.arange(len(rows)).repeat(nearest.shape[1])])
    second = np.concatenate([pairs.col, nearest.ravel()])
    cosines = pair_products(matrix, first, second)
    weights = cosines**2 * np.concatenate([np.sqrt(pairs.data), np.full(nearest.size, 0.5)])
    linked = cosines > _LEAST_LINK
    links = csr_array((weights[linked], (first[linked], second[linked])), shape=pairs.shape)
    links += links.T

    found = louvain(links, resolution or max(1, math.sqrt(len(rows)) / 9), seed)
    fit = np.vecdot(matrix, unit(_sums(matrix, found)[found] - matrix))
    labels = np.full(len(counts), -1)
    labels[rows] = np.where(fit > _LEAST_FIT, found, -1)
    edges = links.tocoo()
    return labels, coo_array((edges.data, (rows[edges.row], rows[edges.col])), shape=(len(counts), len(counts)))


def describe(
    words: list[str], units: np.ndarray, counts: np.ndarray, labels: np.ndarray, links: coo_array, sizes: range
) -> list[Topic]:
    """The groups of `sizes`, by how much of the text each takes up, discounted where it is as vague as the whole."""
    inside = labels[links.row] == labels[links.col]
    links = coo_array((links.data[inside], (links.row[inside], links.col[inside])), shape=links.shape)
    ranks = pagerank(links, counts, 0.6).round(12)  # of all groups at once, since no link is left between them
    order = np.lexsort((np.array(words, object), -ranks, labels))
    average, weighted = unit(units.sum(0)), []
    for members in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1):
        if labels[members[0]] >= 0 and (size := len(members)) in sizes:
            total, count = units[members].sum(0), int(counts[members].sum())
            topic = Topic([words[row] for row in members], count, float(total @ total - size) / (size * (size - 1)))
            weighted.append((-round(count * (1 - float(unit(total) @ average) ** 2), 3), topic))
    return [topic for _, topic in sorted(weighted)]


def pagerank(links: coo_array, restarts: np.ndarray, alpha: float) -> np.ndarray:
    """Ranks that sum to one. A walk restarts at each node in proportion to `restarts`, and always from a dead end."""
    steps = csr_array((alpha * links.data / links.sum(axis=1)[links.row], (links.col, links.row)), shape=links.shape)
    ranks = restarts
    for _ in range(math.ceil(math.log(1e-9, alpha))):
        ranks = restarts + steps @ ranks
    return ranks / ranks.sum()


def _sums(matrix: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return csr_array((np.ones(len(labels), np.float32), (labels, np.arange(len(labels))))) @ matrix
