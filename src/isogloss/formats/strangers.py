"""Naming the files that people take for vectors."""

import re
from collections.abc import Sequence

from isogloss.errors import FormatError
from isogloss.formats.source import Source

_PICKLE = (
    "is a pickle, as gensim's save() writes; isogloss never opens those, since they can run code. "
    "If you trust it, load it in gensim and call save_word2vec_format() or save_facebook_model()"
)
_MARKS = {
    rb"\s*\Z": "is empty",
    rb"\x80[\x02-\x05]|ccopy_reg\n": _PICKLE,
    rb"(?i:(\xef\xbb\xbf)?\s*<(!doctype|html|head|\?xml|!--)(?!\S*[ \t]+-?\d))": (
        "is a web page, not vectors: the download failed, or needs a sign-in"
    ),
    rb"version https://git-lfs": "is a Git LFS pointer, not the file itself: run git lfs pull",
    rb"\x93NUMPY": "is one NumPy array, without words: save both with numpy.savez(path, words=..., vectors=...)",
    rb"(?s:.{257})ustar[\0 ]": "is a tar archive: unpack it, and open the vectors inside",
    rb"7z\xbc\xaf|Rar!\x1a": "is a 7-Zip or RAR archive: unpack it, and open the vectors inside",
}
_FRACTION = r"-?\d*[.,]\d+(?:[eE][-+]?\d+)?"
_CSV = rb"([^\n]*+\n){0,6}?[^\n]{0,200}?([,;] ?-?\d[-+.,;\de ]*+\r?(\n|\Z)|([,;]-?\d+\.\d+){2}[,;])"


def describe(head: bytes) -> str | None:
    """What a file is, if it bears the mark of something other than vectors."""
    return next((description for mark, description in _MARKS.items() if re.match(mark, head)), None)


def check_words(source: Source, keys: Sequence[object]) -> None:
    """Raise for a bare matrix, whose first column has been taken for the words."""
    first = keys[:20]
    if len(first) > 2 and sum(bool(re.fullmatch(_FRACTION, str(key))) for key in first) > 0.75 * len(first):
        raise FormatError(f"{source.name} holds numbers but no words: put each row's word in a first column")


def refusal(source: Source) -> FormatError:
    """The error for a file in no vector format."""
    if description := describe(source.head):
        return FormatError(f"{source.name} {description}")
    if re.match(_CSV, source.head):
        return FormatError(
            f"{source.name} is a table, but not of vectors: "
            "it needs one column of words and two or more of numbers, below one row of headings at most"
        )
    return FormatError(
        f"{source.name} is not a vector file: isogloss reads word2vec, GloVe, fastText, .npz, its own .safetensors, "
        "and tables of one word and its numbers on each row. To make vectors from a text, use isogloss train"
    )
