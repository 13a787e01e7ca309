"""Search and alignment give on the card what they give on the processor."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from isogloss import IsoglossError, KeyedVectors, align, devices
from isogloss.vectors import search
from tests.alignment.conftest import Languages


@pytest.fixture
def only_on_card(card, monkeypatch):
    """Call it, and from then on a search on the processor fails."""
    return lambda: monkeypatch.setattr(search, "_search", None)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("k", [1, 7, 60, 500])
@pytest.mark.parametrize("tile", [1 << 26, 400])
def test_search_agrees_down_to_the_order_of_ties(only_on_card, monkeypatch, rng, tile, k, dtype):
    monkeypatch.setattr(search, "_CARD_TILE", tile)
    monkeypatch.setattr(search, "_CARD_BLOCK", tile)
    queries, table = rng.integers(-2, 3, (30, 8)), rng.integers(-2, 3, (203, 8)).astype(dtype)[::-1]
    table.flags.writeable = False
    bias = np.where(rng.random(203) < 0.2, -np.inf, rng.integers(3, size=203))
    bias[5] = np.nan
    choices = [{}, {"scale": -2, "exclude": np.arange(30)}]
    choices.append({"scale": rng.integers(3, size=203), "bias": bias, "exclude": rng.integers(-1, 203, (30, 9))})
    wanted = [search.top_k(queries, table, k, **options) for options in choices]
    only_on_card()
    for options, results in zip(choices, wanted, strict=True):
        assert_array_equal(search.top_k(queries, table, k, device="cuda", **options), results)


@pytest.mark.parametrize("words", [1, 300])
def test_nearest(only_on_card, rng, words):
    vectors = KeyedVectors.from_arrays([f"w{row}" for row in range(words)], rng.standard_normal((words, 12)))
    queries = [*vectors.index_to_key[:20], np.ones(12)]
    wanted = vectors.nearest(queries, 5)
    only_on_card()
    for found, neighbours in zip(vectors.nearest(queries, 5, device="cuda"), wanted, strict=True):
        assert list(dict(found)) == list(dict(neighbours))
        assert dict(found) == pytest.approx(dict(neighbours), abs=1e-5)


@pytest.mark.parametrize(("method", "other_width"), [("refined", 24), ("refined", 20), ("procrustes", 30)])
def test_alignment(only_on_card, monkeypatch, method, other_width):
    from isogloss.alignment import maps

    languages = Languages(other_width=other_width, noise=0.7)
    sides = languages.source, languages.target, languages.train
    here = align(*sides, method=method)
    wanted, precision = here.dictionary(mutual=True), here.evaluate(languages.test).precision_at_1
    assert 0.3 < precision < 1

    def namespace(*arrays, usual=maps.array_namespace):
        assert not any(isinstance(array, np.ndarray) for array in arrays)
        return usual(*arrays)

    only_on_card()
    monkeypatch.setattr(maps, "array_namespace", namespace)
    there = align(*sides, method=method, device="cuda")
    assert there.evaluate(languages.test, device="cuda").precision_at_1 == pytest.approx(precision, abs=0.015)
    found = there.dictionary(mutual=True, device="cuda")
    assert len({entry[:2] for entry in found} & {entry[:2] for entry in wanted}) > 0.95 * len(wanted)
    cosines = [each.project(languages.words) @ each.project(languages.others, reverse=True).T for each in (here, there)]
    assert abs(cosines[0] - cosines[1]).mean() < 0.02  # the signs of singular vectors are free, and rounding differs


def test_the_commands_use_the_card(only_on_card, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    languages = Languages()
    languages.source.save("a.safetensors"), languages.target.save("b.safetensors")
    (tmp_path / "pairs.txt").write_text("".join(f"{a} {b}\n" for a, b in languages.train), "utf-8")
    only_on_card()
    ending = "--device", "cuda", "--json"
    options = "--dictionary", "pairs.txt", "--evaluate", "pairs.txt", "-o", "ab.safetensors", *ending
    assert cli("align", "a.safetensors", "b.safetensors", *options).json["evaluation"]["precision_at_1"] > 0.9
    assert cli("translate", "ab.safetensors", "--evaluate", "pairs.txt", *ending).json["precision_at_1"] > 0.9
    assert len(cli("translate", "ab.safetensors", "--all", *ending).json) == len(languages.words)
    assert (
        cli("translate", "ab.safetensors", languages.words[-1], *ending).json[0]["translation"] == languages.others[-1]
    )


def test_without_a_gpu_alignment_is_refused_before_reading(card, monkeypatch, cli, tmp_path):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    with pytest.raises(IsoglossError, match="finds none"):
        align("missing", "missing", device="cuda")
    assert "finds none" in cli("align", "missing", "missing", "-o", tmp_path / "out", "--device", "cuda").err
    assert "not 'gpu'" in cli("align", "missing", "missing", "-o", tmp_path / "out", "--device", "gpu").err


def test_running_out_of_card_memory_names_the_size(card, monkeypatch):
    import torch

    def exhausted(_):
        raise torch.cuda.OutOfMemoryError

    languages = Languages()
    for module in devices, search:
        monkeypatch.setattr(module, "to_card", exhausted)
    with pytest.raises(IsoglossError, match="this search needs about 12 MB of GPU memory"):
        languages.source.nearest(languages.words, device="cuda")
    with pytest.raises(IsoglossError, match="this alignment needs about 1 MB of GPU memory"):
        align(languages.source, languages.target, languages.train, device="cuda")
