import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import isogloss
from isogloss import plot
from isogloss.errors import DataError, SettingError, UnknownWordError
from isogloss.vectors.search import unit


def dots(figure, axis="x"):
    """Each dot's place, under the text that it shows on hover."""
    traces = [trace for trace in figure.data if trace.hovertext and trace.legendgroup and trace.xaxis == axis]
    return {text: np.array(place) for trace in traces for text, *place in zip(trace.hovertext, trace.x, trace.y)}  # noqa: B905


def legend(figure):
    return {trace.name: set(trace.hovertext) for trace in figure.data if trace.showlegend}


def test_a_map_has_the_users_groups_with_a_colour_and_shape_each(vectors, families):
    figure = plot.map(vectors, families)
    assert legend(figure) == {name: set(words) for name, words in families.items()}
    markers = [trace.marker for trace in figure.data if trace.showlegend]
    assert len({marker.color for marker in markers}) == len({marker.symbol for marker in markers}) == 3


def test_a_map_adds_the_librarys_neighbours(vectors):
    expected = {word: {word, *dict(vectors.most_similar(word, topn=4))} for word in ("cat", "saw")}
    assert legend(plot.map(vectors, ["Cat", "saw", "cat"], neighbours=4)) == expected


def test_a_map_of_an_alignment_is_coloured_by_language(alignment):
    figure = plot.map(alignment, ["dog", "apple", "saw"], languages=("en", "fr"))
    assert legend(figure) == {"en": {"dog", "apple", "saw"}, "fr": {"le_dog", "le_apple", "le_saw"}}
    assert legend(plot.map(alignment, {"a": ["dog"], "b": ["saw"]})) == {"a": {"dog", "le_dog"}, "b": {"saw", "le_saw"}}


def test_without_words_a_map_takes_the_most_frequent_that_have_a_vector():
    counted = isogloss.KeyedVectors.from_arrays("abcd", np.eye(4) * [1, 1, 0, 1], counts=[1, 5, 9, 3])
    assert dots(plot.map(counted, topn=2)).keys() == {"b", "d"}


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_a_few_words_still_plot(vectors, alignment, families, count):
    words = families["fruit"][:count]
    for method in "tsne", "pca", "autoencoder":
        assert dots(plot.map(vectors, words, method=method)).keys() == set(words)
    assert len(dots(plot.axes(vectors, words, ("man", "woman"), ("man", "king")))) == count
    assert len(dots(plot.alignment(alignment, words))) == 2 * count
    assert plot.similarity(vectors, words, sort=True).data[0].z.shape == (count, count)


def test_arithmetic_draws_one_arrow_twice_and_ends_beside_the_answer(vectors):
    figure = plot.arithmetic(vectors, ["king", "woman"], ["man"])
    assert figure.layout.title.text == "king − man + woman ≈ queen"
    man, woman, king, result, queen = (
        next(place for text, place in dots(figure).items() if text.startswith(start))
        for start in ("man", "woman", "king", "king −", "queen")
    )
    arrows = [(note.x - note.ax, note.y - note.ay) for note in figure.layout.annotations if note.axref == "x"]
    assert_allclose(arrows, [woman - man] * 2, atol=1e-5)
    assert_allclose(result, king - man + woman, atol=1e-5)
    assert np.linalg.norm(king - man) == pytest.approx(np.sqrt(2 - 2 * vectors.similarity("king", "man")), abs=1e-4)
    assert np.linalg.norm(queen - result) < np.linalg.norm(king - result) / 3


def test_other_sums_have_an_arrow_for_each_term(vectors):
    figure = plot.arithmetic(vectors, ["cat", "dog", "cow"], "saw", topn=2)
    assert sum(note.axref == "x" for note in figure.layout.annotations) == 4
    assert figure.layout.title.text.endswith(vectors.most_similar(["cat", "dog", "cow"], ["saw"])[0][0])


