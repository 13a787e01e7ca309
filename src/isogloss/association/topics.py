"""Topics: the groups that a word graph falls into."""

import math
from collections import Counter
from typing import NamedTuple

import networkx as nx
import numpy as np

from isogloss.vectors.search import top_k, unit

_ENOUGH_RECURRING = 100
_MOST_WORDS = 20_000
_LEAST_LINK = 0.1
_LEAST_FIT = 0.3


class Topic(NamedTuple):
    """`words` has the most central first. `count` is how often they occur in all; `coherence` is their mean cosine."""

    words: list[str]
    count: int  # type: ignore[assignment]
    coherence: float


def communities(
    graph: nx.DiGraph, units: dict[str, np.ndarray], similar: int, resolution: float | None, seed: int
) -> list[nx.Graph]:
    """Louvain communities of the recurring words, each without the words that do not fit its meaning."""
    counts = Counter(dict(graph.nodes(data="count")))
    recurring = sum(count > 1 for count in counts.values())
    words = [
        word
        for word, _ in counts.most_common(
            min(recurring, _MOST_WORDS) if recurring >= _ENOUGH_RECURRING else _MOST_WORDS
        )
    ]
    matrix = np.array([units[word] for word in words])
    # All words of a text share a direction, which would tie the vaguest ones to everything.
    matrix = unit(matrix - matrix.sum(0) / (len(words) + 20))
    rows = {word: row for row, word in enumerate(words)}

    weights: dict[tuple[int, int], float] = {}

    def link(a: int, b: int, cosine: float, strength: float) -> None:
        if cosine > _LEAST_LINK:
            ends = min(a, b), max(a, b)
            weights[ends] = weights.get(ends, 0) + cosine * cosine * strength

    for first, second, count in graph.edges(data="count"):
        if first in rows and second in rows:
            link(rows[first], rows[second], float(matrix[rows[first]] @ matrix[rows[second]]), math.sqrt(count))
    # A text puts few of its related words side by side, so its pairs alone give chains rather than topics.
    if similar:
        cosines, nearest = top_k(matrix, matrix, similar, exclude=np.arange(len(words)))
        for row, (others, values) in enumerate(zip(nearest.tolist(), cosines.tolist(), strict=True)):
            for other, cosine in zip(others, values, strict=True):
                link(row, other, cosine, 0.5)

    links: nx.Graph = nx.Graph()
    links.add_weighted_edges_from((a, b, weight) for (a, b), weight in weights.items())
    resolution = resolution or max(1, math.sqrt(len(words)) / 9)
    groups = []
    for community in nx.community.louvain_communities(links, resolution=resolution, seed=seed):
        members = np.array(sorted(community))
        fit = np.einsum("ij,ij->i", matrix[members], unit(matrix[members].sum(0) - matrix[members]))
        kept = members[fit > _LEAST_FIT].tolist()
        groups.append(nx.relabel_nodes(links.subgraph(kept), {row: words[row] for row in kept}))
    return groups


def components(graph: nx.DiGraph, low: float, high: float) -> list[nx.Graph]:
    """The connected components among the pairs whose cosine lies from `low` to `high`."""
    links: nx.DiGraph = nx.DiGraph()
    links.add_weighted_edges_from(
        (first, second, edge["strength"])
        for first, second, edge in graph.edges(data=True)
        if low <= edge["weight"] <= high
    )
    return [links.subgraph(component) for component in nx.weakly_connected_components(links)]


def describe(group: nx.Graph, graph: nx.DiGraph, units: dict[str, np.ndarray]) -> Topic:
    counts = {word: graph.nodes[word]["count"] for word in sorted(group)}
    ranks = nx.pagerank(group, alpha=0.6, personalization=counts)
    total, size = np.sum([units[word] for word in counts], axis=0), len(counts)
    coherence = float(total @ total - size) / (size * (size - 1))
    return Topic(sorted(counts, key=lambda word: -round(ranks[word], 9)), sum(counts.values()), coherence)


def weightiest_first(topics: list[Topic], graph: nx.DiGraph, units: dict[str, np.ndarray]) -> list[Topic]:
    """By how much of the text each takes up, discounted where its words are as vague as the text's average word."""
    average = unit(np.sum([units[word] for word in graph], axis=0))

    def weight(topic: Topic) -> float:
        centre = unit(np.sum([units[word] for word in topic.words], axis=0))
        return topic.count * (1 - float(centre @ average) ** 2)

    return sorted(topics, key=lambda topic: (-round(weight(topic), 3), topic.words))
