"""Each query command in a new process, beside a gensim script: python benchmarks/commands.py FOLDER [SHAPE...]"""

import compileall
import subprocess
import sys
from functools import partial
from pathlib import Path

from harness import DATA, print_header, print_row, timed
from shapes import SHAPES, both

import isogloss


def seconds(*arguments, repeats=5):
    return timed(partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True), repeats)[0]


def compare(folder, shape):
    a, b, c = both(folder, shape)[0].index_to_key[-3:]
    file, out = str(folder / f"{shape}.safetensors"), str(folder / "out.bin")
    opening = f"from gensim.models import KeyedVectors; v = KeyedVectors.load({str(folder / f'{shape}.kv')!r}, 'r')"
    jobs = {
        "similar": ([a], f"v.most_similar({a!r})"),
        "analogy": ([a, b, c], f"v.most_similar({[b, c]}, {[a]})"),
        "odd": ([a, b, c], f"v.doesnt_match({[a, b, c]})"),
        "info": ([], "print(v)"),
        "convert": ([out], f"v.save_word2vec_format({out!r}, binary=True)"),
    }
    if shape in ("tiny", "small"):
        pairs, questions = (str(DATA / "evaluation" / name) for name in ("men3000.tsv", "questions-words.txt.gz"))
        jobs["evaluate pairs"] = [pairs], f"v.evaluate_word_pairs({pairs!r})"
        if shape == "tiny":
            jobs["evaluate analogies"] = [questions], f"v.evaluate_word_analogies({questions!r})"
    for name, (arguments, script) in jobs.items():
        theirs = seconds("-c", f"{opening}; {script}", repeats=2)
        print_row(f"{shape}: `{name}`", theirs, seconds("-m", "isogloss", name.split()[0], file, *arguments, repeats=3))
        if name == "similar":
            script = f"import isogloss; v = isogloss.load({file!r}); {script}"
            print_row(f"{shape}: the same from Python", theirs, seconds("-c", script))


if __name__ == "__main__":
    compileall.compile_dir(Path(isogloss.__file__).parent, quiet=2)  # as pip does when it installs a package
    print_header("gensim", "typer")
    importing = seconds("-c", "import gensim.models", repeats=2)
    for command in [], ["train"]:
        work = " ".join(["isogloss", *command, "--help"])
        print_row(f"`{work}`", importing, seconds("-m", *work.split()), "importing gensim")
    for name in [shape for shape in SHAPES if shape in sys.argv[2:]] or SHAPES:
        compare(Path(sys.argv[1]), name)
