import subprocess
import sys

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

from isogloss import IsoglossError, SymmetryMetric, gaf
from isogloss.association import networks
from isogloss.errors import FileError
from isogloss.formats import native


@pytest.fixture
def seasons(rng):
    """Years of made-up temperatures: nearly one shape, at different levels."""
    wave = np.sin(np.linspace(0, 2 * np.pi, 60))
    return rng.uniform(40, 70, (300, 1)) + rng.uniform(5, 25, (300, 1)) * wave + 4 * rng.standard_normal((300, 60))


@pytest.mark.parametrize("size", [None, 15, 20])
def test_the_networks_see_the_pixels_of_the_gaf_image(rng, size):
    a, b = rng.standard_normal((2, 4, 16))
    metric = SymmetryMetric(image_size=size)
    image, joined = metric.image(a, b), torch.from_numpy(metric.joined(a, b))
    assert_allclose(networks.draw_images(joined), image, atol=1e-5)
    top = np.arange(image.shape[1] // 2)
    diagonals = np.stack([image[:, top, top], image[:, top, -1 - top], image[:, -1 - top, -1 - top]], 1)
    assert_allclose(networks.draw_diagonals(joined), diagonals, atol=1e-5)


def test_the_mirror_image_is_the_published_one(rng):
    a, b = rng.standard_normal((2, 3, 300))
    assert_allclose(SymmetryMetric("mirror").image(a, b), gaf(np.hstack([a, b[:, ::-1]]), 200), atol=1e-4)


@pytest.mark.parametrize("recipe", ["graded", "mirror"])
def test_a_row_beside_itself_gives_a_symmetric_image(rng, recipe):
    a, b = rng.standard_normal((2, 365))
    same, different = SymmetryMetric(recipe).image(a, a), SymmetryMetric(recipe).image(a, b)
    assert_allclose(same, same[::-1, ::-1], atol=1e-6)
    assert not np.allclose(different, different[::-1, ::-1], atol=0.1)


def test_scores_recover_planted_degrees_of_likeness_and_an_untrained_network_does_not(metric, rng):
    a, other = rng.standard_normal((2, 300, 100))
    share = rng.uniform(-1, 1, (300, 1))
    b = share * a + np.sqrt(1 - share**2) * other
    wanted = [(1 + np.corrcoef(pair)[0, 1]) / 2 for pair in zip(a, b, strict=True)]
    assert np.abs(metric.score(a, b) - wanted).mean() < 0.02
    assert np.abs(SymmetryMetric(pairs=2).fit(a).score(a, b) - wanted).mean() > 0.1


def test_the_default_ignores_order_level_and_scale(metric, rng):
    a, b = rng.standard_normal((2, 50, 30))
    scores = metric.score(a, b)
    assert scores.shape == (50,)
    assert_array_equal(scores, metric.score(b, a))
    assert_allclose(metric.score(1.8 * a + 32, b), scores, atol=1e-4)
    assert_allclose(metric.score(a[0], b), metric.score(np.tile(a[0], (50, 1)), b))
    assert metric.score(a[:0], b[:0]).shape == (0,)


def test_a_metric_fitted_on_series_carries_over_to_vectors(seasons, rng):
    assert SymmetryMetric(pairs=20_000).fit(seasons).evaluate(rng.standard_normal((200, 100))).agreement > 0.9


def test_the_mirror_recipe_tells_same_from_different(seasons):
    metric = SymmetryMetric("mirror", pairs=10_000).fit(seasons[:200])
    assert metric.evaluate(seasons[200:]).accuracy > 0.98
    assert metric.losses[-1] < metric.losses[0] / 5


def test_the_seed_decides_and_the_global_generator_is_left_alone(seasons):
    state = torch.get_rng_state()
    first, again, other = (SymmetryMetric(pairs=256, seed=seed).fit(seasons).losses for seed in (1, 1, 2))
    assert first == again != other
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(
    "options", [{}, {"recipe": "mirror"}, {"network": "test_resnet", "pretrained": False, "image_size": 32}]
)
def test_a_saved_metric_scores_the_same(seasons, tmp_path, options):
    fitted = SymmetryMetric(pairs=64, **options).fit(seasons)
    fitted.save(tmp_path / "metric.safetensors")
    loaded = SymmetryMetric.load(tmp_path / "metric.safetensors")
    assert_array_equal(loaded.score(seasons[:9], seasons[9:18]), fitted.score(seasons[:9], seasons[9:18]))
    assert (repr(loaded), loaded.losses) == (repr(fitted), fitted.losses)


def test_a_pretrained_resnet_is_fine_tuned(seasons):
    try:
        metric = SymmetryMetric("mirror", "resnet18", image_size=40, pairs=480).fit(seasons[:200])
    except FileError as error:
        pytest.skip(f"needs to download resnet18: {error}")
    assert metric.evaluate(seasons[200:], 100).accuracy > 0.85


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda bundle: bundle.settings.update(network="hf-hub:someone/model"), "must name a timm model"),
        (lambda bundle: bundle.tensors.pop("network.head.0.bias"), "damaged"),
        (lambda bundle: bundle.tensors["network.head.0.bias"].fill(np.nan), "not finite"),
    ],
)
def test_a_damaged_file_is_refused(metric, tmp_path, change, message):
    metric.save(tmp_path / "good")
    with native.opened(tmp_path / "good") as (kind, bundle):
        change(bundle)
        native.save(tmp_path / "bad", kind, bundle)
    with pytest.raises(IsoglossError, match=message):
        SymmetryMetric.load(tmp_path / "bad")


