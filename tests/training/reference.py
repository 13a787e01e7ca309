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


def train_window(weights, context, outputs, signs, rate, *, skipgram, cbow_mean):
    """One word's window, four inputs and six outputs at a time. The last row of `weights` is scratch."""

    def against_all_outputs(inputs):
        tiles = range(0, len(outputs), 6)
        return sum(update(weights, inputs, outputs[at : at + 6], signs[at : at + 6], rate) for at in tiles)

    if skipgram:
        return sum(against_all_outputs(context[at : at + 4]) for at in range(0, len(context), 4))
    hidden = weights[-1] = weights[context].mean(axis=0) if cbow_mean else weights[context].sum(axis=0)
    loss = against_all_outputs([-1])
    np.add.at(weights, context, (weights[-1] - hidden) / (1 if cbow_mean else len(context)))
    return loss
