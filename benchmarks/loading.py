"""Reading and writing vector files, beside gensim and fastText.

    python benchmarks/loading.py FOLDER prepare      writes about 7 GB of inputs
    python benchmarks/loading.py FOLDER [PART ...]   parts: text, binary, compressed, native, fasttext, unseen,
                                                     write, command, memory

Both sides are timed with their libraries imported and the file in the page cache, up to a dictionary of the keys.
"""

import argparse
import os
import re
import struct
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import fasttext
import numpy as np
import shapes
from gensim.models import KeyedVectors as Gensim
from gensim.models.fasttext import load_facebook_model, load_facebook_vectors, save_facebook_model
from harness import print_header, print_row, timed

import isogloss
from isogloss.vectors.saving import save
from isogloss.vectors.subwords import Subwords

SIZES = {"small": (5_000, 100), "large": (400_000, 300), "urls": (50_000, 768), "million": (1_000_000, 50)}
BUCKETS = {"small": 20_000, "large": 2_000_000, "urls": 100_000, "million": 2_000_000}
SAMPLE = 10  # of a large text file, gensim is timed on one row in so many, and its time is scaled up


def prepare(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for size, shape in SIZES.items():
        keys, matrix = shapes.random(*shape) if size in ("small", "large") else shapes.SHAPES[size]()
        table = np.random.default_rng(0).random((BUCKETS[size], shape[1]), np.float32)
        subwords = Subwords(table, 5, 5, len(table))  # as in the published Common Crawl models
        vectors = isogloss.KeyedVectors.from_arrays(keys, matrix, subwords=subwords)
        for format in ("word2vec", "word2vec-binary", "fasttext"):
            save(vectors, folder / f"{size}.{format}", format)
        if size in ("small", "million"):
            for format in ("word2vec", "word2vec-binary"):
                save(vectors, folder / f"{size}.{format}.gz", format)


def compare(work, size, peer, ours, notes="", peer_repeats=1, peer_share=1):
    """Small jobs take the best of 9 runs, large ones of 2; the slowest of the peers' run once."""
    peer_seconds, theirs = timed(peer, 9 if size == "small" else peer_repeats)
    our_seconds, result = timed(ours, 9 if size == "small" else 2)
    print_row(f"{work}, {SIZES[size][0]:,} x {SIZES[size][1]}", peer_seconds * peer_share, our_seconds, notes)
    return theirs, result


def load_plain(folder, size, binary, ending=""):
    path = str(folder / f"{size}.word2vec{'-binary' * binary}{ending}")
    share = 1 if binary or size == "small" else SAMPLE
    theirs, ours = compare(
        f"Load {'word2vec binary' if binary else 'text'}{ending and ', gzip'}",
        size,
        partial(Gensim.load_word2vec_format, path, binary=binary, limit=SIZES[size][0] // share),
        partial(isogloss.load, path),
        "gensim",
        peer_share=share,
    )
    assert ours.index_to_key[: len(theirs)] == theirs.index_to_key
    assert np.array_equal(ours.vectors[: len(theirs)], theirs.vectors)


def compressed(folder, size):
    if size in ("small", "million"):
        for binary in False, True:
            load_plain(folder, size, binary, ".gz")


def own_files(folder, size):
    """Each library's own format."""
    source, out = str(folder / f"{size}.word2vec-binary"), str(folder / "own")
    theirs, ours = Gensim.load_word2vec_format(source, binary=True), isogloss.load(source)
    compare("Save natively", size, partial(theirs.save, f"{out}.kv"), partial(ours.save, out), "gensim", 2)
    jobs = (lambda: Gensim.load(f"{out}.kv", "r").key_to_index), (lambda: isogloss.load(out).key_to_index)
    compare("Open that and index every key", size, *jobs, "gensim", 2)


def load_fasttext(folder, size):
    path = str(folder / f"{size}.fasttext")
    ours = partial(isogloss.load, path)
    if size == "small":  # gensim takes ten times as long as fastText on the others
        compare("Load fastText `.bin`", size, partial(load_facebook_vectors, path), ours, "gensim")
    compare("Load fastText `.bin`", size, partial(fasttext.load_model, path), ours, "fastText")
    theirs, found = compare(
        "Load fastText `.bin` and find neighbours",
        size,
        lambda: fasttext.load_model(path).get_nearest_neighbors("unseen"),
        lambda: ours().most_similar("unseen"),
        "fastText",
    )
    assert np.allclose([score for score, _ in theirs], [score for _, score in found], atol=1e-5)


def unseen(folder, size):
    """Vectors from subwords alone."""
    path = str(folder / f"{size}.fasttext")
    peer, ours = fasttext.load_model(path), isogloss.load(path)
    words = [f"{word}ed" for word in ours.index_to_key[:2000]]
    theirs, mine = (lambda model=model: [model[word] for word in words] for model in (peer, ours))
    print_row(f"The first 2,000 unseen words, {size}", timed(theirs)[0], timed(mine)[0], "fastText")
    mine()  # which loads Numba
    compare("2,000 more, one by one", size, theirs, mine, "fastText", 2)
    expected, found = compare("2,000 unseen words at once", size, theirs, lambda: ours[words], "fastText", 2)
    assert np.allclose(found, expected, atol=1e-5)
    texts = [" ".join(words[at : at + 2] + ours.index_to_key[at : at + 18]) for at in range(500)]
    jobs = (lambda model=model: list(map(model.get_sentence_vector, texts)) for model in (peer, ours))
    compare("500 calls of `get_sentence_vector`", size, *jobs, "fastText", 2)


def write(folder, size):
    source, out = str(folder / f"{size}.word2vec-binary"), str(folder / "out")
    theirs, ours = Gensim.load_word2vec_format(source, binary=True), isogloss.load(source)
    jobs = (partial(vectors.save_word2vec_format, out, binary=True) for vectors in (theirs, ours))
    compare("Write word2vec binary", size, *jobs, "gensim", peer_repeats=2)
    print_floor(out)
    share = 1 if size == "small" else SAMPLE
    some = theirs.vectors_for_all(theirs.index_to_key[::share])
    jobs = (partial(vectors.save_word2vec_format, out) for vectors in (some, ours))
    compare("Write text", size, *jobs, "gensim", peer_share=share)
    if size not in ("small", "large"):
        return
    source = str(folder / f"{size}.fasttext")
    peer, ours = partial(save_facebook_model, load_facebook_model(source), out), isogloss.load(source)
    compare("Write fastText `.bin`", size, peer, partial(save, ours, out, "fasttext"), "gensim")
    print_floor(out)
    Path(out).unlink()


def print_floor(path):
    """What the disk takes for a file's bytes, with and without waiting until they are on it."""
    data, copy = Path(path).read_bytes(), Path(f"{path}.copy")

    def put(wait):
        with copy.open("wb") as stream:
            stream.write(data)
            if wait:
                os.fsync(stream.fileno())

    waiting, hasty = (timed(partial(put, wait), 9 if len(data) < 1e8 else 1)[0] for wait in (True, False))
    copy.unlink()
    print(f"| Its bytes alone, without and with `fsync` | {hasty:.3g} s | {waiting:.3g} s | | |", flush=True)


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
    if size != "large":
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
    "compressed": compressed,
    "native": own_files,
    "fasttext": load_fasttext,
    "unseen": unseen,
    "write": write,
    "command": command,
    "memory": memory,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--size", choices=list(SIZES), action="append")
    arguments = parser.parse_args()
    if arguments.parts == ["prepare"]:
        prepare(arguments.folder)
    else:
        print_header("gensim", "fasttext", "pyarrow")
        for part in arguments.parts:
            for size in arguments.size or SIZES:
                PARTS[part](arguments.folder, size)
