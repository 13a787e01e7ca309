import gzip
from itertools import permutations

import gensim
import numpy as np
import pytest
from numpy.testing import assert_allclose

import isogloss
from isogloss import KeyedVectors
from isogloss.errors import DataError, FormatError
from isogloss.vectors.evaluation import evaluate_file


def as_gensim(vectors):
    peer = gensim.models.KeyedVectors(vectors.vector_size)
    peer.add_vectors(vectors.index_to_key, vectors.vectors.astype(np.float32))
    return peer


@pytest.fixture(scope="module")
def planted():
    """Twelve stems, each plain and with two endings, in several letter cases, among 3,000 other words."""
    rng = np.random.default_rng(2)
    stems, endings = rng.standard_normal((12, 16)), {"": 0, "s": rng.standard_normal(16), "ed": rng.standard_normal(16)}
    rows = {
        spelling(f"stem{number}x{ending}"): stem + step + 0.45 * rng.standard_normal(16)
        for number, stem in enumerate(stems)
        for ending, step in endings.items()
        for spelling in (str.lower, str.upper, str.capitalize, str.title)[: 1 + number % 4]
    }
    rows |= {f"other{number}": vector for number, vector in enumerate(rng.standard_normal((3000, 16)))}
    keys = rng.permutation(list(rows)).tolist()
    return KeyedVectors.from_arrays(keys, np.array([rows[key] for key in keys]))


@pytest.fixture(scope="module")
def questions(tmp_path_factory):
    lines = []
    for first, second in [("", "s"), ("", "ed"), ("ed", "s")]:
        lines += [f": {first} to {second}", "too short", "stem1x stem1xs stem2x stem2x"]
        lines += [
            f"stem{a}x{first} stem{a}x{second} stem{b}x{first} stem{b}x{second}" for a, b in permutations(range(13), 2)
        ]
    path = tmp_path_factory.mktemp("analogies") / "questions.txt.gz"
    path.write_bytes(gzip.compress("\n".join(lines).encode()))
    return path


OPTIONS = [{}, {"restrict_vocab": 2000}, {"case_insensitive": False}, {"dummy4unknown": True}]


@pytest.mark.parametrize("options", OPTIONS)
def test_analogies_equal_gensims(planted, questions, options):
    accuracy, sections = planted.evaluate_word_analogies(questions, **options)
    assert 0.1 < accuracy < 0.9
    assert (accuracy, sections) == as_gensim(planted).evaluate_word_analogies(str(questions), **options)


def test_analogies_by_cosmul_equal_a_search_for_each(planted, questions):
    options = {"case_insensitive": False, "similarity_function": "most_similar_cosmul"}
    total = planted.evaluate_word_analogies(questions, **options)[1][-1]
    for outcome in ("correct", "incorrect"):
        right = {planted.most_similar_cosmul([b, c], a, topn=1)[0][0] == d for a, b, c, d in total[outcome]}
        assert right == {outcome == "correct"}


def test_equal_or_zero_vectors_answer_nothing(planted, questions):
    for value in (0, 1):
        vectors = KeyedVectors.from_arrays(planted.index_to_key, np.full((len(planted), 16), value))
        assert vectors.evaluate_word_analogies(questions)[0] == 0


@pytest.fixture
def ratings(tmp_path, rng):
    lines = [f"stem{a}x\tSTEM{b}xs\t{rng.random() + (a == b):.2f}" for a in range(13) for b in range(13)]
    lines += [f"stem{a}x\tstem{a}xed\t{rng.random():.2f}" for a in range(13)]
    (tmp_path / "pairs.tsv").write_text("\n".join(["# ratings", "Word 1\tWord 2\tMean", *lines]))
    return tmp_path / "pairs.tsv"


def assert_pairs_equal_gensims(vectors, path, **options):
    ours, theirs = (each.evaluate_word_pairs(str(path), **options) for each in (vectors, as_gensim(vectors)))
    assert_allclose([*ours[0], *ours[1], ours[2]], [*theirs[0], *theirs[1], theirs[2]], atol=1e-5)


@pytest.mark.parametrize("options", OPTIONS)
def test_word_pairs_equal_gensims(planted, ratings, options):
    assert_pairs_equal_gensims(planted, ratings, **options)


def test_any_function_can_score_pairs(planted):
    pairs = [(f"other{row}", "stem1x", float(planted[f"other{row}"][0])) for row in range(20)]
    assert planted.evaluate_word_pairs(pairs, score=lambda a, b: -a[:, 0]).spearman[0] == pytest.approx(-1)


def test_real_vectors_score_as_in_gensim(shared):
    vectors, folder = isogloss.load(shared / "vectors" / "en.npz", limit=6000), shared / "evaluation"
    assert_pairs_equal_gensims(vectors, folder / "wordsim353.tsv")
    path = str(folder / "questions-words.txt.gz")
    assert vectors.evaluate_word_analogies(path) == as_gensim(vectors).evaluate_word_analogies(path)


@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8-sig"), ("\t", "utf-16"), (";", "cp1252")])
def test_analogies_from_a_spreadsheet_equal_the_clean_file(planted, questions, tmp_path, separator, encoding):
    lines = gzip.decompress(questions.read_bytes()).decode().splitlines()
    lines = [line + 3 * separator if line.startswith(":") else line.replace(" ", separator) for line in lines]
    (tmp_path / questions.name).write_bytes("\r\n".join(lines).encode(encoding))
    assert evaluate_file(planted, tmp_path / questions.name, sections=True) == evaluate_file(
        planted, questions, sections=True
    )


def test_useless_files_are_named(planted, tmp_path):
    for text, error in [("a b c d\n", DataError), ("a\tb\t1\nc\td\t2\n", DataError), (": title\n", FormatError)]:
        (tmp_path / "useless").write_text(text)
        with pytest.raises(error, match="useless"):
            evaluate_file(planted, tmp_path / "useless")


def test_the_commands_spearman_is_scipys_where_ratings_and_scores_tie(planted, rng, tmp_path):
    (tmp_path / "tied").write_text("".join(f"other{row % 7}\tstem1x\t{rng.integers(4)}\n" for row in range(30)))
    [result] = evaluate_file(planted, tmp_path / "tied")
    assert result.score == pytest.approx(planted.evaluate_word_pairs(tmp_path / "tied").spearman[0])
