"""File formats, over plain arrays."""
