"""`symmetry train` and `symmetry score`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import isogloss
from isogloss.cli.groups import Rows, grouped
from isogloss.cli.output import JsonOption, note, print_fields, print_rows
from isogloss.errors import DataError, SettingError, UnknownWordError

app = typer.Typer()
symmetry = typer.Typer(help="The symmetry metric, on word vectors or a table of series.", no_args_is_help=True)
app.add_typer(symmetry, name="symmetry")

Device = Annotated[str, Option(help="cpu, cuda or auto.")]
Recipe = Annotated[Literal["graded", "mirror"], Option(help="Degrees of likeness, or the published same/different.")]


@symmetry.command()
@grouped
def train(
    source: Rows,
    output: Annotated[Path, Option("--output", "-o", help="Where to save the metric (.safetensors).")],
    recipe: Recipe = "graded",
    network: Annotated[str | None, Option(help="A pretrained timm model to fine-tune, such as resnet34.")] = None,
    image_size: Annotated[int | None, Option(help="The image's greatest width in pixels.")] = None,
    pairs: Annotated[int | None, Option(help="Training pairs.  [default: 40,000; with --network 3,000]")] = None,
    seed: Annotated[int, Option(help="The same seed gives the same metric.")] = 1,
    device: Device = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Train a metric without labels, and test it on the last tenth of the rows, which it does not see."""
    from isogloss.formats.atomic import check_writable

    check_writable(output, inputs=(source.rows,))
    metric = isogloss.SymmetryMetric(recipe, network, image_size=image_size, pairs=pairs, seed=seed, device=device)
    matrix = source.load().vectors
    held_out = len(matrix) // 10 if len(matrix) >= 100 else 0
    metric.fit(matrix[: len(matrix) - held_out]).save(output)
    result = {"recipe": metric.recipe, "network": network or "compact", "rows": len(matrix), "held_out_rows": held_out}
    if held_out:
        report = metric.evaluate(matrix[-held_out:], 200 if network else 2000)
        result |= {"accuracy": report.accuracy} if metric.recipe == "mirror" else {"agreement": report.agreement}
    print_fields(result | {"output": str(output)}, as_json)


@symmetry.command()
@grouped
def score(
    metric: Annotated[Path, Argument(help="A file from `isogloss symmetry train`.")],
    source: Rows,
    names: Annotated[
        list[str] | None, Argument(help="A word or series, and those to compare it with; alone, with all others.")
    ] = None,
    pairs: Annotated[Path | None, Option(help="A table with two words or series' names on each row.")] = None,
    topn: Annotated[int, Option("--topn", "-n", min=0, help="How many to print for a single name.")] = 10,
    device: Device = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Score pairs of words or series. A series is named by its label cells, as in "OSLO 2010", or row number."""
    import numpy as np

    from isogloss.association.recipes import is_constant
    from isogloss.formats.tables import read_dictionary

    if bool(names) == bool(pairs):
        raise SettingError("give either the names to compare, or a table of them with --pairs")
    table = source.load()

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
            note(f"{len(listed) - len(known):,} of {len(listed):,} pairs hold a name that {source.rows} lacks.")
        named = [(key(first), key(second)) for first, second in known]
    else:
        first, *others = map(key, names or [])
        named = [(first, other) for other in others]
    judge = isogloss.SymmetryMetric.load(metric, device=device)
    if named:
        scores = judge.score(*map(table.get_vectors, zip(*named, strict=True)))
    else:
        rows = np.flatnonzero(~is_constant(table.vectors) & (np.arange(len(table)) != table.get_index(first, -1)))
        scores = judge.score(table[first], table.vectors[rows])
        best = np.argsort(-scores, kind="stable")[:topn]
        named, scores = [(first, other) for other in table.keys_at(rows[best])], scores[best]
    print_rows([{"first": a, "second": b, "score": x} for (a, b), x in zip(named, scores, strict=True)], as_json)
