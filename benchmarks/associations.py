"""Associations and topics: what they find in a real article, and their time beside a plain loop over gensim.

python benchmarks/associations.py [quality] [speed] [topics] [tokens]
"""

import gzip
import re
import sys
from collections import Counter
from functools import cache, partial
from itertools import pairwise

import networkx as nx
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


def plain_pairs(text, vectors, language):
    stop = stop_words(language)
    words = [word for word in re.findall("[a-zß-ÿœ]{4,}", text.lower()) if word not in stop]
    pairs = [pair for pair in Counter(pairwise(words)) if pair[0] in vectors and pair[1] in vectors]
    return sorted((vectors.similarity(*pair), pair) for pair in pairs)


def plain_topics(text, vectors, language):
    graph = nx.Graph()
    graph.add_weighted_edges_from((*pair, float(x)) for x, pair in plain_pairs(text, vectors, language) if x > 0.1)
    ranks = nx.pagerank(graph)
    return [sorted(words, key=ranks.get, reverse=True) for words in nx.community.louvain_communities(graph, seed=1)]


def column(name, place):
    with gzip.open(DATA / "parallel" / f"{name}.tsv.gz", "rt") as table:
        return [line.rstrip("\n").split("\t")[place] for line in table]


def texts():
    """Each with its name and language."""
    with gzip.open(DATA / "corpora" / "en.txt.gz", "rt") as corpus:
        wikipedia = corpus.read(25_000_000)
    yield "A paragraph", "en", wikipedia[:1200]
    yield "The article", "en", (DATA / "documents" / "psychoanalysis.txt").read_text()
    yield "Europarl, German", "de", "\n".join(column("europarl.en-de", 1)[:700])
    yield "Wikipedia", "en", wikipedia[:625_000]
    yield "Europarl, French", "fr", "\n".join(column("europarl.en-fr", 1))
    yield "Tatoeba sentences", "en", " ".join(column("tatoeba.en-de", 0))
    yield "Wikipedia", "en", wikipedia[:6_250_000]
    yield "Wikipedia", "en", wikipedia


@cache
def both_vectors(language):
    import gensim

    ours = isogloss.load(DATA / "vectors" / f"{language}.npz")
    peer = gensim.models.KeyedVectors(ours.vector_size)
    peer.add_vectors(ours.index_to_key, ours.vectors.astype("float32"))
    return ours, peer


def race(plain, job, found, most_words):
    print_header("gensim", "networkx")
    for name, language, text in texts():
        if (words := len(text.split())) <= most_words:
            ours, peer = both_vectors(language)
            repeats = 5 if words < 20_000 else 1
            peer_seconds = timed(partial(plain, text, peer, language), repeats)[0]
            seconds, count = timed(lambda: len(job(text, ours)), repeats)  # noqa: B023
            notes = f"{count:,} {found}, {seconds / words * 1e6:.2f} µs a word"
            print_row(f"{name}, {words:,} words", peer_seconds, seconds, notes)


def count_words(split, lines):
    return sum(map(len, map(split, lines)))


def tokens():
    from gensim.utils import simple_preprocess

    print_header("gensim")
    article = (DATA / "documents" / "psychoanalysis.txt").read_text().splitlines()
    french, german = column("tatoeba.en-fr", 1)[:30_000], column("europarl.en-de", 1)[:10_000]
    for name, lines in ("The article", article), ("Tatoeba, French", french), ("Europarl, German", german):
        seconds = (timed(partial(count_words, split, lines), 3)[0] for split in (simple_preprocess, isogloss.tokenize))
        print_row(f"`tokenize`, {name}, {len(lines):,} lines", *seconds)


if __name__ == "__main__":
    parts = sys.argv[1:] or ["quality", "speed", "topics", "tokens"]
    if "quality" in parts:
        quality(isogloss.load(DATA / "vectors" / "en.npz"))
    if "speed" in parts:
        race(plain_pairs, isogloss.associations, "pairs", 5_000_000)
    if "topics" in parts:
        race(plain_topics, lambda text, vectors: isogloss.word_graph(text, vectors).topics(), "topics", 1_100_000)
    if "tokens" in parts:
        tokens()
