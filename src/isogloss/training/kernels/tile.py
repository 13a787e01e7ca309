"""The one update of word2vec: a few input rows against six output rows, in registers."""

import math

from llvmlite import ir

from isogloss.training.kernels.intrinsics import ARRAY, FLOAT, INDEX, emitted, rows_at
from isogloss.training.kernels.simd import LANES, Floats, Lanes, along, at_most, by_case, splat, sum_each, zeroed, zeros

OUTPUTS = 6
# Errors are worked out afresh after this many inputs. More at once overshoot on small, skewed vocabularies.
MOST_INPUTS = 4
_PER_REGISTER = LANES // OUTPUTS  # inputs whose scores fit in one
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


def _steps(scores: Lanes, signs: Lanes, inputs: int, period: int, rate: ir.Value, losses: Floats) -> Lanes:
    """How far that many inputs and their outputs move towards each other. The first `period` signs repeat."""
    order = [lane % period if lane < inputs * OUTPUTS else LANES for lane in range(LANES)]
    loss, slope = _logistic(scores, signs.shuffled(order, zeros(losses.builder)))
    losses[0] = losses[0] + loss
    return slope * splat(losses.builder, rate)


def _descend(
    builder: ir.IRBuilder, inputs: list[Floats], outputs: list[Floats], steps: Floats, stride: ir.Value
) -> None:
    def step(number: int, column: int) -> Lanes:
        return steps.broadcast(number * OUTPUTS + column)

    with along(builder, stride) as k:
        xs = [row[k] for row in inputs]
        changes = [zeros(builder) for _ in inputs]
        # Each row is read again just before it is written, so that one which is named twice keeps both changes.
        for column, output in enumerate(outputs):
            y = moved = output[k]
            for number, x in enumerate(xs):
                changes[number] = step(number, column) * y + changes[number]
                moved = step(number, column) * x + moved
            output[k] = moved
        for target, change in zip(inputs, changes, strict=True):
            target[k] = target[k] + change


@emitted(ARRAY, INDEX, INDEX, ARRAY, ARRAY, INDEX, FLOAT, INDEX, ARRAY)
def update(builder: ir.IRBuilder, *arguments: ir.Value) -> None:
    """update(inputs, first, count, outputs, signs, start, rate, stride, losses)

    One step of gradient descent on `inputs[first:first + count]` against `outputs[start:start + OUTPUTS]`. `signs` is
    1 for an output that should score high, -1 for low and 0 to skip it. The loss is added to the lanes of `losses`.
    """
    inputs, first, count, outputs, signs, start, rate, stride, losses = arguments
    for size in by_case(builder, count, range(1, MOST_INPUTS + 1)):
        xs, ys = rows_at(builder, inputs, first, size), rows_at(builder, outputs, start, OUTPUTS)
        groups = {at * OUTPUTS: xs[at : at + _PER_REGISTER] for at in range(0, size, _PER_REGISTER)}
        scores = {at: sum_each(_products(builder, group, ys, stride)) for at, group in groups.items()}
        steps, wanted = Floats.on_stack(builder, len(groups)), Floats(builder, signs)[start]
        for at, group in groups.items():
            steps[at] = _steps(scores[at], wanted, len(group), OUTPUTS, rate, Floats(builder, losses))
        _descend(builder, xs, ys, steps, stride)


@emitted(ARRAY, INDEX, ARRAY, ARRAY, INDEX, FLOAT, INDEX, ARRAY, ARRAY)
def update_each(builder: ir.IRBuilder, *arguments: ir.Value) -> None:
    """update_each(inputs, count, outputs, signs, start, rate, stride, losses, steps)

    `update`, where each input has outputs of its own, after those of the one before. All the steps are worked out
    first, since a lone input would leave the processor waiting for its own. `steps` is scratch space.
    """
    inputs, count, outputs, signs, start, rate, stride, losses, steps = arguments

    def tile(number: ir.Value) -> tuple[list[Floats], list[Floats]]:
        own = builder.add(start, builder.mul(number, number.type(OUTPUTS)))
        return rows_at(builder, inputs, number, 1), rows_at(builder, outputs, own, OUTPUTS)

    with along(builder, count, _PER_REGISTER) as first:
        at, left = builder.mul(first, first.type(OUTPUTS)), at_most(builder, builder.sub(count, first), _PER_REGISTER)
        for size in by_case(builder, left, range(1, _PER_REGISTER + 1)):
            tiles = [tile(builder.add(first, first.type(number))) for number in range(size)]
            scores = sum_each([sums for xs, ys in tiles for sums in _products(builder, xs, ys, stride)])
            wanted = Floats(builder, signs)[builder.add(start, at)]
            Floats(builder, steps)[at] = _steps(scores, wanted, size, LANES, rate, Floats(builder, losses))
    with along(builder, count, 1) as number:
        own_steps = Floats(builder, builder.gep(steps, [builder.mul(number, number.type(OUTPUTS))]))
        _descend(builder, *tile(number), own_steps, stride)
