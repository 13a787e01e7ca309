"""`plot ...` and `explore`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from isogloss.cli.commands.associations import Document, Keep, Language, MinCount, MinLength, Names, Raw, StopWords
from isogloss.cli.commands.associations import Vectors as DocumentVectors
from isogloss.cli.commands.queries import Limit, Vectors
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
Perplexity = Annotated[float | None, Option(help="About how many neighbours t-SNE keeps close.  [default: up to 30]")]
Languages = Annotated[tuple[str, str] | None, Option(help="Names for an alignment's source and target.")]
Score = Annotated[str, Option(help="cosine, or a file from `isogloss symmetry train`.")]
Seed = Annotated[int, Option(help="The same seed gives the same picture.")]
Title = Annotated[str | None, Option(help="Your own heading.")]


@app.command()
def explore(
    vectors: Source,
    output: Annotated[Path, Option("--output", "-o", help="The page to write, as .html.")],
    topn: Annotated[int, Option("--topn", "-n", help="How many of the most frequent words to map.")] = 20_000,
    word_file: WordFile = None,
    groups: Groups = None,
    neighbours: Annotated[int, Option(help="Nearest words to list for each word.")] = 10,
    restrict_vocab: Annotated[
        int | None, Option(min=1, help="Take neighbours from only this many first words.")
    ] = None,
    languages: Languages = None,
    document: Annotated[Path | None, Option(help="Map this text's words, with its topics and associations.")] = None,
    score: Score = "cosine",
    language: Language = None,
    stop_words: StopWords = None,
    keep: Keep = None,
    min_length: MinLength = None,
    min_count: MinCount = 1,
    names: Names = False,
    method: Method = "tsne",
    perplexity: Perplexity = None,
    seed: Seed = 0,
    title: Title = None,
    limit: Limit = None,
    as_json: JsonOption = False,
) -> None:
    """Write one offline page with a zoomable map, search, and each word's nearest neighbours."""
    from isogloss.plot.explorer import check_output, explore
    from isogloss.plot.sources import load_either

    check_output(output, vectors, *filter(None, (word_file, groups, document, stop_words)))
    words = _words(None, word_file, groups)
    page = explore(
        load_either(vectors, limit),
        output,
        words,
        topn=topn,
        neighbours=neighbours,
        restrict_vocab=restrict_vocab,
        document=document,
        score=_metric(score) or "cosine",
        languages=languages,
        method=method,
        perplexity=perplexity,
        seed=seed,
        title=title or Path(document or vectors).name.removesuffix(".safetensors"),
        **_text_options(language, stop_words, keep, min_length, min_count, names),
    )
    print_fields(page, as_json)


@figures.command("map")
def map_words(
    vectors: Source,
    output: Output,
    words: Words = None,
    word_file: WordFile = None,
    groups: Groups = None,
    topn: Annotated[int | None, Option("--topn", "-n", help="Without words, this many.  [default: 500]")] = None,
    neighbours: Annotated[int, Option(help="Add this many of each word's nearest.")] = 0,
    clusters: Annotated[int | None, Option(help="How many clusters to colour; 1 for one colour.")] = None,
    languages: Languages = None,
    method: Method = "tsne",
    perplexity: Perplexity = None,
    seed: Seed = 0,
    title: Title = None,
    limit: Limit = None,
    as_json: JsonOption = False,
) -> None:
    """Words in two dimensions, coloured by cluster, language or your groups."""
    plot = _ready(output, vectors, word_file, groups)
    from isogloss.plot.sources import load_either

    chosen = _words(words, word_file, groups)
    colouring = {"neighbours": neighbours, "clusters": clusters, "languages": languages}
    placing = {"method": method, "perplexity": perplexity, "seed": seed}
    _save(
        plot.map(load_either(vectors, limit), chosen, topn=topn, title=title, **colouring, **placing), output, as_json
    )


@figures.command()
def arithmetic(
    vectors: Vectors,
    terms: Annotated[list[str], Argument(help="Words with + or - between them: king - man + woman")],
    output: Output,
    topn: Annotated[int, Option("--topn", "-n", help="How many answers to show.")] = 1,
    title: Title = None,
    limit: Limit = None,
    as_json: JsonOption = False,
) -> None:
    """A sum of words as arrows, beside the word nearest to it."""
    terms = terms[0].split() if len(terms) == 1 else terms
    words, signs = terms[::2], ["+", *terms[1::2]]
    if len(words) != len(signs) or not set(signs) <= {"+", "-", "−"}:
        raise typer.BadParameter("put + or - between the words, with spaces around it: king - man + woman")
    plot = _ready(output, vectors)
    positive = [word for word, sign in zip(words, signs, strict=True) if sign == "+"]
    negative = [word for word, sign in zip(words, signs, strict=True) if sign != "+"]
    _save(plot.arithmetic(_load(vectors, limit), positive, negative, topn=topn, title=title), output, as_json)


