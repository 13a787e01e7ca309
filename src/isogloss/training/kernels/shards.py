"""What a training thread runs."""

from typing import NamedTuple

import numpy as np

from isogloss.training.kernels import kernel
from isogloss.training.kernels.copies import Copies, Model, Places, borrow, count_crowds, hand_back, start_round
from isogloss.training.kernels.intrinsics import take_ticket
from isogloss.training.kernels.plan import (
    Plan,
    Sampler,
    choose_windows,
    deal_outputs,
    fill_pool,
    list_targets,
    samples_for,
)
from isogloss.training.kernels.sweep import Objective, Workbench, cbow, skipgram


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
        borrow(model, copies, places, plan.targets, list_targets(sampler, plan, first, last), np.int64(1))
        samples = samples_for(sampler, last - first)
        fill_pool(sampler, plan.pool, samples, phases[shard])
        borrow(model, copies, places, plan.pool, samples, 1 << sampler.reuse_bits)
        deal_outputs(sampler, plan, first, last)
        borrow(model, copies, places, plan.inputs, kept, np.int64(1))
        if objective.skipgram:
            predictions += skipgram(sampler, objective, plan, bench, first, last, rate)
        else:
            predictions += cbow(sampler, objective, plan, bench, first, last, rate)
        for lane in range(len(bench.losses)):
            loss += bench.losses[lane]
            bench.losses[lane] = 0
        shard, done = take_ticket(tickets), done + 1
        if lifetime:
            hand_back(model, copies, places, 0 if shard >= len(spans) or done % lifetime == 0 else busy_uses, rate)
        else:
            count_crowds(model, copies, np.int64(0), rate, np.bool_(False))
    return loss, predictions
