"""Writing vectors in any format."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from isogloss.errors import DataError, SettingError
from isogloss.formats.atomic import writing
from isogloss.formats.catalog import WRITERS
from isogloss.formats.content import MAX_DIMENSION, first_non_finite, shown
from isogloss.formats.streams import PathLike
from isogloss.vectors.foreign import to_content
from isogloss.vectors.keyed import KeyedVectors

_COMPRESSED = {".gz", ".bz2", ".xz", ".zst"}
_BY_ENDING = {".safetensors": "native", ".vec": "word2vec", ".txt": "word2vec", ".glove": "glove", ".npz": "npz"}


def save(
    vectors: KeyedVectors, path: PathLike, format: str | None = None, *, order: Sequence[int] | np.ndarray | None = None
) -> None:
    """Write `vectors` in `format`, or in the one that the name implies; compressed if it ends in .gz or the like.

    Only "native" and "fasttext" keep subwords. `order` gives the rows to write. A failure leaves an old file whole.
    """
    format = choose_format(path, format, has_subwords=vectors.infers_unseen_words)
    vectors.check_lengths()
    if order is not None and not np.array_equal(order, np.arange(len(vectors))):
        vectors = vectors.selected(np.asarray(order, np.int64))
    if format == "native":
        vectors.save(path)
        return
    if (row := first_non_finite(vectors.vectors)) is not None:
        raise DataError(f"cannot save the vector of {shown(vectors.index_to_key[row])}: it holds NaN or an infinity")
    if not 1 <= vectors.vector_size <= MAX_DIMENSION:
        raise DataError(f"{format} files have 1 to {MAX_DIMENSION:,} dimensions, not {vectors.vector_size:,}")
    content = to_content(vectors, with_ngrams=format == "fasttext")
    with writing(path) as stream:
        WRITERS[format](stream, content)


def save_facebook_model(model: Any, path: PathLike) -> None:
    """gensim's name for writing fastText's `.bin`, from a model or its vectors. Output weights are not kept."""
    save(getattr(model, "wv", model), path, "fasttext")


def choose_format(path: PathLike, format: str | None, *, has_subwords: bool = False) -> str:
    """`format`, checked, or the one for the name's ending. A `.bin` is fastText's if there are subwords to keep."""
    name = Path(Path(path).name.lower())
    compressed = name.suffix in _COMPRESSED
    ending = (name.with_suffix("") if compressed else name).suffix
    names = ", ".join(["native", *WRITERS])
    if format is None:
        format = (_BY_ENDING | {".bin": "fasttext" if has_subwords else "word2vec-binary"}).get(ending)
        if format is None:
            endings = ", ".join([*_BY_ENDING, ".bin"])
            raise SettingError(
                f"cannot tell a format from the name {path}: end it in {endings}, or give one of {names}"
            )
    if format != "native" and format not in WRITERS:
        raise SettingError(f"format must be one of {names}, not {format!r}")
    if compressed and format in {"native", "npz"}:
        raise SettingError(f"{format} files are not written compressed: take {name.suffix} off the name {path}")
    return format
