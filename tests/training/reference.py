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


def cbow(weights, batches, rate, mean=True):
    """All of a batch's errors are worked out before anything changes. Returns the loss."""
    loss = 0
    for batch in batches:
        windows = [window for window in batch if len(window[0])]
        before = [weights[context].sum(axis=0) / (len(context) if mean else 1) for context, _, _ in windows]
        errors = [
            slopes_and_loss(row, weights[window[1]], window[2]) for row, window in zip(before, windows, strict=True)
        ]
        for (context, outputs, _), joined, (slopes, own_loss) in zip(windows, before, errors, strict=True):
            hidden, loss = joined.copy(), loss + own_loss
            for some, some_slopes in tiles(outputs, slopes):
                start = hidden.copy()
                for output, slope in zip(some, some_slopes, strict=True):
                    hidden += rate * slope * weights[output]
                    weights[output] += rate * slope * start
            np.add.at(weights, context, (hidden - joined) / (1 if mean else len(context)))
    return loss
