"""Keys as tensors of bytes and offsets."""

from collections.abc import Iterable, Sequence
from itertools import pairwise, repeat
from typing import Any, TypeAlias

import numpy as np

from isogloss.errors import DataError
from isogloss.formats.native import Bundle

Key: TypeAlias = str | int

MAX_NGRAM_LENGTH = 255  # in characters, for a key's subwords


def encode_key(key: str) -> bytes:
    """Bytes that are not UTF-8 live in a key as lone surrogates, and come back unchanged."""
    return key.encode("utf-8", "surrogateescape")


def encode_keys(keys: Sequence[Key]) -> list[bytes]:
    """Integers become their digits."""
    kinds = set(map(type, keys))
    if not all(issubclass(kind, str | int | np.integer) for kind in kinds):
        odd = next(key for key in keys if not isinstance(key, str | int | np.integer))
        raise DataError(f"cannot save the key {odd!r}: keys must be strings or integers")
    try:
        texts: Iterable[Any] = keys if kinds == {str} else map(str, keys)
        return list(map(str.encode, texts, repeat("utf-8"), repeat("surrogateescape")))
    except UnicodeEncodeError as error:
        raise DataError(f"cannot use the key {error.object!r}: it holds half of a UTF-16 character") from error


def decode_key(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def pack_keys(keys: Sequence[Key]) -> Bundle:
    """Key i is `bytes[offsets[i]:offsets[i + 1]]`; where `integers[i]` is set, those are its decimal digits."""
    encoded = encode_keys(keys)
    integers = np.array([not isinstance(key, str) for key in keys], bool)
    offsets = np.zeros(len(keys) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, encoded), np.int64, len(keys)), out=offsets[1:])
    tensors: dict[str, np.ndarray] = {"bytes": np.frombuffer(b"".join(encoded), np.uint8), "offsets": offsets}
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
