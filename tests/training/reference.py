"""Word2vec's update, slowly and obviously, in float64."""

import numpy as np


def slopes_and_loss(inputs, outputs, signs):
    """For each input and output, the downhill slope of log(1 + exp(-sign * score)); and the sum of those losses."""
    margins = inputs @ outputs.T * signs
    return signs / (1 + np.exp(margins)), (np.log1p(np.exp(-margins)) * abs(signs)).sum()


def update(weights, inputs, outputs, signs, rate):
    """One step of gradient descent on the rows `inputs` against the rows `outputs`. Returns the loss before it."""
    before = weights[inputs]
    slopes, loss = slopes_and_loss(before, weights[outputs], signs)
    changes = np.zeros_like(before)
    for column, output in enumerate(outputs):
        changes += rate * np.outer(slopes[:, column], weights[output])
        weights[output] += rate * slopes[:, column] @ before
    np.add.at(weights, inputs, changes)
    return loss


def tiles(outputs, signs):
    return [(outputs[at : at + 6], signs[at : at + 6]) for at in range(0, len(outputs), 6)]


def skipgram(weights, windows, rate):
    """Each word's window, four inputs and six outputs at a time. Returns the loss."""
    return sum(
        update(weights, context[at : at + 4], *tile, rate)
        for context, outputs, signs in windows
        for at in range(0, len(context), 4)
        for tile in tiles(outputs, signs)
    )


def cbow(weights, windows, rate, mean=True):
    """Four words at a time, and the errors of four of their tiles at a time. Returns the loss."""
    loss = 0
    for first in range(0, len(windows), 4):
        batch = [window for window in windows[first : first + 4] if len(window[0])]
        before = [weights[context].sum(axis=0) / (len(context) if mean else 1) for context, _, _ in batch]
        after = [row.copy() for row in before]
        work = [(hidden, *tile) for hidden, window in zip(after, batch, strict=True) for tile in tiles(*window[1:])]
        for some in (work[at : at + 4] for at in range(0, len(work), 4)):
            errors = [slopes_and_loss(hidden, weights[outputs], signs) for hidden, outputs, signs in some]
            for (hidden, outputs, _), (slopes, tile_loss) in zip(some, errors, strict=True):
                joined, loss = hidden.copy(), loss + tile_loss
                for output, slope in zip(outputs, slopes, strict=True):
                    hidden += rate * slope * weights[output]
                    weights[output] += rate * slope * joined
        for (context, _, _), old, new in zip(batch, before, after, strict=True):
            np.add.at(weights, context, (new - old) / (1 if mean else len(context)))
    return loss
