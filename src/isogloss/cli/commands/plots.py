"""`plot ...` and `explore`."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import typer
from typer import Argument, Option

import isogloss
from isogloss.cli.commands.queries import Limit, Vectors
from isogloss.cli.groups import Document, DocumentVectors, Reading, Rows, Scoring, grouped, taking
from isogloss.cli.output import JsonOption, print_fields

app = typer.Typer()
figures = typer.Typer(help="Draw a figure, as HTML, PNG, SVG or PDF.", no_args_is_help=True)
app.add_typer(figures, name="plot")

Output = Annotated[Path, Option("--output", "-o", help="A .html file, or with a browser installed .png, .svg or .pdf.")]
Source = Annotated[str, Argument(help="Vectors in any format, or a file from `isogloss align`.")]
Words = Annotated[list[str] | None, Argument(help="The words to draw.")]
WordFile = Annotated[Path | None, Option("--words", help="A file of words, one to a line.")]
Groups = Annotated[Path | None, Option(help="A table with the columns word and group; each group gets a colour.")]
Method = Annotated[Literal["tsne", "pca", "autoencoder"], Option(help="How to flatten the vectors.")]
Languages = Annotated[tuple[str, str] | None, Option(help="Names for an alignment's source and target.")]
Seed = Annotated[int, Option(help="The same seed gives the same picture.")]
Title = Annotated[str | None, Option(help="Your own heading.")]


class Placing(NamedTuple):
    languages: Languages = None
    method: Method = "tsne"
    perplexity: Annotated[float | None, Option(help="Neighbours that t-SNE keeps close.  [default: up to 30]")] = None
    seed: Seed = 0


def figure(draw: Callable[..., Any]) -> None:
    """Make a command of a function that returns a figure. It learns first whether the file can be written."""
    draw = grouped(draw)

    def command(output: Output, as_json: JsonOption = False, **given: Any) -> None:
        from isogloss.formats.atomic import check_writable
        from isogloss.plot.saving import choose_format, save

        choose_format(output)
        texts = [value for name, value in given.items() if name != "title" and isinstance(value, str | Path)]
        check_writable(output, inputs=[*texts, *given.get("runs", ())])
        save(draw(**given), output)
        print_fields({"output": str(output)}, as_json)

    output, as_json, _ = signature(command).parameters.values()
    run = taking(wraps(draw)(command), [output, *signature(draw).parameters.values(), as_json])
    figures.command(draw.__name__.removesuffix("_"))(run)


@app.command()
@grouped
def explore(
    *,
    vectors: Source,
    output: Annotated[Path, Option("--output", "-o", help="The page to write, as .html.")],
    topn: Annotated[int, Option("--topn", "-n", help="How many of the most frequent words to map.")] = 20_000,
    word_file: WordFile = None,
    groups: Groups = None,
    neighbours: Annotated[int, Option(help="Nearest words to list for each word.")] = 10,
    restrict_vocab: Annotated[int | None, Option(min=1, help="Take neighbours from this many first words.")] = None,
    document: Annotated[Path | None, Option(help="Map this text's words, with its topics and associations.")] = None,
    scoring: Scoring,
    reading: Reading,
    placing: Placing,
    title: Title = None,
    limit: Limit = None,
    as_json: JsonOption = False,
) -> None:
    """Write one offline page with a zoomable map, search, and each word's nearest neighbours."""
    from isogloss.plot.explorer import check_output
    from isogloss.plot.sources import load_either

    check_output(output, vectors, word_file, groups, document, reading.stop_words, scoring.score)
    words = _words(None, word_file, groups)
    page = isogloss.plot.explore(
        load_either(vectors, limit),
        output,
        words,
        topn=topn,
        neighbours=neighbours,
        restrict_vocab=restrict_vocab,
        document=document,
        score=scoring.load(),
        title=title or Path(document or vectors).name.removesuffix(".safetensors"),
        **placing._asdict() | reading.options(),
    )
    print_fields(page, as_json)


