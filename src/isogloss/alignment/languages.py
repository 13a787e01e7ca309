"""A classifier's languages: their words in the pivot's space, and whether some texts are in one of them."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from isogloss.alignment.joint import Alignment
from isogloss.alignment.retrieval import SHORTLIST, frequent_rows
from isogloss.errors import SettingError
from isogloss.text.stopwords import guess_language, language_name, language_of_keys
from isogloss.vectors.embedding import Text
from isogloss.vectors.keyed import KeyedVectors
from isogloss.vectors.search import row_norms, unit

_TEMPERATURE = 0.1  # in units of CSLS
_WORDS_AT_A_TIME = 1024
_MOST_REMEMBERED = 200_000
_SAMPLE, _FEW_TEXTS = 500, 10
# A language's 200 commonest words make up about half of its own texts, and at most a quarter of another's.
_COMMON, _NATIVE_SHARE = 200, 0.3
# Names, sizes and codes are full of other languages' stop words too, but their other words are familiar ones.
_FAMILIAR, _STRANGE_SHARE = 20_000, 0.25
# Shares of texts whose stop words are foreign. One short text is misjudged less than once in a hundred times.
_SOME_FOREIGN, _MANY_FOREIGN, _ENOUGH_WORDS = 0.05, 0.2, 20
_UNKNOWN_SHARE, _FEW_UNKNOWN = 0.3, 10  # of words, above both of which a language is in doubt


@dataclass
class Language:
    vectors: KeyedVectors
    alignment: Alignment | None  # from the pivot, which itself has none

    @cached_property
    def in_pivot(self) -> KeyedVectors:
        return _Translated.of(self.alignment) if self.alignment else self.vectors

    @cached_property
    def _common(self) -> set[Any]:
        return set(self.vectors.keys_at(frequent_rows(self.vectors, _COMMON)))

    @cached_property
    def _familiar(self) -> set[str]:
        return {str(key).lower() for key in self.vectors.keys_at(frequent_rows(self.vectors, _FAMILIAR))}

    @cached_property
    def code(self) -> str | None:
        """Which language the vectors are of, if their stop words tell."""
        return language_of_keys(list(self._common))

    def foreign(self, words: Sequence[str]) -> str | None:
        """The other language whose stop words this text is made of, if any."""
        if self.code is None or sum(map(self._common.__contains__, words)) >= _NATIVE_SHARE * len(words):
            return None
        spelt = [word.lower() for word in map(str, words) if len(word) > 1 and not word[0].isdigit()]
        found = guess_language(Counter(spelt), likely=self.code)
        if found == self.code or sum(word not in self._familiar for word in spelt) < _STRANGE_SHARE * len(spelt):
            return None
        return found

    def count_unknown(self, texts: list[Any]) -> int:
        return sum(count for _, count in self.vectors.unknown_words(texts))


def check_language(texts: list[Text], languages: dict[str, Language], name: str, *, assumed: bool) -> None:
    """Texts read with the wrong language's vectors would get labels all the same, and wrong ones.

    Unknown words alone do not tell, since large vocabularies hold the common words of many languages.
    A language that the caller named, and that is not just `assumed`, is never refused.
    """
    if not assumed and len(texts) < _FEW_TEXTS:
        return
    own = languages[name]
    sample = [text for text in texts[:: len(texts) // _SAMPLE + 1] if isinstance(text, str | list | tuple)]
    split = [own.vectors.splitter(text) if isinstance(text, str) else text for text in sample]
    words, unknown = sum(map(len, split)), own.count_unknown(split) if assumed else 0
    if unknown > len(sample) / 2:
        fewest, likeliest = min((language.count_unknown(sample), other) for other, language in languages.items())
        if unknown > 2 * fewest + len(sample) / 2:
            raise SettingError(f"these texts look more like {likeliest!r} than {name!r}: say which with language=")

    foreign = Counter(filter(None, map(own.foreign, split)))
    if own.code and foreign.total() > _SOME_FOREIGN * len(sample):
        found = language_name(foreign.most_common(1)[0][0])
        message = (
            f"{foreign.total() / len(sample):.0%} of these texts look {found}, and get wrong labels when read as "
            f"{language_name(own.code)}: the classifier needs {found} vectors, and to be told the texts' language"
        )
        if assumed and foreign.total() > max(_MANY_FOREIGN * len(sample), len(sample) > 1) and words >= _ENOUGH_WORDS:
            raise SettingError(f"{message}\nTo go on anyway, give the language as {name!r}")
        warnings.warn(message, stacklevel=2)
    elif unknown > max(_UNKNOWN_SHARE * words, _FEW_UNKNOWN):
        warnings.warn(
            f"{unknown / words:.0%} of these texts' words are not in the vocabulary: if they are in "
            "another language, the labels will be wrong; give the classifier that language's vectors too",
            stacklevel=2,
        )


def softmax(scores: np.ndarray) -> np.ndarray:
    """Of each row. SciPy's would add a quarter of a second to every command."""
    shares = np.exp(scores - scores.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)


class _Translated(KeyedVectors):
    """A language's keys, each with a blend of its translations' vectors, which is worked out when first asked for."""

    _alignment: Alignment
    _blends: dict[Any, np.ndarray]
    _blended_at: list[np.ndarray]  # both languages' norms, which any change to a vector replaces

    @classmethod
    def of(cls, alignment: Alignment) -> "_Translated":
        self = cls(0)
        vars(self).update(vars(alignment.original_target), _alignment=alignment, _blends={}, _blended_at=[])
        return self

    @property
    def vector_size(self) -> int:
        return self._alignment.original_source.vector_size

    def get_vectors(self, keys: Iterable[Any], norm: bool = True) -> np.ndarray:
        pivot = self._alignment.original_source
        norms = [pivot.norms, self._alignment.original_target.norms]
        if len(self._blends) > _MOST_REMEMBERED or list(map(id, norms)) != list(map(id, self._blended_at)):
            self._blends, self._blended_at = {}, norms
        keys, blends = list(keys), self._blends
        # A tokeniser may give a space, or several words as one, and their subwords would have no translation.
        new = self._alignment.translatable((key for key in keys if key not in blends), reverse=True)
        for start in range(0, len(new), _WORDS_AT_A_TIME):
            block = new[start : start + _WORDS_AT_A_TIME]
            words, scores, rows = self._alignment.candidates(block, SHORTLIST, reverse=True)
            weights = softmax(scores / _TEMPERATURE) / pivot.norms[rows] * (row_norms(words.directions) > 0)[:, None]
            blends.update(zip(block, unit((weights[:, None] @ pivot.vectors_at(rows))[:, 0]), strict=True))
        nothing = np.zeros(self.vector_size, np.float32)
        return np.array([blends.get(key, nothing) for key in keys], np.float32).reshape(-1, self.vector_size)
