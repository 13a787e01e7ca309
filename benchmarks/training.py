"""Training beside gensim and fastText, from text to vectors.

    python benchmarks/training.py [PART...]

Parts: defaults cbow seeds gensim-seeds shapes tiny subwords subwords-whole softmax threads
many-threads untuned commands scale first-run.

Every run is a new process. Its clock starts after the imports, and after a toy run has loaded our compiled kernels.
"""

import gzip
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
from harness import DATA, print_header, print_row, timed

from isogloss.devices import usable_cores

SHAPES = [
    {"vector_size": 50, "window": 2, "negative": 15},
    {"vector_size": 173, "window": 15, "negative": 2},
    {"vector_size": 300, "window": 8, "negative": 8},
    {"lists": True},
]


def private_megabytes():
    """Memory apart from mapped files."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("RssAnon")) / 1024


def train_here(library, path, subwords=False, lists=False, scored=True, **options):
    """One run, in this process: its seconds, its peak memory and the quality of its vectors."""
    import isogloss

    options = {"workers": usable_cores()} | options
    if library == "fasttext":
        import fasttext

        names = {"model": "skipgram" if options["sg"] else "cbow", "thread": options["workers"]}
        seconds, model = timed(lambda: fasttext.train_unsupervised(path, lr=0.025, t=1e-3, verbose=0, **names))
        vectors = isogloss.KeyedVectors.from_arrays(model.words, [model[word] for word in model.words])
        return {"seconds": seconds} | quality(vectors)

    if library == "gensim":
        import gensim
    kind = getattr(gensim.models if library == "gensim" else isogloss, "FastText" if subwords else "Word2Vec")
    if library == "isogloss":
        from isogloss.training import schedules

        schedules.usable_cores = lambda: options["workers"]  # for `many_threads`
        kind(
            ["a toy run"] * 9,
            tokenizer=str.split,
            **options | {"epochs": 1, "sample": 0, "min_count": 1} | ({"bucket": 9} if subwords else {}),
        )
    corpus = {"corpus_file": path}
    if lists:
        corpus = {"sentences": [line.split() for line in Path(path).read_text().splitlines()]}
    memory = [0]

    def watch():
        while not scored:
            memory.append(private_megabytes())
            time.sleep(0.02)

    threading.Thread(target=watch, daemon=True).start()
    seconds, model = timed(lambda: kind(**corpus, **options))
    vectors = isogloss.KeyedVectors.from_arrays(model.wv.index_to_key, model.wv.vectors)
    return {"seconds": seconds, "megabytes": max(memory)} | (quality(vectors) if scored else {})


def quality(vectors):
    men = vectors.evaluate_word_pairs(DATA / "evaluation/men3000.tsv")[1][0]
    analogies = vectors.evaluate_word_analogies(DATA / "evaluation/questions-words.txt.gz", restrict_vocab=30_000)[0]
    return {"men": float(men), "analogies": analogies}


def train(library, path, **options):
    job = json.dumps({"library": library, "path": str(path), **options})
    return json.loads(subprocess.run([sys.executable, __file__, job], stdout=subprocess.PIPE, check=True).stdout)


def scores(*runs):
    if "men" not in runs[0]:
        return ""
    men, analogies = (statistics.mean(run[score] for run in runs) for score in ("men", "analogies"))
    return f"MEN {men:.3f}, analogies {analogies:.3f}"


def compare(work, peer, ours):
    notes = f"{scores(ours)}; peer {scores(peer)}" if "men" in ours else ""
    print_row(work, peer["seconds"], ours["seconds"], notes)


def beside_gensim(work, path, **options):
    peer = train("gensim", path, **options)
    compare(work, peer, train("isogloss", path, **options))
    return peer


OBJECTIVES = {"Skip-gram": 1, "CBOW": 0}


def defaults(folder):
    for name, sg in OBJECTIVES.items():
        peer = beside_gensim(name, folder / "all.txt", sg=sg)
        compare(f"{name}, reproducible", peer, train("isogloss", folder / "all.txt", sg=sg, reproducible=True))


def seeds(folder, library="isogloss"):
    for name, sg in OBJECTIVES.items():
        runs = [train(library, folder / "all.txt", sg=sg, seed=seed) for seed in (1, 2, 3)]
        print(f"{name}, {library}, mean of three seeds: {scores(*runs)}", flush=True)


def gensim_seeds(folder):
    seeds(folder, "gensim")


def shapes(folder):
    for name, sg in OBJECTIVES.items():
        for shape in SHAPES:
            described = ", ".join(f"{key}={value}" for key, value in shape.items())
            beside_gensim(f"{name}, {described}", folder / "slice.txt", sg=sg, **shape)


def tiny(folder):
    for name, sg in OBJECTIVES.items():
        lee = DATA / "documents/lee_background.cor"
        beside_gensim(f"{name}, Lee corpus", lee, sg=sg, vector_size=50, epochs=1000, scored=False)


def subwords(folder):
    for name, sg in OBJECTIVES.items():
        ours = train("isogloss", folder / "slice.txt", sg=sg, subwords=True)
        for peer in "gensim", "fasttext":
            compare(f"{name} with subwords, {peer}", train(peer, folder / "slice.txt", sg=sg, subwords=True), ours)


def subwords_whole(folder):
    beside_gensim("CBOW with subwords, whole corpus", folder / "all.txt", sg=0, subwords=True)


def softmax(folder):
    for name, sg in OBJECTIVES.items():
        beside_gensim(f"{name}, hierarchical softmax", folder / "slice.txt", sg=sg, hs=1, negative=0)


def threads(folder):
    for name, sg in OBJECTIVES.items():
        runs = [[train("isogloss", folder / "all.txt", sg=sg, workers=n)["seconds"] for n in (1, 2)] for _ in range(3)]
        ratios = ", ".join(f"{one / two:.2f}" for one, two in runs)
        print_row(f"{name}, our one thread against two", *map(statistics.median, zip(*runs, strict=True)), ratios)


def many_threads(folder):
    """Quality alone. Threads that share a core wait their turn, so their copies go staler than on a large machine."""
    for name, options in {"Skip-gram": {"sg": 1}, "CBOW": {}, "CBOW with subwords": {"subwords": True}}.items():
        for workers in 16, 64:
            run = train("isogloss", folder / "all.txt", workers=workers, **options)
            print(f"{name}, {workers} threads: {scores(run)}", flush=True)


def untuned(folder):
    """Corpora that no setting was chosen on."""
    with gzip.open(DATA / "parallel/europarl.en-de.tsv.gz", "rt") as pairs:
        (folder / "german.txt").write_text("".join(line.split("\t")[1] for line in pairs))
    random = np.random.default_rng(0)
    visits = (1_200_000 ** random.random((500_000, 20))).astype(int)  # by Zipf's law
    visits[:, :2] = random.permutation(1_000_000).reshape(-1, 2)
    with (folder / "visits.txt").open("w") as lines:
        lines.writelines(
            " ".join(f"https://example.org/каталог/item/{n}" for n in row) + "\n" for row in visits.tolist()
        )
    jobs = {
        "Lee corpus": (DATA / "documents/lee_background.cor", {}),
        "German": (folder / "german.txt", {}),
        "German, 768 dimensions": (folder / "german.txt", {"vector_size": 768}),
        "a million long keys": (folder / "visits.txt", {"min_count": 1, "vector_size": 64, "epochs": 2}),
    }
    for name, sg in OBJECTIVES.items():
        for work, (path, options) in jobs.items():
            beside_gensim(f"{name}, {work}", path, sg=sg, scored=False, **options)


def commands(folder):
    """Whole processes, from starting Python to a saved file."""
    script = "import gensim, sys; gensim.models.Word2Vec(corpus_file=sys.argv[1], workers={}).wv.save(sys.argv[2])"
    for path in DATA / "documents/lee_background.cor", folder / "slice.txt":
        peer = [sys.executable, "-c", script.format(usable_cores()), path, folder / "peer"]
        ours = [sys.executable, "-m", "isogloss", "train", path, "--pretokenized", "-o", folder / "v.safetensors"]
        runs = [
            [timed(partial(subprocess.run, line, capture_output=True, check=True))[0] for line in (peer, ours)]
            for _ in range(3)
        ]
        print_row(f"`isogloss train`, {path.name}", *map(statistics.median, zip(*runs, strict=True)))


def cbow(folder):
    """gensim's time varies most here, so the two take turns."""
    runs = [[train(library, folder / "all.txt")["seconds"] for library in ("gensim", "isogloss")] for _ in range(5)]
    ratios = ", ".join(f"{peer / ours:.1f}" for peer, ours in runs)
    print_row("CBOW, medians of five", *map(statistics.median, zip(*runs, strict=True)), ratios)


