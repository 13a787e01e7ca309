import numpy as np
import pytest
from gensim.models import KeyedVectors as Gensim
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal

from isogloss import KeyedVectors, load
from isogloss.errors import DataError, SettingError
from isogloss.formats.keys import decode_key
from isogloss.vectors.saving import save

SPACES = " \t\n\r\v\f"
CANNOT_HOLD = {
    "native": "",
    "word2vec": SPACES,
    "glove": SPACES,
    "word2vec-binary": " \n",
    "fasttext": "\0",
    "npz": "\0",
}


@st.composite
def tables(draw, forbidden):
    key = (
        st.text() | st.binary().map(decode_key) | st.text("0123456789.-e") | st.sampled_from(["nan", "</s>", "<html>"])
    )
    key = key.map(lambda key: "".join(letter for letter in key if letter not in forbidden))
    # Taking a letter out can join two stray bytes into a character.
    key = key.map(lambda key: decode_key(key.encode("utf-8", "surrogateescape")))
    keys = draw(st.lists(key, min_size=1, max_size=5, unique=True))
    values = st.floats(width=32, allow_nan=False, allow_infinity=False)
    return keys, draw(arrays(np.float32, (len(keys), draw(st.integers(1, 4))), elements=values))


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("format", CANNOT_HOLD)
@given(data=st.data())
def test_any_keys_and_values_survive(tmp_path_factory, format, data):
    keys, values = data.draw(tables(CANNOT_HOLD[format]))
    path = tmp_path_factory.getbasetemp() / "survivor"
    try:
        save(KeyedVectors.from_arrays(keys, values), path, format)
    except DataError as error:
        assert {"glove": "file's mark", "word2vec-binary": "spell text"}[format] in str(error)
        return
    back = load(path)
    assert back.index_to_key == keys
    assert back.vectors.tobytes() == values.tobytes()


@pytest.mark.parametrize("name", ["a.txt", "a.vec.gz", "a.glove", "a.bin", "a.bin.bz2"])
def test_gensim_reads_what_we_write(rng, tmp_path, name):
    rows = 3000 if name == "a.txt" else 20
    keys = ["été", "a\xa0b", *map(str, range(rows - 2))]
    values = (rng.standard_normal((rows, 50)) * 10.0 ** rng.integers(-12, 12, 50)).astype(np.float32)
    save(KeyedVectors.from_arrays(keys, values), tmp_path / name)
    theirs = Gensim.load_word2vec_format(str(tmp_path / name), binary=".bin" in name, no_header="glove" in name)
    assert theirs.index_to_key == keys
    assert_array_equal(theirs.vectors, values)


@pytest.mark.parametrize("format", ["word2vec", "glove", "word2vec-binary"])
def test_a_key_with_a_space_is_refused_and_the_old_file_stays(file, format):
    path = file(b"old")
    with pytest.raises(DataError, match="cannot hold the key 'new york'"):
        save(KeyedVectors.from_arrays(["a", "new york"], np.ones((2, 2))), path, format)
    assert [item.read_bytes() for item in path.parent.iterdir()] == [b"old"]


@pytest.mark.parametrize(
    ("keys", "value", "message"),
    [(["a", "b"], np.inf, "'b': it holds NaN"), ([7, "7"], 1, "cannot tell"), (["a", None], 1, "strings or integers"),
     (["a", "\ud800"], 1, "half of")],
)  # fmt: skip
def test_what_could_not_be_read_back_is_refused(tmp_path, keys, value, message):
    with pytest.raises(DataError, match=message):
        save(KeyedVectors.from_arrays(keys, np.array([[1.0], [value]])), tmp_path / "a.txt")


def test_binary_values_that_spell_a_number_are_refused(tmp_path):
    with pytest.raises(DataError, match="spell text"):
        save(KeyedVectors.from_arrays(["a"], np.frombuffer(b"0.25", "<f4")[None]), tmp_path / "a.bin")


@pytest.mark.parametrize("first", [np.ones(1), np.arange(10)])
def test_a_glove_row_is_never_taken_for_a_header(tmp_path, first):
    save(KeyedVectors.from_arrays(["1", "b"], np.array([first, first + 0.5])), tmp_path / "a.glove")
    assert load(tmp_path / "a.glove").index_to_key == ["1", "b"]


@pytest.mark.parametrize("format", ["native", "word2vec", "word2vec-binary", "fasttext", "npz"])
def test_no_words(tmp_path, format):
    save(KeyedVectors(4), tmp_path / "empty", format)
    assert load(tmp_path / "empty").vectors.shape == (0, 4)


def test_order_and_zstd(with_subwords, tmp_path):
    save(with_subwords, tmp_path / "a.vec.zst", order=[2, 0])
    assert (tmp_path / "a.vec.zst").read_bytes()[:4] == b"\x28\xb5\x2f\xfd"
    back = load(tmp_path / "a.vec.zst")
    assert back.index_to_key == ["été", "the"]
    assert_array_equal(back.vectors, with_subwords.vectors[[2, 0]])


@pytest.mark.parametrize(("name", "format"), [("a.model", None), ("a.txt", "csv"), ("a.safetensors.gz", None)])
def test_an_unclear_format_is_refused(with_subwords, tmp_path, name, format):
    with pytest.raises(SettingError):
        save(with_subwords, tmp_path / name, format)


def test_the_first_bad_row_is_named_when_threads_share_the_search(monkeypatch, tmp_path):
    monkeypatch.setattr("isogloss.formats.content._SEARCHED_BYTES", 80)
    matrix = np.ones((100, 2), np.float32)
    matrix[[37, 38, 90], 1] = np.nan
    with pytest.raises(DataError, match="'w37'"):
        save(KeyedVectors.from_arrays([f"w{row}" for row in range(100)], matrix), tmp_path / "out.vec")


def test_npz_refuses_keys_that_padding_would_blow_up(tmp_path):
    vectors = KeyedVectors.from_arrays([*map(str, range(2000)), "x" * 1_000_000], np.ones((2001, 1)))
    with pytest.raises(DataError, match=r"8\.0 GB"):
        save(vectors, tmp_path / "v.npz")