def test_axes_place_words_by_their_cosine_with_each_direction(vectors):
    def direction(low, high):
        return unit(unit(vectors[high]).mean(axis=0) - unit(vectors[low]).mean(axis=0))

    figure = plot.axes(vectors, ["queen"], ("man", "woman"), (["man", "woman"], "king"))
    directions = np.array([direction(["man"], ["woman"]), direction(["man", "woman"], ["king"])])
    assert_allclose(*dots(figure).values(), directions @ unit(vectors["queen"]), atol=1e-5)
    ranking = plot.axes(vectors, ["queen", "king", "cat"], ("man", "woman")).layout.yaxis
    assert dict(zip(ranking.ticktext, ranking.tickvals, strict=True)) == {"king": 0, "cat": 1, "queen": 2}


def test_heat_maps_hold_the_vectors_and_their_cosines(vectors):
    words = ["cat", "saw", "dog", "drill"]
    assert_allclose(plot.heatmap(vectors, words, normalize=False).data[0].z, vectors[words])
    assert_allclose(plot.heatmap(vectors, words).data[0].z, unit(vectors[words]))
    assert plot.similarity(vectors, words, ["cow"]).data[0].z[2, 0] == pytest.approx(vectors.similarity("dog", "cow"))
    ordered = plot.similarity(vectors, words, sort=True)
    ticks = ordered.layout.yaxis.ticktext
    assert set(ticks[:2]) in ({"cat", "dog"}, {"saw", "drill"})
    assert_allclose(ordered.data[0].z, vectors.similarity_matrix(ticks), atol=1e-6)


def test_translations_lie_apart_before_alignment_and_together_after(alignment):
    words = ["dog", "apple", "saw", "king", "word1"]
    figure = plot.alignment(alignment, [*words[1:], ("dog", "le_dog")])
    before, after = (
        np.mean([np.linalg.norm(places[word] - places[f"le_{word}"]) for word in words])
        for places in (dots(figure), dots(figure, "x2"))
    )
    assert after < before / 10
    assert "After alignment: mean cosine 1.00" in [note.text for note in figure.layout.annotations]


def test_a_map_of_topics_gives_each_a_colour(vectors, text):
    topics = isogloss.word_graph(text, vectors).topics()
    figure = plot.map(vectors, topics, method="pca")
    assert [trace.name for trace in figure.data if trace.showlegend] == [", ".join(t.words[:3]) for t in topics]
    assert set(dots(plot.map(vectors, topics[0], method="pca"))) == set(topics[0].words)


@pytest.mark.parametrize("wider", [0, 1])
def test_a_shift_shows_the_cosine_that_compare_lists(vectors, turned, wider):
    sides = [vectors, turned]
    sides[wider] = isogloss.KeyedVectors.from_arrays(sides[wider].words, np.pad(sides[wider].vectors, [(0, 0), (0, 3)]))
    for shift in isogloss.compare(*sides, words=["cat", "apple"]):
        ends = dots(plot.shift(*sides, shift.word))
        move = np.linalg.norm(ends[f"{shift.word} (new)"] - ends[f"{shift.word} (old)"])
        assert 1 - move**2 / 2 == pytest.approx(shift.similarity, abs=1e-3)


def test_a_shift_leads_from_the_old_neighbours_to_the_new(vectors, turned, families):
    figure = plot.shift(vectors, turned, "cat", neighbours=5, names=("1900", "2000"))
    groups, places = legend(figure), dots(figure)
    assert groups["Near it in 1900"] - {"cat (1900)"} < set(families["animals"])
    assert groups["Near it in 2000"] - {"cat (2000)"} < set(families["tools"])
    assert places["cat (2000)"][0] - places["cat (1900)"][0] > 1
    steady = dots(plot.shift(vectors, turned, "apple"))
    assert np.linalg.norm(steady["apple (new)"] - steady["apple (old)"]) < 0.1


def test_a_pair_shows_what_the_metric_sees(vectors):
    metric = isogloss.SymmetryMetric("mirror", image_size=20)
    first, second, image = plot.pair(vectors, "cat", "dog", metric=metric).data
    assert_allclose([*first.y, *second.y], metric.joined(vectors["cat"], vectors["dog"]))
    assert_allclose(image.z, metric.image(vectors["cat"], vectors["dog"]))


