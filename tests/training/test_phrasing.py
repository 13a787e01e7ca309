from collections import Counter
from itertools import chain

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from isogloss import tokenize
from isogloss.errors import DataError
from isogloss.text.phrases import FrozenPhrases, Phrases, counts
from isogloss.text.stopwords import stop_words
from isogloss.training import phrasing
from isogloss.training.encoding import encode_sentences
from isogloss.training.phrasing import join_phrases, learn_phrases

WORDS = st.sampled_from(["a", "b", "c", "a_b", "b_c", "_", "x", "y"])
SENTENCES = st.lists(st.lists(WORDS, max_size=15), max_size=6)


def encoded(sentences):
    return encode_sentences(sentences, None, 1)


def decoded(corpus):
    parts = np.split(corpus.tokens, np.flatnonzero(corpus.tokens == 0))
    return [words for part in parts if (words := [corpus.keys[token] for token in part if token])]


@given(SENTENCES, st.integers(1, 9))
def test_learning_equals_phrases(sentences, size):
    like = Phrases(min_count=1, threshold=0.1, connector_words={"x", "y"})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counts, "_AT_A_TIME", size)
        learnt = learn_phrases(encoded(sentences), like)
    assert not like.vocab
    like.add_vocab(sentences)
    assert learnt == like.freeze()


@settings(max_examples=200)
@given(SENTENCES, st.sampled_from(["_", "__", ""]), st.integers(1, 20), st.randoms())
def test_joining_equals_frozen_phrases(sentences, delimiter, size, random):
    runs = [words[start : start + n] for words in sentences for start in range(len(words)) for n in (2, 3, 4)]
    scores = {delimiter.join(run): random.choice([0.0, 2.0, 2.0]) for run in runs}
    frozen = FrozenPhrases.of(scores, {"x", "y"}, delimiter, 1.0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(phrasing, "_WINDOW", size)
        joined = join_phrases(encoded(sentences), frozen)
    expected = [frozen[words] for words in sentences if words]
    assert decoded(joined) == expected
    assert +Counter(dict(zip(joined.keys, joined.counts, strict=True))) == Counter(chain.from_iterable(expected))
    assert (joined.sentences, joined.tokens[-1], len(set(joined.keys))) == (len(expected), 0, len(joined.keys))


def test_defaults_leave_out_stop_words_and_punctuation(rng):
    pieces = [f"w{n}" for n in range(300)] + ["of the", "In the", "has been"] * 20
    pieces += ["New York", "Bank of America", "( sic )"] * 2
    corpus = encoded([" ".join(rng.choice(pieces, 12)).split() for _ in range(1000)])
    assert set(learn_phrases(corpus).phrasegrams) == {"New_York", "Bank_of_America"}


def test_defaults_on_news(shared):
    news = list(map(tokenize, (shared / "documents/lee_background.cor").read_text().splitlines()))
    corpus = encoded(news)
    frozen = learn_phrases(corpus)
    assert {"prime_minister", "bin_laden", "west_bank"} <= frozen.phrasegrams.keys()
    assert not {phrase.split("_")[end] for phrase in frozen.phrasegrams for end in (0, -1)} & stop_words("en")
    assert decoded(join_phrases(corpus, frozen)) == list(frozen[news])


def test_integers_cannot_be_joined():
    with pytest.raises(DataError, match="holds 7"):
        learn_phrases(encoded([["a", 7]]))
