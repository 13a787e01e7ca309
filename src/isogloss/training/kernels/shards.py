"""What a training thread runs."""

from typing import NamedTuple

import numpy as np

from isogloss.training.kernels import kernel
from isogloss.training.kernels.copies import Copies, Model, Places, borrow, count_crowds, hand_back, start_round
from isogloss.training.kernels.plan import Plan, Sampler, choose_outputs, choose_windows
from isogloss.training.kernels.randomness import random_bits
from isogloss.training.kernels.sweep import Objective, Workbench, sweep
from isogloss.training.kernels.tile import take_ticket


class Worker(NamedTuple):
    plan: Plan
    bench: Workbench
    copies: Copies
    places: Places


@kernel
def train_shards(
    sampler: Sampler,
    objective: Objective,
    model: Model,
    worker: Worker,
    spans: np.ndarray,
    rates: np.ndarray,
    phases: np.ndarray,
    seed: int,
    tickets: np.ndarray,
    busy_uses: int,
    lifetime: int,
) -> tuple[float, int]:
    """Train shards until none is left, and return the loss and the predictions made. Threads share `tickets`.

    A copy is handed back once it has had `busy_uses`, and all are after `lifetime` shards and at the end.
    With a lifetime of 0 they are left for the caller to merge.
    """
    plan, bench, copies, places = worker
    loss, predictions, done = 0.0, 0, 0
    start_round(model, copies)
    shard = take_ticket(tickets)
    while shard < len(spans):
        start, rate = spans[shard, 0], rates[shard]
        first, last, kept = choose_windows(sampler, plan, start, spans[shard, 1], seed)
        outputs = choose_outputs(sampler, plan, first, last, phases[shard], np.int64(random_bits(seed ^ 1, start)))
        borrow(model, copies, places, plan.inputs, kept)
        borrow(model, copies, places, plan.outputs, outputs)
        predictions += sweep(objective, plan, bench, first, last, kept, rate)
        for lane in range(len(bench.losses)):
            loss += bench.losses[lane]
            bench.losses[lane] = 0
        shard, done = take_ticket(tickets), done + 1
        if lifetime:
            hand_back(model, copies, places, 0 if shard >= len(spans) or done % lifetime == 0 else busy_uses, rate)
        else:
            count_crowds(model, copies, np.int64(0), rate, np.bool_(False))
    return loss, predictions
