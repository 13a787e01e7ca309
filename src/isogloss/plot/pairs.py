"""Pairs of words: what the symmetry metric sees of one, and how a text's pairs score."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from isogloss.alignment.aligning import Vectors
from isogloss.association.metric import SymmetryMetric
from isogloss.association.pairs import Associations
from isogloss.errors import DataError, SettingError
from isogloss.formats.keys import Key
from isogloss.plot.palette import BLUE, MUTED, RED
from isogloss.plot.style import TOP, caption, colour_bar, new_figure, plain, shortened, text_width
from isogloss.plot.words import as_vectors, resolve

_LONGEST_SERIES = 2048
_MOST_NAMED = 20


def pair(
    vectors: Vectors, first: Key, second: Key, *, metric: SymmetryMetric | None = None, title: str | None = None
) -> go.Figure:
    """One vector joined to the other reversed, beside its Gramian Angular Field. A fitted `metric` adds its score."""
    vectors = as_vectors(vectors, "vectors")
    keys = resolve(vectors, [first, second])
    a, b = vectors.get_vectors(keys)
    viewer = metric or SymmetryMetric(image_size=_LONGEST_SERIES)
    series, image = viewer.joined(a, b), viewer.image(a, b)
    names = [shortened(key, 24) for key in keys]
    findings = f"Cosine {vectors.similarity(*keys):.2f}"
    if metric is not None and metric.losses:
        findings += f", symmetry {metric.score(a[None], b[None])[0]:.2f}"
    subtitle = f"{findings}. The more alike the two are, the more each picture mirrors itself."
    figure = new_figure(title or " and ".join(names), subtitle, 1000, 400, left=64, right=110, top=TOP + 28, bottom=48)

    middle, steps = len(series) // 2, np.arange(len(series))
    for part, colour, name in (slice(middle), BLUE, names[0]), (slice(middle, None), RED, f"{names[1]}, reversed"):
        line = {"color": colour, "width": 1.1}
        figure.add_scatter(x=steps[part], y=series[part], mode="lines", line=line, name=plain(name))
    figure.add_vline(middle - 0.5, line={"color": MUTED, "dash": "dot", "width": 1}, opacity=1)
    figure.add_heatmap(
        z=image,
        # A spike or two squeeze all other values together, so the colours span only the bulk of them.
        zmin=float(np.quantile(image, 0.01)),
        zmax=float(np.quantile(image, 0.92)),
        colorscale="Viridis",
        colorbar=colour_bar("GAF", 400),
        xaxis="x2",
        yaxis="y2",
        hovertemplate="%{x}, %{y}: %{z:.2f}<extra></extra>",
    )
    caption(figure, names[0], 0.135, 1, xanchor="center", font={"color": BLUE, "size": 15}, yshift=4)
    caption(figure, f"{names[1]}, reversed", 0.405, 1, xanchor="center", font={"color": RED, "size": 15}, yshift=4)
    caption(figure, "Gramian Angular Field", 0.8, 1, xanchor="center", font_size=15, yshift=4)
    return figure.update_layout(
        xaxis={"domain": [0, 0.54], "range": [0, len(series) - 1], "ticks": "outside", "showline": True},
        yaxis={"range": [-1.05, 1.05], "showgrid": True},
        xaxis2={"domain": [0.6, 1], "anchor": "y2", "ticks": "outside"},
        yaxis2={"anchor": "x2", "autorange": "reversed", "ticks": "outside"},
    )


def scores(pairs: Associations, *, bins: int = 40, topn: int = 5, title: str | None = None) -> go.Figure:
    """How a text's pairs score. The `topn` most unexpected and most expected ones are named above their scores."""
    if not isinstance(pairs, Associations):
        raise SettingError(f"this needs the result of isogloss.associations, not {type(pairs).__name__}")
    if not pairs:
        raise DataError("there are no pairs to draw")
    if not 0 <= topn <= _MOST_NAMED:
        raise SettingError(f"topn must be from 0 to {_MOST_NAMED}, not {topn}")
    low, high, counts = np.array(pairs.distribution(bins)).T
    unexpected = pairs.unexpected(min(topn, (len(pairs) + 1) // 2))
    expected = pairs.expected(min(topn, len(pairs) // 2))
    lines = len(unexpected) + len(expected)
    band = 19 * lines + 16
    subtitle = f"{len(pairs):,} pairs of neighbouring words; the median is {np.median(pairs.scores):.2f}"
    heading = title or f"Word pairs by {pairs.score_name}"
    figure = new_figure(heading, subtitle, 800, 280 + band, left=76, bottom=64)
    figure.add_bar(
        x=(low + high) / 2,
        y=counts,
        width=high - low,
        marker={"color": "#9FB3C8", "line": {"color": "white", "width": 1}},
        hovertemplate="%{y:,} pairs near %{x:.2f}<extra></extra>",
        showlegend=False,
    )
    spread = high[-1] - low[0]
    edges = [low[0] - spread / 20, high[-1] + spread / 20]
    for chosen, name, colour, shape in (
        (unexpected, "Most unexpected", RED, "diamond"),
        (expected, "Most expected", BLUE, "circle"),
    ):
        rows = sorted(chosen, key=lambda row: row.score)
        texts = [f"{shortened(row.first, 20)} → {shortened(row.second, 20)}" for row in rows]
        figure.add_scatter(
            x=[row.score for row in rows],
            y=np.arange(len(rows)) + (len(unexpected) if colour == BLUE else 0),
            yaxis="y2",
            mode="markers+text",
            marker={"color": colour, "symbol": shape, "size": 9},
            text=[plain(text) for text in texts],
            textposition=[_side(row.score, text, edges) for row, text in zip(rows, texts, strict=True)],
            hovertext=[plain(row.excerpt(100)) for row in rows],
            hoverinfo="text",
            name=name,
        )
    return figure.update_layout(
        xaxis={"title": pairs.score_name.capitalize(), "range": edges, "ticks": "outside", "showline": True},
        yaxis={"title": "Pairs", "domain": [0, 280 / (280 + band)], "showgrid": True},
        yaxis2={"domain": [288 / (280 + band), 1], "range": [lines, -1], "visible": False},
        showlegend=bool(lines),
        legend={"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"},
    )


def _side(score: float, text: str, edges: list[Any]) -> str:
    room = 800 * (edges[1] - score) / (edges[1] - edges[0])
    return "middle right" if text_width(text) + 12 < room else "middle left"
