"""Two sets of vectors: align, translate and compare."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from isogloss.cli.output import JsonOption, note, print_fields, print_json, print_rows

if TYPE_CHECKING:
    from isogloss.alignment.joint import Translation
    from isogloss.vectors.keyed import KeyedVectors

app = typer.Typer()

_MOST_NAMED = 10

Limit = Annotated[int | None, typer.Option(min=1, help="Read only this many words from each vector file.")]
MinPrecision = Annotated[
    float, typer.Option(min=0, max=1, help="Fail if a smaller share of the held-out seed words comes out right.")
]
Device = Annotated[str, typer.Option(help="cpu, cuda or auto.")]
Subwords = Annotated[bool, typer.Option(help="Keep subword tables in the file, so that unseen words work too.")]


@app.command()
def align(
    source: Annotated[str, typer.Argument(help="The vectors to translate from: a file or a published name.")],
    target: Annotated[str, typer.Argument(help="The vectors to translate into.")],
    output: Annotated[str, typer.Option("--output", "-o", help="The alignment to write, as .safetensors.")],
    dictionary: Annotated[str | None, typer.Option(help="A table of source and target words.")] = None,
    parallel: Annotated[str | None, typer.Option(help="A table of source and target sentences.")] = None,
    method: Annotated[
        Literal["refined", "procrustes"], typer.Option(help="procrustes keeps the distances within each language.")
    ] = "refined",
    evaluate: Annotated[str | None, typer.Option(help="A test dictionary to score the result on.")] = None,
    export_source: Annotated[str | None, typer.Option(help="Also write the mapped source vectors here.")] = None,
    export_target: Annotated[str | None, typer.Option(help="Also write the mapped target vectors here.")] = None,
    min_precision: MinPrecision = 0.05,
    seed: Annotated[int, typer.Option(min=0, help="Decides which seed words are held out.")] = 0,
    limit: Limit = None,
    subwords: Subwords = True,
    device: Device = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Map two languages' vectors into one space.

    Without a dictionary or parallel sentences, it starts from the words that are spelled alike.
    """
    from isogloss import alignment as library
    from isogloss.devices import resolve_device
    from isogloss.formats.atomic import check_writable
    from isogloss.formats.tables import read_dictionary
    from isogloss.vectors.loading import load
    from isogloss.vectors.saving import choose_format, save

    taken = [source, target, dictionary, parallel, evaluate]
    for path in filter(None, (output, export_source, export_target)):
        check_writable(path, inputs=taken)
        taken.append(path)
    for path in filter(None, (export_source, export_target)):
        choose_format(path, None)
    device = resolve_device(device)
    test = read_dictionary(evaluate) if evaluate else None

    sides = load(source, limit=limit), load(target, limit=limit)
    result = library.align(
        *sides, dictionary, parallel=parallel, method=method, min_precision=min_precision, seed=seed, device=device
    )
    result.save(output, subwords=subwords)
    if export_source:
        save(result.source, export_source)
    if export_target:
        save(result.target, export_target)
    fields = result.report._asdict()
    scores = None if test is None else result.evaluate(test, device=device)
    if as_json:
        print_json(fields | {"evaluation": scores})
        return
    print_rows(fields.pop("steps"))
    kept = [step.precision for step in result.report.steps if step.kept]
    if kept != sorted(kept):
        note("steps are judged by reciprocal rank, with some slack if the held-out words are few or identical words")
    print()
    print_fields(fields)
    if scores:
        print()
        print_fields(scores)


