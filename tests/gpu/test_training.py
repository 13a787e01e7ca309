"""`device="cuda"` from the outside: plans, streaming, checkpoints and refusals."""

import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from isogloss import FastText, IsoglossError, Word2Vec
from isogloss.devices import to_host
from isogloss.errors import SettingError
from tests.training.planted import planted, purity


@pytest.fixture
def plans(busy_card, monkeypatch):
    """Every step's plan, on the host."""
    made, plan = [], busy_card.Planner.plan

    def recorded(self, shards):
        result = plan(self, shards)
        made.append(type(result)(*map(to_host, result)))
        return result

    monkeypatch.setattr(busy_card.Planner, "plan", recorded)
    return made


def pairs_of(plans, words):
    return Counter(
        (words[plan.text[centre]], words[plan.text[place]])
        for plan in plans
        for centre, (low, high) in enumerate(zip(plan.lows, plan.highs, strict=True))
        for place in range(low, high)
        if place != centre
    )


@pytest.mark.parametrize("window", [1, 5, 40, 2**31 - 1])
def test_each_pair_is_planned_once_whatever_the_edges_of_shards_and_steps(plans, busy_card, monkeypatch, rng, window):
    monkeypatch.setattr(busy_card, "_STEP", 1000)
    sentences = [rng.integers(400, size=length).tolist() for length in [1, 300, *rng.integers(30, size=80), 2]]
    options = {"window": window, "shrink_windows": False, "sample": 0, "min_count": 3, "epochs": 1, "vector_size": 4}
    words = Word2Vec(sentences, device="cuda", **options).wv.index_to_key
    assert len(plans) > 1
    assert 100 < len(words) < 350
    kept = [[word for word in sentence if word in words] for sentence in sentences]
    wanted = Counter((a, b) for s in kept for i, a in enumerate(s) for j, b in enumerate(s) if 0 < abs(i - j) <= window)
    assert pairs_of(plans, words) == wanted


def test_words_windows_and_negatives_are_drawn_by_their_chances(plans, rng):
    text = rng.choice(5, 60_000, p=[0.6, 0.25, 0.1, 0.04, 0.01]).tolist()
    model = Word2Vec([text], sample=0.02, window=4, ns_exponent=0.5, epochs=2, vector_size=4, device="cuda")
    plan, counts = plans[0], model.wv.counts
    sizes = plan.highs - plan.lows - 1
    ratios = 0.02 * len(text) / counts
    assert_allclose(np.bincount(plan.text[sizes > 0]), counts * np.minimum(ratios**0.5 + ratios, 1), rtol=0.05)
    assert_allclose(np.bincount(sizes)[[2, 4, 6, 8]] / (sizes > 0).sum(), 0.25, atol=0.015)
    assert_allclose(
        np.bincount(plan.negatives.ravel()) / plan.negatives.size, counts**0.5 / sum(counts**0.5), rtol=0.01
    )
    assert len(plans[0].text) != len(plans[1].text)


def test_a_corpus_too_large_for_the_card_streams_through_it(plans, busy_card, monkeypatch):
    import torch

    from isogloss.training.gpu import planning

    sentences, group_of = planted(sentences=3000)
    sent, to_card = [], planning.to_card
    monkeypatch.setattr(busy_card, "_STEP", 8000)
    monkeypatch.setattr(planning, "to_card", lambda array: sent.append(array.size) or to_card(array))
    Word2Vec(sentences, sg=1, vector_size=16, epochs=2, device="cuda")
    assert max(sent) > 60_000
    resident = plans.copy()
    plans.clear(), sent.clear()

    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (10**5, 10**9))
    model = Word2Vec(sentences, sg=1, vector_size=16, epochs=2, device="cuda")
    assert max(sent) <= 8000
    for streamed, kept in zip(plans, resident, strict=True):
        assert_array_equal(np.concatenate(streamed, axis=None), np.concatenate(kept, axis=None))
    assert purity(model.wv, group_of) > 0.9


@pytest.mark.parametrize(("kind", "options"), [(Word2Vec, {"sg": 1}), (FastText, {"bucket": 50, "min_n": 4})])
def test_the_real_kernel_trains_a_whole_model_as_the_simulation_does(trainer, monkeypatch, kind, options):
    from tests.gpu.simulation import SimulatedSweep

    class OnHost:
        def __getitem__(self, grid):
            def launch(*arguments, **constants):
                copies = [tensor.cpu() for tensor in arguments[:9]]
                SimulatedSweep()[grid](*copies, *arguments[9:], **constants)
                for place in 0, 8:  # the matrix and the losses
                    arguments[place].copy_(copies[place])

            return launch

    sentences = planted(20, 2, sentences=6)[0]
    options |= {"vector_size": 10, "min_count": 1, "sample": 0, "alpha": 0.1, "epochs": 2, "device": "cuda"}
    real = kind(sentences, **options)
    monkeypatch.setattr(trainer, "sweep", OnHost())
    simulated = kind(sentences, **options)
    assert abs(real.syn1neg).max() > 0.01
    assert_allclose(real.losses, simulated.losses, rtol=0.002)
    assert_allclose(real.wv.vectors, simulated.wv.vectors, atol=0.0005)
    assert_allclose(real.syn1neg, simulated.syn1neg, atol=0.0005)


