"""The one update of word2vec: a few input rows against six output rows, in registers.

Rows are named by their address in memory, so the same code trains the shared model and a thread's own copies.
"""

import math
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from isogloss.training.kernels.simd import (
    LANES,
    LINE,
    Floats,
    Lanes,
    along,
    by_case,
    by_stretch,
    splat,
    sum_each,
    zeros,
)

OUTPUTS = 6
# Errors are worked out afresh after this many inputs. More at once overshoot on small, skewed vocabularies.
MOST_INPUTS = 4
_INPUTS_PER_REGISTER = LANES // OUTPUTS
_LOG1P_OVER_X = [0.99999059, -0.49931465, 0.32484958, -0.20907954, 0.10013973, -0.02344366]  # on [0, 1]


def _emitted(*parameters: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a function that emits instructions callable from kernels. An array arrives as its data pointer."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: ir.IRBuilder, signature: Any, packed: Any) -> Any:
            values = [builder.extract_value(packed[0], place) for place in range(len(parameters))]
            for place, (given, wanted) in enumerate(zip(signature.args[0], parameters, strict=True)):
                if isinstance(given, types.Array):
                    values[place] = context.make_array(given)(context, builder, values[place]).data
                else:
                    values[place] = context.cast(builder, values[place], given, wanted)
            emit(builder, *values)
            return context.get_dummy_value()

        def typed(_: Any, *given: Any) -> Any:
            return types.void(types.StarArgTuple.from_types(given)), generate

        return intrinsic(typed)

    return decorate


def _rows(builder: ir.IRBuilder, addresses: ir.Value, first: ir.Value, count: int) -> list[Floats]:
    places = [builder.gep(addresses, [builder.add(first, first.type(step))]) for step in range(count)]
    return [Floats.at(builder, builder.load(place)) for place in places]


def _zeroed(builder: ir.IRBuilder) -> Floats:
    """A running total, which the optimiser keeps in a register."""
    total = Floats.on_stack(builder)
    total[0] = zeros(builder)
    return total


def _scores(builder: ir.IRBuilder, inputs: list[Floats], outputs: list[Floats], stride: ir.Value) -> Lanes:
    """Every dot product of an input with an output, in one register."""
    totals = [_zeroed(builder) for _ in range(len(inputs) * OUTPUTS)]
    with along(builder, stride) as k:
        xs = [row[k] for row in inputs]
        for column, row in enumerate(outputs):
            y = row[k]
            for x, total in zip(xs, totals[column::OUTPUTS], strict=True):
                total[0] = x * y + total[0]
    return sum_each([total[0] for total in totals])


def _logistic(scores: Lanes, signs: Lanes) -> tuple[Lanes, Lanes]:
    """The loss log(1 + exp(-sign * score)) and its downhill slope. A sign of 0 gives neither."""
    margin, size = scores * signs, abs(scores)
    # Capped, or the slopes of well-learnt pairs would sink into denormal numbers, which are slow.
    odds = (size.where_below(30, size, 30) * -math.log2(math.e)).power_of_two()
    slope = margin.where_below(0, 1, odds) * signs / (odds + 1)
    loss = odds.polynomial(_LOG1P_OVER_X) * odds * abs(signs) + margin.where_below(0, size, 0)
    return loss, slope


def _emit_tile(
    builder: ir.IRBuilder,
    inputs: list[Floats],
    outputs: list[Floats],
    signs: Lanes,
    rate: Lanes,
    stride: ir.Value,
    losses: Floats,
) -> None:
    groups = [inputs[first : first + _INPUTS_PER_REGISTER] for first in range(0, len(inputs), _INPUTS_PER_REGISTER)]
    steps = Floats.on_stack(builder, len(groups))
    scores = [_scores(builder, group, outputs, stride) for group in groups]
    for number, group in enumerate(groups):
        order = [lane % OUTPUTS if lane < len(group) * OUTPUTS else LANES for lane in range(LANES)]
        loss, slope = _logistic(scores[number], signs.shuffled(order, zeros(builder)))
        steps[number * LANES] = slope * rate
        losses[0] = losses[0] + loss

    def step(row: int, column: int) -> Lanes:
        group, place = divmod(row, _INPUTS_PER_REGISTER)
        return steps.broadcast(group * LANES + place * OUTPUTS + column)

    with along(builder, stride) as k:
        xs = [row[k] for row in inputs]
        changes = [zeros(builder) for _ in inputs]
        # Each row is read again just before it is written, so that one which is named twice keeps both changes.
        for column, output in enumerate(outputs):
            y = moved = output[k]
            for row, x in enumerate(xs):
                changes[row] = step(row, column) * y + changes[row]
                moved = step(row, column) * x + moved
            output[k] = moved
        for target, change in zip(inputs, changes, strict=True):
            target[k] = target[k] + change


_INDEX, _ARRAY = types.int64, types.Array


@_emitted(_ARRAY, _INDEX, _INDEX, _ARRAY, _ARRAY, _INDEX, types.float32, _INDEX, _ARRAY)
def update(builder: ir.IRBuilder, *arguments: ir.Value) -> None:
    """update(inputs, first, count, outputs, signs, start, rate, stride, losses)

    One step of gradient descent on `inputs[first:first + count]` against `outputs[start:start + OUTPUTS]`. `signs` is
    1 for an output that should score high, -1 for low and 0 to skip it. The loss is added to the lanes of `losses`.
    """
    inputs, first, count, outputs, signs, start, rate, stride, losses = arguments
    for size in by_case(builder, count, range(1, MOST_INPUTS + 1)):
        _emit_tile(
            builder,
            _rows(builder, inputs, first, size),
            _rows(builder, outputs, start, OUTPUTS),
            Floats(builder, signs)[start],
            splat(builder, rate),
            stride,
            Floats(builder, losses),
        )


@_emitted(_ARRAY, _INDEX, _INDEX, _INDEX)
def prefetch(builder: ir.IRBuilder, rows: ir.Value, first: ir.Value, count: ir.Value, stride: ir.Value) -> None:
    """Start fetching rows[first:first + count], of which there is at least one."""
    for offsets in by_stretch(builder, stride, LINE):
        with along(builder, count, 1) as place:
            (row,) = _rows(builder, rows, builder.add(first, place), 1)
            for k in offsets:
                row.prefetch(k)


@_emitted(_ARRAY, _ARRAY, _INDEX, types.float32, _INDEX)
def gather(builder: ir.IRBuilder, *arguments: ir.Value) -> None:
    """gather(pair, rows, count, weight, stride): set both rows of `pair` to weight * sum(rows[:count])."""
    pair, rows, count, weight, stride = arguments
    targets = _rows(builder, pair, count.type(0), 2)
    for offsets in by_stretch(builder, stride):
        totals = [_zeroed(builder) for _ in offsets]
        with along(builder, count, 1) as place:
            (row,) = _rows(builder, rows, place, 1)
            for total, k in zip(totals, offsets, strict=True):
                total[0] = total[0] + row[k]
        for target in targets:
            for total, k in zip(totals, offsets, strict=True):
                target[k] = total[0] * splat(builder, weight)


@_emitted(_ARRAY, _ARRAY, _ARRAY, _INDEX, types.float32, _INDEX)
def scatter(builder: ir.IRBuilder, *arguments: ir.Value) -> None:
    """scatter(pair, rows, shares, count, weight, stride): rows[i] += shares[i] * weight * (pair[0] - pair[1])."""
    pair, rows, shares, count, weight, stride = arguments
    after, before = _rows(builder, pair, count.type(0), 2)
    for offsets in by_stretch(builder, stride):
        changes = [after[k] - before[k] for k in offsets]
        with along(builder, count, 1) as place:
            (row,) = _rows(builder, rows, place, 1)
            share = Floats(builder, shares).broadcast(place) * splat(builder, weight)
            for change, k in zip(changes, offsets, strict=True):
                row[k] = change * share + row[k]


@_emitted(_ARRAY, _ARRAY, _INDEX, _INDEX, _INDEX)
def copy_except(builder: ir.IRBuilder, *arguments: ir.Value) -> None:
    """copy_except(target, source, first, count, skip): `count` entries from source[first:], without source[skip].

    It goes twelve at a time, so that usual windows take no unpredictable branch. Both arrays need that much to spare.
    """
    target, source, first, count, skip = arguments
    with along(builder, count, 12) as start:
        for step in range(12):
            to = builder.add(start, start.type(step))
            place = builder.add(first, to)
            place = builder.add(place, builder.zext(builder.icmp_signed(">=", place, skip), place.type))
            builder.store(builder.load(builder.gep(source, [place])), builder.gep(target, [to]))


@intrinsic
def take_ticket(_: Any, counter: Any) -> Any:
    """Add one to `counter[0]` atomically, and return what it was."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        place = context.make_array(counter)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", place, ir.IntType(64)(1), "monotonic")

    return types.int64(counter), generate