@app.command()
def translate(
    alignment: Annotated[str, typer.Argument(help="A file from isogloss align.")],
    words: Annotated[list[str] | None, typer.Argument(help="Each word gets its own list.")] = None,
    word_file: Annotated[str | None, typer.Option("--words", help="A list of words, or a table of them.")] = None,
    topn: Annotated[
        int | None, typer.Option("--topn", "-n", min=1, help="Translations of each word: 5, or 1 with --all.")
    ] = None,
    reverse: Annotated[bool, typer.Option("--reverse", help="Translate from the target into the source.")] = False,
    everything: Annotated[bool, typer.Option("--all", help="Translate the whole vocabulary.")] = False,
    limit: Annotated[int | None, typer.Option(min=1, help="With --all, only this many most frequent words.")] = None,
    mutual: Annotated[bool, typer.Option("--mutual", help="With --all, only pairs that translate back too.")] = False,
    evaluate: Annotated[str | None, typer.Option(help="Score the alignment on this test dictionary instead.")] = None,
    output: Annotated[str | None, typer.Option("--output", "-o", help="Write the translations as CSV.")] = None,
    device: Device = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Translate words, write a whole dictionary, or score an alignment.

    Words without a vector are named, and get an empty row in the file that --output writes.
    """
    from isogloss.alignment.joint import Alignment, Translation
    from isogloss.errors import SettingError
    from isogloss.formats.tables import check_table_output, read_words, write_csv

    if bool(words or word_file) + everything + bool(evaluate) != 1:
        raise SettingError("give one of: words to translate (or --words FILE), --all, or --evaluate DICTIONARY")
    if (not everything and (limit or mutual)) or (evaluate and (output or topn)):
        raise SettingError("--limit and --mutual go with --all, and --output and --topn do not go with --evaluate")
    if output:
        check_table_output(output, alignment, word_file)
    if word_file:
        words = [*(words or []), *read_words(word_file)]
    loaded = Alignment.load(alignment)
    if evaluate:
        print_fields(loaded.evaluate(evaluate, reverse=reverse, device=device), as_json)
        return
    if words:
        rows = loaded.glossary(words, topn or 5, reverse=reverse, device=device)
        sides = loaded.original_source, loaded.original_target
        _note_unknown(rows, sides[reverse], sides[not reverse])
    else:
        rows = loaded.dictionary(topn or 1, limit=limit, mutual=mutual, reverse=reverse, device=device)
    if output:
        write_csv(output, Translation._fields, [(*row[:2], row.score and round(row.score, 4)) for row in rows])
        print_fields({"translations": sum(row.score is not None for row in rows), "output": output}, as_json)
    else:
        print_rows([row for row in rows if row.score is not None], as_json)


def _note_unknown(rows: list["Translation"], vectors: "KeyedVectors", others: "KeyedVectors") -> None:
    """Name the words that are not in the vocabulary. If none was translated, raise the first one's error."""
    from isogloss.errors import DataError, UnknownWordError

    translated = {row.word: row.score is not None for row in rows}
    if not any(translated.values()):
        if vectors.resolve(first := rows[0].word) is not None:
            raise DataError(f"the vector of {first!r} is all zeros, so it has no translation")
        if others.resolve(first) is not None:
            raise DataError(f"{first!r} is only in the other language's vocabulary: --reverse sets the direction")
        raise UnknownWordError(first, vectors)
    missing = [word for word, done in translated.items() if not done]
    unseen = [word for word, done in translated.items() if done and vectors.resolve(word) is None]
    for fate, words in ("not translated, having no vector", missing), ("unseen, so translated by subwords", unseen):
        if words:
            more = f" and {len(words) - _MOST_NAMED:,} more" if len(words) > _MOST_NAMED else ""
            note(f"{fate}: {', '.join(map(repr, words[:_MOST_NAMED]))}{more}")


@app.command()
def compare(
    old: Annotated[str, typer.Argument(help="Vectors trained on one corpus.")],
    new: Annotated[str, typer.Argument(help="Vectors trained on another, in the same language.")],
    words: Annotated[list[str] | None, typer.Argument(help="Show these words, however little they moved.")] = None,
    topn: Annotated[int, typer.Option("--topn", "-n", min=1, help="How many words to show.")] = 20,
    neighbours: Annotated[int, typer.Option(min=0, help="How many neighbours to show on each side.")] = 5,
    output: Annotated[str | None, typer.Option("--output", "-o", help="Write the list as CSV too.")] = None,
    min_precision: MinPrecision = 0.05,
    limit: Limit = None,
    as_json: JsonOption = False,
) -> None:
    """List the words whose meaning differs most between two corpora."""
    from isogloss.alignment import comparison
    from isogloss.formats.tables import check_table_output, write_csv
    from isogloss.vectors.loading import load

    if output:
        check_table_output(output, old, new)
    sides = load(old, limit=limit), load(new, limit=limit)
    shifts = comparison.compare(*sides, topn, words=words or None, neighbours=neighbours, min_precision=min_precision)
    if output:
        rows = [
            (
                word,
                round(score, 4),
                round(similarity, 4),
                *counts,
                " ".join(map(str, before)),
                " ".join(map(str, after)),
            )
            for word, score, similarity, *counts, before, after in shifts
        ]
        write_csv(output, comparison.Shift._fields, rows)
    print_rows(shifts, as_json)
