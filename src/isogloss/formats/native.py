"""The native file: safetensors, with a kind, a format version and settings in its metadata."""

import json
import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from isogloss.errors import FormatError, IsoglossError
from isogloss.formats.atomic import replacing
from isogloss.formats.streams import PathLike, reading

FORMAT_VERSION = 1
_DTYPES = {
    "F64": "<f8", "F32": "<f4", "F16": "<f2", "I64": "<i8", "I32": "<i4", "I16": "<i2", "I8": "i1",
    "U64": "<u8", "U32": "<u4", "U16": "<u2", "U8": "u1", "BOOL": "?",
}  # fmt: skip


@dataclass
class Bundle:
    """A saved thing's arrays and JSON settings. Bundles nest: an alignment holds two of vectors."""

    tensors: dict[str, np.ndarray]
    settings: dict[str, Any]

    def with_parts(self, **parts: "Bundle") -> "Bundle":
        tensors = {f"{name}.{key}": array for name, part in parts.items() for key, array in part.tensors.items()}
        return Bundle(self.tensors | tensors, self.settings | {name: part.settings for name, part in parts.items()})

    def part(self, name: str) -> "Bundle":
        prefix = f"{name}."
        tensors = {key.removeprefix(prefix): array for key, array in self.tensors.items() if key.startswith(prefix)}
        return Bundle(tensors, self.settings[name])


def matches(head: bytes) -> bool:
    """Whether a file starts as safetensors do: with the length of a JSON object, in eight bytes."""
    return head[4:9] == b"\0\0\0\0{"


def save(path: PathLike, kind: str, bundle: Bundle) -> None:
    from safetensors.numpy import save_file

    # One entry, because the library writes several in a random order, and equal things should give equal bytes.
    entry = json.dumps({"kind": kind, "version": FORMAT_VERSION, "settings": bundle.settings}, sort_keys=True)
    tensors = {name: np.ascontiguousarray(array) for name, array in bundle.tensors.items()}
    with replacing(path) as draft:
        try:
            save_file(tensors, draft, metadata={"isogloss": entry})
        except SafetensorError as error:
            cause = re.search(r"I/O error: (.*?) \(os error", str(error))
            raise OSError(cause[1] if cause else str(error)) from error


@contextmanager
def opened(path: PathLike, *kinds: str) -> Iterator[tuple[str, Bundle]]:
    """Map a file of one of `kinds` (any, if none is given) and yield its kind and content.

    Nothing is read until an array is used. The arrays outlive the block, and changing them leaves the file as it is.
    A missing or ill-shaped entry that the block trips over is reported as damage to the file.
    """
    try:
        entry, tensors = _map(path, kinds)
        if entry["version"] > FORMAT_VERSION:
            raise FormatError(
                f"{path} has format version {entry['version']}, "
                f"and this isogloss reads only up to {FORMAT_VERSION}: upgrade isogloss"
            )
        if kinds and entry["kind"] not in kinds:
            raise FormatError(f"{path} is an isogloss file of kind {entry['kind']!r}, but {kinds[0]!r} is needed here")
        yield entry["kind"], Bundle(tensors, entry["settings"])
    except IsoglossError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise FormatError(f"{path} is damaged ({type(error).__name__}: {error})") from error


def _map(path: PathLike, kinds: tuple[str, ...]) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    with reading(path) as file, file.open("rb") as stream:
        if not matches(head := stream.read(16)):
            if head.startswith(b"\x80"):
                raise FormatError(
                    f"{path} is a pickle, as gensim saves; isogloss never opens those, since they can run code"
                )
            needed = f", but one of kind {kinds[0]!r} is needed here" if kinds else ""
            raise FormatError(f"{path} is not an isogloss file{needed}")
        try:
            with safe_open(file, "numpy") as checked:
                metadata = checked.metadata() or {}
        except SafetensorError as error:
            raise FormatError(f"{path} is cut short or damaged ({error})") from error
        if "isogloss" not in metadata:
            raise FormatError(f"{path} is a safetensors file that isogloss did not write")
        # The library has checked the layout, but its own loader would copy every tensor.
        content = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY)
    start = 8 + int.from_bytes(content[:8], "little")
    layout = json.loads(content[8:start])
    del layout["__metadata__"]
    tensors = {
        name: np.ndarray(place["shape"], _DTYPES[place["dtype"]], content, start + place["data_offsets"][0])
        for name, place in layout.items()
    }
    return json.loads(metadata["isogloss"]), tensors


def is_native(path: PathLike) -> bool:
    """Whether this is a plain file on disk that starts as safetensors do."""
    with reading(path) as file:
        if not file.is_file():
            return False
        with file.open("rb") as stream:
            return matches(stream.read(16))
