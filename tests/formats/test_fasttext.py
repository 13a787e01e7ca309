import gzip
import struct
import tracemalloc

import fasttext
import numpy as np
import pytest
from gensim.models.fasttext import load_facebook_model
from numpy.testing import assert_allclose, assert_array_equal

from isogloss import KeyedVectors, load
from isogloss.errors import DataError, FormatError
from isogloss.formats import blocks
from isogloss.vectors.loading import load_facebook_vectors
from isogloss.vectors.saving import save, save_facebook_model

UNSEEN = ["unseenish", "q", "příliš", "непредвиденный", "日本語です", "🙂x", "a\xa0b"]


def assert_equals_fasttext(ours, path):
    theirs = fasttext.load_model(str(path))
    words, counts = theirs.get_words(include_freq=True, on_unicode_error="surrogateescape")
    assert ours.index_to_key == words
    if ours.counts is not None:
        assert_array_equal(ours.counts, counts)
    words += UNSEEN
    # As bytes, since not every word is valid UTF-8.
    expected = [theirs.get_word_vector(word.encode("utf-8", "surrogateescape")) for word in words]
    assert_allclose([ours.get_word_vector(word) for word in words], expected, atol=1e-5, rtol=0)


def modernised(data):
    """A model from before the magic number, with the fields that today's fastText wants."""
    end = 76
    for _ in range(struct.unpack_from("<i", data, 56)[0]):
        end = data.index(b"\0", end) + 10
    rows, columns = struct.unpack_from("<2q", data, end)
    output = end + 16 + 4 * rows * columns
    start = struct.pack("<2i", 793712314, 11) + data[:76] + struct.pack("<q", -1)
    return start + data[76:end] + b"\0" + data[end:output] + b"\0" + data[output:]


@pytest.mark.parametrize("name", ["stray-label", "word-ngrams", "quantised", "pruned"])
def test_trained_models_equal_fasttext(models, name):
    whole = load(models[name])
    assert_equals_fasttext(whole, models[name])
    first = load(models[name], limit=5)
    assert first.index_to_key == whole.index_to_key[:5]
    assert_array_equal(first.vectors, whole.vectors[:5])


def test_a_classifier_keeps_what_its_sentence_vectors_need(models):
    ours, theirs = load(models["word-ngrams"]), fasttext.load_model(str(models["word-ngrams"]))
    text = " ".join(ours.index_to_key[1:5])
    assert_allclose(ours.get_sentence_vector(text), theirs.get_sentence_vector(text), atol=1e-6)


@pytest.mark.parametrize(
    "name", ["crime-and-punishment.bin", "lee_fasttext_new.bin", "lid.176.ftz", "pang_lee_polarity_fasttext.bin"]
)
def test_real_models_equal_fasttext(shared, name):
    assert_equals_fasttext(load(shared / "formats" / name), shared / "formats" / name)


@pytest.mark.parametrize("name", ["cp852_fasttext.bin", "lee_fasttext.bin", "non_ascii_fasttext.bin"])
def test_real_old_models_equal_fasttext(shared, file, name):
    path = shared / "formats" / name
    assert_equals_fasttext(load(path), file(modernised(path.read_bytes())))


def test_words_in_another_encoding(shared):
    assert "který" in load_facebook_vectors(shared / "formats" / "cp852_fasttext.bin", encoding="cp852").key_to_index


def test_version_11_classifiers_use_no_ngrams(models, file):
    data = models["quantised"].read_bytes()
    path = file(data[:4] + struct.pack("<i", 11) + data[8:])
    assert not load(path).infers_unseen_words
    assert_equals_fasttext(load(path), path)


def test_a_newer_version_is_refused(models, file):
    data = models["quantised"].read_bytes()
    with pytest.raises(FormatError, match="version 13"):
        load(file(data[:4] + struct.pack("<i", 13) + data[8:]))


