import copy
import pickle

import gensim
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linear_sum_assignment, linprog
from scipy.spatial.distance import cdist

import isogloss
from isogloss import IsoglossError, KeyedVectors
from isogloss.errors import DataError, FormatError, SettingError
from isogloss.formats import native
from isogloss.vectors import similarity, sketch

WORDS = [f"w{row}" for row in range(700)]
TABLE = np.random.default_rng(1).standard_normal((700, 12), np.float32)
FREE = TABLE[5] * 3 + TABLE[9]


def filled(cls):
    vectors = cls(12)
    vectors.add_vectors(WORDS, TABLE)
    return vectors


@pytest.fixture
def ours():
    return filled(KeyedVectors)


@pytest.fixture
def peer():
    return filled(gensim.models.KeyedVectors)


def assert_same(found, expected):
    if isinstance(expected, list | tuple):
        assert type(found) is type(expected) and len(found) == len(expected)
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, str):
        assert found == expected
    else:
        assert np.shape(found) == np.shape(expected)
        assert_allclose(found, expected, rtol=1e-4, atol=1e-6)


CALLS = [
    "most_similar('w1')",
    "most_similar(3, topn=3)",
    "most_similar(['w1', 'w2'], ['w3'], topn=20)",
    "most_similar(negative='w3')",
    "most_similar([('w1', 0.2), 'w2'], [('w3', -2)])",
    "most_similar(['w1', FREE])",
    "most_similar(TABLE[:3])",
    "most_similar('w1', topn=None)",
    "most_similar('w1', topn=0)",
    "most_similar('w1', topn=5000)",
    "most_similar('w600', restrict_vocab=50)",
    "most_similar('w120', clip_start=100, clip_end=150)",
    "most_similar_cosmul(['w1', 'w2'], 'w3')",
    "most_similar_cosmul('w1', topn=None)",
    "most_similar_to_given('w1', ['w7', 'w8', 'w9'])",
    "similar_by_word('w4', 3, 100)",
    "similar_by_key('w4')",
    "similar_by_vector(FREE)",
    "similarity('w1', 'w2')",
    "n_similarity(['w1', 'w2', 'nothing'], ['w3'])",
    "distance('w1', 'w2')",
    "distances('w1')",
    "distances(FREE, ['w2', 'w3'])",
    "cosine_similarities(FREE, TABLE)",
    "closer_than('w1', 'w2')",
    "rank('w1', 'w2')",
    "relative_cosine_similarity('w1', 'w2')",
    "rank_by_centrality(['w1', 'w2', 'w3', 'w4'])",
    "rank_by_centrality(['w1', 'w2', 'w3'], use_norm=False)",
    "doesnt_match(['w1', 'w2', 'w3', 'w4'])",
    "get_vector('w1', norm=True)",
    "get_mean_vector(['w1', 'nothing', 'w2'])",
    "get_mean_vector(['w1', FREE], [2, -1], pre_normalize=False)",
    "get_mean_vector(TABLE[:4], post_normalize=True)",
    "get_mean_vector(['nothing'])",
    "get_normed_vectors()",
    "get_index('nothing', -7)",
    "has_index_for(699)",
    "__contains__(700)",
    "__getitem__(['w3', 5])",
    "vectors_for_all(['w9', 'nothing', 'w2', 'w9']).vectors",
    "__str__()",
]


@pytest.mark.filterwarnings("ignore:Call to deprecated")
@pytest.mark.parametrize("call", CALLS)
def test_answers_equal_gensims(ours, peer, call):
    assert_same(eval(f"ours.{call}"), eval(f"peer.{call}"))


def test_changes_equal_gensims(ours, peer):
    for vectors in (ours, peer):
        vectors.add_vectors(["w1", "new"], TABLE[20:22])
        vectors.add_vectors(["w2", 9000], TABLE[30:32], replace=True)
        vectors["w3"] = FREE
        for row, key in enumerate(vectors.index_to_key):
            vectors.set_vecattr(key, "count", row % 7)
        vectors.sort_by_descending_frequency()
        vectors.unit_normalize_all()
    assert ours.key_to_index == peer.key_to_index
    assert_same(ours.vectors, peer.vectors)
    assert_array_equal(ours.counts, peer.expandos["count"])


