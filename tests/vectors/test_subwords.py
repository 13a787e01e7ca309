import subprocess
import sys
from itertools import pairwise

import fasttext
import numpy as np
import pytest
from gensim.models.fasttext import ft_ngram_hashes
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import isogloss
from isogloss import KeyedVectors
from isogloss.errors import DataError
from isogloss.vectors import subwords as module
from isogloss.vectors.subwords import Subwords, sum_rows

TEXTS = ["the government said", "Déjà vu\tнаказание  日本語 unseenword", "", "a __label__x b </s> c", "no\u00a0break"]


@given(st.lists(st.text(st.characters(exclude_categories=["Cs"]), max_size=9)), st.integers(1, 4), st.integers(0, 6))
def test_rows_equal_gensims(words, min_n, max_n):
    offsets, rows = Subwords(np.empty((1009, 0)), min_n, max_n, 1009).rows(words)
    found = [rows[start:end].tolist() for start, end in pairwise(offsets)]
    assert found == [ft_ngram_hashes(word, min_n, max_n, 1009) for word in words]


@given(st.lists(st.text(max_size=9), min_size=1), st.integers(0, 4), st.integers(0, 6))
def test_the_compiled_form_gives_the_same_bits(words, min_n, max_n):
    ngrams = Subwords(np.random.default_rng(0).standard_normal((1009, 5), np.float32), min_n, max_n, 1009)
    words += ["</s>", "\udca9a\udcc3", "日本語\udc80"]
    expected = ngrams.compose(words)
    ngrams._calls = module._CALLS_THAT_REPAY_NUMBA
    assert_array_equal(ngrams.compose(words), expected)
    assert bool(ngrams._kernel()) == ngrams.has_character_ngrams


def test_pruned_ngrams_do_not_count():
    first, second = ft_ngram_hashes("ab", 3, 3, 1000)
    table = np.array([[1, 1], [5, 7]], np.float32)
    assert_array_equal(Subwords(table, 3, 3, 1000, [[999, 0], [second, 1]]).compose(["ab", "</s>"]), [[5, 7], [0, 0]])
    both = Subwords(table, 3, 3, 1000, [[first, 0], [second, 1]])
    assert_array_equal(both.compose(["ab"], own=np.array([[0, 1]])), [[2, 3]])
    assert not Subwords(table[:0], 3, 3, 1000, np.empty((0, 2))).compose(["ab"]).any()


def test_sum_rows_equals_a_loop(rng, monkeypatch):
    monkeypatch.setattr(module, "_GATHERED", 24)
    table, offsets = rng.standard_normal((50, 3)), np.cumsum([0, *rng.integers(0, 20, 100)])
    rows = rng.integers(0, 50, offsets[-1])
    expected = [table[part].sum(axis=0) for part in np.split(rows, offsets[1:-1])]
    assert_allclose(sum_rows(table, offsets, rows), expected, atol=1e-5)


def test_unseen_words_answer_queries_and_survive_saving(rng, tmp_path):
    ngrams, words = Subwords(rng.standard_normal((5000, 50), np.float32), 3, 5, 5000), ["walking", "table", "river"]
    KeyedVectors.from_arrays(words, ngrams.compose(words), subwords=ngrams).save(tmp_path / "v")
    vectors = isogloss.load(tmp_path / "v")
    assert "walkin" in vectors and not vectors.has_index_for("walkin") and 99 not in vectors
    assert vectors.most_similar("walkin")[0][0] == vectors.nearest(["table", "walkin"])[1][0][0] == "walking"
    assert "walkin" not in KeyedVectors.from_bundle(vectors.to_bundle(subwords=False))


def assert_equals_fasttext(path):
    ours, peer = isogloss.load(path), fasttext.load_model(str(path))
    for text in TEXTS:
        assert_allclose(ours.get_sentence_vector(text), peer.get_sentence_vector(text), atol=1e-5)
        for word in set(text.split(" ")) - {"__label__x"}:  # for a label, fastText reads a row that is not its own
            assert_allclose(ours.get_word_vector(word), peer.get_word_vector(word), atol=1e-5)


@pytest.mark.parametrize(
    "name", ["crime-and-punishment.bin", "lee_fasttext_new.bin", "pang_lee_polarity_fasttext.bin", "lid.176.ftz"]
)
def test_published_models_equal_fasttext(shared, name):
    assert_equals_fasttext(shared / "formats" / name)


@pytest.mark.parametrize("settings", ["wordNgrams=3", "wordNgrams=2, minn=2, maxn=4", "wordNgrams=1"])
def test_supervised_models_equal_fasttext(tmp_path, settings):
    (tmp_path / "text").write_text("__label__x the government said a b\n__label__y Déjà vu said c\n" * 20)
    # With fewer than ten threads, fastText leaves part of its matrix unset.
    train = f"train_supervised('text', dim=40, bucket=3000, thread=12, verbose=0, {settings}).save_model('model')"
    subprocess.run([sys.executable, "-c", f"import fasttext; fasttext.{train}"], cwd=tmp_path, check=True)
    assert_equals_fasttext(tmp_path / "model")


def test_half_of_a_utf16_character_is_an_error_of_ours():
    with pytest.raises(DataError, match="half of a UTF-16 character"):
        Subwords(np.ones((5, 2), np.float32), 2, 3, 5).compose(["cut\ud83d"])
