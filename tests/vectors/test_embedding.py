import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from isogloss import IsoglossError, KeyedVectors
from isogloss.text.splitter import Splitter
from isogloss.vectors import embedding

WORDS = ["the", "cat", "wetter", "bericht", "Paris", "item1", "zero"]
TABLE = np.diag([1, 2, 3, 4, 5, 6, 0]).astype(np.float32)


@pytest.fixture
def vectors():
    return KeyedVectors.from_arrays(WORDS, TABLE)


def used(vectors, text, **options):
    return [WORDS[row] for row in np.flatnonzero(vectors.embed([text], **options)[0])]


def test_a_row_is_the_weighted_mean_of_unit_vectors(vectors):
    assert_allclose(vectors.embed(["The cat, the zero"], weighting="uniform", normalize=False)[0, :2], [2 / 3, 1 / 3])
    vectors.counts = [990, 10, 0, 0, 0, 0, 0]
    weights = 1e-3 / (1e-3 + np.array([0.99, 0.01]))
    assert_allclose(vectors.embed(["the cat"])[0, :2], weights / np.linalg.norm(weights), rtol=1e-6)


def test_without_counts_early_words_weigh_less(vectors):
    the, cat = vectors.embed(["the cat"])[0, :2]
    assert 0 < the < cat


def test_unknown_words_back_off_to_what_is_known(vectors):
    assert used(vectors, "paris") == ["Paris"]
    assert used(vectors, "Wetterbericht") == ["wetter", "bericht"]
    assert used(vectors, "cat's") == ["cat"]
    assert used(vectors, "Wetterbericht", backoff=False) == used(vectors, "item12") == used(vectors, "") == []


def test_texts_are_split_as_the_corpus_was(vectors):
    vectors.splitter = Splitter.of(lambda text: text.split("/"))
    assert used(vectors, "the/a cat", backoff=False) == ["the"]
    assert used(vectors, ["cat", "Paris"]) == ["cat", "Paris"]


def test_a_row_does_not_depend_on_the_batch(rng, monkeypatch):
    words = [f"w{row}" for row in range(300)]
    vectors = KeyedVectors.from_arrays(words, rng.standard_normal((300, 37)))
    texts = [" ".join(rng.choice([*words, "unknown"], rng.integers(0, 40))) for _ in range(60)]
    together = vectors.embed(iter(texts))
    assert_array_equal(together, np.concatenate([vectors.embed([text]) for text in texts]))
    monkeypatch.setattr(embedding, "_TOKENS_AT_A_TIME", 50)
    assert_array_equal(together, vectors.embed(texts))
    assert vectors.embed([]).shape == (0, 37)


def test_unknown_words_are_reported_most_frequent_first(vectors):
    assert vectors.unknown_words(["A cat in Paris", "in Wetterbericht"]) == [("in", 2), ("a", 1), ("wetterbericht", 1)]


@pytest.mark.parametrize(
    ("texts", "message"), [("one text", "must be a list"), (["cat", float("nan")], "text 1 is nan")]
)
def test_what_is_not_a_list_of_texts_is_refused(vectors, texts, message):
    with pytest.raises(IsoglossError, match=message):
        vectors.embed(texts)
