"""The directed graph of a text's word pairs (Word2Vec2Graph)."""

import re
from collections.abc import Iterable, Mapping
from itertools import chain, islice, pairwise
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import networkx as nx
import numpy as np
from scipy.sparse import coo_array

from isogloss.association import topics
from isogloss.association.content import Coverage, Text, TextOptions, find_content, paired_word
from isogloss.association.neighbours import find_neighbours, uncollected
from isogloss.association.topics import Topic
from isogloss.errors import DataError, SettingError
from isogloss.formats.atomic import writing
from isogloss.formats.streams import PathLike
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
    _units: Mapping[str, np.ndarray] = {}

    def __repr__(self) -> str:
        return f"<WordGraph of {len(self):,} words and {self.number_of_edges():,} pairs>"

    def unit_vectors(self, words: Iterable[str]) -> np.ndarray:
        """A row of unit length for each of these words of the graph."""
        try:
            return np.array([self._units[word] for word in words])
        except KeyError as error:
            raise DataError(
                f"this graph has no vector for {error.args[0]!r}: use one from word_graph, or a copy or part of one"
            ) from None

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
        if not self:
            return []
        words, units = list(self), self.unit_vectors(self)
        counts = np.array([count for _, count in self.nodes(data="count")])
        if method == "components":
            from scipy.sparse.csgraph import connected_components

            (low, high), (cosines, links) = band or (0.5, 1), self._matrices("weight", "strength")
            links.data *= (low <= cosines.data) & (cosines.data <= high)
            links.eliminate_zeros()
            labels = connected_components(links, connection="weak")[1]
        else:
            labels, links = topics.communities(self._matrices("count")[0], units, counts, similar, resolution, seed)
        return topics.describe(words, units, counts, labels, links, range(min_size, (max_size or len(self)) + 1))

    def ranking(self) -> list[RankedWord]:
        """All words, by their PageRank in this graph."""
        if not self:
            return []
        ranks = topics.pagerank(self._matrices("strength")[0], np.ones(len(self)), 0.85).tolist()
        rows = [RankedWord(word, rank, count) for (word, count), rank in zip(self.nodes("count"), ranks, strict=True)]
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
        with writing(path) as stream, uncollected():
            plain: nx.DiGraph = nx.DiGraph()
            for word, pagerank, _ in self.ranking():
                plain.add_node(_xml(word), **self.nodes[word] | {"pagerank": pagerank, "topic": numbers.get(word, 0)})
            for first, second, edge in self.edges(data=True):
                plain.add_edge(_xml(first), _xml(second), **edge | {"sentence": _xml(edge["sentence"])})
            write(plain, stream)

    def copy(self, as_view: bool = False) -> "WordGraph":
        return self._with_vectors(super().copy(as_view))

    def subgraph(self, nodes: Iterable[str]) -> "WordGraph":
        return self._with_vectors(super().subgraph(nodes))

    def edge_subgraph(self, edges: Iterable[tuple[str, str]]) -> "WordGraph":
        return self._with_vectors(super().edge_subgraph(edges))

    def reverse(self, copy: bool = True) -> "WordGraph":
        return self._with_vectors(super().reverse(copy))

    def _with_vectors(self, graph: "WordGraph") -> "WordGraph":
        graph.coverage, graph._units = self.coverage, self._units
        return graph

    def _matrices(self, *names: str) -> list[coo_array]:
        """These attributes of the edges, with nodes in the graph's order. NetworkX's own export is far slower."""
        rows = {word: row for row, word in enumerate(self)}
        following = list(map(dict(self.adjacency()).__getitem__, self))
        first = np.arange(len(rows)).repeat(list(map(len, following)))
        second = np.fromiter(map(rows.__getitem__, chain.from_iterable(following)), int)
        edges = list(chain.from_iterable(others.values() for others in following))
        columns = (np.fromiter(map(itemgetter(name), edges), float) for name in names)
        return [coo_array((column, (first, second)), shape=(len(rows), len(rows))) for column in columns]


def word_graph(text: Text, vectors: KeyedVectors | PathLike, **options: Unpack[TextOptions]) -> WordGraph:
    """The graph of a text (a `str`) or a file (a `Path`).

    The options are those of `associations`: `language`, `stop_words`, `keep`, `min_length`, `min_count`, `names`,
    `raw` and `tokenizer`. Here a pair may reach across any punctuation within a sentence, since the items of a list
    belong to one topic.
    """
    content = find_content(text, vectors, options)
    found, units = find_neighbours(content, options, close=False), unit(content.vectors)
    words, counts = np.array(content.words, object), content.counts.tolist()
    graph = WordGraph()
    graph.coverage, graph._units = content.coverage, dict(zip(content.words, units, strict=True))
    cosines = found.cosines(units).astype(float)
    strengths = found.counts * cosines.clip(min=0.01)
    columns = words[found.first], words[found.second], cosines, found.counts, strengths, found.sentences
    paired = np.flatnonzero(np.bincount(np.concatenate([found.first, found.second])))
    with uncollected():
        graph.add_nodes_from((words[row], {"count": counts[row]}) for row in paired.tolist())
        graph.add_edges_from(
            (first, second, {"weight": cosine, "count": count, "strength": strength, "sentence": sentence})
            for first, second, cosine, count, strength, sentence in zip(*map(np.ndarray.tolist, columns), strict=True)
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
