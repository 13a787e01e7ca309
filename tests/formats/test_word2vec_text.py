import gzip

import numpy as np
import pytest
from gensim.models import KeyedVectors as Gensim
from numpy.testing import assert_array_equal

from isogloss import KeyedVectors, load
from isogloss.errors import FormatError, SettingError
from isogloss.formats.content import MAX_KEY_BYTES

ROWS = "cat 0.5 -1 2e-3\nété 1.25 0 -0.75\n007 3 4 5\n"
KEYS = ["cat", "été", "007"]
VALUES = np.float32([[0.5, -1, 2e-3], [1.25, 0, -0.75], [3, 4, 5]])
SAVED_AS = {
    "clean": lambda text: text.encode(),
    "trailing spaces": lambda text: text.replace("\n", " \n").encode(),
    "crlf": lambda text: text.replace("\n", " \r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n") + " \n").encode(),
    "no last line feed": lambda text: text.rstrip().encode(),
    "tabs": lambda text: text.replace(" ", "\t").encode(),
    "padded": lambda text: text.replace(" ", "   ").replace("\n", "\n  ").encode(),
}


@pytest.mark.parametrize("header", ["", "3 3\n"])
@pytest.mark.parametrize("way", SAVED_AS)
def test_reads_the_same_however_it_was_saved(file, header, way):
    vectors = load(file(SAVED_AS[way](header + ROWS)))
    assert vectors.index_to_key == KEYS
    assert_array_equal(vectors.vectors, VALUES)


@pytest.mark.parametrize("header", [b"", b"3 2\n"])
@pytest.mark.parametrize(
    "key",
    ["\xa0", ".\xa0.\xa0.", "\u3000", "a\u2028b", "\x85", "\x1c", "a\x01", "new york", "area 51", "web 2.0", "at a.b",
     "", " ", "nan", "1e5", '"', "#", "<html>", "caf\udcc3"],
)  # fmt: skip
def test_keys_are_kept_exactly(file, header, key):
    row = key.encode("utf-8", "surrogateescape") + b" 1.0 2.0\n"
    for place in (0, 2):
        rows = [b"x 3 4\n", b"y 3 4\n"]
        rows.insert(place, row)
        vectors = load(file(header + b"".join(rows)))
        assert vectors.index_to_key[place] == key
        assert vectors.vectors[place].tolist() == [1, 2]


def test_a_repeated_key_keeps_its_first_row(file):
    with pytest.warns(UserWarning, match="2 duplicate rows.*'a'"):
        vectors = load(file(b"5 1\na 1\nb 2\na 3\nc 4\nb 5\n"))
    assert vectors.key_to_index == {"a": 0, "b": 1, "c": 2}
    assert vectors.vectors.tolist() == [[1], [2], [4]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"3 2\na 1 2\nb 3 4\n", "gives 3 rows, but the file holds 2"),
        (b"1 2\na 1 2\nb 3 4\n", "gives 1 rows, but the file holds 2"),
        (b"5 2\n", "gives 5 rows, but the file holds 0"),
        (b"999999999999 300\na" + b" 1" * 300, "999,999,999,999 rows, but the file holds 1"),
        (b"2 2\na 1 2 3\nb 4 5 6\n", "gives 2 dimensions, but rows have 3"),
        (b"1 2\na 0.1 0.2 0.3\n", "line 2: expected 2 numbers after 'a', found 3"),
        (b"2 0\na\nb\n", "0 dimensions"),
        (b"1 70000\na 1\n", "70,000 dimensions.*65,536"),
        (b"3 2\na 1 2\n\nb 3\nc 5 6\n", r"data, line 4: expected 2 numbers after 'b', found 1 \(.*3 rows; 1 were"),
        (b"a 1\nb 3 4\nc 5 6\n", "line 1: expected 2 numbers after 'a', found 1"),
        (b"a 1 2\nb 3 x\nc 5 6\n", "line 2: expected 2 numbers after 'b', found 'x'"),
        (b"2 2\na 0.1 abc\nb 0.1 abc\n", "line 2: .* found 'abc'"),
        (b"2 2\na 0,1 0,2\nb 0,3 0,4\n", "line 2: .* found '0,1'"),
        (b"a 0.1 0.2\nb 0.3 0.4 c 0.5 0.6\nd 1 2\n", "line 2: expected 2 numbers after 'b', found 5"),
        (b"sun\tsunlight\t50.0\ncar\tauto\t49.0\n", "several words and one number"),
        (b"a 1 2\nb nan 4\n", "line 2: the vector of 'b' holds NaN"),
        (b"a 1 2\nb 3 -inf\n", "line 2: the vector of 'b' holds NaN or an infinite"),
        (b"a 1 2\nb 3 1e60\n", "line 2: the vector of 'b' holds NaN or an infinite"),
        pytest.param(b"a 1\nb 1\n" + b"k" * (MAX_KEY_BYTES + 1) + b" 1\n", "line 3.*1,048,576 bytes", id="long key"),
        pytest.param(b"k" * 6_000_000, "line of more than", id="long line"),
    ],
)
def test_bad_files_name_the_cause(file, data, message):
    with pytest.raises(FormatError, match=message):
        load(file(data))


