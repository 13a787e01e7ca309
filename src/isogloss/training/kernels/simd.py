"""Vectors of float32 lanes in LLVM's language, with Python's operators.

Code written with these runs while Numba compiles, and each operation emits an instruction. Python loops and lists
therefore unroll into registers, and one function describes a kernel for every tile shape and lane count.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import config
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features

LANES = 16 if "+avx512f" in (get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES) else 8
LINE = 16  # floats in a cache line; rows are padded to whole lines

_FLOAT, _INT, _INDEX = ir.FloatType(), ir.IntType(32), ir.IntType(64)
_FLOATS, _INTS = ir.VectorType(_FLOAT, LANES), ir.VectorType(_INT, LANES)


class Lanes:
    """One register. A Python number beside it stands for that number in every lane."""

    def __init__(self, builder: ir.IRBuilder, value: ir.Value) -> None:
        self.builder, self.value = builder, value

    def like(self, other: "Lanes | float") -> "Lanes":
        return other if isinstance(other, Lanes) else Lanes(self.builder, ir.Constant(_FLOATS, [float(other)] * LANES))

    def _arithmetic(self, instruction: str, other: "Lanes | float") -> "Lanes":
        emit = getattr(self.builder, instruction)
        return Lanes(self.builder, emit(self.value, self.like(other).value, flags=("contract",)))

    def __add__(self, other: "Lanes | float") -> "Lanes":
        return self._arithmetic("fadd", other)

    def __sub__(self, other: "Lanes | float") -> "Lanes":
        return self._arithmetic("fsub", other)

    def __mul__(self, other: "Lanes | float") -> "Lanes":
        return self._arithmetic("fmul", other)

    def __truediv__(self, other: "Lanes | float") -> "Lanes":
        return self._arithmetic("fdiv", other)

    def __abs__(self) -> "Lanes":
        fabs = cgutils.get_or_insert_function(
            self.builder.module, ir.FunctionType(_FLOATS, [_FLOATS]), f"llvm.fabs.v{LANES}f32"
        )
        return Lanes(self.builder, self.builder.call(fabs, [self.value]))

    def where_below(self, limit: float, then: "Lanes | float", otherwise: "Lanes | float") -> "Lanes":
        below = self.builder.fcmp_ordered("<", self.value, self.like(limit).value)
        return Lanes(self.builder, self.builder.select(below, self.like(then).value, self.like(otherwise).value))

    def shuffled(self, order: Sequence[int], other: "Lanes | None" = None) -> "Lanes":
        """The lanes named by `order`; those of `other` are numbered after this register's."""
        mask = ir.Constant(_INTS, list(order))
        return Lanes(self.builder, self.builder.shuffle_vector(self.value, (other or self).value, mask))

    def polynomial(self, coefficients: Sequence[float]) -> "Lanes":
        """Lowest power first. Terms are paired (Estrin's scheme), since a tile waits on this result."""
        terms, power = [self.like(coefficient) for coefficient in coefficients], self
        while len(terms) > 1:
            paired = [high * power + low for low, high in zip(terms[::2], terms[1::2], strict=False)]
            terms, power = paired + terms[2 * len(paired) :], power * power
        return terms[0]

    def power_of_two(self) -> "Lanes":
        """2 ** x for x from -126 to 0, to four parts in a million."""
        builder, rounder = self.builder, 1.5 * 2**23  # adding this leaves the nearest integer in the low bits
        shifted = self + rounder
        fraction = self - (shifted - rounder)
        mantissa = fraction.polynomial([0.99999926, 0.69312182, 0.24024745, 0.05591786, 0.00957010])
        exponent = builder.shl(builder.bitcast(shifted.value, _INTS), ir.Constant(_INTS, [23] * LANES))
        return Lanes(builder, builder.bitcast(builder.add(builder.bitcast(mantissa.value, _INTS), exponent), _FLOATS))


def splat(builder: ir.IRBuilder, scalar: ir.Value) -> Lanes:
    first = builder.insert_element(ir.Constant(_FLOATS, None), scalar, _INT(0))
    return Lanes(builder, first).shuffled([0] * LANES)


def zeros(builder: ir.IRBuilder) -> Lanes:
    return Lanes(builder, ir.Constant(_FLOATS, None))


