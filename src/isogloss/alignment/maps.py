"""Linear maps into a joint space, from paired rows of unit length. The algebra runs on NumPy or PyTorch arrays."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from array_api_compat import array_namespace, device

Array: TypeAlias = Any

_STEPS, _BATCH, _TEMPERATURE = 40, 1024, 0.1
_RATE = 0.07  # as a share of a matrix entry's usual size
_TINY = 1e-12


class Maps(NamedTuple):
    """A source row times `source` lies in the same space as a target row times `target`."""

    source: Array
    target: Array


def procrustes(source: Array, target: Array) -> Maps:
    """The orthogonal map that brings the pairs closest. The narrower side is padded, so no distance changes."""
    xp = array_namespace(source, target)
    width = max(source.shape[1], target.shape[1])
    padding = xp.eye(target.shape[1], width, dtype=target.dtype, device=device(target))
    u, _, vt = xp.linalg.svd(xp.astype(source.T @ target @ padding, xp.float64), full_matrices=False)
    return Maps(xp.astype(u @ vt, source.dtype), padding)


def whitened(source: Array, target: Array) -> Maps:
    """Whiten each side, rotate the two together, weigh each axis by how well they agree on it, and half undo the
    whitening. These are the steps of Artetxe, Labaka and Agirre (2018), with other exponents.
    """
    xp = array_namespace(source, target)
    (source, source_flat), (target, target_flat) = _without_mean(source), _without_mean(target)
    (source_in, source_out), (target_in, target_out) = _whitening(source), _whitening(target)
    u, agreement, vt = xp.linalg.svd(source_in @ (source.T @ target) @ target_in, full_matrices=False)
    v, weights = vt.T, agreement / (agreement[0] + _TINY)
    return Maps(
        source_flat @ source_in @ (u * weights) @ (u.T @ source_out @ u),
        target_flat @ target_in @ (v * weights) @ (v.T @ target_out @ v),
    )


def contrasted(source: Array, target: Array, start: Maps, seed: int) -> Maps:
    """Move both maps so that each pair is closer than the other pairings in a batch: Adam on symmetric InfoNCE."""
    xp = array_namespace(source, target)
    rng = np.random.default_rng(seed)
    rows, flats = zip(_without_mean(source), _without_mean(target), strict=True)
    matrices = [matrix / xp.mean(_lengths(side[:_BATCH] @ matrix)) for side, matrix in zip(rows, start, strict=True)]
    means, squares = [0.0, 0.0], [0.0, 0.0]
    for step in range(1, _STEPS + 1):
        batch = xp.asarray(rng.permutation(source.shape[0])[:_BATCH], device=device(source))
        gradients = contrast_gradients(rows[0][batch], rows[1][batch], Maps(*matrices))
        for side, gradient in enumerate(gradients):
            means[side] = 0.9 * means[side] + 0.1 * gradient
            squares[side] = 0.999 * squares[side] + 0.001 * gradient * gradient
            rate = _RATE / gradient.shape[0] ** 0.5 * (1 - (step - 1) / _STEPS) / (1 - 0.9**step)
            matrices[side] -= rate * means[side] / (xp.sqrt(squares[side] / (1 - 0.999**step)) + 1e-8)
    return Maps(flats[0] @ matrices[0], flats[1] @ matrices[1])


def contrast_gradients(source: Array, target: Array, maps: Maps) -> Maps:
    """The gradient of the summed loss, times the temperature."""
    xp = array_namespace(source, target)
    left, right = source @ maps.source, target @ maps.target
    left_lengths, right_lengths = _lengths(left), _lengths(right)
    left, right = left / left_lengths, right / right_lengths
    shares = xp.exp((left / _TEMPERATURE) @ right.T)  # cosines are bounded, so this cannot overflow
    shares *= 0.5 / xp.sum(shares, axis=1, keepdims=True) + 0.5 / xp.sum(shares, axis=0)

    def back(rows: Array, directions: Array, lengths: Array, pull: Array) -> Array:
        return rows.T @ ((pull - directions * xp.sum(pull * directions, axis=1, keepdims=True)) / lengths)

    return Maps(
        back(source, left, left_lengths, shares @ right - right),
        back(target, right, right_lengths, shares.T @ left - left),
    )


def _lengths(rows: Array) -> Array:
    xp = array_namespace(rows)
    return xp.sqrt(xp.vecdot(rows, rows) + _TINY)[:, None]


def _without_mean(rows: Array) -> tuple[Array, Array]:
    """The rows without their common direction, at unit length, and the matrix that removes it.

    This does the work of centring but stays linear, so the same matrix serves for subword rows.
    """
    xp = array_namespace(rows)
    mean = xp.mean(rows, axis=0, keepdims=True)
    mean = mean / _lengths(mean)
    rest = rows - (rows @ mean.T) * mean
    return rest / _lengths(rest), xp.eye(rows.shape[1], dtype=rows.dtype, device=device(rows)) - mean.T * mean


def _whitening(rows: Array) -> tuple[Array, Array]:
    """The covariance to the powers -1/2 and 1/4. With few rows the ridge grows, until both are the identity."""
    xp = array_namespace(rows)
    variances, axes = xp.linalg.eigh(rows.T @ rows)
    ridge = 0.02 + (rows.shape[1] / rows.shape[0]) ** 2
    variances = (xp.abs(variances) / (xp.mean(variances) + _TINY) + ridge) / (1 + ridge)
    return (axes * variances**-0.5) @ axes.T, (axes * variances**0.25) @ axes.T
