"""The explorer page in a real browser. What the canvas shows is learnt by listening to its drawing calls."""

import numpy as np
import pytest

import isogloss
from isogloss import plot
from isogloss.errors import SettingError

LISTENER = """
const { fillRect, fillText } = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.fillRect = function (x, y, width, height) {
    if (width > 100) window.labels = [];
    fillRect.call(this, x, y, width, height);
};
CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
    const half = this.measureText(text).width / 2, { left, top } = this.canvas.getBoundingClientRect();
    const rise = parseFloat(this.font.match(/(\\d+)px/)[1]) / 2;
    labels.push([text, left + x - half, top + y - rise, left + x + half, top + y + rise]);
    fillText.call(this, text, x, y);
};
"""


@pytest.fixture(scope="module")
def page(vectors, tmp_path_factory):
    path = tmp_path_factory.mktemp("explorer") / "page.html"
    assert plot.explore(vectors, path, topn=800, title="<b>Mine</b> {{data}}") == (str(path), 800, path.stat().st_size)
    return path


def labels(tab):
    return tab.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(labels))))")


def search(tab, word):
    tab.fill("#search", word)
    tab.keyboard.press("Enter")


def listed(tab, name="nearest"):
    words, scores = (tab.locator(f"#{name} {part}").all_text_contents() for part in (".name", "small"))
    return list(zip(words, map(float, scores), strict=True))


def close_to(found):
    return [(word, pytest.approx(score, abs=6e-4)) for word, score in found]


def centre(label):
    return (label[1] + label[3]) / 2, (label[2] + label[4]) / 2


def test_it_draws_and_labels_thin_out_without_piling_up(open_page, page, overlaps):
    tab = open_page(page, LISTENER)
    colours = tab.evaluate(
        "new Set(new Uint32Array(map.getContext('2d').getImageData(0, 0, map.width, map.height).data.buffer)).size"
    )
    assert colours > 500
    far = labels(tab)
    assert 20 < len(far) < 400
    x, y = centre(next(label for label in far if label[0].startswith("word")))
    tab.mouse.move(x, y)
    seen = set()
    for _ in range(8):
        tab.mouse.wheel(0, -150)
        near = labels(tab)
        assert not overlaps(near)
        seen |= {label[0] for label in near}
    assert not overlaps(far)
    assert len(seen - {label[0] for label in far}) > 40
    tab.click("#zoom-all")
    assert labels(tab) == far


def test_search_and_click_give_the_librarys_neighbours(open_page, page, vectors, overlaps):
    tab = open_page(page, LISTENER)
    for label in labels(tab)[:12:4]:
        tab.mouse.click(*centre(label))
        assert tab.text_content("h2") == label[0]
        assert listed(tab) == close_to(vectors.most_similar(label[0]))
        tab.click(".close")
        labels(tab)
    search(tab, "WORD17")
    assert listed(tab) == close_to(vectors.most_similar("word17"))
    assert "word17" in [label[0] for label in labels(tab)]
    assert not overlaps(labels(tab))


def test_neighbours_beyond_the_map_are_listed_but_lead_nowhere(open_page, vectors, tmp_path):
    plot.explore(vectors, tmp_path / "few.html", ["cat", "dog", "saw"], neighbours=7)
    tab = open_page(tmp_path / "few.html", LISTENER)
    assert {label[0] for label in labels(tab)} == {"cat", "dog", "saw"}
    search(tab, "cat")
    assert listed(tab) == close_to(vectors.most_similar("cat", topn=7))
    assert tab.locator("#nearest button .name").all_text_contents() == ["dog"]
    tab.fill("#search", "cow")
    assert tab.text_content("#matches") == "“cow” is not on this map"


def test_markup_in_words_stays_text(open_page, page, awkward):
    tab = open_page(page, LISTENER)
    assert tab.title() == tab.text_content("h1") == "<b>Mine</b> {{data}}"
    for word in [*awkward, r"bad\udcff\x1b"]:
        search(tab, word)
        assert tab.text_content("h2") == word
        assert word in [label[0] for label in labels(tab)]
        assert not tab.locator("b, img").count()
    search(tab, "ecole")
    assert tab.text_content("h2") == "École"


def test_the_keyboard_reaches_everything(open_page, page, vectors):
    tab = open_page(page, LISTENER)
    press = tab.keyboard.press
    press("/")
    tab.keyboard.type("pe")
    press("ArrowDown")
    press("Enter")
    assert tab.text_content("h2") == "peach"  # after "pear"
    press("Escape")
    assert tab.locator("#groups").is_visible()

    press("Tab")
    before = {label[0]: label[1] for label in labels(tab)}
    press("ArrowRight")
    assert {round(label[1] - before[label[0]]) for label in labels(tab) if label[0] in before} == {-70}
    press("ArrowLeft")
    press("+")
    press("Enter")
    assert tab.text_content("h2") == "peach"

    for _ in range(5):  # past three zoom buttons and the close button
        press("Tab")
    press("Enter")
    assert tab.locator("h2:focus").text_content() == vectors.most_similar("peach")[0][0]


def test_a_flight_ends_on_the_word(open_page, page):
    tab = open_page(page, LISTENER, reduced_motion="no-preference", color_scheme="dark")
    box = tab.locator("#map").bounding_box()
    search(tab, "word5")
    tab.wait_for_function(
        "([x, y]) => labels[0][0] === 'word5' && "
        "Math.hypot((labels[0][1] + labels[0][3]) / 2 - x, labels[0][2] - y) < 60",
        arg=[box["x"] + box["width"] / 2, box["height"] / 2],
    )
    assert tab.text_content("h2") == "word5"


