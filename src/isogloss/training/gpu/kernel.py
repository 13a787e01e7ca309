"""Word2vec on the matrix units. A program walks its own stretch of text, a tile of neighbouring words at a time.

One update scores INPUTS input vectors against OUTPUTS output rows: the tile's words, then the negatives that they
share. Skip-gram's inputs are the words around the tile; CBOW's are the joined contexts of its words. Products take
half-precision operands and add up in single precision. Changes are added atomically, so none is lost.
"""

# mypy: disable-error-code="no-untyped-def"
# Triton reads annotations as its own types, so only compile-time constants have them.

import triton
import triton.language as tl

INPUTS, OUTPUTS = tl.constexpr(32), tl.constexpr(64)


@triton.jit
def _damped(rate, stiffness):
    """The rate for a row that all updates in flight pull this hard, by `damping.merge_weight`."""
    return rate / tl.maximum(rate * stiffness, 1.0)


@triton.jit
def _cells(matrix, rows, present, first_column, STRIDE: tl.constexpr, WIDTH: tl.constexpr, BLOCK: tl.constexpr):
    columns = first_column + tl.arange(0, BLOCK)[None, :]
    return matrix + rows.to(tl.int64)[:, None] * STRIDE + columns, present[:, None] & (columns < WIDTH)


@triton.jit
def _read(matrix, rows, present, column, STRIDE: tl.constexpr, WIDTH: tl.constexpr, BLOCK: tl.constexpr):
    cells, mask = _cells(matrix, rows, present, column, STRIDE, WIDTH, BLOCK)
    return tl.load(cells, mask, 0.0, cache_modifier=".cg")  # past L1, which never learns of other programs' changes


@triton.jit
def _add(matrix, rows, present, column, change, STRIDE: tl.constexpr, WIDTH: tl.constexpr, BLOCK: tl.constexpr):
    cells, mask = _cells(matrix, rows, present, column, STRIDE, WIDTH, BLOCK)
    tl.atomic_add(cells, change, mask, sem="relaxed")


@triton.jit
def _window(centres, lows, highs, places):
    """Whether each of `places` (columns) is in the context of each of `centres` (rows)."""
    inside = (places[None, :] >= lows[:, None]) & (places[None, :] < highs[:, None])
    return (inside & (places[None, :] != centres[:, None])).to(tl.float16)


@triton.jit
def _ngrams(part_starts, words, present):
    starts = tl.load(part_starts + words, present, 0)
    return starts, (tl.load(part_starts + words + 1, present, 0) - starts).to(tl.int32)


@triton.jit
def _word_vectors(
    matrix, part_starts, parts, text, places, present, column,
    STRIDE: tl.constexpr, WIDTH: tl.constexpr, BLOCK: tl.constexpr, SUBWORDS: tl.constexpr,
):  # fmt: skip
    """With subwords, a word is the mean of its own row and its n-grams."""
    words = tl.load(text + places, present, 0)
    vectors = _read(matrix, words, present, column, STRIDE, WIDTH, BLOCK)
    if SUBWORDS:
        starts, counts = _ngrams(part_starts, words, present)
        for part in range(tl.max(counts)):
            rows = tl.load(parts + starts + part, part < counts, 0)
            vectors += _read(matrix, rows, part < counts, column, STRIDE, WIDTH, BLOCK)
        vectors *= (1.0 / (counts + 1))[:, None]
    return vectors.to(tl.float16)


@triton.jit
def _move_words(
    matrix, part_starts, parts, crowds, text, places, present, column, change, pulls, rate,
    STRIDE: tl.constexpr, WIDTH: tl.constexpr, BLOCK: tl.constexpr, SUBWORDS: tl.constexpr,
):  # fmt: skip
    """A word's own row and each of its n-grams take the whole change. `pulls` is this update's stiffness by place."""
    words = tl.load(text + places, present, 0)
    own = tl.sum(tl.where(words[:, None] == words[None, :], pulls[None, :], 0.0), 1)
    present &= pulls > 0
    rates = _damped(rate, own + tl.load(crowds + words, present, 0.0))
    _add(matrix, words, present, column, change * rates[:, None], STRIDE, WIDTH, BLOCK)
    if SUBWORDS:
        starts, counts = _ngrams(part_starts, words, present)
        for part in range(tl.max(counts)):
            rows = tl.load(parts + starts + part, part < counts, 0)
            rates = _damped(rate, own + tl.load(crowds + rows, part < counts, 0.0))
            _add(matrix, rows, part < counts, column, change * rates[:, None], STRIDE, WIDTH, BLOCK)


