"""`associations` and `topics`: what the words of one document say together."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

import isogloss
from isogloss.cli.commands.queries import Limit
from isogloss.cli.groups import Document, DocumentVectors, Reading, Scoring, grouped
from isogloss.cli.output import JsonOption, note, print_json, print_rows
from isogloss.errors import SettingError

if TYPE_CHECKING:
    from isogloss.association.content import Coverage

app = typer.Typer()

Position = Annotated[Literal["either", "first", "second"], Option(help="Where --word stands in the pair.")]
Method = Annotated[Literal["communities", "components"], Option(help="Communities, or components within --band.")]

_SHOWN_WORDS = 12


@app.command()
@grouped
def associations(
    *,
    document: Document,
    vectors: DocumentVectors,
    topn: Annotated[int | None, Option("--topn", "-n", min=0, help="Pairs.  [default: 20; to a file, all]")] = None,
    expected: Annotated[bool, Option("--expected", help="Start from the most expected pairs.")] = False,
    word: Annotated[str | None, Option(help="Only the pairs of this word.")] = None,
    position: Position = "either",
    distribution: Annotated[bool, Option("--distribution", help="Print how the scores are spread.")] = False,
    output: Annotated[Path | None, Option("--output", "-o", help="Write the pairs as .csv, .tsv or .json.")] = None,
    scoring: Scoring,
    reading: Reading,
    limit: Limit = None,
    as_json: JsonOption = False,
) -> None:
    """Find the words that stand together in a document but far apart in meaning."""
    from isogloss.formats.atomic import check_writable
    from isogloss.formats.tables import check_table_output

    if word is None and position != "either":
        raise SettingError("--position needs a --word")
    writes_json = output is not None and output.name.lower().removesuffix(".gz").endswith(".json")
    inputs = document, vectors, scoring.score, reading.stop_words
    if output and writes_json:
        check_writable(output, inputs=inputs)
    elif output:
        check_table_output(output, *inputs)
    loaded = isogloss.load(vectors, limit=limit)
    pairs = isogloss.associations(document, loaded, score=scoring.load(), **reading.options(word))
    if word:
        pairs = pairs.with_word(word, position)
    count = 20 if topn is None and not output else topn
    chosen = pairs.expected(count) if expected else pairs.unexpected(count)
    if output:
        (chosen.to_json if writes_json else chosen.to_csv)(output)
        note(f"Wrote {len(chosen):,} pairs to {output}")
    if distribution and as_json:
        print_json(pairs.distribution())
    elif distribution:
        bins = pairs.distribution()
        most = max(1, *(entry.pairs for entry in bins))
        print_rows([entry._asdict() | {"share": "#" * round(40 * entry.pairs / most)} for entry in bins])
    elif as_json:
        print_json(chosen)
    elif not output:
        fields = "first", "second", "surprise", "score", "count"
        print_rows([{name: getattr(row, name) for name in fields} | {"sentence": row.excerpt()} for row in chosen])
    if word and not pairs:
        note(f"{word!r} never stands {position} in a pair.")
    _note_coverage(pairs.coverage, reading.stop_words)


@app.command()
@grouped
def topics(
    *,
    document: Document,
    vectors: DocumentVectors,
    method: Method = "communities",
    band: Annotated[tuple[float, float] | None, Option(help="Lowest and highest cosine.  [default: 0.5 1]")] = None,
    min_size: Annotated[int, Option(help="Fewest words in a topic.")] = 4,
    max_size: Annotated[int | None, Option(help="Most words in a topic.")] = None,
    resolution: Annotated[float | None, Option(help="Higher gives more and smaller communities.")] = None,
    similar: Annotated[int, Option(help="Link each word also to this many nearest in meaning.")] = 4,
    seed: Annotated[int, Option(help="The same seed gives the same topics.")] = 1,
    topn: Annotated[int | None, Option("--topn", "-n", min=0, help="Rows.  [default: 20; as JSON, all]")] = None,
    ranking: Annotated[bool, Option("--ranking", help="Print the words by PageRank instead.")] = False,
    word: Annotated[str | None, Option(help="Print this word's neighbours instead.")] = None,
    path: Annotated[tuple[str, str] | None, Option(help="Print paths from one word to another instead.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Write the graph as .graphml or .gexf.")] = None,
    reading: Reading,
    limit: Limit = None,
    as_json: JsonOption = False,
) -> None:
    """Find the topics that a document's words form."""
    from isogloss.association.graph import graph_writer
    from isogloss.formats.atomic import check_writable

    if ranking + (word is not None) + (path is not None) > 1:
        raise SettingError("give only one of --ranking, --word and --path")
    if output:
        graph_writer(output)
        check_writable(output, inputs=(document, vectors, reading.stop_words))
    graph = isogloss.word_graph(document, isogloss.load(vectors, limit=limit), **reading.options(word, *path or ()))
    found = []
    if output or not (ranking or word or path):
        found = graph.topics(
            method, band=band, min_size=min_size, max_size=max_size, resolution=resolution, similar=similar, seed=seed
        )
    if output:
        graph.save(output, found)
        note(f"Wrote {len(graph):,} words and {graph.number_of_edges():,} pairs to {output}")
    shown = slice(20 if topn is None and not as_json else topn)
    if path:
        print_rows(chains := graph.paths(*path, topn=3 if topn is None else topn), as_json)
        if not chains:
            note(f"No chain of pairs leads from {path[0]!r} to {path[1]!r}.")
    elif word or ranking:
        print_rows((graph.links(word) if word else graph.ranking())[shown], as_json)
    elif as_json:
        print_json(found[shown])
    else:
        print_rows(
            [
                {"topic": number, "size": len(topic.words), "count": topic.count, "words": topic.words[:_SHOWN_WORDS]}
                for number, topic in enumerate(found[shown], 1)
            ]
        )
        placed = sum(len(topic.words) for topic in found)
        note(f"{len(found):,} topics hold {placed:,} of the {len(graph):,} paired words.")
        if not found:
            note("Topics need a few pages of text. For a short one, try --min-size 2, or isogloss associations.")
    _note_coverage(graph.coverage, reading.stop_words)


def _note_coverage(coverage: "Coverage", stop_words: Path | None) -> None:
    if coverage.language is None and stop_words is None:
        note("The language is unclear, so English stop words were dropped: give --language or --stop-words.")
    if coverage.unknown:
        note(coverage.summary())
        if not coverage.inferred:
            note("Vectors with subwords, as in a fastText .bin file or from `train --subwords`, cover every word.")