def test_the_address_names_the_word(open_page, page):
    tab = open_page(page)
    search(tab, "</script>")
    search(tab, "cat")
    tab.go_back()
    tab.wait_for_selector("h2:text-is('</script>')")
    tab.reload()
    assert tab.text_content("h2") == "</script>"


def test_a_group_can_be_seen_alone(open_page, vectors, families, tmp_path):
    plot.explore(vectors, tmp_path / "groups.html", families)
    tab = open_page(tmp_path / "groups.html", LISTENER)
    tab.click("#groups >> text=fruit")
    assert {label[0] for label in labels(tab)} == set(families["fruit"])


def test_it_works_by_touch_at_phone_width(open_page, page, vectors, overlaps):
    tab = open_page(page, LISTENER, viewport={"width": 360, "height": 700}, is_mobile=True, has_touch=True)
    far = labels(tab)
    assert not overlaps(far)
    tab.touchscreen.tap(*centre(far[0]))
    assert listed(tab) == close_to(vectors.most_similar(far[0][0]))
    assert tab.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]") == [360, 700]
    assert tab.locator("#map").bounding_box()["height"] > 280

    tab.tap(".close")
    x, y = centre(far[0])
    session = tab.context.new_cdp_session(tab)
    for kind, gap in ("touchStart", 10), ("touchMove", 25), ("touchMove", 40), ("touchEnd", 0):
        points = [{"x": x + side * gap, "y": y} for side in (-1, 1) if gap]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert {label[0] for label in labels(tab)} - {label[0] for label in far}
    assert not tab.locator("h2").count()


def test_an_alignment_shows_both_languages_and_translations(open_page, alignment, tmp_path):
    plot.explore(alignment, tmp_path / "two.html", topn=200, languages=("English", "Foreign"))
    tab = open_page(tmp_path / "two.html")
    assert listed(tab, "groups") == [("English", 100), ("Foreign", 100)]
    search(tab, "dog")
    assert listed(tab, "translations") == close_to(alignment.translate("dog"))
    tab.click("#translations >> text=le_dog")
    assert listed(tab, "translations") == close_to(alignment.translate("le_dog", reverse=True))
    assert listed(tab) == close_to(alignment.original_target.most_similar("le_dog"))


def test_a_document_shows_topics_and_associations_with_their_sentences(open_page, vectors, text, tmp_path):
    plot.explore(vectors, tmp_path / "text.html", document=text)
    tab = open_page(tmp_path / "text.html")
    topics, pairs = isogloss.word_graph(text, vectors).topics(), isogloss.associations(text, vectors)
    assert listed(tab, "groups") == [(", ".join(topic.words[:3]), len(topic.words)) for topic in topics]
    tab.click("#group-1")
    assert tab.locator(".chips button").all_text_contents() == topics[1].words
    tab.click("text=Associations")
    assert tab.locator(".pair .name").all_text_contents() == [f"{pair.first} → {pair.second}" for pair in pairs]
    assert tab.locator("blockquote").all_text_contents() == [pair.sentence for pair in pairs]
    search(tab, "hammer")
    assert tab.locator("blockquote").first.text_content() == "It was <i>the</i> </script> lemon hammer again."
    assert tab.locator("blockquote").first.locator("mark").all_text_contents() == ["lemon", "hammer"]


def test_the_largest_page_is_small_and_opens(open_page, rng, overlaps, tmp_path):
    words = [f"wörterbuch{number}" for number in range(30_000)]
    many = isogloss.KeyedVectors.from_arrays(words, rng.standard_normal((len(words), 8)))
    written = plot.explore(many, tmp_path / "large.html", method="pca")
    assert (written.words, written.bytes < 15e6) == (20_000, True)
    tab = open_page(tmp_path / "large.html", LISTENER)
    assert not overlaps(labels(tab))
    search(tab, words[19_999])
    assert listed(tab) == close_to(many.most_similar(words[19_999]))


def test_the_same_seed_gives_the_same_bytes(vectors, page, tmp_path):
    plot.explore(vectors, tmp_path / "again.html", topn=800, title="<b>Mine</b> {{data}}")
    assert (tmp_path / "again.html").read_bytes() == page.read_bytes()


def test_one_word_makes_a_page(open_page, tmp_path):
    plot.explore(isogloss.KeyedVectors.from_arrays([7], np.ones((1, 3))), tmp_path / "one.html")
    tab = open_page(tmp_path / "one.html", LISTENER)
    assert [label[0] for label in labels(tab)] == ["7"]
    search(tab, "7")
    assert (tab.text_content("h2"), listed(tab)) == ("7", [])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"topn": 20_001}, "at most 20,000 words"),
        ({"colour": "red"}, "no option 'colour'"),
        ({"min_count": 2}, "min_count goes with a document"),
        ({"document": "a text", "words": ["cat"]}, "only one of them"),
        ({"languages": ("a", "b")}, "plain vectors"),
    ],
)
def test_bad_requests_write_nothing(vectors, tmp_path, options, message):
    with pytest.raises(SettingError, match=message):
        plot.explore(vectors, tmp_path / "page.html", **options)
    assert not list(tmp_path.iterdir())
