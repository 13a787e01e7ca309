"""Joining known phrases in sentences."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, islice
from math import inf
from typing import Any

import numpy as np

from isogloss.errors import DataError
from isogloss.formats import native
from isogloss.formats.keys import pack_keys, unpack_keys
from isogloss.formats.native import Bundle
from isogloss.formats.streams import PathLike
from isogloss.text.phrases.counts import refuse_text


class Joiner:
    """What `Phrases` and `FrozenPhrases` share."""

    def _frozen(self) -> "FrozenPhrases":
        raise NotImplementedError

    def __getitem__(self, sentence: Iterable[Any]) -> Any:
        """A list of words with its phrases joined; for a corpus of such lists, one that joins as it is read."""
        if type(sentence) is list and sentence and type(sentence[0]) is str:
            return self._frozen().join(sentence)
        refuse_text(sentence)
        if not isinstance(sentence, Iterable) and not hasattr(sentence, "__getitem__"):
            raise DataError(f"phrases apply to a list of words or a corpus of such lists, not to {sentence!r:.60}")
        stream = iter(sentence)
        head = list(islice(stream, 1))
        if not head or isinstance(head[0], str):
            return self._frozen().join(chain(head, stream))
        return map(self._join_one, chain(head, stream)) if stream is sentence else JoinedCorpus(self, sentence)

    __iter__ = None  # or Python would iterate by calling __getitem__ with 0, 1, 2

    def _join_one(self, sentence: Iterable[str], places: list[int] | None = None) -> list[str]:
        refuse_text(sentence)
        try:
            return self._frozen().join(sentence, places)
        except TypeError as error:
            raise DataError(f"a sentence must be a list of strings, not {sentence!r:.60}") from error

    def analyze_sentence(self, sentence: Iterable[str]) -> Iterator[tuple[str, float | None]]:
        """Each token of the joined sentence, with its score if it is a phrase."""
        places: list[int] = []
        tokens = self._join_one(sentence, places)
        scores = {place: self._frozen().phrasegrams[tokens[place]] for place in places}
        return ((token, scores.get(place)) for place, token in enumerate(tokens))

    def find_phrases(self, sentences: Iterable[Iterable[str]]) -> dict[str, float]:
        """The phrases that get joined in these sentences, with their scores."""
        scores, found = self._frozen().phrasegrams, {}
        for sentence in sentences:
            places: list[int] = []
            tokens = self._join_one(sentence, places)
            found.update({tokens[place]: scores[tokens[place]] for place in places})
        return found

    def export_phrases(self) -> dict[str, float]:
        """Every phrase with its score, best first."""
        frozen = self._frozen()
        return {phrase: score for phrase, score in frozen.phrasegrams.items() if score > frozen.threshold}

    def freeze(self) -> "FrozenPhrases":
        """A copy that holds only the phrases: small, but unable to learn more."""
        return FrozenPhrases(self)


class JoinedCorpus:
    """Can be read as often as the corpus under it."""

    def __init__(self, phrases: Joiner, corpus: Any) -> None:
        self.phrases, self.corpus = phrases, corpus

    def __iter__(self) -> Iterator[list[str]]:
        return map(self.phrases._join_one, self.corpus)

    def __len__(self) -> int:
        return len(self.corpus)

    def __bool__(self) -> bool:
        return True  # it has a first sentence, and may have no length

    def __getitem__(self, place: int | slice) -> Any:
        return self.phrases[self.corpus[place]]


def _dropping_index(method: Any) -> Any:
    def edit(self: "_Scores", *arguments: Any, **named: Any) -> Any:
        self.index = None
        return method(self, *arguments, **named)

    return edit


class _Scores(dict[str, float]):
    """A dict that drops its index when phrases are added. Removed ones may stay in it, since a match is confirmed."""

    index: Mapping[str, Collection[str]] | None = None
    __setitem__, __ior__, update, setdefault = map(
        _dropping_index, (dict.__setitem__, dict.__ior__, dict.update, dict.setdefault)
    )


class FrozenPhrases(Joiner):
    """`phrasegrams` maps each phrase to its score. It may be edited: those above `threshold` are joined."""

    connector_words: frozenset[str]
    threshold: float
    _delimiter: str
    _scores: _Scores | Bundle

    def __init__(self, phrases_model: Joiner) -> None:
        source = phrases_model._frozen()
        vars(self).update(vars(source))
        self.phrasegrams = source.phrasegrams

    @classmethod
    def of(
        cls, scores: dict[str, float], connectors: Iterable[Any], delimiter: str, threshold: float
    ) -> "FrozenPhrases":
        self = cls.__new__(cls)
        self.phrasegrams, self.connector_words = scores, frozenset(connectors)
        self._delimiter, self.threshold = delimiter, threshold
        return self

    @property
    def delimiter(self) -> str:
        return self._delimiter

    @property
    def phrasegrams(self) -> _Scores:
        # Unpacked on first use, since vectors are mostly opened to look up words and not to split text.
        if isinstance(stored := self._scores, Bundle):
            phrases: list[Any] = unpack_keys(stored.part("keys"))
            stored = self._scores = _Scores(zip(phrases, stored.tensors["scores"].tolist(), strict=True))
        return stored

    @phrasegrams.setter
    def phrasegrams(self, scores: Mapping[str, float]) -> None:
        self._scores = _Scores(scores)

    def last_words(self) -> Mapping[str, Collection[str]]:
        """For each word that could begin a phrase, those that could end it. Words may hold the delimiter themselves."""
        scores, delimiter = self.phrasegrams, self._delimiter
        if scores.index is None:
            index: dict[str, dict[str, None]] = {}  # thousands of new sets would set off a full garbage collection
            for phrase in scores:
                firsts, cut = [], phrase.find(delimiter)
                while cut >= 0:
                    firsts.append(index.setdefault(phrase[:cut], {}))
                    last = phrase[cut + len(delimiter) :]
                    for lasts in firsts:
                        lasts[last] = None
                    cut = phrase.find(delimiter, cut + 1)
            scores.index = index
        return scores.index

    def _frozen(self) -> "FrozenPhrases":
        return self

    def __repr__(self) -> str:
        return f"FrozenPhrases<{len(self.phrasegrams)} phrases, threshold={self.threshold}>"

    def __eq__(self, other: object) -> bool:
        names = "delimiter", "threshold", "connector_words", "phrasegrams"
        return isinstance(other, FrozenPhrases) and all(getattr(self, n) == getattr(other, n) for n in names)

    def join(self, words: Iterable[str], places: list[int] | None = None) -> list[str]:
        """Join from left to right, each word at most once. `places` is given the position of each phrase."""
        score_of, lasts_of = self.phrasegrams.get, self.last_words().get
        connectors, delimiter, threshold = self.connector_words, self._delimiter, self.threshold
        tokens: list[str] = []
        expected, held = None, 0  # what could end a phrase that begins with the last `held` tokens
        for word in words:
            if word in connectors:
                held += 1
            elif expected is None or word not in expected:
                expected, held = lasts_of(word), 1
            else:
                phrase = f"{tokens[-1] if held == 1 else delimiter.join(tokens[-held:])}{delimiter}{word}"
                if score_of(phrase, -inf) > threshold:
                    del tokens[-held:]
                    expected, word = None, phrase
                    if places is not None:
                        places.append(len(tokens))
                else:
                    expected, held = lasts_of(word), 1
            tokens.append(word)
        return tokens

    def save(self, fname: PathLike) -> None:
        native.save(fname, "phrases", self.to_bundle())

    @classmethod
    def load(cls, fname: PathLike) -> "FrozenPhrases":
        """Open saved phrases, frozen or not."""
        with native.opened(fname, "phrases") as (_, bundle):
            return cls.from_bundle(bundle).freeze()

    def to_bundle(self) -> Bundle:
        scores = np.fromiter(self.phrasegrams.values(), float)
        bundle = Bundle({"scores": scores}, {"delimiter": self.delimiter, "threshold": float(self.threshold)})
        return bundle.with_parts(
            keys=pack_keys([*self.phrasegrams]), connectors=pack_keys(sorted(self.connector_words))
        )

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> "FrozenPhrases":
        keys, scores = bundle.part("keys"), bundle.tensors["scores"]
        offsets = keys.tensors["offsets"]
        if len(offsets) != len(scores) + 1 or offsets[-1] != len(keys.tensors["bytes"]) or (np.diff(offsets) < 0).any():
            raise ValueError("the phrases do not match their scores")
        connectors = unpack_keys(bundle.part("connectors"))
        self = cls.of({}, connectors, str(bundle.settings["delimiter"]), float(bundle.settings["threshold"]))
        self._scores = Bundle({"scores": scores}, {}).with_parts(keys=keys)
        return self


Phraser = FrozenPhrases
