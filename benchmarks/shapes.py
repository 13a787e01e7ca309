"""Tables of vectors in several shapes, built once in a folder and saved for isogloss and for gensim.

python benchmarks/shapes.py FOLDER
"""

import sys
from pathlib import Path

import gensim
import numpy as np
from harness import DATA

import isogloss


def english(rows):
    """The real 40,000 x 300 table. Further rows blend two of its rarer words, so that analogies keep their answers."""
    with np.load(DATA / "vectors" / "en.npz") as arrays:
        words, table = arrays["words"].tolist()[:rows], arrays["vectors"][:rows].astype(np.float32)
    if rows > len(table):
        rng = np.random.default_rng(0)
        first, second = rng.integers(5_000, len(table), (2, rows - len(table)))
        noise = rng.standard_normal((len(first), 300), np.float32) * np.float32(table.std() / 2)
        table = np.concatenate([table, table[first] * np.float32(0.7) + table[second] * np.float32(0.5) + noise])
        words += [f"{words[row]}{number}" for number, row in enumerate(first)]
    return words, table


def random(rows, dimension, letters="abcdefghijklmnopqrstuvwxyzé", prefix=""):
    """Keys of 4 to 12 letters after `prefix`, and values with five decimals, as published files have."""
    rng = np.random.default_rng(0)
    spelled = rng.choice(list(letters), (2 * rows, 12)).view("U12").ravel().tolist()
    keys = list(dict.fromkeys(prefix + word[: 4 + row % 9] for row, word in enumerate(spelled)))[:rows]
    return keys, (0.4 * rng.standard_normal((rows, dimension), np.float32)).round(5)


SHAPES = {
    "tiny": lambda: english(2_000),
    "small": lambda: english(40_000),
    "large": lambda: english(400_000),
    "urls": lambda: random(50_000, 768, prefix="https://example.org/" + "catalogue/" * 9),
    "million": lambda: random(1_000_000, 50, "абвгдежзиклмнопрстуфхцчшщыэюя語言詞"),
}


def both(folder, shape):
    """gensim's vectors and ours."""
    theirs, ours = folder / f"{shape}.kv", folder / f"{shape}.safetensors"
    if not ours.exists():
        folder.mkdir(parents=True, exist_ok=True)
        words, table = SHAPES[shape]()
        peer = gensim.models.KeyedVectors(table.shape[1])
        peer.add_vectors(words, table)
        peer.fill_norms()  # saved too, so that gensim need not compute them
        peer.save(str(theirs), separately=["vectors", "norms"])
        isogloss.KeyedVectors.from_arrays(words, table).save(ours)
    return gensim.models.KeyedVectors.load(str(theirs)), isogloss.load(ours)


if __name__ == "__main__":
    for name in SHAPES:
        both(Path(sys.argv[1]), name)
