"""`demo` and `train`."""

import time
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from isogloss.cli.output import JsonOption, note, print_fields, print_rows

if TYPE_CHECKING:
    from isogloss.training.models import Word2Vec

app = typer.Typer()

_ALIKE = 0.95  # the mean cosine above which lists of neighbours say nothing


@app.command()
def demo(
    output: Annotated[Path, Option("--output", "-o", help="A folder for what it makes.")] = Path("isogloss-demo"),
) -> None:
    """Train on the English in Python's own documentation, show some neighbours, and write a map."""
    from isogloss.plot import explore
    from isogloss.text.docstrings import python_documentation
    from isogloss.text.tokenizer import tokenize
    from isogloss.training.models import Word2Vec

    started = time.monotonic()
    output.mkdir(parents=True, exist_ok=True)
    note("Training on the documentation strings of this Python. The first run also compiles the kernels.")
    model = Word2Vec(python_documentation(), tokenizer=tokenize, sg=1, vector_size=64, epochs=15, sample=3e-4)
    vectors = output / "python.safetensors"
    model.wv.save(vectors)
    print_fields(_summary(model, vectors, started))
    print()
    words = [word for word in ("file", "error", "integer", "socket", "thread", "month") if word in model.wv]
    found = zip(words, model.wv.nearest(words, topn=6), strict=True)
    print_rows([{"word": word, "nearest": [other for other, _ in nearest]} for word, nearest in found])
    page = output / "python.html"
    explore(model.wv, page, title="Python's documentation")
    print(f"\nOpen the map in a browser: {page}\nOr ask for more: isogloss similar {vectors} directory")


@app.command()
def train(
    corpus: Annotated[
        list[str], typer.Argument(help="Text files (compressed or not), folders of them, or - for standard input.")
    ],
    output: Annotated[
        Path, Option("--output", "-o", help="The vectors: .safetensors, or another ending that `convert` knows.")
    ],
    sg: Annotated[int, Option(help="1 for skip-gram, which is better for rare words; 0 for CBOW.")] = 0,
    vector_size: Annotated[int, Option(help="Dimensions.")] = 100,
    window: Annotated[int, Option(help="The most words on each side that count as context.")] = 5,
    min_count: Annotated[int, Option(help="Words seen fewer times get no vector.")] = 5,
    max_final_vocab: Annotated[int | None, Option(help="Keep at most this many words.")] = None,
    epochs: Annotated[int, Option(help="Passes over the corpus; a small one needs dozens.")] = 5,
    negative: Annotated[int, Option(help="Noise words for each prediction.")] = 5,
    ns_exponent: Annotated[float, Option(help="Noise words are drawn by their count to this power.")] = 0.75,
    hs: Annotated[int, Option(help="1 for hierarchical softmax, usually with --negative 0.")] = 0,
    sample: Annotated[float, Option(help="Words more frequent than this are thinned out; 0 keeps all.")] = 1e-3,
    alpha: Annotated[float, Option(help="The learning rate at the start.")] = 0.025,
    min_alpha: Annotated[float, Option(help="The learning rate at the end.")] = 0.0001,
    cbow_mean: Annotated[int, Option(help="1 to average CBOW's context, 0 to sum it.")] = 1,
    shrink_windows: Annotated[bool, Option(help="Vary the window's size, so that near words count more.")] = True,
    subwords: Annotated[bool, Option("--subwords", help="Learn character n-grams too, as fastText does.")] = False,
    min_n: Annotated[int | None, Option(help="The shortest n-gram.  [default: 3]")] = None,
    max_n: Annotated[int | None, Option(help="The longest n-gram.  [default: 6]")] = None,
    bucket: Annotated[int | None, Option(help="Rows for n-grams.  [default: 2000000]")] = None,
    pretokenized: Annotated[bool, Option("--pretokenized", help="Split on white space only, and keep case.")] = False,
    phrases: Annotated[bool, Option("--phrases", help="Join common phrases, such as new_york, first.")] = False,
    seed: Annotated[int, Option(help="Of all random choices.")] = 1,
    reproducible: Annotated[bool, Option("--reproducible", help="The same bytes on every run; slower.")] = False,
    workers: Annotated[int | None, Option(help="Threads.  [default: all usable cores]")] = None,
    device: Annotated[str, Option(help="cpu, cuda or auto.")] = "cpu",
    cluster: Annotated[str | None, Option(help="A Dask scheduler's address, or local to start workers here.")] = None,
    checkpoint: Annotated[Path | None, Option(help="Save the run here as it goes; the same command resumes.")] = None,
    checkpoint_interval: Annotated[float, Option(help="Seconds between checkpoints.")] = 300,
    as_json: JsonOption = False,
) -> None:
    """Train word vectors on text, with a sentence or a paragraph to a line."""
    options: dict[str, Any] = dict(locals())
    started = time.monotonic()

    from isogloss.devices import usable_cores
    from isogloss.errors import SettingError, needs_extra
    from isogloss.formats.atomic import check_writable
    from isogloss.formats.streams import expanded
    from isogloss.text.tokenizer import tokenize
    from isogloss.training.sources import list_files
    from isogloss.vectors.saving import choose_format, save

    for name in "corpus", "output", "subwords", "pretokenized", "cluster", "as_json":
        del options[name]
    ngrams = {name: value for name in ("min_n", "max_n", "bucket") if (value := options.pop(name)) is not None}
    if ngrams and not subwords:
        raise SettingError("--min-n, --max-n and --bucket need --subwords")
    if cluster is None:
        files = inputs = list_files(corpus)
    else:
        with needs_extra("cluster", "--cluster"):
            from isogloss.training.cluster.connection import connected
            from isogloss.training.cluster.parts import list_stored
        files, inputs = [*corpus], [file.name for file in list_stored(corpus)]
    check_writable(output, inputs=[*inputs, checkpoint])
    file_format = choose_format(output, None, has_subwords=subwords)

    from isogloss.training.models import FastText, Word2Vec

    with ExitStack() as stack:
        if cluster is not None:
            options["client"] = stack.enter_context(connected(cluster, workers or usable_cores()))
        kind = FastText if subwords else Word2Vec
        try:
            model = kind(corpus_file=files, tokenizer=None if pretokenized else tokenize, **options, **ngrams)
        except KeyboardInterrupt:
            if checkpoint and expanded(checkpoint).exists():
                note(f"Stopped. The same command resumes from {checkpoint}")
            else:
                note("Stopped, and nothing was written." + ("" if checkpoint else " --checkpoint FILE keeps a run."))
            raise
    save(model.wv, output, file_format)
    print_fields(_summary(model, output, started), as_json)
    _advise(model)


def _summary(model: "Word2Vec", output: Path, started: float) -> dict[str, Any]:
    return {
        "corpus_words": model.corpus_total_words,
        "vocabulary": len(model.wv),
        "dimensions": model.vector_size,
        "loss_by_epoch": model.losses,
        "seconds": time.monotonic() - started,
        "output": str(output),
    }


def _advise(model: "Word2Vec") -> None:
    """The defaults suit millions of words. On one book they leave every word like every other."""
    from isogloss.vectors.search import unit

    centre = unit(model.wv.vectors[:1000]).mean(axis=0)
    if (cosine := float(centre @ centre)) > _ALIKE:
        note(
            f"warning: all words are still alike (mean cosine {cosine:.3f}), as a small corpus needs more training: "
            f"try --sg 1 --epochs {10 * model.epochs}"
        )
