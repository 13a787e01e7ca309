"""Learning phrases from sentences."""

import os
from collections.abc import Iterable, Mapping
from numbers import Real
from operator import itemgetter
from types import MappingProxyType
from typing import Any

from isogloss.errors import SettingError, UnknownOptionError
from isogloss.formats import native
from isogloss.formats.native import Bundle
from isogloss.formats.streams import PathLike
from isogloss.progress import progress
from isogloss.text.phrases.counts import Counts
from isogloss.text.phrases.joining import FrozenPhrases, Joiner
from isogloss.text.phrases.scoring import Scorer, name_of, resolve_scorer, score_pairs

_ARTICLES, _CONJUNCTIONS = ("a", "an", "the"), ("and", "or")
_PREPOSITIONS = ("at", "by", "for", "from", "in", "of", "on", "to", "with", "without")
ENGLISH_CONNECTOR_WORDS = frozenset(_ARTICLES + _CONJUNCTIONS + _PREPOSITIONS)


class Phrases(Joiner):
    """Counts words and pairs, and joins the pairs that score above `threshold`.

    `connector_words` may stand inside a phrase but at neither end. `min_count`, `threshold` and `scoring` may be
    changed after counting.

    >>> Phrases([["new", "york"]] * 3, min_count=1, threshold=0.5)[["in", "new", "york"]]
    ['in', 'new_york']
    """

    def __init__(
        self,
        sentences: Iterable[Iterable[str]] | None = None,
        min_count: float = 5,
        threshold: float = 10.0,
        max_vocab_size: int = 40_000_000,
        delimiter: str = "_",
        progress_per: int = 10000,
        scoring: str | Scorer = "default",
        connector_words: Iterable[str] = frozenset(),
        **unknown: Any,
    ) -> None:
        for name in unknown:
            hint = "; it is called connector_words" if name == "common_terms" else ""
            raise UnknownOptionError(f"there is no option {name!r} here{hint}")
        if not isinstance(delimiter, str):
            raise SettingError(f"delimiter must be a string, not {delimiter!r}")
        is_collection = isinstance(connector_words, Iterable) and not isinstance(connector_words, str)
        connectors = list(connector_words) if is_collection else [None]
        if not all(isinstance(word, str) for word in connectors):
            raise SettingError(f"connector_words must be a collection of strings, not {connector_words!r:.60}")
        self.min_count, self.threshold, self.max_vocab_size = min_count, threshold, max_vocab_size
        self.scoring, self.progress_per = resolve_scorer(scoring), progress_per
        self._check()
        self._counts = Counts(frozenset(map(str, connectors)), delimiter)
        self._forget()
        if sentences is not None:
            self.add_vocab(sentences)

    def _check(self) -> None:
        for name in "min_count", "max_vocab_size":
            if not isinstance(value := getattr(self, name), Real) or not float(value) >= 1:
                raise SettingError(f"{name} must be 1 or more, not {value!r}")
        threshold, scoring = self.threshold, name_of(resolve_scorer(self.scoring))
        if not isinstance(threshold, Real) or threshold != threshold:
            raise SettingError(f"threshold must be a number, not {threshold!r}")
        if scoring == "default" and threshold <= 0:
            raise SettingError(f"threshold must be above 0 for the default scoring, not {threshold!r}")
        if scoring == "npmi" and not -1 <= threshold <= 1:
            raise SettingError(f"threshold must be from -1 to 1 for npmi scoring, not {threshold!r}; try 0.5")

    def _forget(self) -> None:
        self._scored: tuple[object, FrozenPhrases] | None = None
        self._vocab: dict[str, int] | None = None

    def __repr__(self) -> str:
        settings = f"min_count={self.min_count}, threshold={self.threshold}, max_vocab_size={self.max_vocab_size}"
        return f"Phrases<{len(self._counts)} vocab, {settings}>"

    @property
    def delimiter(self) -> str:
        return self._counts.delimiter

    @property
    def connector_words(self) -> frozenset[str]:
        return self._counts.connectors

    @property
    def corpus_word_count(self) -> int:
        return self._counts.total_words

    @property
    def vocab(self) -> Mapping[str, int]:
        """The count of each word and joined pair, read-only. Built when asked for, at about 100 bytes an entry."""
        if self._vocab is None:
            words = zip(self._counts.words.spelled, self._counts.word_counts.tolist(), strict=False)
            self._vocab = vocab = {word: count for word, count in words if count}
            for rows in self._counts.pairs():
                for phrase, count in zip(self._counts.spell(rows), rows.counts.tolist(), strict=True):
                    vocab[phrase] = vocab.get(phrase, 0) + count
        return MappingProxyType(self._vocab)

    def add_vocab(self, sentences: Iterable[Iterable[str]]) -> None:
        """Count more sentences, each a list of words. They are read once."""
        if isinstance(sentences, str | bytes | os.PathLike):
            raise SettingError(
                f"sentences must be a collection of lists of words, not {sentences!r:.60}: "
                "for a file, pass isogloss.LineSentence(path)"
            )
        self._check()
        try:
            with progress("Counting pairs") as bar:
                self._counts.add_sentences(sentences, self.limit, bar)
        finally:
            self._forget()

    @property
    def limit(self) -> int:
        """`max_vocab_size` as a whole number."""
        return int(min(self.max_vocab_size, 1 << 62))

    def _frozen(self) -> FrozenPhrases:
        settings = self.min_count, self.threshold, self.scoring
        if self._scored is None or self._scored[0] != settings:
            self._scored = settings, self.select(self._counts)
        return self._scored[1]

    def select(self, counts: Counts) -> FrozenPhrases:
        """The phrases that these settings find in `counts`."""
        self._check()
        scorer, found = resolve_scorer(self.scoring), list[tuple[str, float]]()
        totals = {"len_vocab": len(counts), "min_count": self.min_count, "corpus_word_count": counts.total_words}
        for rows in counts.pairs(0 if name_of(scorer) == "custom" else self.min_count):
            first, last = counts.word_counts[rows.first], counts.word_counts[rows.last]
            scores = score_pairs(scorer, first, last, rows.counts, **totals)
            passed = scores > self.threshold
            found += zip(counts.spell(rows.only(passed)), scores[passed].tolist(), strict=True)
        found.sort(key=itemgetter(0))
        found.sort(key=itemgetter(1), reverse=True)
        best: dict[str, float] = {}
        for phrase, score in found:
            best.setdefault(phrase, score)  # new_york + times and new + york_times are spelled alike
        return FrozenPhrases.of(best, counts.connectors, counts.delimiter, self.threshold)

    def save(self, fname: PathLike) -> None:
        """Write the phrases and all counts, but no function of yours."""
        counts = self._counts.to_bundle()
        scoring = name_of(resolve_scorer(self.scoring))
        settings = {"min_count": float(self.min_count), "max_vocab_size": self.limit, "scoring": scoring}
        learning = Bundle(counts.tensors, counts.settings | settings)
        native.save(fname, "phrases", self._frozen().to_bundle().with_parts(learning=learning))

    @classmethod
    def load(cls, fname: PathLike, *, scoring: str | Scorer | None = None) -> "Phrases | FrozenPhrases":
        """Open saved phrases; frozen ones come back frozen. `scoring` supplies your own function again."""
        with native.opened(fname, "phrases") as (_, bundle):
            frozen = FrozenPhrases.from_bundle(bundle)
            if "learning" not in bundle.settings:
                return frozen.freeze()
            learning = bundle.part("learning")
            saved = learning.settings
            if scoring is None and saved["scoring"] == "custom":
                raise SettingError(
                    f"{fname} was scored by your own function: pass it again as scoring=, "
                    "or open the phrases alone with FrozenPhrases.load"
                )
            self = cls(
                min_count=int(saved["min_count"]) if saved["min_count"] % 1 == 0 else saved["min_count"],
                threshold=frozen.threshold,
                max_vocab_size=saved["max_vocab_size"],
                delimiter=frozen.delimiter,
                scoring=scoring or saved["scoring"],
                connector_words=frozen.connector_words,
            )
            self._counts.restore(learning)
            return self