@figures.command()
def axes(
    vectors: Vectors,
    output: Output,
    x: Annotated[tuple[str, str], Option("--x", help="Two poles: he she. A pole may be a list: he,man she,woman")],
    words: Words = None,
    y: Annotated[tuple[str, str] | None, Option("--y", help="Two more; without them, the words are ranked.")] = None,
    word_file: WordFile = None,
    groups: Groups = None,
    title: Title = None,
    limit: Limit = None,
    as_json: JsonOption = False,
) -> None:
    """Words along axes of your own, such as he-she against poor-rich."""
    plot = _ready(output, vectors, word_file, groups)
    chosen = _words(words, word_file, groups) or []
    across, up = ([[word.strip() for word in pole.split(",")] for pole in axis] if axis else None for axis in (x, y))
    _save(plot.axes(_load(vectors, limit), chosen, across, up, title=title), output, as_json)


@figures.command()
def heatmap(
    vectors: Vectors,
    output: Output,
    words: Words = None,
    word_file: WordFile = None,
    normalize: Annotated[bool, Option(help="Bring all vectors to unit length.")] = True,
    title: Title = None,
    limit: Limit = None,
    as_json: JsonOption = False,
) -> None:
    """The values of some words' vectors, a strip for each."""
    plot = _ready(output, vectors, word_file)
    chosen = _words(words, word_file) or []
    _save(plot.heatmap(_load(vectors, limit), chosen, normalize=normalize, title=title), output, as_json)


@figures.command()
def similarity(
    vectors: Vectors,
    output: Output,
    words: Words = None,
    word_file: WordFile = None,
    others: Annotated[Path | None, Option(help="A file of other words, for the columns.")] = None,
    sort: Annotated[bool, Option("--sort", help="Put like words beside each other.")] = False,
    title: Title = None,
    limit: Limit = None,
    as_json: JsonOption = False,
) -> None:
    """The cosine of each word with each other one."""
    plot = _ready(output, vectors, word_file, others)
    rows, columns = _words(words, word_file) or [], _words(None, others)
    _save(plot.similarity(_load(vectors, limit), rows, columns, sort=sort, title=title), output, as_json)


@figures.command()
def alignment(
    alignment: Annotated[str, Argument(help="A file from `isogloss align`.")],
    output: Output,
    words: Annotated[list[str] | None, Argument(help="Source words, which get their best translations.")] = None,
    dictionary: Annotated[Path | None, Option(help="A table of source and target words to join instead.")] = None,
    languages: Languages = None,
    method: Method = "pca",
    seed: Seed = 0,
    title: Title = None,
    as_json: JsonOption = False,
) -> None:
    """Two languages before and after alignment, with translations joined."""
    from isogloss.alignment.joint import Alignment
    from isogloss.formats.tables import read_dictionary

    plot = _ready(output, alignment, dictionary)
    chosen = [*(words or []), *(read_dictionary(dictionary) if dictionary else [])] or None
    options = {"languages": languages, "method": method, "seed": seed, "title": title}
    _save(plot.alignment(Alignment.load(alignment), chosen, **options), output, as_json)


@figures.command()
def shift(
    old: Annotated[str, Argument(help="Vectors trained on one corpus.")],
    new: Annotated[str, Argument(help="Vectors trained on another.")],
    word: str,
    output: Output,
    neighbours: Annotated[int, Option(help="How many to show from each corpus.")] = 8,
    names: Annotated[tuple[str, str], Option(help="What to call the two corpora.")] = ("old", "new"),
    min_precision: Annotated[float, Option(help="As for `isogloss align`.")] = 0.05,
    title: Title = None,
    limit: Limit = None,
    as_json: JsonOption = False,
) -> None:
    """A word's move between two corpora."""
    plot = _ready(output, old, new)
    options = {"neighbours": neighbours, "names": names, "min_precision": min_precision, "title": title}
    _save(plot.shift(_load(old, limit), _load(new, limit), word, **options), output, as_json)


@figures.command()
def pair(
    vectors: Vectors,
    first: str,
    second: str,
    output: Output,
    metric: Annotated[str | None, Option(help="A symmetry metric, to show what it sees and its score.")] = None,
    series: Annotated[bool, Option("--series", help="VECTORS is a table with a series on each row.")] = False,
    title: Title = None,
    limit: Limit = None,
    as_json: JsonOption = False,
) -> None:
    """Two vectors joined into one series, beside its Gramian Angular Field."""
    from isogloss.association.series import load_series

    plot = _ready(output, vectors, metric)
    rows = load_series(vectors, limit=limit) if series else _load(vectors, limit)
    _save(plot.pair(rows, first, second, metric=_metric(metric), title=title), output, as_json)


