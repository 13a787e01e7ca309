"""Splitting prose into sentences, by rules that need no model of the language."""

from collections.abc import Iterator

import regex

_TITLES = "Mr|Mrs|Ms|Dr|Prof|St|Mt|Gen|Col|Capt|Lt|Sgt|Rev|Sen|Gov|Mme|Mlle|Sr|Sra|Hr|Nr|Fig|Vol|vs|cf|pp|ca|bzw|vgl"
_CLOSERS = r"""(?:["'\p{Pi}\p{Pf}\p{Pe}]| »(?!\w)){0,3}+"""  # French sets its quotation marks off by a space
_END = regex.compile(
    # The terminator comes first, so that the engine can skip to it.
    rf"[.!?…।॥؟۔։።](?<!(?<![\w'’])(?:\p{{L}}|{_TITLES})\.){_CLOSERS}(?=\s++(?!\p{{Ll}}))"
    rf"|[。！？][。！？]*+{_CLOSERS}"
)
_WRAP_WIDTHS = range(45, 101)


def split_sentences(text: str) -> list[str]:
    """The sentences of a text, with single spaces for its white space.

    A blank line always ends a sentence. A single line break does, as after a heading, unless it looks like wrapping.

    >>> split_sentences('Dreams\\nDr. S. Freud asked "Why?" Nobody knew, i.e. not\\nyet.')
    ['Dreams', 'Dr. S. Freud asked "Why?"', 'Nobody knew, i.e. not yet.']
    """
    sentences = []
    for paragraph in _paragraphs(text):
        start = 0
        for end in (*(found.end() for found in _END.finditer(paragraph)), len(paragraph)):
            if sentence := paragraph[start:end].strip():
                sentences.append(sentence)
            start = end
    return sentences


def _paragraphs(text: str) -> Iterator[str]:
    lines: list[str] = []
    for written in text.splitlines():
        line = " ".join(written.split())
        if lines and not _wraps(lines[-1], line):
            yield " ".join(lines)
            lines = []
        if line:
            lines.append(line)
    yield " ".join(lines)


def _wraps(above: str, line: str) -> bool:
    if not line or line[0] in "-*•–—":
        return False
    return len(above) in _WRAP_WIDTHS or (line[0].islower() and len(above) < _WRAP_WIDTHS.stop)
