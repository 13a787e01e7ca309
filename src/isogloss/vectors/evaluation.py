"""Scoring vectors against people's ratings of word pairs, and on analogies, by gensim's rules."""

import os
from collections.abc import Callable, Iterable, Mapping
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypedDict
from unicodedata import normalize

import numpy as np

from isogloss.errors import DataError, SettingError
from isogloss.formats.streams import PathLike
from isogloss.vectors.analogies import answered_rightly
from isogloss.vectors.benchmark_files import Analogies, RatedPairs, read_analogies, read_benchmark, read_pairs
from isogloss.vectors.search import unit
from isogloss.vectors.store import VectorStore, first_rows

Scorer: TypeAlias = Callable[[np.ndarray, np.ndarray], np.ndarray]
Pairs: TypeAlias = PathLike | RatedPairs | Iterable[tuple[str, str, float]]
Question: TypeAlias = tuple[str, str, str, str]


class PairScores(NamedTuple):
    """Each correlation is SciPy's result: (statistic, pvalue)."""

    pearson: Any
    spearman: Any
    unknown_percent: float


class Section(TypedDict):
    section: str
    correct: list[Question]
    incorrect: list[Question]


class Result(NamedTuple):
    """One line of a report: `used` pairs or questions gave the score, and `unknown` ones held an unknown word."""

    file: str
    measure: str
    score: float
    used: int
    unknown: int


