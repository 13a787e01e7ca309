"""`associations` and `topics`: what the words of one document say together."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from isogloss.cli.output import JsonOption, note, print_json, print_rows

if TYPE_CHECKING:
    from isogloss.association.content import Coverage

app = typer.Typer()

Document = Annotated[Path, typer.Argument(help="A text file, or - for standard input.")]
Vectors = Annotated[str, typer.Option("--vectors", "-v", help="Word vectors in the document's language.")]
Limit = Annotated[int | None, typer.Option(help="Read only this many of the vectors' first words.")]
Language = Annotated[
    str | None, typer.Option(help="Whose stop words to drop, such as en or french. Guessed if absent.")
]
StopWords = Annotated[Path | None, typer.Option(help="A file of your own stop words, in place of the language's.")]
Keep = Annotated[list[str] | None, typer.Option(help="A word to keep although it is short, a name or a stop word.")]
MinLength = Annotated[int | None, typer.Option(help="Drop shorter words.  [default: 3]")]
MinCount = Annotated[int, typer.Option(help="Drop words that occur less often.")]
Names = Annotated[bool, typer.Option("--names", help="Keep names.")]
Raw = Annotated[bool, typer.Option("--raw", help="As published: with names, across sentences, and by score alone.")]

_SHOWN_WORDS = 12
_SHOWN_CHARACTERS = 80


class Position(StrEnum):
    either = "either"
    first = "first"
    second = "second"


class Method(StrEnum):
    communities = "communities"
    components = "components"


@app.command()
def associations(
    document: Document,
    vectors: Vectors,
    score: Annotated[str, typer.Option(help="cosine, or a file from `isogloss symmetry train`.")] = "cosine",
    topn: Annotated[
        int | None, typer.Option("--topn", "-n", min=0, help="Pairs to give.  [default: 20; to a file, all]")
    ] = None,
    expected: Annotated[bool, typer.Option("--expected", help="Start from the most expected pairs.")] = False,
    word: Annotated[str | None, typer.Option(help="Only the pairs of this word.")] = None,
    position: Annotated[Position, typer.Option(help="Where --word stands in the pair.")] = Position.either,
    distribution: Annotated[bool, typer.Option("--distribution", help="Print how the scores are spread.")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the pairs as .csv, .tsv or .json.")
    ] = None,
    language: Language = None,
    stop_words: StopWords = None,
    keep: Keep = None,
    min_length: MinLength = None,
    min_count: MinCount = 1,
    names: Names = False,
    raw: Raw = False,
    limit: Limit = None,
    device: Annotated[str, typer.Option(help="Where a symmetry metric runs: cpu, cuda or auto.")] = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Find the words that stand together in a document but far apart in meaning."""
    import isogloss
    from isogloss.errors import SettingError
    from isogloss.formats.atomic import check_writable
    from isogloss.formats.tables import check_table_name

    if word is None and position != Position.either:
        raise SettingError("--position needs a --word")
    writes_json = output is not None and output.name.lower().removesuffix(".gz").endswith(".json")
    if output and not writes_json:
        check_table_name(output)
    if output:
        check_writable(output, inputs=(document, vectors, score, stop_words or document))
    pairs = isogloss.associations(
        document,
        isogloss.load(vectors, limit=limit),
        score=score if score == "cosine" else isogloss.SymmetryMetric.load(score, device=device),
        language=language,
        stop_words=stop_words,
        keep=[*(keep or []), *([word] if word else [])],
        min_length=min_length,
        min_count=min_count,
        names=names,
        raw=raw,
    )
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
        print_rows(
            [
                {name: getattr(row, name) for name in fields} | {"sentence": row.excerpt(_SHOWN_CHARACTERS)}
                for row in chosen
            ]
        )
    if word and not pairs:
        note(f"{word!r} never stands {position} in a pair.")
    _note_coverage(pairs.coverage, stop_words)


@app.command()
def topics(
    document: Document,
    vectors: Vectors,
    method: Annotated[Method, typer.Option(help="Communities, or components within --band.")] = Method.communities,
    band: Annotated[
        tuple[float, float] | None, typer.Option(help="Lowest and highest cosine.  [default: 0.5 1]")
    ] = None,
    min_size: Annotated[int, typer.Option(help="Fewest words in a topic.")] = 4,
    max_size: Annotated[int | None, typer.Option(help="Most words in a topic.")] = None,
    resolution: Annotated[float | None, typer.Option(help="Higher gives more and smaller communities.")] = None,
    similar: Annotated[int, typer.Option(help="Link each word also to this many nearest in meaning.")] = 4,
    seed: int = 1,
    topn: Annotated[
        int | None, typer.Option("--topn", "-n", min=0, help="Rows to print.  [default: 20; as JSON, all]")
    ] = None,
    ranking: Annotated[bool, typer.Option("--ranking", help="Print the words by PageRank instead.")] = False,
    word: Annotated[str | None, typer.Option(help="Print this word's neighbours instead.")] = None,
    path: Annotated[tuple[str, str] | None, typer.Option(help="Print paths from one word to another instead.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write the graph as .graphml or .gexf.")] = None,
    language: Language = None,
    stop_words: StopWords = None,
    keep: Keep = None,
    min_length: MinLength = None,
    min_count: MinCount = 1,
    names: Names = False,
    raw: Raw = False,
    limit: Limit = None,
    as_json: JsonOption = False,
) -> None:
    """Find the topics that a document's words form."""
    import isogloss
    from isogloss.association.graph import graph_writer
    from isogloss.errors import SettingError
    from isogloss.formats.atomic import check_writable

    if ranking + (word is not None) + (path is not None) > 1:
        raise SettingError("give only one of --ranking, --word and --path")
    if output:
        graph_writer(output)
        check_writable(output, inputs=(document, vectors, stop_words or document))
    graph = isogloss.word_graph(
        document,
        isogloss.load(vectors, limit=limit),
        language=language,
        stop_words=stop_words,
        keep=[*(keep or []), *([word] if word else []), *(path or [])],
        min_length=min_length,
        min_count=min_count,
        names=names,
        raw=raw,
    )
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
    _note_coverage(graph.coverage, stop_words)


def _note_coverage(coverage: "Coverage", stop_words: Path | None) -> None:
    if coverage.language is None and stop_words is None:
        note("The language is unclear, so English stop words were dropped: give --language or --stop-words.")
    if coverage.unknown:
        share = coverage.unknown_tokens / coverage.tokens
        words = ", ".join(f"{word} ({count:,})" for word, count in coverage.unknown[:8])
        if coverage.inferred:
            note(f"{share:.1%} of the content words got their vectors from subwords: {words}")
        else:
            note(f"{share:.1%} of the content words have no vector and are left out: {words}")
            note(
                "Vectors with subwords, such as a fastText .bin file or `isogloss train --subwords`, cover every word."
            )
