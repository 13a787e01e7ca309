import csv
import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from isogloss import load
from isogloss.errors import FormatError

WORDS = ["null", "NA", "007", "été", ",", '"', "new york", "nan", "true", "a;b"]
MATRIX = np.random.default_rng(0).standard_normal((len(WORDS), 4), np.float32)
FRAME = pd.DataFrame(MATRIX, WORDS)
NAMED = FRAME.add_prefix("V")
FRAMES = {
    "words as the index": (FRAME, {}),
    "a named index": (NAMED.rename_axis("word"), {}),
    "no headings": (FRAME, {"header": False}),
    "no heading for the words, as in write.table": (NAMED, {"index_label": False, "quoting": csv.QUOTE_NONNUMERIC}),
    "row numbers first": (FRAME.reset_index(names="token"), {}),
    "words last": (NAMED.assign(word=WORDS).reset_index(drop=True), {}),
    "counts beside the vector": (FRAME.assign(count=range(len(WORDS))), {}),
    "headings without numbers": (FRAME.set_axis(list("wxyz"), axis=1), {}),
}


@pytest.mark.parametrize("layout", FRAMES)
@pytest.mark.parametrize(
    "saving",
    [
        {},
        {"sep": ";", "decimal": ",", "encoding": "cp1252", "lineterminator": "\r\n"},
        {"sep": "\t", "decimal": ",", "encoding": "utf-16"},
        {"encoding": "utf-8-sig", "compression": "gzip"},
        {"sep": " ", "quoting": csv.QUOTE_NONNUMERIC},
    ],
)
def test_tables_as_pandas_and_r_save_them(tmp_path, layout, saving):
    frame, options = FRAMES[layout]
    frame.to_csv(tmp_path / "table", **options | saving)
    vectors = load(tmp_path / "table")
    assert vectors.index_to_key == WORDS
    assert_array_equal(vectors.vectors, MATRIX)


@pytest.mark.parametrize(
    ("data", "keys"),
    [
        (b"a,1,2\nb,3,4\n", ["a", "b"]),
        (b"a,1,2", ["a"]),
        (b"a, 1, 2\n\nb, 3, 4\n,,\n,,\n", ["a", "b"]),
        (b"a,1,2\n   \nb,3,4\n", ["a", "b"]),
        (b"word,x,y,\na,1,2,\nb,3,4,\n", ["a", "b"]),
        (b"word,x,y\na,1,2,\nb,3,4,\n", ["a", "b"]),
        (b"sep=;\r\nword;x;y\r\na;1;2\r\nb;3;4\r\n", ["a", "b"]),
        (b"My vectors,,\n\n,,\nword,x,y\na,1,2\nb,3,4\n", ["a", "b"]),
        (b"class,word,V1,V2,notes\nnoun,a,1,2,seen\nverb,b,3,4,\n", ["a", "b"]),
        (b"word 0 1\na 1 2\nb 3 4\n", ["a", "b"]),
        (b"id,d1,d2\n17,1,2\n5,3,4\n", ["17", "5"]),
        (b"17,1,2\n5,3,4\n", ["17", "5"]),
        (b",0,1\n0,1,2\n1,3,4\n", ["0", "1"]),
        (b'" 1 2\n"" 3 4\n', ['"', '""']),  # GloVe, which knows no quoting
    ],
)
def test_small_tables(file, data, keys):
    vectors = load(file(data))
    assert vectors.index_to_key == keys
    assert vectors.vectors.tolist() == [[1, 2], [3, 4]][: len(keys)]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (b"bad,1\n", "line 10: expected 2 numbers for 'bad' in 3 columns, found 2"),
        (b"bad,1,NA\n", "line 10: expected 2 numbers for 'bad', found 'NA'"),
        (b"bad,1,\n", "'bad' holds NaN"),
        (b"bad,1,1e60\n", "'bad' holds NaN or an infinite"),
        (b'",1,2\nswallowed,1,2\n",3,4\n', "line 10: a quotation mark"),
    ],
)
def test_bad_rows_are_named(file, row, message):
    with pytest.raises(FormatError, match=message):
        load(file(b"word,x,y\n" + b"".join(b"w%d,1,2\n" % row for row in range(8)) + row))


@pytest.mark.parametrize(
    "data",
    [
        b"word,V1,V2\n,0.1,0.2\n,0.3,0.4\n",
        b"word,V1,V2,V3\na,0.1,0.2,\nb,0.3,0.4,\n",
        b"word,V1,V2,V3\na,0.1,0.2,NA\nb,0.3,0.4,NA\n",
        b"lost,,\na,0.1,0.2\nb,0.3,0.4\n",
    ],
)
def test_missing_words_and_values_are_not_dropped_in_silence(file, data):
    with pytest.raises(FormatError, match=r"table, but not of vectors|'lost'"):
        load(file(data))


def test_a_first_row_of_gaps_is_not_a_header(file):
    with pytest.raises(FormatError, match=r"line 1: .* 'a', found 'NA'"):
        load(file(b"a,NA,NA\nb,1,2\nc,3,4\n"))


def test_many_blocks_and_a_limit(file, monkeypatch):
    monkeypatch.setattr("isogloss.formats.vector_table._BLOCK_BYTES", 4096)
    path = file(gzip.compress(b"".join(b"w%d,%d,0.5\n" % (row, row) for row in range(9000))))
    assert load(path).vectors[:, 0].tolist() == list(range(9000))
    assert load(path, limit=700).index_to_key[-1] == "w699"


@pytest.mark.parametrize("delimiter", ",\t")
def test_rows_as_long_as_those_of_large_models(tmp_path, rng, delimiter):
    frame = pd.DataFrame(rng.standard_normal((3, 8192)), ["a", "b", "c"])
    frame.to_csv(tmp_path / "table", sep=delimiter)
    vectors = load(tmp_path / "table")
    assert vectors.index_to_key == ["a", "b", "c"]
    assert_array_equal(vectors.vectors, frame.to_numpy(np.float32))


@pytest.mark.parametrize("delimiter", " \t,")
def test_a_matrix_without_words_does_not_lose_its_first_column_to_them(tmp_path, delimiter):
    np.savetxt(tmp_path / "matrix", MATRIX, delimiter=delimiter)
    with pytest.raises(FormatError, match="numbers but no words"):
        load(tmp_path / "matrix")


def test_a_closing_total_is_left_out_but_the_word_total_is_not(tmp_path):
    pd.concat([NAMED, NAMED.sum().to_frame("Total").T]).to_csv(tmp_path / "summed.csv")
    with pytest.warns(UserWarning, match="adds up the others"):
        assert load(tmp_path / "summed.csv").words == WORDS
    NAMED.rename({WORDS[-1]: "total"}).to_csv(tmp_path / "word.csv")
    assert load(tmp_path / "word.csv").words[-1] == "total"
