"""Free associations and topics of a text, Gramian Angular Fields, and the symmetry metric."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from isogloss.association.fields import gaf as gaf
    from isogloss.association.graph import WordGraph as WordGraph
    from isogloss.association.graph import word_graph as word_graph
    from isogloss.association.metric import SymmetryMetric as SymmetryMetric
    from isogloss.association.pairs import Association as Association
    from isogloss.association.pairs import Associations as Associations
    from isogloss.association.pairs import associations as associations
    from isogloss.association.topics import Topic as Topic

# Imported on first use, so that a list of pairs does not wait for NetworkX.
_HOMES = {
    "Association": "pairs",
    "Associations": "pairs",
    "SymmetryMetric": "metric",
    "Topic": "topics",
    "WordGraph": "graph",
    "associations": "pairs",
    "gaf": "fields",
    "word_graph": "graph",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
