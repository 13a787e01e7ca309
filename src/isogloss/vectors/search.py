"""The one exact search: blocked matrix products, with a running floor that spares sorting their scores."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from isogloss.devices import card_memory, resolve_device, to_card, to_host
from isogloss.errors import SettingError

_TILE = 1 << 20  # scores at a time: enough for BLAS to run flat out, few enough to be read back from the cache
_FEWEST_QUERIES, _QUERIES = 256, 1024  # in a batch
_THREADED = 1 << 30  # multiplications
_BLAS_TAKEN = threading.Lock()
_WIDENED = 1 << 19  # values of a table converted to float32 at a time
_CACHED = 1 << 19  # values that are read again from the cache
_ROW_BITS = 0xFFFFFFFF
_CARD_TILE, _CARD_BLOCK = 1 << 26, 1 << 26  # scores, and values of a table, that a GPU holds at a time


def top_k(
    queries: np.ndarray,
    table: np.ndarray,
    k: int,
    *,
    scale: np.ndarray | float | None = None,
    bias: np.ndarray | float | None = None,
    exclude: np.ndarray | None = None,
    device: str = "cpu",
) -> tuple[np.ndarray, np.ndarray]:
    """Each query's `k` best of `(queries @ table.T) * scale + bias`, as float32 scores and int64 rows.

    Both results have the shape (queries, min(k, len(table))), best first; of equal scores the earlier row wins.
    `scale` and `bias` hold a value per table row, or one for all; a bias of minus infinity keeps a row out.
    `exclude` holds the rows that each query must not get: shape (queries,) or (queries, m), padded with -1.
    Where too few rows are left, the rest has row -1 and score minus infinity.
    """
    device, queries = resolve_device(device), np.ascontiguousarray(queries, np.float32)
    if queries.ndim != 2 or table.ndim != 2 or queries.shape[1] != table.shape[1]:
        raise SettingError(f"cannot search a table of shape {table.shape} with queries of shape {queries.shape}")
    k = max(0, min(k, len(table)))
    best = np.full((len(queries), k), _NOTHING)
    if not best.size:
        return _unpack(best)
    scale, bias = (
        None if values is None else np.broadcast_to(np.asarray(values, np.float32), len(table))
        for values in (scale, bias)
    )
    banned = np.empty((len(queries), 0), int) if exclude is None else np.asarray(exclude, int).reshape(len(queries), -1)
    if device == "cuda":
        _search_on_card(best, queries, table, banned, scale, bias)
        return _unpack(best)

    def search(task: tuple[slice, slice]) -> np.ndarray:
        batch, rows = task
        weights = (None if values is None else values[rows] for values in (scale, bias))
        return _search(queries[batch], table[rows], k, banned[batch] - rows.start, rows.start, *weights)

    with _workers(len(queries) * table.size) as (threads, run):
        batches = _shares(len(queries), _QUERIES, min(threads, len(queries) // _FEWEST_QUERIES))
        parts = _shares(len(table), len(table), threads // len(batches))
        found = run(search, [(batch, rows) for batch in batches for rows in parts])
        for batch in batches:
            best[batch] = np.sort(np.hstack([next(found) for _ in parts]), axis=1)[:, :k]
    return _unpack(best)


def best_of(scores: np.ndarray, k: int) -> np.ndarray:
    """The places of the `k` highest values in one row of scores, in `top_k`'s order, without any at minus infinity."""
    floor = -np.inf
    if k < len(scores):
        losses = -scores  # so that NaN sorts as the worst
        losses.partition(k - 1)
        floor = -losses.item(k - 1)
    places = (scores >= floor if floor > -np.inf else scores > -np.inf).nonzero()[0]
    return places[(-scores[places]).argsort(kind="stable")[:k]]


