import zipfile

import fasttext
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA

from isogloss import KeyedVectors, load
from isogloss.errors import DataError, SettingError
from isogloss.vectors.reducing import reduce
from isogloss.vectors.subwords import Subwords


def test_a_planted_subspace_keeps_its_similarities_for_unseen_words_too(rng):
    basis = np.linalg.qr(rng.standard_normal((30, 5)))[0].T
    matrix, table = (rng.standard_normal((200, 5)) @ basis for _ in range(2))
    matrix[3] = 0
    vectors = KeyedVectors.from_arrays([f"w{row}" for row in range(200)], matrix, subwords=Subwords(table, 3, 4, 200))
    words = ["w0", "w1", "w3", "unseen", "невиданный"]
    small = reduce(vectors, vector_size=5)
    assert small.subwords.table.shape == (200, 5)
    assert_allclose(small[words] @ small[words].T, vectors[words] @ vectors[words].T, atol=1e-4)
    assert not small["w3"].any()
    assert vectors.vector_size == 30


def test_the_axes_are_scikit_learns(rng):
    matrix = rng.standard_normal((300, 10)) * np.arange(10, 0, -1) + 3
    small = reduce(KeyedVectors.from_arrays(range(300), matrix), vector_size=3).vectors
    assert_allclose(small - small.mean(axis=0), PCA(3).fit_transform(matrix), atol=1e-3)


def test_bad_reductions_are_refused(with_subwords):
    with pytest.raises(SettingError, match="present 8, not 9"):
        reduce(with_subwords, vector_size=9)
    with_subwords.vectors[2, 0] = 1e6
    with pytest.raises(DataError, match="'été' does not fit half"):
        reduce(with_subwords, half=True)


def test_convert_to_fewer_words_in_half_precision(cli, models, tmp_path):
    result = cli("convert", models["pruned"], tmp_path / "a.safetensors", "--limit", 9, "--half", "--json").json
    assert (result["format"], result["words"], result["subwords"]) == ("native", 9, True)
    small, whole = load(tmp_path / "a.safetensors"), load(models["pruned"])
    assert small.dtype == small.subwords.table.dtype == np.float16
    words = [*whole.index_to_key[:9], "abcdeé"]
    assert_allclose(small[words], whole[words], atol=1e-3)


def test_convert_to_a_smaller_model_that_fasttext_loads(cli, models, tmp_path):
    assert cli("convert", models["stray-label"], tmp_path / "a.bin", "--vector-size", 3).code == 0
    theirs, ours = fasttext.load_model(str(tmp_path / "a.bin")), reduce(load(models["stray-label"]), vector_size=3)
    words = [*ours.index_to_key, "unseen"]
    assert_allclose([theirs[word] for word in words], ours[words], atol=1e-5)


def test_convert_says_when_subwords_are_lost(cli, models, tmp_path):
    assert "no subwords" in cli("convert", models["stray-label"], tmp_path / "a.vec").err
    assert_array_equal(load(tmp_path / "a.vec").vectors, load(models["stray-label"]).vectors)
    result = cli("convert", models["stray-label"], tmp_path / "a.bin", "--no-subwords", "--json")
    assert (result.json["format"], result.err) == ("word2vec-binary", "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["in.txt"], "also an input"), (["a.model"], "cannot tell"), (["a.txt", "--half"], "half precision")],
)
def test_convert_refuses_before_reading(cli, file, monkeypatch, arguments, message):
    monkeypatch.chdir(file(b"not vectors", "in.txt").parent)
    outcome = cli("convert", "in.txt", *arguments)
    assert outcome.code == 1
    assert message in outcome.err


def test_an_input_is_safe_under_another_name_and_inside_a_zip(cli, file, tmp_path):
    (tmp_path / "alias.vec").hardlink_to(file(b"a 1 2\nb 3 4\n"))
    assert "also an input" in cli("convert", tmp_path / "data", tmp_path / "alias.vec").err
    with zipfile.ZipFile(archive := tmp_path / "all.zip", "w") as packed:
        packed.write(tmp_path / "data", "one.txt")
    assert "also an input" in cli("convert", archive / "one.txt", archive, "--format", "glove").err
    assert zipfile.is_zipfile(archive)
