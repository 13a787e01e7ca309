"""Train, align and explore word vectors."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from isogloss.errors import IsoglossError as IsoglossError

if TYPE_CHECKING:
    from isogloss.text.tokenizer import tokenize as tokenize

__version__ = "0.1.0"

# Each name is imported on first use, so that a query never waits for Numba or PyTorch.
_HOMES = {
    "Alignment": "alignment",
    "CallbackAny2Vec": "training.callbacks",
    "ENGLISH_CONNECTOR_WORDS": "text.phrases",
    "FastText": "training.models",
    "FrozenPhrases": "text.phrases",
    "KeyedVectors": "vectors.keyed",
    "LineSentence": "training.sources",
    "Phraser": "text.phrases",
    "Phrases": "text.phrases",
    "SymmetryMetric": "association",
    "TextClassifier": "alignment",
    "Word2Vec": "training.models",
    "align": "alignment",
    "associations": "association",
    "compare": "alignment",
    "from_transformer": "vectors.transformer",
    "gaf": "association",
    "load": "vectors.loading",
    "load_facebook_vectors": "vectors.loading",
    "reduce": "vectors.reducing",
    "save_facebook_model": "vectors.saving",
    "tokenize": "text.tokenizer",
    "word_graph": "association",
}
__all__ = ["IsoglossError", "plot", *_HOMES]


def __getattr__(name: str) -> Any:
    if name == "plot":
        return import_module("isogloss.plot")
    if name not in _HOMES:
        raise AttributeError(f"module 'isogloss' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"isogloss.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
