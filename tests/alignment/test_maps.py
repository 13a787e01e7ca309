import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import orthogonal_procrustes
from scipy.special import log_softmax

from isogloss.alignment import maps
from isogloss.alignment.retrieval import mutual_neighbours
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
    assert mutual_neighbours(source, target).tolist() == expected
