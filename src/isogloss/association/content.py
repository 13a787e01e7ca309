"""The content words of a text: those that are no stop words, numbers or names, and that have a vector."""

import os
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias, TypedDict

import numpy as np

from isogloss.association.document import Document, lengths, read_document
from isogloss.association.names import find_names
from isogloss.association.phrasing import with_phrases
from isogloss.errors import DataError, SettingError, UnknownOptionError, UnknownWordError
from isogloss.formats.streams import PathLike, read_text
from isogloss.text import stopwords
from isogloss.text.segmentation import check_segmented
from isogloss.text.splitter import Tokenizer
from isogloss.text.tokenizer import tokenize
from isogloss.vectors.embedding import UnknownWord
from isogloss.vectors.keyed import KeyedVectors
from isogloss.vectors.loading import load

Text: TypeAlias = str | os.PathLike[str]
WordList: TypeAlias = Iterable[str] | os.PathLike[str]

_FILE_NAME = re.compile(r"\S{1,250}\.(?:txt|md|text|cor|docx?|pdf|rtf|odt)(?:\.gz)?", re.IGNORECASE)
_WEB_PAGE = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)\b", re.IGNORECASE)
_LINE_END_HYPHEN = re.compile(r"[-‐\xad][ \t]*(?:\r\n?|\n)[ \t]*([^\W\d_]+)(\S*[ \t]+(?=\S))?")
_LAST_LETTERS = re.compile(r"[^\W\d_]+\Z")
# Thai and Lao, kana, Chinese characters and Hangul, where one or two signs make a word.
_DENSE_SCRIPTS = ("\u0e00", "\u0eff"), ("\u3040", "\u30ff"), ("\u4e00", "\u9fff"), ("\uac00", "\ud7a3")


class TextOptions(TypedDict, total=False):
    """Which of a text's words count. `isogloss.associations` describes each option."""

    language: str | None
    stop_words: WordList | None
    keep: WordList
    min_length: int | None
    min_count: int
    names: bool
    raw: bool
    tokenizer: Tokenizer | None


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

    def __repr__(self) -> str:
        return f"<Coverage: {self.summary()}>"

    def summary(self) -> str:
        if not self.unknown:
            return f"all {self.tokens:,} content words have a vector"
        fate = "got their vectors from subwords" if self.inferred else "have no vector and are left out"
        words = ", ".join(f"{word} ({count:,})" for word, count in self.unknown[:8])
        return f"{self.unknown_tokens / self.tokens:.1%} of the content words {fate}: {words}"


@dataclass
class Content:
    """`words` have a row each in `vectors` and `counts`."""

    document: Document
    words: list[str]
    vectors: np.ndarray
    counts: np.ndarray
    rows: np.ndarray
    """Each token's row, or -1."""
    skipped: np.ndarray
    """Whether a pair may reach across the token."""
    coverage: Coverage


def check_options(options: TextOptions) -> None:
    if unknown := sorted(options.keys() - TextOptions.__annotations__.keys()):
        known = ", ".join(TextOptions.__annotations__)
        raise UnknownOptionError(f"there is no option {unknown[0]!r}; those for a text are {known}")


