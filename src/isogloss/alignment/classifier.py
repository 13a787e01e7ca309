"""`TextClassifier`: labels learned in one language and applied in others."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from isogloss.alignment.aligning import Vectors, align, as_vectors
from isogloss.alignment.joint import Alignment
from isogloss.alignment.retrieval import SHORTLIST
from isogloss.alignment.seeds import Dictionary, Parallel
from isogloss.errors import DataError, SettingError
from isogloss.formats import native
from isogloss.formats.native import Bundle
from isogloss.formats.streams import PathLike
from isogloss.text.splitter import Tokenizer
from isogloss.vectors.embedding import Text
from isogloss.vectors.keyed import KeyedVectors
from isogloss.vectors.search import row_norms, unit
from isogloss.vectors.store import several

Language: TypeAlias = str | Iterable[str] | None

_TEMPERATURE = 0.1  # in units of CSLS
_WORDS_AT_A_TIME = 1024
_SAMPLE = 500
_FOREIGN_SHARE, _FEW_UNKNOWN = 0.3, 10  # of unknown words, above both of which a language is in doubt


class UnfittedError(SettingError, NotFittedError):
    """The classifier is used before `fit`."""


class Prediction(NamedTuple):
    """The likeliest label, and every label's probability. A text without a word that has a vector has neither."""

    label: Any
    probability: float | None
    probabilities: dict[Any, float]


