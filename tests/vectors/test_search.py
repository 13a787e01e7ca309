import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

from isogloss.errors import SettingError
from isogloss.vectors import search
from isogloss.vectors.search import best_of, float32_blocks, top_k


def slow_top_k(queries, table, k, scale, bias, exclude):
    scores = queries.astype(float) @ table.astype(float).T * scale + bias
    for query, rows in enumerate(exclude):
        scores[query, rows[rows >= 0]] = -np.inf
    rows = np.argsort(-scores, axis=1, kind="stable")[:, :k]
    best = np.take_along_axis(scores, rows, 1)
    return best, np.where(np.isfinite(best), rows, -1)


@given(
    queries=st.integers(1, 40),
    rows=st.sampled_from([1, 2, 7, 300, 1500]),
    k=st.sampled_from([1, 2, 10, 400]),
    tile=st.sampled_from([1 << 8, 1 << 12, 1 << 20]),
    dtype=st.sampled_from([np.float32, np.float16, np.float64]),
    spread=st.sampled_from([1, 30]),
    threads=st.sampled_from([1, 3]),
)
def test_top_k_equals_a_full_sort_ties_included(queries, rows, k, tile, dtype, spread, threads):
    rng = np.random.default_rng([queries, rows, k])
    # Small whole numbers multiply exactly, so the ties are real ones.
    asked, table = (rng.integers(-spread, spread + 1, (count, 5)).astype(dtype) for count in (queries, rows))
    scale, bias = rng.choice([0.5, 1, -2], rows), rng.choice([0, 3, -np.inf], rows)
    exclude = rng.integers(-1, rows, (queries, 2))
    with pytest.MonkeyPatch.context() as patch, threadpool_limits(threads):
        patch.setattr(search, "_THREADED", 0)
        patch.setattr(search, "_FEWEST_QUERIES", 8)
        patch.setattr(search, "_TILE", tile)
        patch.setattr(search, "_QUERIES", 16)
        found = top_k(asked, table, k, scale=scale, bias=bias, exclude=exclude)
        assert {library["num_threads"] for library in search._blas().info()} <= {threads}
    for ours, expected in zip(found, slow_top_k(asked, table, k, scale, bias, exclude), strict=True):
        assert_array_equal(ours, expected)


def test_a_table_that_only_gets_better():
    scores, rows = top_k(np.ones((600, 1)), np.arange(9000, dtype=np.float32)[:, None], 3)
    assert (rows == [8999, 8998, 8997]).all()
    assert_allclose(scores, rows)


def test_nan_never_ranks(rng):
    table = rng.standard_normal((3000, 4), np.float32)
    table[::2] = np.nan
    expected = np.argsort(-table[:, 0])[:5]
    assert_array_equal(top_k(np.eye(4)[:1], table, 5)[1][0], expected)
    assert_array_equal(best_of(table[:, 0], 5), expected)


def test_empty_and_mismatched_input():
    assert top_k(np.empty((0, 3)), np.ones((5, 3)), 2)[1].shape == (0, 2)
    assert top_k(np.ones((4, 3)), np.empty((0, 3)), 2)[0].shape == (4, 0)
    with pytest.raises(SettingError, match=r"\(5, 3\).*\(1, 2\)"):
        top_k(np.ones((1, 2)), np.ones((5, 3)), 1)


@pytest.mark.parametrize("length", [3, 600, 50_000])
def test_best_of_equals_a_stable_sort(rng, length):
    scores = rng.integers(0, 2000, length).astype(np.float32)
    assert_array_equal(best_of(scores, 10), np.argsort(-scores, kind="stable")[:10])


def test_every_finite_half_widens_exactly():
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    halves = halves[np.isfinite(halves)].reshape(-1, 2)
    ((_, widened),) = float32_blocks(halves, len(halves))
    assert_array_equal(widened.view(np.uint32), halves.astype(np.float32).view(np.uint32))


def test_memory_follows_the_block_not_the_table(rng):
    table = rng.standard_normal((100_000, 100), np.float32).astype(np.float16)
    tracemalloc.start()
    with threadpool_limits(1):  # each thread has its own block
        top_k(table[:300], table, 10, scale=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < table.nbytes
