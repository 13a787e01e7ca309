"""Alignment, classification across languages and corpus comparison: quality, time and memory.

python benchmarks/alignment.py [translation] [classification] [comparison] [speed] [memory]
"""

import gzip
import subprocess
import sys
import tempfile
import tracemalloc
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
from harness import DATA, print_header, print_row, timed

import isogloss
from isogloss.formats.tables import read_table

LANGUAGES = ("de", "fr", "es")


@cache
def vectors(language):
    return isogloss.load(DATA / f"vectors/{language}.npz")


def dictionary(language, part):
    return DATA / f"dictionaries/en-{language}.{part}.txt"


@cache
def aligned(language, seeds="dictionary", method="refined"):
    given = {
        "dictionary": {"dictionary": dictionary(language, "train")},
        "identical words": {},
        "Tatoeba": {"parallel": DATA / f"parallel/tatoeba.en-{language}.tsv.gz"},
    }
    return isogloss.align(vectors("en"), vectors(language), method=method, **given[seeds])


def translation():
    print("| Seeds | Method | Language | At 1 | At 5 | At 10 | Unlike words, at 1 | Held out |")
    print("| --- " * 8 + "|")
    for seeds in ("dictionary", "identical words", "Tatoeba"):
        for method in ("procrustes", "refined"):
            for language in LANGUAGES[: 2 if seeds == "Tatoeba" else 3]:
                alignment = aligned(language, seeds, method)
                scores = alignment.evaluate(dictionary(language, "test"))
                shares = [*scores[:3], scores.unlike_at_1, alignment.report.precision]
                print(f"| {seeds} | {method} | {language} |", *(f"{100 * share:.1f} |" for share in shares), flush=True)


def classification():
    def labelled(name):
        table = read_table(DATA / f"classification/{name}.csv.gz", "text", "label")
        return table.column("text"), table.column("label")

    print("| Texts | Seeds | en | de | fr | es |\n" + "| --- " * 6 + "|")
    for name in ("massive", "sib200"):
        for seeds in ("dictionary", "identical words"):
            alignments = {language: aligned(language, seeds, "refined") for language in LANGUAGES}
            classifier = isogloss.TextClassifier({"en": vectors("en")}, alignments=alignments)
            classifier.fit(*labelled(f"{name}.en.train"), language="en")
            scores = [classifier.score(*labelled(f"{name}.{each}.test"), language=each) for each in ("en", *LANGUAGES)]
            print(f"| {name} | {seeds} |", *(f"{100 * score:.1f} |" for score in scores), flush=True)


def comparison():
    """Ten pairs of words trade places in every second paragraph, and each half gets its own vectors."""
    with gzip.open(DATA / "corpora/en.txt.gz", "rt", encoding="utf-8") as corpus:
        lines = [line.split() for line in corpus]
    frequent = [word for word, _ in Counter(word for line in lines for word in line).most_common(5000)]
    chosen = np.random.default_rng(0).choice(frequent[100:], 20, replace=False).tolist()
    swaps = dict(zip(chosen, chosen[::-1], strict=True))
    old = isogloss.Word2Vec(lines[0::2]).wv
    new = isogloss.Word2Vec([[swaps.get(word, word) for word in line] for line in lines[1::2]]).wv
    seconds, _ = timed(lambda: isogloss.compare(old, new))
    shifts = isogloss.compare(old, new, topn=None, neighbours=0)
    for name, order in ("compare", shifts), ("cosine alone", sorted(shifts, key=lambda shift: shift.similarity)):
        print(f"{name}: the swapped words stand at", [at for at, shift in enumerate(order, 1) if shift.word in swaps])
    print(f"{len(shifts):,} shared words, {seconds:.2f} s")


def speed():
    """The yardstick writes into one small buffer, so it pays for the arithmetic alone, not for fresh memory."""

    def product(source, target):
        buffer = np.empty((2000, len(target)), np.float32)
        for start in range(0, len(source), len(buffer)):
            np.matmul(source[start : start + len(buffer)], target.T, out=buffer)

    print_header()
    english = vectors("en")
    for language in LANGUAGES:
        matrices = [side.vectors.astype(np.float32) for side in (english, vectors(language))]
        yardstick = 5 * timed(lambda: product(*matrices), 2)[0]  # noqa: B023
        for seeds in ("dictionary", "identical words"):
            seconds, alignment = timed(lambda: aligned.__wrapped__(language, seeds))  # noqa: B023
            print_row(f"align en-{language}, {seeds}", yardstick, seconds, "against five full products")
    with tempfile.TemporaryDirectory() as folder:
        alignment.save(path := Path(folder, "en-es.safetensors"))
        command = [sys.executable, "-m", "isogloss", "translate", path, "cat"]
        seconds, _ = timed(lambda: subprocess.run(command, capture_output=True, check=True), 5)
    print(f"\nisogloss translate: {seconds:.2f} s")
    print(f"10,000 words at once: {timed(lambda: alignment.translate_many(english.index_to_key[:10_000]))[0]:.2f} s")


def made_up_languages(words):
    """A source, a turn of it with noise as strong as the signal, and their dictionary."""
    rng = np.random.default_rng(0)
    rows = rng.standard_normal((words, 300), np.float32)
    turned = rows @ np.linalg.qr(rng.standard_normal((300, 300), np.float32))[0]
    turned += rng.standard_normal(rows.shape, np.float32)
    source = isogloss.KeyedVectors.from_arrays([f"s{row}" for row in range(words)], rows)
    target = isogloss.KeyedVectors.from_arrays([f"t{row}" for row in range(words)], turned)
    return source, target, list(zip(source.index_to_key, target.index_to_key, strict=True))


def memory(words=200_000):
    source, target, pairs = made_up_languages(words)
    tracemalloc.start()
    seconds, alignment = timed(lambda: isogloss.align(source, target, pairs[:5000]))
    precision = alignment.evaluate(pairs[-1000:]).precision_at_1
    peak = tracemalloc.get_traced_memory()[1]
    print(f"{words:,} words a side: {seconds:.0f} s, {peak / 1e9:.2f} GB beyond the vectors, precision {precision:.3f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (translation, classification, comparison, speed, memory)}
    for name in sys.argv[1:] or parts:
        parts[name]()
        print()
