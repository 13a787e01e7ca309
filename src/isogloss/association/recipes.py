"""How the symmetry metric joins two rows, and how it makes training pairs out of unlabelled rows."""

import numpy as np

from isogloss.association.fields import rescale, shrink


def standardize(rows: np.ndarray) -> np.ndarray:
    """Centred rows of unit length, whose dot products are correlations."""
    centred = rows - rows.mean(1, keepdims=True, dtype=np.float64)
    lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred))[:, None]
    return centred / np.where(lengths > 0, lengths, 1)


def is_constant(rows: np.ndarray) -> np.ndarray:
    constant = rows[:, 0] == rows[:, -1]  # which spares reading nearly all of them
    constant[constant] = np.ptp(rows[constant], axis=1) == 0
    return constant


def join(a: np.ndarray, b: np.ndarray, recipe: str, image_size: int | None) -> np.ndarray:
    """Each row of `a` followed by its row of `b` reversed, as float32 in [-1, 1], one value for each row of pixels."""
    if recipe == "graded":
        a, b = standardize(a), standardize(b)
    # Each half is shrunk alone, or uneven segments would make a row beside itself slightly asymmetric.
    half = min(image_size // 2, a.shape[1]) if image_size else a.shape[1]
    joined = np.concatenate([shrink(a, half), shrink(b, half)[:, ::-1]], axis=1)
    if recipe == "mirror":
        return rescale(joined).astype(np.float32)
    # Zero stays at zero: scaling from least to greatest would hide it, and with it how far two values agree.
    return (joined / np.maximum(np.abs(joined).max(1, keepdims=True), 1e-30)).astype(np.float32)


def draw_pairs(
    rows: np.ndarray, count: int, recipe: str, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`count` pairs of rows and the score, from 0 to 1, that each should get."""
    chosen = rng.integers(len(rows), size=count)
    a, other = rows[chosen], rows[(chosen + rng.integers(1, len(rows), size=count)) % len(rows)]
    if recipe == "mirror":
        b = np.where(np.arange(count)[:, None] % 2 == 0, a, other)
        return a, b, (a == b).all(1).astype(np.float32)
    # Only what the other row does not share with `a` is blended in. So every degree of likeness turns up even
    # among rows that all look alike, as years of temperatures do.
    a, other = standardize(a), standardize(other)
    apart = standardize(other - np.einsum("ij,ij->i", a, other)[:, None] * a)
    share = rng.uniform(-1, 1, (count, 1))
    b = standardize(share * a + np.sqrt(1 - share * share) * apart)
    return a, b, ((1 + np.einsum("ij,ij->i", a, b)) / 2).clip(0, 1).astype(np.float32)