def sum_each(registers: Sequence[Lanes]) -> Lanes:
    """Lane i of the result is the sum of `registers[i]`. Each round halves both the registers and their terms."""
    level, terms = list(registers), LANES
    while terms > 1:
        terms //= 2
        low = [lane for lane in range(2 * LANES) if lane // terms % 2 == 0]
        high = [lane + terms for lane in low]
        pairs = zip(level[::2], [*level[1::2], level[-1]], strict=False)
        level = [a.shuffled(low, b) + a.shuffled(high, b) for a, b in pairs]
    return level[0]


class Floats:
    """Floats in memory. Indexing reads or writes the register that starts at that float."""

    def __init__(self, builder: ir.IRBuilder, pointer: ir.Value) -> None:
        self.builder, self.pointer = builder, pointer

    @classmethod
    def at(cls, builder: ir.IRBuilder, address: ir.Value) -> "Floats":
        return cls(builder, builder.inttoptr(address, _FLOAT.as_pointer()))

    @classmethod
    def on_stack(cls, builder: ir.IRBuilder, registers: int = 1) -> "Floats":
        return cls(builder, builder.bitcast(cgutils.alloca_once(builder, _FLOATS, registers), _FLOAT.as_pointer()))

    def _element(self, index: Any) -> ir.Value:
        return self.builder.gep(self.pointer, [_INDEX(index) if isinstance(index, int) else index])

    def __getitem__(self, index: Any) -> Lanes:
        place = self.builder.bitcast(self._element(index), _FLOATS.as_pointer())
        return Lanes(self.builder, self.builder.load(place, align=4))

    def __setitem__(self, index: Any, lanes: Lanes) -> None:
        self.builder.store(lanes.value, self.builder.bitcast(self._element(index), _FLOATS.as_pointer()), align=4)

    def broadcast(self, index: Any) -> Lanes:
        return splat(self.builder, self.builder.load(self._element(index)))

    def prefetch(self, index: Any, write: bool = True) -> None:
        """Start fetching a cache line. Fetched for reading, one that another core wrote would have to travel twice."""
        place = self.builder.bitcast(self._element(index), cgutils.voidptr_t)
        signature = ir.FunctionType(ir.VoidType(), [place.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(self.builder.module, signature, "llvm.prefetch.p0")
        self.builder.call(function, [place, _INT(int(write)), _INT(3), _INT(1)])


def zeroed(builder: ir.IRBuilder) -> Floats:
    """A running total, which the optimiser keeps in a register."""
    total = Floats.on_stack(builder)
    total[0] = zeros(builder)
    return total


@contextmanager
def along(builder: ir.IRBuilder, stride: ir.Value, step: int = LANES) -> Iterator[ir.Value]:
    """A loop at run time along a row of `stride` floats, which is never empty. Yields the offset."""
    before, body = builder.block, builder.append_basic_block("along")
    builder.branch(body)
    builder.position_at_end(body)
    offset = builder.phi(_INDEX)
    offset.add_incoming(_INDEX(0), before)
    yield offset
    following, after = builder.add(offset, _INDEX(step)), builder.append_basic_block("along.end")
    offset.add_incoming(following, builder.block)
    branch = builder.cbranch(builder.icmp_signed("<", following, stride), body, after)
    # Rows are a few registers long: unrolling costs compile time and gains nothing.
    hint = ir.values.MDValue(builder.module, [], name=str(len(builder.module.metadata)))
    hint.operands = (hint, builder.module.add_metadata(["llvm.loop.unroll.disable"]))
    branch.set_metadata("llvm.loop", hint)
    builder.position_at_end(after)


def at_most(builder: ir.IRBuilder, value: ir.Value, limit: int) -> ir.Value:
    return builder.select(builder.icmp_signed("<", value, _INDEX(limit)), value, _INDEX(limit))


def by_case(builder: ir.IRBuilder, value: ir.Value, cases: range) -> Iterator[int]:
    """Emit the body of a `for` over this once for each case; at run time, `value` picks the one that runs."""
    done = builder.append_basic_block("case.end")
    switch = builder.switch(value, done)
    for case in cases:
        block = builder.append_basic_block(f"case.{case}")
        switch.add_case(value.type(case), block)
        builder.position_at_end(block)
        yield case
        builder.branch(done)
    builder.position_at_end(done)


def by_stretch(builder: ir.IRBuilder, stride: ir.Value, step: int = LANES) -> Iterator[list[ir.Value]]:
    """Cover a row in stretches of up to eight steps, each unrolled. Yields a stretch's offsets."""
    with along(builder, stride, 8 * step) as start:
        size = at_most(builder, builder.udiv(builder.sub(stride, start), _INDEX(step)), 8)
        for steps in by_case(builder, size, range(1, 9)):
            yield [builder.add(start, _INDEX(number * step)) for number in range(steps)]
