"""Long jobs: their bars, on standard error and only where that is a terminal, and the signals that stop them."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STOP_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]


class Bar:
    """The handle of one running job. Safe to call from any thread."""

    def __init__(self, update: Callable[..., None] = lambda **_: None) -> None:
        self._update = update

    def advance(self, amount: float = 1) -> None:
        self._update(advance=amount)

    def note(self, text: str) -> None:
        """Show a few words beside the bar, such as the loss."""
        self._update(note=text)


@contextmanager
def progress(description: str, total: float | None = None, *, done: float = 0) -> Iterator[Bar]:
    """Show a bar with the time left while the block runs. With no total it only pulses."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield Bar()
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.fields[note]}", markup=False),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        refresh_per_second=4,
    ) as display:
        task = display.add_task(description, total=total, completed=int(done), note="")
        yield Bar(lambda **change: display.update(task, **change))
