import copy
import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import isogloss
from isogloss import CallbackAny2Vec, FastText, IsoglossError, Phrases, Word2Vec
from tests.training.planted import planted, purity

SENTENCES, GROUP_OF = planted(skew=1)
SMALL = {"vector_size": 24, "reproducible": True}


def small(sentences=SENTENCES, kind=Word2Vec, **options):
    return kind(sentences, **SMALL | ({"bucket": 2000} if kind is FastText else {}) | options)


def test_every_kind_of_input_gives_the_same_vectors(tmp_path):
    path, lines = tmp_path / "text", list(map(" ".join, SENTENCES))
    path.write_text("\n".join(lines))
    with path.open() as file:
        models = [
            small(words for words in SENTENCES),
            small(map(str.split, lines)),
            small(np.array(SENTENCES)),
            small(lines, tokenizer=isogloss.tokenize),
            small(lines, tokenizer=lambda line: line.split(" ")),
            small(file, tokenizer=str.split),
            small(isogloss.LineSentence(path)),
            small(None, corpus_file=path),
        ]
    expected = small().wv
    for model in models:
        assert model.wv.index_to_key == expected.index_to_key
        assert_array_equal(model.wv.vectors, expected.vectors)


def test_train_after_build_vocab_uses_the_kept_ids_of_a_used_up_generator():
    stream, model = iter(SENTENCES), small(None)
    model.build_vocab(stream)
    _, words = model.train(stream, total_examples=model.corpus_count, epochs=model.epochs)
    assert (model.corpus_count, words) == (2000, 5 * 40_000)
    assert_array_equal(model.wv.vectors, small().wv.vectors)


def test_a_changed_list_or_file_is_read_again(tmp_path):
    path, sentences, model = tmp_path / "text", list(SENTENCES), small(None)
    model.build_vocab(sentences)
    del sentences[10:]
    assert model.train(sentences, epochs=1)[1] == 200
    for text, words in ("w1 w2", 2), ("w1 w2 w3", 3):
        path.write_text(text)
        assert model.train(corpus_file=path)[1] == words


def test_a_corpus_on_one_line_is_trained_to_its_end():
    sentences, group_of = planted(sentences=5000, length=200, by_topic=True)
    model = Word2Vec([[word for words in sentences for word in words]], vector_size=16, epochs=1, workers=2)
    assert model.corpus_total_words == 1_000_000
    assert purity(model.wv, group_of) > 0.95


@pytest.mark.parametrize(
    "options",
    [{}, {"min_count": 60}, {"max_final_vocab": 50}, {"sample": 0.01}, {"sample": 30}, {"sorted_vocab": 0}],
    ids=str,
)
def test_the_vocabulary_and_its_subsampling_are_gensims(options):
    gensim = pytest.importorskip("gensim")

    def rule(word, count, min_count):
        return {"w1": gensim.utils.RULE_DISCARD, "w2": gensim.utils.RULE_KEEP}.get(word, gensim.utils.RULE_DEFAULT)

    ours, theirs = Word2Vec(**options), gensim.models.Word2Vec(**options)
    for model in ours, theirs:
        model.build_vocab(SENTENCES, trim_rule=rule)
    keys = ours.wv.index_to_key
    assert sorted(keys) == sorted(theirs.wv.index_to_key)
    assert ours.wv.counts.tolist() == [theirs.wv.get_vecattr(key, "count") for key in theirs.wv.index_to_key]
    assert_allclose(ours._keep, [theirs.wv.get_vecattr(key, "sample_int") / 2**32 for key in keys], atol=1e-6)
    assert (ours.corpus_count, ours.corpus_total_words) == (theirs.corpus_count, theirs.corpus_total_words)


@pytest.mark.parametrize(
    "change",
    [
        *({"sg": 1}, {"window": 2}, {"negative": 3}, {"ns_exponent": 0.2}, {"hs": 1}, {"cbow_mean": 0}, {"seed": 2}),
        *({"alpha": 0.03}, {"min_alpha": 0.01}, {"sample": 0}, {"epochs": 4}, {"shrink_windows": False}),
    ],
    ids=str,
)
def test_each_option_reaches_the_vectors(change):
    assert abs(small(**change).wv.vectors - small().wv.vectors).max() > 1e-3


