"""The pairs of content words that stand together in a text, and their vectors."""

import os
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, TypeAlias

import numpy as np

from isogloss.association.document import Document, read_document
from isogloss.association.names import find_names
from isogloss.association.phrasing import with_phrases
from isogloss.errors import DataError, SettingError, UnknownWordError
from isogloss.formats.streams import read_text
from isogloss.text import stopwords
from isogloss.text.segmentation import check_segmented
from isogloss.text.splitter import Tokenizer
from isogloss.text.tokenizer import tokenize
from isogloss.vectors.embedding import UnknownWord
from isogloss.vectors.keyed import KeyedVectors
from isogloss.vectors.search import unit

Text: TypeAlias = str | os.PathLike[str]
StopWords: TypeAlias = Iterable[str] | os.PathLike[str] | None

_BLOCK = 512
_WIDEST_GAP = 2
_FILE_NAME = re.compile(r"\S{1,250}\.(?:txt|md|text|cor)(?:\.gz)?")


class Coverage(NamedTuple):
    """How much of a text's content words, names aside, the vectors know."""

    language: str | None
    """None if it could not be told, and then the English stop words are dropped."""
    tokens: int
    unknown_tokens: int
    unknown: list[UnknownWord]
    """Most frequent first."""
    inferred: bool
    """Whether the unknown words got vectors from their subwords. If not, their pairs are missing."""


@dataclass
class Neighbours:
    """`words` have a row each in `vectors` and `word_counts`. The other arrays have a value per distinct pair."""

    words: list[str]
    vectors: np.ndarray
    word_counts: np.ndarray
    first: np.ndarray
    second: np.ndarray
    counts: np.ndarray
    gaps: np.ndarray
    """The fewest words that ever stand between the two."""
    sentences: list[str]
    coverage: Coverage

    def cosines(self) -> np.ndarray:
        units = unit(self.vectors)
        blocks = (slice(start, start + _BLOCK) for start in range(0, len(self.first), _BLOCK))
        products = [np.einsum("ij,ij->i", units[self.first[block]], units[self.second[block]]) for block in blocks]
        return np.concatenate(products).clip(-1, 1)


def find_neighbours(
    text: Text,
    vectors: KeyedVectors,
    *,
    language: str | None,
    stop_words: StopWords,
    keep: Iterable[str],
    min_length: int | None,
    min_count: int,
    names: bool,
    raw: bool,
    tokenizer: Tokenizer | None,
    close: bool,
) -> Neighbours:
    """Pair each content word with the next. Names and words without a vector part their neighbours.

    A pair stays within a sentence and, if `close`, spans no punctuation and few words. `raw` lifts both limits.
    """
    if raw:
        names, min_length = True, 4 if min_length is None else min_length
    if not isinstance(vectors, KeyedVectors):
        raise SettingError(f"vectors must be KeyedVectors, as from isogloss.load, not {type(vectors).__name__}")
    language = stopwords.language_code(language) if language else None
    document = _read(text, tokenizer or (vectors.splitter.tokenizer() if vectors.splitter.kind == "custom" else None))
    spoken = _language_of_vectors(vectors)
    counts = dict(zip(document.words, document.counts().tolist(), strict=True))
    language = language or stopwords.guess_language(counts, likely=spoken)
    dropped = _word_set(stop_words, "stop_words") if stop_words is not None else stopwords.stop_words(language or "en")
    document = with_phrases(document, vectors.splitter.phrases, dropped)
    words, ids = document.words, document.ids

    wanted = _word_set(keep, "keep")
    kept = np.array([word in wanted or word.lower() in wanted for word in words])
    stop = np.array([word in dropped or _is_short(word, min_length) for word in words]) & ~kept
    numbers = np.array([word[0].isdigit() for word in words]) & ~kept
    named = find_names(document, language, stop) & ~kept[ids]

    content = np.flatnonzero(~stop & ~numbers)
    keys = [_key(words[word], document.spellings[word], vectors) for word in content]
    known = np.zeros(len(words), bool)
    known[content] = [key is not None for key in keys]
    uses = np.bincount(ids if names else ids[~named], minlength=len(words)) * (~stop & ~numbers)
    coverage = _coverage(words, uses, known, language, vectors.infers_unseen_words)
    _check_language(coverage, spoken)

    usable = (known | vectors.infers_unseen_words)[content] & (uses[content] >= max(min_count, 1))
    content = content[usable]
    matrix = vectors.get_vectors(
        key or words[word] for word, key in zip(content, np.array(keys, object)[usable], strict=True)
    )
    content, matrix = content[matrix.any(1)], matrix[matrix.any(1)]  # a word too short for any subword gets zeros
    rows = np.full(len(words), -1)
    rows[content] = np.arange(len(content))
    token_rows = rows[ids] if names else np.where(named, -1, rows[ids])

    tokens = np.flatnonzero(~(stop | numbers)[ids] if raw else ~stop[ids] | numbers[ids])
    left, right = tokens[:-1], tokens[1:]
    paired = (token_rows[left] >= 0) & (token_rows[right] >= 0) & (ids[left] != ids[right])
    if not raw:
        stretches = document.after_break.cumsum() if close else document.sentence_ids
        paired &= stretches[left] == stretches[right]
        if close:
            paired &= right - left <= _WIDEST_GAP + 1
    left, right = left[paired], right[paired]
    if not len(left):
        raise DataError(
            f"no two of the text's content words stand together and both have a vector ({coverage.tokens:,} content "
            f"words, {coverage.unknown_tokens:,} of them unknown): give a longer text, or other vectors"
            + (f", or a min_count below {min_count}" if min_count > 1 else "")
        )

    closest_first = np.argsort(right - left, kind="stable")
    left, right = left[closest_first], right[closest_first]
    codes = token_rows[left] * len(content) + token_rows[right]
    _, examples, pair_counts = np.unique(codes, return_index=True, return_counts=True)
    left, right = left[examples], right[examples]
    return Neighbours(
        [words[word] for word in content],
        matrix,
        uses[content],
        token_rows[left],
        token_rows[right],
        pair_counts,
        right - left - 1,
        document.quote(left),
        coverage,
    )