@figures.command()
def scores(
    document: Document,
    vectors: DocumentVectors,
    output: Output,
    score: Score = "cosine",
    bins: Annotated[int, Option(help="Bars.")] = 40,
    topn: Annotated[int, Option("--topn", "-n", help="Pairs to name at each end.")] = 5,
    language: Language = None,
    stop_words: StopWords = None,
    keep: Keep = None,
    min_length: MinLength = None,
    min_count: MinCount = 1,
    names: Names = False,
    raw: Raw = False,
    title: Title = None,
    limit: Limit = None,
    as_json: JsonOption = False,
) -> None:
    """How the word pairs of a document score."""
    from isogloss.association.pairs import associations

    plot = _ready(output, document, vectors, stop_words)
    options = _text_options(language, stop_words, keep, min_length, min_count, names)
    pairs = associations(document, _load(vectors, limit), score=_metric(score) or "cosine", raw=raw, **options)
    _save(plot.scores(pairs, bins=bins, topn=topn, title=title), output, as_json)


@figures.command()
def topic(
    document: Document,
    vectors: DocumentVectors,
    output: Output,
    topic: Annotated[int, Option(help="Its number in `isogloss topics`.")] = 1,
    topn: Annotated[int, Option("--topn", "-n", help="How many of its most central words to draw.")] = 30,
    language: Language = None,
    stop_words: StopWords = None,
    keep: Keep = None,
    min_length: MinLength = None,
    min_count: MinCount = 1,
    names: Names = False,
    raw: Raw = False,
    title: Title = None,
    limit: Limit = None,
    as_json: JsonOption = False,
) -> None:
    """One topic of a document, as a directed graph."""
    from isogloss.association.graph import word_graph

    plot = _ready(output, document, vectors, stop_words)
    options = _text_options(language, stop_words, keep, min_length, min_count, names)
    graph = word_graph(document, _load(vectors, limit), raw=raw, **options)
    _save(plot.topic(graph, topic, topn=topn, title=title), output, as_json)


@figures.command()
def loss(
    runs: Annotated[list[str], Argument(help="Models, checkpoints, metrics, or what `train --json` printed.")],
    output: Output,
    title: Title = None,
    as_json: JsonOption = False,
) -> None:
    """The loss curve of one run or several."""
    plot = _ready(output, *runs)
    _save(plot.loss(runs[0] if len(runs) == 1 else {run: run for run in runs}, title=title), output, as_json)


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
        check_writable(path, inputs=tuple(filter(None, (vectors, word_file, groups))))
    count = projector(_load(vectors, limit), output, _words(None, word_file, groups), topn=topn)
    print_fields({"output": str(output), "words": count}, as_json)


def _ready(output: Path, *inputs: str | Path | None) -> Any:
    """The plotting library, once it is sure that the figure can be written."""
    from isogloss import plot
    from isogloss.formats.atomic import check_writable
    from isogloss.plot.saving import choose_format

    choose_format(output)
    check_writable(output, inputs=tuple(filter(None, inputs)))
    return plot


def _save(figure: Any, output: Path, as_json: bool) -> None:
    from isogloss.plot.saving import save

    save(figure, output)
    print_fields({"output": str(output)}, as_json)


def _load(source: str, limit: int | None) -> Any:
    from isogloss.vectors.loading import load

    return load(source, limit=limit)


def _words(typed: list[str] | None, word_file: Path | None, groups: Path | None = None) -> Any:
    from isogloss.plot.sources import read_groups, read_words

    if sum(map(bool, (typed, word_file, groups))) > 1:
        raise typer.BadParameter("give the words in one way only: typed, with --words, or with --groups")
    return read_groups(groups) if groups else read_words(word_file) if word_file else typed or None


def _metric(path: str | None) -> Any:
    from isogloss.association.metric import SymmetryMetric

    return None if path is None or path == "cosine" else SymmetryMetric.load(path)


def _text_options(
    language: str | None,
    stop_words: Path | None,
    keep: list[str] | None,
    min_length: int | None,
    min_count: int,
    names: bool,
) -> dict[str, Any]:
    """Those that differ from their defaults."""
    options = {"language": language, "stop_words": stop_words, "keep": keep, "min_length": min_length}
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    return given | ({"min_count": min_count} if min_count != 1 else {}) | ({"names": True} if names else {})