@pytest.mark.parametrize("kind", [Word2Vec, FastText])
@pytest.mark.parametrize("options", [{"sg": 0}, {"sg": 1, "hs": 1}], ids=str)
def test_reproducible_means_the_same_bytes_on_any_number_of_threads(kind, options, tmp_path):
    for workers in 1, 2, 5:
        small(kind=kind, workers=workers, **options).save(tmp_path / str(workers))
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1


def test_the_loss_starts_at_chance_and_falls():
    assert small(alpha=0, min_alpha=0, ns_exponent=0, epochs=1).losses == pytest.approx([6 * np.log(2)], rel=0.01)
    model = small(sample=0)
    assert len(model.losses) == 5
    assert model.losses[0] > model.losses[1] > model.losses[4] > 0
    assert model.get_latest_training_loss() == pytest.approx(sum(model.losses) * 40_000)


def test_callbacks_see_each_epoch_and_may_change_the_vectors():
    events = []

    class Pin(CallbackAny2Vec):
        def on_train_begin(self, model):
            events.append("begin")

        def on_epoch_end(self, model):
            events.append((len(model.losses), model.wv.most_similar("w3")[0][1], model.get_latest_training_loss()))
            model.wv.vectors[0] = 7

        def on_train_end(self, model):
            events.append("end")

    model = small(callbacks=[Pin()], epochs=2)
    begin, first, second, end = events
    assert (begin, first[0], second[0], end) == ("begin", 1, 2, "end")
    assert first[1] != second[1]
    assert 0 < first[2] < second[2]
    assert (model.wv.vectors[0] == 7).all()


@pytest.mark.parametrize("kind", [Word2Vec, FastText])
@pytest.mark.parametrize("options", [{}, {"hs": 1, "negative": 0}], ids=str)
def test_an_update_adds_words_and_keeps_what_was_learnt(kind, options):
    model = small(kind=kind, sg=1, **options)
    old_keys, old_vectors, old_count = list(model.wv.index_to_key), model.wv.vectors.copy(), model.wv.counts.sum()
    top = old_keys[0]
    more = [["fresh" if word == top else word for word in words] for words in SENTENCES]

    model.build_vocab(more, update=True)
    assert model.wv.index_to_key == [*old_keys, "fresh"]
    assert_array_equal(model.wv.vectors[:-1], old_vectors)
    assert model.wv.counts.sum() == 2 * old_count
    model.train(more, total_examples=len(more), epochs=5)
    assert GROUP_OF[model.wv.most_similar("fresh")[0][0]] == GROUP_OF[top]


@pytest.mark.parametrize("kind", [Word2Vec, FastText])
def test_a_saved_or_copied_model_trains_on_as_if_it_were_the_same(kind, tmp_path):
    model, path = small(kind=kind, hs=1), tmp_path / "model.safetensors"
    model.save(path)
    saved = path.read_bytes()
    assert_array_equal(isogloss.load(path).vectors, model.wv.vectors)
    twins = [kind.load(path), Word2Vec.load(path), copy.deepcopy(model), pickle.loads(pickle.dumps(model))]
    for each in model, *twins:
        each.train(SENTENCES, epochs=1)
    for twin in twins:
        assert type(twin) is kind
        assert twin.losses == model.losses
        assert_array_equal(twin.wv.vectors, model.wv.vectors)
    assert path.read_bytes() == saved


def test_vectors_set_by_hand_are_where_training_starts():
    model = small(None, alpha=1e-9, min_alpha=0)
    model.build_vocab(SENTENCES)
    model.wv.vectors = np.full(model.wv.vectors.shape, 0.5)
    model.wv["w3"] = np.ones(24)
    model.train(SENTENCES)
    assert_allclose([model.wv["w3"].mean(), model.wv["w4"].mean()], [1, 0.5], atol=1e-3)


def test_integers_are_words_too(tmp_path):
    small([np.array([int(word[1:]) + 1000 for word in words]) for words in SENTENCES]).wv.save(tmp_path / "v")
    vectors = isogloss.load(tmp_path / "v")
    assert purity(vectors, {int(word[1:]) + 1000: group for word, group in GROUP_OF.items()}) > 0.9


