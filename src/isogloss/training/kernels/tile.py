"""The one update of word2vec: a few input rows against six output rows, in registers."""

import math
from collections.abc import Sequence

from llvmlite import ir

from isogloss.training.kernels.intrinsics import ARRAY, FLOAT, INDEX, emitted, rows_at
from isogloss.training.kernels.simd import LANES, Floats, Lanes, along, by_case, splat, sum_each, zeroed, zeros

OUTPUTS = 6
# Errors are worked out afresh after this many inputs. More at once overshoot on small, skewed vocabularies.
MOST_INPUTS = 4
_INPUTS_PER_REGISTER = LANES // OUTPUTS
_LOG1P_OVER_X = [0.99999059, -0.49931465, 0.32484958, -0.20907954, 0.10013973, -0.02344366]  # on [0, 1]


def _products(builder: ir.IRBuilder, inputs: list[Floats], outputs: list[Floats], stride: ir.Value) -> list[Lanes]:
    """For each input and each output, a register whose lanes add up to their dot product."""
    totals = [zeroed(builder) for _ in range(len(inputs) * OUTPUTS)]
    with along(builder, stride) as k:
        xs = [row[k] for row in inputs]
        for column, row in enumerate(outputs):
            y = row[k]
            for x, total in zip(xs, totals[column::OUTPUTS], strict=True):
                total[0] = x * y + total[0]
    return [total[0] for total in totals]


def _logistic(scores: Lanes, signs: Lanes) -> tuple[Lanes, Lanes]:
    """The loss log(1 + exp(-sign * score)) and its downhill slope. A sign of 0 gives neither."""
    margin, size = scores * signs, abs(scores)
    # Capped, or the slopes of well-learnt pairs would sink into denormal numbers, which are slow.
    odds = (size.where_below(30, size, 30) * -math.log2(math.e)).power_of_two()
    slope = margin.where_below(0, 1, odds) * signs / (odds + 1)
    loss = odds.polynomial(_LOG1P_OVER_X) * odds * abs(signs) + margin.where_below(0, size, 0)
    return loss, slope


def _in_registers(inputs: int) -> list[range]:
    """The inputs' numbers, in groups whose scores fill one register."""
    return [range(inputs)[first : first + _INPUTS_PER_REGISTER] for first in range(0, inputs, _INPUTS_PER_REGISTER)]


def _repeated(signs: Lanes, period: int, inputs: int) -> Lanes:
    """The first `period` signs over and over, for the scores of that many inputs, and then zeros."""
    order = [lane % period if lane < inputs * OUTPUTS else LANES for lane in range(LANES)]
    return signs.shuffled(order, zeros(signs.builder))


class _Steps:
    """How far each input and each of its outputs move towards each other. Adds up the loss on the way."""

    def __init__(self, scores: Sequence[Lanes], signs: Sequence[Lanes], rate: ir.Value, losses: Floats) -> None:
        self._steps = Floats.on_stack(losses.builder, len(scores))
        for group, (score, sign) in enumerate(zip(scores, signs, strict=True)):
            loss, slope = _logistic(score, sign)
            self._steps[group * LANES] = slope * splat(losses.builder, rate)
            losses[0] = losses[0] + loss

    def between(self, number: int, column: int) -> Lanes:
        group, place = divmod(number, _INPUTS_PER_REGISTER)
        return self._steps.broadcast(group * LANES + place * OUTPUTS + column)


def _descend(
    builder: ir.IRBuilder, inputs: dict[int, Floats], outputs: list[Floats], steps: _Steps, stride: ir.Value
) -> None:
    with along(builder, stride) as k:
        xs = {number: row[k] for number, row in inputs.items()}
        changes = {number: zeros(builder) for number in inputs}
        # Each row is read again just before it is written, so that one which is named twice keeps both changes.
        for column, output in enumerate(outputs):
            y = moved = output[k]
            for number, x in xs.items():
                changes[number] = steps.between(number, column) * y + changes[number]
                moved = steps.between(number, column) * x + moved
            output[k] = moved
        for number, row in inputs.items():
            row[k] = row[k] + changes[number]


_UPDATE = ARRAY, INDEX, INDEX, ARRAY, ARRAY, INDEX, FLOAT, INDEX, ARRAY


@emitted(*_UPDATE)
def update(builder: ir.IRBuilder, *arguments: ir.Value) -> None:
    """update(inputs, first, count, outputs, signs, start, rate, stride, losses)

    One step of gradient descent on `inputs[first:first + count]` against `outputs[start:start + OUTPUTS]`. `signs` is
    1 for an output that should score high, -1 for low and 0 to skip it. The loss is added to the lanes of `losses`.
    """
    inputs, first, count, outputs, signs, start, rate, stride, losses = arguments
    for size in by_case(builder, count, range(1, MOST_INPUTS + 1)):
        xs, ys = rows_at(builder, inputs, first, size), rows_at(builder, outputs, start, OUTPUTS)
        groups = _in_registers(size)
        scores = [sum_each(_products(builder, [xs[number] for number in group], ys, stride)) for group in groups]
        wanted = [_repeated(Floats(builder, signs)[start], OUTPUTS, len(group)) for group in groups]
        _descend(builder, dict(enumerate(xs)), ys, _Steps(scores, wanted, rate, Floats(builder, losses)), stride)


@emitted(*_UPDATE)
def update_each(builder: ir.IRBuilder, *arguments: ir.Value) -> None:
    """`update`, where each input has outputs of its own, after those of the one before.

    A lone input would leave the processor idle while its errors are worked out.
    """
    inputs, first, count, outputs, signs, start, rate, stride, losses = arguments

    def own(number: int) -> ir.Value:
        return builder.add(start, start.type(number * OUTPUTS))

    def tile(number: int) -> tuple[list[Floats], list[Floats]]:
        place = builder.add(first, first.type(number))
        return rows_at(builder, inputs, place, 1), rows_at(builder, outputs, own(number), OUTPUTS)

    for size in by_case(builder, count, range(1, MOST_INPUTS + 1)):
        groups = _in_registers(size)
        scores = [sum_each([sums for n in group for sums in _products(builder, *tile(n), stride)]) for group in groups]
        wanted = [_repeated(Floats(builder, signs)[own(group[0])], LANES, len(group)) for group in groups]
        steps = _Steps(scores, wanted, rate, Floats(builder, losses))
        for number in range(size):
            (x,), ys = tile(number)
            _descend(builder, {number: x}, ys, steps, stride)
