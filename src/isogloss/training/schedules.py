"""How the processor's threads share out the shards: freely, or in rounds that give the same bytes on any number."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numba
import numpy as np

from isogloss.devices import usable_cores
from isogloss.training.job import Job, Shards
from isogloss.training.kernels.copies import IN_PLACE, NOT_HELD, Copies, Model, Places, merge_round, weigh_round
from isogloss.training.kernels.damping import settled, stiffness
from isogloss.training.kernels.plan import Plan
from isogloss.training.kernels.rows import LIST_SLACK
from isogloss.training.kernels.shards import Worker, train_shards
from isogloss.training.kernels.simd import LANES
from isogloss.training.kernels.sweep import LARGEST_BATCH, Objective, Workbench
from isogloss.training.kernels.tile import OUTPUTS
from isogloss.training.threads import Team
from isogloss.training.weights import aligned_rows

_LARGEST_SHARD, _SMALLEST_SHARD = 2048, 256  # tokens
_BORROW_FROM = 4  # uses of a row by other threads during one shard
_BUSY_USES = 16  # after which a copy is handed back
_LIFETIME = 128  # shards after which every copy is
_LANES = 8  # shards in a round


class Tally(NamedTuple):
    loss: float
    predictions: int

    @classmethod
    def total(cls, tallies: Sequence[tuple[float, int]]) -> "Tally":
        return cls(sum(loss for loss, _ in tallies), sum(predictions for _, predictions in tallies))


class Schedule(Protocol):
    """What the training loop needs from a device or a cluster."""

    shard_size: int  # tokens
    shards_per_step: int

    def step(self, shards: Shards) -> Tally:
        """Train on these shards."""

    def publish(self) -> None:
        """Bring the job's weights up to date, for a callback, a checkpoint or the end."""

    def adopt(self) -> None:
        """Go on from the job's weights, which a checkpoint or a callback may have changed. Called before any step."""

    def close(self) -> None: ...


def _compiled_once(function: Any) -> Callable[..., Any]:
    """A kernel that skips Numba's look at its arguments' types after the first call, which would outlast a shard."""
    entry: list[Callable[..., Any]] = []

    def call(*arguments: Any) -> Any:
        if not entry:
            entry.append(function.compile(tuple(map(numba.typeof, arguments))))
        return entry[0](*arguments)

    return call


