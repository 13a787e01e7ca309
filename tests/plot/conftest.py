import shutil

import numpy as np
import pytest

import isogloss

FAMILIES = {
    "animals": ["cat", "dog", "horse", "cow", "sheep", "goat", "rabbit", "mouse"],
    "fruit": ["apple", "pear", "plum", "cherry", "grape", "lemon", "peach", "melon"],
    "tools": ["hammer", "saw", "drill", "chisel", "wrench", "pliers", "spade", "shovel"],
}
AWKWARD = [
    "</script>",
    "<b>",
    "<b>bold</b>",
    "<img/src=x>",
    "<!--",
    "&lt;",
    "$x$",
    "%{x}",
    "{{data}}",
    "007",
    "7",
    "null",
    "__proto__",
    '"a\\',
    "École",
    "猫",
]


@pytest.fixture(scope="session")
def families():
    return FAMILIES


@pytest.fixture(scope="session")
def awkward():
    return AWKWARD


@pytest.fixture(scope="session")
def vectors():
    """Three planted families, a planted analogy, awkward keys, 900 others in twelve clumps, and a zero row."""
    rng = np.random.default_rng(0)
    rows = {}
    for words in FAMILIES.values():
        rows |= zip(words, rng.standard_normal(32) + 0.45 * rng.standard_normal((len(words), 32)), strict=True)
    person, royal, female = rng.standard_normal((3, 32))
    rows |= {"man": person - female, "woman": person + female}
    rows |= {"king": person + royal - female, "queen": person + royal + female}
    rows |= zip([*AWKWARD, "bad\udcff\x1b"], rng.standard_normal((len(AWKWARD) + 1, 32)), strict=True)
    clumps = rng.standard_normal((12, 32))
    rows |= {f"word{number}": clumps[number % 12] + 0.7 * rng.standard_normal(32) for number in range(900)}
    rows["nothing"] = np.zeros(32)
    return isogloss.KeyedVectors.from_arrays(rows, np.array(list(rows.values())))


@pytest.fixture(scope="session")
def turned(vectors):
    """The same words, rotated and a little noisy, but "cat" has become a tool."""
    rng = np.random.default_rng(1)
    rows = vectors.vectors + 0.03 * rng.standard_normal(vectors.vectors.shape)
    rows[vectors.get_index("cat")] = vectors[FAMILIES["tools"]].mean(axis=0)
    return isogloss.KeyedVectors.from_arrays(vectors.index_to_key, rows @ np.linalg.qr(rng.normal(size=(32, 32)))[0])


@pytest.fixture(scope="session")
def alignment(vectors, turned):
    """Into a language that spells "dog" as "le_dog"."""
    foreign = isogloss.KeyedVectors.from_arrays([f"le_{word}" for word in turned], turned.vectors)
    return isogloss.align(vectors, foreign, [(word, f"le_{word}") for word in vectors][50:], method="procrustes")


@pytest.fixture(scope="session")
def text():
    rng = np.random.default_rng(2)
    sentences = [
        "We had the {} and the {} with a {}.".format(*rng.choice(words, 3, replace=False))
        for words in FAMILIES.values()
        for _ in range(25)
    ]
    return " ".join([*sentences, *["It was <i>the</i> </script> lemon hammer again."] * 3])


@pytest.fixture(scope="session")
def chromium():
    if (path := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")) is None:
        pytest.skip("needs Chromium on the PATH")
    return path


@pytest.fixture(scope="module")
def browser(chromium):
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()


@pytest.fixture
def open_page(browser):
    """Open a file with the network cut off. A request, a dialog or an error on the console fails the test."""
    faults, tabs = [], []

    def refuse(route):
        faults.append(f"request for {route.request.url}")
        route.abort()

    def open_file(path, script="", **options):
        tab = browser.new_page(**{"viewport": {"width": 1200, "height": 800}, "reduced_motion": "reduce"} | options)
        tabs.append(tab)
        tab.route(lambda url: not url.startswith(path.as_uri()), refuse)
        tab.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
        tab.on("pageerror", lambda error: faults.append(str(error)))
        tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        tab.add_init_script(script)
        tab.goto(path.as_uri(), timeout=0)
        return tab

    yield open_file
    for tab in tabs:
        tab.close()
    assert not faults


@pytest.fixture(scope="session")
def overlaps():
    """The pairs of [text, left, top, right, bottom] boxes that cover each other."""

    def find(boxes):
        left, top, right, bottom = np.array([box[1:] for box in boxes]).T
        crossing = (left < right[:, None]) & (left[:, None] < right) & (top < bottom[:, None]) & (top[:, None] < bottom)
        return [(boxes[a][0], boxes[b][0]) for a, b in np.argwhere(np.triu(crossing, 1))]

    return find
