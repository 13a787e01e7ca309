"""Pictures of word vectors. The figures are Plotly's, so they show in notebooks and can be restyled."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from isogloss.plot.directions import arithmetic as arithmetic
    from isogloss.plot.directions import axes as axes
    from isogloss.plot.explorer import explore as explore
    from isogloss.plot.graphs import topic as topic
    from isogloss.plot.heat import heatmap as heatmap
    from isogloss.plot.heat import similarity as similarity
    from isogloss.plot.losses import loss as loss
    from isogloss.plot.maps import map as map
    from isogloss.plot.pairs import pair as pair
    from isogloss.plot.pairs import scores as scores
    from isogloss.plot.projecting import projector as projector
    from isogloss.plot.saving import save as save
    from isogloss.plot.spaces import alignment as alignment
    from isogloss.plot.spaces import shift as shift

# Imported on first use: the explorer needs no Plotly, and only a graph needs NetworkX.
_HOMES = {
    "alignment": "spaces",
    "arithmetic": "directions",
    "axes": "directions",
    "explore": "explorer",
    "heatmap": "heat",
    "loss": "losses",
    "map": "maps",
    "pair": "pairs",
    "projector": "projecting",
    "save": "saving",
    "scores": "pairs",
    "shift": "spaces",
    "similarity": "heat",
    "topic": "graphs",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
