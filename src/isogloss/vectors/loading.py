"""Opening vectors from any file."""

from dataclasses import replace

import numpy as np

from isogloss.formats import native
from isogloss.formats.streams import PathLike, reading
from isogloss.text.splitter import Splitter, Tokenizer
from isogloss.vectors.keyed import KeyedVectors


def load(source: PathLike, *, limit: int | None = None, tokenizer: Tokenizer | None = None) -> KeyedVectors:
    """The vectors in a file. `limit` keeps the first words; `tokenizer` says how texts are to be split."""
    with reading(source) as file, file.open("rb") as stream:
        zipped = stream.read(2) == b"PK"
    if zipped:
        with np.load(file) as arrays:
            vectors = KeyedVectors.from_arrays(
                arrays["words"][:limit].tolist(), arrays["vectors"][:limit].astype(np.float32)
            )
    else:
        with native.opened(source, "vectors", "model") as (kind, bundle):
            vectors = KeyedVectors.from_bundle(bundle if kind == "vectors" else bundle.part("vectors"))
        if limit is not None:
            counts = None if vectors.counts is None else vectors.counts[:limit]
            vectors = KeyedVectors.from_arrays(
                vectors.index_to_key[:limit],
                vectors.vectors[:limit],
                counts=counts,
                subwords=vectors.subwords,
                splitter=vectors.splitter,
            )
    if tokenizer is not None:
        given = Splitter.of(tokenizer)
        vectors.splitter = replace(vectors.splitter, kind=given.kind, custom=given.custom)
    return vectors
