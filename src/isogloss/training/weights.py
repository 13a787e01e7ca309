"""All of a model's rows, in one matrix laid out for the kernels."""

import numpy as np

from isogloss.training.kernels.randomness import fill_uniform
from isogloss.training.kernels.simd import LINE
from isogloss.training.settings import Settings
from isogloss.training.threads import Team


def aligned_rows(rows: int, stride: int) -> np.ndarray:
    """Zeros whose rows start on cache lines, so that no two share one."""
    room = np.zeros(rows * stride + 2 * LINE, np.float32)
    start = -room.ctypes.data % (8 * LINE) // 4
    return room[start : start + rows * stride].reshape(rows, stride)


def section_sizes(words: int, settings: Settings) -> dict[str, int]:
    return {
        "inputs": words,
        "outputs": words if settings.negative else 0,
        "nodes": words if settings.hs else 0,  # one more than the tree has, as in gensim
        "spare": 1,
        "ngrams": settings.bucket,
    }


class Weights:
    """The sections of `section_sizes`, in that order. Rows are padded with zeros, which training leaves zero."""

    def __init__(self, words: int, settings: Settings) -> None:
        self.sizes = section_sizes(words, settings)
        self.first = dict(zip(self.sizes, np.cumsum([0, *self.sizes.values()]).tolist(), strict=False))
        self.vector_size = settings.vector_size
        self.matrix = aligned_rows(sum(self.sizes.values()), -(-self.vector_size // LINE) * LINE)
        self.sections = {
            name: self.matrix[self.first[name] :][:size, : self.vector_size]
            for name, size in self.sizes.items()
            if size and name != "spare"
        }

    def randomize(self, name: str, seed: int, workers: int) -> None:
        first = self.first[name]
        stream = int(np.random.default_rng([seed, first]).integers(2**63))
        with Team(workers if self.sizes[name] > 100_000 else 1) as team:
            team.over(
                first, first + self.sizes[name], lambda a, b: fill_uniform(self.matrix, a, b, self.vector_size, stream)
            )

    def take(self, arrays: dict[str, np.ndarray]) -> None:
        """Start each named section with these rows."""
        for name, rows in arrays.items():
            if rows is not self.sections[name]:
                self.sections[name][: len(rows)] = rows
