import gzip

import numpy as np
import pytest
from gensim.models import KeyedVectors as Gensim
from numpy.testing import assert_array_equal

from isogloss import load
from isogloss.errors import FormatError


def binary(keys, values, end=b"", claimed=None):
    rows = [key + b" " + row.tobytes() + end for key, row in zip(keys, np.asarray(values, "<f4"), strict=True)]
    return b"%d %d\n" % (len(keys) if claimed is None else claimed, len(values[0])) + b"".join(rows)


@pytest.mark.parametrize("end", [b"", b"\n"])
@pytest.mark.parametrize("pack", [bytes, lambda data: gzip.compress(data, 1)])
def test_many_blocks_with_and_without_line_feeds(file, rng, end, pack):
    keys, values = [f"é{row}" for row in range(9000)], rng.standard_normal((9000, 70), np.float32)
    path = file(pack(binary([key.encode() for key in keys], values, end)))
    for limit in (None, 1, 5000, 9000, 10_000):
        vectors = load(path, limit=limit)
        assert vectors.index_to_key == keys[:limit]
        assert_array_equal(vectors.vectors, values[:limit])


def test_values_that_spell_separators_and_keys_cut_inside_a_character(file):
    values = np.frombuffer(b"\n \n \n\n\n\n    1 2\n", "<f4").reshape(2, 2)
    vectors = load(file(binary([b"caf\xc3", b"\xc2\xa0"], values, b"\n")))
    assert vectors.index_to_key == ["caf\udcc3", "\xa0"]
    assert_array_equal(vectors.vectors, values)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("claimed", [1, 3, 10**15])
def test_a_wrong_count_gives_both(file, claimed, pack):
    with pytest.raises(FormatError, match=f"gives {claimed:,} rows, but the file holds 2"):
        load(file(pack(binary([b"a", b"b"], [[1, 2], [3, 4]], claimed=claimed))))


def test_a_non_finite_value_names_its_key(file):
    with pytest.raises(FormatError, match="'b' holds NaN"):
        load(file(binary([b"a", b"b"], [[1, 2], [3, np.nan]])))


@pytest.mark.parametrize("end", [b"", b"\n"])
@pytest.mark.parametrize("key", [b"new york", b"a b", b"the end", b"los angeles", b"vitamin b12 shot"])
@pytest.mark.parametrize("place", [1, 2])
def test_a_key_with_a_space_is_not_misread(file, rng, key, end, place):
    keys = [b"first", b"other"]
    keys.insert(place, key)
    with pytest.raises(FormatError, match="holds a space"):
        load(file(binary(keys, rng.standard_normal((3, 50)), end)))


def test_a_real_file_equals_gensim(shared):
    path = shared / "formats" / "euclidean_vectors.bin"
    ours, theirs = load(path), Gensim.load_word2vec_format(str(path), binary=True)
    assert ours.index_to_key == theirs.index_to_key
    assert_array_equal(ours.vectors, theirs.vectors)
