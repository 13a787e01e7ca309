"""`gaf` and the symmetry metric beside pyts and the published pipeline.

python benchmarks/symmetry.py [speed] [quality] [resnet=NAME]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import DATA, print_header, print_row, timed

import isogloss
from isogloss.formats.tables import read_series

BASELINE_PAIRS = 100
RATINGS = "wordsim353", "men3000", "simlex999"


def temperatures():
    """Years of four cities in five to train on, and those of the others to test on."""
    names, values = read_series(DATA / "series" / "daily-temperatures.csv.gz")
    _, cities = np.unique([name.split()[0] for name in names], return_inverse=True)
    unseen = np.random.default_rng(0).permutation(cities.max() + 1)[cities] % 5 == 0
    return values[~unseen], values[unseen]


def published_pipeline(folder):
    """One pair at a time: pyts, a rainbow picture in a file, ResNet-34. The weights do not change the time."""
    import timm
    import torch
    from PIL import Image
    from pyts.image import GramianAngularField

    from isogloss.association.networks import rainbow

    network = timm.create_model("resnet34", num_classes=2).eval()
    palette = (255 * rainbow(torch.linspace(-1, 1, 256)[None])[0].T).byte().numpy()

    def score(a, b):
        (image,) = GramianAngularField(image_size=200).transform(np.concatenate([a, b[::-1]])[None])
        Image.fromarray(palette[((image + 1) * 127.5).astype(np.uint8)]).save(Path(folder, "pair.jpg"))
        picture = torch.from_numpy(np.array(Image.open(Path(folder, "pair.jpg")))).permute(2, 0, 1) / 255
        with torch.inference_mode():
            return network(picture[None]).softmax(1)[0, 1].item()

    return score


def speed(english):
    from pyts.image import GramianAngularField

    print_header("pyts", "torch", "timm")
    years = np.concatenate(temperatures())
    for series, size in ((years, 200), (years[:1000], 365), (years, 32), (years[:1], 200)):
        peer_seconds, wanted = timed(lambda: GramianAngularField(image_size=size).transform(series), 3)  # noqa: B023
        seconds, images = timed(lambda: isogloss.gaf(series, size), 3)  # noqa: B023
        error = np.abs(images[:200] - wanted[:200]).max()
        print_row(f"`gaf`, {len(series):,} series, {size} pixels", peer_seconds, seconds, f"differs by {error:.0e}")

    a, b = english.vectors[np.random.default_rng(0).integers(len(english), size=(2, 100_000))].astype(np.float32)
    with tempfile.TemporaryDirectory() as folder:
        score = published_pipeline(folder)
        score(a[0], b[0])
        each = timed(lambda: list(map(score, a[:BASELINE_PAIRS], b)), 2)[0] / BASELINE_PAIRS
    seconds, metric = timed(lambda: isogloss.SymmetryMetric().fit(english.vectors))
    print_row("Fit the default metric", 1500 * each, seconds, "beside scoring 1,500 pairs")
    seconds, _ = timed(lambda: metric.score(a, b), 2)
    print_row("Score 100,000 pairs", len(a) * each, seconds, f"{1 / each:.1f} and {len(a) / seconds:,.0f} pairs/s")


def print_quality(name, english, metric=None, unseen=None):
    score = metric.score if metric else None
    spearman = [english.evaluate_word_pairs(DATA / "evaluation" / f"{file}.tsv", score=score)[1][0] for file in RATINGS]
    accuracy = metric.evaluate(unseen, 10_000).accuracy if unseen is not None else None
    cells = ["" if accuracy is None else f"{accuracy:.2%}", *(f"{value:.3f}" for value in spearman)]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def quality(english, network):
    seen, unseen = temperatures()
    print("\n| Score, trained on | Same or different, unseen cities | WordSim-353 | MEN | SimLex-999 |")
    print("| --- | --- | --- | --- | --- |")
    if network:
        metric = isogloss.SymmetryMetric("mirror", network).fit(seen)
        print(f"| Mirror, {network}, temperatures | {metric.evaluate(unseen).accuracy:.2%} | | | |")
        return
    print_quality("Cosine", english)
    print_quality("Default metric, words", english, isogloss.SymmetryMetric().fit(english.vectors))
    print_quality("Default metric, temperatures", english, isogloss.SymmetryMetric().fit(seen))
    print_quality("Mirror, temperatures", english, isogloss.SymmetryMetric("mirror").fit(seen), unseen)


if __name__ == "__main__":
    parts = dict(argument.partition("=")[::2] for argument in sys.argv[1:] or ["speed", "quality"])
    vectors = isogloss.load(DATA / "vectors" / "en.npz")
    if "speed" in parts:
        speed(vectors)
    if "quality" in parts:
        quality(vectors, None)
    if "resnet" in parts:
        quality(vectors, parts["resnet"])