def _shard_size(job: Job) -> int:
    return min(max(len(job.corpus.tokens) // 128, _SMALLEST_SHARD), _LARGEST_SHARD)


def _at_once(job: Job, most: int, turns: int) -> int:
    """How many shards can go at once, if an epoch is to take at least that many turns."""
    return max(1, min(most, len(job.corpus.tokens) // _shard_size(job) // turns))


class _OnProcessor:
    def __init__(self, job: Job, threads: int, in_flight: int) -> None:
        """`in_flight` shards are trained unaware of each other."""
        self.job, settings, weights = job, job.settings, job.weights
        self.shard_size, self.team = _shard_size(job), Team(threads)
        self.objective = Objective(settings.sg, settings.cbow_mean, weights.matrix.shape[1])
        self.uses_per_shard = job.row_uses * self.shard_size / len(job.corpus.tokens)
        input_stiffness, output_stiffness = stiffness(settings.sg, job.mean_context)
        self.model = Model(
            weights.matrix.ctypes.data,
            self.objective.stride,
            weights.first["outputs"],
            *job.subword_parts,
            input_stiffness,
            output_stiffness,
            rivals=self._usual_crowds(input_stiffness) * np.float32(in_flight - 1),
            settled=np.zeros(weights.first["spare"] + 1),
        )
        self.train = _compiled_once(train_shards)
        self._rows: list[np.ndarray] = []  # kernels know these by address only

    def _usual_crowds(self, input_stiffness: float) -> np.ndarray:
        """For each n-gram of each word, how far a shard's other words settle it on average, per unit of rate."""
        starts, parts = self.job.subword_parts
        if not len(parts):
            return np.empty(0, np.float32)
        rate = max(self.job.settings.alpha, 1e-6)
        words = settled(self.uses_per_shard[: len(starts) - 1] * input_stiffness * rate) / rate
        own = np.repeat(words, np.diff(starts))
        return (np.bincount(parts, own)[parts] - own).astype(np.float32)

    def shards_in(self, seconds: float) -> int:
        """Very roughly what a thread does in that time; the same on every machine."""
        job = self.job
        rows = self.uses_per_shard.sum() * (job.mean_context / 3 + 1 if job.settings.sg else 1)
        return max(1, min(int(seconds * 5e9 / (rows * (self.objective.stride + 64))), 1024))

    def new_worker(self, borrowed: np.ndarray, lifetime: int) -> Worker:
        """Scratch space for training with copies of the `borrowed` rows, none of them kept over `lifetime` shards."""
        sampler, stride = self.job.sampler, self.objective.stride
        reach = min(sampler.window, len(sampler.tokens))
        words = self.shard_size + 2 * reach + LIST_SLACK
        width = -(-(int(np.diff(sampler.path_starts).max(initial=0)) + 1 + sampler.negative) // OUTPUTS) * OUTPUTS
        pool = (self.shard_size + 32) * sampler.negative  # fetching looks past the end
        slots = min(int(borrowed.sum()), lifetime * (words + self.shard_size * width)) + 1
        parts = int(np.diff(self.model.part_starts).max(initial=0)) + 1
        hidden, copies = aligned_rows(2 * LARGEST_BATCH, stride), aligned_rows(2 * slots, stride)
        self._rows += hidden, copies

        def zeros(size: int, dtype: type = np.int64) -> np.ndarray:
            return np.zeros(size + 16, dtype)[:size]  # the slack keeps other threads off the last cache line

        outputs = self.shard_size * width + LANES
        return Worker(
            Plan(
                inputs=zeros(words),
                lows=zeros(words),
                highs=zeros(words),
                starts=zeros(words),
                outputs=zeros(outputs),
                signs=zeros(outputs, np.float32),
                targets=zeros(outputs),
                pool=zeros(pool),
            ),
            Workbench(
                context=zeros(2 * reach + LIST_SLACK),
                begins=zeros(LARGEST_BATCH),
                factors=zeros(3 * LARGEST_BATCH, np.float32).reshape(-1, 3),
                hidden=hidden.ctypes.data + 4 * stride * np.arange(len(hidden)).reshape(-1, 2),
                tile_inputs=zeros(LARGEST_BATCH * width // OUTPUTS),
                steps=zeros(LARGEST_BATCH * width + LANES, np.float32),
                losses=zeros(LANES, np.float32),
            ),
            Copies(
                address=copies.ctypes.data,
                slots=np.where(np.append(borrowed, True), NOT_HELD, IN_PLACE).astype(np.int32),
                owners=zeros(slots, np.int32),
                uses=zeros(slots + 1, np.int32),
                others=zeros(slots, np.float64),
                order=np.arange(slots, dtype=np.int32),
                held=zeros(1),
                crowds=zeros(len(self.job.weights.matrix) if len(self.model.parts) else 0, np.float32),
            ),
            Places(zeros(2), zeros(parts), zeros(parts, np.float32)),
        )

    def publish(self) -> None:
        pass

    def adopt(self) -> None:
        pass

    def close(self) -> None:
        self.team.shutdown()


class FreeRunning(_OnProcessor):
    """Threads take shards as they come and train rows in place, but for those that they would fight over."""

    def __init__(self, job: Job, workers: int) -> None:
        # A thread without a core gains nothing, and its copies go stale while it waits.
        threads = _at_once(job, min(workers, usable_cores()), turns=4)
        super().__init__(job, threads, in_flight=threads)
        borrowed = self.uses_per_shard * min(self.team.size - 1, 8) >= _BORROW_FROM
        if job.settings.bucket:
            borrowed[: len(job.keep)] = True
        self.workers = [self.new_worker(borrowed, _LIFETIME) for _ in range(self.team.size)]
        self.shards_per_step = self.shards_in(0.2) * self.team.size

    def step(self, shards: Shards) -> Tally:
        shared, tickets = (self.job.sampler, self.objective, self.model), np.zeros(1, np.int64)
        tallies = self.team.each(
            lambda member: self.train(*shared, self.workers[member], *shards, tickets, _BUSY_USES, _LIFETIME)
        )
        return Tally.total(tallies)


class InRounds(_OnProcessor):
    """A round's shards each train their own copies, and the changes are merged in a fixed order."""

    def __init__(self, job: Job, workers: int) -> None:
        self.width = _at_once(job, _LANES, turns=8)
        super().__init__(job, min(workers, self.width), in_flight=self.width)
        self.lanes = [self.new_worker(np.ones(len(job.row_uses), bool), 1) for _ in range(_LANES)]
        self.shards_per_step = -(-self.shards_in(0.2) // self.width) * self.width
        self.weigh, self.merge = _compiled_once(weigh_round), _compiled_once(merge_round)

    def step(self, shards: Shards) -> Tally:
        rounds = [self._round(shards.part(at, at + self.width)) for at in range(0, len(shards.spans), self.width)]
        return Tally.total([tally for tallies in rounds for tally in tallies])

    def _round(self, shards: Shards) -> list[tuple[float, int]]:
        shared, tallies = (self.job.sampler, self.objective, self.model), [(0.0, 0)] * _LANES

        def train(member: int) -> None:
            for lane in range(member, _LANES, self.team.size):
                tickets = np.zeros(1, np.int64)
                tallies[lane] = self.train(*shared, self.lanes[lane], *shards.part(lane, lane + 1), tickets, 0, 0)

        self.team.each(train)
        copies = tuple(lane.copies for lane in self.lanes)
        self.weigh(self.model, copies, shards.rates[0])
        self.team.each(
            lambda member: self.merge(
                self.model, copies, self.lanes[member].places, shards.rates[0], member, self.team.size
            )
        )
        return tallies
