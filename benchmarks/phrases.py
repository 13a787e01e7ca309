"""Learning and applying phrases beside gensim. Usage: python benchmarks/phrases.py [lines of the large corpus]"""

import gzip
import sys
from collections import deque
from itertools import islice

from gensim.models import phrases as peer
from harness import DATA, print_header, print_row, timed

from isogloss.text.phrases import ENGLISH_CONNECTOR_WORDS, Phrases
from isogloss.training.encoding import encode_sentences
from isogloss.training.phrasing import join_phrases, learn_phrases


def compare(name, sentences, connectors, repeats):
    def row(work, theirs, ours, notes="", repeats=repeats):
        (peer_seconds, expected), (our_seconds, result) = timed(theirs, repeats), timed(ours, repeats)
        print_row(f"{name}: {work}", peer_seconds, our_seconds, notes)
        return expected, result

    theirs, ours = row(
        "count",
        lambda: peer.Phrases(sentences, connector_words=connectors),
        lambda: Phrases(sentences, connector_words=connectors),
        f"{sum(map(len, sentences)):,} words",
    )

    def freeze():
        ours.add_vocab([])  # or the scores would be remembered from the last repeat
        return ours.freeze()

    their_frozen, frozen = row("freeze", theirs.freeze, freeze)
    assert frozen.phrasegrams == their_frozen.phrasegrams
    row(
        "apply, frozen",
        lambda: deque(their_frozen[sentences], maxlen=0),
        lambda: deque(frozen.freeze()[sentences], maxlen=0),  # a new copy, so that building its index is timed
        f"the same {len(frozen.phrasegrams):,} phrases",
        max(repeats, 3),
    )
    assert list(frozen[sentences[:2000]]) == list(their_frozen[sentences[:2000]])


def main():
    print_header("gensim")
    news = [line.lower().split() for line in (DATA / "documents/lee_background.cor").read_text().splitlines()]
    with gzip.open(DATA / "corpora/en.txt.gz", "rt", encoding="utf-8") as lines:
        large = [line.split() for line in islice(lines, int(sys.argv[1]) if sys.argv[1:] else None)]
    for label, connectors in ("", frozenset()), (", connectors", ENGLISH_CONNECTOR_WORDS):
        compare(f"News{label}", news, connectors, 5)
        compare(f"Wikipedia{label}", large, connectors, 1)

    corpus = encode_sentences(large, None, 1)
    seconds, _ = timed(lambda: join_phrases(corpus, learn_phrases(corpus)))
    print(f"\nLearning and joining in the encoded corpus, as training does: {seconds:.2f} s")


if __name__ == "__main__":
    main()
