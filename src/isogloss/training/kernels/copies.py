"""A thread's own copies of rows, and how their changes get back into the model.

Threads that write to the same frequent row fight over its cache lines, so each borrows a copy and hands back the
change. A word with subwords is borrowed as the mean of its parts, and each part gets the change back.
"""

from typing import NamedTuple

import numpy as np

from isogloss.training.kernels import helper, kernel
from isogloss.training.kernels.damping import merge_weight, settled
from isogloss.training.kernels.randomness import below, random_bits
from isogloss.training.kernels.rows import gather, prefetch, scatter, touch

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
    rivals: np.ndarray  # for each of `parts`: how far other shards' other words usually settle it, per unit of rate
    settled: np.ndarray  # for each row, the sum of `damping.settled` over its copies


class Copies(NamedTuple):
    """Slot s holds a row as it is now and, next to it, as it was when borrowed."""

    address: int
    slots: np.ndarray  # for each row: its slot, IN_PLACE or NOT_HELD
    owners: np.ndarray  # for each slot: its row
    uses: np.ndarray  # the last entry takes the uses of rows that are trained in place
    others: np.ndarray  # `Model.settled` when the row was borrowed; after `weigh_round`, what the round made it
    order: np.ndarray  # of the slots; order[:held[0]] are taken
    held: np.ndarray
    crowds: np.ndarray  # for each n-gram row, the sum of `damping.settled` over the words being handed back


class Places(NamedTuple):
    """Scratch space: the addresses of a slot's two rows and of the rows behind it, and a factor for each of those."""

    pair: np.ndarray
    parts: np.ndarray
    shares: np.ndarray


@helper
def _ngrams(model: Model, row: int) -> tuple[int, int]:
    """Where a row's n-grams start in `model.parts`, and how many there are."""
    if row + 1 < len(model.part_starts):
        return model.part_starts[row], model.part_starts[row + 1] - model.part_starts[row]
    return 0, 0


@helper
def _locate(model: Model, copies: Copies, slot: int, places: Places) -> int:
    """Point `places` at a slot, and return the number of rows behind it."""
    row, row_bytes = copies.owners[slot], 4 * model.stride
    places.pair[0] = copies.address + 2 * slot * row_bytes
    places.pair[1] = places.pair[0] + row_bytes
    places.parts[0] = model.address + row * row_bytes
    start, ngrams = _ngrams(model, row)
    for part in range(ngrams):
        places.parts[part + 1] = model.address + model.parts[np.uint64(start + part)] * row_bytes
    return ngrams + 1


@helper
def _fetch(model: Model, copies: Copies, place: int, places: Places) -> None:
    """Start fetching the rows that a loop now at `order[place]` will soon need."""
    ahead = 2 if len(model.parts) else _LOOKAHEAD
    count = _locate(model, copies, copies.order[min(place + ahead, copies.held[0] - 1)], places)
    prefetch(places.parts, 0, count, model.stride)


@helper
def _settled(model: Model, copies: Copies, slot: int, rate: float) -> float:
    stiffness = model.input_stiffness if copies.owners[slot] < model.first_output else model.output_stiffness
    return settled(copies.uses[slot] * stiffness * rate)


@helper
def count_crowds(model: Model, copies: Copies, first: int, rate: float, clear: bool) -> None:
    """Fill in, or clear, `crowds` for the slots from `order[first]` on."""
    if len(model.parts):
        for slot in copies.order[first : copies.held[0]]:
            own = _settled(model, copies, slot, rate)
            start, ngrams = _ngrams(model, copies.owners[slot])
            for part in range(ngrams):
                row = np.uint64(model.parts[np.uint64(start + part)])
                copies.crowds[row] = 0 if clear else copies.crowds[row] + own


@helper
def _damp(model: Model, copies: Copies, slot: int, rate: float, total: float, places: Places) -> None:
    """Set the factor for each part, given how far all copies together have settled the row.

    An n-gram was also moved by the other words that share it, in this shard and in the others in flight.
    """
    places.shares[0] = merge_weight(total)
    start, ngrams = _ngrams(model, copies.owners[slot])
    total -= _settled(model, copies, slot, rate)  # it is in the crowd as well
    for part in range(ngrams):
        place = np.uint64(start + part)
        crowd = copies.crowds[np.uint64(model.parts[place])] + model.rivals[place] * rate
        places.shares[part + 1] = merge_weight(total + crowd)


