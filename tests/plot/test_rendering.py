"""The figures as a real browser draws them."""

from xml.etree import ElementTree

import pytest

import isogloss
from isogloss import plot

TEXTS = """selector => [...document.querySelectorAll(selector)].filter(node => node.textContent).map(node => {
    const box = node.getBoundingClientRect();
    return [node.textContent, box.left, box.top + 2, box.right, box.bottom - 2];
})"""
ALL_TEXT = "svg text"


@pytest.fixture
def draw(open_page, vectors, tmp_path):
    """Draw figures one after another on a saved page, and return the boxes of their texts."""
    plot.save(plot.map(vectors, ["cat", "</script>"]), tmp_path / "figure.html")
    tab = open_page(tmp_path / "figure.html", viewport={"width": 1400, "height": 1200})
    tab.wait_for_selector(".textpoint")
    assert {box[0] for box in tab.evaluate(TEXTS, ".textpoint text")} == {"cat", "</script>"}

    def draw_figure(figure):
        tab.evaluate("json => Plotly.newPlot('figure', JSON.parse(json)).then(() => null)", figure.to_json())
        return tab.evaluate(TEXTS, ALL_TEXT)

    draw_figure.tab = tab
    return draw_figure


def test_every_figure_draws_with_no_text_over_another_or_cut_off(
    draw, overlaps, vectors, turned, alignment, families, text
):
    words = [word for members in families.values() for word in members]
    figures = {
        "map": plot.map(vectors, words),
        "crowded map": plot.map(vectors, topn=900),
        "arithmetic": plot.arithmetic(vectors, ["king", "woman"], ["man"], topn=3),
        "axes": plot.axes(vectors, families, ("man", "woman"), ("cat", "saw")),
        "axis": plot.axes(vectors, families, ("man", "woman")),
        "heatmap": plot.heatmap(vectors, words),
        "similarity": plot.similarity(vectors, words),
        "small similarity": plot.similarity(vectors, words[:2]),
        "alignment": plot.alignment(alignment, words[1::2]),
        "shift": plot.shift(vectors, turned, "cat"),
        "pair": plot.pair(vectors, "cat", "dog"),
        "scores": plot.scores(isogloss.associations(text, vectors)),
        "topic": plot.topic(isogloss.word_graph(text, vectors)),
        "loss": plot.loss({"a": [3, 2, 1.5], "b": [2, 1]}),
    }
    for name, figure in figures.items():
        boxes = draw(figure)
        assert len(boxes) > 8, name
        assert not overlaps(boxes), name
        frame = draw.tab.locator(".svg-container").bounding_box()
        for label, left, top, right, bottom in boxes:
            assert frame["x"] <= left < right <= frame["x"] + frame["width"], (name, label)
            assert frame["y"] <= top < bottom <= frame["y"] + frame["height"], (name, label)
    assert {box[0] for box in draw(figures["map"])} > set(words)


def test_markup_in_words_stays_text(draw, vectors, awkward):
    title = "<b>A</b> & $b$"
    for figure in (
        plot.map(vectors, {"<i>group</i>": [*awkward, "bad\udcff\x1b"]}, title=title),
        plot.axes(vectors, awkward, ("<b>", "</script>"), title=title),
        plot.heatmap(vectors, awkward, title=title),
        plot.similarity(vectors, awkward, title=title),
    ):
        assert {box[0] for box in draw(figure)} >= {*awkward, title}
        assert not draw.tab.locator("#figure tspan[style], #figure img").count()


def test_markup_stays_text_on_hover(draw, vectors):
    for figure, target, expected in (
        (plot.map(vectors, ["<b>bold</b>"]), ".point", "<b>bold</b>"),
        (plot.similarity(vectors, ["<b>bold</b>"], ["007"]), ".hm image", "<b>bold</b> and 007: "),
    ):
        draw(figure)
        draw.tab.locator(target).first.hover(force=True)
        assert draw.tab.locator(".hovertext").text_content().startswith(expected)


@pytest.mark.usefixtures("chromium")
def test_png_and_svg(vectors, awkward, tmp_path):
    pytest.importorskip("kaleido")
    figure = plot.map(vectors, awkward)
    plot.save(figure, tmp_path / "map.png")
    picture = (tmp_path / "map.png").read_bytes()
    assert picture.startswith(b"\x89PNG")
    assert int.from_bytes(picture[16:20]) == 2 * figure.layout.width
    plot.save(figure, tmp_path / "map.svg")
    texts = ElementTree.parse(tmp_path / "map.svg").iterfind(".//{*}text")
    assert {"".join(node.itertext()) for node in texts} >= set(awkward)