def products(queries: np.ndarray, table: np.ndarray) -> np.ndarray:
    """All of `queries @ table.T` in float32, for one query or a few, whatever the table's precision."""
    if queries.ndim == 1 and table.dtype == np.float32:
        return table @ queries
    scores = np.empty((*queries.shape[:-1], len(table)), np.float32)
    # A matrix product would first repack the table. One query after the other finds the block in the cache.
    for rows, block in float32_blocks(table, _CACHED // max(1, table.shape[1])):
        np.matmul(block, queries[..., None], out=scores[..., rows, None])
    return scores


def float32_blocks(table: np.ndarray, size: int) -> Iterator[tuple[slice, np.ndarray]]:
    """The table as float32, at most `size` rows at a time, so that half precision is never copied whole."""
    if table.dtype != np.float32:
        size = min(size, _WIDENED // max(1, table.shape[1]))
    size = max(1, size)
    for start in range(0, len(table), size):
        block = widened(table[start : start + size])
        yield slice(start, start + len(block)), block


def widened(values: np.ndarray) -> np.ndarray:
    """Finite values as float32. Moving the bits of float16 is exact, and several times as fast as `astype`."""
    if values.dtype != np.float16:
        return np.asarray(values, np.float32)
    bits = values.view(np.int16).astype(np.int32)
    bits <<= 13
    bits &= ~0x70000000  # the copies of the sign
    single = bits.view(np.float32)
    single *= np.float32(2.0**112)  # the difference between the two exponent biases
    return single


def row_norms(table: np.ndarray) -> np.ndarray:
    """Each row's length in float32."""
    norms = np.empty(len(table), np.float32)
    size = max(1, _WIDENED // max(1, table.shape[1]))
    with np.errstate(over="ignore"):
        for start in range(0, len(table), size):
            block = np.asarray(table[start : start + size], np.float32)  # not `widened`, which would hide NaN
            np.vecdot(block, block, out=norms[start : start + size])
    return np.sqrt(norms, out=norms)


def unit(vectors: np.ndarray) -> np.ndarray:
    """A float32 copy of a vector, or of each row, at unit length. Zeros stay zeros."""
    vectors = np.asarray(vectors, np.float32)
    if vectors.ndim == 1:
        return vectors / (math.sqrt(vectors.dot(vectors)) or 1)
    norms = np.sqrt(np.vecdot(vectors, vectors))
    norms[norms == 0] = 1
    return vectors / norms[..., None]


@contextmanager
def _workers(multiplications: int) -> Iterator[tuple[int, Callable[..., Iterator[np.ndarray]]]]:
    """A number of threads and their `map`. A large search takes over from BLAS's, which would idle in selection."""
    if multiplications < _THREADED:
        yield 1, map
        return
    from concurrent.futures import ThreadPoolExecutor

    with _BLAS_TAKEN:
        threads = min((library["num_threads"] for library in _blas().info()), default=1)
        with _blas().limit(limits=1):
            pool = ThreadPoolExecutor(threads)
            try:
                yield threads, pool.map
            finally:
                pool.shutdown(cancel_futures=True)


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _shares(length: int, most: int, workers: int) -> list[slice]:
    """Equal slices of at most `most`, as many for each worker."""
    workers = max(1, workers)
    size = math.ceil(length / (workers * math.ceil(length / (most * workers))))
    return [slice(start, start + size) for start in range(0, length, size)]


def _search(
    queries: np.ndarray,
    table: np.ndarray,
    k: int,
    banned: np.ndarray,
    first_row: int,
    scale: np.ndarray | None,
    bias: np.ndarray | None,
) -> np.ndarray:
    """One batch's packed results, from a part of the table that starts at `first_row`."""
    best = np.full((len(queries), k), _NOTHING)
    width = max(1, min(_TILE // len(queries), len(table)))
    buffer = np.empty(len(queries) * width, np.float32)
    # Where a block has fewer values than scores, scale goes into the block, and bias into a further dimension.
    folded = len(queries) > table.shape[1] and (scale is not None or bias is not None)
    if folded:
        queries = np.column_stack([queries, np.ones(len(queries), np.float32)])
        weighted = np.zeros((width, queries.shape[1]), np.float32)
    for rows, block in float32_blocks(table, width):
        scores = buffer[: len(queries) * len(block)].reshape(len(queries), -1)
        if folded:
            np.multiply(block, 1 if scale is None else scale[rows, None], out=weighted[: len(block), :-1])
            weighted[: len(block), -1] = 0 if bias is None else bias[rows]
            block = weighted[: len(block)]
        with np.errstate(invalid="ignore"):  # BLAS pads with zeros, which an infinite bias makes NaN, unseen
            np.matmul(queries, block.T, out=scores)
        if not folded and scale is not None:
            scores *= scale[rows]
        if not folded and bias is not None:
            scores += bias[rows]
        query, slot = np.nonzero((banned >= rows.start) & (banned < rows.stop))
        scores[query, banned[query, slot] - rows.start] = -np.inf
        _merge(best, scores, first_row + rows.start, rows.start)
    return best


def _search_on_card(
    best: np.ndarray,
    queries: np.ndarray,
    table: np.ndarray,
    banned: np.ndarray,
    scale: np.ndarray | None,
    bias: np.ndarray | None,
) -> None:
    """Fill in `best`. The table passes through the card once, block by block, and only the winners come back."""
    k, dimensions = best.shape[1], max(1, table.shape[1])
    width = max(1, min(_CARD_BLOCK // dimensions, len(table)))
    height = max(1, min(_CARD_TILE // max(width, dimensions), len(queries)))
    with card_memory("this search", 8 * width * dimensions + 4 * height * (dimensions + 8 * width), "free some"):
        for start in range(0, len(table), width):
            rows = slice(start, start + width)
            block = to_card(table[rows]).float()
            factors, terms = (None if values is None else to_card(values[rows]) for values in (scale, bias))
            for first in range(0, len(queries), height):
                batch = slice(first, first + height)
                scores = to_card(queries[batch]) @ block.T
                if factors is not None:
                    scores *= factors
                if terms is not None:
                    scores += terms
                query, slot = np.nonzero((banned[batch] >= start) & (banned[batch] < start + len(block)))
                if len(query):
                    scores[to_card(query), to_card(banned[batch][query, slot] - start)] = -np.inf
                values, places = _winners(scores.nan_to_num_(-np.inf, np.inf, -np.inf), k)
                found = np.where(values > -np.inf, _pack(values, places + start), _NOTHING)
                best[batch] = np.sort(np.hstack([best[batch], found]), axis=1)[:, :k]


def _winners(scores: Any, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Scores and places that include the `k` best of each row of a tensor."""
    values, places = map(to_host, scores.topk(min(k + 1, scores.shape[1])))
    if values.shape[1] > k:  # PyTorch picks any of equal scores, so a tie for the last place takes a stable sort
        tied = np.flatnonzero((values[:, k - 1] == values[:, k]) & (values[:, k] > -np.inf))
        if len(tied):
            places[tied] = to_host(scores[to_card(tied)].argsort(dim=1, descending=True, stable=True)[:, : k + 1])
    return values, places


def _merge(best: np.ndarray, scores: np.ndarray, first_row: int, seen: int) -> None:
    """Bring a tile's winners into `best`, the packed results so far. Only scores above a query's floor are touched."""
    k = best.shape[1]
    floor = _unpack(best[:, -1])[0]
    changed = np.arange(len(best))
    if seen > k * scores.shape[1]:  # by now most queries find nothing in a tile, which one pass can tell
        changed = np.flatnonzero(np.fmax.reduce(scores, axis=1) > floor)
        scores, floor = scores[changed], floor[changed]
    above = scores > floor[:, None] if seen else None
    if above is None or np.count_nonzero(above) > 4 * best.size:
        above = scores > np.maximum(floor, _floor_of_best(scores, k))[:, None]
    places = np.flatnonzero(above)
    query, column = np.divmod(places, scores.shape[1])
    counts = np.bincount(query, minlength=len(changed))
    changed, counts = changed[counts > 0], counts[counts > 0]
    merged = np.full((len(changed), k + counts.max(initial=0)), _NOTHING)
    merged[:, :k] = best[changed]
    merged[:, k:][np.arange(merged.shape[1] - k) < counts[:, None]] = _pack(scores.ravel()[places], column + first_row)
    merged.sort(axis=1)
    best[changed] = merged[:, :k]


def _floor_of_best(scores: np.ndarray, k: int) -> np.ndarray:
    """For each row, a value that its `k` best scores exceed and few others do, found from the peaks of groups."""
    if k >= scores.shape[1]:
        return np.full(len(scores), -np.inf, np.float32)
    groups = max(4 * k, 256)
    depth = scores.shape[1] // groups
    if depth > 1:
        scores = np.fmax.reduce(scores[:, : depth * groups].reshape(-1, depth, groups), axis=1)
    peaks = -scores  # so that NaN sorts as the worst
    peaks.partition(k - 1, axis=1)
    return np.fmax(np.nextafter(-peaks[:, k - 1], -np.inf), -np.inf)


def _pack(scores: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Score and row in one integer, so that a plain sort puts the highest score first, and then the earliest row."""
    bits = (0 - scores).view(np.int32)  # not a negation: zero must have one sign
    return (bits ^ (bits >> 31 & 0x7FFFFFFF)).astype(np.int64) << 32 | rows & _ROW_BITS


def _unpack(packed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    bits = (packed >> 32).astype(np.int32)
    return 0 - (bits ^ (bits >> 31 & 0x7FFFFFFF)).view(np.float32), packed.astype(np.int32).astype(np.int64)


_NOTHING = _pack(np.array([-np.inf], np.float32), np.array([-1]))[0]