@figure
def map_(
    *,
    vectors: Source,
    words: Words = None,
    word_file: WordFile = None,
    groups: Groups = None,
    topn: Annotated[int | None, Option("--topn", "-n", help="Without words, this many.  [default: 500]")] = None,
    neighbours: Annotated[int, Option(help="Add this many of each word's nearest.")] = 0,
    clusters: Annotated[int | None, Option(help="How many clusters to colour; 1 for one colour.")] = None,
    placing: Placing,
    title: Title = None,
    limit: Limit = None,
) -> Any:
    """Words in two dimensions, coloured by cluster, language or your groups."""
    from isogloss.plot.sources import load_either

    chosen, source = _words(words, word_file, groups), load_either(vectors, limit)
    options: dict[str, Any] = {"topn": topn, "neighbours": neighbours, "clusters": clusters, "title": title}
    return isogloss.plot.map(source, chosen, **options, **placing._asdict())


@figure
def arithmetic(
    vectors: Vectors,
    terms: Annotated[list[str], Argument(help="Words with + or - between them: king - man + woman")],
    topn: Annotated[int, Option("--topn", "-n", help="How many answers to show.")] = 1,
    title: Title = None,
    limit: Limit = None,
) -> Any:
    """A sum of words as arrows, beside the word nearest to it."""
    terms = terms[0].split() if len(terms) == 1 else terms
    words, signs = terms[::2], ["+", *terms[1::2]]
    if len(words) != len(signs) or not set(signs) <= {"+", "-", "−"}:
        raise typer.BadParameter("put + or - between the words, with spaces around it: king - man + woman")
    positive = [word for word, sign in zip(words, signs, strict=True) if sign == "+"]
    negative = [word for word, sign in zip(words, signs, strict=True) if sign != "+"]
    return isogloss.plot.arithmetic(isogloss.load(vectors, limit=limit), positive, negative, topn=topn, title=title)


@figure
def axes(
    vectors: Vectors,
    x: Annotated[tuple[str, str], Option("--x", help="Two poles: he she. A pole may be a list: he,man she,woman")],
    words: Words = None,
    y: Annotated[tuple[str, str] | None, Option("--y", help="Two more; without them, the words are ranked.")] = None,
    word_file: WordFile = None,
    groups: Groups = None,
    title: Title = None,
    limit: Limit = None,
) -> Any:
    """Words along axes of your own, such as he-she against poor-rich."""
    chosen = _words(words, word_file, groups) or []
    poles: list[Any] = [[[word.strip() for word in pole.split(",")] for pole in axis] for axis in (x, y) if axis]
    return isogloss.plot.axes(isogloss.load(vectors, limit=limit), chosen, *poles, title=title)


@figure
def heatmap(
    vectors: Vectors,
    words: Words = None,
    word_file: WordFile = None,
    normalize: Annotated[bool, Option(help="Bring all vectors to unit length.")] = True,
    title: Title = None,
    limit: Limit = None,
) -> Any:
    """The values of some words' vectors, a strip for each."""
    chosen = _words(words, word_file) or []
    return isogloss.plot.heatmap(isogloss.load(vectors, limit=limit), chosen, normalize=normalize, title=title)


@figure
def similarity(
    vectors: Vectors,
    words: Words = None,
    word_file: WordFile = None,
    others: Annotated[Path | None, Option(help="A file of other words, for the columns.")] = None,
    sort: Annotated[bool, Option("--sort", help="Put like words beside each other.")] = False,
    title: Title = None,
    limit: Limit = None,
) -> Any:
    """The cosine of each word with each other one."""
    rows, columns = _words(words, word_file) or [], _words(None, others)
    return isogloss.plot.similarity(isogloss.load(vectors, limit=limit), rows, columns, sort=sort, title=title)


@figure
def alignment(
    alignment: Annotated[str, Argument(help="A file from `isogloss align`.")],
    words: Annotated[list[str] | None, Argument(help="Source words, which get their best translations.")] = None,
    dictionary: Annotated[Path | None, Option(help="A table of source and target words to join instead.")] = None,
    languages: Languages = None,
    method: Method = "pca",
    seed: Seed = 0,
    title: Title = None,
) -> Any:
    """Two languages before and after alignment, with translations joined."""
    from isogloss.formats.tables import read_dictionary

    chosen: Any = [*(words or []), *(read_dictionary(dictionary) if dictionary else [])] or None
    joint = isogloss.Alignment.load(alignment)
    return isogloss.plot.alignment(joint, chosen, languages=languages, method=method, seed=seed, title=title)


