"""NumPy's `.npz`, with an array of words and a matrix of vectors."""

import math
import tokenize
import zipfile
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.lib import format as npy

from isogloss.errors import DataError, FormatError, IsoglossError
from isogloss.formats.content import Content, check_dimension, check_finite, shown, writable_keys
from isogloss.formats.keys import decode_key
from isogloss.formats.source import ZIP_MAGIC, Source, open_zip

_MOST_PADDED = 1 << 32  # bytes
_ADVICE = "save it with numpy.savez(path, words=numpy.array(words, dtype=str), vectors=vectors)"


class _Array(NamedTuple):
    member: str
    shape: tuple[int, ...]
    dtype: np.dtype


def matches(head: bytes) -> bool:
    """Every other zip has been unpacked by the time that formats are told apart."""
    return head.startswith(ZIP_MAGIC)


def read(source: Source, limit: int | None) -> Content:
    """The arrays may have any names, so long as only one can be the words and only one the vectors."""
    with source.on_disk() as file, open_zip(file, source.name) as archive:
        try:
            arrays = [_describe(archive, member) for member in archive.namelist() if member.endswith(".npy")]
            words = _pick(source.name, arrays, "words", 1, "US")
            matrix = _pick(source.name, arrays, "vectors", 2, "fiu")
            if words.shape[0] != matrix.shape[0]:
                raise FormatError(f"{source.name} has {words.shape[0]:,} words, but {matrix.shape[0]:,} vectors")
            check_dimension(source.name, matrix.shape[1])
            keys = _load(archive, words)[:limit].tolist()
            values = _load(archive, matrix)
            counted = ("counts.npy", words.shape, np.dtype(np.int64))
            counts = _load(archive, _Array(*counted))[:limit] if counted in arrays else None
        except IsoglossError:
            raise
        except (ValueError, SyntaxError, SystemError, TypeError, tokenize.TokenError) as error:
            raise FormatError(f"{source.name} is a damaged .npz file ({error})") from error
    if words.dtype.kind == "S":
        keys = list(map(decode_key, keys))
    with np.errstate(over="ignore", invalid="ignore"):
        vectors = values[:limit].astype(np.float32, order="C", copy=len(keys) < len(values))
    check_finite(source.name, keys, vectors)
    return Content(keys, vectors, counts)


def _describe(archive: zipfile.ZipFile, member: str) -> _Array:
    with archive.open(member) as stream:
        read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read_header(stream)
        held = archive.getinfo(member).file_size - stream.tell()
    if not dtype.hasobject and math.prod(shape) * dtype.itemsize != held:
        raise ValueError(f"{member} claims the shape {shape}, but holds {held:,} bytes")
    return _Array(member, shape, dtype)


def _pick(name: str, arrays: list[_Array], role: str, axes: int, kinds: str) -> _Array:
    fitting = [array for array in arrays if len(array.shape) == axes and array.dtype.kind in kinds]
    named = [array for array in fitting if array.member == f"{role}.npy"]
    if len(named or fitting) == 1:
        return (named or fitting)[0]
    if not fitting and any(array.dtype.hasobject for array in arrays):
        raise FormatError(f"{name} holds pickled objects, which isogloss never opens as they can run code: {_ADVICE}")
    listed = ", ".join(array.member.removesuffix(".npy") for array in arrays[:8])
    raise FormatError(f"{name} has no one array of {role} (it holds {listed}): {_ADVICE}")


def _load(archive: zipfile.ZipFile, array: _Array) -> np.ndarray:
    with archive.open(array.member) as stream:
        return npy.read_array(stream, allow_pickle=False)


def write(stream: BinaryIO, content: Content) -> None:
    # NumPy pads strings with NUL, and so drops those at a key's end.
    keys = list(map(decode_key, writable_keys(content.keys, b"\0", ".npz")))
    longest = max(keys, key=len, default="")
    if (padded := 4 * len(keys) * len(longest)) > max(_MOST_PADDED, content.vectors.nbytes):
        raise DataError(
            f".npz pads each key to the length of {shown(longest)}, {padded / 1e9:,.1f} GB in all: save as .safetensors"
        )
    words = np.array(keys, str)
    counts: dict[str, Any] = {} if content.counts is None else {"counts": content.counts}
    np.savez(stream, words=words, vectors=content.vectors, **counts)