@helper
def borrow(model: Model, copies: Copies, places: Places, rows: np.ndarray, count: int, times: int) -> None:
    """Turn `rows[:count]`, each to be used `times`, into addresses. Copies those neither held nor trained in place."""
    slots, uses, row_bytes = copies.slots, copies.uses, 4 * model.stride
    first = held = copies.held[0]
    for place in range(count):
        touch(slots, rows[place])
    for place in range(count):
        row = rows[place]
        slot = slots[np.uint64(row)]
        if slot == NOT_HELD:
            slot = copies.order[held]
            slots[row], copies.owners[slot], uses[slot] = slot, row, 0
            held += 1
        uses[slot] += times
        shared = model.address + row * row_bytes
        # Masked, since a branch could not be foreseen.
        rows[place] = shared + (copies.address + 2 * slot * row_bytes - shared & ~(np.int64(slot) >> 63))
    copies.held[0] = held
    for place in range(first, held):
        _fetch(model, copies, place, places)
        slot = copies.order[place]
        copies.others[slot] = model.settled[copies.owners[slot]]
        parts = _locate(model, copies, slot, places)
        gather(places.pair, places.parts, parts, 1 / parts, model.stride)


@helper
def hand_back(model: Model, copies: Copies, places: Places, least_uses: int, rate: float) -> None:
    """Add to the model the changes of the copies that were used `least_uses` times, and free their slots.

    Each is damped by what other threads handed back to its row meanwhile, so a word that only this thread met is not.
    """
    order, held, staying = copies.order, copies.held[0], np.int64(0)
    for place in range(held):
        slot = order[place]
        order[place], order[staying] = order[staying], slot
        staying += copies.uses[slot] < least_uses and copies.owners[slot] + 1 >= len(model.part_starts)
    count_crowds(model, copies, staying, rate, np.bool_(False))
    for place in range(staying, held):
        _fetch(model, copies, place, places)
        slot = order[place]
        row = copies.owners[slot]
        total = model.settled[row] + _settled(model, copies, slot, rate)
        model.settled[row], copies.slots[row] = total, NOT_HELD
        _damp(model, copies, slot, rate, total - copies.others[slot], places)
        scatter(places.pair, places.parts, places.shares, _locate(model, copies, slot, places), model.stride)
    count_crowds(model, copies, staying, rate, np.bool_(True))
    copies.held[0] = staying


@kernel
def weigh_round(model: Model, lanes: tuple[Copies, ...], rate: float) -> None:
    """End a round in which every lane kept its copies, by adding up how far they have settled each row."""
    for copies in lanes:
        for slot in range(copies.held[0]):
            model.settled[copies.owners[slot]] += _settled(model, copies, slot, rate)
    for copies in lanes:
        for slot in range(copies.held[0]):
            copies.others[slot] = model.settled[copies.owners[slot]]
    for copies in lanes:
        for row in copies.owners[: copies.held[0]]:
            model.settled[row] = 0


@kernel
def merge_round(model: Model, lanes: tuple[Copies, ...], places: Places, rate: float, member: int, size: int) -> None:
    """Add a weighed round's changes to one team member's rows. Each row takes them in the same order on any thread."""
    for copies in lanes:
        held = copies.held[0]
        for slot in range(held):
            parts = _locate(model, copies, min(slot + _LOOKAHEAD, held - 1), places)
            parts = _keep_own(model, places, parts, member, size)
            if parts:
                prefetch(places.parts, 0, parts, model.stride)
                prefetch(places.pair, 0, 2, model.stride)
            _damp(model, copies, slot, rate, copies.others[slot], places)
            parts = _keep_own(model, places, _locate(model, copies, slot, places), member, size)
            if parts:
                scatter(places.pair, places.parts, places.shares, parts, model.stride)


@helper
def _keep_own(model: Model, places: Places, parts: int, member: int, size: int) -> int:
    count = 0
    for part in range(parts):
        address = places.parts[part]
        places.parts[count], places.shares[count] = address, places.shares[part]
        count += below(random_bits(address - model.address, 0), size) == member
    return count


@helper
def start_round(model: Model, copies: Copies) -> None:
    """Free the slots that the last round merged."""
    count_crowds(model, copies, np.int64(0), 0.0, np.bool_(True))
    for row in copies.owners[: copies.held[0]]:
        copies.slots[row] = NOT_HELD
    copies.held[0] = 0