@triton.jit
def _inputs(
    matrix, part_starts, parts, text, centres, lows, highs, start, end, column,
    STRIDE: tl.constexpr, WIDTH: tl.constexpr, BLOCK: tl.constexpr, SUBWORDS: tl.constexpr,
    SKIPGRAM: tl.constexpr, MEAN: tl.constexpr,
):  # fmt: skip
    """A block of columns of an update's input vectors."""
    if SKIPGRAM:
        places = start + tl.arange(0, INPUTS)
        inputs = _word_vectors(
            matrix, part_starts, parts, text, places, places < end, column, STRIDE, WIDTH, BLOCK, SUBWORDS
        )
    else:
        joined = tl.zeros((INPUTS, BLOCK), tl.float32)
        for first in range(start, end, INPUTS):
            places = first + tl.arange(0, INPUTS)
            vectors = _word_vectors(
                matrix, part_starts, parts, text, places, places < end, column, STRIDE, WIDTH, BLOCK, SUBWORDS
            )
            joined = tl.dot(_window(centres, lows, highs, places), vectors, joined)
        if MEAN:
            joined *= (1.0 / tl.maximum(highs - lows - 1, 1))[:, None]
        inputs = joined.to(tl.float16)
    return inputs


@triton.jit
def _bounds(all_lows, all_highs, first, count, SLOTS: tl.constexpr):
    """The places of a tile's words and the ends of their windows. Further slots have empty windows."""
    centres, present = first + tl.arange(0, SLOTS), tl.arange(0, SLOTS) < count
    return centres, tl.load(all_lows + centres, present, first), tl.load(all_highs + centres, present, first)


