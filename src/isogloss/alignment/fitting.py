"""Fitting the maps, by steps that each have to prove themselves on held-out seed words."""

from collections.abc import Callable
from functools import partial

import numpy as np

from isogloss.alignment.maps import Array, Maps, contrasted, procrustes, whitened
from isogloss.alignment.precision import Step, places_of_answers, precision_at
from isogloss.alignment.retrieval import (
    SHORTLIST,
    Correction,
    Reranking,
    Side,
    frequency_ranks,
    frequent_rows,
    hubness,
    mutual_neighbours,
    rarity,
    spelling_likeness,
)
from isogloss.alignment.seeds import IDENTICAL, Seeds, identical_words
from isogloss.devices import to_device, to_host
from isogloss.progress import Bar
from isogloss.vectors.keyed import KeyedVectors
from isogloss.vectors.search import unit

STEPS = 8  # the most that a fit takes
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.2, 750
_FEW_HELD_OUT = 100
_DOUBT_OF_IDENTICAL = 0.25
_JUDGE_REFERENCE = 3000
_FEW_PAIRS = 2000
_MOST_PAIRS = 50_000  # more teach a linear map nothing
_MOST_ANCHORS = 20_000
_POOLS = (4000, 8000, 15_000)  # the frequent words among which self-learning looks for pairs
_MOST_ROUNDS = 30
# Rounded from a conditional logit on held-out words of English-German, -French and -Spanish training dictionaries.
_SPELLING, _FREQUENCY = 0.3, 0.27
_KINDRED_SPELLING = 0.1  # words in different scripts score 0, and unrelated words in one script about 0.13

Learner = Callable[[Array, Array], Maps]


