"""The directed graph of a text's word pairs (Word2Vec2Graph)."""

import re
from collections.abc import Iterable
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from isogloss.association import topics
from isogloss.association.neighbours import Coverage, StopWords, Text, find_neighbours, paired_word
from isogloss.association.topics import Topic
from isogloss.errors import DataError, SettingError
from isogloss.formats.atomic import writing
from isogloss.formats.streams import PathLike
from isogloss.text.splitter import Tokenizer
from isogloss.vectors.keyed import KeyedVectors
from isogloss.vectors.search import unit

_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


class RankedWord(NamedTuple):
    word: str
    pagerank: float
    count: int  # type: ignore[assignment]


class Link(NamedTuple):
    first: str
    second: str
    cosine: float
    count: int  # type: ignore[assignment]
    sentence: str


class WordPath(NamedTuple):
    """`distance` adds up one minus the cosine of each step."""

    words: list[str]
    distance: float


class WordGraph(nx.DiGraph):
    """A NetworkX graph with an edge from each word to the words that follow it in the text.

    Nodes have a `count`. Edges have `weight` (the cosine), `count`, `sentence`, and `strength`, which is the count
    times the cosine and always positive. `graph.subgraph(topic.words)` is a topic's own graph.
    """

    coverage = Coverage(None, 0, 0, [], False)
    _units: dict[str, np.ndarray] | None = None

    def topics(
        self,
        method: str = "communities",
        *,
        band: tuple[float, float] | None = None,
        min_size: int = 4,
        max_size: int | None = None,
        resolution: float | None = None,
        similar: int = 4,
        seed: int = 1,
    ) -> list[Topic]:
        """The topics, weightiest first, each with its words in order of PageRank.

        "communities" links each word also to the `similar` words of the text nearest in meaning; a higher `resolution`
        gives more and smaller topics. "components" keeps the pairs whose cosine lies in `band`, (0.5, 1) by default.
        """
        if method not in ("communities", "components"):
            raise SettingError(f"method must be 'communities' or 'components', not {method!r}")
        if band is not None and (method != "components" or len(band) != 2 or not -1 <= band[0] < band[1] <= 1):
            raise SettingError(f"band goes with method='components', and is (low, high) within -1 to 1; got {band}")
        if resolution is not None and (method != "communities" or not resolution > 0):
            raise SettingError(f"resolution goes with method='communities', and is above 0; got {resolution}")
        if not 0 <= similar <= 100 or min_size < 2:
            raise SettingError(f"similar must be from 0 to 100 and min_size 2 or more, not {similar} and {min_size}")
        if self._units is None or not self._units.keys() >= set(self):
            raise DataError("topics need the words' vectors: use a graph from word_graph, or a copy or subgraph of one")
        if not self:
            return []
        if method == "components":
            groups = topics.components(self, *(band or (0.5, 1)))
        else:
            groups = topics.communities(self, self._units, similar, resolution, seed)
        found = [
            topics.describe(group, self, self._units)
            for group in groups
            if min_size <= len(group) <= (max_size or len(self))
        ]
        return topics.weightiest_first(found, self, self._units)

    def ranking(self) -> list[RankedWord]:
        """All words, by their PageRank in this graph."""
        ranks = nx.pagerank(self, weight="strength")
        rows = [RankedWord(word, float(ranks[word]), count) for word, count in self.nodes(data="count")]
        return sorted(rows, key=lambda row: -row.pagerank)

    def links(self, word: str) -> list[Link]:
        """A word's neighbours, before it and after it, strongest first."""
        word = paired_word(word, self, self.coverage)
        edges = [*self.out_edges(word, data=True), *self.in_edges(word, data=True)]
        edges.sort(key=lambda edge: -edge[2]["strength"])
        return [Link(first, second, edge["weight"], edge["count"], edge["sentence"]) for first, second, edge in edges]

    def paths(self, source: str, target: str, topn: int = 3, *, directed: bool = True) -> list[WordPath]:
        """The chains of pairs that lead from one word to another by the smallest steps in meaning, if any do."""
        ends = [paired_word(word, self, self.coverage) for word in (source, target)]
        graph = self if directed else self.to_undirected(as_view=True)
        found = nx.shortest_simple_paths(graph, *ends, weight=lambda _first, _second, edge: 1 - edge["weight"])
        try:
            chains = list(islice(found, max(topn, 0)))
        except nx.NetworkXNoPath:
            return []
        return [WordPath(words, sum(1 - graph.edges[step]["weight"] for step in pairwise(words))) for words in chains]

    def save(self, path: PathLike, topics: Iterable[Topic] | None = None) -> None:
        """Write GraphML or GEXF, by the name's ending. Nodes get `pagerank`, and `topic`: its number from 1, or 0."""
        write = graph_writer(path)
        numbers = {
            word: number
            for number, topic in enumerate(self.topics() if topics is None else topics, 1)
            for word in topic.words
        }
        plain: nx.DiGraph = nx.DiGraph()
        for word, pagerank, _ in self.ranking():
            plain.add_node(_xml(word), **self.nodes[word] | {"pagerank": pagerank, "topic": numbers.get(word, 0)})
        for first, second, edge in self.edges(data=True):
            plain.add_edge(_xml(first), _xml(second), **edge | {"sentence": _xml(edge["sentence"])})
        with writing(path) as stream:
            write(plain, stream)

    def copy(self, as_view: bool = False) -> "WordGraph":
        return self._with_vectors(super().copy(as_view))

    def subgraph(self, nodes: Iterable[str]) -> "WordGraph":
        return self._with_vectors(super().subgraph(nodes))

    def _with_vectors(self, graph: "WordGraph") -> "WordGraph":
        graph.coverage, graph._units = self.coverage, self._units
        return graph


def word_graph(
    text: Text,
    vectors: KeyedVectors,
    *,
    language: str | None = None,
    stop_words: StopWords = None,
    keep: Iterable[str] = (),
    min_length: int | None = None,
    min_count: int = 1,
    names: bool = False,
    raw: bool = False,
    tokenizer: Tokenizer | None = None,
) -> WordGraph:
    """The graph of a text (a `str`) or a file (a `Path`). The options are those of `associations`.

    Here a pair may reach across any punctuation within a sentence, since the items of a list belong to one topic.
    """
    found = find_neighbours(
        text,
        vectors,
        language=language,
        stop_words=stop_words,
        keep=keep,
        min_length=min_length,
        min_count=min_count,
        names=names,
        raw=raw,
        tokenizer=tokenizer,
        close=False,
    )
    words, paired = found.words, np.union1d(found.first, found.second).tolist()
    graph = WordGraph()
    graph.coverage, graph._units = found.coverage, dict(zip(words, unit(found.vectors), strict=True))
    graph.add_nodes_from((words[row], {"count": int(found.word_counts[row])}) for row in paired)
    columns = found.first.tolist(), found.second.tolist(), found.cosines().tolist(), found.counts.tolist()
    graph.add_edges_from(
        (
            words[a],
            words[b],
            {"weight": cosine, "count": count, "strength": count * max(cosine, 0.01), "sentence": quote},
        )
        for a, b, cosine, count, quote in zip(*columns, found.sentences, strict=True)
    )
    return graph


def graph_writer(path: PathLike) -> Any:
    writers = {".graphml": nx.write_graphml, ".gexf": nx.write_gexf}
    suffix = Path(str(path).lower().removesuffix(".gz")).suffix
    if suffix not in writers:
        raise SettingError(f"cannot tell a graph format from the name {path}: end it in .graphml or .gexf")
    return writers[suffix]


def _xml(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)
