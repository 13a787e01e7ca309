"""Pictures of word vectors. The figures are Plotly's, so they show in notebooks and can be restyled."""

import lazy_loader

# The names are in __init__.pyi. Each is imported on first use: the explorer needs no Plotly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
