"""Queries beside gensim and faiss: python benchmarks/queries.py FOLDER [small|large] [WORK...] [VECTORS...]

The inputs are built in FOLDER on the first run. `small` is the 40,000 x 300 English table. `large` adds 360,000 rows
to it, each a blend of two of its rarer words plus noise, so that analogies keep real answers and have near rivals.
The analogy evaluation is also timed on each vector file given.
"""

import compileall
import csv
import gzip
import subprocess
import sys
import tracemalloc
from functools import partial
from pathlib import Path

import faiss
import gensim
import numpy as np
from harness import DATA, print_header, print_row, timed

import isogloss
from isogloss.vectors.search import top_k

QUESTIONS = DATA / "evaluation" / "questions-words.txt.gz"
SAMPLE = {"small": 4, "large": 40}  # gensim's loops are timed on every n-th query or question, and scaled up


def build(folder, size):
    with np.load(DATA / "vectors" / "en.npz") as arrays:
        words, table = arrays["words"].tolist(), arrays["vectors"].astype(np.float32)
    if size == "large":
        rng = np.random.default_rng(0)
        first, second = rng.integers(5_000, len(table), (2, 360_000))
        noise = rng.standard_normal((len(first), 300), np.float32) * np.float32(table.std() / 2)
        table = np.concatenate([table, table[first] * np.float32(0.7) + table[second] * np.float32(0.5) + noise])
        words += [f"{words[row]}{number}" for number, row in enumerate(first)]
    peer = gensim.models.KeyedVectors(300)
    peer.add_vectors(words, table)
    peer.fill_norms()  # saved too, so that gensim need not compute them
    peer.save(str(folder / f"{size}.kv"), separately=["vectors", "norms"])
    isogloss.KeyedVectors.from_arrays(words, table).save(folder / f"{size}.safetensors")


def new_process(folder, size, peer, ours):
    def run(*arguments):
        return timed(lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True), 5)[0]

    compileall.compile_dir(Path(isogloss.__file__).parent, quiet=2)  # as pip does when it installs a package
    file = str(folder / f"{size}.safetensors")
    opening = f"KeyedVectors.load({str(folder / f'{size}.kv')!r}, mmap='r')"
    theirs = run("-c", f"from gensim.models import KeyedVectors; {opening}.most_similar('king')")
    mine = run("-c", f"import isogloss; isogloss.load({file!r}).most_similar('king')")
    print_row(f"{size}: new process, one query", theirs, mine)
    print_row(f"{size}: `isogloss similar`", theirs, run("-m", "isogloss", "similar", file, "king"))


def many_queries(folder, size, peer, ours):
    words, step = ours.index_to_key[1000:21_000:20], SAMPLE[size] // 4
    loop, expected = timed(lambda: [peer.most_similar(word) for word in words[::step]], 2)
    ours.forget_norms()
    single, one_by_one = timed(lambda: [ours.most_similar(word) for word in words])

    def agreement(found):
        same = sum([key for key, _ in a] == [key for key, _ in b] for a, b in zip(expected, found[::step], strict=True))
        return f"gensim timed on {len(expected):,} queries, {same:,} equal lists"

    print_row(f"{size}: 1,000 `most_similar` calls", loop * step, single, agreement(one_by_one))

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
    lines, step = gzip.decompress(QUESTIONS.read_bytes()).decode().splitlines(), SAMPLE.get(size, 1)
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


def small_calls(folder, size, peer, ours):
    """Calls that cost more in Python than in arithmetic."""
    if size == "small":
        words = ours.index_to_key[:2000]
        tiny = [vectors.vectors_for_all(words) for vectors in (peer, ours)]
        works = {
            "`most_similar` among 2,000 words": lambda vectors: [vectors.most_similar(word) for word in words],
            "`similarity`": lambda vectors: [vectors.similarity("the", word) for word in words],
            "`vectors[word]`": lambda vectors: [vectors[word] for word in words],
        }
        for name, work in works.items():
            print_row(f"2,000 calls of {name}", *(timed(partial(work, vectors), 5)[0] for vectors in tiny))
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


WORKS = {work.__name__: work for work in (new_process, many_queries, analogies, small_calls, selection)}

if __name__ == "__main__":
    folder, choices = Path(sys.argv[1]), sys.argv[2:]
    folder.mkdir(parents=True, exist_ok=True)
    print_header("gensim", "faiss-cpu")
    for size in [size for size in SAMPLE if size in choices] or SAMPLE:
        if not (folder / f"{size}.safetensors").exists():
            build(folder, size)
        peer = gensim.models.KeyedVectors.load(str(folder / f"{size}.kv"))
        ours = isogloss.load(folder / f"{size}.safetensors")
        for work in [WORKS[name] for name in choices if name in WORKS] or WORKS.values():
            work(folder, size, peer, ours)
    for file in filter(Path.is_file, map(Path, choices)):
        ours = isogloss.load(file)
        peer = gensim.models.KeyedVectors(ours.vector_size)
        peer.add_vectors(ours.index_to_key, ours.vectors)
        analogies(folder, f"{len(ours):,} x {ours.vector_size}", peer, ours)