def paired_word(typed: str, paired: Collection[str], coverage: Coverage) -> str:
    """The word among `paired` that the user means, or an error that says why there is none."""
    word = _forms(typed)[-1].removesuffix("'s")
    for spelling in (typed, word, "_".join(typed.split())):
        if spelling in paired:
            return spelling
    if not coverage.inferred and any(word == entry.word for entry in coverage.unknown):
        raise UnpairedWordError(typed, reason="it has no vector")
    raise UnpairedWordError(typed, paired)


class UnpairedWordError(UnknownWordError):
    """A word is in none of a text's pairs."""

    def __init__(self, word: object, known: Iterable[object] = (), reason: str = "") -> None:
        super().__init__(word, known)
        self.reason = reason or "it is not in the text, stands alone, or was dropped as a name or stop word (see keep)"

    def __str__(self) -> str:
        near = " or ".join(map(repr, self.suggestions()))
        return f"{self.word!r} is in no pair: {self.reason}" + (f"; did you mean {near}?" if near else "")


def _read(text: Text, tokenizer: Tokenizer | None) -> Document:
    if not isinstance(text, str | os.PathLike):
        raise SettingError(f"text must be a string, or the Path of a file, not {type(text).__name__}")
    if isinstance(text, str) and _FILE_NAME.fullmatch(text):
        raise DataError(f"a string is the text itself: to read the file, pass Path({text!r})")
    name, content = ("the text", text) if isinstance(text, str) else (str(text), read_text(text))
    if tokenizer is None:
        check_segmented(content, name)
    document = read_document(content, tokenizer)
    if not document.words:
        raise DataError(f"{name} is empty: it holds no words")
    return document


def _is_unspaced(word: str) -> bool:
    """Thai and Lao, kana, or Chinese characters."""
    return "\u0e00" <= word[0] <= "\u0eff" or "\u3040" <= word[0] <= "\u30ff" or "\u4e00" <= word[0] <= "\u9fff"


def _is_short(word: str, min_length: int | None) -> bool:
    """By default no word is short in a script where one or two signs make a word, as in Chinese or Korean."""
    if min_length is None:
        return len(word) < 3 and not (_is_unspaced(word) or "\uac00" <= word[0] <= "\ud7a3")
    return len(word) < min_length


def _word_set(words: StopWords, name: str) -> frozenset[str]:
    if isinstance(words, os.PathLike):
        words = [line for line in read_text(words).splitlines() if not line.startswith("#")]
    elif isinstance(words, str) or not isinstance(words, Iterable):
        raise SettingError(f"{name} must be a list of words or the Path of a file, not {words!r}")
    return frozenset(form.removesuffix("'s") for entry in words for form in (entry, *_forms(entry)))


def _forms(typed: str) -> list[str]:
    """Its words, and last the phrase that they would make."""
    words = tokenize(typed)
    return [*words, "_".join(words)]


def _key(word: str, spelling: str, vectors: KeyedVectors) -> str | None:
    """Vectors that keep case may know a word only with its capital, as they do German nouns."""
    for key in (word, spelling[: len(word)], word.capitalize()):
        if (row := vectors.get_index(key, -1)) >= 0 and vectors.norms[row] > 0:
            return key
    return None


def _language_of_vectors(vectors: KeyedVectors) -> str | None:
    """Vector files put their most frequent words first, and those are stop words."""
    return stopwords.guess_language({str(key).lower(): 1 for key in islice(vectors.index_to_key, 200)})


def _coverage(words: list[str], uses: np.ndarray, known: np.ndarray, language: str | None, inferred: bool) -> Coverage:
    missing = np.flatnonzero(~known & (uses > 0))
    unknown = [UnknownWord(words[word], int(uses[word])) for word in missing[np.argsort(-uses[missing], kind="stable")]]
    return Coverage(language, int(uses.sum()), int(uses[missing].sum()), unknown, inferred)


def _check_language(coverage: Coverage, spoken: str | None) -> None:
    """Vectors from the web know a good part of other languages' words, so a low share alone would not tell."""
    if not coverage.tokens:
        return
    written, known = coverage.language, 1 - coverage.unknown_tokens / coverage.tokens
    examples = ", ".join(repr(entry.word[:30]) for entry in coverage.unknown[:3])
    facts = f"they know {known:.0%} of its content words, and lack {examples}"
    if written and spoken and written != spoken and known < 0.8:
        text, vectors = stopwords.language_name(written), stopwords.language_name(spoken)
        raise DataError(f"the text seems to be in another language ({text}) than the vectors ({vectors}): {facts}")
    if known < 0.1:
        raise DataError(f"the text seems to be in another language than the vectors, or on another subject: {facts}")
