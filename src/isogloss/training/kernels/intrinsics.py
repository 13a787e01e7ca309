"""From functions that emit instructions to functions that kernels can call.

Rows are named by their address in memory, so the same code works on the shared model and on a thread's own copies.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from isogloss.training.kernels.simd import Floats

INDEX, FLOAT, ARRAY = types.int64, types.float32, types.Array


def emitted(*parameters: Any) -> Callable[[Callable[..., Any]], Any]:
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


def rows_at(builder: ir.IRBuilder, addresses: ir.Value, first: ir.Value, count: int) -> list[Floats]:
    """The rows at `addresses[first:first + count]`."""
    places = [builder.gep(addresses, [builder.add(first, first.type(step))]) for step in range(count)]
    return [Floats.at(builder, builder.load(place)) for place in places]


@intrinsic
def take_ticket(_: Any, counter: Any) -> Any:
    """Add one to `counter[0]` atomically, and return what it was."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        place = context.make_array(counter)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", place, ir.IntType(64)(1), "monotonic")

    return types.int64(counter), generate
