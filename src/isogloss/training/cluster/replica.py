"""What a worker holds: its parts of the corpus and a copy of the model. Nothing here knows of Dask."""

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from isogloss.text.splitter import Splitter
from isogloss.training.cluster.exchange import Changes, apply, take_changes
from isogloss.training.cluster.parts import Share, read_shares
from isogloss.training.corpus import Corpus
from isogloss.training.encoding import encode_pieces
from isogloss.training.job import Job, Shards
from isogloss.training.kernels.chunks import tally
from isogloss.training.kernels.damping import stiffness
from isogloss.training.phrasing import join_phrases
from isogloss.training.schedules import FreeRunning, Tally
from isogloss.training.settings import Settings
from isogloss.training.weights import Weights
from isogloss.vectors.keyed import KeyedVectors
from isogloss.vectors.subwords import Subwords

# Rounds are long, and an overshoot is costly, so rows count as settled this many times sooner than between threads.
_CAUTION = 2


class Recipe(NamedTuple):
    """All that a worker needs of a job, but the weights."""

    settings: Settings
    keys: list[Any]
    counts: np.ndarray
    keep: np.ndarray

    @classmethod
    def of(cls, job: Job) -> "Recipe":
        return cls(job.settings, job.vocabulary.index_to_key, job.counts, job.keep)


class Round(NamedTuple):
    """Each part's shards are dealt into `slices` heaps, afresh each epoch. A round trains some of the heaps."""

    heaps: np.ndarray
    rates: np.ndarray
    slices: int
    seed: int


class Replica:
    """`attempt` rises whenever a worker is lost. Tasks of an earlier attempt may still arrive, and must do nothing."""

    def __init__(self, threads: int) -> None:
        self.threads, self.corpora = threads, dict[int, Corpus]()
        self.version, self.attempt, self.tally = -1, 0, Tally(0.0, 0)
        self.lock = threading.Lock()  # it also keeps Dask from pickling this to another worker or to disk
        self._schedules: dict[int, FreeRunning] = {}

    def read(self, part: int, shares: list[Share], splitter: Splitter) -> tuple[int, int]:
        """Encode a part, and return its length and checksum."""
        if part not in self.corpora:
            corpus = encode_pieces(read_shares(shares, splitter.kind != "custom"), splitter, self.threads)
            for layer in splitter.phrases:
                corpus = join_phrases(corpus, layer)
            self.corpora[part] = corpus
        return self.corpora[part].length, self.corpora[part].checksum

    def census(self, part: int) -> tuple[list[Any], np.ndarray, int]:
        corpus = self.corpora[part]
        return corpus.keys, corpus.counts, corpus.sentences

    def fence(self, attempt: int) -> tuple[int, Tally]:
        """Shut out earlier attempts, and say which round this replica has reached, with that round's tally."""
        self.attempt = attempt
        return self.version, self.tally

    def start(self, attempt: int, version: int, recipe: Recipe, matrix: np.ndarray) -> None:
        if attempt != self.attempt:
            return
        self.stop()
        settings, self._recipe = recipe.settings, recipe
        self._weights = Weights(len(recipe.keys), settings)
        self._weights.matrix[:] = matrix
        self._base = self._weights.matrix.copy()
        table = self._weights.sections.get("ngrams")
        subwords = None if table is None else Subwords(table, settings.min_n, settings.max_n, settings.bucket)
        inputs = self._weights.sections["inputs"]
        self._vocabulary = KeyedVectors.from_arrays(recipe.keys, inputs, counts=recipe.counts, subwords=subwords)
        self.version = version

    def stop(self) -> None:
        """Drop the model, and keep the corpus."""
        for schedule in self._schedules.values():
            schedule.close()
        self._schedules, self.version = {}, -1
        for name in "_weights", "_base", "_vocabulary":
            vars(self).pop(name, None)

    def snapshot(self) -> np.ndarray:
        return self._base.copy()

    def train(self, parts: Sequence[int], work: Round, mergers: int) -> list[Any]:
        """A round's changes, dealt by row to the mergers, and then its tally. The model is left as it was."""
        tallies, pulls = [], np.zeros(len(self._base))
        rate_of_heap = np.full(work.slices, np.nan)
        rate_of_heap[work.heaps] = work.rates
        for part in parts:
            schedule = self._schedule(part)
            shards = schedule.job.shuffled([work.seed, part], schedule.shard_size)
            rates = np.resize(rate_of_heap, len(shards.spans))
            chosen = np.flatnonzero(~np.isnan(rates))
            shards = Shards(shards.spans[chosen], rates[chosen], shards.phases[chosen], shards.seed)
            if len(chosen) and schedule.job.kept_counts.any():
                tallies.append(schedule.step(shards))
                pulls += _pulls(schedule.job, shards)
        rows, size = np.flatnonzero(pulls), self._weights.vector_size
        changes = [
            take_changes(self._weights.matrix, self._base, rows[rows % mergers == merger], pulls, size)
            for merger in range(mergers)
        ]
        return [*changes, Tally.total(tallies)]

    def commit(self, attempt: int, tallies: Sequence[Tally], merged: Sequence[Changes]) -> Tally:
        if attempt == self.attempt:
            for changes in merged:
                apply([self._base, self._weights.matrix], changes)
            self.version, self.tally = self.version + 1, Tally.total(tallies)
        return self.tally

    def _schedule(self, part: int) -> FreeRunning:
        if part not in self._schedules:
            recipe = self._recipe
            job = Job(recipe.settings, self.corpora[part], self._vocabulary, recipe.keep, self._weights, 0)
            self._schedules[part] = FreeRunning(job, self.threads)
        return self._schedules[part]


def _pulls(job: Job, shards: Shards) -> np.ndarray:
    """How hard these shards pulled on each row, by their own words; above 0 for any row that they may have touched."""
    counts = np.zeros(len(job.corpus.keys), np.int64)
    for start, end in shards.spans.tolist():
        tally(job.corpus.tokens[start:end], counts, 0)
    kept = job.kept(counts)
    input_stiffness, output_stiffness = stiffness(job.settings.sg, job.mean_context)
    # A window reaches into the next shard, so any word may have been an input.
    uses = job.uses(kept) + 1e-9
    uses[: len(kept)] *= input_stiffness
    uses[len(kept) :] *= output_stiffness
    starts, parts = job.subword_parts
    pulls = np.zeros(len(job.weights.matrix))
    if len(parts):
        pulls += np.bincount(parts, np.repeat(uses[: len(kept)], np.diff(starts)), len(pulls))
    pulls[: len(uses)] = uses
    return pulls * max(shards.rates.mean(), 1e-9) * _CAUTION
