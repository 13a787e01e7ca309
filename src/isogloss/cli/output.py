"""What every command prints: a table for people, or JSON for programs."""

import json
import math
import os
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import typer

from isogloss.errors import FileError

JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

# Control codes, line separators, direction overrides, and the surrogates that stand for bytes that are not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """A user's text with everything that a terminal would obey, or the output cannot encode, spelled out."""
    if text.isascii() and text.isprintable():
        return text
    encoding = sys.stdout.encoding or "utf-8"  # on Windows, a legacy code page once the output is redirected
    text = _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)
    return text.encode(encoding, "backslashreplace").decode(encoding)


def note(message: str) -> None:
    """Say something beside the result, on standard error."""
    print(printable(message), file=sys.stderr)


def show(text: str = "", end: str = "\n") -> None:
    """Print a result at once, so that a full disk is noticed while it can still be named."""
    try:
        print(text, end=end, flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would complain again at exit
        if isinstance(error, BrokenPipeError):  # as under `| head`
            sys.exit(141)
        raise FileError(f"cannot write standard output: {error.strerror}") from error


def print_json(data: Any) -> None:
    show(json.dumps(_plain(data), indent=2))


def print_rows(rows: Sequence[Any], as_json: bool = False) -> None:
    """Print records (named tuples, dataclasses or dicts) under their field names."""
    if as_json:
        print_json(rows)
    elif records := _plain(rows):
        columns = [_column(name, [record[name] for record in records]) for name in records[0]]
        show("\n".join("  ".join(cells).rstrip() for cells in zip(*columns, strict=True)))


def print_fields(record: Any, as_json: bool = False) -> None:
    """Print one record, a field to a line."""
    if as_json:
        print_json(record)
        return
    fields = _plain(record)
    width = max(map(len, fields))
    for name, value in fields.items():
        show(f"{name.replace('_', ' '):{width}}  {_cell(value)}")


def _plain(value: Any) -> Any:
    if type(value) in (str, int):  # most cells of a long table
        return value
    if hasattr(value, "_asdict"):
        value = value._asdict()
    elif hasattr(value, "__dataclass_fields__"):
        value = {name: getattr(value, name) for name in value.__dataclass_fields__}
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:.3f}"
    return "-" if value is None else printable(str(value))


def _column(name: str, values: list[Any]) -> list[str]:
    cells = [_cell(name.replace("_", " ")), *map(_cell, values)]
    widths = list(map(_width, cells))
    widest = max(widths)
    if all(isinstance(value, int | float | None) for value in values):
        return [" " * (widest - width) + cell for cell, width in zip(cells, widths, strict=True)]
    return [cell + " " * (widest - width) for cell, width in zip(cells, widths, strict=True)]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
