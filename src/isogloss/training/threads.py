"""A team of threads, for kernels that run without the GIL."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import pairwise
from typing import Any, TypeVar

_Result = TypeVar("_Result")


class Team(ThreadPoolExecutor):
    def __init__(self, size: int) -> None:
        super().__init__(size + 1, "isogloss")  # the caller is a member, so two are spare
        self.size = size

    def each(self, job: Callable[[int], _Result]) -> list[_Result]:
        """`job(0)` to `job(size - 1)` at once, the first on the calling thread. None outlives the call."""
        others = [self.submit(job, member) for member in range(1, self.size)]
        try:
            return [job(0), *(other.result() for other in others)]
        finally:
            wait(others)

    def over(self, start: int, end: int, job: Callable[[int, int], object]) -> None:
        """Share out a range: `job(first, last)` for one part on each thread."""
        parts = list(pairwise(start + (end - start) * member // self.size for member in range(self.size + 1)))
        self.each(lambda member: job(*parts[member]))

    def ahead(self, items: Iterator[_Result]) -> Iterator[_Result]:
        """The same items, each made on a spare thread while the one before is used. None may be None."""
        if self.size == 1:
            yield from items
            return
        coming = self.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = self.submit(next, items, None)
            yield item

    def behind(self, job: Callable[..., object], calls: Iterator[tuple[Any, ...]]) -> None:
        """`job(*call)` for each call in order, on a spare thread while the next is made."""
        running = None
        for call in calls:
            if running:
                running.result()
            running = self.submit(job, *call)
            if self.size == 1:
                running.result()
        if running:
            running.result()
