"""`KeyedVectors`: words and their vectors, whatever made them."""

from typing import Self

import numpy as np

from isogloss.formats import native
from isogloss.formats.native import Bundle
from isogloss.formats.streams import PathLike
from isogloss.text.splitter import Splitter
from isogloss.vectors.search import row_norms
from isogloss.vectors.similarity import Similarities
from isogloss.vectors.subwords import Subwords
from isogloss.vectors.vocabulary import Vocabulary


class KeyedVectors(Similarities):
    """A vector for each key, with gensim's methods. Keys are strings or integers."""

    def save(self, path: PathLike) -> None:
        """Write the native file, which `isogloss.load` opens by memory map."""
        native.save(path, "vectors", self.to_bundle())

    def to_bundle(self, subwords: bool = True) -> Bundle:
        # Measured afresh, since the matrix may have been written to behind our back.
        tensors = {"matrix": self._vectors, "norms": row_norms(self._vectors)}
        if self.counts is not None:
            tensors["counts"] = self.counts
        parts = {"keys": self._vocabulary.to_bundle(), "splitter": self.splitter.to_bundle()}
        if subwords and self.subwords is not None:
            parts["subwords"] = self.subwords.to_bundle()
        settings = {"word_ngrams": self.word_ngrams} if subwords and self.word_ngrams else {}
        return Bundle(tensors, settings).with_parts(**parts)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        self = cls.from_arrays(
            Vocabulary(bundle.part("keys")),
            bundle.tensors["matrix"],
            counts=bundle.tensors.get("counts"),
            subwords=Subwords.from_bundle(bundle.part("subwords")) if "subwords" in bundle.settings else None,
            splitter=Splitter.from_bundle(bundle.part("splitter")),
            word_ngrams=bundle.settings.get("word_ngrams"),
        )
        self._saved_norms = bundle.tensors["norms"].astype(np.float32, copy=False).reshape(len(self))
        return self
