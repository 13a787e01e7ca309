"""The options of gensim's `load_word2vec_format` and `save_word2vec_format`, around the plain loader and writers."""

import warnings

import numpy as np
from numpy.typing import DTypeLike

from isogloss.errors import FormatError, SettingError
from isogloss.formats.atomic import writing
from isogloss.formats.content import shown
from isogloss.formats.keys import Key, encode_key, encode_keys
from isogloss.formats.source import open_source
from isogloss.formats.streams import PathLike
from isogloss.formats.word2vec_text import line_blocks
from isogloss.vectors.keyed import KeyedVectors
from isogloss.vectors.loading import load, recoded
from isogloss.vectors.saving import save


def load_with_options(
    path: PathLike, fvocab: PathLike | None, encoding: str, errors: str, limit: int | None, datatype: DTypeLike
) -> KeyedVectors:
    if np.dtype(datatype) not in (np.float32, np.float16):
        raise SettingError(f"datatype must be float32 or float16, not {np.dtype(datatype)}")
    vectors = load(path, limit=limit or None)
    if fvocab is not None:
        vectors.counts = _read_counts(fvocab, vectors.index_to_key)
    recoded(vectors, encoding, "surrogateescape" if errors == "strict" else errors)
    if vectors.dtype != datatype:
        vectors.vectors = vectors.storable(vectors.index_to_key, vectors.vectors, datatype)
    return vectors


def _read_counts(path: PathLike, keys: list[Key]) -> list[int]:
    counts = {}
    with open_source(path) as source:
        lines = (line for block in line_blocks(source) for line in block.split(b"\n")[1:-1])
        for number, line in enumerate(lines, 1):
            fields = line.strip().rsplit(maxsplit=1)
            if len(fields) == 2 and fields[1].isdigit() and len(fields[1]) < 19:
                counts[fields[0]] = int(fields[1])
            elif fields:
                raise FormatError(f"{path}, line {number}: expected a word and its count, found {line[:60]!r}")
    found = [counts.get(key, -1) for key in encode_keys(keys)]
    if missing := found.count(-1):
        example = shown(keys[found.index(-1)])
        problem = f"{path} has no count for {missing:,} of the {len(keys):,} words, such as {example}"
        if missing == len(keys):
            raise FormatError(f"{problem}: does it belong to these vectors?")
        warnings.warn(f"{problem}; they get 0", stacklevel=4)
    return [max(count, 0) for count in found]


def save_with_options(
    vectors: KeyedVectors,
    path: PathLike,
    fvocab: PathLike | None,
    binary: bool,
    write_header: bool,
    prefix: str,
    sort_attr: str,
) -> None:
    if binary and not write_header:
        raise SettingError("a binary file cannot be read back without its header: leave write_header on")
    values = vectors.expandos.get(sort_attr)
    if fvocab is not None and values is None:
        raise SettingError(f"fvocab needs the attribute {sort_attr!r}, which these vectors do not have")
    order = None if values is None else np.argsort(-values.astype(float), kind="stable")
    if prefix:
        vectors = KeyedVectors.from_arrays([f"{prefix}{key}" for key in vectors], vectors.vectors)
    save(vectors, path, "word2vec-binary" if binary else "word2vec" if write_header else "glove", order=order)
    if fvocab is not None and values is not None and order is not None:
        with writing(fvocab) as stream:
            stream.writelines(encode_key(f"{vectors.index_to_key[row]} {values[row]}\n") for row in order)
