"""The explorer: one HTML file with a zoomable map, search, and each word's true neighbours."""

import base64
import hashlib
import html
import json
import re
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from isogloss.alignment.aligning import Vectors
from isogloss.alignment.joint import Alignment
from isogloss.association.content import Text, TextOptions, check_options
from isogloss.association.metric import SymmetryMetric
from isogloss.errors import SettingError
from isogloss.formats.atomic import check_writable, replacing
from isogloss.formats.streams import PathLike
from isogloss.plot import contents
from isogloss.plot.layout import METHODS, check_settings, layout, loosened
from isogloss.plot.palette import look
from isogloss.plot.words import MOST_MAPPED, Words, as_vectors, check_count, language_names, shown

_SCRIPTS = ("labels.js", "camera.js", "map.js", "gestures.js", "dom.js", "search.js", "panel.js", "main.js")
_MOST_NEIGHBOURS = 30
_GRID = 100_000  # places are whole numbers up to this


class Page(NamedTuple):
    output: str
    words: int
    bytes: int


def explore(
    vectors: Vectors | Alignment,
    output: PathLike,
    words: Words | None = None,
    *,
    topn: int = MOST_MAPPED,
    neighbours: int = 10,
    restrict_vocab: int | None = None,
    document: Text | None = None,
    score: str | SymmetryMetric = "cosine",
    languages: tuple[str, str] | None = None,
    method: str = "tsne",
    perplexity: float | None = None,
    seed: int = 0,
    title: str | None = None,
    **options: Unpack[TextOptions],
) -> Page:
    """Write a page of `words` (a list, or a dict of named lists), or else of the `topn` most frequent.

    Each has the `neighbours` that `most_similar` gives, among all words or the first `restrict_vocab`.
    An `Alignment` shows both `languages`, with translations. A `document` (text, or a `Path`) shows its own words with
    their topics, associations and sentences; `score` and further options are those of `isogloss.associations`.
    """
    check_options(options)
    if document is None and (options or score != "cosine"):
        raise SettingError(f"{next(iter(options), 'score')} goes with a document, and none is given")
    if (words is not None) + (document is not None) + isinstance(vectors, Alignment) > 1:
        raise SettingError("a page shows an alignment, a document or a list of words: give only one of them")
    if languages and not isinstance(vectors, Alignment):
        raise SettingError("languages names the two sides of an alignment, and these are plain vectors")
    if not 1 <= neighbours <= _MOST_NEIGHBOURS:
        raise SettingError(f"neighbours must be from 1 to {_MOST_NEIGHBOURS}, not {neighbours}")
    check_count(topn, MOST_MAPPED, "the explorer")
    check_settings(method, perplexity, seed)
    check_output(output)

    search = contents.Search(neighbours, restrict_vocab)
    if isinstance(vectors, Alignment):
        content = contents.of_alignment(vectors, topn, language_names(languages), search)
    elif document is not None:
        content = contents.of_document(as_vectors(vectors, "vectors"), document, topn, search, score, options)
    else:
        content = contents.of_vectors(as_vectors(vectors, "vectors"), words, topn, search, seed)

    places = loosened(layout(content.rows, method, perplexity=perplexity, seed=seed))
    places = places - places.min(axis=0)
    x, y = (places * (_GRID / (places.max() or 1))).round().astype(int).T.tolist()
    heading = shown(title or content.title)
    data = content.fields | {
        "about": f"{len(x):,} words · {METHODS[method]} of {content.rows.shape[1]} dimensions",
        "x": x,
        "y": y,
        "groups": [
            dict(zip(("name", "colour", "shape"), (name, *look(at)), strict=True))
            for at, name in enumerate(content.names)
        ],
    }
    page = _page(heading, data).encode()
    with replacing(output) as draft:
        draft.write_bytes(page)
    return Page(str(output), len(x), len(page))


def check_output(output: PathLike, *inputs: PathLike | None) -> None:
    if Path(output).suffix.lower() not in (".html", ".htm"):
        raise SettingError(f"the explorer is a web page, so {output} must end in .html")
    check_writable(output, inputs=inputs)


def _page(title: str, data: dict[str, Any]) -> str:
    assets = files("isogloss.plot") / "page"
    script = "\n".join((assets / name).read_text("utf-8") for name in _SCRIPTS)
    parts = {
        "title": html.escape(title),
        "style": (assets / "page.css").read_text("utf-8"),
        "script": script,
        # The page's policy lets only this script run, and lets nothing be fetched.
        "hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "data": json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
    }
    return re.sub(r"\{\{(\w+)\}\}", lambda slot: parts[slot[1]], (assets / "page.html").read_text("utf-8"))
