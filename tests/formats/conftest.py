import fasttext
import numpy as np
import pytest

from isogloss import KeyedVectors
from isogloss.vectors.subwords import Subwords


@pytest.fixture
def file(tmp_path):
    """Write bytes under a name that says nothing of their format."""

    def write(data, name="data"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return write


@pytest.fixture
def with_subwords(rng):
    keys = ["the", "</s>", "été", "река", "日本語", "a"]
    vectors, table = rng.standard_normal((6, 8), np.float32), rng.standard_normal((50, 8), np.float32)
    return KeyedVectors.from_arrays(keys, vectors, counts=[9, 8, 5, 4, 2, 1], subwords=Subwords(table, 2, 4, 50))


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """Small models by name, trained and saved by fastText itself."""
    folder = tmp_path_factory.mktemp("fasttext")
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdeéñжя日"), rng.integers(1, 8))) for _ in range(400)]
    lines = [f"__label__{row % 300} " + " ".join(rng.choice(words, 12)) for row in range(600)]
    (folder / "labelled.txt").write_text("\n".join(lines) + "\n", "utf-8")
    plain = [line.partition(" ")[2] for line in lines]
    (folder / "plain.txt").write_text("\n".join([*plain, "__label__stray word"]) + "\n", "utf-8")
    # With under ten threads fastText leaves part of its matrix uninitialised.
    common = {"dim": 7, "epoch": 1, "minCount": 1, "thread": 11, "verbose": 0, "bucket": 300, "loss": "hs"}

    def save(name, model):
        model.save_model(str(folder / name))
        return folder / name

    def supervised(quantize=None, **settings):
        model = fasttext.train_supervised(str(folder / "labelled.txt"), **common, **settings)
        if quantize is not None:
            model.quantize(**quantize)
        return model

    made = {
        "stray-label": fasttext.train_unsupervised(str(folder / "plain.txt"), minn=1, maxn=4, **common),
        "word-ngrams": supervised(wordNgrams=2),
        "quantised": supervised({}, minn=2, maxn=3),
        "pruned": supervised({"cutoff": 400, "qnorm": True, "qout": True, "dsub": 3}, minn=2, maxn=3),
    }
    return {name: save(name, model) for name, model in made.items()}
