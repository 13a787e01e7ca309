"""Working through a large file or matrix a block at a time."""

import errno
import mmap
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice
from typing import TypeVar

import numpy as np
import numpy.typing as npt

from isogloss.devices import usable_cores
from isogloss.errors import FileError

Block = TypeVar("Block")
Result = TypeVar("Result")

BLOCK_BYTES = 1 << 20
SPILL_BYTES = 1 << 30
_MAX_THREADS = 8  # beyond these, the one thread that reads the file cannot keep up


def row_blocks(matrix: np.ndarray, size: int = BLOCK_BYTES) -> list[slice]:
    """Runs of rows of about `size` bytes each, as float32."""
    step = max(1, size // (4 * max(1, matrix.shape[1])))
    return [slice(start, min(start + step, len(matrix))) for start in range(0, len(matrix), step)]


def threads() -> int:
    return min(usable_cores(), _MAX_THREADS)


def in_parallel(job: Callable[[Block], Result], blocks: Iterable[Block]) -> Iterator[Result]:
    """`map` on all cores, taking only a few blocks ahead of the results used."""
    blocks = iter(blocks)
    first = list(islice(blocks, 2))
    if len(first) < 2:
        yield from map(job, first)
        return
    workers = threads()
    running: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for block in chain(first, blocks):
            running.append(pool.submit(job, block))
            if len(running) > 2 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


@contextmanager
def temporary_space() -> Iterator[None]:
    """Say which disk is full, since it need not be one that the user named."""
    try:
        yield
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        raise FileError(f"no space is left in {tempfile.gettempdir()}: set TMPDIR to a roomier folder") from error


def stacked(blocks: Iterable[np.ndarray], shape: tuple[int, int], dtype: npt.DTypeLike = np.float32) -> np.ndarray:
    """One matrix from runs of its rows. Above `SPILL_BYTES` it is mapped from a temporary file, to spare memory."""
    if shape[0] * shape[1] * np.dtype(dtype).itemsize > SPILL_BYTES:
        with temporary_space(), tempfile.TemporaryFile() as file:
            for block in blocks:
                file.write(np.ascontiguousarray(block, dtype).data)
            file.flush()
            return np.ndarray(shape, dtype, mmap.mmap(file.fileno(), 0))
    matrix, start = np.empty(shape, dtype), 0
    for block in blocks:
        matrix[start : start + len(block)] = block
        start += len(block)
    return matrix