def test_naming_utf16_does_not_decode_the_keys_twice(file):
    path = file("1 2\ncats 1 2\n".encode("utf-16"))
    assert KeyedVectors.load_word2vec_format(path, encoding="UTF-16").index_to_key == ["cats"]


@pytest.fixture
def many_blocks(rng):
    formats = ["%.4f", "%.9g", "%.18e", "%d"]
    return [
        f"w{row} ".encode() + b" ".join([(formats[row % 4] % value).encode() for value in values]) + b"\n"
        for row, values in enumerate((rng.standard_normal((3000, 60)) * 10.0 ** rng.integers(-5, 3, 60)).tolist())
    ]


@pytest.mark.parametrize("name", ["data", "data.gz"])
def test_many_blocks_equal_gensim(file, many_blocks, name):
    data = b"3000 60\n" + b"".join(many_blocks)
    path = file(gzip.compress(data, 1) if name.endswith("gz") else data, name)
    ours, theirs = load(path), Gensim.load_word2vec_format(str(path))
    assert ours.index_to_key == theirs.index_to_key
    assert_array_equal(ours.vectors, theirs.vectors)


def test_a_late_error_has_its_line_and_a_limit_stops_before_it(file, many_blocks):
    many_blocks[2500] = b"broken 1 2\n"
    path = file(b"3000 60\n\n" + b"".join(many_blocks))
    with pytest.raises(FormatError, match="line 2503: expected 60 numbers after 'broken'"):
        load(path)
    assert load(path, limit=2500).index_to_key == [f"w{row}" for row in range(2500)]


@pytest.mark.parametrize("header", [b"", b"2 30000\n"])
def test_rows_longer_than_a_block(file, header):
    vectors = load(file(header + b"a" + b" 0.12345678901234567890" * 30_000 + b"\nb" + b" -1" * 30_000))
    assert_array_equal(vectors.vectors, np.float32([[0.12345678901234568], [-1]]).repeat(30_000, 1))


def test_zero_rows_never_rank(file):
    vectors = load(file(b"a 1 0\nzero 0 0\nb -1 0.5\n"))
    assert [word for word, _ in vectors.most_similar("a")] == ["b"]


@pytest.mark.parametrize("limit", [0, -1, 1.5, "3"])
def test_limit_is_checked(file, limit):
    with pytest.raises(SettingError, match="limit"):
        load(file(ROWS.encode()), limit=limit)


@pytest.mark.parametrize(
    "name", ["crime-and-punishment.vec", "en_sample.txt", "it_sample.txt", "lee_fasttext.vec", "test_glove.txt"]
)
def test_real_files_equal_gensim(shared, name):
    path = shared / "formats" / name
    ours, theirs = load(path), Gensim.load_word2vec_format(str(path), no_header="glove" in name)
    assert ours.index_to_key == theirs.index_to_key
    assert_array_equal(ours.vectors, theirs.vectors)
