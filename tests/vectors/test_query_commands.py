import gzip
import io

import numpy as np
import pytest

import isogloss
from isogloss import KeyedVectors
from isogloss.formats import native
from isogloss.vectors.subwords import Subwords

ROWS = {
    "man": [1, 0, 0, 0.1],
    "woman": [0, 1, 0, 0.1],
    "king": [1, 0, 1, 0],
    "queen": [0, 1, 1, 0],
    "apple": [0.1, 0, -0.1, 1],
    "\x1b[31m": [-1, -1, -1, -1],
    "zero": [0, 0, 0, 0],
}


@pytest.fixture
def vectors():
    return KeyedVectors.from_arrays(ROWS, np.array(list(ROWS.values())))


@pytest.fixture
def file(vectors, tmp_path):
    vectors.save(tmp_path / "v.safetensors")
    return tmp_path / "v.safetensors"


def test_similar_finds_a_word_typed_with_capitals(cli, file):
    rows = cli("similar", file, "King", "woman", "-n", 1, "--json").json
    assert [(row["word"], row["neighbour"]) for row in rows] == [("king", "man"), ("woman", "queen")]
    assert rows[0]["similarity"] == pytest.approx(0.7036, abs=1e-4)


def test_escape_codes_stay_text(cli, file):
    assert r"\x1b[31m" in cli("similar", file, "king").out


@pytest.mark.parametrize("options", [[], ["--cosmul"]])
def test_analogy(cli, file, options):
    assert cli("analogy", file, "man", "king", "woman", "--json", *options).json[0]["word"] == "queen"


def test_odd(cli, file):
    rows = cli("odd", file, "king", "apple", "queen", "man", "--json").json
    assert [row["word"] for row in rows if row["odd"]] == ["apple"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["similar", "kinng"], "did you mean 'king'"),
        (["similar", "zero"], "all zeros"),
        (["odd", "king", "queen", "man", "pear"], "'pear' is not in"),
        (["odd", "king", "queen"], "at least 3"),
        (["evaluate", "missing.tsv"], "no such file"),
    ],
)
def test_failures_are_explained(cli, file, arguments, message):
    outcome = cli(arguments[0], file, *arguments[1:])
    assert outcome.code and not outcome.out and message in outcome.err


def test_an_unseen_word_is_made_from_subwords_and_says_so(cli, vectors, file, rng):
    vectors.subwords = Subwords(rng.standard_normal((99, 4), np.float32), 3, 4, 99)
    vectors.save(file)
    outcome = cli("similar", file, "Kingly", "--json")
    assert outcome.json[0]["word"] == "kingly" and "subwords" in outcome.err


@pytest.fixture
def pairs(tmp_path):
    (tmp_path / "a").write_text("King,man,9\nking,queen,5\nking,apple,1\nking,pear,2\n")
    return tmp_path / "a"


def test_evaluate_tells_files_apart_by_content(cli, file, pairs, tmp_path):
    (tmp_path / "b").write_text(
        "man king woman queen\nman king woman apple\nman king pear apple\nman king old woman queen\n"
    )
    outcome = cli("evaluate", file, pairs, tmp_path / "b", "--json")
    assert "not four words were left out (1 of" in outcome.err
    assert outcome.json == [
        {"file": "a", "measure": "Spearman, cosine", "score": pytest.approx(1), "used": 3, "unknown": 1},
        {"file": "b", "measure": "accuracy", "score": 0.5, "used": 2, "unknown": 1},
    ]


def test_evaluate_scores_a_symmetry_metric_beside_cosine(cli, pairs, tmp_path, rng):
    pytest.importorskip("torch")
    vectors = KeyedVectors.from_arrays(ROWS, rng.standard_normal((len(ROWS), 16)))
    vectors.save(tmp_path / "v")
    metric = isogloss.SymmetryMetric(pairs=256).fit(rng.standard_normal((64, 16)))
    metric.save(tmp_path / "metric")
    _, row = cli("evaluate", tmp_path / "v", pairs, "--metric", tmp_path / "metric", "--json").json
    expected = vectors.evaluate_word_pairs(pairs, score=metric.score).spearman[0]
    assert (row["measure"], row["score"]) == ("Spearman, symmetry", pytest.approx(expected))


def test_info_describes_vectors_in_any_format(cli, vectors, file, tmp_path):
    vectors.save_word2vec_format(tmp_path / "v.gz", binary=True)
    for path, format in [(file, "native"), (tmp_path / "v.gz", "word2vec-binary")]:
        expected = {"format": format, "words": 7, "dimensions": 4, "zero_vectors": 1, "first_words": list(ROWS)}
        assert expected.items() <= cli("info", path, "--json").json.items()


def test_info_describes_any_native_kind(cli, vectors, tmp_path):
    native.save(tmp_path / "x", "novelty", native.Bundle({}, {"rate": 1e-4}).with_parts(source=vectors.to_bundle()))
    lines = [line.split() for line in cli("info", tmp_path / "x").out.splitlines()]
    assert ["kind", "novelty"] in lines and ["rate", "0.0001"] in lines and ["source:", "words", "7"] in lines


@pytest.mark.parametrize(("data", "message"), [(b"", "is empty"), (b"\x80\x04 a model", "pickle"), (b"<html>", "web")])
def test_info_says_what_a_file_without_vectors_is(cli, tmp_path, data, message):
    (tmp_path / "file").write_bytes(data)
    code, _, err = cli("info", tmp_path / "file")
    assert code == 1
    assert message in err


def test_info_looks_inside_a_compressed_native_file(cli, vectors, tmp_path):
    vectors.save(tmp_path / "v")
    (tmp_path / "v.gz").write_bytes(gzip.compress((tmp_path / "v").read_bytes()))
    assert cli("info", tmp_path / "v.gz", "--json").json["format"] == "native"


def test_spellings_of_one_word_are_not_three_words(cli, vectors, tmp_path):
    vectors.save(tmp_path / "v")
    code, _, err = cli("odd", tmp_path / "v", "king", "King", "apple")
    assert code == 2
    assert "not 2" in err


def test_words_outside_a_windows_code_page_are_spelled_out(cli, tmp_path, monkeypatch):
    KeyedVectors.from_arrays(["café", "да"], np.array([[1, 0], [1, 1]])).save(tmp_path / "v")
    with monkeypatch.context() as patch:
        patch.setattr("sys.stdout", redirected := io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True))
        assert cli("similar", tmp_path / "v", "café").code == 0
    assert redirected.buffer.getvalue().decode("cp1252").split()[3:5] == ["café", r"\u0434\u0430"]