def test_unseen_words_get_vectors_from_their_spelling(tmp_path):
    stems = ["walk", "jump", "blue", "fish", "door", "sing", "milk", "rain", "gold", "ship"]
    sentences = [[stems[GROUP_OF[word]] + word for word in words] for words in SENTENCES]
    small(sentences, FastText, sg=1, bucket=100_000).wv.save(tmp_path / "v")
    vectors = isogloss.load(tmp_path / "v")
    assert [vectors.most_similar(stem + "ed")[0][0][:4] for stem in stems] == stems


@pytest.mark.parametrize("options", [{"max_n": 0}, {"bucket": 0}], ids=str)
def test_fasttext_without_ngrams_is_word2vec(options):
    assert_array_equal(small(kind=FastText, **options).wv.vectors, small().wv.vectors)


@pytest.mark.parametrize("phrases", [True, Phrases(min_count=50, threshold=0.8, scoring="npmi")])
def test_phrases_are_joined_now_and_in_later_text(phrases, tmp_path):
    lines = [" ".join([*words[:9], "New", "York", *words[9:]]) for words in SENTENCES]
    small(lines, tokenizer=isogloss.tokenize, phrases=phrases).save(tmp_path / "model")
    model = Word2Vec.load(tmp_path / "model")
    assert "new_york" in model.wv
    assert "york" not in model.wv
    assert model.wv.splitter("In New York!") == ["in", "new_york"]
    assert model.train(lines, epochs=1)[1] == 21 * len(lines)


def test_a_custom_tokenizer_is_asked_for_again(tmp_path):
    lines = list(map(";".join, SENTENCES))
    small(lines, tokenizer=lambda line: line.split(";")).save(tmp_path / "model")
    with pytest.raises(IsoglossError, match="pass it again"):
        Word2Vec.load(tmp_path / "model").train(lines)
    assert Word2Vec.load(tmp_path / "model", tokenizer=lambda line: line.split(";")).train(lines)[1] == 200_000


