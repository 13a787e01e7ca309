import json
import shlex
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import isogloss
from isogloss import plot
from isogloss.formats.tables import read_words
from isogloss.plot.sources import read_groups


@pytest.fixture
def folder(vectors, turned, alignment, text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    vectors.save("v.safetensors")
    turned.save("new.safetensors")
    alignment.save("a.safetensors")
    (tmp_path / "text.txt").write_text(text)
    (tmp_path / "words.txt").write_text("cat\ndog\nsaw\n")
    (tmp_path / "groups.csv").write_text("word,group\ncat,pet\nsaw,tool\ndog,pet\n")
    (tmp_path / "series.csv").write_text("name,d1,d2,d3,d4\nOslo,1,5,9,2\nRome,8,12,20,11\n")
    (tmp_path / "run.json").write_text(json.dumps({"loss_by_epoch": [3.5, 2.25]}))
    return tmp_path


GROUPS, THREE = {"pet": ["cat", "dog"], "tool": ["saw"]}, ["cat", "dog", "saw"]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("map v.safetensors -n 30 --seed 3 --clusters 2", lambda v, **_: plot.map(v, topn=30, seed=3, clusters=2)),
        ("map v.safetensors --groups groups.csv --method pca", lambda v, **_: plot.map(v, GROUPS, method="pca")),
        ("map a.safetensors dog --neighbours 2", lambda a, **_: plot.map(a, ["dog"], neighbours=2)),
        ("arithmetic v.safetensors king - man + woman", lambda v, **_: plot.arithmetic(v, ["king", "woman"], "man")),
        ("arithmetic v.safetensors 'cat + dog' -n 2", lambda v, **_: plot.arithmetic(v, ["cat", "dog"], topn=2)),
        (
            "axes v.safetensors --words words.txt --x man,king woman --y cow drill",
            lambda v, **_: plot.axes(v, THREE, (["man", "king"], "woman"), ("cow", "drill")),
        ),
        ("heatmap v.safetensors cat --no-normalize", lambda v, **_: plot.heatmap(v, ["cat"], normalize=False)),
        ("similarity v.safetensors cow --others words.txt", lambda v, **_: plot.similarity(v, ["cow"], THREE)),
        ("alignment a.safetensors --languages A B", lambda a, **_: plot.alignment(a, languages=("A", "B"))),
        ("shift v.safetensors new.safetensors cat", lambda v, new, **_: plot.shift(v, new, "cat")),
        ("pair v.safetensors cat dog --title Two", lambda v, **_: plot.pair(v, "cat", "dog", title="Two")),
        (
            "scores text.txt -v v.safetensors --min-length 4",
            lambda v, text, **_: plot.scores(isogloss.associations(text, v, min_length=4)),
        ),
        ("topic text.txt -v v.safetensors --topic 2", lambda v, text, **_: plot.topic(isogloss.word_graph(text, v), 2)),
        ("loss run.json", lambda **_: plot.loss([3.5, 2.25])),
    ],
)
def test_each_command_writes_the_librarys_figure(cli, folder, vectors, turned, alignment, text, command, expected):
    assert cli("plot", *shlex.split(command), "-o", "out.html", "--json").json == {"output": "out.html"}
    plot.save(expected(v=vectors, new=turned, a=alignment, text=text), "expected.html")
    same = (folder / "out.html").read_bytes() == (folder / "expected.html").read_bytes()
    assert same


def test_a_pair_of_series(cli, folder):
    assert cli("plot", "pair", "series.csv", "Oslo", "Rome", "--series", "-o", "out.html").code == 0
    assert "Rome, reversed" in (folder / "out.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("v.safetensors -n 50", 50),
        ("a.safetensors -n 40", 40),
        ("v.safetensors --document text.txt --min-length 4", 20),
    ],
)
def test_explore(cli, folder, arguments, words):
    assert cli("explore", *arguments.split(), "-o", "page.html", "--json").json["words"] == words


def test_explore_loads_no_plotly_and_help_loads_no_library(folder):
    script = """if True:
        import sys
        import isogloss.cli.commands.plots
        assert "numpy" not in sys.modules
        isogloss.plot.explore("v.safetensors", "page.html", method="pca")
        assert not {"plotly", "torch", "sklearn"} & sys.modules.keys()
    """
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("plot map v.safetensors kat dgo -o out.html", "'kat', 'dgo'"),
        ("plot map missing.vec -o out.jpeg", "end it in .html, .png, .svg or .pdf"),
        ("plot map missing.vec -o no/out.html", "there is no folder"),
        ("plot map v.safetensors cat --words words.txt -o out.html", "in one way only"),
        ("plot arithmetic v.safetensors king man -o out.html", "put + or -"),
        ("plot topic text.txt -v v.safetensors --topic 9 -o out.html", "there is no topic 9"),
        ("plot loss v.safetensors -o out.html", "without losses"),
        ("plot loss words.txt -o out.html", "holds no losses"),
        ("explore v.safetensors -o v.safetensors", "must end in .html"),
        ("explore v.safetensors -n 50000 -o out.html", "at most 20,000 words"),
    ],
)
def test_mistakes_get_a_message_and_no_file(cli, folder, command, message):
    outcome = cli(*command.split())
    assert outcome.code != 0
    assert message in outcome.err
    assert not list(folder.glob("out.*"))


def test_the_projectors_files_line_up(cli, folder, vectors):
    count = cli("plot", "projector", "v.safetensors", "-o", "board", "--json").json["words"]
    header, *rows = (line.split("\t") for line in (folder / "board/metadata.tsv").read_text("utf-8").splitlines())
    assert (header, len(rows), count) == (["word", "row"], len(vectors) - 1, len(vectors) - 1)
    assert_allclose(np.loadtxt("board/vectors.tsv"), vectors.vectors[[int(row[1]) for row in rows]], rtol=1e-6)
    assert [rows[0][0], rows[28][0]] == ["cat", "</script>"]

    spaced = isogloss.KeyedVectors.from_arrays(["a\tb", "c\nd"], np.eye(2), counts=[9, 4])
    plot.projector(spaced, "board", {"one": ["c\nd"], "two": ["a\tb"]})
    assert (
        folder / "board/metadata.tsv"
    ).read_text() == "word\trow\tcount\tgroup\nc\\nd\t1\t4\tone\na\\tb\t0\t9\ttwo\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_word_files_as_people_save_them(tmp_path, encoding):
    path = tmp_path / "words.csv"
    path.write_bytes("café,,\r\n\r\n New York \r\n,,\r\nNA\r\n".encode(encoding))
    assert read_words(path) == ["café", "New York", "NA"]
    path.write_bytes("Group;Word\r\ndrink;café\r\nDrink;tea\r\n;NA\r\n".encode(encoding))
    assert read_groups(path) == {"drink": ["café", "tea"], "(no group)": ["NA"]}


def test_a_pair_takes_a_table_for_word_vectors_unless_told(cli, folder):
    (folder / "v.csv").write_text(",word,V1,V2,V3,V4\n1,cat,1,5,9,2\n2,dog,8,2,0,1\n3,saw,3,1,4,1\n")
    assert cli("plot", "pair", "v.csv", "cat", "dog", "-o", "out.html").code == 0
