"""Many queries beside gensim and faiss: python benchmarks/queries.py FOLDER [SHAPE...] [WORK...] [VECTORS...]

The shapes are those of shapes.py. The analogy evaluation is also timed on each vector file given.
"""

import csv
import gzip
import subprocess
import sys
import tracemalloc
from pathlib import Path

import faiss
import gensim
import numpy as np
from harness import DATA, print_header, print_row, timed
from shapes import SHAPES, both

import isogloss
from isogloss.vectors.search import top_k

QUESTIONS = DATA / "evaluation" / "questions-words.txt.gz"
ENGLISH = {"tiny": 1, "small": 8, "large": 100}  # gensim is timed on every n-th question, and scaled up


def many_queries(folder, size, peer, ours):
    words, step = ours.index_to_key[:: len(ours) // 1000], 1 if size in ("tiny", "small") else 20
    loop, expected = timed(lambda: [peer.most_similar(word) for word in words[::step]], 2)
    script = (
        "import isogloss, sys, time; v = isogloss.load(sys.argv[1]); words = v.index_to_key[:: len(v) // 1000]; "
        "start = time.perf_counter(); [v.most_similar(word) for word in words]; print(time.perf_counter() - start)"
    )
    first = float(subprocess.check_output([sys.executable, "-c", script, folder / f"{size}.safetensors"]))
    print_row(f"{size}: a process's first 1,000 `most_similar` calls", loop * step, first)

    def agreement(found):
        same = sum([key for key, _ in a] == [key for key, _ in b] for a, b in zip(expected, found[::step], strict=True))
        return f"gensim timed on {len(expected):,} queries, {same:,} equal lists"

    batch, found = timed(lambda: ours.nearest(words), 3)
    tracemalloc.start()
    ours.nearest(words)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    print_row(f"{size}: `nearest`, 1,000 queries, gensim loop", loop * step, batch, agreement(found))

    index = faiss.IndexFlatIP(ours.vector_size)
    index.add(ours.get_normed_vectors())
    queries = ours.get_vectors(words, norm=True)
    flat, _ = timed(lambda: index.search(queries, 11), 3)
    print_row(f"{size}: `nearest`, 1,000 queries, faiss flat", flat, batch, f"{peak:.0f} MB at the peak")
    half = isogloss.KeyedVectors.from_arrays(ours.index_to_key, ours.vectors.astype(np.float16))
    print_row(f"{size}: the same from float16, faiss flat", flat, timed(lambda: half.nearest(words), 3)[0])


def analogies(folder, size, peer, ours):
    if size in SHAPES and size not in ENGLISH:
        return
    lines, step = gzip.decompress(QUESTIONS.read_bytes()).decode().splitlines(), ENGLISH.get(size, 1)
    sample, empty = folder / "sample.txt", folder / "one.txt"
    sample.write_text("\n".join(line for at, line in enumerate(lines) if line.startswith(":") or at % step == 0))
    empty.write_text(": none\n- - - ~~~")
    fixed, _ = timed(lambda: peer.evaluate_word_analogies(str(empty)))
    seconds, (_, expected) = timed(lambda: peer.evaluate_word_analogies(str(sample)))
    mine, (accuracy, sections) = timed(lambda: ours.evaluate_word_analogies(QUESTIONS), 2)
    asked, sampled = (len(total["correct"] + total["incorrect"]) for total in (sections[-1], expected[-1]))
    same = "equal" if ours.evaluate_word_analogies(sample)[1] == expected else "DIFFERENT"
    notes = f"accuracy {accuracy:.3f}; gensim timed on {sampled:,} of {asked:,} questions, {same} answers"
    print_row(f"{size}: analogy evaluation", fixed + (seconds - fixed) * asked / sampled, mine, notes)


def pairs(folder, size, peer, ours):
    if size in ENGLISH:
        file = str(DATA / "evaluation" / "men3000.tsv")
        times = (timed(lambda v=v: v.evaluate_word_pairs(file), 3)[0] for v in (peer, ours))
        print_row(f"{size}: word-pair evaluation", *times)


def texts(folder, size, peer, ours):
    if size == "small":
        with gzip.open(DATA / "classification" / "massive.en.train.csv.gz", "rt", encoding="utf-8") as stream:
            texts = [row["text"].split() for row in csv.DictReader(stream)]
        loop, _ = timed(lambda: [peer.get_mean_vector(text) for text in texts], 3)
        mine, _ = timed(lambda: ours.embed(texts), 3)
        print_row(f"`embed`, {len(texts):,} short texts, `get_mean_vector` loop", loop, mine)


def selection(folder, size, peer, ours):
    """What picking the best costs on top of the products, which are timed alone in the peer's column."""
    if size == "small":
        queries, table = np.split(ours.get_normed_vectors()[:30_000], 2)
        scores, bias = np.empty((1000, len(table)), np.float32), -table[:, 0].copy()
        bare, _ = timed(lambda: [np.matmul(part, table.T, out=scores) for part in np.split(queries, 15)], 3)
        for k in (1, 10, 20):
            seconds, _ = timed(lambda k=k: top_k(queries, table, k, scale=2, bias=bias), 3)
            print_row(f"`top_k`, 15,000 x 15,000, k = {k}, bare products", bare, seconds)


WORKS = {work.__name__: work for work in (many_queries, analogies, pairs, texts, selection)}

if __name__ == "__main__":
    folder, choices = Path(sys.argv[1]), sys.argv[2:]
    print_header("gensim", "faiss-cpu")
    for size in [size for size in SHAPES if size in choices] or SHAPES:
        peer, ours = both(folder, size)
        for work in [WORKS[name] for name in choices if name in WORKS] or WORKS.values():
            work(folder, size, peer, ours)
    for file in filter(Path.is_file, map(Path, choices)):
        ours = isogloss.load(file)
        peer = gensim.models.KeyedVectors(ours.vector_size)
        peer.add_vectors(ours.index_to_key, ours.vectors)
        analogies(folder, f"{len(ours):,} x {ours.vector_size}", peer, ours)
