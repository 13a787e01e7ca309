"""`isogloss convert`."""

from typing import Annotated

import typer

from isogloss.cli.output import JsonOption, note, print_fields

app = typer.Typer()


@app.command()
def convert(
    source: Annotated[str, typer.Argument(metavar="IN", help="Vectors in any format, or a published name.")],
    output: Annotated[
        str,
        typer.Argument(
            metavar="OUT", help="Ends in .safetensors, .vec, .txt, .glove, .bin or .npz; add .gz to compress."
        ),
    ],
    format: Annotated[
        str | None,
        typer.Option(help="native, word2vec, word2vec-binary, glove, fasttext or npz, whatever OUT is called."),
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Keep only the first words.")] = None,
    vector_size: Annotated[int | None, typer.Option(min=1, help="Reduce to this many dimensions, by PCA.")] = None,
    half: Annotated[bool, typer.Option("--half", help="Store 16-bit values (native and npz).")] = False,
    subwords: Annotated[bool, typer.Option(help="Keep the subwords that give vectors to unseen words.")] = True,
    as_json: JsonOption = False,
) -> None:
    """Write vectors in another format, or make them smaller."""
    from isogloss.errors import SettingError
    from isogloss.formats.atomic import check_writable
    from isogloss.formats.streams import expanded
    from isogloss.vectors.loading import load
    from isogloss.vectors.reducing import reduce
    from isogloss.vectors.saving import choose_format, save

    check_writable(output, inputs=(source,))
    if choose_format(output, format) not in {"native", "npz"} and half:
        raise SettingError(f"only .safetensors and .npz files hold half precision, and {output} is neither")

    vectors = load(source, limit=limit)
    format = choose_format(output, format, has_subwords=subwords and vectors.infers_unseen_words)
    holds_subwords = format in {"native", "fasttext"}
    smaller = reduce(vectors, vector_size=vector_size, half=half, subwords=subwords and holds_subwords)
    save(smaller, output, format)
    if subwords and vectors.infers_unseen_words and not holds_subwords:
        note(f"The {format} format has no subwords, so unseen words get no vectors from {output}.")
    summary = {
        "output": output,
        "format": format,
        "words": len(smaller),
        "dimensions": smaller.vector_size,
        "subwords": smaller.infers_unseen_words,
        "bytes": expanded(output).stat().st_size,
    }
    print_fields(summary, as_json)
