"""Whatever stops a write, the earlier file stays whole, nothing is left behind, and the message says why."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import chdir, contextmanager
from pathlib import Path

import numpy as np
import pytest
from typer.main import get_command

import isogloss
from isogloss.cli.program import build_app
from isogloss.errors import FileError
from isogloss.formats.atomic import check_writable, replacing

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.filterwarnings("ignore")

WRITING = [
    "demo -o out",
    "train text.txt --workers 1 --vector-size 300 -o out/v.safetensors",
    "train text.txt --workers 1 --subwords --bucket 500 -o out/v.bin",
    *(
        f"convert v.safetensors out/v.{end}"
        for end in ("safetensors", "vec", "glove", "bin", "npz", "vec.gz", "bin.xz")
    ),
    "align v.safetensors v.safetensors --method procrustes -o out/a.safetensors",
    "translate a.safetensors --all -o out/t.csv",
    "compare v.safetensors v.safetensors -o out/c.csv.gz",
    "classify train texts.csv --vectors v.safetensors -o out/c.safetensors",
    "classify predict c.safetensors texts.csv -o out/p.csv",
    "associations text.txt --vectors v.safetensors --language en -o out/a.csv",
    "associations text.txt --vectors v.safetensors --language en -o out/a.json",
    "topics text.txt --vectors v.safetensors --language en -o out/t.graphml",
    "symmetry train v.safetensors --pairs 64 --limit 50 -o out/s.safetensors",
    "explore v.safetensors --method pca -o out/e.html",
    "plot map v.safetensors --method pca -o out/p.html",
    "plot arithmetic v.safetensors xaaa + xaab -o out/p.html",
    "plot axes v.safetensors xaac xaad --x xaaa xaab -o out/p.html",
    "plot heatmap v.safetensors xaaa xaab -o out/p.html",
    "plot similarity v.safetensors xaaa xaab -o out/p.html",
    "plot alignment a.safetensors xaaa xaab -o out/p.html",
    "plot shift v.safetensors v.safetensors xaaa -o out/p.html",
    "plot pair v.safetensors xaaa xaab -o out/p.html",
    "plot scores text.txt --vectors v.safetensors --language en -o out/p.html",
    "plot topic text.txt --vectors v.safetensors --language en -o out/p.html",
    "plot loss m.safetensors -o out/p.html",
    "plot projector v.safetensors -o out",
]
PRINTING = {"similar", "analogy", "odd", "info", "evaluate", "symmetry score"}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    rng = np.random.default_rng(0)
    words = [f"xa{first}{second}" for first in "abcdefghij" for second in "abcdefghij"]
    texts = [" ".join(rng.choice(words, 8)) for _ in range(150)]
    vectors = isogloss.KeyedVectors.from_arrays(words, rng.standard_normal((100, 16)))
    with chdir(folder := tmp_path_factory.mktemp("inputs")):
        Path("text.txt").write_text(".\n".join(texts))
        Path("texts.csv").write_text("text,label\n" + "".join(f"{text},{text[2]}\n" for text in texts))
        vectors.save("v.safetensors")
        isogloss.align(vectors, vectors, method="procrustes").save("a.safetensors")
        isogloss.TextClassifier(vectors).fit(texts, [text[2] for text in texts]).save("c.safetensors")
        isogloss.Word2Vec(corpus_file="text.txt", workers=1).save("m.safetensors")
    return folder


@pytest.fixture
def out(inputs, monkeypatch):
    monkeypatch.chdir(inputs)
    monkeypatch.setattr("isogloss.text.docstrings.python_documentation", Path("text.txt").read_text().splitlines)
    (folder := inputs / "out").mkdir()
    yield folder
    shutil.rmtree(folder)


@contextmanager
def room_for(size):
    """Like a full disk, a limit on the size of files fails a write halfway."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def commands(group, prefix=""):
    for name, command in group.commands.items():
        yield from commands(command, f"{name} ") if hasattr(command, "commands") else [(prefix + name, command)]


def test_every_command_that_writes_is_listed():
    for name, command in commands(get_command(build_app())):
        if name in PRINTING:
            assert "output" not in [parameter.name for parameter in command.params]
        else:
            assert any(line.startswith(f"{name} ") for line in WRITING), f"add {name} to WRITING or to PRINTING"