def test_preallocated_rows_fill_in_order():
    vectors = KeyedVectors(2, count=3)
    assert [vectors.add_vector("a", [1, 0]), vectors.add_vector("b", [1, 1])] == [0, 1]
    assert [key for key, _ in vectors.most_similar("a")] == ["b"]
    assert [vectors.add_vector("c", [1, 0.1]), vectors.add_vector("d", [0, 1])] == [2, 3]
    assert [key for key, _ in vectors.most_similar("a")] == ["c", "b", "d"]


def test_adding_one_by_one_never_writes_into_a_shared_matrix():
    whole = TABLE.copy()
    vectors = KeyedVectors.from_arrays(WORDS[:100], whole[:100])
    for word, vector in zip(WORDS[100:], -TABLE[100:], strict=True):
        vectors[word] = vector
    assert_array_equal(whole, TABLE)
    assert_array_equal(vectors.vectors, np.concatenate([TABLE[:100], -TABLE[100:]]))


def test_nearest_is_most_similar_for_each(ours):
    queries = ["w1", FREE, 650]
    for options in ({}, {"topn": 900}, {"restrict_vocab": 40}, {"topn": 0}):
        assert_same(ours.nearest(queries, **options), [ours.most_similar(query, **options) for query in queries])
    assert ours.nearest([]) == []
    assert_same(ours.similarity_matrix(["w1", "w2"], ["w3"]), np.c_[[ours.similarity(w, "w3") for w in ("w1", "w2")]])


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("offset", [0, 3, 300])
def test_repeated_queries_stay_exact_once_they_go_through_a_sketch(rng, monkeypatch, dtype, offset):
    # The larger the offset, the more alike the rows, until the bounds can tell none apart.
    table = ((rng.standard_normal((5000, 24)) + offset) * rng.choice([0, 0.1, 1, 50], (5000, 1))).astype(dtype)
    vectors, queries = KeyedVectors.from_arrays(range(5000), table), np.flatnonzero(table.any(axis=1))[:50].tolist()
    spans = [{}, {"restrict_vocab": 3000}, {"clip_start": 1500, "clip_end": 4500}]
    expected = [vectors.most_similar(key, topn=20, **span) for key in queries for span in spans]
    monkeypatch.setattr(similarity, "_SKETCHED_SIZE", 0)
    scanned = [vectors.most_similar(key, topn=20, **span) for key in queries for span in spans]
    assert_allclose(np.array(scanned)[..., 1], np.array(expected)[..., 1], atol=5e-7)
    monkeypatch.setattr(similarity, "_NUMBA_COST_IN_VALUES", 0)
    monkeypatch.setattr(sketch, "_SHARE", 50_000)
    found = [vectors.most_similar(key, topn=20, **span) for key in queries for span in spans]
    assert found == scanned
    leading = vectors._sketch.contenders(vectors.get_vector(queries[0], norm=True), range(5000), 20)
    assert table[leading].any(axis=1).all() and (offset or len(leading) < 200)
    vectors.vectors[queries[1]] *= -1
    assert vectors.similar_by_vector(table[queries[1]])[0] == (queries[1], pytest.approx(1))


def test_half_precision_is_computed_in_single():
    half = TABLE.astype(np.float16)
    ours, wide = (KeyedVectors.from_arrays(WORDS, table) for table in (half, half.astype(np.float32)))
    assert ours.vectors is half and ours["w1"].dtype == np.float32
    assert_same(ours.most_similar("w1"), wide.most_similar("w1"))
    assert_same(ours.nearest(WORDS[:20]), wide.nearest(WORDS[:20]))