@pytest.mark.parametrize("sg", [0, 1])
def test_the_loss_means_what_it_does_on_the_processor(busy_card, sg):
    sentences = planted(sentences=4000)[0]
    here, there = (Word2Vec(sentences, sg=sg, sample=0, vector_size=16, device=device) for device in ("cpu", "cuda"))
    assert there.losses[-1] == pytest.approx(here.losses[-1], rel=0.03)
    assert there.get_latest_training_loss() == pytest.approx(here.get_latest_training_loss(), rel=0.05)


def test_callbacks_see_the_weights_and_may_change_them(busy_card):
    seen = []

    class Reset:
        def on_epoch_end(self, model):
            seen.append(abs(model.syn1neg).max())
            model.syn1neg[:] = 0
            model.wv.vectors[:] = 0

    model = Word2Vec(planted(sentences=300)[0], vector_size=8, epochs=2, callbacks=[Reset()], device="cuda")
    assert seen[0] > 0 == seen[1]
    assert not model.wv.vectors.any()


def test_an_interrupted_run_resumes_where_it_stopped(plans, busy_card, monkeypatch, tmp_path):
    monkeypatch.setattr(busy_card, "_STEP", 8000)
    sentences, options = planted(sentences=800)[0], {"sg": 1, "vector_size": 8, "epochs": 2, "device": "cuda"}
    unbroken, steps, step = Word2Vec(sentences, **options), len(plans), busy_card.OnCard.step
    plans.clear()

    def failing(self, shards):
        if len(plans) == steps - 2:
            raise KeyboardInterrupt
        return step(self, shards)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(busy_card.OnCard, "step", failing)
        Word2Vec(sentences, checkpoint=tmp_path / "run", checkpoint_interval=0, **options)
    resumed = Word2Vec(sentences, checkpoint=tmp_path / "run", **options)
    assert len(plans) == steps
    assert_allclose(resumed.wv.vectors, unbroken.wv.vectors, atol=0.005)


def test_a_step_in_which_no_word_is_kept_does_no_harm(busy_card, monkeypatch):
    monkeypatch.setattr(busy_card, "_STEP", 1)
    sentences = [list(range(2000)), *planted(sentences=200)[0]]
    assert np.isfinite(Word2Vec(sentences, vector_size=4, epochs=1, device="cuda").losses).all()


def test_the_command_trains_on_the_card(plans, cli, tmp_path):
    (tmp_path / "text").write_text("\n".join(map(" ".join, planted(sentences=200)[0])))
    outcome = cli("train", tmp_path / "text", "-o", tmp_path / "v.safetensors", "--device", "cuda", "--epochs", 3)
    assert (outcome.code, len(plans)) == (0, 3)


def unread():
    raise AssertionError("the text was read")
    yield


@pytest.mark.parametrize(
    ("options", "message"), [({"hs": 1}, "negative sampling only"), ({"reproducible": True}, "no fixed order")]
)
def test_a_setting_that_a_gpu_cannot_honour_is_refused_before_reading(options, message):
    with pytest.raises(SettingError, match=message):
        Word2Vec(unread(), device="cuda", **options)


@pytest.mark.parametrize(
    ("name", "answer", "message"),
    [("is_available", False, "PyTorch finds none"), ("get_device_capability", (7, 5), "8.0 or later.* has 7.5")],
)
def test_no_gpu_or_an_old_one_is_refused_before_reading(trainer, monkeypatch, name, answer, message):
    monkeypatch.setattr(f"torch.cuda.{name}", lambda: answer)
    with pytest.raises(SettingError, match=message):
        Word2Vec(unread(), device="cuda")


def test_missing_triton_is_named_before_reading(card, monkeypatch):
    monkeypatch.setitem(sys.modules, "triton", None)
    with pytest.raises(IsoglossError, match="needs triton"):
        Word2Vec(unread(), device="cuda")


@pytest.mark.parametrize("failing", ["__init__", "plan"])
def test_running_out_of_card_memory_names_the_size(trainer, monkeypatch, failing):
    import torch

    def exhausted(*_):
        raise torch.cuda.OutOfMemoryError

    monkeypatch.setattr(trainer.Planner, failing, exhausted)
    with pytest.raises(IsoglossError, match=r"needs about 2\d MB of GPU memory.*lower vector_size or bucket"):
        FastText(planted(sentences=100)[0], vector_size=48, bucket=100_000, device="cuda")


def test_auto_stays_on_the_processor_and_loads_no_pytorch():
    script = """
import sys, isogloss
from isogloss.training.placement import check_placement
from isogloss.training.settings import Settings
check_placement(Settings.of(isogloss.Word2Vec(hs=1, reproducible=True, device="auto")), "auto")
isogloss.KeyedVectors.from_arrays(["a", "b"], [[1, 0], [1, 1]]).nearest(["a"], device="auto")
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