@figure
def shift(
    old: Annotated[str, Argument(help="Vectors trained on one corpus.")],
    new: Annotated[str, Argument(help="Vectors trained on another.")],
    word: str,
    neighbours: Annotated[int, Option(help="How many to show from each corpus.")] = 8,
    names: Annotated[tuple[str, str], Option(help="What to call the two corpora.")] = ("old", "new"),
    min_precision: Annotated[float, Option(help="As for `isogloss align`.")] = 0.05,
    title: Title = None,
    limit: Limit = None,
) -> Any:
    """A word's move between two corpora."""
    before, after = isogloss.load(old, limit=limit), isogloss.load(new, limit=limit)
    options: dict[str, Any] = {"neighbours": neighbours, "names": names, "min_precision": min_precision}
    return isogloss.plot.shift(before, after, word, title=title, **options)


@figure
def pair(
    table: Rows,
    first: str,
    second: str,
    metric: Annotated[Path | None, Option(help="A symmetry metric, to show what it sees and its score.")] = None,
    title: Title = None,
) -> Any:
    """Two vectors joined into one series, beside its Gramian Angular Field."""
    fitted = isogloss.SymmetryMetric.load(metric) if metric else None
    return isogloss.plot.pair(table.load(by_name=False), first, second, metric=fitted, title=title)


@figure
def scores(
    document: Document,
    vectors: DocumentVectors,
    scoring: Scoring,
    reading: Reading,
    bins: Annotated[int, Option(help="Bars.")] = 40,
    topn: Annotated[int, Option("--topn", "-n", help="Pairs to name at each end.")] = 5,
    title: Title = None,
    limit: Limit = None,
) -> Any:
    """How the word pairs of a document score."""
    loaded = isogloss.load(vectors, limit=limit)
    pairs = isogloss.associations(document, loaded, score=scoring.load(), **reading.options())
    return isogloss.plot.scores(pairs, bins=bins, topn=topn, title=title)


@figure
def topic(
    document: Document,
    vectors: DocumentVectors,
    reading: Reading,
    topic: Annotated[int, Option(help="Its number in `isogloss topics`.")] = 1,
    topn: Annotated[int, Option("--topn", "-n", help="How many of its most central words to draw.")] = 30,
    title: Title = None,
    limit: Limit = None,
) -> Any:
    """One topic of a document, as a directed graph."""
    graph = isogloss.word_graph(document, isogloss.load(vectors, limit=limit), **reading.options())
    return isogloss.plot.topic(graph, topic, topn=topn, title=title)


@figure
def loss(
    runs: Annotated[list[str], Argument(help="Models, checkpoints, metrics, or what `train --json` printed.")],
    title: Title = None,
) -> Any:
    """The loss curve of one run or several."""
    return isogloss.plot.loss(runs[0] if len(runs) == 1 else {run: run for run in runs}, title=title)


@figures.command()
def projector(
    vectors: Vectors,
    output: Annotated[Path, Option("--output", "-o", help="A folder, for tensorboard --logdir.")],
    topn: Annotated[int | None, Option("--topn", "-n", help="Without words, this many.  [default: 10000]")] = None,
    word_file: WordFile = None,
    groups: Groups = None,
    limit: Limit = None,
    as_json: JsonOption = False,
) -> None:
    """Export words for TensorBoard's embedding projector."""
    from isogloss.formats.atomic import check_writable
    from isogloss.plot.projecting import FILES, projector

    for path in [output / name for name in FILES] if output.exists() else [output]:
        check_writable(path, inputs=(vectors, word_file, groups))
    count = projector(isogloss.load(vectors, limit=limit), output, _words(None, word_file, groups), topn=topn)
    print_fields({"output": str(output), "words": count}, as_json)


def _words(typed: list[str] | None, word_file: Path | None, groups: Path | None = None) -> Any:
    from isogloss.formats.tables import read_words
    from isogloss.plot.sources import read_groups

    if sum(map(bool, (typed, word_file, groups))) > 1:
        raise typer.BadParameter("give the words in one way only: typed, with --words, or with --groups")
    return read_groups(groups) if groups else read_words(word_file) if word_file else typed or None
