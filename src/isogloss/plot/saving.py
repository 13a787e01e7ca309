"""Writing a figure to a file."""

from pathlib import Path
from typing import TYPE_CHECKING

from isogloss.errors import MissingExtraError, SettingError, needs_extra
from isogloss.formats.atomic import replacing
from isogloss.formats.streams import PathLike

if TYPE_CHECKING:
    import plotly.graph_objects as go

_FORMATS = ("html", "png", "svg", "pdf")


def save(figure: "go.Figure", path: PathLike, *, scale: float = 2) -> None:
    """Write a page that works offline, or a PNG (at `scale` pixels to a point), SVG or PDF, by the name's ending."""
    ending = choose_format(path)
    with replacing(path) as draft:
        draft.write_bytes(_page(figure) if ending == "html" else _image(figure, ending, scale))


def choose_format(path: PathLike) -> str:
    """The format that a name asks for. Raises at once if it cannot be written."""
    ending = Path(path).suffix.lower().lstrip(".")
    if ending not in _FORMATS:
        raise SettingError(f"cannot tell a picture format from the name {path}: end it in .html, .png, .svg or .pdf")
    if ending != "html":
        with needs_extra("images", f"writing .{ending}"):
            import kaleido  # noqa: F401
    return ending


def _page(figure: "go.Figure") -> bytes:
    config = {"displaylogo": False, "toImageButtonOptions": {"scale": 2}}
    return figure.to_html(include_plotlyjs=True, div_id="figure", config=config).encode()


def _image(figure: "go.Figure", ending: str, scale: float) -> bytes:
    import kaleido
    from kaleido.errors import ChromeNotFoundError

    options = {"format": ending, "scale": scale if ending == "png" else 1}
    try:
        # Plotly's own `to_image` would fetch MathJax from the network.
        return kaleido.calc_fig_sync(figure, opts=options, kopts={"mathjax": False})
    except ChromeNotFoundError as error:
        raise MissingExtraError(
            f"writing .{ending} needs Chrome or Chromium: install one, name it in BROWSER_PATH, or write .html"
        ) from error