class TextClassifier(ClassifierMixin, BaseEstimator):
    """Logistic regression on frozen vectors of the first language, the pivot.

    A word of another language stands for a blend of its likeliest translations, so one head serves them all.
    Each is aligned to the pivot at the first `fit`, from `dictionaries`, `parallel` or identical words, unless it has
    an entry in `alignments`. All three go by language, and lead from the pivot. A smaller `C` gives a smoother fit.
    """

    def __init__(
        self,
        vectors: Mapping[str, Vectors] | Vectors,
        dictionaries: Mapping[str, Dictionary] | None = None,
        *,
        parallel: Mapping[str, Parallel] | None = None,
        alignments: Mapping[str, Alignment | PathLike] | None = None,
        C: float = 4.0,
        class_weight: str | Mapping[Any, float] | None = None,
    ) -> None:
        self.vectors = vectors
        self.dictionaries = dictionaries
        self.parallel = parallel
        self.alignments = alignments
        self.C = C
        self.class_weight = class_weight
        self._prepared: dict[str, Any] = {}

    def __sklearn_clone__(self) -> Self:
        """Clones share the vectors and alignments, so cross-validation neither copies nor aligns them again."""
        clone = type(self)(**self.get_params(deep=False))
        clone._prepared = self._prepared
        return clone

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def fit(self, texts: Iterable[Text], labels: Iterable[Any], language: Language = None) -> Self:
        """`language` is that of all the texts, the pivot by default, or a list with one for each."""
        from sklearn.linear_model import LogisticRegression

        texts, labels = _texts(texts), _labels(labels)
        if len(texts) != len(labels):
            raise DataError(f"there are {len(texts):,} texts but {len(labels):,} labels")
        if not self.C > 0:
            raise SettingError(f"C must be above 0, not {self.C}")
        if not (self.class_weight in (None, "balanced") or isinstance(self.class_weight, Mapping)):
            raise SettingError(f"class_weight must be 'balanced' or a weight for each label, not {self.class_weight!r}")
        self._prepare()
        language = language if language is None or isinstance(language, str) else several(language, "language")
        features = self._embed(texts, language, self.languages_[0])
        usable = row_norms(features) > 0
        features, labels = features[usable].astype(np.float64), labels[usable]
        if len(classes := np.unique(labels)) < 2:
            raise DataError(
                f"at least two different labels are needed, but the {len(labels):,} of {len(texts):,} texts "
                f"that have a known word have {classes.tolist() or 'none'}"
            )
        if not usable.all():
            warnings.warn(f"left out {np.sum(~usable):,} texts without any word that has a vector", stacklevel=2)
        # Vectors from a small corpus crowd into a narrow cone; this makes C mean the same for all of them.
        centre = features.mean(axis=0)
        spread = np.sqrt(features.var(axis=0).sum()) or 1.0
        head = LogisticRegression(C=self.C, class_weight=self.class_weight, max_iter=1000)
        head.fit(((features - centre) / spread).astype(np.float32), labels)
        weights = head.coef_.astype(np.float64, order="C") / spread
        if len(classes) == 2:
            weights, head.intercept_ = np.vstack([-weights, weights]) / 2, np.array([-0.5, 0.5]) * head.intercept_
        self.classes_, self.coef_, self.intercept_ = head.classes_, weights, head.intercept_ - weights @ centre
        self.class_prior_ = np.unique(labels, return_counts=True)[1] / len(labels)
        spoken = {language} if isinstance(language, str) else set(language or ())
        self.language_ = spoken.pop() if len(spoken) == 1 else self.languages_[0]
        return self

    def predict_proba(self, texts: Iterable[Text], language: Language = None) -> np.ndarray:
        """A column for each of `classes_`. `language` defaults to the one given to `fit`.

        A text without any known word gets the labels' shares of the training set, with a warning.
        """
        probabilities, usable = self._probabilities(texts, language)
        if not usable.all():
            warnings.warn(
                f"{np.sum(~usable):,} of {len(usable):,} texts have no word with a vector, and get the commonest label",
                stacklevel=2,
            )
        return probabilities

    def predict(self, texts: Iterable[Text], language: Language = None) -> np.ndarray:
        best = self.predict_proba(texts, language).argmax(axis=1)
        return self.classes_[best]

    def classify(self, texts: Iterable[Text], language: Language = None) -> list[Prediction]:
        """Each text's label and its probability. Unlike `predict`, this never guesses."""
        probabilities, usable = self._probabilities(texts, language)
        classes = self.classes_.tolist()
        return [
            Prediction(classes[row.index(max(row))], max(row), dict(zip(classes, row, strict=True)))
            if known
            else Prediction(None, None, {})
            for row, known in zip(probabilities.tolist(), usable, strict=True)
        ]

    def score(
        self, texts: Iterable[Text], labels: Iterable[Any], sample_weight: Any = None, *, language: Language = None
    ) -> float:
        """The share of texts that get their label."""
        from sklearn.metrics import accuracy_score

        return float(accuracy_score(_labels(labels), self.predict(texts, language), sample_weight=sample_weight))

    def save(self, path: PathLike, *, subwords: bool = True) -> None:
        """Write one file that holds every language's vectors too."""
        self._check_fitted()
        settings = {"languages": self.languages_, "language": self.language_, "classes": self.classes_.tolist()}
        weights = self.class_weight  # as pairs, since JSON's keys are always text
        settings |= {
            "C": float(self.C),
            "class_weight": list(weights.items()) if isinstance(weights, Mapping) else weights,
        }
        parts = {f"vectors{at}": self.vectors_[name].to_bundle(subwords) for at, name in enumerate(self.languages_)}
        parts |= {f"alignment{at}": self.alignments_[name].to_bundle() for at, name in enumerate(self.languages_) if at}
        tensors = {"weights": self.coef_, "intercepts": self.intercept_, "priors": self.class_prior_}
        native.save(path, "classifier", Bundle(tensors, settings).with_parts(**parts))

    @classmethod
    def load(cls, path: PathLike, *, tokenizer: Tokenizer | Mapping[str, Tokenizer] | None = None) -> Self:
        """`tokenizer`, one for all or one by language, is for vectors that were trained with your own."""
        with native.opened(path, "classifier") as (_, bundle):
            settings, tensors = bundle.settings, bundle.tensors
            languages, weights = settings["languages"], settings["class_weight"]
            vectors = {name: KeyedVectors.from_bundle(bundle.part(f"vectors{at}")) for at, name in enumerate(languages)}
            pivot = vectors[languages[0]]
            for name, own in vectors.items():
                if own.splitter.kind == "custom":
                    given = tokenizer.get(name) if isinstance(tokenizer, Mapping) else tokenizer
                    own.splitter = replace(own.splitter, custom=given)
            alignments = {
                name: Alignment.from_bundle(bundle.part(f"alignment{at}"), pivot, vectors[name])
                for at, name in enumerate(languages[1:], 1)
            }
            self = cls(vectors, alignments=alignments, C=settings["C"])
            self.class_weight = dict(weights) if isinstance(weights, list) else weights
            self._prepare()
            self.classes_, self.language_ = np.array(settings["classes"]), settings["language"]
            self.coef_ = tensors["weights"].reshape(len(self.classes_), pivot.vector_size)
            self.intercept_, self.class_prior_ = (
                tensors[n].reshape(len(self.classes_)) for n in ("intercepts", "priors")
            )
            return self

    def _check_fitted(self) -> None:
        if not hasattr(self, "coef_"):
            raise UnfittedError("the classifier is not fitted yet: call fit(texts, labels) first")

    def _prepare(self) -> None:
        """Load and align the languages, unless that was done for these very arguments."""
        vectors = self.vectors if isinstance(self.vectors, Mapping) else {"default": self.vectors}
        groups = [vectors, self.dictionaries or {}, self.parallel or {}, self.alignments or {}]
        if not all(isinstance(group, Mapping) for group in groups) or not vectors:
            raise SettingError("vectors, dictionaries, parallel and alignments go by language, as in {'fr': ...}")
        given = [dict(group) for group in groups]  # kept, so that their identities cannot be reused
        identity = [[(name, id(value)) for name, value in group.items()] for group in given]
        if self._prepared.get("identity") != identity:
            self._prepared.update(result=_aligned(*given), identity=identity, given=given)
        self.vectors_, self.alignments_ = self._prepared["result"]
        self.languages_ = list(self.vectors_)

    def _probabilities(self, texts: Iterable[Text], language: Language) -> tuple[np.ndarray, np.ndarray]:
        self._check_fitted()
        features = self._embed(_texts(texts), language, self.language_)
        usable = row_norms(features) > 0
        probabilities = softmax(features @ self.coef_.T + self.intercept_, axis=1)
        probabilities[~usable] = self.class_prior_
        return probabilities, usable

    def _embed(self, texts: list[Text], language: Language, default: str) -> np.ndarray:
        if language is None:
            self._check_language(texts, language := default)
        languages = [language] * len(texts) if isinstance(language, str) else several(language, "language")
        if len(languages) != len(texts):
            raise DataError(f"there are {len(texts):,} texts but {len(languages):,} languages")
        features = np.zeros((len(texts), self.vectors_[self.languages_[0]].vector_size), np.float32)
        for name in dict.fromkeys(languages):
            if name not in self.vectors_:
                raise SettingError(f"language {name!r} is not one of this classifier's: {', '.join(self.languages_)}")
            vectors = _Translated.of(self.alignments_[name]) if name in self.alignments_ else self.vectors_[name]
            places = [place for place, found in enumerate(languages) if found == name]
            features[places] = vectors.embed([texts[place] for place in places])
        return features

    def _check_language(self, texts: list[Text], assumed: str) -> None:
        """Texts read with the wrong language's vectors would get labels all the same, and wrong ones."""
        sample = [text for text in texts[:: len(texts) // _SAMPLE + 1] if isinstance(text, str | list | tuple)]
        unknown = Counter({name: sum(n for _, n in own.unknown_words(sample)) for name, own in self.vectors_.items()})
        likeliest, fewest = unknown.most_common()[-1]
        if unknown[assumed] > 2 * fewest + len(sample) / 2:
            raise SettingError(f"these texts look more like {likeliest!r} than {assumed!r}: say which with language=")
        splitter = self.vectors_[assumed].splitter
        words = sum(len(splitter(text) if isinstance(text, str) else text) for text in sample)
        if unknown[assumed] > max(_FOREIGN_SHARE * words, _FEW_UNKNOWN):
            warnings.warn(
                f"{unknown[assumed] / words:.0%} of these texts' words are not in the vocabulary: if they are in "
                "another language, the labels will be wrong; give the classifier that language's vectors too",
                stacklevel=2,
            )


class _Translated(KeyedVectors):
    """A language's keys, each with a blend of its translations' vectors, which is worked out when it is asked for."""

    _alignment: Alignment

    @classmethod
    def of(cls, alignment: Alignment) -> "_Translated":
        self = cls(0)
        vars(self).update(vars(alignment.original_target), _alignment=alignment)
        return self

    @property
    def vector_size(self) -> int:
        return self._alignment.original_source.vector_size

    def get_vectors(self, keys: Iterable[Any], norm: bool = True) -> np.ndarray:
        keys, pivot = list(keys), self._alignment.original_source
        blends = np.empty((len(keys), self.vector_size), np.float32)
        for start in range(0, len(keys), _WORDS_AT_A_TIME):
            block = slice(start, start + _WORDS_AT_A_TIME)
            words = self._alignment.find(keys[block], reverse=True)
            scores, rows = self._alignment.candidates(words, SHORTLIST, reverse=True)
            weights = (
                softmax(scores / _TEMPERATURE, axis=1) / pivot.norms[rows] * (row_norms(words.directions) > 0)[:, None]
            )
            blends[block] = unit((weights[:, None] @ pivot.vectors_at(rows))[:, 0])
        return blends


def _aligned(
    vectors: dict[str, Any], dictionaries: dict[str, Any], parallel: dict[str, Any], alignments: dict[str, Any]
) -> tuple[dict[str, KeyedVectors], dict[str, Alignment]]:
    pivot_name, *others = vectors
    for name in [*dictionaries, *parallel]:
        if name not in others or name in alignments:
            raise SettingError(
                f"{name!r} has a dictionary or parallel text, but is not among the languages to align to "
                f"{pivot_name!r}: {[other for other in others if other not in alignments]}"
            )
    if pivot_name in alignments:
        raise SettingError(f"{pivot_name!r} is the pivot: give an alignment under the name of its other language")
    pivot = as_vectors(vectors[pivot_name], pivot_name)
    joined = {}
    for name in dict.fromkeys([*others, *alignments]):
        if name not in alignments:
            joined[name] = align(pivot, vectors[name], dictionaries.get(name), parallel=parallel.get(name))
            continue
        given = alignments[name]
        joined[name] = given = given if isinstance(given, Alignment) else Alignment.load(given)
        if given.original_source is not pivot and not np.array_equal(given.original_source.vectors, pivot.vectors):
            raise SettingError(f"the alignment for {name!r} does not start from the vectors of {pivot_name!r}")
    return {pivot_name: pivot} | {name: alignment.original_target for name, alignment in joined.items()}, joined


def _texts(texts: Iterable[Text]) -> list[Text]:
    if getattr(texts, "ndim", 1) != 1:
        raise SettingError("texts must be one column, not a table: pass table['text']")
    return several(texts, "texts")


def _labels(labels: Iterable[Any]) -> np.ndarray:
    listed = several(labels, "labels")
    for place, label in enumerate(listed):
        if not isinstance(label, str | int | float | np.generic) or label != label:
            raise DataError(f"label {place} is {label!r}, not a string or a number; leave out texts that have no label")
    if any(isinstance(label, float) and not label.is_integer() for label in listed):
        raise DataError("the labels are fractions, but classes are needed: group them first")
    return np.array(listed)
