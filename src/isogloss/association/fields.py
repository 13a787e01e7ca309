"""Gramian Angular Fields: a series drawn as the image of the sums or differences of its angles."""

import math
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from isogloss.devices import usable_cores
from isogloss.errors import DataError, SettingError

_BLOCK_PIXELS = 1 << 21
_BLOCK_VALUES = 1 << 18  # of series, so that their float64 copy stays in the cache
_THREADED = 1 << 23  # pixels; for fewer, threads cost more than they save


def gaf(
    series: ArrayLike,
    image_size: int | float = 1.0,
    method: str = "summation",
    *,
    sample_range: tuple[float, float] | None = (-1, 1),
    overlapping: bool = False,
    flatten: bool = False,
) -> np.ndarray:
    """The float32 images, (n, size, size), of n series, equal to those of pyts. One series gives one image.

    `image_size` is a number of pixels or a fraction of the length. Each series is averaged down to that size and then
    scaled onto `sample_range`; a constant one lands on the lower bound. With None, values must lie in [-1, 1] already.
    """
    if method not in ("summation", "s", "difference", "d"):
        raise SettingError(f"method must be 'summation' or 'difference', not {method!r}")
    rows = as_rows(series, "series")
    size = _pixels(image_size, rows.shape[1])
    images: np.ndarray = np.empty((len(rows), size, size), np.float32)
    block = max(1, min(_BLOCK_PIXELS // size**2, _BLOCK_VALUES // rows.shape[1]))

    def draw(start: int) -> None:
        scaled = rescale(shrink(rows[start : start + block], size, overlapping), sample_range)
        cos, sin = scaled.astype(np.float32), np.sqrt((1 - scaled * scaled).astype(np.float32))
        # The image has rank two, so one matrix product writes each pixel once.
        left = (cos, -sin) if method[0] == "s" else (sin, -cos)
        np.matmul(np.stack(left, 2), np.stack((cos, sin), 1), out=images[start : start + block])

    starts = range(0, max(len(rows), 1), block)
    if images.size < _THREADED:
        list(map(draw, starts))
    else:
        with ThreadPoolExecutor(usable_cores()) as pool:
            list(pool.map(draw, starts))
    if flatten:
        images = images.reshape(len(rows), size * size)
    return images[0] if np.ndim(series) == 1 else images


def as_rows(values: ArrayLike, name: str) -> np.ndarray:
    """`values` as a 2-D array of finite numbers, copied only if they are not floats. One series becomes one row."""
    try:
        rows = np.ma.filled(values.astype(float), np.nan) if np.ma.isMA(values) else np.asarray(values)
        if rows.dtype.kind == "c":
            raise TypeError("these are complex")
        rows = rows if rows.dtype.kind == "f" else rows.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} must be rows of real numbers, all of one length ({error})") from error
    if rows.ndim not in (1, 2) or rows.shape[-1] < 2:
        raise DataError(f"{name} must have the shape (rows, length), with a length of 2 or more, not {rows.shape}")
    rows = np.atleast_2d(rows)
    for start in range(0, len(rows), 4096):
        if not (finite := np.isfinite(rows[start : start + 4096])).all():
            row, place = np.argwhere(~finite)[0]
            raise DataError(
                f"{name}[{start + row}, {place}] is {rows[start + row, place]}: "
                "fill the gaps, by interpolation say, or leave that row out"
            )
    return rows


def shrink(rows: np.ndarray, size: int, overlapping: bool = False) -> np.ndarray:
    """Piecewise aggregate approximation: the means of `size` segments of each row, in float64."""
    length = rows.shape[1]
    if size == length:
        return np.asarray(rows, np.float64)
    # The means of a constant row must be exactly equal. They are for float32 values, whose sums float64 holds
    # exactly; wider ones are measured from the first.
    origin = rows[:, :1] if rows.itemsize > 4 else 0
    moved = rows - origin if rows.itemsize > 4 else rows
    if overlapping:
        width = math.ceil(length / size)
        starts = np.arange(size) * width - np.linspace(0, size * width - length, size).astype(int)
        return origin + moved[:, starts[:, None] + np.arange(width)].mean(2, np.float64)
    bounds = np.linspace(0, length, size + 1).astype(int)
    return origin + np.add.reduceat(moved, bounds[:-1], axis=1, dtype=np.float64) / np.diff(bounds)


def rescale(rows: np.ndarray, sample_range: tuple[float, float] | None = (-1, 1)) -> np.ndarray:
    """Each row stretched from its least to its greatest value onto `sample_range`."""
    if sample_range is None:
        if (largest := np.abs(rows).max(initial=0)) > 1:
            raise DataError(f"with sample_range=None all values must lie between -1 and 1, but one reaches {largest:g}")
        return rows
    if np.shape(sample_range) != (2,) or not -1 <= sample_range[0] < sample_range[1] <= 1:
        raise SettingError(f"sample_range must be (low, high) with -1 <= low < high <= 1, not {sample_range!r}")
    low, high = sample_range
    each = np.arange(len(rows))  # on short rows, argmin is several times faster than min
    least, most = rows[each, rows.argmin(1), None], rows[each, rows.argmax(1), None]
    scaled = rows - least
    scaled /= np.where(most > least, most - least, 1) / (high - low)
    scaled += low
    return np.minimum(scaled, high, out=scaled)


def _pixels(image_size: object, length: int) -> int:
    if isinstance(image_size, Integral):
        if 1 <= int(image_size) <= length:
            return int(image_size)
    elif isinstance(image_size, Real) and 0 < float(image_size) <= 1:
        return math.ceil(float(image_size) * length)
    raise SettingError(
        f"image_size must be a whole number from 1 to the length of the series, {length}, "
        f"or a fraction up to 1.0, not {image_size!r}"
    )
