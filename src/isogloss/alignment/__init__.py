"""Joining vectors that were trained apart: translation, classification across languages, comparing corpora."""

from typing import TYPE_CHECKING, Any

from isogloss.alignment.aligning import align
from isogloss.alignment.comparison import compare
from isogloss.alignment.joint import Alignment

if TYPE_CHECKING:
    from isogloss.alignment.classifier import TextClassifier

__all__ = ["Alignment", "TextClassifier", "align", "compare"]


def __getattr__(name: str) -> Any:
    if name != "TextClassifier":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from isogloss.alignment.classifier import TextClassifier  # brings scikit-learn with it

    return TextClassifier
