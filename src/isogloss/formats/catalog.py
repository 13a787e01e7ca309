"""The table of vector formats: how each is told, read and written. The native file has `native` to itself."""

from collections.abc import Callable
from functools import partial
from typing import BinaryIO, NamedTuple

from isogloss.formats import fasttext, npz, strangers, vector_table, word2vec_binary, word2vec_text
from isogloss.formats.content import Content
from isogloss.formats.source import Source


class Format(NamedTuple):
    matches: Callable[[bytes], bool]
    read: Callable[[Source, int | None], Content]
    write: Callable[[BinaryIO, Content], None] | None


# The first that matches reads the file. GloVe has no mark, and gets whatever bears no other.
FORMATS = {
    "fasttext": Format(fasttext.matches, fasttext.read, fasttext.write),
    "npz": Format(npz.matches, npz.read, npz.write),
    "word2vec-binary": Format(word2vec_binary.matches, word2vec_binary.read, word2vec_binary.write),
    "word2vec": Format(word2vec_text.has_header, word2vec_text.read, word2vec_text.write),
    "table": Format(vector_table.matches, vector_table.read, None),
    "glove": Format(word2vec_text.is_unmarked, word2vec_text.read, partial(word2vec_text.write, header=False)),
}
WRITERS = {name: format.write for name, format in FORMATS.items() if format.write}


def format_of(source: Source) -> str:
    for name, format in FORMATS.items():
        if format.matches(source.head):
            return name
    raise strangers.refusal(source)


def read(source: Source, limit: int | None = None) -> Content:
    name = format_of(source)
    content = FORMATS[name].read(source, limit)
    if name in {"table", "glove"}:  # nothing in these says how many of the numbers are the vector
        strangers.check_words(source, content.keys)
    return content
