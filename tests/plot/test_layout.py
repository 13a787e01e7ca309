from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE, trustworthiness
from sklearn.metrics import adjusted_rand_score, silhouette_score

from isogloss.plot import tsne
from isogloss.plot.layout import METHODS, cluster, layout, loosened, silhouette
from isogloss.vectors.search import unit


@pytest.fixture(scope="module")
def clumps(vectors):
    return unit(vectors[[f"word{number}" for number in range(900)]])


@pytest.mark.parametrize("spread", [1e-3, 1, 30])
def test_forces_match_the_sum_over_all_pairs(clumps, rng, spread):
    links = tsne.affinities(clumps, 10)
    places = (spread * rng.standard_normal((2, 900))).astype(np.float32)
    with ThreadPoolExecutor(2) as pool:
        pull, push = tsne.forces(places, links, tsne.cell_order(places), pool, 2)

    differences = places[:, :, None].astype(float) - places[:, None]
    kernel = 1 / (1 + (differences**2).sum(axis=0)) - np.eye(900)
    exact_pull = (links.toarray() * kernel * differences).sum(axis=2)
    exact_push = (kernel**2 * differences).sum(axis=2) / kernel.sum()
    assert np.linalg.norm(pull - exact_pull) < 1e-4 * np.linalg.norm(exact_pull)
    assert np.linalg.norm(push - exact_push) < 0.02 * np.linalg.norm(exact_push)


def test_affinities_are_scikit_learns(clumps):
    from sklearn.manifold._t_sne import _joint_probabilities

    some = clumps[:60]
    squares = 2 - 2 * some @ some.T
    ours = tsne.affinities(some, 20).toarray()[np.triu_indices(60, 1)]
    assert_allclose(ours, _joint_probabilities(squares, 20, 0), rtol=0.01, atol=1e-7)


def test_tsne_is_as_trustworthy_as_scikit_learns(clumps):
    some = clumps[:500]
    peer = trustworthiness(some, TSNE(random_state=0).fit_transform(some), n_neighbors=10)
    assert trustworthiness(some, layout(some), n_neighbors=10) > peer - 0.003
    assert trustworthiness(some, layout(some, "pca"), n_neighbors=10) < peer - 0.03


def test_the_number_of_threads_does_not_change_the_map(clumps, monkeypatch):
    alone = layout(clumps[:200])
    monkeypatch.setattr(tsne, "_POINTS_PER_THREAD", 10)
    monkeypatch.setattr(tsne, "usable_cores", lambda: 3)
    assert_array_equal(layout(clumps[:200]), alone)


@pytest.mark.parametrize("method", METHODS)
def test_planted_families_lie_apart_and_the_seed_decides(vectors, families, method):
    rows = vectors[[word for words in families.values() for word in words]]
    places = layout(rows, method, seed=1)
    assert silhouette_score(places, np.arange(24) // 8) > 0.55
    assert_array_equal(places, layout(rows, method, seed=1))
    assert np.array_equal(places, layout(rows, method, seed=2)) == (method == "pca")


def test_perplexity_reaches_the_layout(clumps):
    assert not np.allclose(layout(clumps[:50], perplexity=3), layout(clumps[:50], perplexity=20))


@pytest.mark.parametrize("count", [10, 900])
def test_pca_is_scikit_learns(clumps, count):
    theirs = PCA(2, svd_solver="full").fit_transform(clumps[:count])
    assert_allclose(np.abs(layout(clumps[:count], "pca")), np.abs(theirs), atol=1e-3)


def test_three_words_keep_their_true_distances(clumps):
    assert_allclose(pdist(layout(clumps[:3])), pdist(clumps[:3]), rtol=1e-4)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", [(1, 5), (2, 5), (4, 5), (5, 1), (9, 2)])
def test_tiny_and_repeated_rows_get_finite_places(rng, method, shape):
    rows = rng.standard_normal(shape)
    for table in rows, rows[[0, -1] * 4], np.ones(shape):
        places = loosened(layout(table, method))
        assert places.shape == (len(table), 2)
        assert np.isfinite(places).all()


def test_loosening_parts_twins_and_leaves_the_rest():
    places = np.array([[0.0, 0], [0, 0], [100, 0], [0, 100]])
    moved = loosened(places)
    assert 3 < np.linalg.norm(moved[0] - moved[1]) < 4
    assert_allclose(moved[2:], places[2:], atol=0.2)


def test_clusters_find_the_planted_families_and_take_their_names(vectors, families, clumps):
    words = [word for members in families.values() for word in members]
    found, names = cluster(words, vectors[words], None, 0)
    assert adjusted_rand_score(found, np.arange(24) // 8) == 1
    assert set(names[found[0]].split(", ")) < set(families["animals"])
    found, _ = cluster(list(map(str, range(900))), clumps, 12, 0)
    assert adjusted_rand_score(found, np.arange(900) % 12) > 0.7


def test_the_silhouette_is_scikit_learns(rng):
    units, labels = unit(rng.standard_normal((40, 5))), np.append(rng.integers(3, size=39), 7)
    assert silhouette(1 - units @ units.T, labels) == pytest.approx(
        silhouette_score(units, labels, metric="cosine"), abs=1e-5
    )
