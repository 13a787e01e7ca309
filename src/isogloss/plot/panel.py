"""`Panel`: a pair of axes with labelled dots, lines and arrows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

from isogloss.plot.labels import GAP, place_labels
from isogloss.plot.palette import INK, MUTED, look
from isogloss.plot.style import FONT_SIZE, plain, shortened, text_width

_CROWD = 150  # dots
_WEBGL = 5000


class Panel:
    """Axes that just hold `places`, at one scale in both directions unless `stretch` is set.

    `span` is the share of the figure's width that they take, and `number` tells a figure's second panel from its first.
    """

    def __init__(
        self,
        figure: go.Figure,
        places: np.ndarray,
        *,
        stretch: bool = False,
        span: tuple[float, float] = (0, 1),
        number: str = "",
    ) -> None:
        layout, margin = figure.layout, figure.layout.margin
        width, height = layout.width - margin.l - margin.r, layout.height - margin.t - margin.b
        self.figure, self._area = figure, (width * (span[1] - span[0]), height)
        self._x, self._y = f"x{number}", f"y{number}"
        self._avoided = [np.empty((0, 2))]
        low, high = places.min(axis=0).astype(float), places.max(axis=0).astype(float)
        spread = np.maximum(high - low, (high - low).max() * 1e-3 or 1)
        self._scale = (self._area - np.array([130, 70] if len(places) <= _CROWD else [50, 30])) / spread
        if not stretch:
            self._scale[:] = self._scale.min()
        reach = self._area / self._scale / 2
        self._corner, far = (low + high) / 2 - reach, (low + high) / 2 + reach
        across = {"range": [self._corner[0], far[0]], "domain": span, "anchor": self._y, "visible": False}
        up = {"range": [self._corner[1], far[1]], "anchor": self._x, "visible": False}
        figure.update_layout({f"xaxis{number}": across, f"yaxis{number}": up})

    def pixels(self, places: np.ndarray) -> np.ndarray:
        return (places - self._corner) * self._scale

    def distances(self, pixels: np.ndarray) -> np.ndarray:
        return pixels / self._scale

    def words(
        self,
        places: np.ndarray,
        texts: Sequence[object],
        groups: np.ndarray | None = None,
        names: Sequence[str] = (),
        *,
        hovers: Sequence[str] | None = None,
        sizes: np.ndarray | None = None,
        bold: int = 0,
        colours: Sequence[str] | None = None,
    ) -> int:
        """Draw dots, and label the first `bold` ones in bold. Call it after the lines. Returns the number of labels."""
        count, crowded = len(places), len(places) > _CROWD
        groups = np.zeros(count, int) if groups is None else groups
        hovers = [plain(hover) for hover in hovers or texts]
        labels = [shortened(text) for text in texts[:2000]]
        font = FONT_SIZE - 1 if crowded else FONT_SIZE + (count <= 40)
        dot = 9 if not crowded else 7 if count <= 1000 else 5 if count <= _WEBGL else 3.5
        widths = np.array([text_width(label, font * (1.1 if at < bold else 1)) for at, label in enumerate(labels)])
        pixels = self.pixels(places)
        boxes = np.column_stack([widths, np.full(len(widths), font * 1.2)])
        if sizes is not None:  # a large dot pushes its label out
            boxes += (sizes[: len(boxes), None] - dot) * [1.2, 0.6]
        placed = place_labels(pixels, boxes, self._area, np.vstack([pixels, *self._avoided]), crowded=crowded)

        for group in np.unique(groups).tolist():
            members = np.flatnonzero(groups == group)
            colour, shape = look(group)
            marker = {
                "color": colours[group] if colours else colour,
                "symbol": shape,
                "size": (dot if sizes is None else sizes[members]) * (1.3 if "triangle" in shape else 1),
                "opacity": 0.6 if crowded else 1,
                "line": {"color": "white", "width": 0 if crowded else 0.6},
            }
            self._add(
                places[members],
                go.Scattergl if count > _WEBGL else go.Scatter,
                mode="markers",
                marker=marker,
                hovertext=[hovers[member] for member in members],
                hoverinfo="text",
                name=plain(shortened(names[group], 40)) if names else "",
                legendgroup=str(group),
                showlegend=bool(names) and self._x == "x",
            )
        written = [f"<b>{plain(label)}</b>" if at < bold else plain(label) for at, label in enumerate(labels)]
        halo = ", ".join(f"{x}px {y}px 1px white" for x in (-1, 1) for y in (-1, 1))
        style = {"size": font, "color": INK, "shadow": halo}
        # WebGL draws over all text but annotations.
        beside = [label for label in placed if label.side and count <= _WEBGL]
        for group in np.unique(groups).tolist():
            own = [label for label in beside if groups[label.point] == group]
            points = [label.point for label in own]
            self._add(
                places[points],
                mode="markers+text",
                marker={"size": 1.6 * (GAP - 1) if sizes is None else sizes[points], "opacity": 0},
                text=[written[point] for point in points],
                textposition=[label.side for label in own],
                textfont=style,
                legendgroup=str(group),
            )
        notes = []
        for point, side, (across, up) in placed:
            note = self._at(places[point]) | {"text": written[point], "font": style, "borderpad": 0}
            if side is None:
                notes.append(note | {"ax": across, "ay": -up, "arrowwidth": 0.6, "arrowcolor": MUTED, "standoff": 4})
            elif count > _WEBGL:
                notes.append(note | {"xshift": across, "yshift": up, "showarrow": False})
        self.figure.layout.annotations += tuple(notes)
        if names:
            legend = {"font": {"size": 12}, "itemsizing": "constant", "tracegroupgap": 3, "x": 1.01, "y": 1}
            self.figure.update_layout(showlegend=True, legend=legend)
        return len(placed)

    def lines(self, starts: np.ndarray, ends: np.ndarray, colour: str, *, avoid: bool = False, **line: Any) -> None:
        if avoid:
            self._avoid(starts, ends)
        path = np.stack([starts, ends, np.full(starts.shape, np.nan)], axis=1).reshape(-1, 2)
        self._add(path, mode="lines", line={"color": colour, "width": 1.3} | line)

    def arrows(
        self,
        starts: np.ndarray,
        ends: np.ndarray,
        colour: str,
        *,
        widths: Sequence[float],
        standoffs: tuple[ArrayLike, ArrayLike] = (6, 6),
        hovers: Sequence[str] | None = None,
    ) -> None:
        """Arrows that keep `standoffs` pixels from their starts and ends. Labels keep off them where they can."""
        notes = []
        gaps = (np.broadcast_to(gap, len(starts)).tolist() for gap in standoffs)
        for start, end, width, behind, ahead in zip(starts, ends, widths, *gaps, strict=True):
            tail = {"ax": start[0], "ay": start[1], "axref": self._x, "ayref": self._y, "startstandoff": behind}
            head = {"arrowhead": 2, "arrowcolor": colour, "arrowwidth": width, "arrowsize": max(0.9, 1.5 / width)}
            notes.append(self._at(end) | tail | head | {"text": "", "standoff": ahead})
        self._avoid(starts, ends)
        self.figure.layout.annotations += tuple(notes)
        if hovers:
            self._add((starts + ends) / 2, mode="markers", marker={"opacity": 0}, hovertext=hovers, hoverinfo="text")

    def remark(self, place: np.ndarray, text: str, colour: str) -> None:
        """Write on a white ground, centred on a place."""
        note = {"text": plain(text), "font": {"color": colour, "size": 14}, "bgcolor": "white", "showarrow": False}
        note["borderpad"] = 4
        self.figure.add_annotation(self._at(place) | note)
        reach = np.array([text_width(text, 14) / 2, 0])
        self._avoided.append(self.pixels(place) + np.linspace(-reach, reach, 20))

    def _avoid(self, starts: np.ndarray, ends: np.ndarray) -> None:
        for start, end in zip(self.pixels(starts), self.pixels(ends), strict=True):
            self._avoided.append(np.linspace(start, end, int(np.linalg.norm(end - start) / 6) + 2))

    def _at(self, place: np.ndarray) -> dict[str, Any]:
        return {"x": float(place[0]), "y": float(place[1]), "xref": self._x, "yref": self._y}

    def _add(self, places: np.ndarray, kind: Any = go.Scatter, **trace: Any) -> None:
        axes = {"x": places[:, 0], "y": places[:, 1], "xaxis": self._x, "yaxis": self._y}
        self.figure.add_trace(kind(**{"hoverinfo": "skip", "showlegend": False} | axes | trace))