class Fit:
    """The best maps so far, and the record of how they were found. It starts with Procrustes."""

    def __init__(
        self, source: KeyedVectors, target: KeyedVectors, seeds: Seeds, seed: int, bar: Bar, device: str
    ) -> None:
        self._device = device
        self._source, self._target, self._seed, self._bar = source, target, seed, bar
        self._pools = [frequent_rows(side, _POOLS[-1]) for side in (source, target)]
        self._identical = seeds.kind == IDENTICAL
        # Between two languages, many identical words are false friends, or foreign to one of the two.
        self._trusted = not self._identical or np.isin(self._pools[0][:_FEW_PAIRS], seeds.pairs[:, 0]).mean() > 2 / 3
        rng = np.random.default_rng(seed)
        words = np.unique(seeds.pairs[:, 0])
        count = min(round(_HELD_OUT_SHARE * len(words)), _MOST_HELD_OUT)
        self.held_out = np.sort(rng.permutation(words if self._trusted else self._native_to_both(seeds.pairs))[:count])
        is_held = np.isin(seeds.pairs[:, 0], self.held_out)
        self._answers = seeds.pairs[is_held]
        self._given = self._pairs = rng.permutation(seeds.pairs[~is_held])[:_MOST_PAIRS]
        self.steps: list[Step] = []
        self._reciprocal_ranks = np.zeros(count)
        self.anchors, self.reranking = seeds.pairs[:0], Reranking()
        self._try("Procrustes", procrustes, self._given)

    @property
    def best(self) -> Step:
        return next(step for step in reversed(self.steps) if step.kept)

    def refine(self) -> None:
        self._try("whitening", whitened, self._given)
        if not self._identical and len(self._given) < _FEW_PAIRS:
            identical = identical_words(self._source, self._target).pairs
            identical = identical[~np.isin(identical[:, 0], self.held_out)]
            if len(identical):
                self._try("identical words", whitened, _union(self._given, identical))
        self._try("self-learning", whitened, self._self_learned())
        start = Maps(*(to_device(matrix, self._device) for matrix in self._maps))
        self._try("contrast", partial(contrasted, start=start, seed=self._seed), self._pairs)

    def tune_retrieval(self) -> None:
        own, other, scores, rows = self._found
        words = own.at(self.held_out)
        anchors = self._pairs[np.argsort(own.ranks[self._pairs[:, 0]], kind="stable")[:_MOST_ANCHORS]]
        corrected = self._shortlist(own, other, Correction(own, other, anchors).apply(words, self._device))
        if self._judge("local correction", corrected[1]):
            self.anchors, (scores, rows) = anchors, corrected

        def improves(name: str, reranking: Reranking) -> bool:
            return self._judge(name, reranking.apply(words, own, other, scores, rows)[1])

        if improves("re-ranking by frequency", Reranking(frequency=_FREQUENCY)):
            self.reranking = Reranking(frequency=_FREQUENCY)
        with_spelling = self.reranking._replace(spelling=_SPELLING)
        if not self._identical:
            wanted = improves("re-ranking by spelling", with_spelling)
        else:  # identical words would flatter spelling, so ask whether the other pairs found are at all alike
            likeness = spelling_likeness(own.keys(self._pairs[:, 0]), other.keys(self._pairs[:, 1]))
            wanted = bool((likeness < 1).any() and np.median(likeness[likeness < 1]) > _KINDRED_SPELLING)
        if wanted:
            self.reranking = with_spelling

    def finish(self) -> Maps:
        """The last step that was kept, once more with the held-out pairs as well."""
        if self._learner is not procrustes and not self._trusted:
            return self._maps
        return self._learn(self._learner, _union(self._pairs, self._answers))

    def _native_to_both(self, identical: np.ndarray) -> np.ndarray:
        """The source rows of the half that are most nearly as frequent on one side as on the other."""
        source, target = frequency_ranks(self._source)[identical[:, 0]], frequency_ranks(self._target)[identical[:, 1]]
        return identical[np.argsort(np.abs(rarity(target, source)), kind="stable")[: len(identical) // 2], 0]

    def _self_learned(self) -> np.ndarray:
        """Add the mutual neighbours to the pairs and fit again. Weak seeds start small, where a round is cheap."""
        maps, found = self._maps, 0
        sure = self._given if self._trusted else self._given[:0]
        weak = not self._trusted or len(self._given) < _FEW_PAIRS
        sizes = [_POOLS[0]] * _MOST_ROUNDS + [_POOLS[1]] if weak else []
        while sizes:
            pairs = self._mutual(maps, sizes.pop(0))
            maps = self._learn(whitened, _union(sure, pairs))
            if len(pairs) < 1.03 * found:
                sizes = [size for size in sizes if size > _POOLS[0]]
            found = len(pairs)
        return _union(sure, self._mutual(maps, _POOLS[-1]))

    def _mutual(self, maps: Maps, size: int) -> np.ndarray:
        source_rows, target_rows = (pool[:size] for pool in self._pools)
        places = mutual_neighbours(
            unit(self._source.vectors_at(source_rows) @ maps.source),
            unit(self._target.vectors_at(target_rows) @ maps.target),
            self._device,
        )
        return np.column_stack([source_rows[places[:, 0]], target_rows[places[:, 1]]])

    def _learn(self, learner: Learner, pairs: np.ndarray) -> Maps:
        sides = unit(self._source.vectors_at(pairs[:, 0])), unit(self._target.vectors_at(pairs[:, 1]))
        return Maps(*map(to_host, learner(*(to_device(rows, self._device) for rows in sides))))

    def _try(self, name: str, learner: Learner, pairs: np.ndarray) -> None:
        maps = self._learn(learner, pairs)
        own = Side(self._source, maps.source, *np.empty((2, 0)))
        other = Side.of(self._target, maps.target, device=self._device)
        scores, rows = self._shortlist(own, other, own.directions(self.held_out))
        if self._judge(name, rows):
            self._maps, self._learner, self._pairs, self._found = maps, learner, pairs, (own, other, scores, rows)

    def _shortlist(self, own: Side, other: Side, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Candidates by CSLS. Hubness is measured only for the nearest by cosine, at a small part of the full cost."""
        scores, rows = other.search(directions, SHORTLIST, self._device)
        distinct, places = np.unique(rows, return_inverse=True)
        reference = own.directions(self._pools[0][:_JUDGE_REFERENCE])
        scores -= hubness(other.directions(distinct), reference, self._device)[places]
        order = np.argsort(-scores, axis=1, kind="stable")
        return np.take_along_axis(scores, order, 1), np.take_along_axis(rows, order, 1)

    def _judge(self, name: str, rows: np.ndarray) -> bool:
        places = places_of_answers(self.held_out, rows, self._answers)
        kept = not self.steps or self._is_better(1 / places)
        self.steps.append(Step(name, precision_at(places, 1), float(np.mean(1 / places)), kept))
        if kept:
            self._reciprocal_ranks = 1 / places
        self._bar.note(f"{self.best.precision:.0%} right after {name}")
        self._bar.advance()
        return kept

    def _is_better(self, reciprocal_ranks: np.ndarray) -> bool:
        """Where the held-out words are a poor judge, a step that usually helps has the benefit of the doubt."""
        gains = reciprocal_ranks - self._reciprocal_ranks
        doubt = 2 * gains.std() / len(gains) ** 0.5 if len(gains) < _FEW_HELD_OUT else 0.0
        if not self._trusted:  # a better map rightly takes some identical words away from their doubles
            doubt = max(doubt, _DOUBT_OF_IDENTICAL * self._reciprocal_ranks.mean())
        return bool(gains.mean() > -doubt)


def card_bytes(source: KeyedVectors, target: KeyedVectors) -> int:
    """About the most that a fit holds on a GPU besides its searches: a few copies of the pairs, and of the maps."""
    width = source.vector_size + target.vector_size
    return 16 * width * (min(max(len(source), len(target)), _MOST_PAIRS + _POOLS[-1]) + 2 * width)


def _union(pairs: np.ndarray, more: np.ndarray) -> np.ndarray:
    return np.unique(np.concatenate([pairs, more]), axis=0)
