"""The loss curve."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go

from isogloss.association.metric import SymmetryMetric
from isogloss.errors import DataError, SettingError
from isogloss.plot.palette import look
from isogloss.plot.style import legend_room, new_figure, plain, shortened

_MARKED = 60  # values; a longer curve is drawn as a bare line


def loss(model: Any, *, title: str | None = None) -> go.Figure:
    """The losses of a trained model or symmetry metric, a list of losses, or a dict of those to compare by name."""
    runs = model if isinstance(model, Mapping) else {"loss": model}
    if not runs:
        raise SettingError("there is no run to draw")
    names = [str(name) for name in runs] if isinstance(model, Mapping) else []
    step = "Step" if all(isinstance(run, SymmetryMetric) for run in runs.values()) else "Epoch"
    subtitle = f"The mean loss of each {step.lower()}"
    figure = new_figure(title or "Training loss", subtitle, 640, 340, left=80, bottom=64, right=legend_room(names))
    longest = 0
    for number, (name, run) in enumerate(runs.items()):
        values, (colour, shape) = _values(run), look(number)
        longest = max(longest, len(values))
        figure.add_scatter(
            x=np.arange(1, len(values) + 1),
            y=values,
            mode="lines+markers" if len(values) <= _MARKED else "lines",
            line={"color": colour, "width": 2 if len(values) <= 4 * _MARKED else 1},
            marker={"symbol": shape, "size": 7},
            name=plain(shortened(name, 40)),
            hovertemplate=step + " %{x}: %{y:.4g}<extra></extra>",
        )
    figure.update_xaxes(title=step, ticks="outside", showline=True, dtick=1 if longest <= 12 else None)
    return figure.update_yaxes(title="Loss", showgrid=True).update_layout(showlegend=bool(names))


def _values(run: Any) -> np.ndarray:
    values = getattr(run, "losses", run)
    if not isinstance(values, list | tuple | np.ndarray):
        raise SettingError(f"{type(run).__name__} has no losses: give the trained model itself, or a list of numbers")
    if not len(values):
        raise DataError("there are no losses yet: train the model first")
    return np.asarray(values, float)
