"""Files of format version 1, which every later release must open and read the same. Never write them again."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import isogloss

FOLDER = Path(__file__).parent / "version_1"
SENTENCES = [["the", "cat", "left", "the", "town"]] * 20


def stored(name):
    return FOLDER / f"{name}.safetensors"


def near(*values):
    return approx(values, abs=1e-4)


@pytest.mark.parametrize("path", sorted(FOLDER.iterdir()), ids=lambda path: path.stem)
def test_info_describes_each(path, cli):
    assert cli("info", path, "--json").json


def test_vectors():
    vectors, half = isogloss.load(stored("vectors")), isogloss.load(stored("half"))
    assert vectors.index_to_key == ["café", "caf\udce9", 7]
    assert vectors.counts.tolist() == [9, 5, 2]
    assert vectors.vectors.tolist() == half.vectors.tolist() == [[1, 0], [0.5, -2], [3, 4]]
    assert half.dtype == np.float16
    assert isogloss.load(stored("half")).most_similar("a", topn=1) == [("c", approx(0.6))]


@pytest.mark.parametrize("name", ["subwords", "subword-model"])
def test_vectors_with_subwords_and_phrases(name):
    vectors = isogloss.load(stored(name))
    assert vectors["new_york"] == near(-0.9708, 0.99209, -0.97391, 1.51539)
    assert not vectors.has_index_for("cafés")
    assert vectors["cafés"] == near(-0.69465, 0.92022, -0.77042, 1.28708)
    assert vectors.splitter("In New York!") == ["in", "new_york"]


@pytest.mark.parametrize("name", ["phrases", "frozen"])
def test_phrases(name):
    phrases = isogloss.Phrases.load(stored(name))
    assert phrases[["in", "new", "york"]] == ["in", "new_york"]
    assert phrases.connector_words == {"a"}


def test_phrases_go_on_counting():
    phrases = isogloss.Phrases.load(stored("phrases"))
    assert phrases.export_phrases() == {"new_york": approx(1)}
    phrases.add_vocab([["new", "york"]])
    assert (phrases.vocab["new_york"], phrases.corpus_word_count) == (41, 442)


def test_model():
    model = isogloss.Word2Vec.load(stored("model"))
    assert (model.sg, model.hs, model.vector_size, model.corpus_total_words) == (1, 1, 4, 440)
    assert model.losses == near(5.97148, 4.98258, 4.75016)
    assert model.wv["cat"] == near(0.67275, 1.28226, -0.7441, -0.14385)
    assert model.syn1neg[0] == near(-0.13182, -0.92334, 0.06194, -1.32217)
    assert model.syn1[0] == near(0.13217, 0.76462, -0.02245, -0.19032)


def test_model_with_subwords():
    model = isogloss.FastText.load(stored("subword-model"))
    assert (model.min_n, model.max_n, model.bucket) == (3, 6, 50)
    assert model.vectors_vocab[0] == near(-0.57631, 0.47413, -0.81927, 0.8015)


def test_checkpoint():
    assert isogloss.load(stored("checkpoint"))["cat"] == near(0.48059, 0.50159, -0.39785, 0.09095)
    assert isogloss.Word2Vec.load(stored("checkpoint")).losses == near(3.88887)


@pytest.mark.parametrize("name", ["model", "subword-model", "checkpoint"])
def test_training_goes_on(name):
    model = isogloss.Word2Vec.load(stored(name))
    epochs, before = len(model.losses), model.wv["cat"].copy()
    model.train(SENTENCES, epochs=1)
    assert len(model.losses) == epochs + 1
    assert 0 < np.linalg.norm(model.wv["cat"] - before) < np.linalg.norm(before)


def test_alignment():
    alignment = isogloss.Alignment.load(stored("alignment"))
    assert dict(alignment.translate("word110", topn=2)) == approx({"mot110": 0.69219, "mot81": 0.45481}, abs=1e-4)
    assert dict(alignment.translate("mot111", topn=1, reverse=True)) == approx({"word111": 0.47401}, abs=1e-4)
    assert alignment.similarity("word110", "mot110") == approx(0.96022, abs=1e-4)
    assert alignment.original_source["word0"][:3] == near(0.12573, -0.1321, 0.64042)
    assert (alignment.report.pairs, alignment.report.held_out, alignment.report.precision) == (100, 20, 1)


def test_classifier():
    classifier = isogloss.TextClassifier.load(stored("classifier"))
    assert list(classifier.classes_) == ["down", "up"]
    assert classifier.predict_proba(["word110", "word111 word3"], language="en")[:, 1] == near(0.01081, 0.92309)
    assert classifier.predict_proba(["mot110", "mot111 mot3"], language="fr")[:, 1] == near(0.01125, 0.93044)


def test_symmetry_metric():
    pytest.importorskip("torch")
    sine, cosine = np.sin(np.arange(16.0)), np.cos(np.arange(16.0))
    scores = isogloss.SymmetryMetric.load(stored("symmetry")).score([sine] * 3, [sine, cosine, -sine])
    assert scores == near(0.94674, 0.45194, 0.02681)