def test_constant_rows_and_gaps_never_give_nan(metric, seasons):
    seasons[2] = 0.1
    with pytest.raises(IsoglossError, match=r"b\[2\] is constant"):
        metric.score(seasons[5:10], seasons[:5])
    assert np.isfinite(SymmetryMetric("mirror", pairs=64).fit(seasons[:4]).score(seasons[2], seasons[:4])).all()
    with pytest.raises(IsoglossError, match="two rows that differ"):
        SymmetryMetric().fit(np.ones((5, 8)))
    seasons[4, 7] = np.nan
    with pytest.raises(IsoglossError, match=r"rows\[4, 7\] is nan"):
        SymmetryMetric().fit(seasons)
    with pytest.raises(IsoglossError, match=r"a\[4, 7\] is nan"):
        metric.score(seasons, seasons)


def test_misuse_is_named(metric, seasons):
    with pytest.raises(IsoglossError, match="not fitted"):
        SymmetryMetric().score(seasons, seasons)
    with pytest.raises(IsoglossError, match=r"\(3, 60\) and \(4, 60\)"):
        metric.score(seasons[:3], seasons[:4])
    with pytest.raises(IsoglossError, match="recipe must be"):
        SymmetryMetric("resnet34")
    with pytest.raises(IsoglossError, match="must name a timm model"):
        SymmetryMetric(network="resnet3").fit(seasons)


def test_images_and_cosine_pairs_need_no_heavy_package():
    script = """
import sys, numpy, isogloss
isogloss.SymmetryMetric().image([1, 2, 3], [3, 1, 2])
isogloss.associations("cat dog", isogloss.KeyedVectors.from_arrays(["cat", "dog"], numpy.eye(2)))
print({"torch", "scipy", "sklearn", "numba", "networkx"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_the_default_metric_follows_human_ratings(english, shared):
    metric = SymmetryMetric().fit(english.vectors)
    _, spearman, _ = english.evaluate_word_pairs(shared / "evaluation" / "men3000.tsv", score=metric.score)
    assert spearman[0] > 0.7


def test_the_optimiser_takes_the_steps_of_pytorchs():
    ours, theirs = (networks.build_network(None, pretrained=False, seed=1) for _ in range(2))
    joined = torch.linspace(-1, 1, 80).reshape(4, 20)
    optimizer, reference = networks.Adam(ours), torch.optim.Adam(theirs.parameters(), lr=0.02)
    for _ in range(3):
        optimizer.descend(ours(joined).square().mean(), 0.02)
        reference.zero_grad()
        theirs(joined).square().mean().backward()
        reference.step()
    assert torch.equal(ours(joined), theirs(joined))