def find_content(text: Text, vectors: KeyedVectors | PathLike, options: TextOptions) -> Content:
    check_options(options)
    vectors = load(vectors) if isinstance(vectors, str | os.PathLike) else vectors
    if not isinstance(vectors, KeyedVectors):
        raise SettingError(f"vectors must be KeyedVectors, as from isogloss.load, not {type(vectors).__name__}")
    raw, language, own_list = options.get("raw", False), options.get("language"), options.get("stop_words")
    language = stopwords.language_code(language) if language else None
    document = _read(text, vectors, options.get("tokenizer"))
    spoken = stopwords.language_of_keys(vectors.index_to_key)
    counts = dict(zip(document.words, document.counts().tolist(), strict=True))
    language = language or stopwords.guess_language(counts, likely=spoken)
    dropped = stopwords.stop_words(language or "en") if own_list is None else _word_set(own_list, "stop_words")
    document = with_phrases(document, vectors.splitter.phrases, dropped)
    words, ids = document.words, document.ids

    initials, min_length = np.array(words, "U1"), options.get("min_length")
    short = lengths(words) < ((4 if raw else 3) if min_length is None else min_length)
    if min_length is None and not raw:
        short &= ~np.any([(low <= initials) & (initials <= high) for low, high in _DENSE_SCRIPTS], axis=0)
    wanted = _word_set(options.get("keep") or (), "keep")
    kept = _among(words, wanted) | _among(map(str.lower, words), wanted) if wanted else np.zeros(len(words), bool)
    stop, numbers = (_among(words, dropped) | short) & ~kept, np.strings.isdigit(initials) & ~kept
    counted = ~(stop | numbers)[ids]
    if not (raw or options.get("names")):
        counted &= ~find_names(document, language, stop) | kept[ids]
    uses = np.bincount(ids[counted], minlength=len(words))

    used = np.flatnonzero(uses)
    table_rows = _table_rows(document, used.tolist(), vectors)
    missing = used[table_rows < 0]
    missing = missing[np.argsort(-uses[missing], kind="stable")]
    unknown = list(map(UnknownWord, map(words.__getitem__, missing.tolist()), uses[missing].tolist()))
    coverage = Coverage(language, int(uses.sum()), int(uses[missing].sum()), unknown, vectors.infers_unseen_words)
    _check_language(coverage, spoken)

    usable = ((table_rows >= 0) | coverage.inferred) & (uses[used] >= options.get("min_count", 1))
    used, table_rows = used[usable], table_rows[usable]
    matrix = vectors.vectors_at(table_rows)
    if coverage.inferred:
        matrix[table_rows < 0] = vectors.get_vectors(words[word] for word in used[table_rows < 0])
        used, matrix = used[matrix.any(1)], matrix[matrix.any(1)]  # a word too short for any subword gets zeros
    rows = np.full(len(words), -1)
    rows[used] = np.arange(len(used))
    skipped = (stop | numbers if raw else stop & ~numbers)[ids]
    chosen = list(map(words.__getitem__, used.tolist()))
    return Content(document, chosen, matrix, uses[used], np.where(counted, rows[ids], -1), skipped, coverage)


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


def _read(text: Text, vectors: KeyedVectors, tokenizer: Tokenizer | None) -> Document:
    if not isinstance(text, str | os.PathLike):
        raise SettingError(f"text must be a string, or the Path of a file, not {type(text).__name__}")
    if isinstance(text, str) and _FILE_NAME.fullmatch(text):
        raise DataError(f"a string is the text itself: to read the file, pass Path({text!r})")
    name, content = ("the text", text) if isinstance(text, str) else (str(text), read_text(text))
    if _WEB_PAGE.match(content):
        raise DataError(f"{name} is a web page, whose tags would count as words: save it as plain text")
    if tokenizer is None and vectors.splitter.kind == "custom":
        tokenizer = vectors.splitter.tokenizer()
    if tokenizer is None:
        check_segmented(content, name)
    document = read_document(_unhyphenated(content, vectors), tokenizer)
    if not document.words:
        raise DataError(f"{name} is empty: it holds no words")
    return document


def _unhyphenated(text: str, vectors: KeyedVectors) -> str:
    """Words that a line's end divides, as in text from a PDF, made whole again if the vectors know them."""

    def mended(found: re.Match[str]) -> str:
        head = _LAST_LETTERS.search(text, max(found.start() - 40, 0), found.start())
        if not head or not found[1].islower():
            return found[0]
        hyphen = "" if found[0][0] == "\xad" or vectors.resolve(head[0] + found[1]) else found[0][0]
        # The line ends after the word instead, since the lengths of lines tell wrapping from paragraphs.
        return hyphen + found[1] + (f"{found[2]}\n" if found[2] else "")

    return _LINE_END_HYPHEN.sub(mended, text)


def _among(words: Iterable[str], listed: frozenset[str]) -> np.ndarray:
    return np.fromiter(map(listed.__contains__, words), bool)


def _word_set(words: WordList, name: str) -> frozenset[str]:
    if isinstance(words, os.PathLike):
        words = stopwords.read_list(words)
    elif isinstance(words, str) or not isinstance(words, Iterable):
        raise SettingError(f"{name} must be a list of words or the Path of a file, not {words!r}")
    return frozenset(form.removesuffix("'s") for entry in words for form in (entry, *_forms(entry)))


def _forms(typed: str) -> list[str]:
    """Its words, and last the phrase that they would make."""
    words = tokenize(typed)
    return [*words, "_".join(words)]


def _table_rows(document: Document, used: list[int], vectors: KeyedVectors) -> np.ndarray:
    """Each word's row in the vectors, or -1. Those that keep case may know a word only with its capital."""
    find, words, spellings = vectors.key_to_index.get, document.words, document.spellings
    rows = np.full(len(used), -1)
    for spell in words.__getitem__, lambda at: spellings[at][: len(words[at])], lambda at: words[at].capitalize():
        lacking = np.flatnonzero(rows < 0)
        found = np.array([find(spell(used[place]), -1) for place in lacking.tolist()], int)
        known = np.flatnonzero(found >= 0)
        known = known[vectors.norms[found[known]] > 0]
        rows[lacking[known]] = found[known]
    return rows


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
