"""Splitting prose into sentences, by rules that need no model of the language."""

import math
from collections.abc import Iterator
from itertools import pairwise

import regex

_TITLES = "Mr|Mrs|Ms|Dr|Prof|St|Mt|Gen|Col|Capt|Lt|Sgt|Rev|Sen|Gov|Mme|Mlle|Sr|Sra|Hr|Nr|Fig|Vol|vs|cf|pp|ca|bzw|vgl"
_CLOSERS = r"""(?:["'\p{Pi}\p{Pf}\p{Pe}]| »(?!\w)){0,3}+"""  # French sets its quotation marks off by a space
_END = regex.compile(
    # The terminator comes first, so that the engine can skip to it.
    rf"[.!?…।॥؟۔։።](?<!(?<![\w'’])(?:\p{{L}}|{_TITLES})\.){_CLOSERS}(?=\s++(?!\p{{Ll}}))"
    rf"|[。！？][。！？]*+{_CLOSERS}"
)
_NEW_ITEM = regex.compile(r"[-*•–—] |\p{Lu}[\w.]{0,15}(?: \d+)?: ")  # a bullet, or a speaker in a transcript
_WIDEST_WRAP = 160


def split_sentences(text: str) -> list[str]:
    """The sentences of a text, with single spaces for its white space.

    A blank line always ends a sentence. A single line break does, as after a heading, unless it looks like wrapping.

    >>> split_sentences('Dreams\\nDr. S. Freud asked "Why?" Nobody knew, i.e. not\\nyet.')
    ['Dreams', 'Dr. S. Freud asked "Why?"', 'Nobody knew, i.e. not yet.']
    """
    marked = _END.sub("\\g<0>\n", "\n".join(_paragraphs(text)))
    return list(filter(None, map(str.strip, marked.split("\n"))))


def _paragraphs(text: str) -> Iterator[str]:
    # Of all white space only the plain space is printable, so most lines need not be taken apart.
    lines = [
        line.strip() if line.isprintable() and "  " not in line else " ".join(line.split())
        for line in text.splitlines()
    ]
    lengths = sorted(filter(None, map(len, lines))) or [0]
    usual = lengths[len(lengths) * 9 // 10]
    full = max(25, 0.65 * usual) if usual <= _WIDEST_WRAP else math.inf
    start = 0
    for number, (above, line) in enumerate(pairwise(lines), 1):
        wraps = above and line and (len(above) >= full or (line[0].islower() and len(above) <= _WIDEST_WRAP))
        if not wraps or _NEW_ITEM.match(line):
            yield " ".join(lines[start:number])
            start = number
    yield " ".join(lines[start:])