@pytest.mark.parametrize("line", WRITING)
def test_a_command_that_runs_out_of_room_or_is_stopped(cli, out, line, monkeypatch):
    if line.startswith("symmetry"):
        pytest.importorskip("torch")
    assert (first := cli(*line.split())).code == 0, first.err
    room = min(size for size in map(len, contents(out).values()) if size > 200) * 3 // 4
    for path in out.iterdir():
        path.write_text("earlier")
    earlier = contents(out)

    with room_for(room):
        failed = cli(*line.split())
    assert (failed.code, contents(out)) == (1, earlier)
    assert failed.err.splitlines()[-1].startswith("error: cannot write out/")
    assert failed.err.endswith(": File too large\n")

    # Should the program not handle the signal, it would end pytest.
    monkeypatch.setattr(os, "fsync", lambda _: signal.getsignal(signal.SIGTERM)(signal.SIGTERM, None))
    assert (cli(*line.split()).code, contents(out)) == (143, earlier)


def test_training_says_which_of_its_files_has_no_room(cli, out):
    train = ["train", "text.txt", "--workers", 1, "-o", "out/v.vec", "--checkpoint", "out/run.safetensors"]
    for room, message in (100, "set TMPDIR"), (20_000, "cannot write out/run.safetensors: File too large"):
        with room_for(room):
            failed = cli(*train)
        assert message in failed.err
        assert (failed.code, contents(out)) == (1, {})


def test_every_save_in_python(out):
    vectors, text = isogloss.load("v.safetensors"), Path("text.txt")
    phrases = isogloss.Phrases([["new", "york"]] * 9, min_count=1)
    things = vectors, isogloss.Word2Vec.load("m.safetensors"), phrases, phrases.freeze()
    things += isogloss.Alignment.load("a.safetensors"), isogloss.TextClassifier.load("c.safetensors")
    pairs, graph = (make(text, vectors, language="en") for make in (isogloss.associations, isogloss.word_graph))
    (path := out / "earlier.gexf").write_text("earlier")
    for save in (
        *(thing.save for thing in things),
        vectors.save_word2vec_format,
        pairs.to_csv,
        pairs.to_json,
        graph.save,
    ):
        with room_for(50), pytest.raises(FileError, match=r"cannot write .*earlier\.gexf: File too large"):
            save(path)
        assert contents(out) == {path.name: b"earlier"}


def test_a_killed_writers_draft_is_swept_and_a_living_ones_is_not(tmp_path):
    (path := tmp_path / "a").write_text("earlier")
    code = "import sys, isogloss.formats.atomic as a\nwith a.replacing(sys.argv[1]): print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        check_writable(path)
        writer.kill()
    assert (path.read_text(), len(contents(tmp_path))) == ("earlier", 2)
    check_writable(path)
    assert contents(tmp_path) == {"a": b"earlier"}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("line", ["--version", "translate a.safetensors --all -n 20"])
def test_standard_output_that_is_full_or_closed(out, line):
    closed, pipe = os.pipe()
    os.close(closed)
    full = b"error: cannot write standard output: No space left on device\n"
    for target, expected in ("/dev/full", full), (pipe, b""):
        with open(target, "wb") as stream:  # noqa: PTH123
            run = subprocess.run(
                [sys.executable, "-m", "isogloss", *line.split()], stdout=stream, stderr=subprocess.PIPE
            )
        assert run.returncode
        assert run.stderr == expected


def test_a_log_that_is_named_as_standard_output_is_not_replaced(out):
    (log := out / "log").write_text("earlier")
    with log.open("ab") as stream:
        command = [sys.executable, "-m", "isogloss", "translate", "a.safetensors", "xaaa", "-o", "/dev/stdout"]
        assert subprocess.run(command, stdout=stream, stderr=subprocess.DEVNULL).returncode == 1
    assert contents(out) == {"log": b"earlier"}


def test_bad_outputs_are_refused_early(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("input").write_text("earlier")
    Path("alias").hardlink_to("input")
    Path("loop").symlink_to("loop")
    os.mkfifo("pipe")
    refusals = {".": "a folder", "new/": "a folder", "no/a": "no folder", "alias": "also an input", "loop": "circle"}
    refusals |= {"pipe": "a pipe", "-": "a pipe", "./other": "another file of this job", "n" * 300: "too long"}
    for output, message in refusals.items():
        with pytest.raises(FileError, match=message):
            check_writable(output, inputs=("input", "other", None))
    check_writable("~old.csv")
    assert set(contents(tmp_path)) == {"input", "alias", "loop", "pipe"}


def test_a_write_keeps_links_and_permissions(tmp_path):
    (path := tmp_path / "a").write_text("earlier")
    path.chmod(0o640)
    (tmp_path / "link").symlink_to(path)
    with replacing(tmp_path / "link") as draft:
        draft.write_bytes(b"new")
    assert (tmp_path / "link").is_symlink()
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o640)
