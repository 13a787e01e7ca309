"""t-SNE (van der Maaten and Hinton, 2008) on exact neighbours, with repulsion summed over cells of nearby points."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from isogloss.devices import usable_cores
from isogloss.progress import progress
from isogloss.vectors.search import top_k

_CELL = 32  # points
_FAR = 2.5  # a cell this many of its radii away acts as one heavy point
_POINTS_PER_THREAD = 1500
_LONGEST_STEP = 5
# The usual early factor of 12 crushes word vectors together, and fewer true neighbours end up side by side.
_EXAGGERATIONS = np.concatenate([np.full(50, 4.0), np.linspace(4, 1, 150), np.ones(600)]).tolist()


def tsne(units: np.ndarray, start: np.ndarray, perplexity: float) -> np.ndarray:
    """Places for rows of unit length, from a rough (n, 2) layout. The number of threads does not change them."""
    count = len(units)
    links = affinities(units, perplexity)
    places = np.array(start.T * (1e-4 / start[:, 0].std()), np.float32, order="C")
    speed, gains = np.zeros_like(places), np.ones_like(places)
    threads = max(1, min(usable_cores(), count // _POINTS_PER_THREAD))
    with ThreadPoolExecutor(threads) as pool, progress("Laying out the map", len(_EXAGGERATIONS)) as bar:
        for step, exaggeration in enumerate(_EXAGGERATIONS):
            if step % 4 == 0:
                order = cell_order(places)
            pull, push = forces(places, links, order, pool, threads)
            gradient = exaggeration * pull - push
            gains = np.where(speed * gradient < 0, gains + 0.2, gains * 0.8 + 0.01)
            speed = 0.8 * speed - count / exaggeration * gains * gradient
            places += speed.clip(-_LONGEST_STEP, _LONGEST_STEP, out=speed)
            bar.advance()
    return places.T - places.mean(axis=1)


def affinities(units: np.ndarray, perplexity: float) -> csr_array:
    """The symmetric P, which sums to one. Each word's bell curve is as wide as gives it that perplexity."""
    count = len(units)
    k = min(count - 1, math.ceil(3 * perplexity))
    cosines, rows = top_k(units, units, k, exclude=np.arange(count))
    distances = cosines[:, :1] - cosines
    log_precision = np.full((count, 1), 5, np.float32)
    for halving in range(16):
        exponents = distances * np.exp(log_precision)
        weights = np.exp(-np.minimum(exponents, 40))  # smaller numbers would slow the processor down
        total = weights.sum(axis=1, keepdims=True)
        entropy = np.log(total) + np.vecdot(weights, exponents)[:, None] / total
        log_precision += np.sign(entropy - math.log(perplexity)) * (6 / 2**halving)
    shares = (weights / total / (2 * count)).ravel()
    one_way = csr_array((shares, rows.ravel(), np.arange(count + 1) * k), shape=(count, count))
    both = one_way + one_way.T
    both.indices, both.indptr = both.indices.astype(np.int32), both.indptr.astype(np.int32)
    return both


def cell_order(places: np.ndarray) -> np.ndarray:
    """The points in strips from left to right, each from bottom to top, so that every run of `_CELL` lies together."""
    order = places[0].argsort()
    strip = _CELL * math.ceil(math.sqrt(len(order) / _CELL))
    for start in range(0, len(order), strip):
        points = order[start : start + strip]
        points[:] = points[places[1, points].argsort()]
    return order


def forces(
    places: np.ndarray, links: csr_array, order: np.ndarray, pool: ThreadPoolExecutor, threads: int
) -> tuple[np.ndarray, np.ndarray]:
    """The pull and the push on (2, n) places. Their difference is a quarter of the divergence's gradient."""
    count = len(order)
    ordered, starts = places.take(order, axis=1), np.arange(0, count, _CELL)
    sizes = np.minimum(count - starts, _CELL)
    centres = np.add.reduceat(ordered, starts, axis=1) / sizes.astype(np.float32)
    offsets = ordered - centres.repeat(sizes, axis=1)
    radii = np.sqrt(np.maximum.reduceat((offsets * offsets).sum(axis=0), starts))
    pull, push = np.empty((2, count), np.float32), np.empty((3, count), np.float32)
    pairs, rows = np.ascontiguousarray(places.T), links.indices.view(np.uint32)

    def share(part: int) -> None:
        first, last = count * part // threads, count * (part + 1) // threads
        _pull(pairs, links.indptr, rows, links.data, first, last, pull)
        _push(ordered, centres, radii, order, part, threads, np.empty((3, count), np.float32), push)

    others = pool.map(share, range(1, threads))
    share(0)
    list(others)
    return pull, push[:2] / float(push[2].sum(dtype=np.float64) - count)


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _pull(
    places: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    shares: np.ndarray,
    first: int,
    last: int,
    out: np.ndarray,
) -> None:
    for point in range(first, last):
        x, y = places[point, 0], places[point, 1]
        along_x = along_y = np.float32(0)
        for link in range(np.uint64(offsets[point]), np.uint64(offsets[point + 1])):
            dx, dy = x - places[rows[link], 0], y - places[rows[link], 1]
            strength = shares[link] / (np.float32(1) + dx * dx + dy * dy)
            along_x += strength * dx
            along_y += strength * dy
        out[0, point], out[1, point] = along_x, along_y


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _push(
    ordered: np.ndarray,
    centres: np.ndarray,
    radii: np.ndarray,
    order: np.ndarray,
    first_cell: int,
    stride: int,
    sources: np.ndarray,
    out: np.ndarray,
) -> None:
    """A cell's points share one flat list of sources, which the processor sums many at a time; a tree would branch.

    The third row of `out` is each point's sum of kernel values, with one for the point itself.
    """
    count = len(order)
    xs, ys, weights = sources[0], sources[1], sources[2]
    for cell in range(first_cell, len(radii), stride):
        used = 0
        for other in range(len(radii)):
            start, end = other * _CELL, min(other * _CELL + _CELL, count)
            dx, dy = centres[0, cell] - centres[0, other], centres[1, cell] - centres[1, other]
            gap = max(math.sqrt(dx * dx + dy * dy) - radii[cell], 0.0)
            # The kernel is flat at short range, so a tiny cell is one point even from close by.
            if gap * gap + 0.05 > (_FAR * radii[other]) ** 2:
                xs[used], ys[used], weights[used] = centres[0, other], centres[1, other], end - start
                used += 1
            else:
                for point in range(start, end):
                    xs[used], ys[used], weights[used] = ordered[0, point], ordered[1, point], 1
                    used += 1
        for point in range(cell * _CELL, min(cell * _CELL + _CELL, count)):
            x, y = ordered[0, point], ordered[1, point]
            along_x = along_y = total = np.float32(0)
            for source in range(used):
                across, up = x - xs[source], y - ys[source]
                kernel = np.float32(1) / (np.float32(1) + across * across + up * up)
                weighted = weights[source] * kernel
                total += weighted
                along_x += weighted * kernel * across
                along_y += weighted * kernel * up
            out[0, order[point]], out[1, order[point]], out[2, order[point]] = along_x, along_y, total
