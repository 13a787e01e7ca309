"""`symmetry train` and `symmetry score`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from isogloss.cli.output import JsonOption, note, print_fields, print_rows

if TYPE_CHECKING:
    from isogloss.vectors.keyed import KeyedVectors

app = typer.Typer()
symmetry = typer.Typer(help="The symmetry metric, on word vectors or a table of series.", no_args_is_help=True)
app.add_typer(symmetry, name="symmetry")

Rows = Annotated[str, typer.Argument(help="Word vectors, or a .csv or .tsv table with a series on each row.")]
IsSeries = Annotated[bool, typer.Option("--series", help="ROWS is a table of series, whatever its name.")]
LabelColumns = Annotated[int | None, typer.Option(help="How many of the table's first columns name the series.")]
Limit = Annotated[int | None, typer.Option(min=1, help="Use only this many of the first rows.")]
Device = Annotated[str, typer.Option(help="cpu, cuda or auto.")]


class Recipe(StrEnum):
    graded = "graded"
    mirror = "mirror"


@symmetry.command()
def train(
    rows: Rows,
    output: Annotated[Path, typer.Option("--output", "-o", help="Where to save the metric (.safetensors).")],
    recipe: Annotated[
        Recipe, typer.Option(help="Degrees of likeness, or the published same/different.")
    ] = Recipe.graded,
    network: Annotated[str | None, typer.Option(help="A pretrained timm model to fine-tune, such as resnet34.")] = None,
    image_size: Annotated[int | None, typer.Option(help="The image's greatest width in pixels.")] = None,
    pairs: Annotated[int | None, typer.Option(help="Training pairs.  [default: 40,000; with --network 3,000]")] = None,
    seed: int = 1,
    series: IsSeries = False,
    label_columns: LabelColumns = None,
    limit: Limit = None,
    device: Device = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Train a metric without labels, and test it on the last tenth of the rows, which it does not see."""
    from isogloss.association.metric import SymmetryMetric
    from isogloss.formats.atomic import check_writable

    check_writable(output, inputs=(rows,))
    metric = SymmetryMetric(recipe.value, network, image_size=image_size, pairs=pairs, seed=seed, device=device)
    matrix = _read(rows, series, label_columns, limit).vectors
    held_out = len(matrix) // 10 if len(matrix) >= 100 else 0
    metric.fit(matrix[: len(matrix) - held_out]).save(output)
    result = {"recipe": metric.recipe, "network": network or "compact", "rows": len(matrix), "held_out_rows": held_out}
    if held_out:
        report = metric.evaluate(matrix[-held_out:], 200 if network else 2000)
        result |= {"accuracy": report.accuracy} if metric.recipe == "mirror" else {"agreement": report.agreement}
    print_fields(result | {"output": str(output)}, as_json)


@symmetry.command()
def score(
    metric: Annotated[Path, typer.Argument(help="A file from `isogloss symmetry train`.")],
    rows: Rows,
    names: Annotated[
        list[str] | None, typer.Argument(help="A word or series, and those to compare it with; alone, with all others.")
    ] = None,
    pairs: Annotated[Path | None, typer.Option(help="A table with two words or series' names on each row.")] = None,
    topn: Annotated[int, typer.Option("--topn", "-n", min=0, help="How many to print for a single name.")] = 10,
    series: IsSeries = False,
    label_columns: LabelColumns = None,
    limit: Limit = None,
    device: Device = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Score pairs of words or series. A series is named by its label cells, as in "OSLO 2010", or row number."""
    import numpy as np

    from isogloss.association.metric import SymmetryMetric
    from isogloss.association.recipes import is_constant
    from isogloss.errors import DataError, SettingError, UnknownWordError
    from isogloss.formats.tables import read_dictionary

    if bool(names) == bool(pairs):
        raise SettingError("give either the names to compare, or a table of them with --pairs")
    table = _read(rows, series, label_columns, limit)

    def key(typed: str) -> str:
        found = table.resolve(typed) or typed
        if np.ptp(table[found]) == 0:
            raise DataError(f"{typed!r} is constant, so it has no shape to compare")
        return found

    if pairs:
        listed = read_dictionary(pairs)
        known = [pair for pair in listed if all(table.resolve(name) or name in table for name in pair)]
        if not known:
            raise UnknownWordError(next(name for name in listed[0] if not table.resolve(name)), table.index_to_key)
        if len(known) < len(listed):
            note(f"{len(listed) - len(known):,} of {len(listed):,} pairs hold a name that {rows} lacks.")
        firsts, seconds = [key(first) for first, _ in known], [key(second) for _, second in known]
    else:
        first, *seconds = map(key, names or [])
        if not seconds:
            flat = is_constant(table.vectors)
            seconds = [name for name, skip in zip(table.index_to_key, flat, strict=True) if name != first and not skip]
        firsts = [first] * len(seconds)
    scores = SymmetryMetric.load(metric, device=device).score(table[firsts if pairs else firsts[:1]], table[seconds])
    order = np.argsort(-scores, kind="stable")[:topn] if names and len(names) == 1 else range(len(scores))
    print_rows([{"first": firsts[at], "second": seconds[at], "score": scores[at]} for at in order], as_json)


def _read(source: str, series: bool, label_columns: int | None, limit: int | None) -> "KeyedVectors":
    from isogloss.association.series import load_series
    from isogloss.vectors.loading import load

    if series or label_columns is not None or {".csv", ".tsv"} & set(Path(source.lower()).suffixes):
        return load_series(source, label_columns=label_columns, limit=limit)
    return load(source, limit=limit)
