import os
import re
import resource
import signal
import subprocess
import sys
from functools import partial

import pytest

import isogloss
from isogloss.training.schedules import FreeRunning
from tests.training.planted import planted, purity

SENTENCES, GROUP_OF = planted()


@pytest.fixture
def text(tmp_path):
    (tmp_path / "text.txt").write_text("\n".join(" ".join(words).capitalize() + "." for words in SENTENCES))
    return tmp_path / "text.txt"


@pytest.mark.parametrize("name", ["v.safetensors", "v.vec.gz"])
def test_train_then_similar(cli, text, tmp_path, name):
    summary = cli("train", text, "-o", tmp_path / name, "--sg", 1, "--vector-size", 20, "--json").json
    assert (summary["corpus_words"], summary["vocabulary"], len(summary["loss_by_epoch"])) == (40_000, 200, 5)
    assert purity(isogloss.load(tmp_path / name), GROUP_OF) > 0.95
    assert cli("similar", tmp_path / name, "w1").code == 0


def test_pretokenized_subwords_and_phrases_reach_the_model(cli, text, tmp_path):
    text.write_text(text.read_text().replace("\n", " New York\n"))
    options = "--pretokenized", "--subwords", "--bucket", 500, "--max-n", 4, "--phrases"
    assert cli("train", text, "-o", tmp_path / "v.safetensors", *options).code == 0
    vectors = isogloss.load(tmp_path / "v.safetensors")
    assert {"W1", "w1", "New_York"} <= vectors.key_to_index.keys()
    assert (vectors.subwords.bucket, vectors.subwords.max_n) == (500, 4)


@pytest.mark.parametrize(
    ("output", "message"),
    [("no/folder/v.safetensors", "no folder"), (".", "a folder"), ("text.txt", "also an input"), ("v.xyz", "format")],
)
def test_a_bad_output_fails_before_any_text_is_read(cli, text, tmp_path, output, message):
    os.mkfifo(tmp_path / "never-written")
    outcome = cli("train", tmp_path / "never-written", text, "-o", tmp_path / output)
    assert outcome.code == 1
    assert message in outcome.err
    assert len(outcome.err.splitlines()) == 1


def test_divergence_or_a_failed_write_leaves_the_old_file_whole(cli, text, tmp_path):
    output = tmp_path / "v.safetensors"
    output.write_text("old")
    assert "diverged" in cli("train", text, "-o", output, "--alpha", 9).err

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    command = [sys.executable, "-m", "isogloss", "train", text, "-o", output, "--vector-size", "1000"]
    done = subprocess.run(command, preexec_fn=small_disk, capture_output=True, text=True)
    assert (done.returncode, done.stderr[:19]) == (1, "error: cannot write")
    assert output.read_text() == "old"
    assert sorted(tmp_path.iterdir()) == [text, output]


def test_progress_shows_on_a_terminal_only(cli, text, tmp_path):
    arguments = ["train", text, "-o", tmp_path / "v.safetensors"]
    assert cli(*arguments).err == ""
    ours, theirs = os.openpty()
    terminal = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    subprocess.run([sys.executable, "-m", "isogloss", *arguments], stderr=theirs, env=terminal, check=True)
    os.set_blocking(ours, False)
    assert re.search(r"epoch 5/5 +[\d.]+M words/s +loss \d\.\d+.*\d:\d\d", os.read(ours, 1 << 16).decode())
    os.close(ours), os.close(theirs)


def test_the_demo_needs_no_input(cli, tmp_path):
    outcome = cli("demo", "-o", tmp_path / "demo")
    assert outcome.code == 0
    assert "nearest" in outcome.out
    vectors = isogloss.load(tmp_path / "demo/python.safetensors")
    assert vectors.similarity("month", "year") > vectors.similarity("month", "socket") + 0.3


def test_a_second_process_compiles_nothing(text, tmp_path):
    command = [sys.executable, "-m", "isogloss", "train", text, "-o", tmp_path / "v.safetensors"]
    for _ in range(2):
        log = subprocess.run(
            command, env=os.environ | {"NUMBA_DEBUG_CACHE": "1"}, capture_output=True, text=True
        ).stdout
    assert "data loaded" in log
    assert "data saved" not in log


def test_ctrl_c_says_whether_the_run_was_kept(cli, text, tmp_path, monkeypatch):
    step = FreeRunning.step
    monkeypatch.setattr(FreeRunning, "step", lambda *given: signal.raise_signal(signal.SIGINT) or step(*given))
    train = "train", text, "-o", tmp_path / "v.safetensors"
    lost, kept = cli(*train), cli(*train, "--checkpoint", tmp_path / "run")
    assert lost.code == kept.code == 130
    assert "nothing was written" in lost.err
    assert f"resumes from {tmp_path / 'run'}" in kept.err


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_kill_keeps_the_run_even_in_a_job_that_ignores_ctrl_c(number, cli, text, tmp_path, monkeypatch, request):
    request.addfinalizer(partial(signal.signal, number, signal.signal(number, signal.SIG_DFL)))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    step = FreeRunning.step
    # Called, not sent: should the program not handle the signal, it would end pytest.
    monkeypatch.setattr(FreeRunning, "step", lambda *given: signal.getsignal(number)(number, None) or step(*given))
    assert cli("train", text, "-o", tmp_path / "v.safetensors", "--checkpoint", tmp_path / "run").code == 128 + number
    assert isogloss.Word2Vec.load(tmp_path / "run").wv.index_to_key
    assert signal.getsignal(number) == signal.SIG_DFL


def test_vectors_that_are_all_alike_come_with_advice_that_works(cli, text, tmp_path):
    text.write_text("\n".join(map(" ".join, planted(1000, skew=0.5, noise=0.5)[0])))
    train = "train", text, "-o", tmp_path / "v.safetensors"
    advice = cli(*train).err
    assert "all words are still alike" in advice
    assert cli(*train, *advice.partition("try ")[2].split()).err == ""
