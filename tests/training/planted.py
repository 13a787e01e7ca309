"""Corpora in which items come in groups, and how well vectors recover them."""

import numpy as np


def planted(items=200, groups=10, *, skew=0.0, sentences=2000, length=20, noise=0.1, by_topic=False, name="w{}"):
    """Sentences that mostly draw on one group each, and each item's group. Names say nothing of the groups."""
    random = np.random.default_rng(0)
    chances = 1 / np.arange(1, items // groups + 1) ** skew
    topics = random.integers(groups, size=sentences)
    topics = np.sort(topics) if by_topic else topics
    shape = sentences, length
    group = np.where(random.random(shape) < noise, random.integers(groups, size=shape), topics[:, None])
    drawn = random.choice(len(chances), shape, p=chances / chances.sum()) * groups + group
    names = [name.format(number) for number in random.permutation(items)]
    return [[names[item] for item in row] for row in drawn.tolist()], {n: i % groups for i, n in enumerate(names)}


def purity(vectors, group_of):
    """The share of each item's five nearest neighbours that are in its own group."""
    items = [key for key in vectors.index_to_key if key in group_of]
    unit = vectors[items] / np.linalg.norm(vectors[items], axis=1, keepdims=True)
    cosines = unit @ unit.T
    np.fill_diagonal(cosines, -2)
    groups = np.array([group_of[item] for item in items])
    return (groups[np.argpartition(-cosines, 5)[:, :5]] == groups[:, None]).mean()
