"""Each method of `KeyedVectors` beside gensim's, called in a loop: python benchmarks/calls.py FOLDER [SHAPE...]

Further arguments choose calls by a part of their text. gensim's `wmdistance` needs POT.
"""

import sys
import time
from pathlib import Path

import numpy as np
from harness import print_header, timed
from shapes import SHAPES, both

# `word` and `other` are keys, and `text` is a list of 20. `long` and `longer` have 300 and 411, repeated as in prose.
CALLS = [
    "v[word]",
    "word in v",
    "v.get_vector(word, norm=True)",
    "v[text]",
    "v.similarity(word, other)",
    "v.get_mean_vector(text)",
    "v.n_similarity(text[:10], text[10:])",
    "v.doesnt_match(text[:4])",
    "v.most_similar_to_given(word, text)",
    "v.distances(word, text)",
    "v.wmdistance(text[:10], text[10:])",
    "v.wmdistance(long, longer)",
    "v.vectors_for_all(words)",
    "v.most_similar(word)",
    "v.most_similar(text[:2], [word])",
    "v.most_similar(word, restrict_vocab=len(v) // 2)",
    "v.most_similar_cosmul(text[:2], [word])",
    "v.distances(word)",
    "v.rank(word, other)",
]
SECONDS = 0.05  # that one of gensim's loops should take


def compare(call, peer, ours):
    """Seconds for one call on each side: the best of three loops, taken in turns."""
    words = [word.encode().decode() for word in peer.index_to_key[:: len(peer) // 2000]]  # as if read from a text
    cases = [(words[at], words[at + 1], words[at + 2 : at + 22]) for at in range(1500)]
    places = np.random.default_rng(0).zipf(1.2, 711) % len(words)
    documents = {"long": [words[at] for at in places[:300]], "longer": [words[at] for at in places[300:]]}
    loop = eval(f"lambda v, cases: [{call} for word, other, text in cases]", {"words": words, **documents})
    for vectors in peer, ours:
        loop(vectors, cases[:1])
    cases = cases[: max(2, int(SECONDS / timed(lambda: loop(peer, cases[:1]), 2)[0]))]

    def run(vectors):
        if "most_similar(" in call:
            time.sleep(0.15)  # BLAS's threads spin for a while after the other side's turn
        return timed(lambda: loop(vectors, cases))[0]

    rounds = [[run(peer), run(ours)] for _ in range(3)]
    return [min(side) / len(cases) for side in zip(*rounds, strict=True)]


if __name__ == "__main__":
    folder, choices = Path(sys.argv[1]), sys.argv[2:]
    shapes = [shape for shape in SHAPES if shape in choices] or list(SHAPES)
    calls = [call for call in CALLS if any(choice in call for choice in choices)] or CALLS
    print_header("gensim")
    for shape in shapes:
        sides = both(folder, shape)
        for word in sides[0].index_to_key[: 5 * 10**9 // sides[0].vectors.size + 40]:
            sides[1].most_similar(word)  # past the point where isogloss compiles; queries.py times that part
        for call in calls:
            theirs, mine = compare(call, *sides)
            print(f"| {shape}: `{call}` | {theirs * 1e6:,.2f} µs | {mine * 1e6:,.2f} µs | {theirs / mine:.1f}x | |")
