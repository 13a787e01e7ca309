"""Planted groups are recovered under every schedule, on the kinds of corpus that break naive parallel training."""

import numpy as np
import pytest

from isogloss import FastText, Word2Vec
from isogloss.errors import DivergedError
from tests.training.planted import planted, purity

SCHEDULES = [{"workers": 1}, {"workers": 2}, {"workers": 12}, {"reproducible": True}]
CASES = {
    "skewed items, long steps": (
        {"items": 2000, "groups": 4, "skew": 1.5, "sentences": 5000},
        {"sg": 1, "sample": 0, "alpha": 0.05, "window": 10},
    ),
    "fifty items, skip-gram": ({"items": 50, "groups": 5, "skew": 1.3}, {"sg": 1, "sample": 0, "alpha": 0.1}),
    "fifty items, CBOW": ({"items": 50, "groups": 5, "skew": 1.3, "sentences": 6000}, {"sample": 0, "alpha": 0.1}),
    "fifty items, wide CBOW": (
        {"items": 50, "groups": 5, "skew": 1.3, "sentences": 6000},
        {"sample": 0, "alpha": 0.1, "window": 15},
    ),
    "uniform items, CBOW": ({"items": 2000, "groups": 40, "sentences": 15_000, "noise": 0.4}, {}),
    "sorted by topic": ({"items": 2000, "groups": 20, "skew": 0.7, "sentences": 8000, "by_topic": True}, {"sg": 1}),
    "hierarchical softmax": ({"items": 1000, "skew": 1, "sentences": 4000}, {"hs": 1, "negative": 0, "sample": 0}),
    "summed context": ({"items": 1000, "skew": 0.5, "sentences": 5000}, {"cbow_mean": 0}),
    "keys with one stem": (
        {"items": 2000, "groups": 20, "skew": 0.7, "sentences": 8000, "name": "product_item_{}"},
        {"sg": 1, "bucket": 50_000},
    ),
}


@pytest.fixture(autouse=True)
def many_cores(monkeypatch):
    """Threads that share a core wait their turn, so their copies go staler than on a large machine."""
    monkeypatch.setattr("isogloss.training.schedules.usable_cores", lambda: 64)


@pytest.mark.parametrize("case", CASES)
def test_planted_groups_are_recovered(case):
    corpus, options = CASES[case]
    sentences, group_of = planted(**corpus)
    kind = FastText if "bucket" in options else Word2Vec
    for schedule in SCHEDULES:
        least = 0.8 if kind is FastText and schedule == {"workers": 12} else 0.88
        assert purity(kind(sentences, vector_size=32, **options, **schedule).wv, group_of) > least, schedule


def test_an_untrained_model_fails_the_same_check():
    sentences, group_of = planted()
    model = Word2Vec(vector_size=32)
    model.build_vocab(sentences)
    assert purity(model.wv, group_of) < 0.2


@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize("schedule", SCHEDULES[1:], ids=str)
def test_a_bursty_word_grows_no_larger_than_on_one_thread(schedule, sg):
    sentences, group_of = planted(1000, 10, skew=1, sentences=8000)
    article = [[*words[:10], "name", *words[10:], "name"] for words in sentences[:400]]
    sentences[4000:4000] = [["burst"] * 10_000, *article]

    def norms(**schedule):
        vectors = Word2Vec(sentences, sg=sg, vector_size=32, sample=0, **schedule).wv
        assert purity(vectors, group_of) > 0.9
        return np.linalg.norm(vectors["burst", "name"], axis=1)

    assert (norms(**schedule) < 1.6 * norms(workers=1)).all()


@pytest.mark.parametrize("schedule", [SCHEDULES[1], SCHEDULES[3]], ids=str)
def test_a_tiny_corpus_over_many_epochs_agrees_with_gensim(shared, schedule):
    gensim = pytest.importorskip("gensim")
    sentences = [line.lower().split() for line in (shared / "documents/lee_background.cor").read_text().splitlines()]
    options = {"vector_size": 50, "epochs": 100}
    first, second = (gensim.models.Word2Vec(sentences, seed=seed, workers=1, **options).wv for seed in (1, 2))

    def agreement(vectors):
        def near(vectors, word):
            return {other for other, _ in vectors.most_similar(word)}

        return np.mean([len(near(first, word) & near(vectors, word)) / 10 for word in first.index_to_key[::3]])

    assert agreement(Word2Vec(sentences, **options, **schedule).wv) > agreement(second) - 0.07


def test_windows_over_whole_noisy_baskets_do_as_well_as_gensims():
    gensim = pytest.importorskip("gensim")
    baskets, group_of = planted(2000, 20, skew=1, sentences=800, length=100, noise=0.8)
    options = {"sg": 1, "window": 100, "vector_size": 32, "epochs": 3, "workers": 1}
    peer = purity(gensim.models.Word2Vec(baskets, **options).wv, group_of)
    assert purity(Word2Vec(baskets, **options).wv, group_of) > peer - 0.05


@pytest.mark.parametrize("options", [{"sg": 1, "alpha": 1}, {"alpha": 5}, {"alpha": 1e30}, {"alpha": 3, "hs": 1}])
def test_a_rate_that_diverges_is_an_error(options):
    with pytest.raises(DivergedError, match="lower the learning rate alpha"):
        Word2Vec(planted()[0], vector_size=32, **options)
