"""Asking vectors questions: similar, analogy, odd, evaluate and info."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from isogloss.cli.output import JsonOption, note, print_fields, print_json, print_rows, printable

if TYPE_CHECKING:
    from isogloss.vectors.keyed import KeyedVectors

app = typer.Typer()

Vectors = Annotated[str, typer.Argument(help="A vector file in any format, or the name of published vectors.")]
Topn = Annotated[int, typer.Option("--topn", "-n", min=1, help="How many answers to show.")]
Limit = Annotated[int | None, typer.Option(min=1, help="Read only this many words from the file.")]
RestrictVocab = Annotated[int | None, typer.Option(min=1, help="Take answers from only this many first words.")]


@app.command()
def similar(
    vectors: Vectors,
    words: Annotated[list[str], typer.Argument(help="Each word gets its own list.")],
    topn: Topn = 10,
    restrict_vocab: RestrictVocab = None,
    limit: Limit = None,
    as_json: JsonOption = False,
) -> None:
    """Show the nearest words to each word, by cosine."""
    loaded, keys = _open(vectors, limit, words)
    rows = [
        {"word": key, "neighbour": neighbour, "similarity": cosine}
        for key, found in zip(keys, loaded.nearest(keys, topn, restrict_vocab), strict=True)
        for neighbour, cosine in found
    ]
    print_rows(rows, as_json)


@app.command()
def analogy(
    vectors: Vectors,
    a: str,
    b: str,
    c: str,
    topn: Topn = 5,
    cosmul: Annotated[bool, typer.Option("--cosmul", help="Multiply similarities instead of adding them.")] = False,
    restrict_vocab: RestrictVocab = None,
    limit: Limit = None,
    as_json: JsonOption = False,
) -> None:
    """A is to B as C is to what? For "queen": man king woman."""
    loaded, keys = _open(vectors, limit, [a, b, c])
    search = loaded.most_similar_cosmul if cosmul else loaded.most_similar
    found = search(keys[1:], keys[:1], topn=topn, restrict_vocab=restrict_vocab)
    print_rows([{"word": word, "similarity": score} for word, score in found], as_json)


@app.command()
def odd(
    vectors: Vectors,
    words: Annotated[list[str], typer.Argument(help="Three or more words.")],
    limit: Limit = None,
    as_json: JsonOption = False,
) -> None:
    """Find the odd one out: it comes first, being least like the words' mean."""
    loaded, keys = _open(vectors, limit, words)
    keys = list(dict.fromkeys(keys))
    if len(keys) < 3:
        raise typer.BadParameter(f"an odd one out needs at least 3 different words, not {len(keys)}")
    ranked = loaded.rank_by_centrality(keys)[::-1]
    rows = [{"word": word, "similarity": cosine, "odd": not place} for place, (cosine, word) in enumerate(ranked)]
    print_rows(rows, as_json)


@app.command()
def evaluate(
    vectors: Vectors,
    files: Annotated[list[str], typer.Argument(help="Rated word pairs, or analogies of four words a line.")],
    metric: Annotated[str | None, typer.Option(help="A saved symmetry metric, to score pairs beside cosine.")] = None,
    sections: Annotated[bool, typer.Option("--sections", help="Show each section of an analogy file.")] = False,
    restrict_vocab: Annotated[int, typer.Option(min=1, help="Treat later words as unknown.")] = 300_000,
    case_insensitive: Annotated[bool, typer.Option("--case-insensitive/--case-sensitive")] = True,
    limit: Limit = None,
    as_json: JsonOption = False,
) -> None:
    """Score vectors against people's ratings, or on analogies."""
    import isogloss
    from isogloss.vectors.benchmark_files import Analogies, read_benchmark
    from isogloss.vectors.evaluation import evaluate_file

    benchmarks = [read_benchmark(file) for file in files]
    for file in benchmarks:
        if isinstance(file, Analogies) and file.skipped:
            note(f"{file.name}: lines that are not four words were left out ({file.skipped:,} of them)")
    scorers = {} if metric is None else {"symmetry": isogloss.SymmetryMetric.load(metric).score}
    loaded = isogloss.load(vectors, limit=limit)
    options: dict[str, Any] = {"restrict_vocab": restrict_vocab, "case_insensitive": case_insensitive}
    results = [evaluate_file(loaded, file, scorers=scorers, sections=sections, **options) for file in benchmarks]
    print_rows([row for rows in results for row in rows], as_json)


@app.command()
def info(
    file: Annotated[str, typer.Argument(help="Vectors in any format, or anything that isogloss has saved.")],
    as_json: JsonOption = False,
) -> None:
    """Describe a file: its kind, its size and its settings."""
    from isogloss.vectors.description import describe

    description = describe(file)
    if as_json:
        print_json(description)
    else:
        print_fields(_flattened(description))


def _flattened(fields: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings as lines, with long lists cut short. A small number such as a rate keeps its digits."""
    lines: dict[str, Any] = {}
    for name, value in fields.items():
        label = printable(f"{prefix}{name}")
        if isinstance(value, dict):
            lines |= _flattened(value, f"{label}: ")
        elif isinstance(value, list) and len(value) > 20:
            lines[label] = [*value[:20], f"and {len(value) - 20:,} more"]
        else:
            lines[label] = f"{value:.6g}" if isinstance(value, float) else value
    return lines


def _open(source: str, limit: int | None, words: list[str]) -> tuple["KeyedVectors", list[Any]]:
    """The vectors, and the key that each typed word stands for."""
    from isogloss.errors import DataError
    from isogloss.vectors.loading import load

    vectors, keys = load(source, limit=limit), []
    for word in words:
        key = vectors.resolve(word)
        unseen = key is None
        if unseen:
            key = word.lower() if vectors.infers_unseen_words and _lower_cased(vectors) else word
        if not vectors.get_vector(key).any():
            raise DataError(f"the vector of {key!r} is all zeros, so it is like no other word")
        if unseen:
            note(f"{key!r} is not in the vocabulary; its vector is made from its subwords")
        keys.append(key)
    return vectors, keys


def _lower_cased(vectors: "KeyedVectors") -> bool:
    return all(str(key) == str(key).lower() for key in vectors.keys_at(range(min(256, len(vectors)))))
