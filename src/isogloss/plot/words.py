"""From the words that a user typed to the rows that get drawn."""

import unicodedata
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from isogloss.alignment.aligning import as_vectors as as_vectors
from isogloss.alignment.retrieval import frequent_rows
from isogloss.errors import DataError, SettingError, UnknownWordError
from isogloss.formats.keys import Key
from isogloss.vectors.keyed import KeyedVectors
from isogloss.vectors.store import several

Words: TypeAlias = Iterable[Key] | Mapping[Any, Iterable[Key]]

MOST_MAPPED = 20_000
_NAMED = 10


class UnknownWordsError(UnknownWordError):
    """Several words have no vector."""

    def __init__(self, words: list[Any]) -> None:
        super().__init__(words[0])
        self.words = words

    def __str__(self) -> str:
        return f"{len(self.words):,} words are not in the vocabulary: {_listed(self.words)}; respell or remove them"

    def __reduce__(self) -> tuple[type, Any]:
        return type(self), (self.words,)


class Chosen(NamedTuple):
    """Distinct keys, each with its place among `names`. Without groups, `names` is empty."""

    keys: list[Any]
    groups: np.ndarray
    names: list[str]


def choose(vectors: KeyedVectors, words: Words, most: int, figure: str) -> Chosen:
    """A list of words or of topics, or lists under their groups' names. A word that comes twice keeps its first."""
    if not isinstance(words, Mapping):
        entries = several(getattr(words, "words", words), "words")
        topical = entries and all(hasattr(entry, "words") for entry in entries)
        words = {", ".join(topic.words[:3]): topic.words for topic in entries} if topical else entries
    lists = words.values() if isinstance(words, Mapping) else [words]
    typed = [(word, group) for group, members in enumerate(lists) for word in several(members, "words")]
    check_count(len({word for word, _ in typed}), most, figure)
    found: dict[Any, int] = {}
    for key, (_, group) in zip(resolve(vectors, [word for word, _ in typed]), typed, strict=True):
        found.setdefault(key, group)
    names = [str(name) for name in words] if isinstance(words, Mapping) else []
    return Chosen(list(found), np.array(list(found.values())), names)


def resolve(vectors: KeyedVectors, words: Iterable[Key]) -> list[Any]:
    """The key of each typed word. All the unknown ones are named at once."""
    typed = several(words, "words")
    found = list(map(vectors.resolve, typed))
    keys = [word if key is None else key for word, key in zip(typed, found, strict=True)]
    unlisted = dict.fromkeys(word for word, key in zip(typed, found, strict=True) if key is None)
    unknown = [word for word in unlisted if word not in vectors]
    if unknown:
        raise UnknownWordsError(unknown) if len(unknown) > 1 else UnknownWordError(unknown[0], vectors)
    if not (usable := vectors.get_vectors(keys).any(axis=1)).all():
        raise DataError(f"the vector of {keys[usable.argmin()]!r} is all zeros, so it has no place: leave it out")
    if unseen := [word for word in unlisted if not vectors.has_index_for(word)]:
        warnings.warn(f"not in the vocabulary, so placed by their subwords: {_listed(unseen)}", stacklevel=2)
    return keys


def most_frequent(vectors: KeyedVectors, count: int, most: int, figure: str) -> list[Any]:
    check_count(count, most, figure)
    if not (keys := vectors.keys_at(frequent_rows(vectors, count))):
        raise DataError("there is nothing to draw: no word has a vector other than zeros")
    return keys


def _listed(words: list[Any]) -> str:
    return ", ".join(map(repr, words[:_NAMED])) + f" and {len(words) - _NAMED:,} more" * (len(words) > _NAMED)


def telling_first(keys: list[Any]) -> list[Any]:
    """Frequent keys, with stop words, numbers and single letters moved to the end: as labels they say little."""
    from isogloss.text import stopwords

    language = stopwords.language_of_keys(keys)
    dull = stopwords.stop_words(language) if language else frozenset()

    def says_little(key: Any) -> bool:
        text = str(key).lower()
        return text in dull or not text[:1].isalpha() or (len(text) < 3 and text.isascii())

    return sorted(keys, key=says_little)


def check_count(count: int, most: int, figure: str) -> None:
    if count < 1:
        raise SettingError(f"{figure} needs at least one word")
    if count > most:
        raise SettingError(f"{figure} takes at most {most:,} words, not {count:,}: choose fewer")


def language_names(given: tuple[str, str] | None) -> list[str]:
    if given is None:
        return ["Source", "Target"]
    if len(names := several(given, "languages")) != 2:
        raise SettingError(f"languages must be two names, such as ('English', 'French'), not {given!r}")
    return [shown(name) for name in names]


def shown(key: object) -> str:
    """A key as text, with control codes and bytes that are not UTF-8 spelled out."""
    text = str(key)
    if text.isprintable():
        return text
    hidden = ("Cc", "Cs", "Cn", "Zl", "Zp")
    return "".join(ascii(letter)[1:-1] if unicodedata.category(letter) in hidden else letter for letter in text)
