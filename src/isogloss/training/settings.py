"""The settings of a model, checked."""

import math
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any

from isogloss.errors import SettingError

_WHOLE_NUMBERS = {
    "vector_size": (1, 10_000),
    "window": (1, 2**31 - 1),
    "negative": (0, 1_000),
    "epochs": (1, 10**9),
    "seed": (0, 2**64 - 1),
    "min_n": (0, 255),
    "max_n": (0, 255),
    "bucket": (0, 10**9),
}
_NUMBERS = {"alpha": 0, "min_alpha": 0, "sample": 0, "min_count": 0, "ns_exponent": -10}


@dataclass(frozen=True)
class Settings:
    """Everything that decides a model's vectors, under gensim's names. Without subwords, `bucket` is 0."""

    vector_size: int
    window: int
    shrink_windows: bool
    sg: bool
    cbow_mean: bool
    hs: bool
    negative: int
    ns_exponent: float
    alpha: float
    min_alpha: float
    epochs: int
    min_count: float
    max_final_vocab: int | None
    sorted_vocab: bool
    sample: float
    seed: int
    reproducible: bool
    min_n: int
    max_n: int
    bucket: int

    @classmethod
    def of(cls, model: object, **changes: Any) -> "Settings":
        """Scripts set a model's attributes between calls, so these are read and checked for each."""
        given = {field.name: getattr(model, field.name) for field in fields(cls)} | changes
        settings = cls(**{name: _checked(name, value) for name, value in given.items()})
        if not settings.hs and not settings.negative:
            raise SettingError("with negative=0 and hs=0 nothing would be learnt: set negative=5, or hs=1")
        if settings.max_n < max(settings.min_n, 1):  # gensim's way to turn subwords off
            return replace(settings, bucket=0)
        return settings


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    if not isinstance(value, Real) or not least <= value <= most or value != int(value):  # type: ignore[operator, call-overload]
        raise SettingError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}")
    return int(value)  # type: ignore[call-overload]


def _checked(name: str, value: Any) -> Any:
    if name in _WHOLE_NUMBERS:
        return whole_number(name, value, *_WHOLE_NUMBERS[name])
    if name == "max_final_vocab":
        return None if value is None else whole_number(name, value, 1, 2**63)
    if name in _NUMBERS:
        if not isinstance(value, Real) or not _NUMBERS[name] <= float(value) < math.inf:
            raise SettingError(f"{name} must be a number of {_NUMBERS[name]} or more, not {value!r}")
        return int(value) if isinstance(value, Integral) else float(value)
    if value not in (0, 1):
        raise SettingError(f"{name} must be 0 or 1 (False or True), not {value!r}")
    return bool(value)
