"""The processor's hard cases, with programs that race each other."""

import numpy as np
import pytest

from isogloss import FastText, Word2Vec
from isogloss.errors import DivergedError
from tests.gpu.simulation import SimulatedSweep
from tests.training.planted import planted, purity
from tests.training.test_stability import CASES


@pytest.mark.parametrize("case", [case for case, (_, options) in CASES.items() if "hs" not in options])
def test_planted_groups_are_recovered(busy_card, case):
    corpus, options = CASES[case]
    sentences, group_of = planted(**corpus)
    kind = FastText if "bucket" in options else Word2Vec
    assert purity(kind(sentences, vector_size=32, device="cuda", **options).wv, group_of) > 0.88


@pytest.fixture
def crowded(busy_card, monkeypatch):
    """Trains fifty items with far more programs than so short a corpus would get, and twice their delay."""
    monkeypatch.setattr(busy_card, "_FEWEST_TURNS", 100)
    if isinstance(busy_card.sweep, SimulatedSweep):
        busy_card.sweep.delay = 2
    sentences, group_of = planted(50, 5, skew=1.3, sentences=2500)
    common = {"vector_size": 16, "sample": 0, "alpha": 0.1, "epochs": 3, "device": "cuda"}
    return lambda **options: purity(Word2Vec(sentences, **common | options).wv, group_of)


@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize("options", [{}, {"window": 1}, {"window": 50}, {"negative": 25}, {"negative": 1}], ids=str)
def test_a_small_vocabulary_is_stable_with_room_to_spare(crowded, sg, options):
    assert crowded(sg=sg, **options) > 0.95


def test_without_damping_the_same_run_diverges_and_says_so(crowded, busy_card, monkeypatch):
    monkeypatch.setattr(busy_card, "_CAUTION", (1e-9, 1e-9))
    with pytest.raises(DivergedError):
        crowded(sg=1)


@pytest.mark.parametrize("sg", [0, 1])
def test_a_bursty_word_grows_no_larger_than_on_one_thread(busy_card, monkeypatch, sg):
    monkeypatch.setattr(busy_card, "_FEWEST_TURNS", 200)
    sentences, group_of = planted(1000, 10, skew=1, sentences=8000)
    article = [[*words[:10], "name", *words[10:], "name"] for words in sentences[:400]]
    sentences[4000:4000] = [["burst"] * 10_000, *article]
    here, there = (
        Word2Vec(sentences, sg=sg, vector_size=32, sample=0, workers=1, device=d).wv for d in ("cpu", "cuda")
    )
    assert purity(there, group_of) > 0.9
    assert (np.linalg.norm(there["burst", "name"], axis=1) < 1.6 * np.linalg.norm(here["burst", "name"], axis=1)).all()
