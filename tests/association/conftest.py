import numpy as np
import pytest

import isogloss

GROUPS = {
    "animals": "cat dog horse sheep rabbit goat",
    "food": "bread butter cheese honey apple onion",
    "tools": "hammer nail wrench drill chisel pliers",
}
FUNCTION_WORDS = "the and of to in is that it with for was on as by at from this but not are"


@pytest.fixture(scope="session")
def groups():
    return {name: words.split() for name, words in GROUPS.items()}


@pytest.fixture(scope="session")
def vectors(groups):
    """Three planted groups of words, after the function words that English vectors start with."""
    rng = np.random.default_rng(0)
    rows = {word: rng.standard_normal(48) for word in [*FUNCTION_WORDS.split(), "smith", "mary", "ox"]}
    for words in groups.values():
        centre = rng.standard_normal(48)
        rows |= {word: centre + 0.5 * rng.standard_normal(48) for word in words}
    return isogloss.KeyedVectors.from_arrays(list(rows), np.array(list(rows.values()), np.float32))


@pytest.fixture(scope="session")
def story(groups):
    """Sentences that keep to one group each, and one pair that does not."""
    rng = np.random.default_rng(0)
    lists = list(groups.values())
    sentences = ["The {} and the {} with a {}.".format(*rng.permutation(lists[number % 3])) for number in range(60)]
    return " ".join([*sentences, "It was a cheese hammer."])


@pytest.fixture(scope="session")
def metric():
    return isogloss.SymmetryMetric(pairs=20_000).fit(np.random.default_rng(0).standard_normal((500, 48)))


@pytest.fixture(scope="session")
def english(shared):
    return isogloss.load(shared / "vectors" / "en.npz")
