"""Where to write each word so that no two labels overlap. All is in pixels, with y upwards."""

import math
from typing import NamedTuple

import numpy as np

GAP = 7  # from a dot's centre to its label
_SIDES = {
    "middle right": (1, 0),
    "middle left": (-1, 0),
    "top center": (0, 1),
    "bottom center": (0, -1),
    "top right": (1, 1),
    "bottom right": (1, -1),
    "top left": (-1, 1),
    "bottom left": (-1, -1),
}
_TURNS = np.linspace(0, 2 * math.pi, 16, endpoint=False)
_DIRECTIONS = np.vstack([list(_SIDES.values()), *[np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])] * 5])
_REACHES = np.concatenate([np.full(len(_SIDES), GAP), np.repeat([18, 28, 42, 60, 84], len(_TURNS))])[:, None]
_MOST_TRIED = 2000


class Label(NamedTuple):
    """`side` is Plotly's name for a place beside the dot. Without one, a line leads to the label's `offset`."""

    point: int
    side: str | None
    offset: tuple[float, float]


def place_labels(
    points: np.ndarray, sizes: np.ndarray, area: tuple[float, float], avoided: np.ndarray, *, crowded: bool
) -> list[Label]:
    """Labels of (width, height) `sizes` for as many points as have room, the first ones first.

    They cover no `avoided` point, and move away from their own dot if they must. On a `crowded` map they stay beside
    it, cover what dots they will, and keep some air between them.
    """
    choices = slice(len(_SIDES) if crowded else None)
    air = np.array([10, 8] if crowded else [3, 0])
    centres, halves = np.empty((0, 2)), np.empty((0, 2))
    labels = []
    for point, (place, half) in enumerate(zip(points[:_MOST_TRIED], sizes / 2, strict=False)):
        offsets = (_DIRECTIONS * (half + _REACHES))[choices]
        spots = place + offsets
        free = ((spots >= half) & (spots <= area - half)).all(axis=1)
        free &= ~(np.abs(spots[:, None] - centres) < halves + half + air).all(axis=2).any(axis=1)
        if not free.any():
            continue
        if not crowded:
            clear = free & ~(np.abs(spots[:, None] - avoided) < half + np.array([4, 3])).all(axis=2).any(axis=1)
            free = clear if clear.any() else free
        best = int(free.argmax())
        labels.append(Label(point, list(_SIDES)[best] if best < len(_SIDES) else None, tuple(offsets[best])))
        centres, halves = np.vstack([centres, spots[best]]), np.vstack([halves, half])
    return labels