def test_scores_count_every_pair_and_name_the_most_unexpected(vectors, text):
    pairs = isogloss.associations(text, vectors)
    bars, unexpected, _ = plot.scores(pairs, topn=1).data
    assert bars.y.sum() == len(pairs)
    assert unexpected.text == ("lemon → hammer",)


def test_a_topics_arrows_follow_the_text(vectors, text):
    graph = isogloss.word_graph(text, vectors)
    figure = plot.topic(graph, 2)
    words = {hover.partition(":")[0]: place for hover, place in dots(figure).items()}
    assert set(words) == set(graph.topics()[1].words)
    ends = [((note.ax, note.ay), (note.x, note.y)) for note in figure.layout.annotations if note.axref]
    assert not any((head, tail) in ends for tail, head in ends)  # arrows both ways lie side by side
    arrows = [[min(words, key=lambda word: math.dist(words[word], end)) for end in arrow] for arrow in ends]
    assert len(arrows) >= 8
    assert all(graph.has_edge(*arrow) for arrow in arrows)
    assert len(dots(plot.topic(graph, ["cat", "saw"]))) == 2 * len(dots(plot.topic(graph, ["cat"]))) == 2


def test_the_loss_curve_of_a_model_and_of_its_file(text, tmp_path):
    model = isogloss.Word2Vec([text.split()], vector_size=8, epochs=3)
    model.save(tmp_path / "model.safetensors")
    figure = plot.loss({"live": model, "saved": tmp_path / "model.safetensors", "list": [2, 1]})
    assert [list(trace.y) for trace in figure.data] == [model.losses, model.losses, [2, 1]]


def test_unknown_words_are_all_named(vectors):
    with pytest.raises(UnknownWordError, match="2 words are not in the vocabulary: 'kat', 'dgo'") as caught:
        plot.map(vectors, ["kat", "cow", "dgo"])
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    with pytest.raises(KeyError, match=r"'hamer' .* did you mean 'hammer'"):
        plot.heatmap(vectors, ["hamer", "cow"])


def test_words_known_only_by_their_subwords_are_drawn_and_named(text):
    model = isogloss.FastText([text.split()], vector_size=8, epochs=1, bucket=500)
    with pytest.warns(UserWarning, match="placed by their subwords: 'hammers'$"):
        assert dots(plot.map(model, ["hammer", "hammers"])).keys() == {"hammer", "hammers"}


@pytest.mark.parametrize(
    ("draw", "error", "message"),
    [
        (lambda v: plot.map(v, topn=20_001), SettingError, "at most 20,000 words, not 20,001"),
        (lambda v: plot.map(v, list(v)[:900], neighbours=30), SettingError, "at most 20,000"),
        (lambda v: plot.similarity(v, list(v)[:201]), SettingError, "at most 200 words, not 201"),
        (lambda v: plot.map(v, []), SettingError, "at least one word"),
        (lambda v: plot.map(v, "cat dog"), SettingError, "must be a list"),
        (lambda v: plot.map(v, ["cat", "nothing"]), DataError, "'nothing' is all zeros"),
        (lambda v: plot.map(v, ["cat"], method="umap"), SettingError, "'tsne', 'pca' or 'autoencoder'"),
        (lambda v: plot.map(v, ["cat"], method="pca", perplexity=5), SettingError, "goes with method='tsne'"),
        (lambda v: plot.map(v, {"a": ["cat"]}, clusters=2), SettingError, "their own colours"),
        (lambda v: plot.axes(v, ["cat"], ("man", "man")), DataError, "no direction"),
        (lambda v: plot.axes(v, ["cat"], "he"), SettingError, "two poles"),
        (lambda v: plot.arithmetic(v, ["cat"], ["cat"]), DataError, "cancel out"),
        (lambda v: plot.alignment(v), SettingError, "needs an Alignment"),
        (lambda v: plot.loss(v), SettingError, "has no losses"),
        (lambda v: plot.loss(isogloss.Word2Vec()), DataError, "train the model first"),
    ],
)
def test_bad_requests_say_what_is_wrong(vectors, draw, error, message):
    with pytest.raises(error, match=message):
        draw(vectors)
