"""Heat maps: of the vectors' own values, and of the cosines between words."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import plotly.graph_objects as go

from isogloss.alignment.aligning import Vectors
from isogloss.formats.keys import Key
from isogloss.plot.palette import INK
from isogloss.plot.style import DIVERGING, TOP, colour_bar, new_figure, plain, shortened, text_width
from isogloss.plot.words import as_vectors, choose

_MOST_WORDS = 200
_MOST_WRITTEN = 16  # words on a side, for the cells to hold their numbers


def heatmap(vectors: Vectors, words: Iterable[Key], *, normalize: bool = True, title: str | None = None) -> go.Figure:
    """A strip for each word and a column for each dimension. With `normalize`, all vectors have unit length."""
    vectors = as_vectors(vectors, "vectors")
    keys = choose(vectors, words, _MOST_WORDS, "a heat map").keys
    values = vectors.get_vectors(keys, norm=normalize)
    # A few huge values would leave all the others pale.
    reach = float(np.quantile(np.abs(values), 0.99)) or float(np.abs(values).max())
    height = max(len(keys) * (40 if len(keys) <= 12 else 16), 110)
    subtitle = f"{values.shape[1]} dimensions" + ", at unit length" * normalize
    figure = new_figure(title or "Word vectors", subtitle, 900, height, left=_room(keys), right=104, bottom=60)
    figure.add_heatmap(
        z=values,
        zmin=-reach,
        zmax=reach,
        colorscale=DIVERGING,
        colorbar=colour_bar("value", height),
        ygap=4 if len(keys) <= 12 else 1,
        hovertemplate="%{y}, dimension %{x}: %{z:.3f}<extra></extra>",
    )
    figure.update_xaxes(title="Dimension", ticks="outside")
    return figure.update_yaxes(autorange="reversed", **_ticks(keys))


def similarity(
    vectors: Vectors,
    words: Iterable[Key],
    others: Iterable[Key] | None = None,
    *,
    sort: bool = False,
    title: str | None = None,
) -> go.Figure:
    """The cosine of each of `words` with each of `others`, or of `words` again. `sort` puts like beside like."""
    vectors = as_vectors(vectors, "vectors")
    rows = choose(vectors, words, _MOST_WORDS, "a similarity matrix").keys
    columns = rows if others is None else choose(vectors, others, _MOST_WORDS, "a similarity matrix").keys
    if sort:
        rows, columns = (_like_beside_like(keys, vectors.get_vectors(keys, norm=True)) for keys in (rows, columns))
    cosines = vectors.similarity_matrix(rows, columns)
    longest = max(len(rows), len(columns))
    cell = min(72, max(15, 640 // longest))
    width, height = cell * len(columns), cell * len(rows)
    level = _room(columns) - 36 < cell
    margins = {"left": _room(rows), "top": TOP + (20 if level else _room(columns) - 32), "right": 104}
    figure = new_figure(
        title or "Similarity", "Cosines between word vectors", width, height, bottom=max(28, 160 - height), **margins
    )
    figure.add_heatmap(
        z=cosines,
        zmin=-1,
        zmax=1,
        colorscale=DIVERGING,
        colorbar=colour_bar("cosine", max(height, 140)),
        xgap=1,
        ygap=1,
        texttemplate="%{z:.2f}" if longest <= _MOST_WRITTEN else None,
        textfont={"size": 12},
        hovertemplate="%{y} and %{x}: %{z:.3f}<extra></extra>",
    )
    figure.update_xaxes(side="top", tickangle=0 if level else -90, **_ticks(columns))
    return figure.update_yaxes(autorange="reversed", **_ticks(rows))


def _like_beside_like(keys: list[Any], units: np.ndarray) -> list[Any]:
    from scipy.cluster.hierarchy import leaves_list, linkage

    if len(keys) < 3:
        return keys
    return [keys[leaf] for leaf in leaves_list(linkage(units, "ward", optimal_ordering=True))]


def _room(keys: list[Any]) -> float:
    return 40 + max(text_width(shortened(key)) for key in keys)


def _ticks(keys: list[Any]) -> dict[str, Any]:
    """Numbered lines under other names. As categories, "007" and "7" would be taken for one number."""
    names = [plain(shortened(key)) for key in keys]
    return {"tickvals": list(range(len(keys))), "ticktext": names, "tickfont_color": INK}