@pytest.mark.filterwarnings("error")
def test_zero_rows_never_rank_and_never_give_nan():
    vectors = KeyedVectors.from_arrays(["a", "zero", "opposite"], np.array([[1, 0], [0, 0], [-1, 0.1]]))
    for found in (vectors.most_similar("a"), vectors.nearest(["a"])[0], vectors.most_similar_cosmul("a")):
        assert [key for key, _ in found] == ["opposite"]
    assert vectors.most_similar("zero") == vectors.nearest(["zero"])[0] == vectors.most_similar_cosmul("zero") == []
    assert vectors.similarity("a", "zero") == 0 and vectors.rank("a", "opposite") == 1
    assert vectors.most_similar_to_given("a", ["zero", "opposite"]) == "opposite"
    vectors.unit_normalize_all()
    assert np.isfinite([*vectors.distances("zero"), *vectors.vectors.ravel()]).all()


EDITS = {
    "setitem": lambda vectors: vectors.__setitem__("w2", 100 * TABLE[1]),
    "assigned": lambda vectors: setattr(vectors, "vectors", np.where(np.c_[:700] == 2, 100 * TABLE[1], TABLE)),
    "forgotten": lambda vectors: (np.copyto(vectors.vectors[2], 100 * TABLE[1]), vectors.forget_norms()),
}


@pytest.mark.parametrize("edit", EDITS)
def test_edits_leave_no_stale_norms(ours, edit):
    ours.most_similar("w1")
    EDITS[edit](ours)
    assert ours.most_similar("w1")[0] == ("w2", pytest.approx(1))


def test_saved_norms_are_never_stale(ours, tmp_path):
    ours.most_similar("w1")
    ours.vectors[2] = 100 * TABLE[1]
    ours.save(tmp_path / "v")
    assert isogloss.load(tmp_path / "v").most_similar("w1")[0] == ("w2", pytest.approx(1))
    loaded = isogloss.load(tmp_path / "v")
    loaded.vectors[2] /= 50
    assert loaded.most_similar("w1")[0] == ("w2", pytest.approx(1))


def test_keys_and_attributes_survive_the_native_file(tmp_path):
    keys = ["", "a b", "é", "\udcc3", "7", 7, "nul\0"]
    vectors = KeyedVectors.from_arrays(keys, TABLE[:7], counts=range(7))
    vectors.set_vecattr("é", "tag", "noun")
    vectors.set_vecattr(7, "weight", 1)
    vectors.set_vecattr("7", "weight", 0.5)
    vectors.save(tmp_path / "v")
    loaded = KeyedVectors.load(tmp_path / "v", mmap="r")
    assert loaded.index_to_key == list(loaded) == keys
    assert {name: values.tolist() for name, values in loaded.expandos.items()} == {
        "count": list(range(7)),
        "tag": [0, 0, "noun", 0, 0, 0, 0],
        "weight": [0, 0, 0, 0, 0.5, 1, 0],
    }


def test_packed_keys_are_found_as_a_dict_would_find_them(tmp_path):
    keys = ["ab", "", "é", "\udcc3", "a", "abc", "ab"]
    KeyedVectors.from_arrays([*keys, "xabc", "yabc", *WORDS[9:]], TABLE).save(tmp_path / "v")
    asked = [*keys, "yabc", "zabc", "b", "abd", "\udcc3\udca9", "\ud800", None, 3]
    rows = [0, 1, 2, 3, 4, 5, 0, 8, -1, -1, -1, -1, -1, -1, 3]
    assert [isogloss.load(tmp_path / "v").get_index(key, -1) for key in asked] == rows  # each by scanning
    loaded = isogloss.load(tmp_path / "v")
    assert [loaded.get_index(key, -1) for key in asked * 5] == rows * 5
    few = isogloss.load(tmp_path / "v", limit=8)
    assert [few.get_index(key, -1) for key in ("xabc", "yabc")] == [7, -1] and few.words == [*keys, "xabc"]


def test_copies_are_independent(ours, tmp_path):
    ours.save(tmp_path / "v")
    loaded = isogloss.load(tmp_path / "v")
    for duplicate in (copy.deepcopy(loaded), pickle.loads(pickle.dumps(loaded))):
        duplicate["w1"] = duplicate["new"] = FREE
        assert_array_equal(loaded["w1"], TABLE[1])
        assert "new" not in loaded


