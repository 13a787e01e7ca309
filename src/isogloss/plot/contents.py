"""What an explorer page holds. Its script refers to a word by its place in `words`, where those on the map lead."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from isogloss.alignment.joint import Alignment
from isogloss.association.content import Text, TextOptions
from isogloss.association.metric import SymmetryMetric
from isogloss.association.pairs import Association, associations
from isogloss.errors import DataError
from isogloss.formats.streams import read_text
from isogloss.plot.layout import cluster
from isogloss.plot.words import MOST_MAPPED, Words, choose, most_frequent, shown, telling_first
from isogloss.progress import progress
from isogloss.vectors.keyed import KeyedVectors
from isogloss.vectors.similarity import Neighbours

_BATCH = 2048
_TRANSLATIONS = 5
_LISTED_PAIRS, _PAIRS_PER_WORD, _MOST_PAIRS = 200, 6, 20_000
_LONGEST_SENTENCE = 280  # characters


class Content(NamedTuple):
    """`rows` are the vectors to lay out, and `names` those of the groups. `fields` go to the page as they are."""

    title: str
    rows: np.ndarray
    names: list[str]
    fields: dict[str, Any]


class Search(NamedTuple):
    topn: int
    restrict_vocab: int | None

    def run(self, vectors: KeyedVectors, keys: list[Any]) -> list[Neighbours]:
        found = []
        with progress("Finding neighbours", len(keys)) as bar:
            for start in range(0, len(keys), _BATCH):
                found += vectors.nearest(keys[start : start + _BATCH], self.topn, self.restrict_vocab)
                bar.advance(_BATCH)
        return found


class _Index(dict[tuple[int, Any], int]):
    """Numbers for (side, key) pairs. A neighbour that is not on the map gets the next one."""

    def __init__(self, mapped: Iterable[tuple[int, Any]]) -> None:
        super().__init__((word, number) for number, word in enumerate(mapped))

    def listed(self, side: int, found: Neighbours) -> list[int]:
        """Numbers alternating with scores in thousandths."""
        pairs = ((self.setdefault((side, key), len(self)), round(1000 * score)) for key, score in found)
        return list(chain.from_iterable(pairs))

    def words(self) -> list[str]:
        return [shown(key) for _, key in self]


def of_vectors(vectors: KeyedVectors, words: Words | None, topn: int, search: Search, seed: int) -> Content:
    if words is None:
        words = _frequent(vectors, topn)
    keys, groups, names = choose(vectors, words, MOST_MAPPED, "the explorer")
    rows, legend = vectors.get_vectors(keys), "Groups" if names else "Clusters"
    if not names:
        groups, names = cluster([shown(key) for key in keys], rows, None, seed)
    fields = _one_language(vectors, keys, search) | {"legend": legend, "group": groups.tolist()}
    return Content("Word vectors", rows, [shown(name) for name in names], fields)


def of_alignment(alignment: Alignment, topn: int, names: list[str], search: Search) -> Content:
    """Half the words from each language, taking turns so that neither gets all the labels."""
    sides = alignment.original_source, alignment.original_target
    frequent = [[(side, key) for key in _frequent(sides[side], max(topn // 2, 1))] for side in (0, 1)]
    mapped = list(filter(None, chain.from_iterable(zip_longest(*frequent))))
    index = _Index(mapped)
    rows = np.empty((len(mapped), alignment.source_matrix.shape[1]), np.float32)
    nearest: list[list[int]] = [[]] * len(mapped)
    translations = nearest.copy()
    for side, vectors in enumerate(sides):
        keys = [key for own, key in mapped if own == side]
        numbers = [index[side, key] for key in keys]
        rows[numbers] = alignment.project(keys, reverse=bool(side))
        translated = alignment.translate_many(keys, _TRANSLATIONS, reverse=bool(side))
        for number, near, across in zip(numbers, search.run(vectors, keys), translated, strict=True):
            nearest[number], translations[number] = index.listed(side, near), index.listed(1 - side, across)
    fields = {"words": index.words(), "nearest": nearest, "translations": translations, "legend": "Languages"}
    return Content(" and ".join(names), rows, names, fields | {"group": [side for side, _ in mapped]})


def of_document(
    vectors: KeyedVectors, document: Text, topn: int, search: Search, score: str | SymmetryMetric, options: TextOptions
) -> Content:
    """The document's most frequent paired words, in the colours of their topics. Group -1 is no topic."""
    from isogloss.association.graph import word_graph

    text = document if isinstance(document, str) else read_text(document)  # once: it may be a pipe
    graph = word_graph(text, vectors, **options)
    pairs = associations(text, vectors, score=score, **options)
    keys: dict[Any, int] = {}
    numbers = {}
    for word in sorted(graph, key=lambda word: -graph.nodes[word]["count"]):
        key = word if (known := vectors.resolve(word)) is None else known
        if len(keys) < topn and key in vectors:
            numbers[word] = keys.setdefault(key, len(keys))
    if not keys:
        raise DataError("none of the document's paired words is among the vectors' keys")

    groups, counts, names = [-1] * len(keys), [0] * len(keys), []
    topics: list[list[int]] = []
    for word, number in numbers.items():
        counts[number] += graph.nodes[word]["count"]
    for topic in graph.topics():
        if members := [word for word in topic.words if word in numbers]:
            for word in members:
                groups[numbers[word]] = len(topics)
            topics.append([numbers[word] for word in members])
            names.append(", ".join(map(shown, members[:3])))
    sentences: dict[str, int] = {}
    rows = []
    for pair in _worth_showing([pair for pair in pairs if pair.first in numbers and pair.second in numbers]):
        sentence = sentences.setdefault(shown(pair.excerpt(_LONGEST_SENTENCE)), len(sentences))
        rows.append([numbers[pair.first], numbers[pair.second], round(1000 * pair.score), pair.count, sentence])
    about = {"topics": topics, "counts": counts, "pairs": rows, "sentences": list(sentences)}
    about |= {"listed": _LISTED_PAIRS, "score": pairs.score_name}
    fields = _one_language(vectors, list(keys), search) | {"legend": "Topics", "group": groups, "document": about}
    title = "A document's words" if isinstance(document, str) else Path(document).name
    return Content(title, vectors.get_vectors(keys), names, fields)


def _frequent(vectors: KeyedVectors, count: int) -> list[Any]:
    return telling_first(most_frequent(vectors, count, MOST_MAPPED, "the explorer"))


def _one_language(vectors: KeyedVectors, keys: list[Any], search: Search) -> dict[str, Any]:
    index = _Index((0, key) for key in keys)
    nearest = [index.listed(0, found) for found in search.run(vectors, keys)]
    return {"words": index.words(), "nearest": nearest}


def _worth_showing(pairs: list[Association]) -> list[Association]:
    """The most unexpected of all, then a first pair for each word, a second, and so on while there is room."""
    by_word = defaultdict(list)
    for place, pair in enumerate(pairs):
        by_word[pair.first].append(place)
        by_word[pair.second].append(place)
    rounds = (places[turn] for turn in range(_PAIRS_PER_WORD) for places in by_word.values() if turn < len(places))
    wanted = dict.fromkeys(chain(range(min(_LISTED_PAIRS, len(pairs))), rounds))
    return [pairs[place] for place in sorted(islice(wanted, _MOST_PAIRS))]
