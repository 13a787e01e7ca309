"""A topic as a directed graph."""

import textwrap
from collections.abc import Iterable

import networkx as nx
import numpy as np
import plotly.graph_objects as go

from isogloss.association.content import paired_word
from isogloss.association.graph import WordGraph
from isogloss.association.topics import Topic
from isogloss.errors import DataError, SettingError
from isogloss.plot.layout import principal_plane
from isogloss.plot.panel import Panel
from isogloss.plot.style import new_figure, plain, shortened
from isogloss.plot.words import check_count
from isogloss.vectors.search import unit
from isogloss.vectors.store import several

_MOST_WORDS = 150
_ARROWS_PER_WORD = 2


def topic(
    graph: WordGraph, topic: Topic | int | Iterable[str] = 1, *, topn: int = 30, title: str | None = None
) -> go.Figure:
    """The `topn` most central words of a topic, with an arrow from each to the words that follow it in the text.

    `topic` is one of `graph.topics()`, its number there from 1, or words of your own choice.
    """
    if not isinstance(graph, WordGraph):
        raise SettingError(f"this needs the result of isogloss.word_graph, not {type(graph).__name__}")
    check_count(topn, _MOST_WORDS, "a topic's graph")
    if isinstance(topic, int):
        topics = graph.topics()
        if not 1 <= topic <= len(topics):
            raise DataError(f"there is no topic {topic}: the text has {len(topics)}, numbered from 1")
        topic = topics[topic - 1]
    members = topic.words if isinstance(topic, Topic) else several(topic, "topic")
    words = list(dict.fromkeys(paired_word(word, graph, graph.coverage) for word in members[:topn]))
    check_count(len(words), _MOST_WORDS, "a topic's graph")
    number = {word: place for place, word in enumerate(words)}
    edges = [(number[a], number[b], edge) for a in words for b, edge in graph[a].items() if b in number and a != b]
    drawn = _strongest(edges, len(words))
    links = [(first, second) for first, second, _ in drawn]
    bridges = _bridges(graph, words, links)
    places = _arranged(len(words), links + bridges)

    counts = np.array([graph.nodes[word]["count"] for word in words])
    sizes = 9 + 15 * np.sqrt(counts / counts.max())
    subtitle = "Arrows lead to words that follow in the text" + "; dotted lines join like meanings" * bool(bridges)
    if len(drawn) < len(edges):
        subtitle += f". Of {len(edges):,} arrows, the strongest {len(drawn)} are drawn"
    figure = new_figure(title or shortened(", ".join(words[:3]), 60), subtitle, 900, 620 if len(words) > 10 else 400)
    panel = Panel(figure, places, stretch=True)
    if bridges:
        starts, ends = places[np.array(bridges).T]
        panel.lines(starts, ends, "#B4BDC7", avoid=True, dash="dot")
    first, second = np.array(links, int).reshape(-1, 2).T
    # Where two words follow each other, each arrow keeps to its right, or the heavier would hide the other.
    aside = unit(panel.pixels(places[second]) - panel.pixels(places[first]))[:, ::-1] * [4, -4]
    aside = panel.distances(aside) * np.array([link[::-1] in links for link in links], bool)[:, None]
    panel.arrows(
        places[first] + aside,
        places[second] + aside,
        "#7D8A98",
        widths=[min(0.5 + 0.6 * edge["count"] ** 0.7, 4) for *_, edge in drawn],
        standoffs=(sizes[first] / 2 + 1, sizes[second] / 2 + 2),
        hovers=["<br>".join(map(plain, textwrap.wrap(edge["sentence"], 60))) for *_, edge in drawn],
    )
    hovers = [f"{word}: {count:,} times" for word, count in zip(words, counts.tolist(), strict=True)]
    panel.words(places, words, hovers=hovers, sizes=sizes, bold=min(3, len(words) // 3))
    return figure


def _strongest(edges: list[tuple[int, int, dict]], count: int) -> list[tuple[int, int, dict]]:
    """Few enough to read. Each word keeps its own strongest, so that none is cut off."""
    ranked = sorted(edges, key=lambda edge: -edge[2]["strength"])
    own = {word: place for place, edge in reversed(list(enumerate(ranked))) for word in edge[:2]}
    order = sorted(range(len(ranked)), key=lambda place: place not in own.values())
    return [ranked[place] for place in order[: _ARROWS_PER_WORD * count]]


def _bridges(graph: WordGraph, words: list[str], links: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The fewest and closest ties of meaning that join up words which never meet in the text."""
    units = graph.unit_vectors(words)
    closeness = 2 + units @ units.T
    for first, second in links:
        closeness[first, second] = closeness[second, first] = 4
    tree = nx.maximum_spanning_edges(nx.from_numpy_array(closeness), data=False)
    return [(first, second) for first, second in tree if closeness[first, second] < 4]


def _arranged(count: int, links: list[tuple[int, int]]) -> np.ndarray:
    """Distances on the page follow the steps between words."""
    if count == 1:
        return np.zeros((1, 2))
    graph = nx.empty_graph(count)
    graph.add_edges_from(links)
    steps = nx.floyd_warshall_numpy(graph) ** 0.85  # which curls long chains up
    distances = {word: dict(enumerate(row)) for word, row in enumerate(steps)}
    start = dict(enumerate(principal_plane(steps) / count + np.random.default_rng(0).normal(0, 0.02, (count, 2))))
    return principal_plane(np.array(list(nx.kamada_kawai_layout(graph, distances, start).values())))
