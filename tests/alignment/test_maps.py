import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import orthogonal_procrustes
from scipy.special import log_softmax

from isogloss.alignment import maps
from isogloss.alignment.retrieval import Correction, Side, mutual_neighbours
from isogloss.vectors.search import unit


def test_procrustes_is_scipys(rng):
    source, target = unit(rng.standard_normal((2, 50, 8)))
    assert_allclose(maps.procrustes(source, target).source, orthogonal_procrustes(source, target)[0], atol=1e-5)


def test_the_gradient_is_that_of_the_loss(rng):
    source, target = rng.standard_normal((12, 5)), rng.standard_normal((12, 4))
    start = maps.Maps(rng.standard_normal((5, 3)), rng.standard_normal((4, 3)))

    def loss(first, second):
        left, right = (rows / np.linalg.norm(rows, axis=1)[:, None] for rows in (source @ first, target @ second))
        logits = left @ right.T / 0.1
        return -0.1 * (np.trace(log_softmax(logits, 0)) + np.trace(log_softmax(logits, 1))) / 2

    nudges = [1e-6 * rng.standard_normal(matrix.shape) for matrix in start]
    gradients = maps.contrast_gradients(source, target, start)
    assert loss(start[0] + nudges[0], start[1]) - loss(*start) == pytest.approx(np.sum(gradients[0] * nudges[0]), 1e-3)
    assert loss(start[0], start[1] + nudges[1]) - loss(*start) == pytest.approx(np.sum(gradients[1] * nudges[1]), 1e-3)


@pytest.mark.parametrize(
    "fit", [maps.procrustes, maps.whitened, lambda a, b: maps.contrasted(a, b, maps.procrustes(a, b), 0)]
)
def test_pytorch_gives_the_same_cosines(languages, fit):
    torch = pytest.importorskip("torch")
    source, target = unit(languages.source.vectors), unit(languages.target.vectors)
    ours, theirs = fit(source, target), fit(torch.from_numpy(source), torch.from_numpy(target))
    assert_allclose(ours.source @ ours.target.T, (theirs.source @ theirs.target.T).numpy(), atol=2e-3)


def test_mutual_neighbours_are_those_of_the_whole_csls_matrix(languages):
    source, target = unit(languages.source.vectors @ languages.turn), unit(languages.target.vectors)
    cosines = source @ target.T
    csls = 2 * cosines - np.sort(cosines, 1)[:, -10:].mean(1)[:, None] - np.sort(cosines, 0)[-10:].mean(0)
    expected = [[row, best] for row, best in enumerate(csls.argmax(1)) if csls[:, best].argmax() == row]
    found = mutual_neighbours(source, target).tolist()
    assert len(set(map(tuple, found)) ^ set(map(tuple, expected))) < 0.01 * len(expected)


def test_a_word_is_corrected_by_the_errors_of_its_five_nearest_other_anchors(languages):
    own, other = Side.of(languages.source, languages.turn.astype(np.float32)), Side.of(languages.target, np.eye(24))
    pairs = np.array([(row, row) for row in range(50)] + [(row, row + 1) for row in range(0, 50, 2)])
    left, right = own.directions(np.arange(600)), other.directions(np.arange(600))
    errors = np.array([right[pairs[pairs[:, 0] == row, 1]].mean(axis=0) - left[row] for row in range(50)])
    for row, found in enumerate(Correction(own, other, pairs).apply(own.at(np.arange(60)))):
        nearest = [anchor for anchor in np.argsort(-left[:50] @ left[row]) if anchor != row][:5]
        assert_allclose(found, left[row] + 0.37 * errors[nearest].mean(axis=0), atol=1e-5)
