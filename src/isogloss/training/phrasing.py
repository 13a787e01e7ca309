"""Learning and joining phrases in an encoded corpus, a window at a time and without going back to its text."""

from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from isogloss.errors import DataError
from isogloss.progress import progress
from isogloss.text.phrases import FrozenPhrases, Phrases
from isogloss.text.phrases.counts import Counts
from isogloss.text.phrases.pairs import Pairs, windows
from isogloss.text.stopwords import guess_language, stop_words
from isogloss.training.corpus import Corpus, writing_corpus
from isogloss.training.kernels.randomness import GOLDEN

_WINDOW = 1 << 20
_FILTER_BITS = 22  # of the table that rules out most pairs before any is spelled


def learn_phrases(corpus: Corpus, like: Phrases | None = None) -> FrozenPhrases:
    """The corpus's phrases by the settings of `like`, whose own counts are neither used nor changed.

    Without it, the settings suit running text of any size: NPMI, with the language's stop words as connectors.
    """
    words = _words(corpus)
    if like is None:
        settings = Phrases(min_count=10, threshold=0.5, scoring="npmi", connector_words=_stop_words(corpus))
        return _without_punctuation(learn_phrases(corpus, settings))
    counts = Counts(like.connector_words, like.delimiter, words)
    with progress("Finding phrases", len(corpus.tokens)) as bar:
        counts.add_tokens(corpus.tokens, like.limit, bar)
    return like.select(counts)


def _without_punctuation(frozen: FrozenPhrases) -> FrozenPhrases:
    """Text that came already split has commas and brackets among its words."""
    for phrase in list(frozen.phrasegrams):
        if not all(any(map(str.isalnum, word)) for word in phrase.split(frozen.delimiter)):
            del frozen.phrasegrams[phrase]
    return frozen


def _words(corpus: Corpus) -> list[str]:
    words = corpus.keys[1:]
    for word in words:
        if not isinstance(word, str):
            raise DataError(f"phrases are made of strings, but the corpus holds {word!r}: convert its words with str")
    return words


def _stop_words(corpus: Corpus) -> list[str]:
    """Those of the corpus's language, also as the corpus capitalises them."""
    common = np.argsort(-corpus.counts[1:], kind="stable")[:5000] + 1
    language = guess_language({corpus.keys[n]: int(corpus.counts[n]) for n in common.tolist()})
    stop = stop_words(language) if language else frozenset()
    return [*stop, *(word for word in corpus.keys[1:] if word.lower() in stop)]


def join_phrases(corpus: Corpus, frozen: FrozenPhrases) -> Corpus:
    """The corpus with each sentence as `frozen[sentence]`. A word that now occurs only in phrases has a count of 0."""
    words = ["", *_words(corpus)]
    is_connector = np.array([False, *map(frozen.connector_words.__contains__, words[1:])])
    scores = frozen.export_phrases()
    with writing_corpus() as writer, progress("Joining phrases", len(corpus.tokens)) as bar:
        numbers = writer.numbers
        deque(map(numbers.__getitem__, words[1:]), maxlen=0)  # each word keeps its number
        outer = np.fromiter(_outer_keys(frozen, numbers), np.uint64)
        may_match = np.zeros(1 << _FILTER_BITS, bool)
        may_match[_slots(outer)] = True
        is_taken = False  # whether a phrase of the last window ended on this one's first token
        for window in windows(corpus.tokens, is_connector, _WINDOW):
            pairs = Pairs.within(window, is_connector)
            pairs = pairs.only(np.flatnonzero(may_match[_slots(pairs.outer_keys())] & (pairs.starts >= is_taken)))
            spelled, which = pairs.spell(words, frozen.delimiter)
            matches = np.flatnonzero(np.fromiter(map(scores.__contains__, spelled), bool)[which])
            joined = matches[_leftmost(pairs.only(matches))]
            used, repeats = np.unique(which[joined], return_inverse=True)
            phrases = np.array([numbers[spelled[place]] for place in used.tolist()], np.uint32)[repeats]
            pairs = pairs.only(joined)
            writer.write(_replace(pairs, phrases)[int(is_taken) :])
            is_taken = len(joined) > 0 and bool(pairs.ends[-1] == len(window) - 1)
            bar.advance(len(window) - 1)
        return writer.finish()


def _slots(keys: np.ndarray) -> np.ndarray:
    return (keys * GOLDEN >> np.uint64(64 - _FILTER_BITS)).view(np.int64)


def _outer_keys(frozen: FrozenPhrases, numbers: Mapping[Any, int]) -> Iterator[int]:
    for first, lasts in frozen.last_words().items():
        if first in numbers:
            yield from (numbers[first] << 32 | numbers[last] for last in lasts if last in numbers)


def _leftmost(pairs: Pairs) -> np.ndarray:
    """Of a chain of pairs that share words, joining from the left takes the first, the third and so on."""
    places = np.arange(len(pairs.starts))
    follows = np.zeros(len(places), bool)
    follows[1:] = pairs.starts[1:] == pairs.ends[:-1]
    return (places - np.maximum.accumulate(np.where(follows, 0, places))) % 2 == 0


def _replace(pairs: Pairs, phrases: np.ndarray) -> np.ndarray:
    """The window with a token in place of each pair, and without its last token, which the next window starts on."""
    tokens, steps = pairs.tokens.copy(), np.zeros(len(pairs.tokens) + 1, np.int8)
    tokens[pairs.starts] = phrases
    steps[pairs.starts + 1], steps[pairs.ends + 1] = 1, -1
    return tokens[:-1][np.cumsum(steps[:-2], dtype=np.int8) == 0]
