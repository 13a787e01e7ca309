"""Joining vectors that were trained apart: translation, classification across languages, comparing corpora."""

import lazy_loader

# The names are in __init__.pyi. Each is imported on first use: only the classifier needs scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
