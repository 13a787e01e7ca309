"""A corpus that stays on the workers. The caller has only its words and counts."""

import zlib
from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from distributed import Client

from isogloss.progress import progress
from isogloss.text.splitter import Splitter
from isogloss.training.cluster.crew import Crew, wait_for_workers
from isogloss.training.cluster.parts import Stored, deal
from isogloss.training.cluster.replica import Replica
from isogloss.training.corpus import Corpus


@dataclass(frozen=True)
class RemoteCorpus(Corpus):
    """`tokens` is empty."""

    crew: Crew

    @property
    def length(self) -> int:
        return sum(length for length, _ in self.crew.stamps.values())

    @property
    def checksum(self) -> int:
        return zlib.crc32(repr(sorted(self.crew.stamps.items())).encode())

    @property
    def parts(self) -> int:
        return len(self.crew.stamps)


def read_on_cluster(client: Client, files: list[Stored], splitter: Splitter, parts: int | None) -> RemoteCorpus:
    """Have the workers encode the files, in one part for each unless a resumed run says how many."""
    workers = wait_for_workers(client)
    crew = Crew(client, deal(files, parts or len(workers)), splitter)

    def take_census() -> RemoteCorpus:
        numbers: defaultdict[Any, int] = defaultdict(count().__next__)
        counts, sentences = np.zeros(0, np.int64), 0
        for part, home in sorted(crew.homes.items()):  # one at a time, so that memory follows the vocabulary
            ((keys, found, ended),) = crew.gather([crew.ask(home, Replica.census, part)])
            places = np.fromiter(map(numbers.__getitem__, keys), np.int64, len(keys))
            counts = np.pad(counts, (0, len(numbers) - len(counts)))
            counts[places] += found
            sentences += ended
        return RemoteCorpus(np.empty(0, np.uint32), list(numbers), counts, sentences, crew)

    with progress(f"Reading on {len(workers)} workers"):
        return crew.persist(take_census)
