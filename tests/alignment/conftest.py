import numpy as np
import pytest

from isogloss import KeyedVectors, align


class Languages:
    """Two made-up languages that match row by row. The second space is a stretched, noisy turn of the first."""

    def __init__(self, size=600, width=24, other_width=24, noise=0.25, stretch=1.5, seed=0):
        rng = np.random.default_rng(seed)
        meanings = rng.standard_normal((size, width))
        self.turn = np.linalg.qr(rng.standard_normal((max(width, other_width),) * 2))[0]
        turned = meanings * np.geomspace(1 / stretch, stretch, width) @ self.turn[:width, :other_width]
        # Random letters, so that spelling gives nothing away.
        self.words = ["e" + "".join(rng.choice(list("abcdefg"), 9)) for _ in range(size)]
        self.others = ["z" + "".join(rng.choice(list("tuvwxyé"), 9)) for _ in range(size)]
        self.source = KeyedVectors.from_arrays(self.words, meanings)
        self.target = KeyedVectors.from_arrays(self.others, turned + noise * rng.standard_normal(turned.shape))
        self.pairs = list(zip(self.words, self.others, strict=True))
        self.train, self.test = self.pairs[: size // 2], self.pairs[size // 2 :]


@pytest.fixture(scope="session")
def make_languages():
    return Languages


@pytest.fixture(scope="session")
def languages():
    return Languages()


@pytest.fixture(scope="session")
def aligned(languages):
    return align(languages.source, languages.target, languages.train)


@pytest.fixture
def files(languages, tmp_path, monkeypatch):
    """The working folder holds both sets of vectors and both dictionaries."""
    monkeypatch.chdir(tmp_path)
    languages.source.save("en.safetensors")
    languages.target.save("fr.safetensors")
    for name, pairs in ("train.txt", languages.train), ("test.txt", languages.test):
        (tmp_path / name).write_text("".join(f"{a} {b}\n" for a, b in pairs), "utf-8")
    return tmp_path
