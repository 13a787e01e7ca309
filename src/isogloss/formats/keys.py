"""Keys as tensors of bytes and offsets."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from isogloss.errors import DataError
from isogloss.formats.native import Bundle

Key: TypeAlias = str | int

MAX_NGRAM_LENGTH = 255  # in characters, for a key's subwords


def encode_key(key: str) -> bytes:
    """Bytes that are not UTF-8 live in a key as lone surrogates, and come back unchanged."""
    return key.encode("utf-8", "surrogateescape")


def encode_keys(keys: Sequence[Any]) -> list[bytes]:
    """Integers become their digits."""
    if (joined := _joined(keys)) is not None:
        return joined.split(b"\0")
    for key in keys:
        if not isinstance(key, str | int | np.integer):
            raise DataError(f"cannot save the key {key!r}: keys must be strings or integers")
    try:
        return list(map(encode_key, map(str, keys)))
    except UnicodeEncodeError as error:
        raise DataError(f"cannot use the key {error.object!r}: it holds half of a UTF-16 character") from error


def _joined(keys: Sequence[Any]) -> bytes | None:
    """Ordinary keys, encoded at once with zero bytes between them."""
    try:
        joined = encode_key("\0".join(keys))
    except (TypeError, UnicodeEncodeError):
        return None
    return joined if np.count_nonzero(np.frombuffer(joined, np.uint8)) == len(joined) - len(keys) + 1 else None


def decode_key(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def at_offsets(data: bytes | memoryview, starts: np.ndarray, dtype: str) -> np.ndarray:
    """A copy of the item of `dtype` that begins at each of these bytes."""
    return np.ndarray(len(data) - np.dtype(dtype).itemsize + 1, dtype, data, strides=(1,))[starts]


def pack_keys(keys: Sequence[Key]) -> Bundle:
    """Key i is `bytes[offsets[i]:offsets[i + 1]]`; where `integers[i]` is set, those are its decimal digits."""
    if (joined := _joined(keys)) is not None:
        ends = np.flatnonzero(np.frombuffer(joined + b"\0", np.uint8) == 0) - np.arange(len(keys))
        data, integers = joined.replace(b"\0", b""), np.zeros(0, bool)
    else:
        encoded = encode_keys(keys)
        ends = np.cumsum(np.fromiter(map(len, encoded), np.int64, len(keys)))
        data, integers = b"".join(encoded), np.array([not isinstance(key, str) for key in keys], bool)
    tensors = {"bytes": np.frombuffer(data, np.uint8), "offsets": np.append(np.int64(0), ends)}
    return Bundle(tensors | ({"integers": integers} if integers.any() else {}), {})


def unpack_keys(bundle: Bundle) -> list[Key]:
    data, offsets = bundle.tensors["bytes"], bundle.tensors["offsets"]
    keys: list[Key]
    if data.all():  # no key holds a zero byte, so one can part them, and all are decoded at once
        keys = [*decode_key(np.insert(data, offsets[1:], 0).tobytes()).split("\0")[:-1]]
    else:
        text = data.tobytes()
        keys = [decode_key(text[start:end]) for start, end in pairwise(offsets.tolist())]
    for row in np.flatnonzero(bundle.tensors.get("integers", [])):
        keys[row] = int(keys[row])
    return keys
