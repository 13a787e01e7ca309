"""How the program ends when it fails or is told to stop: tidily, in a line or two, and with the right status."""

import signal
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from isogloss.cli.output import note, show
from isogloss.errors import IsoglossError
from isogloss.progress import STOP_SIGNALS


@contextmanager
def tidy_ending() -> Iterator[None]:
    try:
        with _stopping_as_on_ctrl_c(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: note(f"warning: {message}")
            try:
                yield
            finally:
                show(end="")  # whatever is still in the buffer
    except (IsoglossError, OSError, MemoryError) as error:
        for line in f"error: {_message(error)}".split("\n"):
            note(line)
        sys.exit(1)


@contextmanager
def _stopping_as_on_ctrl_c() -> Iterator[None]:
    """`kill`, a job scheduler and a closed terminal would otherwise leave drafts behind, and lose a checkpoint.

    The signal decides the status, since an import that is interrupted may raise any error.
    """
    received = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    with ExitStack() as handlers:
        for number in STOP_SIGNALS:
            if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):  # `nohup` ignores some
                handlers.callback(signal.signal, number, signal.signal(number, stop))
        try:
            yield
        finally:
            if received:
                sys.exit(128 + received[0])


def _message(error: Exception) -> str:
    modules = {frame.f_globals.get("__name__") for frame, _ in traceback.walk_tb(error.__traceback__)}
    if isinstance(error, OSError) and "numba.core.caching" in modules:
        return f"cannot keep the compiled kernels: {error.strerror}; set NUMBA_CACHE_DIR to a folder with more room"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error) or "out of memory"
