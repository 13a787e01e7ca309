"""Labelling texts with a fitted classifier, and its file. This needs no scikit-learn, which is slow to import."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from isogloss.alignment.joint import Alignment
from isogloss.alignment.languages import Language, check_language, softmax
from isogloss.errors import DataError, SettingError
from isogloss.formats import native
from isogloss.formats.native import Bundle
from isogloss.formats.streams import PathLike
from isogloss.text.splitter import Tokenizer
from isogloss.vectors.embedding import Text
from isogloss.vectors.keyed import KeyedVectors
from isogloss.vectors.search import row_norms
from isogloss.vectors.store import several

Spoken: TypeAlias = str | Iterable[str] | None  # the language of all texts, or of each


class Prediction(NamedTuple):
    """The likeliest label, and every label's probability. A text without a word that has a vector has neither."""

    label: Any
    probability: float | None
    probabilities: dict[Any, float]


class Labeller:
    """The part of `TextClassifier` that applies what was learned."""

    C: float
    class_weight: str | Mapping[Any, float] | None
    classes_: np.ndarray
    coef_: np.ndarray
    intercept_: np.ndarray
    class_prior_: np.ndarray
    language_: str
    _languages: dict[str, Language]  # the pivot first

    @property
    def languages_(self) -> list[str]:
        return list(self._languages)

    @property
    def vectors_(self) -> dict[str, KeyedVectors]:
        return {name: language.vectors for name, language in self._languages.items()}

    @property
    def alignments_(self) -> dict[str, Alignment]:
        return {name: language.alignment for name, language in self._languages.items() if language.alignment}

    def predict_proba(self, texts: Iterable[Text], language: Spoken = None) -> np.ndarray:
        """A column for each of `classes_`. `language` defaults to the one given to `fit`.

        A text without any known word gets the labels' shares of the training set, with a warning.
        """
        probabilities, usable = self.probabilities(texts, language)
        if not usable.all():
            warnings.warn(
                f"{np.sum(~usable):,} of {len(usable):,} texts have no word with a vector, and get the commonest label",
                stacklevel=2,
            )
        return probabilities

    def predict(self, texts: Iterable[Text], language: Spoken = None) -> np.ndarray:
        best = self.predict_proba(texts, language).argmax(axis=1)
        return self.classes_[best]

    def classify(self, texts: Iterable[Text], language: Spoken = None) -> list[Prediction]:
        """Each text's label and its probability. Unlike `predict`, this never guesses."""
        probabilities, usable = self.probabilities(texts, language)
        classes = self.classes_.tolist()
        return [
            Prediction(classes[best], row[best], dict(zip(classes, row, strict=True)))
            if known
            else Prediction(None, None, {})
            for row, best, known in zip(probabilities.tolist(), probabilities.argmax(axis=1), usable, strict=True)
        ]

    def probabilities(self, texts: Iterable[Text], language: Spoken = None) -> tuple[np.ndarray, np.ndarray]:
        """What `predict_proba` gives, and which texts have a word with a vector."""
        self._check_fitted()
        features = self._embed(listed_texts(texts), language, self.language_)
        usable = row_norms(features) > 0
        probabilities = softmax(features @ self.coef_.T.astype(np.float32) + self.intercept_)
        probabilities[~usable] = self.class_prior_
        return probabilities, usable

    def save(self, path: PathLike, *, subwords: bool = True) -> None:
        """Write one file that holds every language's vectors too."""
        self._check_fitted()
        settings = {"languages": self.languages_, "language": self.language_, "classes": self.classes_.tolist()}
        weights = self.class_weight  # as pairs, since JSON's keys are always text
        settings |= {
            "C": float(self.C),
            "class_weight": list(weights.items()) if isinstance(weights, Mapping) else weights,
        }
        parts = {f"vectors{at}": vectors.to_bundle(subwords) for at, vectors in enumerate(self.vectors_.values())}
        parts |= {f"alignment{at}": each.to_bundle() for at, each in enumerate(self.alignments_.values(), 1)}
        tensors = {"weights": self.coef_, "intercepts": self.intercept_, "priors": self.class_prior_}
        native.save(path, "classifier", Bundle(tensors, settings).with_parts(**parts))

    @classmethod
    def load(cls, path: PathLike, *, tokenizer: Tokenizer | Mapping[str, Tokenizer] | None = None) -> Self:
        """`tokenizer`, one for all or one by language, is for vectors that were trained with your own."""
        with native.opened(path, "classifier") as (_, bundle):
            settings, tensors, languages = bundle.settings, bundle.tensors, dict[str, Language]()
            for at, name in enumerate(settings["languages"]):
                vectors = KeyedVectors.from_bundle(bundle.part(f"vectors{at}"))
                if vectors.splitter.kind == "custom":
                    given = tokenizer.get(name) if isinstance(tokenizer, Mapping) else tokenizer
                    vectors.splitter = replace(vectors.splitter, custom=given)
                if not at:
                    pivot = vectors
                alignment = Alignment.from_bundle(bundle.part(f"alignment{at}"), pivot, vectors) if at else None
                languages[name] = Language(vectors, alignment)
            self, weights = cls._speaking(languages), settings["class_weight"]
            self.C, self.class_weight = settings["C"], dict(weights) if isinstance(weights, list) else weights
            self.classes_, self.language_ = np.array(settings["classes"]), settings["language"]
            self.coef_ = tensors["weights"].reshape(len(self.classes_), pivot.vector_size)
            self.intercept_ = tensors["intercepts"].reshape(len(self.classes_))
            self.class_prior_ = tensors["priors"].reshape(len(self.classes_))
            return self

    @classmethod
    def _speaking(cls, languages: dict[str, Language]) -> Self:
        self = cls()
        self._languages = languages
        return self

    def _check_fitted(self) -> None:
        """What was loaded always is."""

    def _embed(self, texts: list[Text], language: Spoken, default: str) -> np.ndarray:
        if language is None or isinstance(language, str):
            name = default if language is None else language
            if name not in self._languages:
                raise SettingError(f"language {name!r} is not one of this classifier's: {', '.join(self.languages_)}")
            check_language(texts, self._languages, name, assumed=language is None)
            return self._languages[name].in_pivot.embed(texts)
        languages = several(language, "language")
        if len(languages) != len(texts):
            raise DataError(f"there are {len(texts):,} texts but {len(languages):,} languages")
        features = np.empty((len(texts), self.vectors_[self.languages_[0]].vector_size), np.float32)
        for name in dict.fromkeys(languages):
            places = [place for place, found in enumerate(languages) if found == name]
            features[places] = self._embed([texts[place] for place in places], str(name), default)
        return features


def listed_texts(texts: Iterable[Text]) -> list[Text]:
    if getattr(texts, "ndim", 1) != 1:
        raise SettingError("texts must be one column, not a table: pass table['text']")
    return several(texts, "texts")
