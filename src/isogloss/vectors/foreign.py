"""Between `KeyedVectors` and the content of other programs' files."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np

from isogloss.errors import DataError, FormatError
from isogloss.formats import catalog, native
from isogloss.formats.blocks import in_parallel, row_blocks, stacked
from isogloss.formats.content import Content, Ngrams, check_finite, first_non_finite, shown
from isogloss.formats.fasttext import MAP_BYTES
from isogloss.formats.source import open_source
from isogloss.formats.streams import PathLike
from isogloss.progress import progress
from isogloss.vectors.keyed import KeyedVectors
from isogloss.vectors.loading import open_native
from isogloss.vectors.subwords import Subwords, sum_rows

_WORDS_AT_A_TIME = 8192


def read(path: PathLike, limit: int | None) -> KeyedVectors:
    with open_source(path) as source:
        if native.matches(source.head):
            with source.on_disk() as file:
                return open_native(file, limit)
        content = catalog.read(source, limit)
    vectors = _from_content(content, source.name, whole=limit is None)
    index = vectors.key_to_index
    if repeats := len(vectors) - len(index):
        example = next(key for row, key in enumerate(content.keys) if index[key] != row)
        rows = "row that repeats" if repeats == 1 else "rows that repeat"
        message = f"{source.name}: left out {repeats:,} duplicate {rows} an earlier key, such as {shown(example)}"
        warnings.warn(message, stacklevel=3)
        return vectors.selected(np.fromiter(index.values(), np.int64))
    return vectors


def _from_content(content: Content, name: str, whole: bool) -> KeyedVectors:
    keys, matrix, counts, ngrams, word_ngrams = content
    subwords = None
    if ngrams is not None:
        subwords = Subwords(*ngrams)
        matrix = _by_words("Adding subwords", keys, matrix, subwords.compose)
        check_finite(name, keys, matrix)
        # A few words of a large model are asked for so as not to wait for all of it.
        if (whole or ngrams.table.nbytes <= MAP_BYTES) and (row := first_non_finite(ngrams.table)) is not None:
            raise FormatError(f"{name}: row {row:,} of the subword table holds NaN or an infinite value")
    return KeyedVectors.from_arrays(keys, matrix, counts=counts, subwords=subwords, word_ngrams=word_ngrams)


def to_content(vectors: KeyedVectors, *, with_ngrams: bool) -> Content:
    """With n-grams, each word gets the row of its own that brings fastText's mean back to the word's vector."""
    keys, subwords = vectors.index_to_key, vectors.subwords
    if not (with_ngrams and subwords and subwords.has_character_ngrams):
        return Content(keys, vectors.vectors, vectors.counts)
    if subwords.remap is not None:
        raise DataError(
            "fastText's .bin cannot hold the pruned subwords of a .ftz model: "
            "save as .safetensors, or leave the subwords out"
        )

    def own_rows(words: Sequence[str], means: np.ndarray) -> np.ndarray:
        offsets, rows = subwords.rows(words)
        return means * (np.diff(offsets)[:, None] + 1).astype(np.float32) - sum_rows(subwords.table, offsets, rows)

    own = _by_words("Taking out subwords", keys, vectors.vectors, own_rows)
    if (row := first_non_finite(own)) is not None:
        raise DataError(f"the vector of {shown(keys[row])} is too large for fastText's .bin: save as .safetensors")
    return Content(keys, own, vectors.counts, Ngrams(subwords.table, subwords.min_n, subwords.max_n, subwords.bucket))


def _by_words(
    description: str, keys: Sequence, matrix: np.ndarray, job: Callable[[Sequence[str], np.ndarray], np.ndarray]
) -> np.ndarray:
    """The matrix that `job` makes of each run of words and their rows."""
    with progress(description, len(keys)) as bar:

        def run(block: slice) -> np.ndarray:
            with np.errstate(all="ignore"):  # the callers refuse what is not finite, by name
                rows = job(keys[block], matrix[block])
            bar.advance(len(rows))
            return rows

        blocks = row_blocks(matrix, min(_WORDS_AT_A_TIME * 4 * matrix.shape[1], 1 << 22))
        return stacked(in_parallel(run, blocks), matrix.shape)
