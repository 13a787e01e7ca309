"""A map of words."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from isogloss.alignment.aligning import Vectors
from isogloss.alignment.joint import Alignment
from isogloss.errors import SettingError
from isogloss.plot.layout import METHODS, cluster, layout, loosened
from isogloss.plot.palette import MOST_GROUPS
from isogloss.plot.panel import Panel
from isogloss.plot.style import legend_room, new_figure
from isogloss.plot.words import (
    MOST_MAPPED,
    Chosen,
    Words,
    as_vectors,
    check_count,
    choose,
    language_names,
    most_frequent,
    shown,
    telling_first,
)
from isogloss.vectors.keyed import KeyedVectors


def map(
    vectors: Vectors | Alignment,
    words: Words | None = None,
    *,
    method: str = "tsne",
    topn: int | None = None,
    neighbours: int = 0,
    clusters: int | None = None,
    languages: tuple[str, str] | None = None,
    perplexity: float | None = None,
    seed: int = 0,
    title: str | None = None,
) -> go.Figure:
    """Words in two dimensions, by "tsne", "pca" or "autoencoder". Those listed first are the first to get a label.

    `words` is a list; or a dict of named lists, or a list of a document's topics, which get a colour each. Without it,
    the `topn` (500) most frequent are drawn. `neighbours` adds that many of each word's nearest, in its colour.
    An `Alignment` adds each word's translation, and is coloured by language. Otherwise the colours are `clusters`
    found in the full space; 1 gives a single colour.
    """
    if words is not None and topn is not None:
        raise SettingError("give words or topn, not both")
    if neighbours < 0:
        raise SettingError(f"neighbours must be 0 or more, not {neighbours}")
    if languages and not isinstance(vectors, Alignment):
        raise SettingError("languages names the two sides of an alignment, and these are plain vectors")
    source = vectors.original_source if isinstance(vectors, Alignment) else as_vectors(vectors, "vectors")
    if words is None:
        words = telling_first(most_frequent(source, 500 if topn is None else topn, MOST_MAPPED, "a map"))
    chosen = choose(source, words, MOST_MAPPED, "a map")
    texts, groups, names = _with_neighbours(source, chosen, neighbours) if neighbours else chosen
    if isinstance(vectors, Alignment):
        texts, rows, sides, origins = _with_translations(vectors, texts)
        groups, names = (groups[origins], names) if names else (sides, language_names(languages))
    else:
        rows = source.get_vectors(texts)
    if clusters is not None and names:
        raise SettingError("clusters cannot go with groups, neighbours or an alignment, which have their own colours")
    places = layout(rows, method, perplexity=perplexity, seed=seed)
    places = loosened(places) if method == "tsne" else places
    if not names:
        groups, names = cluster([shown(text) for text in texts], rows, clusters, seed)
        names = names if len(names) > 1 else []

    count = f"{len(texts):,} word{'s' * (len(texts) > 1)}"
    subtitle = f"{METHODS[method]} of {count} in {rows.shape[1]} dimensions"
    width, height = (640, 440) if len(texts) <= 25 else (780, 600) if len(texts) <= 60 else (920, 780)
    across, up = np.ptp(places, axis=0)
    height = min(
        height, max((width - 50) * up / (across or 1) + 50, 24 * len(names), 300)
    )  # no empty bands on a flat map
    figure = new_figure(title or "Map of words", subtitle, width, round(height), right=legend_room(names))
    bold = len(chosen.keys) if neighbours and not isinstance(vectors, Alignment) else 0
    labelled = Panel(figure, places).words(places, texts, groups, names, bold=bold)
    if labelled < len(texts):
        figure.layout.annotations[0].text += f", with labels for {labelled:,}"
    return figure


def _with_neighbours(vectors: KeyedVectors, chosen: Chosen, count: int) -> Chosen:
    """Without groups of the user's, each word heads one, as long as there are looks enough to tell them apart."""
    keys, groups, names = chosen
    check_count(len(keys) * (1 + min(count, len(vectors))), MOST_MAPPED, "a map, with the neighbours,")
    if not names and len(keys) <= MOST_GROUPS:
        groups, names = np.arange(len(keys)), [shown(key) for key in keys]
    found = dict(zip(keys, groups.tolist(), strict=True))
    nearest = [
        (cosine, key, group)
        for group, row in zip(groups.tolist(), vectors.nearest(keys, count), strict=True)
        for key, cosine in row
    ]
    for _, key, group in sorted(nearest, key=lambda entry: -entry[0]):
        found.setdefault(key, group)
    return Chosen(list(found), np.array(list(found.values())), names)


def _with_translations(alignment: Alignment, keys: list[Any]) -> tuple[list[Any], np.ndarray, np.ndarray, np.ndarray]:
    """Each word followed by its translation: their keys, joint rows, sides (0 or 1), and the word that each is for."""
    check_count(2 * len(keys), MOST_MAPPED, "a map, with the translations,")
    brought_by: dict[Any, int] = {}
    for place, found in enumerate(alignment.translate_many(keys, 1)):
        brought_by.setdefault(found[0][0], place)
    texts = [*keys, *brought_by]
    rows = np.vstack([alignment.project(keys), alignment.project(brought_by, reverse=True)])
    origins = np.array([*range(len(keys)), *brought_by.values()])
    order = np.argsort(origins, kind="stable")
    return [texts[place] for place in order], rows[order], (order >= len(keys)).astype(int), origins[order]