def cosine(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.vecdot(unit(first), unit(second))


def evaluate_pairs(vectors: VectorStore, pairs: Pairs, *settings: Any, **options: Any) -> PairScores:
    """How well `score`, which takes two (n, d) matrices to n values, follows the ratings of a file or list of pairs."""
    from scipy import stats

    ratings, scores, known = _scored(vectors, pairs, *settings, **options)
    return PairScores(stats.pearsonr(ratings, scores), stats.spearmanr(ratings, scores), float(100 * np.mean(~known)))


def _scored(
    vectors: VectorStore,
    pairs: Pairs,
    score: Scorer = cosine,
    restrict_vocab: int | None = 300_000,
    case_insensitive: bool = True,
    dummy4unknown: bool = False,
    delimiter: str | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The ratings and scores of the pairs that count, and for every pair whether both its words are known."""
    if isinstance(pairs, str | os.PathLike):
        pairs = read_pairs(pairs, delimiter)
    name, rated = pairs if isinstance(pairs, RatedPairs) else RatedPairs("the list", list(pairs))
    words = _folded((word for pair in rated for word in pair[:2]), case_insensitive)
    spellings = _spellings(vectors, set(words), restrict_vocab, case_insensitive)
    rows = np.array([spellings[word][0] if word in spellings else -1 for word in words], int).reshape(-1, 2)
    known = rows.min(axis=1) >= 0
    if known.sum() < 2:
        raise DataError(
            f"{known.sum()} of the {len(rated):,} pairs in {name} have vectors for both words, "
            "too few for a correlation; is it in the language of the vectors?"
        )
    ratings, scores = np.array([pair[2] for pair in rated], float), np.zeros(len(rated))
    first, second = (vectors.vectors_at(side) for side in rows[known].T)
    scored = first.any(axis=1) & second.any(axis=1)  # a zero vector scores 0 with everything
    scores[np.flatnonzero(known)[scored]] = score(first[scored], second[scored])
    if not dummy4unknown:
        ratings, scores = ratings[known], scores[known]
    if not np.ptp(ratings):
        raise DataError(f"every usable pair in {name} is rated {ratings[0]:g}, so there is nothing to correlate with")
    return ratings, scores, known


def _ranks(values: np.ndarray) -> np.ndarray:
    """Equal values share their mean rank. Importing SciPy's would take three times as long as the whole command."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.where(np.isnan(values), np.nan, (np.cumsum(counts) - counts / 2)[which])


def evaluate_analogies(
    vectors: VectorStore,
    analogies: PathLike | Analogies,
    restrict_vocab: int | None = 300_000,
    case_insensitive: bool = True,
    dummy4unknown: bool = False,
    similarity_function: str = "most_similar",
) -> tuple[float, list[Section]]:
    """The share of right answers, and each section's questions by outcome, with the total last."""
    if similarity_function not in ("most_similar", "most_similar_cosmul"):
        raise SettingError(
            f"similarity_function must be 'most_similar' or 'most_similar_cosmul', not {similarity_function!r}"
        )
    _, titles, sizes, written, _ = analogies if isinstance(analogies, Analogies) else read_analogies(analogies)
    distinct = list(set(written))
    folded = dict(zip(distinct, _folded(distinct, case_insensitive), strict=True))
    spellings = _spellings(vectors, set(folded.values()), restrict_vocab, case_insensitive)
    numbers = {word: number for number, word in enumerate(spellings)}
    numbers = {word: numbers.get(fold, -1) for word, fold in folded.items()}
    questions = np.fromiter(map(numbers.__getitem__, written), np.int32, len(written)).reshape(-1, 4)
    section_of = np.repeat(np.arange(len(sizes)), sizes)

    known, right = (questions >= 0).all(axis=1), np.zeros(len(questions), bool)
    if known.any():
        table, scale, _ = vectors.search_space(restrict_vocab)
        rows, multiply = list(spellings.values()), similarity_function == "most_similar_cosmul"
        right[known] = answered_rightly(table, scale, rows, questions[known], section_of[known], multiply)
    wrong = ~right if dummy4unknown else known & ~right

    words = map(folded.__getitem__, written)
    shown = list(zip(words, words, words, words, strict=True))
    parts = [slice(end - size, end) for size, end in zip(sizes, np.cumsum(sizes), strict=True)]
    sections = [
        Section(
            section=title,
            correct=list(compress(shown[part], right[part].tolist())),
            incorrect=list(compress(shown[part], wrong[part].tolist())),
        )
        for title, part in zip([*titles, "Total accuracy"], [*parts, slice(None)], strict=True)
    ]
    return int(right.sum()) / max(1, int((right | wrong).sum())), sections


def evaluate_file(
    vectors: VectorStore,
    file: PathLike | RatedPairs | Analogies,
    *,
    scorers: Mapping[str, Scorer] | None = None,
    sections: bool = False,
    **options: Any,
) -> list[Result]:
    """Score analogies or rated pairs, told apart by content. Pairs are scored by cosine and by each of `scorers`."""
    file = file if isinstance(file, RatedPairs | Analogies) else read_benchmark(file)
    name, results = Path(file.name).name, []
    if isinstance(file, RatedPairs):
        for label, score in {"cosine": cosine, **(scorers or {})}.items():
            ratings, scores, known = _scored(vectors, file, score, **options)
            with np.errstate(invalid="ignore"):  # scores that are all equal have no correlation
                spearman = float(np.corrcoef(_ranks(ratings), _ranks(scores))[0, 1])
            results.append(Result(name, f"Spearman, {label}", spearman, int(known.sum()), int((~known).sum())))
        return results
    _, parts = evaluate_analogies(vectors, file, **options)
    for part, size in zip(parts, [*file.sizes, sum(file.sizes)], strict=True):
        used = len(part["correct"]) + len(part["incorrect"])
        accuracy = len(part["correct"]) / used if used else float("nan")
        results.append(Result(name, f"accuracy, {part['section']}", accuracy, used, size - used))
    if not results[-1].used:
        raise DataError(
            f"none of the {sum(file.sizes):,} questions in {file.name} has vectors for all four words; "
            "is it in the language of the vectors?"
        )
    return [*(results[:-1] if sections else []), results[-1]._replace(measure="accuracy")]


def _folded(words: Iterable[object], case_insensitive: bool) -> list[str]:
    if case_insensitive:
        return [normalize("NFC", str(word).upper()) for word in words]
    return [normalize("NFC", str(word)) for word in words]


def _spellings(
    vectors: VectorStore, wanted: set[str], restrict_vocab: int | None, case_insensitive: bool
) -> dict[str, list[int]]:
    """The rows, earliest first, of the keys that fold to each of the wanted words."""
    keys = _folded(vectors.index_to_key[first_rows(restrict_vocab)], case_insensitive)
    spellings: dict[str, list[int]] = {}
    for row in compress(range(len(keys)), map(wanted.__contains__, keys)):
        spellings.setdefault(keys[row], []).append(row)
    return spellings
