"""A step on a cluster is a round: every worker trains its replica, and all take the same merged changes."""

import math
from contextlib import suppress
from operator import getitem

import numpy as np

from isogloss.errors import ClusterError
from isogloss.training.cluster.corpus import RemoteCorpus
from isogloss.training.cluster.exchange import merge
from isogloss.training.cluster.replica import Recipe, Replica, Round
from isogloss.training.job import Job, Shards
from isogloss.training.schedules import Tally

_SLICES = 4096  # of an epoch
_MOST_MERGERS = 8  # Dask runs a task for each pair of a worker and a merger


def _rounds_needed(parts: int) -> float:
    """For one machine's quality, however long the corpus. Two need few, since damping at most halves a change."""
    return 35 if parts == 2 else 80 * math.sqrt(parts - 1)


class Rounds:
    """How long rounds are, and what each trains."""

    def __init__(self, job: Job, parts: int) -> None:
        self.shard_size = max(-(-job.corpus.length // _SLICES), 256 * parts)
        self._slices = -(-job.corpus.length // self.shard_size)
        self.outputs = range(job.weights.first["outputs"], job.weights.first["spare"])
        rounds_per_epoch = max(1, math.ceil(_rounds_needed(parts) / job.settings.epochs))
        self.shards_per_step = -(-self._slices // rounds_per_epoch)

    def round_of(self, shards: Shards) -> Round:
        return Round(shards.spans[:, 0] // self.shard_size, shards.rates, self._slices, shards.seed)


class OnCluster(Rounds):
    """A round counts once any replica has taken its changes; until then, a lost worker means doing it again."""

    def __init__(self, job: Job) -> None:
        assert isinstance(job.corpus, RemoteCorpus)
        super().__init__(job, job.corpus.parts)
        self._job, self._crew = job, job.corpus.crew
        self._recipe = Recipe.of(job)
        self._version = self._published = 0  # of the replicas, and of the job's own weights
        self._levelled: int | None = None  # the crew's attempt in which the replicas were last made equal

    def adopt(self) -> None:
        self._published, self._levelled = self._version, None

    def step(self, shards: Shards) -> Tally:
        tally = self._crew.persist(lambda: self._level() or self._train(self.round_of(shards)))
        self._version += 1
        return tally

    def publish(self) -> None:
        def fetch() -> np.ndarray:
            self._level()
            return self._crew.gather([self._crew.ask(next(iter(self._crew.replicas)), Replica.snapshot)])[0]

        if self._published != self._version:
            self._job.weights.matrix[:] = self._crew.persist(fetch)
            self._published = self._version

    def close(self) -> None:
        with suppress(Exception):  # it only frees memory, and must not hide why a run failed
            self._crew.gather([self._crew.ask(worker, Replica.stop) for worker in self._crew.replicas])

    def _level(self) -> Tally | None:
        """Bring every replica to the newest version. Returns the tally if that is of the round under way."""
        crew = self._crew
        if self._levelled == crew.attempt:
            return None
        answers = crew.gather([crew.ask(worker, Replica.fence, crew.attempt) for worker in crew.replicas])
        reached = dict(zip(crew.replicas, answers, strict=True))
        if self._levelled is None:
            reached = dict.fromkeys(reached, (-1, None))
        donor = max(reached, key=lambda worker: reached[worker][0])
        version, tally = reached[donor]
        if version >= self._version:
            weights = crew.ask(donor, Replica.snapshot)
        elif self._published == self._version:
            version, weights = self._version, crew.client.scatter(self._job.weights.matrix, [donor], hash=False)
        else:
            self._published = self._version
            raise ClusterError("every worker that held the model was lost; a checkpoint= would let the run resume")
        recipe = crew.client.scatter([self._recipe], [donor], hash=False)[0]
        behind = [worker for worker in reached if reached[worker][0] != version]
        crew.gather([crew.ask(worker, Replica.start, crew.attempt, version, recipe, weights) for worker in behind])
        self._levelled = crew.attempt
        return tally if version > self._version else None

    def _train(self, work: Round) -> Tally:
        crew = self._crew
        workers = list(crew.replicas)
        mergers = workers[:_MOST_MERGERS]
        pieces = []
        for worker in workers:
            trained = crew.ask(worker, Replica.train, crew.parts_at(worker), work, len(mergers))
            pieces.append([crew.submit(worker, getitem, trained, piece) for piece in range(len(mergers) + 1)])
        *changes, tallies = map(list, zip(*pieces, strict=True))
        merged = [
            crew.submit(merger, merge, self.outputs, *shares) for merger, shares in zip(mergers, changes, strict=True)
        ]
        return crew.gather([crew.ask(worker, Replica.commit, crew.attempt, tallies, merged) for worker in workers])[0]