def scale(folder):
    (folder / "tenfold.txt").write_bytes((folder / "all.txt").read_bytes() * 10)
    once = train("isogloss", folder / "all.txt", scored=False)
    tenfold = train("isogloss", folder / "tenfold.txt", min_count=50, scored=False)
    for measure in "seconds", "megabytes":
        ratio = tenfold[measure] / once[measure]
        print(f"Ten times the corpus: {once[measure]:.1f} to {tenfold[measure]:.1f} {measure}, {ratio:.2f}x")


def first_run(folder):
    command = [sys.executable, "-m", "isogloss", "train", DATA / "corpora/en.txt.gz", "-o", folder / "en.safetensors"]
    empty_cache = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    first, later = (
        timed(lambda: subprocess.run(command, env=empty_cache, capture_output=True, check=True))[0] for _ in range(2)
    )
    print(f"`isogloss train` on the compressed corpus: {first:.1f} s the first time ever, then {later:.1f} s")


def main(names):
    parts = [
        defaults,
        cbow,
        seeds,
        shapes,
        tiny,
        subwords,
        subwords_whole,
        softmax,
        threads,
        many_threads,
        untuned,
        commands,
        scale,
        first_run,
    ]
    parts = [globals()[name.replace("-", "_")] for name in names] or parts
    print_header("numba", "gensim", "fasttext")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with gzip.open(DATA / "corpora/en.txt.gz") as packed, (folder / "all.txt").open("wb") as plain:
            shutil.copyfileobj(packed, plain)
        with (folder / "all.txt").open() as lines, (folder / "slice.txt").open("w") as part:
            words = 0
            while words < 3_000_000:
                line = next(lines)
                words += len(line.split())
                part.write(line)
        for part in parts:
            part(folder)


if __name__ == "__main__":
    if sys.argv[1:] and sys.argv[1].startswith("{"):
        print(json.dumps(train_here(**json.loads(sys.argv[1]))))
    else:
        main(sys.argv[1:])
