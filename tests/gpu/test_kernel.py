"""The kernel against the processor's reference, and the simulation against the kernel."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from isogloss.devices import to_card, to_host
from isogloss.training.kernels.damping import merge_weight
from tests.gpu.simulation import SimulatedSweep
from tests.training import reference

WORDS, NGRAMS, RATE = 40, 30, 0.05
MODES = {"sg": (True, True), "mean": (False, True), "sum": (False, False)}


def make_case(rng, *, size=20, window=5, length=50, tile=22, shared=42, negative=5, subwords=False, damped=True):
    """Two sentences, with a word at either end that is only context."""
    matrix = np.zeros((2 * WORDS + NGRAMS + 1, -(-size // 16) * 16), np.float32)
    matrix[:, :size] = rng.standard_normal((len(matrix), size)) / size**0.25 / 2
    places, reach = np.arange(length), rng.integers(1, window + 1, length)
    reach[[0, -1]] = 0
    is_second = places >= length // 4
    counts = rng.integers(0, 4, WORDS)
    return SimpleNamespace(
        matrix=matrix,
        part_starts=np.append(0, counts.cumsum()) if subwords else np.empty(0, np.int64),
        parts=2 * WORDS + rng.integers(NGRAMS, size=counts.sum() * subwords, dtype=np.int32),
        crowds=rng.exponential(15 * damped, len(matrix)).astype(np.float32),
        text=rng.integers(WORDS, size=length, dtype=np.int32),
        lows=np.maximum(places - reach, is_second * (length // 4)).astype(np.int32),
        highs=np.minimum(places + reach + 1, np.where(is_second, length, length // 4)).astype(np.int32),
        negatives=rng.integers(WORDS, size=(-(-length // tile), shared), dtype=np.int32),
        size=size,
        tile=tile,
        weight=negative / shared,
        stiffness=(0.7, 0.3) if damped else (1e-9, 1e-9),
    )


def run(trainer, case, mode, *, sweep=None, put=to_card, programs=1, last_rate=RATE):
    """The change of the matrix, and the loss."""
    arrays = [*list(vars(case).values())[:8], np.zeros(programs, np.float32)]
    tensors, (skipgram, mean) = [put(array.copy()) for array in arrays], MODES[mode]
    (sweep or trainer.sweep)[(programs,)](
        *tensors,
        *(len(case.text), WORDS, case.tile, case.negatives.shape[1], case.weight, *case.stiffness, RATE, last_rate),
        **trainer.kernel_constants(
            case.matrix.shape[1], case.size, subwords=len(case.parts) > 0, skipgram=skipgram, mean=mean
        ),
    )
    return to_host(tensors[0]) - case.matrix, float(tensors[-1].sum())


def slowly(case, mode, last_rate=RATE):
    """Tile after tile. Skip-gram takes a tile's contexts 32 places at a time, and CBOW all at once."""
    weights, loss = case.matrix.astype(np.float64), 0.0
    for number, negatives in enumerate(case.negatives):
        rate = RATE + (last_rate - RATE) * number / len(case.negatives)
        centres = np.arange(len(case.text))[number * case.tile :][: case.tile]
        contexts = {c: [p for p in range(case.lows[c], case.highs[c]) if p != c] for c in centres}
        places = range(case.lows[centres].min(), case.highs[centres].max())
        blocks = [places[at : at + 32] for at in range(0, len(places), 32)]
        updates = [[([p], c) for c in centres for p in contexts[c] if p in block] for block in blocks]
        for predictions in updates if mode == "sg" else [[(contexts[c], c) for c in centres if contexts[c]]]:
            loss += update_at_once(weights, case, predictions, negatives, blocks, rate, mode)
    return weights - case.matrix, loss


def update_at_once(weights, case, predictions, negatives, blocks, rate, mode):
    def rows_of(word):
        return [word, *case.parts[slice(*case.part_starts[word : word + 2])]] if len(case.parts) else [word]

    def damped(row, pull):
        return rate * merge_weight(rate * (case.crowds[row] + pull))

    by_place = np.zeros((len(case.text), weights.shape[1]))
    by_output, place_uses, output_uses, loss = (
        np.zeros_like(weights),
        np.zeros(len(case.text)),
        np.zeros(len(weights)),
        0,
    )
    for context, centre in predictions:
        vectors = np.array([weights[rows_of(word)].mean(axis=0) for word in case.text[context]])
        hidden = vectors.sum(axis=0, keepdims=True) / (len(context) if mode == "mean" else 1)
        word = case.text[centre]
        for rows, sign, weight in ([word], 1, 1), (negatives[negatives != word], -1, case.weight):
            rows = WORDS + np.array(rows)
            slopes, cost = reference.slopes_and_loss(hidden, weights[rows], np.full(len(rows), sign))
            np.add.at(by_output, rows, weight * slopes.T @ hidden)
            np.add.at(output_uses, rows, weight)
            by_place[context] += weight * slopes @ weights[rows] / (len(context) if mode == "sum" else 1)
            loss += weight * cost
        place_uses[context] += 1
    weights += by_output * damped(np.arange(len(weights)), output_uses * case.stiffness[1])[:, None]
    for block in blocks:
        for place in block:
            uses = place_uses[block][case.text[block] == case.text[place]].sum()
            for row in rows_of(case.text[place]):
                weights[row] += by_place[place] * damped(row, uses * case.stiffness[0])
    return loss


