"""The pairs of words that an alignment starts from."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, repeat
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from isogloss.alignment.retrieval import frequency_ranks
from isogloss.errors import DataError, SettingError
from isogloss.formats.keys import Key
from isogloss.formats.streams import PathLike
from isogloss.progress import progress
from isogloss.vectors.keyed import KeyedVectors

Dictionary: TypeAlias = PathLike | Iterable[Sequence[Key]] | Mapping[Key, Key | Iterable[Key]]
Parallel: TypeAlias = PathLike | Iterable[Sequence[str | Sequence[str]]]

IDENTICAL = "identical words"
_MOST_IDENTICAL = 10_000
_MOST_PARALLEL_WORDS = 20_000
_SAMPLE = 1000
_LEAST_TOGETHER = 3
_WORDS_AT_A_TIME = 1000


class Seeds(NamedTuple):
    """`pairs` holds a source row and a target row on each line. The counts are of entries left out."""

    kind: str
    pairs: np.ndarray
    unknown: int = 0
    several_words: int = 0


class Entries(NamedTuple):
    """A dictionary's distinct entries, with each word's row or -1."""

    words: list[tuple[Any, Any]]
    rows: np.ndarray

    def seeds(self) -> Seeds:
        usable = self.rows.min(axis=1) >= 0
        left_out = [pair for pair, kept in zip(self.words, usable.tolist(), strict=True) if not kept]
        several = sum(any(len(str(word).split()) > 1 for word in pair) for pair in left_out)
        return Seeds("dictionary", np.unique(self.rows[usable], axis=0), len(left_out) - several, several)


def look_up(source: KeyedVectors, target: KeyedVectors, dictionary: Dictionary) -> Entries:
    if isinstance(dictionary, str | os.PathLike):
        from isogloss.formats.tables import read_dictionary

        dictionary = read_dictionary(dictionary)
    elif isinstance(dictionary, Mapping):
        dictionary = [
            (word, translation)
            for word, given in dictionary.items()
            for translation in ([given] if isinstance(given, str | int) else given)
        ]
    pairs = list(dict.fromkeys(_checked_pairs(dictionary, "dictionary")))
    typed = pairs
    if sum(str(word)[:1].islower() for word in chain.from_iterable(pairs)) < len(pairs) / 5:
        # Capitals throughout are a matter of style: "CAT" means "cat", even where "CAT" is a key too.
        typed = [(_lowered(source, first), _lowered(target, second)) for first, second in pairs]
    _check_order(source, target, typed, "dictionary")
    return Entries(pairs, _rows(source, target, typed))


def identical_words(source: KeyedVectors, target: KeyedVectors, most: int | None = _MOST_IDENTICAL) -> Seeds:
    """The words that both sides spell alike, those that are frequent on both first."""
    found = np.fromiter(map(target.key_to_index.get, source.key_to_index, repeat(-1)), int)
    pairs = np.column_stack([np.fromiter(source.key_to_index.values(), int), found])[found >= 0]
    pairs = pairs[(source.norms[pairs[:, 0]] > 0) & (target.norms[pairs[:, 1]] > 0)]
    rarity = np.maximum(frequency_ranks(source)[pairs[:, 0]], frequency_ranks(target)[pairs[:, 1]])
    return Seeds(IDENTICAL, pairs[np.argsort(rarity, kind="stable")[:most]])


def from_parallel(source: KeyedVectors, target: KeyedVectors, parallel: Parallel) -> Seeds:
    """Words that are each other's best by Dice's coefficient over sentences, and meet at least three times."""
    if isinstance(parallel, str | os.PathLike):
        from isogloss.formats.tables import read_parallel

        parallel = read_parallel(parallel)
    sentences = list(_checked_pairs(parallel, "parallel"))
    _check_sentence_order(source, target, sentences[:: len(sentences) // _SAMPLE + 1])
    with progress("Pairing words"):
        left, source_rows = _occurrences(source, [first for first, _ in sentences])
        right, target_rows = _occurrences(target, [second for _, second in sentences])
        pairs = _mutual_by_dice(left.T.tocsr(), right)
    return Seeds("parallel sentences", np.column_stack([source_rows[pairs[:, 0]], target_rows[pairs[:, 1]]]))


def _checked_pairs(pairs: Any, name: str) -> Iterator[tuple[Any, Any]]:
    if hasattr(pairs, "itertuples"):  # a pandas table would give its headings
        pairs = pairs.itertuples(index=False)
    for pair in pairs:
        if isinstance(pair, str) or not hasattr(pair, "__len__") or len(pair) < 2:
            raise SettingError(f"{name} must be a path or (source, target) pairs, but holds {pair!r:.60}")
        yield pair[0], pair[1]


def _lowered(vectors: KeyedVectors, word: Key) -> Key:
    return word.lower() if isinstance(word, str) and word.lower() in vectors.key_to_index else word


def _row_of(vectors: KeyedVectors, word: Key) -> int:
    """The row that a typed word means, or -1 if there is none or it is all zeros."""
    row = vectors.key_to_index.get(word)
    if row is None:
        row = vectors.key_to_index.get(vectors.resolve(word), -1)
    return row if row >= 0 and vectors.norms[row] > 0 else -1


def _rows(source: KeyedVectors, target: KeyedVectors, pairs: list[tuple[Any, Any]]) -> np.ndarray:
    return np.array([(_row_of(source, first), _row_of(target, second)) for first, second in pairs], int).reshape(-1, 2)


def _check_order(source: KeyedVectors, target: KeyedVectors, pairs: list[tuple[Any, Any]], name: str) -> None:
    """Large vocabularies hold many foreign words, so being known is not enough: a word is commoner in its own."""
    sample = pairs[:: len(pairs) // _SAMPLE + 1]
    given, swapped = _rows(source, target, sample), _rows(source, target, [pair[::-1] for pair in sample])
    source_rarity, target_rarity = (
        np.log(np.append(frequency_ranks(side), 10 * max(len(source), len(target))) + 10) for side in (source, target)
    )
    as_given, as_swapped = (source_rarity[rows[:, 0]] + target_rarity[rows[:, 1]] for rows in (given, swapped))
    against, in_favour = np.sum(as_swapped < as_given - 1), np.sum(as_given < as_swapped - 1)
    if against > max(3 * in_favour, len(given) / 5, 1):
        raise DataError(
            f"the columns of the {name} are the wrong way round: {against / len(given):.0%} of its words fit better "
            "when swapped; put the source language first, or swap the two sets of vectors"
        )


def _words(vectors: KeyedVectors, texts: Iterable[Any]) -> Iterator[Sequence[str]]:
    split = vectors.splitter
    for text in texts:
        if not isinstance(text, str | list | tuple):
            raise DataError(f"parallel holds {text!r:.60}, which is neither a sentence nor a list of words")
        yield split(text) if isinstance(text, str) else text


def _check_sentence_order(source: KeyedVectors, target: KeyedVectors, sentences: list[tuple[Any, Any]]) -> None:
    split = zip(_words(source, (s[0] for s in sentences)), _words(target, (s[1] for s in sentences)), strict=True)
    pairs = list(dict.fromkeys(pair for first, second in split for pair in zip(first, second, strict=False)))
    _check_order(source, target, pairs, "parallel text")


def _occurrences(vectors: KeyedVectors, texts: list[Any]) -> tuple[Any, np.ndarray]:
    """Which of the commoner words stand in which sentence, as a sparse matrix of ones, and those words' rows."""
    from scipy.sparse import csr_array

    row_of = cache(lambda word: _row_of(vectors, word) + 1)  # column 0 takes the unknown words
    sentences = [set(map(row_of, words)) for words in _words(vectors, texts)]
    offsets = np.cumsum([0, *map(len, sentences)])
    columns = np.fromiter(chain.from_iterable(sentences), np.int32, offsets[-1])
    counts = np.bincount(columns, minlength=len(vectors) + 1)[1:]
    rows = np.argsort(-counts, kind="stable")[: min(np.sum(counts >= _LEAST_TOGETHER), _MOST_PARALLEL_WORDS)]
    matrix = csr_array((np.ones(len(columns), np.float32), columns, offsets), shape=(len(texts), len(vectors) + 1))
    return matrix[:, rows + 1], rows


def _mutual_by_dice(left: Any, right: Any) -> np.ndarray:
    """`left` is words by sentences, and `right` sentences by words."""
    if not left.shape[0] or not right.shape[1]:
        return np.empty((0, 2), int)
    left_counts, right_counts = left.sum(axis=1), right.sum(axis=0)
    best_for_right = np.zeros(right.shape[1], np.float32)
    choices, scores = [], []
    for start in range(0, left.shape[0], _WORDS_AT_A_TIME):
        block = slice(start, start + _WORDS_AT_A_TIME)
        together = (left[block] @ right).toarray()
        dice = together * (together >= _LEAST_TOGETHER) / (left_counts[block, None] + right_counts)
        choices.append(dice.argmax(axis=1))
        scores.append(dice.max(axis=1))
        np.maximum(best_for_right, dice.max(axis=0), out=best_for_right)
    choice, score = np.concatenate(choices), np.concatenate(scores)
    mutual = np.flatnonzero((score > 0) & (score == best_for_right[choice]))
    return np.column_stack([mutual, choice[mutual]])
