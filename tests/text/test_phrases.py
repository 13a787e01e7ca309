import pickle
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from gensim.models import phrases as peer
from hypothesis import given
from hypothesis import strategies as st

from isogloss.errors import DataError, FormatError, SettingError, UnknownOptionError
from isogloss.formats import native
from isogloss.formats.native import Bundle
from isogloss.text.phrases import (
    ENGLISH_CONNECTOR_WORDS,
    FrozenPhrases,
    Phraser,
    Phrases,
    counts,
    npmi_scorer,
    original_scorer,
)
from isogloss.text.splitter import Splitter
from isogloss.vectors.keyed import KeyedVectors
from isogloss.vectors.loading import load

PLANTED = ["new york", "bank of america", "lord of the rings", "los angeles times"]


@pytest.fixture(scope="module")
def sentences():
    rng = np.random.default_rng(0)
    pieces = [f"w{n}" for n in range(400)] + ["of", "the", "and"] * 20 + PLANTED * 2
    return [" ".join(rng.choice(pieces, rng.integers(0, 20))).split() for _ in range(1500)]


@pytest.fixture
def phrases(sentences):
    return Phrases(sentences, connector_words=ENGLISH_CONNECTOR_WORDS)


def dice(worda_count, wordb_count, bigram_count, len_vocab, min_count, corpus_word_count):
    assert type(bigram_count) is type(worda_count) is int
    return 2 * bigram_count / (worda_count + wordb_count) + min_count / len_vocab + 1 / corpus_word_count


def assert_like_gensim(ours, theirs, sentences):
    assert ours.vocab == theirs.vocab
    assert ours.corpus_word_count == theirs.corpus_word_count
    assert ours.export_phrases() == pytest.approx(theirs.export_phrases(), rel=1e-12)
    assert ours.find_phrases(sentences) == pytest.approx(theirs.find_phrases(sentences), rel=1e-12)
    assert list(ours[sentences]) == list(ours.freeze()[sentences]) == [theirs[words] for words in sentences]


SETTINGS = [
    {},
    {"min_count": 1, "threshold": 1, "delimiter": " + "},
    {"scoring": "npmi", "threshold": 0.1, "min_count": 2},
    {"scoring": dice, "threshold": 0.05},
]


@pytest.mark.parametrize("connectors", [frozenset(), ENGLISH_CONNECTOR_WORDS])
@pytest.mark.parametrize("settings", SETTINGS)
def test_equals_gensim(sentences, settings, connectors, monkeypatch):
    monkeypatch.setattr(counts, "_AT_A_TIME", 1000)
    ours, theirs = (kind(sentences, connector_words=connectors, **settings) for kind in (Phrases, peer.Phrases))
    assert len(ours.export_phrases()) > 3
    assert_like_gensim(ours, theirs, sentences)


@pytest.mark.parametrize("settings", SETTINGS)
def test_equals_gensim_on_news(shared, settings):
    news = [line.lower().split() for line in (shared / "documents/lee_background.cor").read_text().splitlines()]
    ours = Phrases(news, connector_words=ENGLISH_CONNECTOR_WORDS, **settings)
    assert_like_gensim(ours, peer.Phrases(news, connector_words=peer.ENGLISH_CONNECTOR_WORDS, **settings), news)


@given(st.lists(st.lists(st.sampled_from("abcxy"), max_size=12), min_size=1, max_size=8), st.integers(1, 9))
def test_any_sentences_in_any_batches_equal_gensim(sentences, size):
    settings = {"min_count": 1, "threshold": 0.1, "connector_words": {"x", "y"}}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counts, "_AT_A_TIME", size)
        assert_like_gensim(Phrases(sentences, **settings), peer.Phrases(sentences, **settings), sentences)


@pytest.mark.parametrize("numbers", [(40, 30, 12, 1000, 5, 9000), (40, 30, 2, 1000, 5, 9000)])
def test_scorers_take_plain_numbers(numbers):
    assert original_scorer(*numbers) == peer.original_scorer(*numbers)
    assert npmi_scorer(*numbers) == pytest.approx(peer.npmi_scorer(*numbers))


def test_finds_what_was_planted(phrases):
    assert phrases[["the", "lord", "of", "the", "rings", "in", "new", "york", "of"]] == [
        "the", "lord_of_the_rings", "in", "new_york", "of"
    ]  # fmt: skip
    score = phrases.export_phrases()["new_york"]
    assert list(phrases.analyze_sentence(["new_york", "new", "york"])) == [("new_york", None), ("new_york", score)]
    assert Phrases()[["new", "york"]] == ["new", "york"]


