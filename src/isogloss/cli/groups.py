"""Options that several commands share, as named tuples. Typer has no such groups of its own."""

from collections.abc import Callable, Iterable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from typer import Argument, Option

import isogloss

Document = Annotated[Path, Argument(help="A text file, or - for standard input.")]
DocumentVectors = Annotated[str, Option("--vectors", "-v", help="Word vectors in the document's language.")]


class Reading(NamedTuple):
    """The `TextOptions` that can be typed."""

    language: Annotated[str | None, Option(help="Whose stop words to drop: en, french... Guessed if absent.")] = None
    stop_words: Annotated[Path | None, Option(help="A file of your own stop words, in place of the language's.")] = None
    keep: Annotated[list[str] | None, Option(help="A word to keep although it is short, a name or a stop word.")] = None
    min_length: Annotated[int | None, Option(help="Drop shorter words.  [default: 3]")] = None
    min_count: Annotated[int, Option(help="Drop words that occur less often.")] = 1
    names: Annotated[bool, Option("--names", help="Keep names.")] = False
    raw: Annotated[bool, Option("--raw", help="As published: with names, across sentences, and by score alone.")] = (
        False
    )

    def options(self, *asked_for: str | None) -> dict[str, Any]:
        """Those that differ from their defaults. Words that the user has `asked_for` are kept."""
        given = self._replace(keep=[*(self.keep or ()), *filter(None, asked_for)] or None)._asdict()
        return {name: value for name, value in given.items() if value != self._field_defaults[name]}


class Scoring(NamedTuple):
    score: Annotated[str, Option(help="cosine, or a file from `isogloss symmetry train`.")] = "cosine"
    device: Annotated[str, Option(help="Where a symmetry metric runs: cpu, cuda or auto.")] = "cpu"

    def load(self) -> "str | isogloss.SymmetryMetric":
        return self.score if self.score == "cosine" else isogloss.SymmetryMetric.load(self.score, device=self.device)


class Rows(NamedTuple):
    rows: Annotated[str, Argument(help="Word vectors, or a table with a series on each row.")]
    series: Annotated[bool, Option("--series", help="ROWS is a table of series, whatever its name.")] = False
    label_columns: Annotated[int | None, Option(help="How many of the table's first columns name the series.")] = None
    limit: Annotated[int | None, Option(min=1, help="Use only this many of the first rows.")] = None

    def load(self, *, by_name: bool = True) -> "isogloss.KeyedVectors":
        """With `by_name`, every .csv or .tsv file is a table of series."""
        from isogloss.association.series import load_series
        from isogloss.formats.tables import is_table_name

        if self.series or self.label_columns is not None or (by_name and is_table_name(self.rows)):
            return load_series(self.rows, label_columns=self.label_columns, limit=self.limit)
        return isogloss.load(self.rows, limit=self.limit)


def grouped(command: Callable[..., Any]) -> Callable[..., Any]:
    """Let a command take named tuples, whose fields are its arguments and options on the command line."""
    own = signature(command).parameters
    groups = {name: each.annotation for name, each in own.items() if hasattr(each.annotation, "_fields")}

    @wraps(command)
    def run(**given: Any) -> Any:
        gathered = {name: group(*map(given.pop, group._fields)) for name, group in groups.items()}
        return command(**gathered, **given)

    spread = (signature(groups[name]).parameters.values() if name in groups else [own[name]] for name in own)
    return taking(run, (parameter for parameters in spread for parameter in parameters))


def taking(function: Any, parameters: Iterable[Parameter]) -> Callable[..., Any]:
    """The function, which Typer will now see with these parameters."""
    function.__signature__ = Signature([each.replace(kind=Parameter.KEYWORD_ONLY) for each in parameters])
    function.__annotations__ = {name: each.annotation for name, each in function.__signature__.parameters.items()}
    return function
