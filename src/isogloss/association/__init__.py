"""Free associations and topics of a text, Gramian Angular Fields, and the symmetry metric."""

import lazy_loader

# The names are in __init__.pyi. Each is imported on first use, so that a list of pairs does not wait for NetworkX.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
