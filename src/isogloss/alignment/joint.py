"""`Alignment`: two sets of vectors and the maps that join them."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from isogloss.alignment.precision import Evaluation, Report, Step, places_of_answers, precision_at
from isogloss.alignment.retrieval import (
    BLOCK,
    SHORTLIST,
    Correction,
    Reranking,
    Side,
    Words,
    frequent_rows,
    hubness,
    spelling_likeness,
)
from isogloss.alignment.seeds import Dictionary, look_up
from isogloss.errors import DataError, SettingError
from isogloss.formats import native
from isogloss.formats.keys import Key
from isogloss.formats.native import Bundle
from isogloss.formats.streams import PathLike
from isogloss.progress import progress
from isogloss.vectors.keyed import KeyedVectors
from isogloss.vectors.search import float32_blocks, row_norms
from isogloss.vectors.similarity import Neighbours
from isogloss.vectors.store import several
from isogloss.vectors.subwords import Subwords

HUB_REFERENCE = 10_000  # frequent words of the other language that hubness is measured against
_ALIKE = 0.5


class Translation(NamedTuple):
    word: Any
    translation: Any
    score: float | None


class Alignment:
    """What `isogloss.align` returns. With `reverse=True`, a method goes from the target language to the source."""

    def __init__(self, source: Side, target: Side, anchors: np.ndarray, reranking: Reranking, report: Report) -> None:
        self._source, self._target, self._anchors, self._reranking = source, target, anchors, reranking
        self._corrections: dict[bool, Correction] = {}
        self.report = report

    def __repr__(self) -> str:
        sizes = f"{len(self.original_source):,} to {len(self.original_target):,} words"
        return f"Alignment<{sizes}, {self.report.precision:.0%} right on {self.report.held_out:,} held-out seed words>"

    # The spaces

    @property
    def original_source(self) -> KeyedVectors:
        """The source vectors as they were given, not a copy of them."""
        return self._source.vectors

    @property
    def original_target(self) -> KeyedVectors:
        return self._target.vectors

    @cached_property
    def source(self) -> KeyedVectors:
        """The source vectors in the joint space, subwords included. They are made on first use."""
        return _mapped_vectors(self._source)

    @cached_property
    def target(self) -> KeyedVectors:
        return _mapped_vectors(self._target)

    @property
    def source_matrix(self) -> np.ndarray:
        """`original_source.vectors @ source_matrix` is `source.vectors`."""
        return self._source.matrix

    @property
    def target_matrix(self) -> np.ndarray:
        return self._target.matrix

    @property
    def matrix(self) -> np.ndarray:
        """The orthogonal map from the source into the target's own space."""
        if self.report.method != "procrustes":
            raise AttributeError("only method='procrustes' has one matrix; see source_matrix and target_matrix")
        return self._source.matrix

    def project(self, words: Iterable[Key], *, reverse: bool = False) -> np.ndarray:
        """Some source words as unit rows of the joint space, without mapping the others."""
        return self._sides(reverse)[0].find(several(words, "words")).directions

    # Translating

    def translate(self, word: Key, topn: int = 5, *, reverse: bool = False) -> Neighbours:
        """The best (translation, score) pairs. A score is CSLS plus what re-ranking adds, and is not a cosine."""
        return self.translate_many([word], topn, reverse=reverse)[0]

    def translate_many(
        self, words: Iterable[Key], topn: int = 5, *, reverse: bool = False, device: str = "cpu"
    ) -> list[Neighbours]:
        """What `translate` gives for each word. A word whose vector is zero has no translation."""
        own, other = self._sides(reverse)
        words = several(words, "words")
        results: list[Neighbours] = []
        for block in _blocks(len(words)):
            found, scores, rows = self.candidates(words[block], topn, reverse=reverse, device=device)
            scores -= self._hubness(found, own, other)[:, None]
            pairs, width = list(zip(other.keys(rows), scores.ravel().tolist(), strict=True)), rows.shape[1]
            usable = row_norms(found.directions) > 0
            results += (pairs[at * width : (at + 1) * width] if usable[at] else [] for at in range(len(rows)))
        return results

    def glossary(
        self, terms: Iterable[Key], topn: int = 1, *, reverse: bool = False, device: str = "cpu"
    ) -> list[Translation]:
        """A row for each translation of each term, in order. A term without a vector gets one row, with None."""
        terms = several(terms, "terms")
        known = self.translatable(terms, reverse=reverse)
        translations = self.translate_many(known, topn, reverse=reverse, device=device)
        found: dict[Key, list[Any]] = dict(zip(known, translations, strict=True))
        return [Translation(term, *each) for term in terms for each in found.get(term) or [(None, None)]]

    def similarity(self, source_word: Key, target_word: Key) -> float:
        """Their cosine in the joint space."""
        return float(self.project([source_word])[0] @ self.project([target_word], reverse=True)[0])

    def dictionary(
        self,
        topn: int = 1,
        *,
        limit: int | None = None,
        mutual: bool = False,
        reverse: bool = False,
        device: str = "cpu",
    ) -> list[Translation]:
        """The translations of every word, or of the `limit` most frequent.

        With `mutual`, only those that translate back to the word: fewer, and more often right.
        """
        if limit is not None and limit < 1:
            raise SettingError(f"limit must be 1 or more, not {limit}")
        own = self._sides(reverse)[0]
        words = own.keys(frequent_rows(own.vectors, limit or len(own.vectors)))
        entries = self.glossary(words, topn, reverse=reverse, device=device)
        if not mutual:
            return entries
        others = list(dict.fromkeys(entry.translation for entry in entries))
        back = dict(zip(others, self.translate_many(others, 1, reverse=not reverse, device=device), strict=True))
        return [entry for entry in entries if back[entry.translation][0][0] == entry.word]

    def evaluate(self, dictionary: Dictionary, *, reverse: bool = False, device: str = "cpu") -> Evaluation:
        """Score against a dictionary whose columns are source and target, whichever the direction."""
        own, other = self._sides(reverse)
        entries = look_up(self.original_source, self.original_target, dictionary)
        seeds, column = entries.seeds(), int(reverse)
        if not len(seeds.pairs):
            raise DataError(f"none of the dictionary's {len(entries.words):,} entries has a vector on both sides")
        answers = seeds.pairs[:, ::-1] if reverse else seeds.pairs
        words = np.unique(answers[:, 0])
        found = [
            self.candidates(own.keys(words[block]), 10, reverse=reverse, device=device)[2]
            for block in _blocks(len(words))
        ]
        places = places_of_answers(words, np.concatenate(found), answers)
        alike = spelling_likeness(own.keys(answers[:, 0]), other.keys(answers[:, 1])) >= _ALIKE
        unlike = places[~np.isin(words, answers[alike, 0])]
        listed = zip(entries.words, entries.rows[:, column].tolist(), strict=True)
        asked = {row if row >= 0 else str(pair[column]).lower() for pair, row in listed}
        return Evaluation(
            *(precision_at(places, 1), precision_at(places, 5), precision_at(places, 10)),
            *(len(words) / len(asked), len(words)),
            *(precision_at(unlike, 1), precision_at(unlike, 5), precision_at(unlike, 10)),
            *(len(unlike), seeds.unknown, seeds.several_words),
        )

    def candidates(
        self, typed: list[Key], topn: int, *, reverse: bool = False, device: str = "cpu"
    ) -> tuple[Words, np.ndarray, np.ndarray]:
        """The words, and scores and rows of the other language, best first. Scores lack the word's own hubness."""
        if not isinstance(topn, int | np.integer) or topn < 1:
            raise SettingError(f"topn must be a whole number, 1 or more, not {topn!r}")
        own, other = self._sides(reverse)
        words = own.find(typed)
        if reverse not in self._corrections:
            self._corrections[reverse] = Correction(own, other, self._anchors[:, ::-1] if reverse else self._anchors)
        found = other.search(self._corrections[reverse].apply(words, device), max(topn, SHORTLIST), device)
        scores, rows = self._reranking.apply(words, own, other, *found)
        return words, scores[:, :topn], rows[:, :topn]

    def translatable(self, terms: Iterable[Key], *, reverse: bool = False) -> list[Key]:
        """Those of the terms that have a vector, each once."""
        own = self._sides(reverse)[0]
        return [term for term in dict.fromkeys(terms) if own.key_of(term) is not None]

    def _sides(self, reverse: bool) -> tuple[Side, Side]:
        self._source.check_unchanged()
        self._target.check_unchanged()
        return (self._target, self._source) if reverse else (self._source, self._target)

    @staticmethod
    def _hubness(words: Words, own: Side, other: Side) -> np.ndarray:
        hubs, unseen = own.hubness[words.rows], words.rows < 0
        if unseen.any():
            reference = other.directions(frequent_rows(other.vectors, HUB_REFERENCE))
            hubs[unseen] = hubness(words.directions[unseen], reference)
        return hubs

    # Files

    def save(self, path: PathLike, *, subwords: bool = True) -> None:
        """Write one file that holds both sets of vectors too."""
        source, target = self.original_source.to_bundle(subwords), self.original_target.to_bundle(subwords)
        native.save(path, "alignment", self.to_bundle().with_parts(source=source, target=target))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        with native.opened(path, "alignment") as (_, bundle):
            source, target = (KeyedVectors.from_bundle(bundle.part(name)) for name in ("source", "target"))
            return cls.from_bundle(bundle, source, target)

    def to_bundle(self) -> Bundle:
        """Everything but the vectors."""
        report = self.report._asdict() | {"steps": [step._asdict() for step in self.report.steps]}
        bundle = Bundle({"anchors": self._anchors}, {"reranking": self._reranking._asdict(), "report": report})
        source, target = self._sides(False)
        return bundle.with_parts(source_side=source.to_bundle(), target_side=target.to_bundle())

    @classmethod
    def from_bundle(cls, bundle: Bundle, source: KeyedVectors, target: KeyedVectors) -> Self:
        report, anchors = bundle.settings["report"], bundle.tensors["anchors"].reshape(-1, 2)
        if ((anchors < 0) | (anchors >= [len(source), len(target)])).any():
            raise ValueError("an anchor lies outside the vectors")
        return cls(
            Side.from_bundle(bundle.part("source_side"), source),
            Side.from_bundle(bundle.part("target_side"), target),
            anchors,
            Reranking(**bundle.settings["reranking"]),
            Report(**report | {"steps": [Step(**step) for step in report["steps"]]}),
        )


def _blocks(count: int) -> Iterator[slice]:
    if count <= BLOCK:  # over before a bar could show
        yield slice(count)
        return
    with progress("Translating", count) as bar:
        for start in range(0, count, BLOCK):
            yield slice(start, start + BLOCK)
            bar.advance(BLOCK)


def _mapped_vectors(side: Side) -> KeyedVectors:
    def mapped(table: np.ndarray) -> np.ndarray:
        result = np.empty((len(table), side.matrix.shape[1]), np.float32)
        for rows, block in float32_blocks(table, BLOCK):
            result[rows] = block @ side.matrix
        return result

    side.check_unchanged()
    vectors, ngrams = side.vectors, side.vectors.subwords
    if ngrams is not None:
        ngrams = Subwords(mapped(ngrams.table), ngrams.min_n, ngrams.max_n, ngrams.bucket, ngrams.remap)
    return KeyedVectors.from_arrays(
        vectors.index_to_key,
        mapped(vectors.vectors),
        counts=vectors.counts,
        subwords=ngrams,
        splitter=vectors.splitter,
        word_ngrams=vectors.word_ngrams,
    )
