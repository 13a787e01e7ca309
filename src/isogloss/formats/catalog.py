"""The table of vector formats: how each is told, read and written. The native file has `native` to itself."""

from collections.abc import Callable
from functools import partial
from typing import BinaryIO, NamedTuple

from isogloss.formats import fasttext, npz, word2vec_binary, word2vec_text
from isogloss.formats.content import Content
from isogloss.formats.source import Source


class Format(NamedTuple):
    matches: Callable[[bytes], bool]
    read: Callable[[Source, int | None], Content]
    write: Callable[[BinaryIO, Content], None]


def _has_header(head: bytes) -> bool:
    return bool(word2vec_text.HEADER.match(head))


# The first that matches reads the file. GloVe has no mark, so its reader names the files that hold no vectors at all.
FORMATS = {
    "fasttext": Format(fasttext.matches, fasttext.read, fasttext.write),
    "npz": Format(npz.matches, npz.read, npz.write),
    "word2vec-binary": Format(word2vec_binary.matches, word2vec_binary.read, word2vec_binary.write),
    "word2vec": Format(_has_header, word2vec_text.read, word2vec_text.write),
    "glove": Format(lambda head: True, word2vec_text.read, partial(word2vec_text.write, header=False)),
}


def read(source: Source, limit: int | None = None) -> Content:
    return next(format for format in FORMATS.values() if format.matches(source.head)).read(source, limit)
