import networkx as nx
import numpy as np
import pytest

from isogloss import IsoglossError, word_graph
from isogloss.association.communities import louvain


@pytest.fixture(scope="module")
def graph(story, vectors):
    return word_graph(story, vectors)


def as_sets(topics):
    return {frozenset(getattr(topic, "words", topic)) for topic in topics}


def test_edges_follow_the_text_and_weigh_the_cosine(graph, vectors):
    assert isinstance(graph, nx.DiGraph)
    assert graph["cheese"]["hammer"]["weight"] == pytest.approx(vectors.similarity("cheese", "hammer"), abs=1e-6)
    assert not graph.has_edge("hammer", "cheese")
    assert set(word_graph("cat, dog. Goat; nail", vectors).edges) == {("cat", "dog"), ("goat", "nail")}


@pytest.mark.parametrize("options", [{}, {"similar": 0}, {"method": "components"}])
def test_planted_topics_are_recovered(graph, groups, options):
    assert as_sets(graph.topics(**options)) == as_sets(groups.values())


def test_the_band_and_the_sizes_decide_the_components(graph):
    assert [len(topic.words) for topic in graph.topics("components", band=(-1, 1))] in ([12, 6], [6, 12])
    assert len(graph.topics("components", band=(-1, 1), max_size=10)) == 1
    assert graph.topics("components", band=(-1, 0.4)) == []


def test_the_hub_of_a_topic_comes_first(vectors):
    graph = word_graph("dog cat. Horse cat. Goat cat. Sheep cat.", vectors)
    assert graph.topics()[0].words[0] == graph.topics("components")[0].words[0] == graph.ranking()[0].word == "cat"
    assert sum(row.pagerank for row in graph.ranking()) == pytest.approx(1)


def test_a_copy_or_a_subgraph_has_topics_too(graph, groups):
    smaller = graph.copy()
    smaller.remove_nodes_from(groups["tools"])
    assert as_sets(smaller.topics()) == as_sets([groups["animals"], groups["food"]])
    assert as_sets(graph.subgraph(groups["food"]).topics("components")) == as_sets([groups["food"]])


def test_a_reversed_graph_and_a_choice_of_edges_have_topics_too(graph, groups):
    assert as_sets(graph.reverse().topics()) == as_sets(groups.values())
    food = graph.edge_subgraph(graph.subgraph(groups["food"]).edges)
    assert as_sets(food.topics("components")) == as_sets([groups["food"]])
    assert graph.subgraph(["cat", "nail"]).topics() == graph.subgraph(["cat"]).topics("components") == []
    assert graph.subgraph([]).ranking() == []


def test_a_word_added_by_hand_is_named(graph):
    larger = graph.copy()
    larger.add_edge("cat", "zebra")
    with pytest.raises(IsoglossError, match="no vector for 'zebra'"):
        larger.topics()


def test_the_ranking_is_networkxs_pagerank(story, vectors):
    graph = word_graph(story + " A goat and an ox.", vectors, min_length=2)  # "ox" is a dead end
    wanted = nx.pagerank(graph, weight="strength", tol=1e-12, max_iter=1000)
    assert {row.word: row.pagerank for row in graph.ranking()} == pytest.approx(wanted, rel=1e-6)


@pytest.mark.parametrize("resolution", [1, 4])
def test_communities_are_as_modular_as_networkxs(rng, resolution):
    links = nx.random_geometric_graph(500, 0.08, seed=1)
    nx.set_edge_attributes(links, dict(zip(links.edges, rng.random(len(links.edges)), strict=True)), "weight")
    labels = louvain(nx.to_scipy_sparse_array(links), resolution, 1)
    ours = [set(np.flatnonzero(labels == label).tolist()) for label in range(labels.max() + 1)]
    theirs = nx.community.louvain_communities(links, resolution=resolution, seed=1)
    found, wanted = (nx.community.modularity(links, parts, resolution=resolution) for parts in (ours, theirs))
    assert found > wanted - 0.005


def test_neighbours_and_paths(vectors):
    graph = word_graph("cat dog horse. Cat nail horse. Bread honey.", vectors)
    assert {link[:2] for link in graph.links("Dog")} == {("cat", "dog"), ("dog", "horse")}
    assert [path.words[1] for path in graph.paths("cat", "horse")] == ["dog", "nail"]
    assert graph.paths("horse", "cat") == graph.paths("cat", "honey", directed=False) == []
    assert graph.paths("horse", "cat", directed=False)[0].words == ["horse", "dog", "cat"]
    with pytest.raises(KeyError, match="in no pair"):
        graph.paths("cat", "goat")


@pytest.mark.parametrize(("name", "read"), [("g.graphml", nx.read_graphml), ("g.gexf.gz", nx.read_gexf)])
def test_exports_open_again_whatever_the_text_holds(story, vectors, tmp_path, name, read):
    graph = word_graph(story + " Goat nail \x1b[0m <&>", vectors)
    graph.save(tmp_path / name)
    opened = read(tmp_path / name)
    assert set(opened.edges) == set(graph.edges)
    assert opened["goat"]["nail"]["sentence"] == "Goat nail \ufffd[0m <&>"
    assert opened["goat"]["nail"]["weight"] == pytest.approx(graph["goat"]["nail"]["weight"])
    assert opened.nodes["cat"]["topic"] == opened.nodes["dog"]["topic"] != opened.nodes["nail"]["topic"]


@pytest.mark.parametrize(
    "options", [{"method": "lda"}, {"band": (0.5, 1)}, {"method": "components", "band": (0.9, 0.1)}, {"resolution": 0}]
)
def test_bad_settings_are_refused(graph, options):
    with pytest.raises(IsoglossError, match=list(options)[-1]):
        graph.topics(**options)


def test_a_real_article_has_topics_that_hold_most_recurring_words(shared, english):
    graph = word_graph(shared / "documents" / "psychoanalysis.txt", english)
    topics = graph.topics()
    recurring = {word for word, count in graph.nodes(data="count") if count > 1}
    assert len(recurring & {word for topic in topics for word in topic.words}) > 0.6 * len(recurring)
    for together in ({"mother", "father", "child"}, {"anxiety", "depression", "psychosis"}, {"ego", "unconscious"}):
        assert any(together <= set(topic.words) for topic in topics[:15])
