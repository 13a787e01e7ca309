"""Opening vectors from any file, or by a published name."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from isogloss.errors import SettingError
from isogloss.formats import native
from isogloss.formats.streams import PathLike
from isogloss.vectors.keyed import KeyedVectors

if TYPE_CHECKING:
    from isogloss.text.splitter import Tokenizer

_PUBLISHED = re.compile(r"fasttext-[a-z-]+|glove-wiki-gigaword-\d+")


def load(source: PathLike, *, limit: int | None = None, tokenizer: "Tokenizer | None" = None) -> KeyedVectors:
    """The vectors in a file of any format, compressed or zipped, or published under a name such as "fasttext-fr".

    `limit` keeps the first rows. `tokenizer` is how texts will be split into these words.
    """
    if not isinstance(source, str | os.PathLike):
        raise SettingError(f"source must be a path or a published name, not {type(source).__name__}")
    check_limit(limit)
    # The other branches import what they need themselves, so that a native file opens without waiting for it.
    if native.is_native(source):
        vectors = open_native(source, limit)
    elif _PUBLISHED.fullmatch(name := os.fspath(source)) and not Path(name).is_file():
        from isogloss.vectors.hub import fetch

        vectors = open_native(fetch(name), limit)
    else:
        from isogloss.vectors.foreign import read

        vectors = read(source, limit)
    if tokenizer is not None:
        vectors.splitter = vectors.splitter.using(tokenizer)
    return vectors


def load_facebook_vectors(path: PathLike, encoding: str = "utf-8") -> KeyedVectors:
    """gensim's name for `load`. `encoding` is that of the words in the file."""
    return recoded(load(path), encoding)


def recoded(vectors: KeyedVectors, encoding: str = "utf-8", errors: str = "surrogateescape") -> KeyedVectors:
    """The same vectors, with the bytes of their keys read in another encoding."""
    if re.fullmatch(r"(?i)utf[-_]?16.*", encoding):  # the reader has made UTF-8 of it
        encoding = "utf-8"
    if (encoding, errors) != ("utf-8", "surrogateescape"):
        from isogloss.formats.keys import encode_keys

        try:
            vectors.index_to_key = [key.decode(encoding, errors) for key in encode_keys(vectors.index_to_key)]
        except (LookupError, UnicodeError) as error:
            raise SettingError(f"cannot read the keys as {encoding!r}: {error}") from error
    return vectors


def check_limit(limit: int | None) -> None:
    if limit is not None and (not isinstance(limit, int | np.integer) or limit < 1):
        raise SettingError(f"limit must be a whole number of words, 1 or more, not {limit!r}")


def open_native(path: PathLike, limit: int | None) -> KeyedVectors:
    with native.opened(path, "vectors", "model") as (kind, bundle):
        vectors = KeyedVectors.from_bundle(bundle if kind == "vectors" else bundle.part("vectors"))
        return vectors if limit is None or limit >= len(vectors) else vectors.selected(limit)
