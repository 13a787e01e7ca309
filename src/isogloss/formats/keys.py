"""Keys as tensors of bytes and offsets."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from isogloss.errors import DataError
from isogloss.formats.native import Bundle

Key: TypeAlias = str | int


def encode_key(key: str) -> bytes:
    """Bytes that are not UTF-8 live in a key as lone surrogates, and come back unchanged."""
    return key.encode("utf-8", "surrogateescape")


def decode_key(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def pack_keys(keys: Sequence[Key]) -> Bundle:
    """Key i is `bytes[offsets[i]:offsets[i + 1]]`; where `integers[i]` is set, those are its decimal digits."""
    integers = np.array([not isinstance(key, str) for key in keys], bool)
    for row in np.flatnonzero(integers):
        if not isinstance(keys[row], int | np.integer):
            raise DataError(f"cannot save the key {keys[row]!r}: keys must be strings or integers")
    encoded = [encode_key(str(key)) for key in keys]
    offsets = np.zeros(len(keys) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, encoded), np.int64, len(keys)), out=offsets[1:])
    tensors = {"bytes": np.frombuffer(b"".join(encoded), np.uint8), "offsets": offsets}
    return Bundle(tensors | ({"integers": integers} if integers.any() else {}), {})


def unpack_keys(bundle: Bundle) -> list[Key]:
    data = bundle.tensors["bytes"].tobytes()
    keys: list[Key] = [decode_key(data[start:end]) for start, end in pairwise(bundle.tensors["offsets"].tolist())]
    for row in np.flatnonzero(bundle.tensors.get("integers", [])):
        keys[row] = int(keys[row])
    return keys
