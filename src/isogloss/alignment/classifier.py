"""`TextClassifier`: labels learned in one language and applied in others."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from threadpoolctl import threadpool_limits

from isogloss.alignment.aligning import Vectors, align, as_vectors
from isogloss.alignment.joint import Alignment
from isogloss.alignment.labeller import Labeller, Spoken, listed_texts
from isogloss.alignment.languages import Language
from isogloss.alignment.seeds import Dictionary, Parallel
from isogloss.errors import DataError, SettingError
from isogloss.formats.streams import PathLike
from isogloss.vectors.embedding import Text
from isogloss.vectors.search import row_norms
from isogloss.vectors.store import several


class UnfittedError(SettingError, NotFittedError):
    """The classifier is used before `fit`."""


class TextClassifier(Labeller, ClassifierMixin, BaseEstimator):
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

    def fit(self, texts: Iterable[Text], labels: Iterable[Any], language: Spoken = None) -> Self:
        """`language` is that of all the texts, the pivot by default, or a list with one for each."""
        from sklearn.linear_model import LogisticRegression

        texts, labels = listed_texts(texts), _labels(labels)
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
        features, labels = features[usable], labels[usable]
        if len(classes := np.unique(labels)) < 2:
            raise DataError(
                f"at least two different labels are needed, but the {len(labels):,} of {len(texts):,} texts "
                f"that have a known word have {classes.tolist() or 'none'}"
            )
        if not usable.all():
            warnings.warn(f"left out {np.sum(~usable):,} texts without any word that has a vector", stacklevel=2)
        # Vectors from a small corpus crowd into a narrow cone; this makes C mean the same for all of them.
        centre = features.mean(axis=0, dtype=np.float64)
        features -= centre.astype(np.float32)
        spread = float(np.sqrt(np.vecdot(features, features).mean(dtype=np.float64))) or 1.0
        features /= spread
        head = LogisticRegression(C=self.C, class_weight=self.class_weight, max_iter=1000)
        with threadpool_limits(1):  # on such thin products, NumPy's and SciPy's threads only get in each other's way
            head.fit(features, labels)
        weights = head.coef_.astype(np.float64, order="C") / spread
        if len(classes) == 2:
            weights, head.intercept_ = np.vstack([-weights, weights]) / 2, np.array([-0.5, 0.5]) * head.intercept_
        self.classes_, self.coef_, self.intercept_ = head.classes_, weights, head.intercept_ - weights @ centre
        self.class_prior_ = np.unique(labels, return_counts=True)[1] / len(labels)
        spoken = {language} if isinstance(language, str) else set(language or ())
        self.language_ = spoken.pop() if len(spoken) == 1 else self.languages_[0]
        return self

    def score(
        self, texts: Iterable[Text], labels: Iterable[Any], sample_weight: Any = None, *, language: Spoken = None
    ) -> float:
        """The share of texts that get their label."""
        from sklearn.metrics import accuracy_score

        return float(accuracy_score(_labels(labels), self.predict(texts, language), sample_weight=sample_weight))

    @classmethod
    def _speaking(cls, languages: dict[str, Language]) -> Self:
        self = cls({})
        self._languages = languages
        self.vectors, self.alignments = self.vectors_, self.alignments_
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
        self._languages = self._prepared["result"]


def _aligned(
    vectors: dict[str, Any], dictionaries: dict[str, Any], parallel: dict[str, Any], alignments: dict[str, Any]
) -> dict[str, Language]:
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
    return {pivot_name: Language(pivot, None)} | {
        name: Language(each.original_target, each) for name, each in joined.items()
    }


def _labels(labels: Iterable[Any]) -> np.ndarray:
    listed = several(labels, "labels")
    for place, label in enumerate(listed):
        if not isinstance(label, str | int | float | np.generic) or label != label:
            raise DataError(f"label {place} is {label!r}, not a string or a number; leave out texts that have no label")
    if any(isinstance(label, float) and not label.is_integer() for label in listed):
        raise DataError("the labels are fractions, but classes are needed: group them first")
    return np.array(listed)
