"""Alignment, classification across languages and corpus comparison: quality, time and memory.

python benchmarks/alignment.py [translation] [classification] [comparison] [speed] [memory]
                               [translating] [large] [classifying] [comparing] [commands]
"""

import gzip
import subprocess
import sys
import tempfile
import tracemalloc
import warnings
from collections import Counter
from functools import cache, partial
from pathlib import Path

import numpy as np
from harness import DATA, print_header, print_row, timed

import isogloss
from isogloss.formats.tables import read_dictionary, read_table, write_csv
from isogloss.vectors.search import unit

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


def labelled(name):
    table = read_table(DATA / f"classification/{name}.csv.gz", "text", "label")
    return table.column("text"), table.column("label")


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
            seconds, _ = timed(lambda: aligned.__wrapped__(language, seeds))  # noqa: B023
            print_row(f"align en-{language}, {seeds}", yardstick, seconds, "against five full products")


def made_up_languages(words, width=300, other_width=300):
    """A source, a turn of it with noise as strong as the signal, and their dictionary."""
    rng = np.random.default_rng(0)
    rows = rng.standard_normal((words, width), np.float32)
    turn = np.linalg.qr(rng.standard_normal((max(width, other_width),) * 2, np.float32))[0]
    turned = rows @ turn[:width, :other_width]
    turned += rng.standard_normal(turned.shape, np.float32)
    source = isogloss.KeyedVectors.from_arrays([f"s{row}" for row in range(words)], rows)
    target = isogloss.KeyedVectors.from_arrays([f"t{row}" for row in range(words)], turned)
    return source, target, list(zip(source.index_to_key, target.index_to_key, strict=True))


def in_gensim(ours):
    from gensim.models import KeyedVectors

    theirs = KeyedVectors(ours.vector_size)
    theirs.add_vectors(ours.index_to_key, ours.vectors.astype(np.float32))
    return theirs


def race_translation(name, source, target, seeds, test, methods=("procrustes", "refined")):
    """Against gensim's TranslationMatrix: one least-squares fit, and the nearest words by cosine."""
    from gensim.models import TranslationMatrix

    words, answers, sides = list(dict(test)), set(test), (in_gensim(source), in_gensim(target))

    def right(firsts):
        return f"{np.mean([pair in answers for pair in zip(words, firsts, strict=True)]):.1%}"

    their_fit, peer = timed(lambda: TranslationMatrix(*sides, seeds))
    their_many, theirs = timed(lambda: peer.translate(words, 5, 0, None, *sides))
    for method in methods:
        fit, alignment = timed(lambda: isogloss.align(source, target, seeds, method=method))  # noqa: B023
        many, found = timed(lambda: alignment.translate_many(words))  # noqa: B023
        scores = f"{right(theirs[word][0] for word in words)} and {right(each[0][0] for each in found)} right"
        print_row(f"{name}: align, {method}", their_fit, fit, scores)
    print_row(f"{name}: translate {len(words):,} words", their_many, many)
    their_one = timed(lambda: peer.translate(words[0], 5, 0, None, *sides))[0]
    bare = timed(lambda: sides[1].similar_by_vector(sides[0][words[0]] @ peer.translation_matrix, 5), 20)[0]
    one = timed(lambda: alignment.translate(words[0]), 20)[0]
    print_row(f"{name}: translate one word", their_one, one, f"a bare `similar_by_vector` takes {bare:.2g} s")


