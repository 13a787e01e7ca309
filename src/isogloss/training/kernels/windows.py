"""Joining CBOW's contexts, and handing their changes back.

Where a window is the one before and some more rows, only those are visited: a running total stands for the rest.
Both functions take `(inputs, highs, first, count, begins, factors, hidden, stride)`. For word `first + i`:

- `inputs[begins[i]:highs[first + i]]` are the rows that it adds to the total.
- `factors[i]` is 1 if the total carries over to it and 0 if not, then the weights of its context and of its change.
- `hidden[i]` is the addresses of two rows: its joined context after and before the update.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from llvmlite import ir

from isogloss.training.kernels.intrinsics import ARRAY, INDEX, emitted, rows_at
from isogloss.training.kernels.simd import Floats, along, by_stretch, zeroed

_WINDOWS = ARRAY, ARRAY, INDEX, INDEX, ARRAY, ARRAY, ARRAY, INDEX


class _Window:
    def __init__(self, builder: ir.IRBuilder, arguments: Sequence[ir.Value], place: ir.Value) -> None:
        self._builder, (self._inputs, highs, first, _, begins, factors, hidden, _) = builder, arguments
        word, index = builder.add(first, place), place.type
        self._begin = builder.load(builder.gep(begins, [place]))
        self._added = builder.sub(builder.load(builder.gep(highs, [word])), self._begin)
        own_factors = Floats(builder, builder.gep(factors, [builder.mul(place, index(3))]))
        self.carry, self.context_weight, self.change_weight = map(own_factors.broadcast, range(3))
        (self.word,) = rows_at(builder, self._inputs, word, 1)
        self.after, self.before = rows_at(builder, hidden, builder.mul(place, index(2)), 2)

    @contextmanager
    def each_added_row(self) -> Iterator[Floats]:
        builder = self._builder
        is_any = builder.icmp_signed(">", self._added, self._added.type(0))
        with builder.if_then(is_any), along(builder, self._added, 1) as step:
            yield rows_at(builder, self._inputs, builder.add(self._begin, step), 1)[0]


@emitted(*_WINDOWS)
def join_contexts(builder: ir.IRBuilder, *arguments: ir.Value) -> None:
    for offsets in by_stretch(builder, arguments[-1]):
        totals = {k: zeroed(builder) for k in offsets}
        with along(builder, arguments[3], 1) as place:
            window = _Window(builder, arguments, place)
            for total in totals.values():
                total[0] = total[0] * window.carry
            with window.each_added_row() as row:
                for k, total in totals.items():
                    total[0] = total[0] + row[k]
            joined = {k: (total[0] - window.word[k]) * window.context_weight for k, total in totals.items()}
            for target in window.after, window.before:
                for k in offsets:
                    target[k] = joined[k]


@emitted(*_WINDOWS)
def spread_changes(builder: ir.IRBuilder, *arguments: ir.Value) -> None:
    """`join_contexts` backwards: a row takes the changes of all the windows that hold it at once."""
    count = arguments[3]
    for offsets in by_stretch(builder, arguments[-1]):
        totals = {k: zeroed(builder) for k in offsets}
        with along(builder, count, 1) as step:
            window = _Window(builder, arguments, builder.sub(builder.sub(count, step), count.type(1)))
            for k, total in totals.items():
                change = (window.after[k] - window.before[k]) * window.change_weight
                total[0], window.word[k] = total[0] + change, window.word[k] - change
            with window.each_added_row() as row:
                for k, total in totals.items():
                    row[k] = row[k] + total[0]
            for total in totals.values():
                total[0] = total[0] * window.carry
