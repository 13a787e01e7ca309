"""What a file holds, for `isogloss info`."""

from typing import Any

import numpy as np

from isogloss.formats import native
from isogloss.formats.native import Bundle
from isogloss.formats.streams import PathLike, reading
from isogloss.vectors.keyed import KeyedVectors
from isogloss.vectors.loading import load


def describe(source: PathLike) -> dict[str, Any]:
    """Plain, nested fields about vectors in any format, or about a native file of any kind."""
    with reading(source) as file:
        if not file.is_file():  # a published name, a pipe or a member of a zip
            return {"kind": "vectors", **_about(load(source))}
        size = file.stat().st_size
    if native.is_native(source):
        with native.opened(source) as (kind, bundle):
            return {"kind": kind, "format": "native", "bytes": size, **_fields(bundle)}

    from isogloss.formats.catalog import format_of
    from isogloss.formats.source import open_source

    with open_source(source) as opened:
        name = "native" if native.matches(opened.head) else format_of(opened)
    return {"kind": "vectors", "format": name, "bytes": size, **_about(load(source))}


def _fields(bundle: Bundle) -> dict[str, Any]:
    """A bundle's settings, with a summary in place of each set of vectors inside it."""
    if {"matrix", "norms", "keys.bytes"} <= bundle.tensors.keys():
        return _about(KeyedVectors.from_bundle(bundle))
    fields = {
        name: _fields(bundle.part(name)) if isinstance(value, dict) else value
        for name, value in bundle.settings.items()
    }
    return {name: value for name, value in fields.items() if value != {}}


def _about(vectors: KeyedVectors) -> dict[str, Any]:
    subwords = vectors.subwords if vectors.infers_unseen_words else None
    return {
        "words": len(vectors),
        "dimensions": vectors.vector_size,
        "precision": str(vectors.dtype),
        "zero_vectors": int(np.count_nonzero(vectors.norms == 0)),
        "tokens_counted": None if vectors.counts is None else int(vectors.counts.sum()),
        "subwords": subwords and subwords.to_bundle().settings,
        **_fields(vectors.splitter.to_bundle()),
        "first_words": vectors.keys_at(range(min(10, len(vectors)))),
    }
