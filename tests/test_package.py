"""The front door: public names, the list of commands, and what is imported when."""

import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest

import isogloss
from isogloss import association
from isogloss.cli import commands, program

HEAVY = {"numba", "scipy", "sklearn", "plotly", "torch"}


def modules_after(code, *arguments):
    script = f"import atexit, sys; atexit.register(lambda: print(*sys.modules)); {code}"
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True)
    return set(done.stdout.splitlines()[-1].split())


@pytest.mark.parametrize("package", [isogloss, isogloss.plot, association])
def test_every_public_name_can_be_imported(package):
    assert len(package.__all__) > 5
    for name in package.__all__:
        assert getattr(package, name)
    assert not hasattr(package, "missing")


def test_the_import_and_the_help_load_no_library():
    assert not modules_after("import isogloss") & {"numpy", *HEAVY}
    assert not modules_after("from isogloss.cli.main import main; main()", "--help") & {"numpy", *HEAVY}


@pytest.mark.parametrize("query", ["similar a", "analogy a b c", "odd a b c", "info"])
def test_one_query_loads_no_heavy_library(query, rng, tmp_path):
    isogloss.KeyedVectors.from_arrays(list("abcd"), rng.random((4, 3), "float32")).save(tmp_path / "v")
    command, *words = query.split()
    loaded = modules_after("from isogloss.cli.main import main; main()", command, tmp_path / "v", *words)
    assert "numpy" in loaded
    assert not loaded & HEAVY


def test_help_lists_every_command_from_the_first_steps_on_and_cuts_no_line_short(cli):
    assert sorted(program._ORDER) == [module.name for module in pkgutil.iter_modules(commands.__path__)]
    top, figures = (cli(*group, "--help").out.partition("Commands:")[2] for group in ([], ["plot"]))
    assert re.findall(r"^  (\w+)", top, re.MULTILINE)[:3] == ["demo", "train", "similar"]
    assert "groups." in figures
    assert "..." not in top + figures


def test_the_reference_has_every_public_name_and_command(cli):
    page = (Path(__file__).parents[1] / "docs/reference.md").read_text("utf-8")
    listed = re.findall(r"^  (\w+)", cli("--help").out.partition("Commands:")[2], re.MULTILINE)
    names = {*isogloss.__all__, *listed, *(f"plot.{name}" for name in isogloss.plot.__all__)}
    assert names <= set(re.findall(r"`([\w.]+)", page))


def test_ctrl_c_while_the_program_loads_prints_no_traceback():
    script = """
import signal, sys
sys.addaudithook(lambda event, about: event == "import" and about[0] == "typer" and signal.raise_signal(signal.SIGINT))
from isogloss.cli.main import main
main()
"""
    done = subprocess.run([sys.executable, "-c", script, "--help"], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (130, b"")