def test_add_vocab_equals_gensim(sentences):
    ours, theirs = (kind(connector_words=ENGLISH_CONNECTOR_WORDS) for kind in (Phrases, peer.Phrases))
    for part in sentences[:700], [], sentences[700:]:
        ours.add_vocab(iter(part))
        theirs.add_vocab(part)
        assert_like_gensim(ours, theirs, sentences[:200])


def test_settings_may_change_after_counting(phrases, sentences):
    frozen = phrases.freeze()
    phrases.min_count, phrases.threshold, phrases.scoring = 2, 0.2, npmi_scorer
    fresh = Phrases(sentences, 2, 0.2, scoring="npmi", connector_words=ENGLISH_CONNECTOR_WORDS)
    assert phrases.freeze() == fresh.freeze() != frozen


@pytest.mark.parametrize("delimiter", ["_", "+"])
def test_stacking_gives_gensims_trigrams(sentences, delimiter):
    joined = []
    for kind in Phrases, peer.Phrases:
        first = kind(sentences)
        second = kind(first[sentences], delimiter=delimiter)
        joined.append(list(second[first[sentences]]))
    assert joined[0] == joined[1]
    assert Counter(word for words in joined[0] for word in words)[f"los_angeles{delimiter}times"] > 20


def test_freezing_keeps_phrases_of_words_that_hold_the_delimiter():
    phrases = Phrases([["sku_1", "sku_2"]] * 5, min_count=1, threshold=0.1)
    assert Phraser(phrases)[["sku_1", "sku_2", ""]] == ["sku_1_sku_2", ""]


def test_frozen_phrases_are_a_copy_that_can_be_edited(phrases):
    frozen = phrases.freeze()
    del frozen.phrasegrams["new_york"]
    frozen.phrasegrams |= {"ice_cream": float("inf"), "weak_tea": 1.0}
    words = ["new", "york", "ice", "cream", "weak", "tea"]
    assert frozen[words] == ["new", "york", "ice_cream", "weak", "tea"]
    assert phrases[words] == ["new_york", *words[2:]]


@pytest.mark.parametrize(
    "add",
    [
        lambda frozen: frozen.phrasegrams.__setitem__("ice_cream", 99),
        lambda frozen: frozen.phrasegrams.__ior__({"ice_cream": 99}),
        lambda frozen: frozen.phrasegrams.update(ice_cream=99),
        lambda frozen: frozen.phrasegrams.setdefault("ice_cream", 99),
        lambda frozen: setattr(frozen, "phrasegrams", {"ice_cream": 99}),
    ],
)
def test_a_phrase_added_after_use_is_joined(phrases, add):
    frozen = phrases.freeze()
    assert frozen[["ice", "cream"]] == ["ice", "cream"]
    add(frozen)
    assert frozen[["ice", "cream"]] == pickle.loads(pickle.dumps(frozen))[["ice", "cream"]] == ["ice_cream"]


def test_shapes_of_input(phrases):
    pair, corpus = ["new", "york"], [[], ("new", "york")]
    assert phrases[tuple(pair)] == phrases[iter(pair)] == phrases[np.array(pair)] == ["new_york"]
    assert phrases[[]] == []
    joined = phrases[corpus]
    assert list(joined) == list(joined) == list(phrases[iter(corpus)]) == [[], ["new_york"]]
    assert (len(joined), joined[1], list(joined[1:])) == (2, ["new_york"], [["new_york"]])


def test_memory_stays_within_max_vocab_size(rng, monkeypatch):
    monkeypatch.setattr(counts, "_AT_A_TIME", 500)
    noise = [[f"w{a}", f"c{a % 90}", f"c{b % 90}", f"w{b}"] for a, b in rng.integers(0, 10**6, (3000, 2))]
    text = [[*words, "bank", "c1", "america"] for words in noise]
    phrases = Phrases(text, max_vocab_size=200, threshold=1e-4, connector_words={f"c{n}" for n in range(90)})
    assert len(phrases.vocab) <= 200
    assert len(phrases._counts.words) + len(phrases._counts.links) < 500
    assert phrases.vocab["bank_c1_america"] == phrases.vocab["bank"] == 3000
    assert list(phrases.export_phrases()) == ["bank_c1_america"]


