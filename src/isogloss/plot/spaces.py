"""Two spaces in one picture: languages before and after alignment, and a word's move between corpora."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import plotly.graph_objects as go

from isogloss.alignment.aligning import MIN_PRECISION, Vectors
from isogloss.alignment.comparison import Overlay
from isogloss.alignment.joint import Alignment
from isogloss.errors import SettingError
from isogloss.formats.keys import Key
from isogloss.plot.layout import layout, principal_plane
from isogloss.plot.palette import BLUE, INK, MUTED, ORANGE
from isogloss.plot.panel import Panel
from isogloss.plot.style import TOP, caption, legend_room, new_figure, shortened
from isogloss.plot.words import as_vectors, check_count, language_names, most_frequent, resolve, telling_first
from isogloss.vectors.search import unit
from isogloss.vectors.store import KEY_TYPES, several

_MOST_PAIRS = 500
_MOST_NEIGHBOURS = 50


def alignment(
    alignment: Alignment,
    words: Iterable[Key | tuple[Key, Key]] | None = None,
    *,
    method: str = "pca",
    languages: tuple[str, str] | None = None,
    seed: int = 0,
    title: str | None = None,
) -> go.Figure:
    """Two languages before and after alignment, with a line from each word to its translation.

    `words` holds source words, which get their best translations, or (source, target) pairs.
    """
    if not isinstance(alignment, Alignment):
        raise SettingError(f"this needs an Alignment, as from isogloss.align, not {type(alignment).__name__}")
    names = language_names(languages)
    pairs = _pairs(alignment, words)
    sources, targets = (list(dict.fromkeys(side)) for side in zip(*pairs, strict=True))
    starts = [sources.index(word) for word, _ in pairs]
    ends = [len(sources) + targets.index(word) for _, word in pairs]
    raw = alignment.original_source.get_vectors(sources), alignment.original_target.get_vectors(targets)
    size = max(side.shape[1] for side in raw)
    before = unit(np.vstack([np.pad(side, ((0, 0), (0, size - side.shape[1]))) for side in raw]))
    after = np.vstack([alignment.project(sources), alignment.project(targets, reverse=True)])

    subtitle = f"Lines join translations. Each side is a {'PCA' if method == 'pca' else 'map'} of its own."
    heading = title or (f"{names[0]} and {names[1]}" if languages else "Two languages")
    figure = new_figure(heading, subtitle, 1000, 520, top=TOP + 30, right=legend_room(names))
    groups = np.array([0] * len(sources) + [1] * len(targets))
    for stage, rows, span, number in ("Before", before, (0, 0.485), ""), ("After", after, (0.515, 1), "2"):
        places = layout(rows, method, seed=seed)
        panel = Panel(figure, places, stretch=method == "pca", span=span, number=number)
        panel.lines(places[starts], places[ends], "#B4BDC7", width=1)
        panel.words(places, sources + targets, groups, names)
        cosine = np.vecdot(rows[starts], rows[ends]).mean()
        comparable = stage == "After" or raw[0].shape[1] == raw[1].shape[1]
        finding = f"mean cosine {cosine:.2f}" if comparable else "the dimensions differ"
        caption(figure, f"{stage} alignment: {finding}", span[0], 1, font_size=15, yshift=4)
        box = {"x0": span[0], "x1": span[1], "y0": 0, "y1": 1, "xref": "paper", "yref": "paper"}
        figure.add_shape(type="rect", layer="below", fillcolor="#F7F8FA", line_width=0, opacity=1, **box)
    return figure


def shift(
    old: Vectors,
    new: Vectors,
    word: Key,
    *,
    neighbours: int = 8,
    names: tuple[str, str] = ("old", "new"),
    min_precision: float = MIN_PRECISION,
    title: str | None = None,
) -> go.Figure:
    """A word's move from its neighbours in one corpus to those in another, once the spaces are rotated together."""
    if not 1 <= neighbours <= _MOST_NEIGHBOURS:
        raise SettingError(f"neighbours must be from 1 to {_MOST_NEIGHBOURS}, not {neighbours}")
    old, new, eras = as_vectors(old, "old"), as_vectors(new, "new"), language_names(names)
    keys = [resolve(side, [word])[0] for side in (old, new)]
    before, after = (
        [other for other, _ in side.nearest([key], neighbours)[0]] for side, key in zip((old, new), keys, strict=True)
    )
    overlay = Overlay(old, new, min_precision)
    both = [other for other in before if other in after]
    before, after = ([other for other in side if other not in both] for side in (before, after))

    def rows(of: list[Any], side: int) -> np.ndarray:
        return overlay.project((new if side else old).get_vectors(of), side)

    ends = np.vstack([rows(keys[:1], 0), rows(keys[1:], 1)])
    everything = np.vstack([ends, rows(before, 0), rows(after, 1), unit(rows(both, 0) + rows(both, 1))])
    # Across is the move itself, so that its length is true; up is what varies most apart from it.
    move = unit(ends[1] - ends[0])
    across = everything @ move
    rest = principal_plane(everything - across[:, None] * move)
    places = np.column_stack([across, rest[:, 0]]) if move.any() else rest

    legend = [f"Near it in {eras[0]}", f"Near it in {eras[1]}", "Near it in both"]
    subtitle = f"The cosine between its two vectors is {ends[0] @ ends[1]:.2f}, once the spaces are rotated together"
    heading = title or f"“{shortened(keys[0])}” from {eras[0]} to {eras[1]}"
    figure = new_figure(heading, subtitle, 720, 480, right=legend_room(legend))
    panel = Panel(figure, places)
    groups = np.array([0, 1] + [0] * len(before) + [1] * len(after) + [2] * len(both))
    for end in 0, 1:
        near = 2 + np.flatnonzero(groups[2:] != 1 - end)
        panel.lines(places[[end] * len(near)], places[near], "#D5DBE1", width=1)
    panel.arrows(places[:1], places[1:2], INK, widths=[2], standoffs=(9, 10))
    texts = [f"{shortened(key, 18)} ({era})" for key, era in zip(keys, eras, strict=True)] + before + after + both
    sizes = np.array([15, 15] + [9] * (len(texts) - 2))
    panel.words(places, texts, groups, legend, sizes=sizes, bold=2, colours=[BLUE, ORANGE, MUTED])
    return figure


def _pairs(alignment: Alignment, words: Iterable[Any] | None) -> list[tuple[Any, Any]]:
    if words is None:
        frequent = most_frequent(alignment.original_source, _MOST_PAIRS, _MOST_PAIRS, "a figure of an alignment")
        words = telling_first(frequent)[:16]
    entries = several(words, "words")
    check_count(len(entries), _MOST_PAIRS, "a figure of an alignment")
    entries = [(entry,) if isinstance(entry, KEY_TYPES) else tuple(entry) for entry in entries]
    if wrong := [entry for entry in entries if len(entry) not in (1, 2)]:
        raise SettingError(f"words must hold source words or (source, target) pairs, not {wrong[0]!r}")
    sources = resolve(alignment.original_source, [entry[0] for entry in entries])
    found = zip(entries, alignment.translate_many(sources, 1), strict=True)
    targets = [entry[1] if len(entry) == 2 else best[0][0] for entry, best in found]
    return list(zip(sources, resolve(alignment.original_target, targets), strict=True))