@pytest.mark.parametrize("tensor", ["keys.offsets", "matrix", "norms", "counts"])
def test_tensors_that_do_not_agree_are_damage(tmp_path, tensor):
    bundle = KeyedVectors.from_arrays(WORDS, TABLE, counts=range(700)).to_bundle()
    bundle.tensors[tensor] = bundle.tensors[tensor][:-1]
    native.save(tmp_path / "v", "vectors", bundle)
    with pytest.raises(FormatError, match="damaged"):
        isogloss.load(tmp_path / "v")


def test_nan_is_refused_by_key(ours, tmp_path):
    with pytest.raises(DataError, match="'bad'"):
        ours.add_vectors(["good", "bad"], [TABLE[0], np.full(12, np.nan)])
    assert "good" not in ours
    ours.vectors[4, 0] = np.inf
    with pytest.raises(DataError, match="'w4'"):
        ours.save(tmp_path / "v")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("most_similar()", "no input"),
        ("most_similar('ww1')", "did you mean 'w1'"),
        ("most_similar(np.ones(3))", "12 values"),
        ("nearest('w1')", "must be a list"),
        ("doesnt_match('w1 w2 w3')", "must be a list"),
        ("doesnt_match(['x', 'y'])", "none of the words"),
        ("get_mean_vector(['x'], ignore_missing=False)", "'x' is not in"),
        ("add_vectors(['x', 'y'], TABLE[:3])", r"\(2, 12\)"),
        ("most_similar('w1', restrict_vocab=-1)", "-1"),
    ],
)
def test_bad_calls_say_what_is_wrong(ours, call, message):
    with pytest.raises(IsoglossError, match=message):
        eval(f"ours.{call}")


def test_a_word_left_out_of_a_ranking_is_named(ours):
    with pytest.warns(UserWarning, match="nothing"):
        assert ours.doesnt_match(["w1", "w2", "w3", "nothing"]) == ours.doesnt_match(["w1", "w2", "w3"])


def test_typed_words_resolve_to_the_most_literal_key():
    vectors = KeyedVectors.from_arrays(["bill", "Bill", "new_york", "été", "Haus", "don't", 12], TABLE[:7])
    typed = ["Bill", "BILL", "New York", "E\u0301te\u0301", "haus", "Don’t", "12", "3"]
    assert list(map(vectors.resolve, typed)) == ["Bill", "bill", "new_york", "été", "Haus", "don't", 12, None]


def test_word_movers_distance_is_the_cheapest_matching(ours):
    first, second = ["w1", "w1", "w2", "w3"], ["w4", "w5", "w2", "w6"]
    costs = cdist(ours.get_vectors(first, norm=True), ours.get_vectors(second, norm=True))
    assert ours.wmdistance([*first, "nothing"], second * 3) == pytest.approx(costs[linear_sum_assignment(costs)].mean())
    assert ours.wmdistance(["nothing"], second) == np.inf


@given(st.lists(st.integers(0, 40), min_size=1), st.lists(st.integers(20, 60), min_size=1), st.sampled_from([1, 12]))
def test_word_movers_distance_equals_a_linear_programme(first, second, width):
    # Whole numbers in one dimension make many routes cost the same.
    vectors = KeyedVectors.from_arrays(WORDS, (3 * TABLE[:, :width]).round())
    leaving, arriving = np.eye(len(first)).repeat(len(second), axis=1), np.tile(np.eye(len(second)), len(first))
    shares = [1 / len(words) for words in (first, second) for _ in words]
    plan = linprog(cdist(vectors[first], vectors[second]).ravel(), A_eq=np.vstack([leaving, arriving]), b_eq=shares)
    assert vectors.wmdistance(first, second, norm=False) == pytest.approx(plan.fun)
    assert vectors.wmdistance(first, first[::-1] * 2) == 0