def test_saved_phrases_go_on_learning(sentences, phrases, tmp_path):
    Phrases(sentences[:700], connector_words=ENGLISH_CONNECTOR_WORDS).save(tmp_path / "p")
    loaded = pickle.loads(pickle.dumps(Phrases.load(tmp_path / "p")))
    assert FrozenPhrases.load(tmp_path / "p") == loaded.freeze()
    loaded.add_vocab(sentences[700:])
    assert (loaded.vocab, loaded.freeze(), repr(loaded)) == (phrases.vocab, phrases.freeze(), repr(phrases))


@pytest.mark.parametrize("text", [[], [["é\udcff", "a\0b"]] * 3])
def test_odd_phrases_survive_saving(text, tmp_path):
    phrases = Phrases(text, 1, 0.1)
    for saved in phrases, phrases.freeze():
        saved.save(tmp_path / "p")
        loaded = Phrases.load(tmp_path / "p")
        assert type(loaded) is type(saved)
        assert loaded.export_phrases() == phrases.export_phrases()


def test_a_scoring_function_is_asked_for_again(sentences, tmp_path):
    phrases = Phrases(sentences, scoring=lambda **counted: dice(**counted), threshold=0.5)
    phrases.save(tmp_path / "p")
    with pytest.raises(SettingError, match="scoring="):
        Phrases.load(tmp_path / "p")
    assert Phrases.load(tmp_path / "p", scoring=dice).freeze() == FrozenPhrases.load(tmp_path / "p") == phrases.freeze()


@pytest.mark.parametrize("name", ["scores", "keys.bytes", "learning.first", "learning.word_counts", "learning.counts"])
def test_damage_is_reported(phrases, tmp_path, name):
    phrases.save(tmp_path / "p")
    with native.opened(tmp_path / "p") as (kind, bundle):
        native.save(tmp_path / "q", kind, Bundle(bundle.tensors | {name: bundle.tensors[name][:-1]}, bundle.settings))
    with pytest.raises(FormatError, match="damaged"):
        Phrases.load(tmp_path / "q")


@pytest.mark.parametrize(
    "settings",
    [
        {"min_count": 0},
        {"threshold": 0},
        {"threshold": float("nan")},
        {"scoring": "npmi"},
        {"scoring": "pmi"},
        {"scoring": lambda a, b: 0},
        {"max_vocab_size": None},
        {"delimiter": b"_"},
        {"connector_words": "of the"},
        {"sentences": "corpus.txt"},
    ],
)
def test_bad_settings(settings):
    with pytest.raises(SettingError, match=next(iter(settings))):
        Phrases(**settings)


def test_bad_input(phrases):
    with pytest.raises(UnknownOptionError, match="connector_words"):
        Phrases(common_terms=["of"])
    for corpus in ["new york"], [[1, 2]], [["new"], float("nan")]:
        with pytest.raises(DataError, match="list of"):
            Phrases(corpus)
    for given_ in "new york", None, [["new"], "york"], [["new"], None]:
        with pytest.raises(DataError, match="list of"):
            list(phrases[given_])


def test_splitter_joins_layer_after_layer(sentences, phrases):
    bare = Splitter()
    splitter = bare.with_phrases(phrases, Phrases(phrases[sentences]))
    assert splitter("The Los Angeles Times!") == ["the", "los_angeles_times"]
    assert splitter.tokenizer()("New York") == ["new", "york"]
    assert splitter.using(str.split)("new york New York") == ["new_york", "New", "York"]
    assert Splitter.from_bundle(splitter.to_bundle()) == splitter != bare.with_phrases(phrases) != bare
    assert Splitter.from_bundle(Bundle({}, {"tokenizer": "unicode"})) == bare


def test_saved_vectors_split_text_as_their_corpus_was_and_load_no_numba(phrases, tmp_path):
    path, splitter = tmp_path / "v.safetensors", Splitter().with_phrases(phrases)
    KeyedVectors.from_arrays(["new", "york", "new_york"], np.eye(3, dtype="f4"), splitter=splitter).save(path)
    assert load(path).embed(["New York"]).tolist() == [[0, 0, 1]]
    script = (
        "import sys, isogloss; isogloss.Phrases([['a', 'b']])[['a']];"
        "print(isogloss.load(sys.argv[1]).splitter('New York'), 'numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True).strip() == "['new_york'] False"
