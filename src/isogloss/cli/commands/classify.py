"""Labelling texts across languages: classify train and classify predict."""

from collections import Counter
from itertools import chain, count
from typing import Annotated, Any

import typer

from isogloss.cli.commands.alignment import Limit, Subwords
from isogloss.cli.output import JsonOption, note, print_fields, print_rows

app = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="Learn labels in one language, and apply them in others.")
app.add_typer(group, name="classify")

TextColumn = Annotated[str, typer.Option(help="The heading of the column of texts.")]
LabelColumn = Annotated[str, typer.Option(help="The heading of the column of labels.")]
LanguageColumn = Annotated[str | None, typer.Option(help="The heading of a column that gives each row's language.")]


@group.command()
def train(
    tables: Annotated[list[str], typer.Argument(help="Tables of texts and labels, each as FILE or LANGUAGE=FILE.")],
    vectors: Annotated[list[str], typer.Option(help="LANGUAGE=VECTORS, once per language; the first is the pivot.")],
    output: Annotated[str, typer.Option("--output", "-o", help="The classifier to write, as .safetensors.")],
    dictionary: Annotated[list[str] | None, typer.Option(help="LANGUAGE=FILE: words, with the pivot first.")] = None,
    parallel: Annotated[list[str] | None, typer.Option(help="LANGUAGE=FILE: sentences, with the pivot first.")] = None,
    alignment: Annotated[list[str] | None, typer.Option(help="LANGUAGE=FILE: an alignment from the pivot.")] = None,
    language: Annotated[str | None, typer.Option(help="The language of the tables; the pivot by default.")] = None,
    text_column: TextColumn = "text",
    label_column: LabelColumn = "label",
    language_column: LanguageColumn = None,
    c: Annotated[float, typer.Option("--C", help="Smaller values give a smoother fit.")] = 4.0,
    class_weight: Annotated[str | None, typer.Option(help="'balanced' makes rare labels count as much.")] = None,
    limit: Limit = None,
    subwords: Subwords = True,
    as_json: JsonOption = False,
) -> None:
    """Learn labels from tables with a header row. Rows without a label are left out."""
    from isogloss.alignment import TextClassifier
    from isogloss.formats.atomic import check_writable
    from isogloss.formats.tables import loosely, read_table
    from isogloss.vectors.loading import load

    sources = {"default": vectors[0]} if len(vectors) == 1 and "=" not in vectors[0] else _by_language(vectors)
    dictionaries, sentences, alignments = (_by_language(given or []) for given in (dictionary, parallel, alignment))
    named = [_language_and_path(table, {*sources, *alignments}, language) for table in tables]
    paths = [path for files in (sources, dictionaries, sentences, alignments) for path in files.values()]
    check_writable(output, inputs=(*paths, *(path for _, path in named)))

    rows: list[tuple[str, str, Any]] = []
    for name, path in named:
        table = read_table(path, *filter(None, (text_column, label_column, language_column)))
        languages = table.column(language_column) if language_column else [name] * len(table.rows)
        rows += zip(table.column(text_column), table.column(label_column), languages, strict=True)
    texts, labels, languages = ([row[at] for row in rows if row[1]] for at in range(3))
    # "Sport" and "sport" are one label, spelled as most rows have it.
    commonest: dict[str, str] = {}
    spellings = {label: commonest.setdefault(loosely(label), label) for label, _ in Counter(labels).most_common()}
    labels = [spellings[label] for label in labels]
    if len(labels) < len(rows):
        note(f"left out {len(rows) - len(labels):,} rows without a label")

    loaded = {name: load(source, limit=limit) for name, source in sources.items()}
    classifier = TextClassifier(
        loaded, dictionaries, parallel=sentences, alignments=alignments, C=c, class_weight=class_weight
    )
    unsaid = all(name is None for name in languages)
    pivot = next(iter(sources))
    classifier.fit(texts, labels, None if unsaid else [pivot if name is None else name for name in languages])
    classifier.save(output, subwords=subwords)
    summary = {"texts": len(texts), "labels": classifier.classes_.tolist(), "languages": classifier.languages_}
    precisions = {f"precision_{name}": found.report.precision for name, found in classifier.alignments_.items()}
    print_fields(summary | precisions, as_json)


