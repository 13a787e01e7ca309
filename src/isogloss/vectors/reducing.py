"""Smaller vectors: fewer words, fewer dimensions, half precision."""

import numpy as np

from isogloss.errors import DataError, SettingError
from isogloss.formats.blocks import row_blocks, stacked
from isogloss.formats.content import first_non_finite, shown
from isogloss.progress import progress
from isogloss.vectors.keyed import KeyedVectors
from isogloss.vectors.loading import check_limit
from isogloss.vectors.subwords import Subwords

_FITTED_WORDS = 100_000  # the first, and so the most frequent: rare words' vectors are mostly noise
_BLOCK_BYTES = 1 << 23


def reduce(
    vectors: KeyedVectors,
    *,
    limit: int | None = None,
    vector_size: int | None = None,
    half: bool = False,
    subwords: bool = True,
) -> KeyedVectors:
    """The first `limit` words, on their `vector_size` principal axes, in float16 if `half`.

    Words and subwords are projected alike and not shifted, so unseen words keep their place and zero rows stay zero.
    An array that needs no change is shared with `vectors`.
    """
    check_limit(limit)
    if vector_size is not None and not (
        isinstance(vector_size, int | np.integer) and 1 <= vector_size <= vectors.vector_size
    ):
        raise SettingError(f"vector_size must be from 1 to the present {vectors.vector_size}, not {vector_size!r}")
    result = vectors.selected(limit)
    axes = None if vector_size in {None, vectors.vector_size} else _principal_axes(result.vectors)[:, :vector_size]
    dtype = np.dtype(np.float16) if half else vectors.dtype

    result.vectors = _converted("Reducing words", result.vectors, axes, dtype)
    if half and (row := first_non_finite(result.vectors)) is not None:
        raise DataError(f"the vector of {shown(result.index_to_key[row])} does not fit half precision, ±65,504")
    result.subwords = None
    if subwords and (old := vectors.subwords):
        table = _converted("Reducing subwords", old.table, axes, dtype)
        if half and first_non_finite(table) is not None:
            raise DataError("the subword table does not fit half precision, ±65,504")
        result.subwords = Subwords(table, old.min_n, old.max_n, old.bucket, old.remap)
    return result


def _principal_axes(matrix: np.ndarray) -> np.ndarray:
    """Orthonormal columns, by falling variance."""
    sample = matrix[:_FITTED_WORDS]
    if len(sample) < 2:
        raise DataError(f"principal axes need at least 2 words, not {len(sample)}")
    mean = sample.mean(axis=0, dtype=np.float64)
    scatter = np.zeros((len(mean), len(mean)))
    for block in row_blocks(sample, _BLOCK_BYTES):
        centred = sample[block] - mean
        scatter += centred.T @ centred
    axes = np.linalg.eigh(scatter).eigenvectors[:, ::-1]
    # An axis has no sign of its own; fixing one gives the same result on every machine.
    return (axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(axes))])).astype(np.float32)


def _converted(description: str, matrix: np.ndarray, axes: np.ndarray | None, dtype: np.dtype) -> np.ndarray:
    if axes is None and matrix.dtype == dtype:
        return matrix
    with progress(description, len(matrix)) as bar, np.errstate(over="ignore"):

        def convert(block: slice) -> np.ndarray:
            rows = np.array(matrix[block], np.float32)  # a mapped table may be unaligned, which BLAS cannot use
            bar.advance(len(rows))
            return rows if axes is None else rows @ axes

        shape = (len(matrix), (matrix if axes is None else axes).shape[1])
        return stacked(map(convert, row_blocks(matrix, _BLOCK_BYTES)), shape, dtype)
