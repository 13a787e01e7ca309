"""Fetching rows, adding them up, and handing a change out to them."""

from llvmlite import ir

from isogloss.training.kernels.intrinsics import ARRAY, FLOAT, INDEX, emitted, rows_at
from isogloss.training.kernels.simd import LINE, Floats, along, by_stretch, splat, zeroed

LIST_SLACK = 17  # entries that `copy_except` may read or write past those asked for


@emitted(ARRAY, INDEX, INDEX, INDEX)
def prefetch(builder: ir.IRBuilder, rows: ir.Value, first: ir.Value, count: ir.Value, stride: ir.Value) -> None:
    """Start fetching rows[first:first + count], of which there is at least one."""
    for offsets in by_stretch(builder, stride, LINE):
        with along(builder, count, 1) as place:
            (row,) = rows_at(builder, rows, builder.add(first, place), 1)
            for k in offsets:
                row.prefetch(k)


@emitted(ARRAY, INDEX)
def touch(builder: ir.IRBuilder, table: ir.Value, index: ir.Value) -> None:
    """Start fetching one entry of a table, counted as if it were flat."""
    Floats(builder, table).prefetch(index, write=False)


@emitted(ARRAY, ARRAY, INDEX, FLOAT, INDEX)
def gather(builder: ir.IRBuilder, *arguments: ir.Value) -> None:
    """gather(pair, rows, count, weight, stride): set both rows of `pair` to weight * sum(rows[:count])."""
    pair, rows, count, weight, stride = arguments
    targets = rows_at(builder, pair, count.type(0), 2)
    for offsets in by_stretch(builder, stride):
        totals = [zeroed(builder) for _ in offsets]
        with along(builder, count, 1) as place:
            (row,) = rows_at(builder, rows, place, 1)
            for total, k in zip(totals, offsets, strict=True):
                total[0] = total[0] + row[k]
        for target in targets:
            for total, k in zip(totals, offsets, strict=True):
                target[k] = total[0] * splat(builder, weight)


@emitted(ARRAY, ARRAY, ARRAY, INDEX, INDEX)
def scatter(builder: ir.IRBuilder, *arguments: ir.Value) -> None:
    """scatter(pair, rows, shares, count, stride): rows[i] += shares[i] * (pair[0] - pair[1])."""
    pair, rows, shares, count, stride = arguments
    after, before = rows_at(builder, pair, count.type(0), 2)
    for offsets in by_stretch(builder, stride):
        changes = [after[k] - before[k] for k in offsets]
        with along(builder, count, 1) as place:
            (row,) = rows_at(builder, rows, place, 1)
            share = Floats(builder, shares).broadcast(place)
            for change, k in zip(changes, offsets, strict=True):
                row[k] = change * share + row[k]


@emitted(ARRAY, ARRAY, INDEX, INDEX, INDEX)
def copy_except(builder: ir.IRBuilder, *arguments: ir.Value) -> None:
    """copy_except(target, source, first, count, skip): `count` entries from source[first:], without source[skip].

    It goes sixteen at a time, so that usual windows take no branch.
    """
    target, source, first, count, skip = arguments
    entries = ir.VectorType(first.type, 16)

    def at(array: ir.Value, index: ir.Value) -> ir.Value:
        return builder.bitcast(builder.gep(array, [index]), entries.as_pointer())

    with along(builder, count, 16) as start:
        place = builder.add(first, start)
        left = builder.insert_element(entries(None), builder.sub(skip, place), ir.IntType(32)(0))
        left = builder.shuffle_vector(left, left, ir.VectorType(ir.IntType(32), 16)(None))
        before, after = (builder.load(at(source, builder.add(place, place.type(step))), align=8) for step in (0, 1))
        is_before = builder.icmp_signed("<", entries(list(range(16))), left)
        builder.store(builder.select(is_before, before, after), at(target, start), align=8)
