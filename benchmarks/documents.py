"""Every feature for documents, series and figures, from Python and from a new process, on a tiny and a large input.

python benchmarks/documents.py FOLDER [tiny] [large] [FEATURE...]

The inputs are made in FOLDER on the first run. Python's times include opening the files, and writing the result.
"""

import contextlib
import gzip
import subprocess
import sys
from pathlib import Path

import numpy as np
from harness import DATA, timed

import isogloss
from isogloss import plot
from isogloss.association.series import load_series

SIZES = "tiny", "large"


def make_inputs(size):
    """Large: 731,132 words of French, a million keys (most of 60 letters) in 96 dimensions, and 30,000 series."""
    rng, large = np.random.default_rng(0), size == "large"
    french = isogloss.load(DATA / "vectors" / "fr.npz", limit=None if large else 3000)
    keys, matrix = french.index_to_key, french.vectors.astype(np.float32)
    if large:
        filler = [f"https://example.org/a/rather/long/path/to/item/{row:013}" for row in range(10**6 - len(keys))]
        matrix = matrix @ np.linalg.qr(rng.standard_normal((300, 96)))[0].astype(np.float32)
        keys, matrix = keys + filler, np.vstack([matrix, rng.standard_normal((len(filler), 96), np.float32)])
    old = isogloss.KeyedVectors.from_arrays(keys, matrix)
    new = isogloss.KeyedVectors.from_arrays(keys, matrix[:, ::-1] + rng.standard_normal(matrix.shape, np.float32) / 4)
    old.save("v.safetensors")
    new.save("new.safetensors")
    isogloss.align(old, new, method="procrustes").save("a.safetensors")
    with gzip.open(DATA / "parallel" / "europarl.en-fr.tsv.gz", "rt") as table:
        lines = [line.partition("\t")[2] for line in table]
    Path("text.txt").write_text("".join(lines if large else lines[:40]), "utf-8")
    Path("words.txt").write_text("\n".join(keys[300 : 500 if large else 306]), "utf-8")
    np.savetxt("series.csv", rng.standard_normal((30_000, 500) if large else (20, 24)).cumsum(1), "%.2f", ",")
    isogloss.SymmetryMetric().fit(matrix).save("m.safetensors")


def features(large):
    """Each one's name, command and Python."""
    text, words, load = Path("text.txt"), Path("words.txt").read_text("utf-8").split(), isogloss.load
    v, metric, count = "v.safetensors", "m.safetensors", 20_000 if large else 100

    def by_metric():
        return isogloss.associations(text, v, score=Path(metric))

    def with_all():
        return isogloss.SymmetryMetric.load(metric).score(load(v)["chat"], load(v).vectors)

    def trained():
        return isogloss.SymmetryMetric().fit(load_series("series.csv")).save("out.safetensors")

    yield "associations", f"associations {text} -v {v}", lambda: isogloss.associations(text, v)
    yield "csv", f"associations {text} -v {v} -o out.csv", lambda: isogloss.associations(text, v).to_csv("out.csv")
    yield "by-metric", f"associations {text} -v {v} --score {metric}", by_metric
    yield "topics", f"topics {text} -v {v}", lambda: isogloss.word_graph(text, v).topics()
    yield "gexf", f"topics {text} -v {v} -o out.gexf", lambda: isogloss.word_graph(text, v).save("out.gexf")
    yield "train", "symmetry train series.csv -o out.safetensors", trained
    yield "score", f"symmetry score {metric} {v} chat", with_all
    yield "explore", f"explore {v} -n {count} -o out.html", lambda: plot.explore(v, "out.html", topn=count)
    page = f"explore {v} --document {text} -o out.html"
    yield "explore-document", page, lambda: plot.explore(v, "out.html", document=text)
    yield "projector", f"plot projector {v} -n {count} -o out", lambda: plot.projector(v, "out", topn=count)
    figures = {
        f"map {v} -n {count}": lambda: plot.map(v, topn=count),
        f"arithmetic {v} roi - homme + femme": lambda: plot.arithmetic(v, ["roi", "femme"], "homme"),
        f"axes {v} --words words.txt --x il elle": lambda: plot.axes(v, words, ("il", "elle")),
        f"heatmap {v} --words words.txt": lambda: plot.heatmap(v, words),
        f"similarity {v} --words words.txt --sort": lambda: plot.similarity(v, words, sort=True),
        "alignment a.safetensors": lambda: plot.alignment(isogloss.Alignment.load("a.safetensors")),
        f"shift {v} new.safetensors chat": lambda: plot.shift(v, "new.safetensors", "chat"),
        f"pair {v} chat chien": lambda: plot.pair(v, "chat", "chien"),
        f"scores {text} -v {v}": lambda: plot.scores(isogloss.associations(text, v)),
        f"topic {text} -v {v}": lambda: plot.topic(isogloss.word_graph(text, v)),
        f"loss {metric}": lambda: plot.loss(metric),
    }
    for command, draw in figures.items():
        yield command.split()[0], f"plot {command} -o out.html", lambda draw=draw: plot.save(draw(), "out.html")


def main(folder, *chosen):
    print("| Input | Feature | Python | Command |\n| --- | --- | --- | --- |")
    for size in [size for size in SIZES if size in chosen] or SIZES:
        Path(folder, size).mkdir(parents=True, exist_ok=True)
        with contextlib.chdir(Path(folder, size)):
            if not Path("m.safetensors").exists():
                make_inputs(size)
            for name, command, job in features(size == "large"):
                if name in chosen or set(chosen) <= set(SIZES):
                    words = [sys.executable, "-m", "isogloss", *command.split()]
                    whole, _ = timed(lambda words=words: subprocess.run(words, check=True, capture_output=True))
                    seconds = timed(job, 1 if size == "large" else 2)[0]  # the first tiny one imports the libraries
                    print(f"| {size} | {name} | {seconds:.3g} s | {whole:.3g} s |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
