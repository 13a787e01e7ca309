"""Differences between words as directions: arithmetic, and axes of one's own."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import plotly.graph_objects as go

from isogloss.alignment.aligning import Vectors
from isogloss.errors import DataError, SettingError
from isogloss.formats.keys import Key
from isogloss.plot.layout import principal_plane
from isogloss.plot.palette import BLUE, FAINT, INK, ORANGE, RED, look
from isogloss.plot.panel import Panel
from isogloss.plot.style import legend_room, new_figure, plain, shortened, text_width
from isogloss.plot.words import MOST_MAPPED, Chosen, Words, as_vectors, check_count, choose, resolve
from isogloss.vectors.keyed import KeyedVectors
from isogloss.vectors.search import unit
from isogloss.vectors.store import KEY_TYPES

Terms: TypeAlias = Key | Iterable[Key]
Axis: TypeAlias = tuple[Terms, Terms]

_MOST_TERMS = 20
_MOST_RANKED = 200


def arithmetic(
    vectors: Vectors, positive: Terms, negative: Terms = (), *, topn: int = 1, title: str | None = None
) -> go.Figure:
    """The sum of `positive` less `negative` as arrows, beside the `topn` words that `most_similar` finds for it."""
    vectors = as_vectors(vectors, "vectors")
    added, taken = _keys(vectors, positive), _keys(vectors, negative)
    if not added or not 2 <= len(added) + len(taken) <= _MOST_TERMS or not 1 <= topn <= _MOST_TERMS:
        raise SettingError(
            f"arithmetic takes 2 to {_MOST_TERMS} words, at least one of them positive, and a topn of 1 to "
            f"{_MOST_TERMS}; got {len(added)} positive, {len(taken)} negative and topn={topn}"
        )
    answers = vectors.most_similar(added, taken, topn=topn)
    if not answers:
        raise DataError("this sum has no nearest word: its terms cancel out, or the vectors hold no other word")
    terms = [added[0], *taken, *added[1:]]
    signs = np.array([1] + [-1] * len(taken) + [1] * (len(added) - 1))
    steps = [f"{'+' if sign > 0 else '−'} {shortened(term, 20)}" for sign, term in zip(signs, terms, strict=True)]
    formula = " ".join(steps)[2:]
    units = vectors.get_vectors(terms, norm=True)
    path = (signs[:, None] * units).cumsum(axis=0)
    found = vectors.get_vectors([word for word, _ in answers], norm=True)

    analogy = (len(added), len(taken)) == (2, 1)
    path = np.vstack([np.zeros_like(path[:1]), path])
    known = units if analogy else path[:1]
    rows = np.vstack([path[-1:], known, found, path])
    # An analogy's four corners lie in one plane. Other sums are walked from the origin, a step for each term.
    places = principal_plane(rows, units if analogy else path)
    if analogy:
        places = _turned(places, places[3] - places[2], places[1] - places[2])
    else:
        places = _turned(places, places[0] - places[1], places[1 - len(path)] - places[1])
    dots, walk = places[: -len(path)], places[-len(path) :]
    result, first_answer = dots[0], 1 + len(known)

    best, cosine = answers[0]
    subtitle = f"The nearest word to the result, its own terms aside, is “{shortened(best)}” (cosine {cosine:.2f})"
    figure = new_figure(title or f"{shortened(formula, 60)} ≈ {shortened(best, 20)}", subtitle, 700, 440)
    panel = Panel(figure, dots if analogy else places)
    panel.lines(result[None].repeat(len(found), axis=0), dots[first_answer:], ORANGE, avoid=True, dash="dot", width=1.6)
    if analogy:
        panel.lines(dots[[2, 3]], dots[[1, 0]], "#B4BDC7", dash="dash")
        starts, ends, remarks = dots[[2, 1]], dots[[3, 0]], ["", " ".join(steps[1:])]
    else:
        starts, ends, remarks = walk[:-1], walk[1:], [steps[0][2:], *steps[1:]]
    panel.arrows(starts, ends, BLUE, widths=[2.2] * len(starts))
    for start, end, remark in zip(starts, ends, remarks, strict=True):
        if remark:
            panel.remark((start + end) / 2, remark, BLUE)
    texts = [
        "result",
        *(terms if analogy else ["origin"]),
        *(f"{shortened(word, 24)} ({score:.2f})" for word, score in answers),
    ]
    groups = np.array([1] + [0] * len(known) + [2] * len(found))
    panel.words(dots, texts, groups, hovers=[formula, *texts[1:]], bold=first_answer + 1, colours=[BLUE, RED, ORANGE])
    return figure


def axes(vectors: Vectors, words: Words, x: Axis, y: Axis | None = None, *, title: str | None = None) -> go.Figure:
    """Words by their cosine with the direction from one pole to another, as in x=("he", "she"), y=("poor", "rich").

    A pole may be a list of words, which is steadier than one. With `x` alone the words are ranked, one to a line.
    """
    vectors = as_vectors(vectors, "vectors")
    chosen = choose(vectors, words, MOST_MAPPED, "a figure of two axes")
    directions, poles = zip(*(_direction(vectors, axis) for axis in (x, y) if axis is not None), strict=True)
    places = vectors.get_vectors(chosen.keys, norm=True) @ np.array(directions).T
    heading = title or " against ".join(f"{low} – {high}" for low, high in poles)
    subtitle = "Each word's cosine with the direction from one pole to the other"
    captions = [
        {"text": plain(f"← {low}{' ' * 12}{high} →".replace(" ", "\xa0")), "font_size": 15} for low, high in poles
    ]
    if y is None:
        figure = _ranking(chosen, places[:, 0], heading, subtitle)
    else:
        figure = new_figure(heading, subtitle, 720, 560, left=92, bottom=72, right=legend_room(chosen.names))
        hovers = [f"{key}: {across:.3f}, {up:.3f}" for key, (across, up) in zip(chosen.keys, places, strict=True)]
        panel = Panel(figure, np.vstack([places, [0, 0]]), stretch=True)
        panel.words(places, chosen.keys, chosen.groups, chosen.names, hovers=hovers)
        figure.update_yaxes(visible=True, title=captions[1], zeroline=True, zerolinecolor="#AAB3BD", showgrid=True)
    return figure.update_xaxes(visible=True, title=captions[0], zeroline=True, zerolinecolor="#AAB3BD", showgrid=True)


def _ranking(chosen: Chosen, values: np.ndarray, title: str, subtitle: str) -> go.Figure:
    check_count(len(values), _MOST_RANKED, "a figure of one axis")
    labels, lines = [shortened(key) for key in chosen.keys], values.argsort().argsort()
    margins = {"left": max(map(text_width, labels)) + 40, "right": legend_room(chosen.names), "bottom": 72}
    figure = new_figure(title, subtitle, 560, max(22 * len(values), 90), **margins)
    figure.add_bar(
        x=values, y=lines, orientation="h", width=0.12, marker_color=FAINT, hoverinfo="skip", showlegend=False
    )
    for group in np.unique(chosen.groups).tolist():
        members, (colour, shape) = np.flatnonzero(chosen.groups == group), look(group)
        figure.add_scatter(
            x=values[members],
            y=lines[members],
            mode="markers",
            marker={"color": colour, "symbol": shape, "size": 10},
            hovertext=[plain(f"{chosen.keys[member]}: {values[member]:.3f}") for member in members],
            hoverinfo="text",
            name=plain(shortened(chosen.names[group], 40)) if chosen.names else "",
        )
    reach = 1.1 * float(np.abs(values).max()) or 1
    ticks = {"tickvals": lines, "ticktext": [plain(label) for label in labels], "tickfont_color": INK}
    figure.update_yaxes(range=[-0.7, len(values) - 0.3], **ticks).update_xaxes(range=[-reach, reach])
    return figure.update_layout(showlegend=bool(chosen.names))


def _direction(vectors: KeyedVectors, axis: Axis) -> tuple[np.ndarray, list[str]]:
    """The unit vector from an axis's first pole to its second, and the poles' names."""
    poles = [] if isinstance(axis, str) else [_keys(vectors, pole) for pole in axis]
    if len(poles) != 2 or not all(poles):
        raise SettingError(f"an axis is two poles, each a word or a list of words, as in ('he', 'she'); got {axis!r}")
    low, high = (vectors.get_vectors(pole, norm=True).mean(axis=0) for pole in poles)
    if np.allclose(low, high, atol=1e-6):
        raise DataError(f"the poles of the axis {axis!r} have the same vector, so there is no direction between them")
    return unit(high - low), [shortened(", ".join(map(str, pole)), 24) for pole in poles]


def _keys(vectors: KeyedVectors, terms: Any) -> list[Any]:
    typed: Any = [terms] if isinstance(terms, KEY_TYPES) else terms
    return resolve(vectors, typed)


def _turned(places: np.ndarray, right: np.ndarray, upwards: np.ndarray) -> np.ndarray:
    """The places turned so that one direction points right, and mirrored so that another points up."""
    across = unit(right) if right.any() else np.array([1, 0])
    up = np.array([-across[1], across[0]])
    return places @ np.array([across, up if up @ upwards >= 0 else -up]).T
