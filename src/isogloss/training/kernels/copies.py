"""A thread's own copies of rows, and how their changes get back into the model.

Threads that write to the same frequent row fight over its cache lines, so each borrows a copy and hands back the
change. A word with subwords is borrowed as the mean of its parts, and each part gets the change back.
"""

from typing import NamedTuple

import numpy as np

from isogloss.training.kernels import helper, kernel
from isogloss.training.kernels.damping import merge_weight, settled
from isogloss.training.kernels.randomness import below, random_bits
from isogloss.training.kernels.tile import gather, prefetch, scatter

IN_PLACE, NOT_HELD = -1, -2
_LOOKAHEAD = 8  # rows


class Model(NamedTuple):
    """The rows that all threads share."""

    address: int
    stride: int
    first_output: int
    part_starts: np.ndarray  # input row r also has the rows parts[part_starts[r]:part_starts[r + 1]]; may be empty
    parts: np.ndarray
    input_stiffness: float  # see `damping.stiffness`
    output_stiffness: float
    settled: np.ndarray  # for each row, the sum of `damping.settled` over all copies ever handed back


class Copies(NamedTuple):
    """Slot s holds a row as it is now and, next to it, as it was when borrowed."""

    address: int
    slots: np.ndarray  # for each row: its slot, IN_PLACE or NOT_HELD
    owners: np.ndarray  # for each slot: its row, or NOT_HELD
    uses: np.ndarray  # the last entry takes the uses of rows that are trained in place
    settled_before: np.ndarray  # `Model.settled` when the row was borrowed
    free: np.ndarray  # slots, of which free[:held[0]] are taken
    held: np.ndarray
    pair: np.ndarray  # scratch, for two addresses
    parts: np.ndarray  # scratch, for the addresses of a row's parts


@helper
def _locate_parts(model: Model, row: int, addresses: np.ndarray) -> int:
    addresses[0], count = model.address + 4 * model.stride * row, 1
    if row + 1 < len(model.part_starts):
        for part in range(model.part_starts[row], model.part_starts[row + 1]):
            addresses[count] = model.address + 4 * model.stride * model.parts[part]
            count += 1
    return count


@helper
def _fetch(model: Model, copies: Copies, slot: int) -> None:
    prefetch(copies.parts, 0, _locate_parts(model, copies.owners[slot], copies.parts), model.stride)


@helper
def _locate_slot(model: Model, copies: Copies, slot: int, pair: np.ndarray) -> None:
    pair[0] = copies.address + 8 * model.stride * slot
    pair[1] = pair[0] + 4 * model.stride


@helper
def _locate(model: Model, copies: Copies, slot: int) -> int:
    """Point `copies.pair` at a slot and `copies.parts` at the rows behind it, and return their number."""
    _locate_slot(model, copies, slot, copies.pair)
    return _locate_parts(model, copies.owners[slot], copies.parts)


@helper
def _settled(model: Model, copies: Copies, slot: int, rate: float) -> float:
    stiffness = model.input_stiffness if copies.owners[slot] < model.first_output else model.output_stiffness
    return settled(copies.uses[slot] * stiffness * rate)


@helper
def borrow(model: Model, copies: Copies, rows: np.ndarray, count: int) -> None:
    """Turn `rows[:count]` into addresses, copying those that are neither held yet nor trained in place."""
    slots, uses, row_bytes = copies.slots, copies.uses, 4 * model.stride
    first = held = copies.held[0]
    for place in range(count):
        row = rows[place]
        slot = slots[np.uint64(row)]
        if slot == NOT_HELD:
            slot = copies.free[held]
            slots[row], copies.owners[slot], uses[slot] = slot, row, 0
            held += 1
        uses[slot] += 1
        rows[place] = model.address + row * row_bytes if slot < 0 else copies.address + 2 * slot * row_bytes
    copies.held[0] = held
    for place in range(first, held):
        _fetch(model, copies, copies.free[min(place + _LOOKAHEAD, held - 1)])
        slot = copies.free[place]
        copies.settled_before[slot] = model.settled[copies.owners[slot]]
        parts = _locate(model, copies, slot)
        gather(copies.pair, copies.parts, parts, 1 / parts, model.stride)


@helper
def hand_back(model: Model, copies: Copies, least_uses: int, rate: float) -> None:
    """Add to the model the changes of the copies that were used `least_uses` times, and free their slots."""
    free, held, staying = copies.free, copies.held[0], 0
    for place in range(held):
        slot = free[place]
        free[place], free[staying] = free[staying], slot
        staying += copies.uses[slot] < least_uses
    for place in range(staying, held):
        _fetch(model, copies, free[min(place + _LOOKAHEAD, held - 1)])
        slot = free[place]
        row = copies.owners[slot]
        total = model.settled[row] + _settled(model, copies, slot, rate)
        model.settled[row], copies.slots[row] = total, NOT_HELD
        weight = merge_weight(max(total - copies.settled_before[slot], 0.0))
        scatter(copies.pair, copies.parts, _locate(model, copies, slot), weight, model.stride)
    copies.held[0] = staying


@kernel
def weigh_round(model: Model, lanes: tuple[Copies, ...], rate: float) -> None:
    """End a round in which every lane kept its copies: leave each copy's merge weight in `settled_before`."""
    for copies in lanes:
        for slot in range(copies.held[0]):
            model.settled[copies.owners[slot]] += _settled(model, copies, slot, rate)
    for copies in lanes:
        for slot in range(copies.held[0]):
            copies.settled_before[slot] = merge_weight(model.settled[copies.owners[slot]])
    for copies in lanes:
        for row in copies.owners[: copies.held[0]]:
            model.settled[row], copies.slots[row] = 0, NOT_HELD


@kernel
def merge_round(model: Model, lanes: tuple[Copies, ...], share: int, shares: int) -> None:
    """Add a weighed round's changes to one share of the rows. Each row takes them in the same order on any thread."""
    pair, parts = np.empty(2, np.int64), np.empty_like(lanes[0].parts)
    for copies in lanes:
        held = copies.held[0]
        for slot in range(held):
            ahead = min(slot + _LOOKAHEAD, held - 1)
            count = _locate_share(model, copies.owners[ahead], parts, share, shares)
            if count:
                prefetch(parts, 0, count, model.stride)
                _locate_slot(model, copies, ahead, pair)
                prefetch(pair, 0, 2, model.stride)
            count = _locate_share(model, copies.owners[slot], parts, share, shares)
            if count:
                _locate_slot(model, copies, slot, pair)
                scatter(pair, parts, count, copies.settled_before[slot], model.stride)


@helper
def _locate_share(model: Model, row: int, addresses: np.ndarray, share: int, shares: int) -> int:
    count = 0
    for part in range(_locate_parts(model, row, addresses)):
        addresses[count] = addresses[part]
        count += below(random_bits(addresses[part] - model.address, 0), shares) == share
    return count
