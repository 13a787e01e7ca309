"""Word mover's distance (Kusner, Sun, Kolkin and Weinberger, 2015), by the network simplex method."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from numba import njit

from isogloss.errors import DataError
from isogloss.formats.keys import Key
from isogloss.vectors.kernels import kernel
from isogloss.vectors.store import VectorStore, several

_MOST_ROUTES = 4_000_000


def word_movers_distance(vectors: VectorStore, first: Iterable[Key], second: Iterable[Key], norm: bool) -> float:
    sources, sinks = (Counter(filter(vectors.__contains__, several(words, "a document"))) for words in (first, second))
    if not sources or not sinks:
        return float("inf")
    if len(sources) * len(sinks) > _MOST_ROUTES:
        raise DataError(
            f"documents of {len(sources):,} and {len(sinks):,} distinct words are too long for wmdistance "
            f"(their product may be {_MOST_ROUTES:,}); compare them with embed"
        )
    points = vectors.get_vectors([*sources, *sinks], norm).astype(float)
    squares, cut = np.vecdot(points, points), len(sources)
    if not np.isfinite(squares).all():
        raise DataError("the vector of a word in these documents holds NaN or an infinite value")
    lengths = squares[:cut, None] + squares[cut:]
    costs = lengths - 2 * (points[:cut] @ points[cut:].T)
    costs[costs < 1e-13 * lengths] = 0  # rounding must not part a word from itself
    # Each side's shares become whole numbers. One more unit from each source, too little to matter, leaves no load
    # at zero, which could make the method go round in circles.
    sent, received, grain = sources.total(), sinks.total(), 2 * cut + 1
    amounts = [count * received * grain + 1 for count in sources.values()]
    amounts += [count * sent * grain for count in sinks.values()]
    amounts[-1] += cut
    return _least_cost(np.sqrt(costs), np.array(amounts), grain) / (sent * received)


# The routes in use form a tree. Its nodes are the sources and then the sinks, and each has the load on the route to
# its parent. `tree` has a row for each of these, with -1 for none:
_PARENT, _CHILD, _SIBLING, _DEPTH, _LOAD = range(5)
_helper = njit(forceinline=True, _nrt=False)  # counting references to the arrays would take most of the time


@kernel
def _least_cost(costs: np.ndarray, amounts: np.ndarray, grain: int) -> float:
    """Of moving the sources' amounts to the sinks, with loads rounded to whole `grain`s."""
    sources, sinks = costs.shape
    tree, prices = np.full((5, len(amounts)), -1), np.zeros(len(amounts))
    for source in range(sources):  # at first, each in turn fills the nearest sinks that have room
        while amounts[source]:
            sink = -1
            for other in range(sinks):
                if amounts[sources + other] and (sink < 0 or costs[source, other] < costs[source, sink - sources]):
                    sink = sources + other
            done, left = (source, sink) if amounts[source] <= amounts[sink] else (sink, source)
            _attach(tree, done, left, amounts[done])
            amounts[left] -= amounts[done]
            amounts[done] = 0
    _price(tree, prices, costs, left)

    tolerance, source, idle = -1e-11 * costs.max(), 0, 0
    while idle < sources:  # until no source has a route that is cheaper than the prices of its ends
        best, sink, row, sink_prices = tolerance + prices[source], -1, costs[source], prices[sources:]
        for other in range(sinks):
            if row[other] - sink_prices[other] < best:
                best, sink = row[other] - sink_prices[other], sources + other
        idle += 1
        if sink >= 0:
            idle = 0
            _price(tree, prices, costs, _take_route(tree, source, sink, sources))
        source = (source + 1) % sources

    total = 0.0
    for node in range(len(amounts)):
        if tree[_PARENT, node] >= 0:
            total += (tree[_LOAD, node] + sources) // grain * _cost(costs, node, tree[_PARENT, node])
    return total


@njit
def _take_route(tree: np.ndarray, source: int, sink: int, sources: int) -> int:
    """Send round the cycle that this route closes until a load is empty. Return the top of the branch that moved."""
    ends, load, emptied, side = np.array([source, sink]), 1 << 62, -1, 0
    while ends[0] != ends[1]:
        deeper = int(tree[_DEPTH, ends[1]] > tree[_DEPTH, ends[0]])
        node = ends[deeper]
        if (node >= sources) == deeper and tree[_LOAD, node] < load:  # loads fall at nodes of their end's kind
            load, emptied, side = tree[_LOAD, node], node, deeper
        ends[deeper] = tree[_PARENT, node]
    for end in source, sink:
        node = end
        while node != ends[0]:
            tree[_LOAD, node] += -load if (node >= sources) == (end == sink) else load
            node = tree[_PARENT, node]
    node, parent = (sink, source) if side else (source, sink)
    while parent != emptied:  # the way up to the emptied route is turned over
        above, carried = tree[_PARENT, node], tree[_LOAD, node]
        _attach(tree, node, parent, load)
        node, parent, load = above, node, carried
    return sink if side else source


@_helper
def _attach(tree: np.ndarray, node: int, parent: int, load: int) -> None:
    if tree[_PARENT, node] >= 0:
        link, holder = _CHILD, tree[_PARENT, node]
        while tree[link, holder] != node:
            link, holder = _SIBLING, tree[link, holder]
        tree[link, holder] = tree[_SIBLING, node]
    tree[_PARENT, node], tree[_LOAD, node] = parent, load
    tree[_SIBLING, node], tree[_CHILD, parent] = tree[_CHILD, parent], node


@_helper
def _price(tree: np.ndarray, prices: np.ndarray, costs: np.ndarray, top: int) -> None:
    """Set depths and prices from `top` down: the prices at the two ends of a route in use add up to its cost."""
    node = top
    while True:
        parent = tree[_PARENT, node]
        if parent >= 0:
            prices[node], tree[_DEPTH, node] = _cost(costs, node, parent) - prices[parent], tree[_DEPTH, parent] + 1
        if tree[_CHILD, node] >= 0:
            node = tree[_CHILD, node]
            continue
        while node != top and tree[_SIBLING, node] < 0:
            node = tree[_PARENT, node]
        if node == top:
            return
        node = tree[_SIBLING, node]


@_helper
def _cost(costs: np.ndarray, one: int, other: int) -> float:
    return costs[min(one, other), max(one, other) - len(costs)]