def translating():
    print_header("gensim")
    seeds, test = (read_dictionary(dictionary("fr", part)) for part in ("train", "test"))
    race_translation("English to French", vectors("en"), vectors("fr"), seeds, test)
    for words, width, other_width in (1000, 50, 50), (30_000, 768, 768), (50_000, 100, 300):
        source, target, pairs = made_up_languages(words, width, other_width)
        name = f"{words:,} words, {width} to {other_width} dimensions"
        race_translation(name, source, target, pairs[: min(words // 2, 5000)], pairs[-500:], ["refined"])


def large():
    print_header("gensim")
    source, target, pairs = made_up_languages(1_000_000, 100, 100)
    race_translation("A million words, 100 dimensions", source, target, pairs[:5000], pairs[-100:], ["refined"])


def classifying():
    """Against scikit-learn's logistic regression on gensim's mean vectors, with a TranslationMatrix for French."""
    from gensim.models import TranslationMatrix
    from gensim.utils import simple_preprocess
    from sklearn.linear_model import LogisticRegression

    sides = {language: in_gensim(vectors(language)) for language in ("en", "fr")}
    seeds = [pair[::-1] for pair in read_dictionary(dictionary("fr", "train"))]
    to_english = TranslationMatrix(sides["fr"], sides["en"], seeds).translation_matrix

    def means(texts, language="en"):
        rows = np.array([sides[language].get_mean_vector(simple_preprocess(text) or [""]) for text in texts])
        return unit(rows if language == "en" else rows @ to_english)

    def race(work, theirs, ours, labels=None, repeats=1):
        (their_seconds, their_result), (seconds, result) = timed(theirs, repeats), timed(ours, repeats)
        scores = labels and f"{np.mean(their_result == labels):.1%} and {np.mean(result == labels):.1%} right"
        print_row(work, their_seconds, seconds, scores or "")

    print_header("gensim", "sklearn")
    warnings.simplefilter("ignore")
    peer = LogisticRegression(C=4, max_iter=1000)
    classifier = isogloss.TextClassifier({"en": vectors("en")}, alignments={"fr": aligned("fr")})
    for texts, labels in labelled("sib200.en.train"), labelled("massive.en.train"):
        theirs, ours = lambda: peer.fit(means(texts), labels), lambda: classifier.fit(texts, labels)  # noqa: B023
        race(f"fit, {len(texts):,} texts", theirs, ours, repeats=2)
    for language in "en", "fr":
        texts, labels = labelled(f"massive.{language}.test")
        many = (labelled(f"massive.{language}.train")[0] * 9)[:100_000]
        for some, answers, repeats in (
            (texts, labels, 3 if language == "en" else 1),
            (many, None, 1),
            (texts[:1], None, 50),
        ):
            theirs = lambda: peer.predict(means(some, language))  # noqa: B023, E731
            ours = lambda: classifier.predict(some, language)  # noqa: B023, E731
            race(f"predict {len(some):,} in {language}", theirs, ours, answers, repeats)


def comparing():
    """Against the usual script: SciPy's Procrustes on the shared words, their cosines, and gensim's neighbours."""
    from scipy.linalg import orthogonal_procrustes

    def script(old, new):
        shared = [word for word in old.index_to_key if word in new]
        before, after = unit(old[shared]), unit(new[shared])
        cosines = np.vecdot(before @ orthogonal_procrustes(before, after)[0], after)
        return [side.most_similar(shared[at], topn=5) for at in np.argsort(cosines)[:20] for side in (old, new)]

    print_header("gensim")
    for words, width in (2000, 50), (40_000, 768), (1_000_000, 100):
        old, turned, _ = made_up_languages(words, width, width)
        new = isogloss.KeyedVectors.from_arrays(old.index_to_key, turned.vectors)
        theirs = timed(partial(script, in_gensim(old), in_gensim(new)), 2)[0]
        print_row(
            f"compare, {words:,} words, {width} dimensions", theirs, timed(partial(isogloss.compare, old, new), 2)[0]
        )


def commands():
    """Whole processes. No peer has these commands, so the yardstick is the time that a script needs to import one."""

    def run(*arguments):
        command = [sys.executable, *map(str, arguments)]
        return timed(lambda: subprocess.run(command, capture_output=True, check=True, cwd=folder), 2)[0]

    with tempfile.TemporaryDirectory() as folder:
        for language in "en", "fr":
            vectors(language).save(Path(folder, language))
        texts = (labelled("massive.fr.train")[0] * 9)[:100_000]
        for name, rows in ("few", texts[:10]), ("many", texts), ("terms", vectors("en").index_to_key[:10_000]):
            write_csv(Path(folder, name), ["word" if name == "terms" else "text"], zip(rows))
        print("| Command | Seconds |\n| --- | --- |")
        print(f"| `import gensim, sklearn.linear_model` | {run('-c', 'import gensim, sklearn.linear_model'):.2f} |")
        for work, line in {
            "`align`, English to French": f"align en fr --dictionary {dictionary('fr', 'train')} -o a",
            "`translate`, one word": "translate a cat",
            "`translate --words`, 10,000 terms": "translate a --words terms -o out.csv",
            "`compare`, 40,000 words": "compare en en",
            "`classify train`, 11,514 texts": f"classify train {DATA}/classification/massive.en.train.csv.gz "
            "--vectors en=en --alignment fr=a -o c",
            "`classify predict`, 10 French texts": "classify predict c few --language fr",
            "`classify predict`, 100,000 French texts": "classify predict c many --language fr -o out.csv",
        }.items():
            print(f"| {work} | {run('-m', 'isogloss', *line.split()):.2f} |", flush=True)


def memory(words=200_000):
    source, target, pairs = made_up_languages(words)
    tracemalloc.start()
    seconds, alignment = timed(lambda: isogloss.align(source, target, pairs[:5000]))
    precision = alignment.evaluate(pairs[-1000:]).precision_at_1
    peak = tracemalloc.get_traced_memory()[1]
    print(f"{words:,} words a side: {seconds:.0f} s, {peak / 1e9:.2f} GB beyond the vectors, precision {precision:.3f}")


if __name__ == "__main__":
    races = translating, large, classifying, comparing, commands
    parts = {part.__name__: part for part in (translation, classification, comparison, speed, memory, *races)}
    for name in sys.argv[1:] or parts:
        parts[name]()
        print()
