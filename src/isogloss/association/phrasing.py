"""Finding in a document the phrases that its vectors were trained with."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from isogloss.association.document import Document
from isogloss.text.phrases import FrozenPhrases

_BREAK = "\n"  # no word, so no phrase reaches across it


def with_phrases(document: Document, layers: Sequence[FrozenPhrases], stop_words: Collection[str]) -> Document:
    """Each phrase as one token, spelled as its key. None spans punctuation, or begins or ends with a stop word."""
    for layer in layers:
        keys = {}
        for key in reversed(layer.export_phrases()):
            parts = _plain(key, layer.delimiter).split(layer.delimiter or None)
            if parts[0] not in stop_words and parts[-1] not in stop_words:
                keys[_plain(key, layer.delimiter)] = key
        joiner = FrozenPhrases.of(dict.fromkeys(keys, 1), layer.connector_words, layer.delimiter, 0)
        document = _joined(document, joiner, keys)
    return document


def _plain(key: str, delimiter: str) -> str:
    """As a document spells it: in lower case, without possessives."""
    return key.lower().replace(f"'s{delimiter}", delimiter).removesuffix("'s")


def _joined(document: Document, joiner: FrozenPhrases, keys: dict[str, str]) -> Document:
    plain = np.array([_plain(word, joiner.delimiter) for word in document.words], object)
    breaks = np.flatnonzero(document.after_break)
    words = np.insert(plain[document.ids], breaks, _BREAK).tolist()
    tokens = np.insert(np.arange(len(document.ids)), breaks, -1)
    places: list[int] = []
    joined = joiner.join(words, places)

    index = {word: number for number, word in enumerate(document.words)}
    ids, capital, opening = document.ids.copy(), document.capital.copy(), document.opening.copy()
    kept, absorbed = np.ones(len(ids), bool), 0
    for place in places:
        start = end = place + absorbed
        while joiner.delimiter.join(words[start : end + 1]) != joined[place]:
            end += 1
        absorbed += end - start
        first, last = tokens[start], tokens[end]
        ids[first] = index.setdefault(keys[joined[place]], len(index))
        kept[first + 1 : last + 1] = False
        if capital[last] and not opening[last]:  # a name, even at the start of a sentence
            capital[first], opening[first] = True, False
    return replace(
        document,
        words=list(index),
        spellings=[*document.spellings, *list(index)[len(document.words) :]],
        ids=ids[kept],
        sentence_ids=document.sentence_ids[kept],
        offsets=document.offsets[kept],
        capital=capital[kept],
        after_break=document.after_break[kept],
        opening=opening[kept],
    )
