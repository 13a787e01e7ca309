"""What the benchmarks share: where the data is, a stopwatch, and the table that they print."""

import platform
import time
from importlib.metadata import packages_distributions, version
from pathlib import Path

from isogloss.devices import usable_cores

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def timed(job, repeats=1):
    """The shortest wall time of `job()` in seconds, and its last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = job()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def print_header(*packages):
    installed_as = packages_distributions()
    names = [installed_as.get(name, [name])[0] for name in ("isogloss", "numpy", *packages)]
    versions = ", ".join(f"{name} {version(name)}" for name in names)
    print(f"{platform.machine()}, {usable_cores()} cores, Python {platform.python_version()}, {versions}\n")
    print("| Work | Peer | isogloss | Ratio | Notes |\n| --- | --- | --- | --- | --- |", flush=True)


def print_row(work, peer_seconds, our_seconds, notes=""):
    ratio = peer_seconds / our_seconds
    print(f"| {work} | {peer_seconds:.3g} s | {our_seconds:.3g} s | {ratio:.1f}x | {notes} |", flush=True)
