"""What a model has learnt: its words, its weights and its history, as users see them and as they are saved."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from isogloss.errors import SettingError
from isogloss.formats import native
from isogloss.formats.native import Bundle
from isogloss.formats.streams import PathLike
from isogloss.text.splitter import Splitter
from isogloss.training.settings import Settings
from isogloss.training.vocabulary import TrimRule, choose_words, keep_chances, no_words_error
from isogloss.training.weights import Weights, section_sizes
from isogloss.vectors.keyed import KeyedVectors
from isogloss.vectors.subwords import Subwords

_HISTORY = ("corpus_count", "corpus_total_words", "train_count", "words_trained", "losses", "running_training_loss")


class ModelState:
    """Each of `Settings` is an attribute, which may be changed between calls of `train`."""

    alpha: float
    min_alpha: float
    epochs: int
    workers: int
    vector_size: int
    min_n = max_n = bucket = 0

    def _start_empty(self, splitter: Splitter) -> None:
        self.wv = KeyedVectors(Settings.of(self).vector_size)
        self.wv.splitter = splitter
        self.syn1neg: np.ndarray | None = None
        self.syn1: np.ndarray | None = None
        self.vectors_vocab: np.ndarray | None = None  # with subwords: each word's own row
        self.corpus_count = self.corpus_total_words = self.train_count = self.words_trained = 0
        self.total_train_time = self.running_training_loss = 0.0
        self.losses: list[float] = []
        self._keep = np.empty(0)
        self._keys: list[Any] = []  # in the order that the output rows have
        self._tokens = np.empty(0, np.int64)  # see `Job.likely_tokens`
        self._weights: Weights | None = None

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vocab={len(self.wv)}, vector_size={self.vector_size}, alpha={self.alpha}>"

    def _add_words(self, keys: Sequence[Any], counts: np.ndarray, trim_rule: TrimRule | None, update: bool) -> None:
        settings = Settings.of(self)
        chosen = choose_words(keys, counts, settings, trim_rule)
        if not len(chosen) and not (update and counts.any()):
            raise no_words_error(counts, settings)
        earlier = self._checked_rows(settings) if update else {}
        words, rows, old = [keys[place] for place in chosen.tolist()], np.arange(len(chosen)), 0
        if update:
            index, old = dict(self.wv.key_to_index), len(self.wv)
            rows = np.array([index.setdefault(word, len(index)) for word in words], np.int64)
            words = list(index)

        weights = Weights(len(words), settings)
        weights.randomize("inputs", settings.seed, self.workers)
        if "ngrams" not in earlier:
            weights.randomize("ngrams", settings.seed, self.workers)
        earlier.pop("nodes", None)  # new counts make a new tree
        weights.take(earlier)

        def grown(values: np.ndarray) -> np.ndarray:
            return np.concatenate([values[:old], np.zeros(len(words) - old, values.dtype)])

        attributes = {"count": np.empty(0, np.int64)} | self.wv.expandos
        self.wv.index_to_key = self._keys = words
        self._tokens = chosen
        self.wv.expandos = {name: grown(values) for name, values in attributes.items()}
        self.wv.expandos["count"][rows] += counts[chosen]
        self._keep = grown(self._keep)
        self._keep[rows] = keep_chances(counts[chosen], settings.sample)
        self._show(weights, settings)

    # The weights, which users know as separate arrays and may replace

    def _rows(self) -> dict[str, np.ndarray]:
        subwords = self.wv.subwords
        rows = {
            "inputs": self.wv.vectors if self.vectors_vocab is None else self.vectors_vocab,
            "outputs": self.syn1neg,
            "nodes": self.syn1,
            "ngrams": None if subwords is None else subwords.table,
        }
        return {name: array for name, array in rows.items() if array is not None}

    def _checked_rows(self, settings: Settings) -> dict[str, np.ndarray]:
        if not len(self.wv):
            raise SettingError("the model has no vocabulary yet: call build_vocab first")
        if self._keys != self.wv.index_to_key:
            raise SettingError("model.wv's words were added to or reordered by hand: use build_vocab(update=True)")
        if not np.all(getattr(self.wv, "vectors_lockf", 1) == 1):
            raise SettingError("vectors_lockf is not supported: restore those rows in an on_epoch_end callback")
        if (old := self.wv.subwords) is not None and (old.min_n, old.max_n) != (settings.min_n, settings.max_n):
            raise SettingError(f"min_n and max_n must stay {old.min_n} and {old.max_n} once the vocabulary is built")
        sizes, rows = section_sizes(len(self.wv), settings), self._rows()
        for name, array in rows.items():
            if array.shape != (sizes[name], settings.vector_size):
                raise SettingError(
                    f"the model's {name} have shape {array.shape}, but its settings now ask for "
                    f"{(sizes[name], settings.vector_size)}: sizes cannot change once the vocabulary is built"
                )
        return rows

    def _show(self, weights: Weights, settings: Settings) -> None:
        """Point the public arrays at the weights."""
        self._weights, sections = weights, weights.sections
        self.syn1neg, self.syn1 = sections.get("outputs"), sections.get("nodes")
        self.wv.vectors = sections["inputs"]  # frees the old matrix before the new one is made
        if settings.bucket:
            self.vectors_vocab = sections["inputs"]
            self.wv.subwords = Subwords(sections["ngrams"], settings.min_n, settings.max_n, settings.bucket)
            self.wv.vectors = self.wv.subwords.compose(self.wv.index_to_key, self.vectors_vocab)
        else:
            self.wv.vectors = np.array(sections["inputs"], order="C")

    # Files

    def save(self, fname: PathLike) -> None:
        """Write all that further training needs, but no function of yours. `isogloss.load` opens it as vectors."""
        native.save(fname, "model", self.to_bundle())

    def to_bundle(self) -> Bundle:
        rows = {"own_inputs": self.vectors_vocab, "outputs": self.syn1neg, "nodes": self.syn1, "keep": self._keep}
        history = {name: getattr(self, name) for name in _HISTORY}
        settings: dict[str, Any] = {"training": asdict(Settings.of(self)), "history": history}
        if self._keys != self.wv.index_to_key:  # the other rows no longer belong to these words
            settings["words_edited"] = True
        tensors = {name: array for name, array in rows.items() if array is not None}
        return Bundle(tensors, settings).with_parts(vectors=self.wv.to_bundle())

    def _restore(self, bundle: Bundle) -> None:
        vars(self).update(bundle.settings["training"])
        vars(self).update({name: bundle.settings["history"][name] for name in _HISTORY})
        self.wv, self._keep = KeyedVectors.from_bundle(bundle.part("vectors")), bundle.tensors["keep"]
        self._keys = [] if "words_edited" in bundle.settings else list(self.wv.index_to_key)
        self.vectors_vocab, self.syn1neg, self.syn1 = map(bundle.tensors.get, ("own_inputs", "outputs", "nodes"))