def test_a_file_cut_inside_its_output_matrix_is_refused(models, file):
    with pytest.raises(FormatError, match=r"cut short.*needs at least"):
        load(file(models["stray-label"].read_bytes()[:-1]))


def test_a_non_finite_subword_is_refused(with_subwords, tmp_path):
    with_subwords.subwords.table[:] = 7
    save(with_subwords, tmp_path / "a.bin")
    data = (tmp_path / "a.bin").read_bytes()
    (tmp_path / "a.bin").write_bytes(data.replace(struct.pack("<f", 7) * 8, struct.pack("<f", np.nan) * 8))
    with pytest.raises(FormatError, match="'the' holds NaN"):
        load(tmp_path / "a.bin")


@pytest.mark.parametrize("half", [False, True])
def test_fasttext_reads_any_vectors_with_subwords(with_subwords, tmp_path, half):
    if half:
        with_subwords.vectors = with_subwords.vectors.astype(np.float16)
        with_subwords.subwords.table = with_subwords.subwords.table.astype(np.float16)
    save_facebook_model(with_subwords, tmp_path / "out")
    assert_equals_fasttext(with_subwords, tmp_path / "out")


def test_fasttext_reads_vectors_without_subwords_or_counts(rng, tmp_path):
    vectors = KeyedVectors.from_arrays(["new york", "caf\udcc3", "b"], rng.standard_normal((3, 4), np.float32))
    save(vectors, tmp_path / "out", "fasttext")
    assert_equals_fasttext(vectors, tmp_path / "out")


def test_gensim_reads_what_we_write(with_subwords, tmp_path):
    save(with_subwords, tmp_path / "out.bin")
    theirs = load_facebook_model(str(tmp_path / "out.bin")).wv
    assert theirs.index_to_key == with_subwords.index_to_key
    words = [word for word in with_subwords.index_to_key + UNSEEN if word != "</s>"]  # gensim gives that one n-grams
    assert_allclose(theirs[words], with_subwords[words], atol=1e-5)


def test_pruned_subwords_are_not_written_wrongly(models, tmp_path):
    with pytest.raises(DataError, match="pruned"):
        save(load(models["pruned"]), tmp_path / "out.bin")
    assert not list(tmp_path.iterdir())


def test_a_7_gb_model_is_mapped_not_read(tmp_path):
    words, bucket, dimension = 3, 6_000_000, 300
    with (tmp_path / "sparse").open("wb") as out:
        out.write(struct.pack("<14id", 793712314, 12, dimension, 5, 1, 1, 5, 1, 2, 2, bucket, 5, 5, 100, 1e-4))
        out.write(struct.pack("<3i2q", words, words, 0, 3, -1))
        out.write(b"".join(word + struct.pack("<xqb", 1, 0) for word in (b"a", b"b", b"cat")))
        out.write(struct.pack("<?2q", False, words + bucket, dimension) + np.ones((words, dimension), "<f4").tobytes())
        out.seek(4 * bucket * dimension, 1)
        out.write(struct.pack("<?2q", False, words, dimension) + bytes(4 * words * dimension))
    tracemalloc.start()
    vectors = load(tmp_path / "sparse", limit=3)
    unseen, (_, peak) = vectors["unseen"], tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20e6
    assert vectors.vectors[:, 0].tolist() == [1, 1, 0.5]
    assert not unseen.any()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("name", ["stray-label", "pruned"])
def test_large_models_give_the_same_from_disk(models, file, monkeypatch, name, pack):
    in_memory = load(models[name])
    monkeypatch.setattr(blocks, "SPILL_BYTES", 0)
    monkeypatch.setattr("isogloss.formats.fasttext.MAP_BYTES", 0)
    mapped = load(file(pack(models[name].read_bytes())))
    assert not mapped.vectors.flags.owndata
    assert_array_equal(mapped.vectors, in_memory.vectors)
    assert_array_equal(mapped[UNSEEN], in_memory[UNSEEN])