@triton.jit(do_not_specialize=["length", "first_output", "tile", "shared"])
def sweep(
    matrix, part_starts, parts, crowds, text, all_lows, all_highs, negatives, losses,
    length, first_output, tile, shared, negative_weight, input_stiffness, output_stiffness, first_rate, last_rate,
    STRIDE: tl.constexpr, WIDTH: tl.constexpr, BLOCK: tl.constexpr, SUBWORDS: tl.constexpr,
    SKIPGRAM: tl.constexpr, MEAN: tl.constexpr,
):  # fmt: skip
    """Train on `text[:length]`, as `planning.Plan` describes it, and leave each program's loss in `losses`.

    `crowds` holds for each row how hard the updates in flight are expected to pull it, per unit of learning rate.
    What an update does itself is counted exactly, at the two stiffnesses, both above 0, for each prediction.
    """
    tiles = tl.cdiv(length, tile)
    turns = tl.cdiv(tiles, tl.num_programs(0))
    first_tile = tl.program_id(0) * turns
    slots = tl.arange(0, OUTPUTS)
    is_negative = (slots >= tile) & (slots < tile + shared)
    loss = tl.zeros((OUTPUTS,), tl.float32)
    for number in range(first_tile, tl.minimum(first_tile + turns, tiles)):
        rate = first_rate + (last_rate - first_rate) * (number - first_tile) / turns
        first = number * tile
        count = tl.minimum(tile, length - first)
        centres, lows, highs = _bounds(all_lows, all_highs, first, count, INPUTS)
        low, high, sizes = tl.min(lows), tl.max(highs), highs - lows - 1

        present = (slots < count) | is_negative
        outputs = first_output + tl.load(text + first + slots, slots < count, 0)
        outputs += tl.load(negatives + number * shared + slots - tile, is_negative, 0)
        output_crowds = tl.load(crowds + outputs)

        for start in range(low, high if SKIPGRAM else low + 1, INPUTS):
            places = start + tl.arange(0, INPUTS)
            if SKIPGRAM:
                slot_centres, slot_lows, slot_highs = _bounds(all_lows, all_highs, first, count, OUTPUTS)
                pulled = _window(slot_centres, slot_lows, slot_highs, places)
            else:
                pulled = ((first + slots[:, None] == centres[None, :]) & (sizes > 0)[None, :]).to(tl.float16)
            # Every prediction pushes every negative away, unless that is the very word predicted.
            alike = (outputs[:, None] == outputs[None, :]).to(tl.float16)
            predictions = tl.sum(pulled.to(tl.float32), 0)
            pushed = tl.where(is_negative[:, None], predictions[None, :] - tl.dot(alike, pulled), 0.0) * negative_weight
            weights = pulled.to(tl.float32) + pushed
            uses = tl.sum(tl.dot(alike, weights.to(tl.float16)), 1)
            output_rates = _damped(rate, output_crowds + uses * output_stiffness)

            x = _inputs(
                matrix, part_starts, parts, text, centres, lows, highs, start, high, 0,
                STRIDE, WIDTH, BLOCK, SUBWORDS, SKIPGRAM, MEAN,
            )  # fmt: skip
            y = _read(matrix, outputs, present, 0, STRIDE, WIDTH, BLOCK).to(tl.float16)
            scores = tl.dot(y, tl.trans(x))
            for column in range(BLOCK, WIDTH, BLOCK):
                x = _inputs(
                    matrix, part_starts, parts, text, centres, lows, highs, start, high, column,
                    STRIDE, WIDTH, BLOCK, SUBWORDS, SKIPGRAM, MEAN,
                )  # fmt: skip
                y = _read(matrix, outputs, present, column, STRIDE, WIDTH, BLOCK).to(tl.float16)
                scores = tl.dot(y, tl.trans(x), scores)

            margins = tl.where(is_negative[:, None], -scores, scores)
            odds = tl.exp(-tl.abs(margins))
            loss += tl.sum(weights * (tl.log(1 + odds) + tl.maximum(-margins, 0.0)), 1)
            slopes = weights * tl.where(margins < 0, 1.0, odds) / (1 + odds)
            errors = tl.where(is_negative[:, None], -slopes, slopes).to(tl.float16)

            # Backwards, since the last block of columns is still at hand. For most sizes it is the only one.
            for done in range(0, WIDTH, BLOCK):
                column = (WIDTH - 1) // BLOCK * BLOCK - done
                if done > 0:
                    x = _inputs(
                        matrix, part_starts, parts, text, centres, lows, highs, start, high, column,
                        STRIDE, WIDTH, BLOCK, SUBWORDS, SKIPGRAM, MEAN,
                    )  # fmt: skip
                    y = _read(matrix, outputs, present, column, STRIDE, WIDTH, BLOCK).to(tl.float16)
                _add(matrix, outputs, present, column, tl.dot(errors, x) * output_rates[:, None], STRIDE, WIDTH, BLOCK)
                change = tl.dot(tl.trans(errors), y)
                if SKIPGRAM:
                    _move_words(
                        matrix, part_starts, parts, crowds, text, places, places < high, column,
                        change, predictions * input_stiffness, rate, STRIDE, WIDTH, BLOCK, SUBWORDS,
                    )  # fmt: skip
                else:
                    if not MEAN:  # as in gensim, a word takes the whole change of a mean, and its share of a sum's
                        change *= (1.0 / tl.maximum(sizes, 1))[:, None]
                    for context in range(low, high, INPUTS):
                        around = context + tl.arange(0, INPUTS)
                        window = _window(centres, lows, highs, around)
                        _move_words(
                            matrix, part_starts, parts, crowds, text, around, around < high, column,
                            tl.dot(tl.trans(window), change.to(tl.float16)),
                            tl.sum(window.to(tl.float32), 0) * input_stiffness, rate, STRIDE, WIDTH, BLOCK, SUBWORDS,
                        )  # fmt: skip
            tl.debug_barrier()  # the next update reads some of these rows, from other threads
    tl.store(losses + tl.program_id(0), tl.sum(loss))
