"""Keys and their rows. A list and a dict of a million keys take longer to build than a query does, so both wait."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from isogloss.formats.keys import at_offsets, decode_key, encode_key, pack_keys, unpack_keys
from isogloss.formats.native import Bundle

# Looking through the packed bytes is counted in the keys that a dict could have taken in the same time.
_SCAN_COST, _ROWS_PER_KEY, _CANDIDATES_PER_KEY = 25, 2000, 20
_FEW = 256  # keys that are worth decoding one by one


class Vocabulary:
    """Made from a list of keys, or from their packed form in a native file."""

    def __init__(self, keys: list[Any] | Bundle) -> None:
        self._spent, self._indexed = 0, False
        self.known: dict[Any, int] = {}  # `index` once that is built, for look-ups that cannot afford a call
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

    @property
    def index(self) -> dict[Any, int]:
        """Each key's first row. Rows that are still unnamed hold None."""
        if not self._indexed:
            index = dict(zip(self.keys, range(len(self.keys)), strict=True))
            if len(index) < len(self.keys):
                for row in reversed(range(len(self.keys))):
                    index[self.keys[row]] = row
            index.pop(None, None)
            self.index = index
        return self.known

    @index.setter
    def index(self, index: dict[Any, int]) -> None:
        self.known, self._indexed = index, True

    def __len__(self) -> int:
        return len(self.keys if self._listed else self._lengths)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.keys)

    def find(self, key: Any) -> int:
        """The key's row, or -1."""
        if self._indexed or self._listed or self._spent > len(self) // 2 or not len(self._bytes):
            return self.index.get(key, -1)
        try:
            wanted = encode_key(key)
        except (AttributeError, UnicodeEncodeError):  # only text that has bytes can be among packed keys
            return -1
        if not wanted:
            return self.index.get(key, -1)
        rows = np.flatnonzero(self._marks == (len(wanted) & 0xFFFF) << 16 | wanted[-3:][0] << 8 | wanted[-1])
        self._spent += _SCAN_COST + len(self) // _ROWS_PER_KEY + len(rows) // _CANDIDATES_PER_KEY
        if len(rows := rows[self._lengths[rows] == len(wanted)]):
            rows = rows[at_offsets(self._bytes.data, self._offsets[rows], f"S{len(wanted)}") == wanted]
        return int(rows[0]) if len(rows) and decode_key(wanted) == key else -1

    @cached_property
    def _marks(self) -> np.ndarray:
        """Each packed key's length and two of its last bytes, which few keys share."""
        marks = self._lengths.astype(np.uint32)
        for back in np.minimum(self._lengths, 3), 1:
            marks <<= 8
            marks |= self._bytes.take(self._offsets[1:] - back, mode="clip")
        return marks

    def first(self, count: int | None) -> "Vocabulary":
        if self._listed:
            return Vocabulary(self.keys[:count])
        offsets = self._offsets[: None if count is None else count + 1]
        return Vocabulary(Bundle({"bytes": self._bytes[: offsets[-1]], "offsets": offsets}, {}))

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
