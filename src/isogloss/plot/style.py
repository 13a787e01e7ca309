"""What all figures share: the frame, the type, and users' words kept as plain text."""

import unicodedata
from typing import Any

import plotly.graph_objects as go

from isogloss.plot.palette import COLOURS, FAINT, INK, MUTED
from isogloss.plot.words import shown

FONT_SIZE = 13
TOP = 84  # pixels for the title and the line under it
DIVERGING = [[0, "#08457E"], [0.25, "#5BA3D0"], [0.5, "#F7F7F5"], [0.75, "#F0A35E"], [1, "#9C3000"]]

_AXIS = {
    "showgrid": False,
    "zeroline": False,
    "gridcolor": "#EEF1F4",
    "linecolor": FAINT,
    "tickcolor": FAINT,
    "tickfont": {"color": MUTED},
    "ticklabelstandoff": 4,
    "title": {"standoff": 10, "font": {"size": 14}},
}
_TEMPLATE = {
    "layout": {
        # Label widths are reckoned for Arial, and the other two have the same widths.
        "font": {"family": "Arial, Helvetica, 'Liberation Sans', sans-serif", "size": FONT_SIZE, "color": INK},
        "colorway": COLOURS,
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "bordercolor": FAINT, "font": {"color": INK}, "align": "left"},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}
# Plotly obeys some HTML in any text, and TeX between dollar signs.
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "$": "&#36;"})
_WIDTHS = (
    dict.fromkeys("ijl'|", 0.23) | dict.fromkeys("ftrI .,:;!/\\()[]-", 0.32) | dict.fromkeys("mwMW@%—", 0.9)
)  # in ems


def plain(text: object) -> str:
    """Text that Plotly shows letter for letter."""
    return shown(text).translate(_ENTITIES)


def shortened(text: object, most: int = 32) -> str:
    text = shown(text)
    return text if len(text) <= most else text[: most - 1] + "…"


def text_width(text: str, size: float = FONT_SIZE) -> float:
    """About how many pixels wide a text is drawn, erring on the wide side."""
    return size * sum(_WIDTHS.get(letter) or _usual_width(letter) for letter in text)


def _usual_width(letter: str) -> float:
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.1
    return 0.74 if letter.isupper() else 0.57 if letter < "\u0250" else 0.66


def new_figure(
    title: str,
    subtitle: str,
    width: float,
    height: float,
    *,
    left: float = 28,
    right: float = 28,
    top: float = TOP,
    bottom: float = 28,
) -> go.Figure:
    """A figure whose drawing area is exactly `width` by `height` pixels, so that labels can be placed beforehand."""
    whole = max(left + width + right, text_width(title, 19) + 56, text_width(subtitle) + 56)
    heading = {
        "text": plain(title),
        "font": {"size": 19},
        "x": 28 / whole,
        "xanchor": "left",
        "y": 1 - 22 / (top + height + bottom),
        "yanchor": "top",
    }
    margin = {"l": round(left), "r": round(whole - left - width), "t": round(top), "b": round(bottom)}
    size = {"width": round(whole), "height": round(top + height + bottom), "margin": margin | {"autoexpand": False}}
    figure = go.Figure(layout={"template": _TEMPLATE, "title": heading, "showlegend": False} | size)
    # Plotly's own subtitle hangs far below its title.
    caption(figure, subtitle, 0, 1, name="subtitle", xshift=26 - left, yshift=top - 64, font_color=MUTED)
    return figure


def legend_room(names: list[str]) -> float:
    """The right margin that a legend of these names needs."""
    return 84 + max(text_width(shortened(name, 40), 12) for name in names) if names else 28


def caption(figure: go.Figure, text: str, x: float, y: float, **options: Any) -> None:
    """Add words at a place given in shares of the drawing area, from its lower left corner."""
    placing = {"x": x, "y": y, "xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
    figure.add_annotation(text=plain(text), showarrow=False, **placing | options)


def colour_bar(name: str, height: float) -> dict[str, Any]:
    """The key to a heat map, at its upper right."""
    size = {"lenmode": "pixels", "len": min(height, 280), "thickness": 12, "outlinewidth": 0}
    return size | {
        "title": {"text": name, "side": "right", "font": {"size": FONT_SIZE}},
        "y": 1,
        "yanchor": "top",
        "ypad": 0,
        "x": 1,
        "xpad": 18,
    }
