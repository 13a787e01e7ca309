"""Free associations: words that stand together in a text, but far apart in meaning."""

import json
import os
import re
from collections.abc import Iterable
from itertools import repeat
from typing import Any, NamedTuple, Unpack

import numpy as np

from isogloss.association.content import Content, Coverage, Text, TextOptions, find_content, paired_word
from isogloss.association.metric import SymmetryMetric
from isogloss.association.neighbours import Neighbours, find_neighbours, uncollected
from isogloss.errors import SettingError
from isogloss.formats.atomic import writing
from isogloss.formats.streams import PathLike
from isogloss.formats.tables import write_csv
from isogloss.progress import progress
from isogloss.vectors.embedding import UnknownWord
from isogloss.vectors.keyed import KeyedVectors
from isogloss.vectors.search import unit

_BLOCK = 8192
_SHOWN = 20


class Association(NamedTuple):
    """`score` is the cosine or the metric's value. `surprise` ranks the pairs: above 0 is less alike than expected."""

    first: str
    second: str
    score: float
    count: int  # type: ignore[assignment]
    sentence: str
    surprise: float

    def excerpt(self, width: int = 80) -> str:
        """At most `width` characters of the sentence, around the pair, with ellipses for the rest."""
        sentence = self.sentence
        parts = [*self.first.split("_"), *self.second.split("_")]
        pair = re.search(".{0,40}?".join(map(re.escape, parts[:4])), sentence, re.IGNORECASE)
        left, right = pair.span() if pair else (0, 0)
        start = max(0, min((left + right - width) // 2, len(sentence) - width))
        end = start + width
        if start > 0:
            start = max(start, sentence.find(" ", start, left) + 1)
        if end < len(sentence) and (space := sentence.rfind(" ", right, end)) > 0:
            end = space
        return "… " * (start > 0) + sentence[start:end] + " …" * (end < len(sentence))


class ScoreBin(NamedTuple):
    low: float
    high: float
    pairs: int


class Associations(list[Association]):
    """A text's distinct pairs, most unexpected first. `score_name` is "cosine" or "symmetry"."""

    def __init__(self, rows: Iterable[Association], coverage: Coverage, score_name: str) -> None:
        super().__init__(rows)
        self.coverage = coverage
        self.score_name = score_name

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return self._only(found) if isinstance(index, slice) else found

    def __repr__(self) -> str:
        """A long list shows only its start, since a notebook would print megabytes."""
        rows = [*map(repr, self[:_SHOWN]), *[f"... and {len(self) - _SHOWN:,} more"] * (len(self) > _SHOWN)]
        return "[" + ",\n ".join(rows) + "]"

    @property
    def unknown(self) -> list[UnknownWord]:
        """The content words that the vectors lack, most frequent first."""
        return self.coverage.unknown

    @property
    def scores(self) -> np.ndarray:
        return np.array([row.score for row in self])

    def unexpected(self, topn: int | None = 20) -> "Associations":
        return self[: _checked(topn)]

    def expected(self, topn: int | None = 20) -> "Associations":
        """The other end of the ranking, most expected first."""
        return self[::-1][: _checked(topn)]

    def with_word(self, word: str, position: str = "either") -> "Associations":
        """The pairs that have `word` as their "first" or "second" word, or as "either"."""
        places = {"first": slice(0, 1), "second": slice(1, 2), "either": slice(0, 2)}
        if position not in places:
            raise SettingError(f"position must be 'first', 'second' or 'either', not {position!r}")
        paired = {word for row in self for word in row[:2]}
        word = paired_word(word, paired, self.coverage)
        return self._only(row for row in self if word in (row.first, row.second)[places[position]])

    def distribution(self, bins: int = 20) -> list[ScoreBin]:
        """How many pairs score within each of `bins` equal ranges."""
        if not 1 <= bins <= 10_000:
            raise SettingError(f"bins must be from 1 to 10,000, not {bins}")
        counts, edges = np.histogram(self.scores, bins)
        return list(map(ScoreBin, edges[:-1].tolist(), edges[1:].tolist(), counts.tolist()))

    def to_csv(self, path: PathLike) -> None:
        """Write a table that is safe to open in a spreadsheet; with tabs if the name ends in `.tsv`."""
        write_csv(path, Association._fields, self)

    def to_json(self, path: PathLike) -> None:
        """Write a list of objects, one for each pair."""
        with writing(path) as stream:
            stream.write(json.dumps([row._asdict() for row in self]).encode())

    def _only(self, rows: Iterable[Association]) -> "Associations":
        return Associations(rows, self.coverage, self.score_name)


def associations(
    text: Text,
    vectors: KeyedVectors | PathLike,
    *,
    score: str | SymmetryMetric | os.PathLike[str] = "cosine",
    **options: Unpack[TextOptions],
) -> Associations:
    """Score each distinct pair of neighbouring content words in a text (a `str`) or a file (a `Path`).

    `score` is "cosine", a fitted `SymmetryMetric`, or the `Path` of a saved one. Stop words are those of `language`,
    which is guessed, unless `stop_words` lists your own. Words shorter than `min_length` (3) go too, and so do those
    seen under `min_count` times and, unless `names` is set, names; the words in `keep` always stay.
    `raw` gives the published list: with names, words of four letters up, pairs across sentences, and by score alone.
    `tokenizer` is a function from a text to its words, for scripts without spaces.
    """
    metric = SymmetryMetric.load(score) if isinstance(score, os.PathLike) else score
    if not isinstance(metric, SymmetryMetric) and metric != "cosine":
        raise SettingError(f"score must be 'cosine', a fitted SymmetryMetric or the Path of one, not {score!r}")
    content = find_content(text, vectors, options)
    found, units = find_neighbours(content, options, close=True), unit(content.vectors)
    scores = _symmetries(content, found, metric) if isinstance(metric, SymmetryMetric) else found.cosines(units)
    surprise = -_standardized(scores) if options.get("raw") else _surprise(content, units, found, scores, metric)
    order, words = np.argsort(-surprise, kind="stable"), np.array(content.words, object)
    columns = words[found.first], words[found.second], scores, found.counts, found.sentences, surprise
    with uncollected():
        rows = map(
            tuple.__new__, repeat(Association), zip(*(column[order].tolist() for column in columns), strict=True)
        )
        return Associations(rows, content.coverage, "symmetry" if isinstance(metric, SymmetryMetric) else "cosine")


def _symmetries(content: Content, found: Neighbours, metric: SymmetryMetric) -> np.ndarray:
    scores = np.empty(len(found.first), np.float32)
    size = 64 if metric.network else _BLOCK
    with progress("Scoring pairs", len(scores)) as bar:
        for start in range(0, len(scores), size):
            block = slice(start, start + size)
            scores[block] = metric.score(content.vectors[found.first[block]], content.vectors[found.second[block]])
            bar.advance(size)
    return scores


def _surprise(
    content: Content, units: np.ndarray, found: Neighbours, scores: np.ndarray, metric: SymmetryMetric | str
) -> np.ndarray:
    """How far each score falls short of what its words lead one to expect, weighted by the evidence for the pair."""
    # A rare or off-topic word scores low with everything. Its score with the text's average word predicts by how much.
    average = units.mean(0)
    if isinstance(metric, SymmetryMetric) and np.ptp(average) > 0:
        typical = metric.score(content.vectors, average * np.linalg.norm(content.vectors, axis=1).mean())
    else:
        typical = units @ average
    expected, observed = _standardized(typical[found.first] + typical[found.second]), _standardized(scores)
    slope = max(expected @ observed, 0) / (len(scores) + 50)  # a handful of pairs is too few to fit a line to
    shortfall = -_standardized(observed - slope * expected)
    rarer = np.minimum(content.counts[found.first], content.counts[found.second])
    return shortfall * (1 + np.log(found.counts)) * rarer / (rarer + 1) / (1 + found.gaps / 2)


def _standardized(values: np.ndarray) -> np.ndarray:
    values = values.astype(np.float64)
    return (values - values.mean()) / max(values.std(), 1e-9)


def _checked(topn: int | None) -> int | None:
    if topn is not None and topn < 0:
        raise SettingError(f"topn must be 0 or more, not {topn}")
    return topn
