"""`KeyedVectors`: words and their vectors, whatever made them.

What only some methods need is imported inside them, so that a single query starts quickly.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import DTypeLike

from isogloss.errors import DataError, SettingError
from isogloss.formats import native
from isogloss.formats.keys import Key, pack_keys, unpack_keys
from isogloss.formats.native import Bundle
from isogloss.formats.streams import PathLike
from isogloss.text.splitter import Splitter
from isogloss.vectors.editing import Editing
from isogloss.vectors.search import row_norms
from isogloss.vectors.similarity import Similarities
from isogloss.vectors.subwords import Subwords
from isogloss.vectors.vocabulary import Vocabulary

if TYPE_CHECKING:
    from isogloss.vectors.embedding import Text, UnknownWord, Weighting
    from isogloss.vectors.evaluation import Pairs, PairScores, Scorer, Section


class KeyedVectors(Similarities, Editing):
    """A vector for each key, with gensim's methods. Keys are strings or integers."""

    # Texts

    def embed(
        self, texts: Iterable["Text"], *, weighting: "Weighting" = "sif", normalize: bool = True, backoff: bool = True
    ) -> np.ndarray:
        """A float32 row for each text (a string, or a list of words): the weighted mean of its words' unit vectors.

        "sif" weighs frequent words down, by their counts or else by their rank. An unknown word takes its subword
        vector or, with `backoff`, that of its known parts. A text without any usable word gets zeros; with
        `normalize` the others have unit length. No row depends on the other texts.
        """
        from isogloss.vectors.embedding import embed

        return embed(self, texts, weighting, normalize, backoff)

    def unknown_words(self, texts: Iterable["Text"]) -> list["UnknownWord"]:
        """The (word, count) of each word in the texts that is not in the vocabulary, most frequent first."""
        from isogloss.vectors.embedding import unknown_words

        return unknown_words(self, texts)

    def wmdistance(self, document1: Iterable[Key], document2: Iterable[Key], norm: bool = True) -> float:
        """The word mover's distance between two lists of words; infinite if one has no known word."""
        from isogloss.vectors.transport import word_movers_distance

        return word_movers_distance(self, document1, document2, norm)

    # fastText's names

    @property
    def words(self) -> list[str]:
        return self.index_to_key

    def get_word_vector(self, word: str) -> np.ndarray:
        """A copy of the word's vector. As in fastText, a word without one gets zeros."""
        return self.get_vector(word).copy() if word in self else np.zeros(self.vector_size, np.float32)

    def get_sentence_vector(self, text: str | Sequence[str]) -> np.ndarray:
        """For a string, fastText's sentence vector; for a list of words, gensim's. `embed` does better than both."""
        from isogloss.vectors.embedding import fasttext_sentence_vector

        return fasttext_sentence_vector(self, text) if isinstance(text, str) else self.get_mean_vector(text)

    # Evaluation

    def evaluate_word_pairs(
        self,
        pairs: "Pairs",
        delimiter: str | None = None,
        encoding: str | None = None,
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        *,
        score: "Scorer | None" = None,
    ) -> "PairScores":
        """Pearson's and Spearman's correlation with ratings, and the percentage of pairs that hold an unknown word.

        `score` stands in for the cosine: a function from two (n, d) matrices to n values.
        """
        from isogloss.vectors.evaluation import cosine, evaluate_pairs

        _check_encoding(encoding, "utf-8", "utf-8-sig", "utf-16", "cp1252", "iso8859-1")
        return evaluate_pairs(self, pairs, score or cosine, restrict_vocab, case_insensitive, dummy4unknown, delimiter)

    def evaluate_word_analogies(
        self,
        analogies: PathLike,
        restrict_vocab: int | None = 300_000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
    ) -> tuple[float, list["Section"]]:
        """The share of right answers, and each section's "correct" and "incorrect" questions, with the total last."""
        from isogloss.vectors.evaluation import evaluate_analogies

        return evaluate_analogies(self, analogies, restrict_vocab, case_insensitive, dummy4unknown, similarity_function)

    # Files

    @classmethod
    def load(cls, fname: PathLike, mmap: str | None = None) -> "KeyedVectors":
        """`isogloss.load`. A native file is always mapped, and changes to the vectors never reach it."""
        from isogloss.vectors.loading import load

        if mmap not in (None, "r", "c"):
            raise SettingError(f"mmap={mmap!r} is not supported: change the vectors, then save them")
        return load(fname)

    @classmethod
    def load_word2vec_format(
        cls,
        fname: PathLike,
        fvocab: PathLike | None = None,
        binary: bool = False,
        encoding: str = "utf-8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: DTypeLike = np.float32,
        no_header: bool = False,
    ) -> "KeyedVectors":
        """`isogloss.load`, which tells `binary` and `no_header` from the content.

        `fvocab` is a file of words and their counts. Bytes that are not valid in `encoding` stay in their keys, unless
        `unicode_errors` is "ignore" or "replace".
        """
        from isogloss.vectors.word2vec_options import load_with_options

        return load_with_options(fname, fvocab, encoding, unicode_errors, limit, datatype)

    def save_word2vec_format(
        self,
        fname: PathLike,
        fvocab: PathLike | None = None,
        binary: bool = False,
        *,
        write_header: bool = True,
        prefix: str = "",
        sort_attr: str = "count",
    ) -> None:
        """Write word2vec's text or binary format, by falling `sort_attr` if the keys have it. Subwords are not kept."""
        from isogloss.vectors.word2vec_options import save_with_options

        save_with_options(self, fname, fvocab, binary, write_header, prefix, sort_attr)

    def save(self, fname: PathLike) -> None:
        """Write the native file, which `isogloss.load` opens by memory map."""
        native.save(fname, "vectors", self.to_bundle())

    def to_bundle(self, subwords: bool = True) -> Bundle:
        self.check_lengths()
        norms = row_norms(self._vectors)  # afresh, since the matrix may have been written to behind our back
        for row in np.flatnonzero(~np.isfinite(norms)):
            if not np.isfinite(self._vectors[row]).all():
                raise DataError(f"cannot save the vector of {self.index_to_key[row]!r}: it holds NaN or infinity")
        tensors = {"matrix": self._vectors, "norms": norms} | ({} if self.counts is None else {"counts": self.counts})
        parts = {"keys": self._vocabulary.to_bundle(), "splitter": self.splitter.to_bundle()}
        if subwords and self.subwords is not None:
            parts["subwords"] = self.subwords.to_bundle()
        if attributes := {name: values for name, values in self.expandos.items() if name != "count"}:
            parts["attributes"] = _pack_attributes(attributes)
        settings = {} if self.word_ngrams is None else {"word_ngrams": self.word_ngrams}
        return Bundle(tensors, settings).with_parts(**parts)

    @classmethod
    def from_bundle(cls, bundle: Bundle) -> Self:
        try:
            self = cls.from_arrays(
                Vocabulary(bundle.part("keys")),
                bundle.tensors["matrix"],
                counts=bundle.tensors.get("counts"),
                subwords=Subwords.from_bundle(bundle.part("subwords")) if "subwords" in bundle.settings else None,
                splitter=Splitter.from_bundle(bundle.part("splitter")),
                word_ngrams=int(bundle.settings["word_ngrams"]) if "word_ngrams" in bundle.settings else None,
            )
        except DataError as error:  # as a plain error, which `native.opened` reports as damage to the file
            raise ValueError(str(error)) from error
        if "attributes" in bundle.settings:
            self.expandos |= _unpack_attributes(bundle.part("attributes"), len(self))
        self._saved_norms = bundle.tensors["norms"].astype(np.float32, copy=False).reshape(len(self))
        return self


def _pack_attributes(attributes: dict[str, np.ndarray]) -> Bundle:
    """Part i holds attribute i: numbers as one tensor, text packed as keys are."""
    parts = {}
    for number, (name, values) in enumerate(attributes.items()):
        try:
            numeric = values.dtype.kind in "biuf"
            parts[str(number)] = Bundle({"values": values}, {}) if numeric else pack_keys(values.tolist())
        except DataError as error:
            raise DataError(f"cannot save the attribute {name!r}: its values must be numbers or strings") from error
    return Bundle({}, {"names": list(attributes)}).with_parts(**parts)


def _unpack_attributes(bundle: Bundle, length: int) -> dict[str, np.ndarray]:
    parts = {name: bundle.part(str(number)) for number, name in enumerate(bundle.settings["names"])}
    return {
        name: (part.tensors["values"] if "values" in part.tensors else np.array(unpack_keys(part), object)).reshape(
            length
        )
        for name, part in parts.items()
    }


def _check_encoding(encoding: str | None, *known: str) -> None:
    import codecs

    if encoding is not None and codecs.lookup(encoding).name not in known:
        raise SettingError(f"encoding={encoding!r} is not supported: save the file as UTF-8")
