"""Telling when a text's words have no spaces between them, which the tokeniser cannot mend."""

import regex

from isogloss.errors import DataError

_SAMPLE = 4096  # characters
# Each script with the characters per space that its text stays well under once it is segmented.
_UNSPACED = {
    "Chinese or Japanese": (regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]"), 8),
    "Thai, Lao, Khmer or Burmese": (regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"), 12),
}


def check_segmented(text: str, name: str) -> None:
    """Raise if the text is mostly in a script that is written without spaces, and has too few of them."""
    if text.isascii():
        return
    sample = text[: _SAMPLE // 2] + text[max(len(text), _SAMPLE) // 2 :][: _SAMPLE // 2]
    letters, spaces = sum(map(str.isalpha, sample)), sample.count(" ") + sample.count("\t") + sample.count("\u3000")
    for languages, (script, per_space) in _UNSPACED.items():
        if len(script.findall(sample)) > max(letters / 2, per_space * (spaces + 1)):
            raise DataError(
                f"{name} looks like {languages} without spaces between the words: segment it first, "
                "or pass a segmenter as tokenizer= in Python"
            )
