"""Scoring vectors against people's ratings of word pairs, and on analogies, by gensim's rules."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from itertools import chain, compress, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypedDict
from unicodedata import normalize

import numpy as np

from isogloss.errors import DataError, FormatError, SettingError
from isogloss.formats.streams import PathLike, read_text
from isogloss.formats.tables import read_scored_pairs
from isogloss.vectors.analogies import answered_rightly
from isogloss.vectors.search import unit
from isogloss.vectors.store import VectorStore, first_rows

Scorer: TypeAlias = Callable[[np.ndarray, np.ndarray], np.ndarray]
Pairs: TypeAlias = PathLike | Iterable[tuple[str, str, float]]
Question: TypeAlias = tuple[str, ...]

_SEPARATOR = re.compile(r"[\t,;]")
_RATING = re.compile(r"[-+−]?[\d.,]*\d([eE][-+]?\d+)?%?")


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


def evaluate_pairs(
    vectors: VectorStore,
    pairs: Pairs,
    *,
    score: Scorer = cosine,
    restrict_vocab: int | None = 300_000,
    case_insensitive: bool = True,
    dummy4unknown: bool = False,
) -> PairScores:
    """How well `score`, which takes two (n, d) matrices to n values, follows the ratings of a file or list of pairs."""
    from scipy import stats

    name = pairs if isinstance(pairs, str | os.PathLike) else "the list"
    rated = read_scored_pairs(pairs) if isinstance(pairs, str | os.PathLike) else list(pairs)
    words = _folded((word for pair in rated for word in pair[:2]), case_insensitive)
    spellings = _spellings(vectors, set(words), restrict_vocab, case_insensitive)
    rows = np.array([spellings[word][0] if word in spellings else -1 for word in words], int).reshape(-1, 2)
    known = (rows >= 0).all(axis=1)
    if known.sum() < 2:
        raise DataError(
            f"{known.sum()} of the {len(rated):,} pairs in {name} have vectors for both words, "
            "too few for a correlation; is it in the language of the vectors?"
        )
    ratings, scores = np.array([pair[2] for pair in rated], float), np.zeros(len(rated))
    scores[known] = score(*(vectors.vectors_at(side) for side in rows[known].T))
    if not dummy4unknown:
        ratings, scores = ratings[known], scores[known]
    if not np.ptp(ratings):
        raise DataError(f"every usable pair in {name} is rated {ratings[0]:g}, so there is nothing to correlate with")
    return PairScores(stats.pearsonr(ratings, scores), stats.spearmanr(ratings, scores), float(100 * np.mean(~known)))


def evaluate_analogies(
    vectors: VectorStore,
    path: PathLike,
    *,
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
    titles, lines = zip(*read_analogies(path), strict=True)
    written = list(chain.from_iterable(chain.from_iterable(lines)))
    distinct = list(set(written))
    folded = dict(zip(distinct, _folded(distinct, case_insensitive), strict=True))
    spellings = _spellings(vectors, set(folded.values()), restrict_vocab, case_insensitive)
    numbers = {word: number for number, word in enumerate(spellings)}
    numbers = {word: numbers.get(fold, -1) for word, fold in folded.items()}
    questions = np.fromiter(map(numbers.__getitem__, written), np.int32, len(written)).reshape(-1, 4)
    section_of = np.repeat(np.arange(len(lines)), list(map(len, lines)))

    known, right = (questions >= 0).all(axis=1), np.zeros(len(questions), bool)
    if known.any():
        table, scale, _ = vectors.search_space(restrict_vocab)
        multiply = similarity_function == "most_similar_cosmul"
        right[known] = answered_rightly(
            table, scale, list(spellings.values()), questions[known], section_of[known], multiply
        )
    wrong = ~right if dummy4unknown else known & ~right

    words = map(folded.__getitem__, written)
    shown = zip(words, words, words, words, strict=True)
    sections = []
    for number, title in enumerate(titles):
        asked, here = list(islice(shown, len(lines[number]))), section_of == number
        correct, incorrect = (list(compress(asked, outcome[here].tolist())) for outcome in (right, wrong))
        sections.append(Section(section=title, correct=correct, incorrect=incorrect))
    total = Section(
        section="Total accuracy",
        correct=[question for section in sections for question in section["correct"]],
        incorrect=[question for section in sections for question in section["incorrect"]],
    )
    return int(right.sum()) / max(1, int((right | wrong).sum())), [*sections, total]


def read_analogies(path: PathLike) -> list[tuple[str, list[list[str]]]]:
    """Each `: title` with its questions of four words. Other lines are skipped."""
    sections: list[tuple[str, list[list[str]]]] = []
    for line in read_text(path).splitlines():
        if line.startswith((":", '":')):
            sections.append((line.strip(': \t,;"'), []))
        elif len(words := _fields(line)) == 4 and not line.startswith("#"):
            if not sections:
                sections.append(("questions", []))
            sections[-1][1].append(words)
    if not any(questions for _, questions in sections):
        raise FormatError(f"{path} holds no analogy; each is a line of four words, as in: man king woman queen")
    return sections


def evaluate_file(
    vectors: VectorStore,
    path: PathLike,
    *,
    scorers: Mapping[str, Scorer] | None = None,
    restrict_vocab: int | None = 300_000,
    case_insensitive: bool = True,
    sections: bool = False,
) -> list[Result]:
    """Score a file of analogies or of rated pairs, told apart by content. Pairs are also scored by each of `scorers`."""
    name = Path(path).name
    options: dict[str, Any] = {"restrict_vocab": restrict_vocab, "case_insensitive": case_insensitive}
    if not _holds_analogies(path):
        pairs, results = read_scored_pairs(path), []
        for label, score in {"cosine": cosine, **(scorers or {})}.items():
            try:
                found = evaluate_pairs(vectors, pairs, score=score, **options)
            except DataError as error:
                raise DataError(str(error).replace("the list", str(path), 1)) from None
            unknown = round(found.unknown_percent * len(pairs) / 100)
            results.append(Result(name, f"Spearman, {label}", float(found.spearman[0]), len(pairs) - unknown, unknown))
        return results
    sizes = [len(questions) for _, questions in read_analogies(path)]
    results = []
    for part, size in zip(evaluate_analogies(vectors, path, **options)[1], [*sizes, sum(sizes)], strict=True):
        used = len(part["correct"]) + len(part["incorrect"])
        accuracy = len(part["correct"]) / used if used else float("nan")
        results.append(Result(name, f"accuracy, {part['section']}", accuracy, used, size - used))
    if not results[-1].used:
        raise DataError(
            f"none of the {sum(sizes):,} questions in {path} has vectors for all four words; "
            "is it in the language of the vectors?"
        )
    return [*(results[:-1] if sections else []), results[-1]._replace(measure="accuracy")]


def _fields(line: str) -> list[str]:
    """A line's words. They are apart by spaces, unless a spreadsheet has saved the file."""
    words = line.split()
    if len(words) == 4 and "," not in line and ";" not in line and '"' not in line:
        return words
    cells = [word for cell in _SEPARATOR.split(line) if (word := cell.strip(' "'))]
    return cells if len(cells) == 4 else cells[0].split() if len(cells) == 1 else words


def _holds_analogies(path: PathLike) -> bool:
    """Whether more lines are four words than hold a rating."""
    lines = read_text(path).splitlines()[:1000]
    rated = [any(_RATING.fullmatch(cell) for cell in re.split(r'[\s,;"|]+', line)) for line in lines]
    asked = sum(len(_fields(line)) == 4 and not rating for line, rating in zip(lines, rated, strict=True))
    return asked > sum(rated) or (asked > 0 and any(line.startswith(": ") for line in lines))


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
