"""The one tokeniser.

No word reaches across white space, so a text's words are those of its white-space-separated chunks, in order.
The corpus reader relies on that to tokenise each distinct chunk only once.
"""

import re
import unicodedata

import regex

from isogloss.errors import DataError

_LATIN = map(chr, (*range(0x41, 0x250), *range(0x1E00, 0x1F00)))
_VOWELS = "".join(letter for letter in _LATIN if unicodedata.normalize("NFD", letter)[0].lower() in "aeiouyhœæ")
# French, Italian and Catalan little words that lose their vowel and lean on the next word.
_ELIDED = (
    r"(?i:[cdjlmnst]|(?:jus|lors|puis|quoi)?qu|(?:a|da|de|ne|que|su)ll|quest|un)"
    rf"(?=['’ʼ`´][{_VOWELS}])"
)
# Inside a word: apostrophes, Catalan's middle dot, Hebrew's gereshes, and the joiners of Persian and Indic spelling.
_INNER = r"(?<=[\p{L}\p{M}])['’ʼ`´·׳״\u200c\u200d](?=[\p{L}\p{M}])|(?<=\d)[.,](?=\d)|_+|\u00ad"
_LETTER = r"[\p{L}\p{N}--ʼ]"  # Unicode counts that apostrophe as a letter
_RUN = r"[\p{L}\p{N}\p{M}--ʼ]"
_PLAIN = "[a-zA-Z]++(?= )"  # only a short cut
_WORD = regex.compile(rf"(?V1)({_PLAIN}|{_ELIDED}|{_LETTER}{_RUN}*(?:(?:{_INNER}){_RUN}+)*)")
# Another short cut, for the commonest chunks of several words: "c'est", "est-ce", "well-known".
_SIMPLE = re.compile(rf"(?:([cdjlmnst]|qu)'(?=[{_VOWELS}]))?([^\W_]+)(?:-([^\W_]+))?")

_COMPATIBILITY = "\ufb00-\ufdef\ufe70-\ufefc\uff10-\uff9f"  # ligatures, wide letters
_DECORATION = "\u00ad\u0640\ufe0e\ufe0f"  # soft hyphen, tatweel, emoji selectors
_COMPATIBILITY_FORMS = re.compile(f"[{_COMPATIBILITY}]+")
_SPELLING = str.maketrans("’ʼ`´", "''''", _DECORATION)
_TURKISH = re.compile("[ğĞıİşŞ]")
# Turkish avoids two vowels in a row; Iaşi does not.
_DOTLESS_CAPITAL = re.compile("(?<![aeiouAEOU])I(?![aeiouAEOU])")
# What needs more than lower case. Sigma's small form depends on where its word ends.
_INTRICATE = re.compile(f"[{_COMPATIBILITY}{_DECORATION}ʼ´ğĞıİşŞΣ]")


def tokenize(text: str) -> list[str]:
    """The lower-case words of a text, in composed (NFC) spelling, without punctuation.

    >>> tokenize("L'été, déjà! Don’t pay 1,250.50")
    ['l', 'été', 'déjà', "don't", 'pay', '1,250.50']
    """
    if not isinstance(text, str):
        raise DataError(f"a text must be a string, not {text!r:.60}; drop missing values, or make them ''")
    lower = _lowered(text)
    if lower is None:
        return [word for written in _WORD.findall(text) if (word := fold(written))]
    if lower.isalnum():
        return [lower]
    words = []
    for chunk in lower.split():  # most need no pattern, which is several times slower than these tests
        if chunk.isalnum():
            words.append(chunk)
        elif (bare := chunk.strip('.,;:!?"()')).isalnum():
            words.append(bare)
        elif bare and (simple := _SIMPLE.fullmatch(bare)):
            words += filter(None, simple.groups())
        elif bare:
            words += _WORD.findall(bare)
    return words


def split_words(text: str) -> list[str]:
    """What lies between the words, alternating with each word as it is written. `fold` turns that into its token."""
    return _WORD.split(text)


def fold(written: str) -> str:
    """The token of one written word; empty if it held nothing but decoration."""
    if (lower := _lowered(written)) is not None:
        return lower
    word = _COMPATIBILITY_FORMS.sub(lambda found: unicodedata.normalize("NFKC", found[0]).replace(" ", ""), written)
    word = unicodedata.normalize("NFC", word.translate(_SPELLING))
    if _TURKISH.search(word):
        word = _DOTLESS_CAPITAL.sub("ı", word).replace("İ", "i")
    return unicodedata.normalize("NFC", word.lower())


def _lowered(text: str) -> str | None:
    """The text in lower case with plain apostrophes, if that is all that `fold` would do to its words."""
    lower = text.lower().replace("`", "'")
    if text.isascii():
        return lower
    if _INTRICATE.search(text) or not unicodedata.is_normalized("NFC", text):
        return None
    return lower.replace("’", "'") if unicodedata.is_normalized("NFC", lower) else None
