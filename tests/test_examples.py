"""The examples, run as a reader would run them."""

import re
import runpy
import sys
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

import pytest

from isogloss.formats.streams import read_text

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


@pytest.fixture
def run(monkeypatch, capsys):
    def run_example(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run_example


def pictures(folder):
    return {path.stem for path in folder.glob("*.html") if path.stat().st_size > 50_000}


def test_lesson_1_finds_neighbours_and_the_odd_word_out(run, tmp_path):
    if (gensim := find_spec("gensim")) is None:
        pytest.skip("needs the Lee corpus, which comes with gensim")
    corpus = Path(gensim.origin).parent / "test" / "test_data" / "lee_background.cor"
    printed = run("lesson_1_word2vec.py", corpus, tmp_path)
    assert re.search(r"Near israeli: .*(palestinian|israel|ramallah|gaza|tanks)", printed)
    assert "Odd one out: cricket" in printed
    assert pictures(tmp_path) == {"loss", "odd", "vectors", "map", "explorer"}


def test_lesson_2_brings_translations_from_near_zero_to_high_similarity(run, shared, tmp_path):
    printed = run("lesson_2_alignment.py", shared / "vectors/en.npz", shared / "vectors/fr.npz", tmp_path)
    for pair in "hello +bonjour", "cat +chat":
        before, after = map(float, re.search(pair + r" +(\S+) +(\S+)", printed).groups())
        assert abs(before) < 0.15
        assert after > 0.55
    assert "yesterday: hier" in printed
    assert pictures(tmp_path) == {"alignment", "map", "explorer"}


def test_lesson_3_finds_associations_by_both_measures(run, shared, tmp_path):
    pytest.importorskip("torch")
    printed = run(
        "lesson_3_associations.py", shared / "documents/psychoanalysis.txt", shared / "vectors/en.npz", tmp_path
    )
    assert len(re.findall(r"by (?:cosine|symmetry):\n(?:  \w+ → \w+ .*\n){5}", printed)) == 2
    assert 5 <= int(re.search(r"share (\d+) of their first 20", printed)[1]) < 20
    assert pictures(tmp_path) > {"cosine", "symmetry", "unexpected", "expected", "topic-1", "explorer"}


def test_parallel_text_gives_translations(run, shared, tmp_path):
    lines = read_text(shared / "parallel/tatoeba.en-fr.tsv.gz").splitlines(keepends=True)
    (tmp_path / "some.tsv").write_text("".join(islice(lines, 50_000)), "utf-8")
    printed = run("parallel_text.py", tmp_path / "some.tsv", "dog", "yesterday")
    assert re.search(r"dog: .*chien", printed)
    assert re.search(r"yesterday: .*hier", printed)