def assert_alike(found, wanted):
    """To the precision of half-precision operands."""
    assert abs(wanted[0]).max() > 0.01
    assert_allclose(found[0], wanted[0], atol=0.003 * abs(wanted[0]).max())
    assert found[1] == pytest.approx(wanted[1], rel=0.002)


@pytest.mark.parametrize("mode", MODES)
def test_a_tile_of_one_word_is_the_processors_update(trainer, rng, mode):
    case = make_case(rng, window=2, length=12, tile=1, shared=5, damped=False)
    case.negatives[:] = [rng.permutation(12)[:5] for _ in case.negatives]
    case.text %= 12
    assert (case.negatives == case.text[:, None]).any()
    weights, loss = case.matrix.astype(np.float64), 0
    for place, word in enumerate(case.text):
        context = [case.text[p] for p in range(case.lows[place], case.highs[place]) if p != place]
        outputs = np.append(word, case.negatives[place])
        signs = np.append(1, np.where(outputs[1:] == word, 0, -1))
        window, (is_skipgram, mean) = (context, WORDS + outputs, signs), MODES[mode]
        if is_skipgram:
            loss += reference.skipgram(weights, [window], RATE)
        else:
            loss += reference.cbow(weights, [[window]], RATE, mean)
    change, found_loss = run(trainer, case, mode)
    assert_alike((change[:-1], found_loss), ((weights - case.matrix)[:-1], loss))


SHAPES = [
    {"size": 100},
    {"size": 100, "damped": False},
    {"size": 1},
    {"size": 7, "window": 1, "negative": 1},
    {"size": 33, "window": 40, "length": 90},
    {"size": 128, "tile": 7, "shared": 57, "negative": 20, "length": 20},
    {"size": 50, "subwords": True},
    {"size": 301, "window": 9, "subwords": True, "length": 40},
]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_the_kernel_and_its_simulation_match_the_reference(trainer, rng, shape, mode):
    import torch

    case = make_case(rng, **shape)
    wanted = slowly(case, mode, last_rate=0.02)
    found = run(trainer, case, mode, last_rate=0.02)
    assert_alike(found, wanted)
    assert not found[0][:, case.size :].any()
    assert_alike(run(trainer, case, mode, sweep=SimulatedSweep(), put=torch.from_numpy, last_rate=0.02), wanted)


@pytest.mark.parametrize("programs", [2, 3, 4])
def test_programs_share_out_every_tile_once(trainer, rng, programs):
    """Damped so hard that the order of the tiles cannot matter."""
    case = make_case(rng, length=100)
    case.crowds[:] = 4000
    change, loss = run(trainer, case, "sg", programs=programs)
    wanted, wanted_loss = slowly(case, "sg")
    assert_allclose(change, wanted, atol=0.02 * abs(wanted).max())
    assert loss == pytest.approx(wanted_loss, rel=0.005)


def test_the_kernel_compiles_for_real_cards(trainer):
    """The interpreter forgives types and control flow that the compiler refuses."""
    variants = ["90:100:sg", "90:100:mean", "90:300:sg:subwords", "90:300:sum:subwords", "80:5:mean"]
    command = [sys.executable, Path(__file__).with_name("compile_ahead.py"), *variants]
    compiled = json.loads(subprocess.check_output(command, env=os.environ | {"TRITON_INTERPRET": "0"}))
    for variant in variants:
        kernel = compiled[variant]
        assert any("mma" in instruction for instruction in kernel["instructions"])
        assert 2 * kernel["registers"] <= 1 << 16, "two programs must fit on a multiprocessor"
        assert kernel["shared_bytes"] <= 99 << 10, "the most that every supported card gives a program"
    assert "add.v4.f32" in " ".join(compiled["90:100:sg"]["instructions"]), "atomics should take 16 bytes at once"
