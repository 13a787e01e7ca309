"""Where the `isogloss` program starts. Nothing slow is imported until Ctrl-C can be caught."""

import atexit
import gc
import sys


def main(arguments: list[str] | None = None) -> None:
    try:
        from isogloss.cli.ending import tidy_ending
        from isogloss.cli.program import build_app
    except KeyboardInterrupt:
        sys.exit(130)
    atexit.register(gc.freeze)  # or Python spends a tenth of a query's time looking for garbage as it exits
    words = sys.argv[1:] if arguments is None else arguments
    with tidy_ending():
        build_app(words[0] if words else None)(arguments, prog_name="isogloss")
