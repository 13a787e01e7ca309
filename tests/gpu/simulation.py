"""The GPU's kernel on the processor, with the delays of a card, which Triton's interpreter does not have.

Programs take turns, and an update's changes land only when its program's next turn begins. So each update misses the
latest of every other program, which is the worst that programs running side by side at one pace can do.
"""

import numpy as np
from numba import njit

INPUTS, OUTPUTS = 32, 64


class SimulatedSweep:
    """Stands in for `kernel.sweep`. With `delay=2`, changes take twice as long to land as the damping expects."""

    def __init__(self, delay=1):
        self.delay = delay

    def __getitem__(self, grid):
        def launch(*arguments, WIDTH, SKIPGRAM, MEAN, **_):
            arrays = [tensor.numpy() for tensor in arguments[:9]]
            _sweep(*arrays, *arguments[9:], WIDTH, SKIPGRAM, MEAN, grid[0] * self.delay)

        return launch


@njit(fastmath=True, cache=True, error_model="numpy")
def _add(target, source, factor):
    for column in range(min(len(target), len(source))):
        target[column] += np.float32(factor) * source[column]


@njit(fastmath=True, cache=True, error_model="numpy")
def _parts_of(row, part_starts, parts):
    return parts[part_starts[row] : part_starts[row + 1]] if row + 1 < len(part_starts) else parts[:0]


@njit(fastmath=True, cache=True, error_model="numpy")
def _land(matrix, part_starts, parts, crowds, rows, pulls, changes, rate):
    """A row's stiffness is its crowd's, plus that of its own uses in the same block of the update."""
    for slot in range(len(rows)):
        if pulls[slot] > 0:
            row, own = rows[slot], np.float32(0)
            for other in range(len(rows)):
                own += pulls[other] * np.float32(rows[other] == row)
            _add(matrix[row], changes[slot], rate / max(rate * (own + crowds[row]), 1))
            for part in _parts_of(row, part_starts, parts):
                _add(matrix[part], changes[slot], rate / max(rate * (own + crowds[part]), 1))


@njit(fastmath=True, cache=True, error_model="numpy")
def _sweep(
    matrix, part_starts, parts, crowds, text, lows, highs, negatives, losses,
    length, first_output, tile, shared, negative_weight, input_stiffness, output_stiffness, first_rate, last_rate,
    width, skipgram, mean, in_flight,
):  # fmt: skip
    programs, tiles = len(losses), len(negatives)
    turns = -(-tiles // programs)
    span = INPUTS if skipgram else -(-(tile + 2 * (highs - lows).max()) // INPUTS) * INPUTS
    rows, pulls = np.zeros((in_flight, OUTPUTS + span), np.int32), np.zeros((in_flight, OUTPUTS + span), np.float32)
    changes, rates = np.zeros((in_flight, OUTPUTS + span, width), np.float32), np.zeros(in_flight)
    turn, block = np.zeros(programs, np.int64), np.zeros(programs, np.int64)
    vectors, y = np.zeros((span, width), np.float32), np.zeros((OUTPUTS, width), np.float32)
    window, weights = np.zeros((tile, span), np.float32), np.zeros((OUTPUTS, INPUTS), np.float32)
    losses[:] = 0
    clock = idle = 0
    while idle < in_flight:
        program, entry = clock % programs, clock % in_flight
        clock += 1
        for last in range(OUTPUTS, OUTPUTS + span + 1, INPUTS):
            some = slice(0 if last == OUTPUTS else last - INPUTS, last)
            _land(
                matrix,
                part_starts,
                parts,
                crowds,
                rows[entry, some],
                pulls[entry, some],
                changes[entry, some],
                rates[entry],
            )
        pulls[entry] = 0
        number = program * turns + turn[program]
        if turn[program] == turns or number >= tiles:
            idle += 1
            continue
        idle, rates[entry] = 0, first_rate + (last_rate - first_rate) * turn[program] / turns
        first = number * tile
        count = min(tile, length - first)
        start, end = lows[first : first + count].min() + block[program] * span, highs[first : first + count].max()
        block[program] += 1
        if start + span >= end:
            turn[program], block[program] = turn[program] + 1, 0

        outputs, words = rows[entry, :OUTPUTS], rows[entry, OUTPUTS:]
        outputs[:], y[:], vectors[:], window[:], weights[:] = -1, 0, 0, 0, 0
        for slot in range(tile + shared):
            if slot < count or slot >= tile:
                outputs[slot] = first_output + (text[first + slot] if slot < tile else negatives[number, slot - tile])
                _add(y[slot], matrix[outputs[slot]], 1)
        for slot in range(min(span, end - start)):
            words[slot] = text[start + slot]
            ngrams = _parts_of(words[slot], part_starts, parts)
            _add(vectors[slot], matrix[words[slot]], 1 / (len(ngrams) + 1))
            for part in ngrams:
                _add(vectors[slot], matrix[part], 1 / (len(ngrams) + 1))
        sizes = np.ones(tile, np.float32)
        for centre in range(count):
            sizes[centre] = max(highs[first + centre] - lows[first + centre] - 1, 1)
            for place in range(max(lows[first + centre], start), min(highs[first + centre], start + span)):
                if place != first + centre:
                    window[centre, place - start] = weights[centre, place - start if skipgram else centre] = 1
                    pulls[entry, OUTPUTS + place - start] += input_stiffness

        x = vectors
        if not skipgram:
            x, joined = np.zeros((INPUTS, width), np.float32), window @ vectors
            for centre in range(count):
                _add(x[centre], joined[centre], 1 / sizes[centre] if mean else 1)
        predictions = np.zeros(INPUTS, np.float32)
        for centre in range(count):
            _add(predictions, weights[centre], 1)
        for slot in range(tile, tile + shared):
            _add(weights[slot], predictions, negative_weight)
            for centre in range(count):
                if outputs[centre] == outputs[slot]:
                    _add(weights[slot], weights[centre], -negative_weight)

        errors = y @ x.T
        for slot in range(OUTPUTS):
            sign = np.float32(1 if slot < tile else -1)
            for column in range(INPUTS):
                weight, margin = weights[slot, column], sign * errors[slot, column]
                errors[slot, column] = 0
                if weight > 1e-4:
                    odds = np.exp(-abs(margin))
                    losses[program] += weight * (np.log(np.float32(1) + odds) + max(-margin, np.float32(0)))
                    errors[slot, column] = (
                        sign * weight * (np.float32(1) if margin < 0 else odds) / (np.float32(1) + odds)
                    )
                    pulls[entry, slot] += weight * output_stiffness
        np.dot(errors, x, changes[entry, :OUTPUTS])
        if skipgram:
            np.dot(errors.T, y, changes[entry, OUTPUTS:])
        else:
            change = errors.T @ y
            for centre in range(0 if mean else count):
                _add(change[centre], change[centre], 1 / sizes[centre] - 1)
            np.dot(window.T, change[:tile], changes[entry, OUTPUTS:])
