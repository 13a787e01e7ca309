"""Reading and writing vector files, beside gensim and fastText.

    python benchmarks/loading.py FOLDER prepare      writes about 5 GB of inputs
    python benchmarks/loading.py FOLDER [PART ...]   parts: text, binary, fasttext, write, command, memory

Both sides are timed with their libraries imported and the file in the page cache, up to a dictionary of the keys.
"""

import argparse
import re
import struct
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import fasttext
import numpy as np
from gensim.models import KeyedVectors as Gensim
from gensim.models.fasttext import load_facebook_model, load_facebook_vectors, save_facebook_model
from harness import print_header, print_row, timed

import isogloss
from isogloss.vectors.saving import save
from isogloss.vectors.subwords import Subwords

SIZES = {"small": (5_000, 100), "large": (400_000, 300)}
BUCKETS = {"small": 20_000, "large": 2_000_000}


def prepare(folder):
    rng = np.random.default_rng(0)
    folder.mkdir(parents=True, exist_ok=True)
    for size, (rows, dimension) in SIZES.items():
        letters = rng.choice(list("abcdefghijklmnopqrstuvwxyzé"), (2 * rows, 12)).view("U12").ravel().tolist()
        keys = list(dict.fromkeys(word[: 4 + row % 9] for row, word in enumerate(letters)))[:rows]
        # Five decimals, about what GloVe's and fastText's published files have.
        matrix = (0.4 * rng.standard_normal((rows, dimension), np.float32)).round(5)
        table = rng.random((BUCKETS[size], dimension), np.float32)
        subwords = Subwords(table, 5, 5, len(table))  # as in the published Common Crawl models
        vectors = isogloss.KeyedVectors.from_arrays(keys, matrix, subwords=subwords)
        for format in ("word2vec", "word2vec-binary", "fasttext"):
            save(vectors, folder / f"{size}.{format}", format)


def compare(work, size, peer, ours, notes="", peer_repeats=1):
    """Small jobs take the best of 9 runs, large ones of 3; the slowest of the peers' run once."""
    peer_seconds, theirs = timed(peer, 9 if size == "small" else peer_repeats)
    our_seconds, result = timed(ours, 9 if size == "small" else 3)
    print_row(f"{work}, {SIZES[size][0]:,} x {SIZES[size][1]}", peer_seconds, our_seconds, notes)
    return theirs, result


def load_plain(folder, size, binary):
    path = str(folder / f"{size}.word2vec{'-binary' * binary}")
    theirs, ours = compare(
        "Load word2vec binary" if binary else "Load text",
        size,
        partial(Gensim.load_word2vec_format, path, binary=binary),
        partial(isogloss.load, path),
        "gensim",
        peer_repeats=3 if binary else 1,
    )
    assert ours.index_to_key == theirs.index_to_key
    assert np.array_equal(ours.vectors, theirs.vectors)


def load_fasttext(folder, size):
    path = str(folder / f"{size}.fasttext")
    ours = partial(isogloss.load, path)
    compare("Load fastText `.bin`", size, partial(load_facebook_vectors, path), ours, "gensim")
    compare("Load fastText `.bin`", size, partial(fasttext.load_model, path), ours, "fastText", peer_repeats=2)
    theirs, found = compare(
        "Load fastText `.bin` and find neighbours",
        size,
        lambda: fasttext.load_model(path).get_nearest_neighbors("unseen"),
        lambda: ours().most_similar("unseen"),
        "fastText",
    )
    assert np.allclose([score for score, _ in theirs], [score for _, score in found], atol=1e-5)


def write(folder, size):
    source, out = str(folder / f"{size}.word2vec-binary"), str(folder / "out")
    theirs, ours = Gensim.load_word2vec_format(source, binary=True), isogloss.load(source)
    for work, binary in [("Write word2vec binary", True), ("Write text", False)]:
        jobs = (partial(vectors.save_word2vec_format, out, binary=binary) for vectors in (theirs, ours))
        compare(work, size, *jobs, "gensim", peer_repeats=3 if binary else 1)
    source = str(folder / f"{size}.fasttext")
    peer, ours = partial(save_facebook_model, load_facebook_model(source), out), isogloss.load(source)
    compare("Write fastText `.bin`", size, peer, partial(save, ours, out, "fasttext"), "gensim")
    Path(out).unlink()


def command(folder, size):
    if size == "small":
        source, out = folder / "small.word2vec", folder / "out.bin"
        script = (
            "import sys; from gensim.models import KeyedVectors; "
            "KeyedVectors.load_word2vec_format(sys.argv[1]).save_word2vec_format(sys.argv[2], binary=True)"
        )
        jobs = (
            partial(subprocess.run, [sys.executable, *start, source, out], check=True, capture_output=True)
            for start in (["-c", script], ["-m", "isogloss", "convert"])
        )
        compare("New process: convert text to binary", size, *jobs, "gensim script")


def memory(folder, size):
    """A sparse file shaped as the published models are: 2 million words, and as many buckets."""
    if size == "small":
        return
    words, dimension, path = 2_000_000, 300, folder / "sparse.fasttext"
    with path.open("wb") as out:
        out.write(struct.pack("<14id", 793712314, 12, dimension, 5, 1, 1, 5, 1, 2, 1, words, 5, 5, 100, 1e-4))
        out.write(struct.pack("<3i2q", words, words, 0, words, -1))
        out.writelines(b"w%07d" % row + struct.pack("<xqb", 1, 0) for row in range(words))
        for rows in (2 * words, words):
            out.write(struct.pack("<?2q", False, rows, dimension))
            out.seek(4 * rows * dimension, 1)
        out.truncate()
    print(f"\n| A {path.stat().st_size / 1e9:.1f} GB `.bin` | Time | Peak private memory |\n| --- | --- | --- |")
    for call in ["load(path, limit=200_000)", "load(path)", "load(path).save(out)"]:
        script = f"import sys; from isogloss import load; path, out = sys.argv[1:]; {call}"
        seconds, peak = timed(partial(private_peak, [sys.executable, "-c", script, path, folder / "out"]))
        print(f"| `{call}` | {seconds:.1f} s | {peak / 1e6:.0f} MB |", flush=True)
    path.unlink()
    (folder / "out").unlink()


def private_peak(command):
    """The most bytes that a process held which no file backs, sampled on Linux."""
    peak = 0
    with subprocess.Popen(command) as process:
        while process.poll() is None:
            held = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            peak = max(peak, 1024 * int(held[1]) if held else 0)
            time.sleep(0.01)
    assert process.returncode == 0
    return peak


PARTS = {
    "text": partial(load_plain, binary=False),
    "binary": partial(load_plain, binary=True),
    "fasttext": load_fasttext,
    "write": write,
    "command": command,
    "memory": memory,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--size", choices=list(SIZES))
    arguments = parser.parse_args()
    if arguments.parts == ["prepare"]:
        prepare(arguments.folder)
    else:
        print_header("gensim", "fasttext", "pyarrow")
        for part in arguments.parts:
            for size in [arguments.size] if arguments.size else SIZES:
                PARTS[part](arguments.folder, size)