@pytest.mark.parametrize("binary", [False, True])
def test_word2vec_format_with_counts_goes_to_gensim_and_back(ours, tmp_path, binary):
    file, vocabulary = str(tmp_path / "v"), str(tmp_path / "counts")
    ours.counts = np.arange(700)
    ours.save_word2vec_format(file, vocabulary, binary)
    peer = gensim.models.KeyedVectors.load_word2vec_format(file, vocabulary, binary)
    assert peer.index_to_key == WORDS[::-1] and peer.get_vecattr("w9", "count") == 9
    peer.save_word2vec_format(file, vocabulary, binary)
    back = KeyedVectors.load_word2vec_format(file, vocabulary, binary, limit=5, datatype=np.float16)
    assert back.counts.tolist() == [699, 698, 697, 696, 695]
    assert_array_equal(back.vectors, TABLE[:-6:-1].astype(np.float16))


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-8", "\r"), ("utf-16", "\n")])
def test_counts_as_editors_save_them(tmp_path, encoding, newline):
    def counts(text):
        (tmp_path / "counts").write_text(text, encoding, newline=newline)
        return KeyedVectors.load_word2vec_format(tmp_path / "v", tmp_path / "counts").counts.tolist()

    (tmp_path / "v").write_text("2 2\nété 1 2\nb 3 4\n", "utf-8")
    assert counts("été 7\n\n b\t5") == [7, 5]
    with pytest.warns(UserWarning, match="1 of the 2 words, such as 'b'"):
        assert counts("été 7\n") == [7, 0]
    with pytest.raises(FormatError, match="belong to these vectors"):
        counts("")
    with pytest.raises(FormatError, match="line 2"):
        counts("été 7\nb,5\n")


def test_word2vec_format_options(ours, tmp_path):
    ours.save_word2vec_format(tmp_path / "v", write_header=False, prefix="en/")
    assert (tmp_path / "v").read_text().startswith("en/w0 ")
    (tmp_path / "v").write_bytes(b"1 2\ncaf\xe9 1 2\n")
    assert KeyedVectors.load_word2vec_format(tmp_path / "v", encoding="latin1").words == ["café"]
    assert KeyedVectors.load_word2vec_format(tmp_path / "v", unicode_errors="ignore").words == ["caf"]
    with pytest.raises(SettingError, match="fvocab"):
        ours.save_word2vec_format(tmp_path / "v", tmp_path / "counts")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("replace", [False, True])
def test_older_names_that_gensim_still_has(ours, peer, replace):
    for vectors in (ours, peer):
        vectors.init_sims(replace=replace)
    assert_same(ours.word_vec("w1"), peer.word_vec("w1"))
    assert_same(ours.most_similar("w1"), peer.most_similar("w1"))


def test_a_vocabulary_cut_down_by_assignment_keeps_its_counts(ours, tmp_path):
    ours.counts = np.arange(700)
    ours.vectors = ours.vectors[[9, 4]]
    ours.key_to_index = {"w9": 0, "w4": 1}
    ours.index_to_key = ["w9", "w4"]
    ours.save(tmp_path / "few")
    loaded = isogloss.load(tmp_path / "few")
    assert loaded.counts.tolist() == [9, 4]
    assert_array_equal(loaded["w4"], TABLE[4])


@pytest.mark.parametrize("method", ["save", "save_word2vec_format"])
def test_keys_without_rows_never_replace_a_good_file(ours, tmp_path, method):
    getattr(ours, method)(tmp_path / "good")
    ours.index_to_key.append("rowless")
    with pytest.raises(DataError, match="701 keys, but 700 rows"):
        getattr(ours, method)(tmp_path / "good")
    assert len(isogloss.load(tmp_path / "good")) == 700


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_a_looked_up_vector_is_float32_and_cannot_change_the_matrix(dtype):
    vectors = KeyedVectors.from_arrays(WORDS, TABLE.astype(dtype))
    assert vectors["w1"].dtype == np.float32
    with pytest.raises(ValueError, match="read-only"):
        vectors["w1"][0] = 0
    assert vectors.vectors.flags.writeable


def test_missing_counts_are_explained(ours):
    with pytest.raises(KeyError, match="fvocab"):
        ours.get_vecattr("w1", "count")


def test_half_precision_does_not_hide_nan_or_infinity():
    values = np.array([[1, -65504], [np.nan, 2], [-np.inf, 6e-8]], np.float16)
    vectors = KeyedVectors.from_arrays(["a", "b", "c"], values)
    for rows in [0], [0, 1], [2]:
        np.testing.assert_array_equal(vectors.vectors_at(rows), values[rows].astype(np.float32))
