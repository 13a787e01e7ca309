"""The loss curve."""

import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go

from isogloss.association.metric import SymmetryMetric
from isogloss.errors import DataError, FormatError, SettingError
from isogloss.formats import native
from isogloss.formats.streams import PathLike, read_text
from isogloss.plot.palette import look
from isogloss.plot.sources import native_kind
from isogloss.plot.style import legend_room, new_figure, plain, shortened

_MARKED = 60  # values; a longer curve is drawn as a bare line


def loss(model: Any, *, title: str | None = None) -> go.Figure:
    """The losses of a trained model or symmetry metric, or of several in a dict, to compare them by name.

    A list of losses will do too, and so will the file of a model, a checkpoint, a metric or `isogloss train --json`.
    """
    runs = model if isinstance(model, Mapping) else {"loss": model}
    if not runs:
        raise SettingError("there is no run to draw")
    names = [str(name) for name in runs] if isinstance(model, Mapping) else []
    curves, steps = zip(*map(_curve, runs.values()), strict=True)
    step = " or ".join(sorted(set(steps))).capitalize()
    subtitle = f"The mean loss of each {step.lower()}"
    figure = new_figure(title or "Training loss", subtitle, 640, 340, left=80, bottom=64, right=legend_room(names))
    longest = max(map(len, curves))
    for number, (name, values) in enumerate(zip(runs, curves, strict=True)):
        colour, shape = look(number)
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


def _curve(run: Any) -> tuple[np.ndarray, str]:
    """The losses, and what there is one for."""
    if isinstance(run, str | os.PathLike):
        values, step = _read(run)
    else:
        values, step = getattr(run, "losses", run), "step" if isinstance(run, SymmetryMetric) else "epoch"
    if not isinstance(values, list | tuple | np.ndarray):
        raise SettingError(f"{type(run).__name__} has no losses: give the trained model itself, or a list of numbers")
    if not len(values):
        raise DataError("there are no losses yet: train the model first")
    return np.asarray(values, float), step


def _read(path: PathLike) -> tuple[np.ndarray, str]:
    advice = "give a saved model, a checkpoint, a symmetry metric, or what `isogloss train --json` printed"
    if native_kind(path):
        with native.opened(path) as (kind, bundle):
            if kind == "symmetry":
                return bundle.tensors["losses"], "step"
            if kind == "model":
                return np.array(bundle.settings["history"]["losses"], float), "epoch"
        raise FormatError(f"{path} holds {kind}, without losses: {advice}")
    try:
        return np.array(json.loads(read_text(path))["loss_by_epoch"], float).ravel(), "epoch"
    except (ValueError, LookupError, TypeError) as error:
        raise FormatError(f"{path} holds no losses: {advice}") from error
