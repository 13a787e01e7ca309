"""Telling names from common words by their capitals."""

import numpy as np

from isogloss.association.document import Document, lengths

_GERMAN_NOUN_ENDINGS = tuple(
    ending + plural
    for ending in ("ung", "heit", "keit", "schaft", "tion", "tät", "ismus", "nis")
    for plural in ("", "en")
)
_GERMAN_CONTRACTIONS = {"am", "beim", "das", "im", "ins", "vom", "zum", "zur", "ein", "kein", "mein", "sein", "ihr"}
_GERMAN_LOOKALIKES = {"aber", "oder", "über", "unter", "hinter", "gegen", "neben", "zwischen", "wegen", "ohne", "wie"}


def find_names(document: Document, language: str | None, stop: np.ndarray) -> np.ndarray:
    """Whether each token is a name, or part of one. `stop` says which of the document's words are stop words."""
    ids, size = document.ids, len(document.words)
    marked = document.capital & ~document.opening & ~stop[ids]
    if language == "de":
        return _german_names(document)[ids] & document.capital
    capitals, lower = np.bincount(ids[marked], minlength=size), np.bincount(ids[~document.capital], minlength=size)
    # At the start of a sentence the capital says nothing, so go by the word's other uses, or by a name after it.
    leads = np.append(marked[1:] & ~document.after_break[1:], False)
    named = marked | (document.capital & ((leads & (lower == 0)[ids]) | (capitals > lower)[ids]))
    # "van", "bin" and their like are short, and hardly ever stand anywhere but before a name.
    before = np.bincount(ids[leads], minlength=size)
    particles = (before > 1) & (before > 0.8 * document.counts()) & (lengths(document.words) <= 3)
    return named | (leads & particles[ids])


def _german_names(document: Document) -> np.ndarray:
    """Every German noun has a capital, but names seldom follow an article, a number or an inflected adjective."""
    ids, size = document.ids, len(document.words)
    inflected = np.array(
        [
            word in _GERMAN_CONTRACTIONS
            or word[0].isdigit()
            or (word.endswith(("e", "em", "en", "er", "es")) and word not in _GERMAN_LOOKALIKES)
            for word in document.words
        ]
    )
    introduces = inflected[ids] & (document.opening | ~document.capital)
    introduced = np.append(False, introduces[:-1]) & ~document.after_break
    marked = document.capital & ~document.opening
    capitals, lower = np.bincount(ids[marked], minlength=size), np.bincount(ids[~document.capital], minlength=size)
    common = np.array([word.endswith(_GERMAN_NOUN_ENDINGS) for word in document.words])
    return (capitals > lower) & (4 * np.bincount(ids[marked & introduced], minlength=size) < capitals) & ~common
