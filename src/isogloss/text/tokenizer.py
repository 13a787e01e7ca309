"""The one tokeniser.

No word reaches across white space, so a text's words are those of its white-space-separated chunks, in order.
The corpus reader relies on that to tokenise each distinct chunk only once.
"""

import unicodedata
from collections.abc import Iterator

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
_WORD = regex.compile(rf"(?V1){_ELIDED}|{_LETTER}{_RUN}*(?:(?:{_INNER}){_RUN}+)*")

_COMPATIBILITY_FORMS = regex.compile(r"[\ufb00-\ufdef\ufe70-\ufefc\uff10-\uff9f]+")  # ligatures, wide letters
_SPELLING = str.maketrans("’ʼ`´", "''''", "\u00ad\u0640\ufe0e\ufe0f")  # soft hyphen, tatweel, emoji selectors
_TURKISH = regex.compile("[ğĞıİşŞ]")
# Turkish avoids two vowels in a row; Iaşi does not.
_DOTLESS_CAPITAL = regex.compile("(?<![aeiouAEOU])I(?![aeiouAEOU])")


def tokenize(text: str) -> list[str]:
    """The lower-case words of a text, in composed (NFC) spelling, without punctuation.

    >>> tokenize("L'été, déjà! Don’t pay 1,250.50")
    ['l', 'été', 'déjà', "don't", 'pay', '1,250.50']
    """
    if not isinstance(text, str):
        raise DataError(f"a text must be a string, not {text!r:.60}; drop missing values, or make them ''")
    if text.isascii():
        lower = text.lower()
        return [lower] if lower.isalnum() else _WORD.findall(lower.replace("`", "'"))
    return [word for written in _WORD.findall(text) if (word := fold(written))]


def find_words(text: str) -> Iterator[regex.Match[str]]:
    """Each word as it is written, with its place in the text. `fold` turns it into its token."""
    return _WORD.finditer(text)


def fold(written: str) -> str:
    """The token of one written word; empty if it held nothing but decoration."""
    if written.isascii():
        return written.lower().replace("`", "'")
    word = _COMPATIBILITY_FORMS.sub(lambda found: unicodedata.normalize("NFKC", found[0]).replace(" ", ""), written)
    word = unicodedata.normalize("NFC", word.translate(_SPELLING))
    if _TURKISH.search(word):
        word = _DOTLESS_CAPITAL.sub("ı", word).replace("İ", "i")
    return unicodedata.normalize("NFC", word.lower())
