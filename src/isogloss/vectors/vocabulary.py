"""Keys and their rows. A list and a dict of a million keys take longer to build than a query does, so both wait."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from isogloss.formats.keys import decode_key, encode_key, pack_keys, unpack_keys
from isogloss.formats.native import Bundle

_SCANS = 32  # look-ups in the packed bytes before a dict is the better buy
_FEW = 256  # keys that are worth decoding one by one


class Vocabulary:
    """Made from a list of keys, or from their packed form in a native file."""

    def __init__(self, keys: list[Any] | Bundle) -> None:
        self._scans = 0
        if isinstance(keys, list):
            self.keys = keys
        elif "integers" in keys.tensors:
            self.keys = unpack_keys(keys)
        else:
            self._packed = keys
            self._bytes, self._offsets = keys.tensors["bytes"], keys.tensors["offsets"]
            self._lengths = np.diff(self._offsets)
            kinds = (self._bytes.dtype, self._bytes.ndim, self._offsets.dtype, self._offsets.ndim)
            if kinds != (np.uint8, 1, np.int64, 1) or self._offsets[0] or self._offsets[-1] != len(self._bytes):
                raise ValueError("the keys' offsets do not match their bytes")
            if self._offsets.min() < 0 or self._lengths.min(initial=0) < 0:
                raise ValueError("the keys' offsets are out of order")

    @cached_property
    def keys(self) -> list[Any]:
        return unpack_keys(self._packed)

    @property
    def _listed(self) -> bool:
        """Once the list exists it may be changed, and the packed form no longer counts."""
        return "keys" in self.__dict__

    @cached_property
    def index(self) -> dict[Any, int]:
        """Each key's first row. Rows that are still unnamed hold None."""
        index = dict(zip(self.keys, range(len(self.keys)), strict=True))
        if len(index) < len(self.keys):
            for row in reversed(range(len(self.keys))):
                index[self.keys[row]] = row
        index.pop(None, None)
        return index

    def __len__(self) -> int:
        return len(self.keys if self._listed else self._lengths)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.keys)

    def find(self, key: Any) -> int:
        """The key's row, or -1."""
        if self._scans >= _SCANS:
            return self.index.get(key, -1)
        if self._listed:
            self._scans = _SCANS
            return self.find(key)
        self._scans += 1
        try:
            wanted = encode_key(key)
        except (AttributeError, UnicodeEncodeError):  # only text that has bytes can be among packed keys
            return -1
        rows = np.flatnonzero(self._lengths == len(wanted))
        for place, byte in enumerate(wanted):
            rows = rows[self._bytes[self._offsets[rows] + place] == byte]
            if not len(rows):
                break
        return int(rows[0]) if len(rows) and decode_key(wanted) == key else -1

    def at(self, rows: list[int]) -> list[Any]:
        if self._listed or len(rows) > max(_FEW, len(self) // 8):
            keys = self.keys
            return [keys[row] for row in rows]
        return [decode_key(self._bytes[self._offsets[row] : self._offsets[row + 1]].tobytes()) for row in rows]

    def extend(self, keys: Iterable[Any]) -> None:
        index = self.index
        for key in keys:
            index[key] = len(self.keys)
            self.keys.append(key)

    def to_bundle(self) -> Bundle:
        return pack_keys(self.keys) if self._listed else self._packed
