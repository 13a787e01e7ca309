"""The schedule that trains on a GPU."""

from contextlib import AbstractContextManager

import numpy as np
import torch
import triton

from isogloss.devices import card_memory, to_card
from isogloss.training.gpu.kernel import INPUTS, OUTPUTS, sweep
from isogloss.training.gpu.planning import Plan, Planner, shard_margin
from isogloss.training.job import Job, Shards
from isogloss.training.kernels.damping import stiffness
from isogloss.training.schedules import Tally

_LARGEST_SHARD, _SMALLEST_SHARD = 4096, 256  # tokens
_STEP = 1 << 22  # tokens
_PLAN_BYTES = 96  # for each token of a step, at the most
_LARGEST_TILE = 22  # words, which with a window of 5 on each side fill the kernel's inputs
_NEGATIVE_LOAD = 2.7  # the draws that one shared negative may stand for
_PROGRAMS_PER_MULTIPROCESSOR = 2  # whose registers always fit, so that no program waits for another to end
_MOST_PROGRAMS = 264
_FEWEST_TURNS = 1000  # of a program in an epoch: a small corpus that is all in flight at once learns nothing
# Updates in flight are single steps from stale rows, which overshoot sooner than a thread's copies do. With these
# factors on the stiffness of inputs and outputs, small vocabularies stay stable at twice the delay that we expect.
_CAUTION = (4, 4)
_RESIDENT_SHARE = 0.5  # of the memory that is left, up to which the corpus stays on the card


def tile_shape(negative: int) -> tuple[int, int]:
    """The words in a tile and the negatives that they share. The more negatives a word asks for, the fewer share."""
    tile = max(1, min(int(OUTPUTS.value * _NEGATIVE_LOAD / (negative + _NEGATIVE_LOAD)), _LARGEST_TILE))
    return tile, OUTPUTS.value - tile


def kernel_constants(stride: int, vector_size: int, *, subwords: bool, skipgram: bool, mean: bool) -> dict[str, int]:
    """What the kernel is compiled for."""
    width = -(-vector_size // 4) * 4  # whole 16-byte accesses; the padding is zero and stays so
    block = min(max(triton.next_power_of_2(width), 16), 128)
    return dict(STRIDE=stride, WIDTH=width, BLOCK=block, SUBWORDS=subwords, SKIPGRAM=skipgram, MEAN=mean)  # noqa: C408


class OnCard:
    """Many programs train one copy of the weights at once. A row that many of them use is damped."""

    def __init__(self, job: Job) -> None:
        self.job, length = job, len(job.corpus.tokens)
        self.tile, self.shared = tile_shape(job.settings.negative)
        self.shard_size = min(max(length // 128, _SMALLEST_SHARD), _LARGEST_SHARD)
        margin = shard_margin(job)
        shards, width = -(-length // self.shard_size), min(self.shard_size + 2 * margin, length)
        self.shards_per_step = -(-shards // -(-shards // max(_STEP // width, 1)))
        multiprocessors = torch.cuda.get_device_properties(torch.cuda.current_device()).multi_processor_count
        most = min(_PROGRAMS_PER_MULTIPROCESSOR * multiprocessors, _MOST_PROGRAMS)
        self.programs = max(1, min(int(job.kept_counts.sum() / (self.tile * _FEWEST_TURNS)), most))

        self._context = float(job.mean_context)
        self._stiffness = np.multiply(stiffness(job.settings.sg, self._context), _CAUTION).tolist()
        self._is_ahead = False  # of the job's weights
        part_starts, parts = job.subword_parts
        tables = 16 * len(job.weights.matrix) + 8 * len(job.corpus.keys) + 48 * len(job.keep) + 20 * len(parts)
        self._bytes = job.weights.matrix.nbytes + tables + _PLAN_BYTES * self.shards_per_step * width
        with self._memory():
            resident = job.corpus.tokens.nbytes <= _RESIDENT_SHARE * (torch.cuda.mem_get_info()[0] - self._bytes)
            self.planner = Planner(job, self.shard_size, margin, self.tile, self.shared, resident)
            self._part_starts, self._parts = to_card(part_starts.astype(np.int64)), to_card(parts.astype(np.int32))
            self._noise = to_card(job.noise.astype(np.float32))
            self._matrix = self._noise.new_empty(job.weights.matrix.shape)

    def step(self, shards: Shards) -> Tally:
        with self._memory():
            plan = self.planner.plan(shards)
            if not len(plan.text):
                return Tally(0.0, 0)
            self._is_ahead = True
            sizes = plan.highs - plan.lows - 1
            predictions = sizes.sum() if self.job.settings.sg else sizes.count_nonzero()
            losses = self._sweep(plan, float(shards.rates[0]), float(shards.rates[-1]))
            return Tally(float(losses.sum()), int(predictions))

    def _sweep(self, plan: Plan, first_rate: float, last_rate: float) -> torch.Tensor:
        settings, programs = self.job.settings, min(self.programs, len(plan.negatives))
        losses = self._noise.new_empty(programs)
        constants = kernel_constants(
            self._matrix.shape[1],
            settings.vector_size,
            subwords=bool(len(self._parts)),
            skipgram=settings.sg,
            mean=settings.cbow_mean,
        )
        sweep[(programs,)](
            *(self._matrix, self._part_starts, self._parts, self._crowds(plan, programs), *plan, losses),
            *(len(plan.text), self.job.weights.first["outputs"], self.tile, self.shared),
            settings.negative / self.shared,
            self._stiffness[0] / self._context,
            self._stiffness[1] / (self._context if settings.sg else 1),
            *(first_rate, last_rate),
            **constants,
        )
        return losses

    def _crowds(self, plan: Plan, programs: int) -> torch.Tensor:
        """How hard the tiles in flight pull each row, going by the words of this step, not by the corpus's average."""
        settings, words, in_flight = self.job.settings, len(self._noise), float(programs * self.tile)
        if settings.sg:  # a wide window takes several updates, one after the other
            in_flight /= max(1, (self.tile + self._context) / INPUTS.value)
        uses = torch.bincount(plan.text, minlength=words).float() * (in_flight / len(plan.text))
        crowds = self._noise.new_zeros(len(self._matrix))
        crowds[:words] = uses * self._stiffness[0]
        outputs = uses + self._noise * (in_flight * settings.negative)
        crowds[self.job.weights.first["outputs"] :][:words] = outputs * self._stiffness[1]
        if len(self._parts):
            pulls = crowds[:words].repeat_interleave(self._part_starts.diff(), output_size=len(self._parts))
            crowds.index_add_(0, self._parts, pulls)
        return crowds

    def publish(self) -> None:
        if self._is_ahead:
            torch.from_numpy(self.job.weights.matrix).copy_(self._matrix)
            self._is_ahead = False

    def adopt(self) -> None:
        self._matrix.copy_(torch.from_numpy(self.job.weights.matrix))
        self._is_ahead = False

    def close(self) -> None:
        """Free the card at once, even if a traceback keeps this object alive."""
        del self._matrix, self._parts, self._part_starts, self._noise, self.planner
        torch.cuda.empty_cache()

    def _memory(self) -> AbstractContextManager[None]:
        smaller = "vector_size or bucket" if self.job.settings.bucket else "vector_size"
        return card_memory("training", self._bytes, f"lower {smaller}, raise min_count")