@group.command()
def predict(
    classifier: Annotated[str, typer.Argument(help="A file from isogloss classify train.")],
    table: Annotated[str, typer.Argument(help="A table with a header row and a column of texts.")],
    language: Annotated[str | None, typer.Option(help="The language of the texts.")] = None,
    output: Annotated[str | None, typer.Option("--output", "-o", help="Write the table and its labels as CSV.")] = None,
    probabilities: Annotated[bool, typer.Option("--probabilities", help="Add a column for each label.")] = False,
    text_column: TextColumn = "text",
    label_column: LabelColumn = "label",
    language_column: LanguageColumn = None,
    as_json: JsonOption = False,
) -> None:
    """Label texts. If the table has labels already, the accuracy is given too."""
    import numpy as np

    from isogloss.alignment.labeller import Labeller
    from isogloss.errors import SettingError
    from isogloss.formats.tables import check_table_output, loosely, read_table, write_csv

    if output:
        check_table_output(output, classifier, table)
    model = Labeller.load(classifier)
    if bool(language) + bool(language_column) != 1 and (language or len(model.languages_) > 1):
        raise SettingError(f"give either --language ({', '.join(model.languages_)}) or --language-column")
    read = read_table(table, *filter(None, (text_column, language_column)))
    texts = read.column(text_column)
    chances, usable = model.probabilities(texts, read.column(language_column) if language_column else language)

    best = chances.argmax(axis=1)
    added = {"predicted": model.classes_[best], "probability": chances.max(axis=1)}
    if probabilities:
        added |= {f"p({name})": column for name, column in zip(model.classes_, chances.T, strict=True)}
    columns = {name: np.where(usable, column.astype(object), np.array(None)).tolist() for name, column in added.items()}
    summary: dict[str, Any] = {"texts": len(texts), "unlabelled": int(np.sum(~usable))}
    if loosely(label_column) in map(loosely, read.header):
        pairs = Counter(pair for pair in zip(read.column(label_column), columns["predicted"], strict=True) if pair[0])
        right = sum(
            n for (label, found), n in pairs.items() if found is not None and loosely(label) == loosely(str(found))
        )
        summary["accuracy"] = right / pairs.total() if pairs else None
    rows = zip(*columns.values(), strict=True)
    if output:
        header = list(read.header)
        for name in columns:
            names = chain([name], (f"{name}_{number}" for number in count(2)))
            header.append(next(free for free in names if free not in header))
        write_csv(output, header, ([*row.cells, *more] for row, more in zip(read.rows, rows, strict=True)))
        print_fields(summary, as_json)
        return
    print_rows(
        [dict(zip(columns, row, strict=True), text=text) for text, row in zip(texts, rows, strict=True)], as_json
    )
    if summary["unlabelled"]:
        note(f"{summary['unlabelled']:,} texts have no word with a vector, and so no label")
    if summary.get("accuracy") is not None:
        note(f"accuracy {summary['accuracy']:.1%}")


def _by_language(given: list[str]) -> dict[str, str]:
    from isogloss.errors import SettingError

    found: dict[str, str] = {}
    for entry in given:
        language, _, path = entry.partition("=")
        if not (language and path) or language in found:
            raise SettingError(f"expected LANGUAGE=FILE, as in fr=french.txt, and each language once; found {entry!r}")
        found[language] = path
    return found


def _language_and_path(entry: str, languages: set[str], default: str | None) -> tuple[str | None, str]:
    language, _, path = entry.partition("=")
    return (language, path) if path and language in languages else (default, entry)