def test_predict_output_word_is_gensims():
    gensim = pytest.importorskip("gensim")
    ours, theirs = small(), gensim.models.Word2Vec(vector_size=24)
    theirs.wv.add_vectors(ours.wv.index_to_key, ours.wv.vectors)
    theirs.syn1neg = np.array(ours.syn1neg)
    found, expected = (dict(model.predict_output_word(["w1", "w2", "unknown"])) for model in (ours, theirs))
    assert found == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("sentences", "options", "message"),
    [
        (["a sentence", "another"], {}, r"text\.split\(\).*tokenizer=isogloss\.tokenize"),
        ([["fine"], "not split"], {}, "sentence 2 is the string"),
        ([{"text": "a b", "label": 1}] * 9, {}, "sentence 1 is the record"),
        ("corpus.txt", {}, "corpus_file="),
        ([["a"], float("nan")], {}, "sentence 2 is not a list of words"),
        ([["a", None]], {}, "strings or integers"),
        (["text", None], {"tokenizer": str.split}, "number 2 is None"),
        (["a text"], {"tokenizer": str.lower}, "sentence 1 is the string"),
        ([], {}, "min_count is 5, and the highest count seen is 0"),
        ([["a", "b", "a"]], {}, "min_count is 5, and the highest count seen is 2"),
        ([["a"]] * 9, {}, "no word has a context"),
        ([["a", number] for number in range(5000)], {}, "nothing was learnt: min_count=5"),
        (SENTENCES, {"size": 100}, "it is called vector_size"),
        (SENTENCES, {"callbacks": [print]}, "an object with on_epoch_end"),
        (SENTENCES, {"callbacks": [CallbackAny2Vec]}, "an object with on_epoch_end"),
        (SENTENCES, {"callbacks": CallbackAny2Vec()}, "put it in brackets"),
        (SENTENCES, {"colour": 1}, "no option 'colour'"),
        (SENTENCES, {"negative": 0}, "nothing would be learnt"),
        (SENTENCES, {"vector_size": 10**6}, "from 1 to 10,000"),
        (SENTENCES, {"window": 2.5}, "window must be a whole number"),
        (SENTENCES, {"alpha": float("nan")}, "alpha must be a number"),
        (SENTENCES, {"workers": -1}, "workers must be"),
        (SENTENCES, {"sg": "yes"}, "sg must be 0 or 1"),
        (SENTENCES, {"hashfxn": len}, "reproducible=True"),
        (SENTENCES, {"max_vocab_size": 10}, "max_final_vocab"),
        (SENTENCES, {"device": "tpu"}, "device must be"),
        (SENTENCES, {"corpus_file": "x"}, "not both"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named(sentences, options, message):
    with pytest.raises(IsoglossError, match=message):
        Word2Vec(sentences, **options)


def test_calls_that_would_lose_work_or_do_none_are_refused():
    model = small()
    before = model.wv.vectors.copy()
    for call, message in [
        (lambda: model.build_vocab(SENTENCES), "update=True"),
        (lambda: model.train(iter([])), "empty"),
        (lambda: model.train([["all", "unknown"]]), "no word of the corpus"),
        (lambda: Word2Vec().train(SENTENCES), "build_vocab"),
    ]:
        with pytest.raises(IsoglossError, match=message):
            call()
    assert_array_equal(model.wv.vectors, before)


def test_a_generator_inside_a_progress_bar_is_kept_too():
    counted = pytest.importorskip("tqdm").tqdm(iter(SENTENCES), total=len(SENTENCES), disable=True)
    model = small(None)
    model.build_vocab(counted)
    model.train(counted)
    assert_array_equal(model.wv.vectors, small().wv.vectors)


def test_a_toy_corpus_that_subsampling_empties_only_warns():
    with pytest.warns(UserWarning, match="nothing was learnt"):
        assert len(small([["cat", "say", "meow"]], min_count=1, sample=1e-9).wv) == 3


def test_words_reordered_by_hand_are_not_trained_against_the_wrong_rows_even_after_saving(tmp_path):
    model = small(sorted_vocab=0)
    model.wv.sort_by_descending_frequency()
    model.save(tmp_path / "model")
    for edited in model, Word2Vec.load(tmp_path / "model"):
        assert_array_equal(edited.wv["w1"], model.wv["w1"])
        with pytest.raises(IsoglossError, match="reordered by hand"):
            edited.train(SENTENCES)


def test_the_lengths_of_ngrams_cannot_change_under_their_rows():
    model = small(kind=FastText)
    model.min_n = 2
    with pytest.raises(IsoglossError, match="must stay 3 and 6"):
        model.train(SENTENCES)


def test_an_older_gensim_tutorial_runs(tmp_path):
    (tmp_path / "text").write_text("\n".join(map(" ".join, SENTENCES)))
    model = small(isogloss.LineSentence(tmp_path / "text", max_sentence_length=10_000))
    model.init_sims(replace=True)
    assert_allclose(model.wv.vectors, small().wv.get_normed_vectors(), atol=1e-6)


def test_training_holds_the_finished_vectors_once():
    sentences = np.arange(5000).reshape(-1, 10).tolist()
    small(sentences, min_count=1, reproducible=False)  # loads the kernels
    tracemalloc.start()
    model = Word2Vec(sentences, min_count=1, vector_size=1024, epochs=1, workers=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3.5 * model.wv.vectors.nbytes  # inputs, outputs and the vectors


def test_another_corpus_with_the_same_words_in_another_order_is_numbered_afresh():
    model = Word2Vec(min_count=1, sample=0, vector_size=4)
    model.build_vocab([list("abcd")])
    before = model.wv.vectors.copy()
    model.train([["c", "d", "x", "y"]] * 50, epochs=2)
    assert (model.wv.vectors != before).any(axis=1).tolist() == [False, False, True, True]


def test_a_vocabulary_from_counts_trains_the_words_that_it_names():
    model = Word2Vec(min_count=2, sample=0, vector_size=4)
    model.build_vocab_from_freq({"rare": 1, "c": 3, "a": 9, "b": 5})
    assert model.wv.index_to_key == ["a", "b", "c"]
    before = model.wv.vectors.copy()
    model.train([["c", "rare", "a"]] * 50, epochs=2)
    assert (model.wv.vectors != before).any(axis=1).tolist() == [True, False, True]
