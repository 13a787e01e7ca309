"""The Dask workers that hold a corpus, and what to do when one is lost."""

import pkgutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from distributed import Client, Future, wait

import isogloss
from isogloss.errors import ClusterError, IsoglossError
from isogloss.text.splitter import Splitter
from isogloss.training.cluster.parts import Share
from isogloss.training.cluster.replica import Replica

_Result = TypeVar("_Result")
_PATIENCE = 120  # seconds to wait for a first worker
_MOST_LOSSES = 4  # in a row, with no work done in between


class _WorkerLostError(Exception):
    pass


def wait_for_workers(client: Client) -> list[str]:
    if not isinstance(client, Client):
        raise ClusterError(f"client must be a dask.distributed.Client, not {client!r:.60}")
    if client.status != "running":
        raise ClusterError(f"the Dask client is {client.status}")
    try:
        client.wait_for_workers(1, timeout=_PATIENCE)
        return sorted(client.nthreads())
    except OSError as error:  # a time-out is one too
        raise ClusterError(f"the Dask scheduler has no workers: {error}") from error


def _call(replica: Replica, method: Callable[..., _Result], *arguments: Any) -> _Result:
    with replica.lock:
        return method(replica, *arguments)


class Crew:
    """Each replica is a task's result, so Dask frees it when this object goes or the caller dies."""

    def __init__(self, client: Client, parts: list[list[Share]], splitter: Splitter) -> None:
        self.client, self._parts, self._splitter = client, parts, splitter
        self.replicas: dict[str, Future] = {}
        self.homes: dict[int, str] = {}
        self.stamps: dict[int, tuple[int, int]] = {}  # each part's length and checksum
        self.attempt = 0
        self._is_whole = False

    def parts_at(self, worker: str) -> list[int]:
        return [part for part, home in self.homes.items() if home == worker]

    def submit(self, worker: str, function: Callable[..., Any], *arguments: Any) -> Future:
        if self.client.status != "running":
            raise ClusterError(f"the Dask client is {self.client.status}")
        return self.client.submit(function, *arguments, workers=[worker], pure=False)

    def ask(self, worker: str, method: Callable[..., Any], *arguments: Any) -> Future:
        """Call a method of a worker's replica."""
        return self.submit(worker, _call, self.replicas[worker], method, *arguments)

    def gather(self, futures: Sequence[Future]) -> list[Any]:
        """Their results. A task that is tied to a lost worker would wait for ever, so the workers are watched."""
        pending = set(futures)
        while pending:
            try:
                done, pending = wait(pending, timeout=0.5, return_when="FIRST_COMPLETED")
            except TimeoutError:
                self._check_present()
                continue
            for future in done:
                if future.status == "error":
                    future.result()
        while True:  # a result can be lost with its worker after it was made
            try:
                return [future.result(timeout=0.5) for future in futures]
            except TimeoutError:
                self._check_present()

    def persist(self, action: Callable[[], _Result]) -> _Result:
        """Run `action` with every part on a live worker, and again from its start whenever one is lost."""
        for _ in range(_MOST_LOSSES):
            try:
                with self._blaming_lost_workers():
                    if not self._is_whole:
                        self._muster()
                    return action()
            except _WorkerLostError as loss:
                self._is_whole, last = False, str(loss)
        raise ClusterError(f"workers keep dying, last of all {last}; see their logs, and give them more memory")

    @contextmanager
    def _blaming_lost_workers(self) -> Iterator[None]:
        """Dask reports a death in many ways, depending on what was under way."""
        try:
            yield
        except (IsoglossError, _WorkerLostError):
            raise
        except Exception:
            self._check_present()
            raise

    def _check_present(self) -> None:
        try:
            lost = self.replicas.keys() - self.client.nthreads().keys()
        except Exception as error:
            raise ClusterError(f"the connection to the Dask scheduler was lost: {error}") from error
        if lost:
            raise _WorkerLostError(", ".join(sorted(lost)))

    def _muster(self) -> None:
        self.attempt += 1
        present = wait_for_workers(self.client)
        threads = self.client.nthreads()
        self.replicas = {worker: replica for worker, replica in self.replicas.items() if worker in present}
        self.homes = {part: home for part, home in self.homes.items() if home in present}
        for part in range(len(self._parts)):
            if part not in self.homes:
                self.homes[part] = min(present, key=lambda worker: len(self.parts_at(worker)))
        newcomers = sorted(set(self.homes.values()) - self.replicas.keys())
        self._check_versions(newcomers)
        self.replicas |= {worker: self.submit(worker, Replica, threads.get(worker, 1)) for worker in newcomers}
        reads = {
            part: self.ask(home, _read, home, part, self._parts[part], self._splitter)
            for part, home in self.homes.items()
        }
        for part, stamp in zip(reads, self.gather(list(reads.values())), strict=True):
            if self.stamps.setdefault(part, stamp) != stamp:
                raise ClusterError(f"the corpus has changed since it was counted: see {self._parts[part][0].name}")
        self._is_whole = True

    def _check_versions(self, workers: list[str]) -> None:
        ask = pkgutil.resolve_name, "isogloss:__version__"  # none of our functions, which a worker may lack
        found = self.client.run(*ask, workers=workers, on_error="return") if workers else {}
        for worker, version in found.items():
            if version != isogloss.__version__ and not isinstance(version, OSError):  # a lost worker is seen later
                has = f"isogloss {version}" if isinstance(version, str) else "no isogloss"
                raise ClusterError(f"the worker at {worker} has {has}; install {isogloss.__version__} there, as here")


def _read(replica: Replica, worker: str, part: int, shares: list[Share], splitter: Splitter) -> tuple[int, int]:
    try:
        return replica.read(part, shares, splitter)
    except IsoglossError as error:
        raise type(error)(f"{error} (on the worker at {worker})") from None
