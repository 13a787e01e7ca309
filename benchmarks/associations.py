"""Associations and topics: what they find in a real article, and their time beside a plain loop over gensim.

python benchmarks/associations.py [quality] [speed]
"""

import gzip
import re
import sys
from collections import Counter
from functools import partial
from itertools import pairwise

from harness import DATA, print_header, print_row, timed

import isogloss
from isogloss.text.stopwords import stop_words


def quality(english):
    text = (DATA / "documents" / "psychoanalysis.txt").read_text()
    # A stricter test than the product's own: any word that the article never writes in lower case counts as a name.
    lower_case = set(re.findall(r"\b[a-z]+\b", text))
    print("| `psychoanalysis.txt` | As published | Default |\n| --- | --- | --- |")
    lists = [isogloss.associations(text, english, raw=raw)[:50] for raw in (True, False)]
    named = [sum(not {row.first, row.second} <= lower_case for row in rows) for rows in lists]
    print(f"| Of the 50 most unexpected pairs, those with a name | {named[0]} | {named[1]} |")

    counts = Counter(word.removesuffix("'s") for word in isogloss.tokenize(text))
    content = {word for word in lower_case - stop_words("en") if len(word) > 2}
    recurring = {word for word in content if counts[word] > 1}
    raw = isogloss.word_graph(text, english, raw=True)
    bands = [raw.topics("components", band=(low / 10, low / 10 + 0.1), max_size=30) for low in range(10)]
    topics = isogloss.word_graph(text, english).topics()

    def share(found):
        return len(recurring & {word for topic in found for word in topic.words}) / len(recurring)

    print(
        f"| Of its {len(recurring)} recurring content words, those in a topic "
        f"| {max(map(share, bands)):.0%} (best band of width 0.1) | {share(topics):.0%} ({len(topics)} topics) |\n"
    )
    for number, topic in enumerate(topics, 1):
        print(f"{number}. {share([topic]):.1%}", *topic.words[:10])


def plain_loop(text, vectors):
    stop = stop_words("en")
    words = [word for word in re.findall("[a-z]{4,}", text.lower()) if word not in stop]
    pairs = [pair for pair in Counter(pairwise(words)) if pair[0] in vectors and pair[1] in vectors]
    return sorted((vectors.similarity(*pair), pair) for pair in pairs)


def speed(english):
    import gensim

    peer = gensim.models.KeyedVectors(english.vector_size)
    peer.add_vectors(english.index_to_key, english.vectors.astype("float32"))
    with gzip.open(DATA / "corpora" / "en.txt.gz", "rt") as corpus:
        wikipedia = corpus.read(25_000_000)
    with gzip.open(DATA / "parallel" / "tatoeba.en-de.tsv.gz", "rt") as table:
        tatoeba = " ".join(line.partition("\t")[0] for line in table)
    article = (DATA / "documents" / "psychoanalysis.txt").read_text()
    texts = [("Article", article), *(("Wikipedia", wikipedia[:size]) for size in (625_000, 6_250_000, 25_000_000))]
    print_header("gensim")
    for name, text in [*texts, ("Tatoeba sentences", tatoeba)]:
        words = len(text.split())
        repeats = 3 if words < 200_000 else 1
        peer_seconds, _ = timed(partial(plain_loop, text, peer), repeats)
        seconds, pairs = timed(partial(isogloss.associations, text, english), repeats)
        notes = f"{len(pairs):,} pairs, {seconds / words * 1e6:.2f} µs a word"
        print_row(f"{name}, {words:,} words", peer_seconds, seconds, notes)
        del pairs
    print()
    for name, text in texts[:3]:
        seconds, topics = timed(lambda: isogloss.word_graph(text, english).topics())  # noqa: B023
        print(f"Graph and topics, {name}, {len(text.split()):,} words: {seconds:.2f} s, {len(topics)} topics")


if __name__ == "__main__":
    vectors = isogloss.load(DATA / "vectors" / "en.npz")
    for part in sys.argv[1:] or ["quality", "speed"]:
        {"quality": quality, "speed": speed}[part](vectors)
