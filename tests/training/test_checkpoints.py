import signal
import subprocess
import sys
import time

import pytest
from numpy.testing import assert_array_equal

from isogloss import FastText, IsoglossError, Word2Vec
from isogloss.training.schedules import InRounds
from tests.training.planted import planted

SENTENCES = planted(sentences=500)[0]
OPTIONS = {"vector_size": 16, "reproducible": True, "epochs": 3}


@pytest.fixture
def steps(monkeypatch):
    """Makes steps short and lists them. Step number `steps.interrupt` gets a Ctrl-C in its middle."""

    class Steps(list):
        interrupt = None

    taken, step = Steps(), InRounds.step

    def counted(self, shards):
        taken.append(shards)
        if len(taken) == taken.interrupt:
            signal.raise_signal(signal.SIGINT)
        return step(self, shards)

    monkeypatch.setattr(InRounds, "shards_in", lambda *_: 8)
    monkeypatch.setattr(InRounds, "step", counted)
    return taken


@pytest.mark.parametrize("interrupt", [2, 5, 8, 15])
@pytest.mark.parametrize(("kind", "more"), [(Word2Vec, {"hs": 1}), (FastText, {"bucket": 999})])
def test_ctrl_c_loses_no_step_and_resuming_gives_the_same_bytes(kind, more, interrupt, steps, tmp_path):
    kind(SENTENCES, **OPTIONS, **more).save(tmp_path / "unbroken")
    assert len(steps) == 15
    steps.clear()

    steps.interrupt = interrupt
    with pytest.raises(KeyboardInterrupt):
        kind(SENTENCES, checkpoint=tmp_path / "run", workers=1, **OPTIONS, **more)
    kind(SENTENCES, checkpoint=tmp_path / "run", workers=2, **OPTIONS, **more).save(tmp_path / "resumed")

    assert len(steps) == 15
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "unbroken").read_bytes()


def test_a_killed_command_resumes_to_the_same_bytes(cli, tmp_path):
    (tmp_path / "text").write_text("\n".join(map(" ".join, SENTENCES)))
    train = ["train", tmp_path / "text", "--reproducible", "--epochs", "150", "--vector-size", "16", "-o"]
    run = tmp_path / "run.safetensors"
    resumable = [*train, tmp_path / "resumed.safetensors", "--checkpoint", run]
    assert cli(*train, tmp_path / "unbroken.safetensors").code == 0

    with subprocess.Popen([sys.executable, "-m", "isogloss", *resumable, "--checkpoint-interval", "0"]) as process:
        while not run.exists() and process.poll() is None:
            time.sleep(0.002)
        process.kill()
    assert len(Word2Vec.load(run).losses) < 150
    assert cli(*resumable).code == 0
    assert (tmp_path / "resumed.safetensors").read_bytes() == (tmp_path / "unbroken.safetensors").read_bytes()


def test_a_file_that_is_not_this_jobs_checkpoint_is_left_alone(tmp_path):
    run, saved, notes = tmp_path / "run", tmp_path / "saved", tmp_path / "notes"
    Word2Vec(SENTENCES, checkpoint=run, **OPTIONS).save(saved)
    notes.write_text("my notes")
    before = [path.read_bytes() for path in (run, saved, notes)]
    for sentences, options, message in [
        (SENTENCES[::-1], {"checkpoint": run}, "another corpus or other settings"),
        (SENTENCES, {"checkpoint": run, "window": 3}, "another corpus or other settings"),
        (SENTENCES, {"checkpoint": saved}, "a saved model"),
        (SENTENCES, {"checkpoint": notes}, "not an isogloss file"),
    ]:
        with pytest.raises(IsoglossError, match=message):
            Word2Vec(sentences, **OPTIONS, **options)
    assert [path.read_bytes() for path in (run, saved, notes)] == before


def test_training_again_is_a_new_job_on_the_same_checkpoint(tmp_path):
    with_checkpoint, without = (
        Word2Vec(SENTENCES, checkpoint=tmp_path / "run", **OPTIONS),
        Word2Vec(SENTENCES, **OPTIONS),
    )
    for model in with_checkpoint, without:
        model.train(SENTENCES)
    assert len(with_checkpoint.losses) == 6
    assert_array_equal(with_checkpoint.wv.vectors, without.wv.vectors)


def test_a_checkpoint_never_stands_in_for_a_run_from_other_starting_vectors(tmp_path):
    def train_from(value):
        model = Word2Vec(checkpoint=tmp_path / "run", **OPTIONS)
        model.build_vocab(SENTENCES)
        model.wv.vectors[:] = value
        model.train(SENTENCES)
        return model.wv.vectors

    assert_array_equal(train_from(0.1), train_from(0.1))
    with pytest.raises(IsoglossError, match="started from other vectors"):
        train_from(-0.1)


@pytest.mark.parametrize("is_loaded", [False, True])
def test_the_interrupted_model_itself_resumes_with_one_loss_for_each_epoch(is_loaded, steps, tmp_path):
    model = Word2Vec(checkpoint=tmp_path / "run", **OPTIONS)
    model.build_vocab(SENTENCES)
    steps.interrupt = 12
    with pytest.raises(KeyboardInterrupt):
        model.train(SENTENCES)
    if is_loaded:
        model = Word2Vec.load(tmp_path / "run")
        model.checkpoint = tmp_path / "run"
    model.train(SENTENCES)
    unbroken = Word2Vec(SENTENCES, **OPTIONS)
    assert model.losses == unbroken.losses
    assert_array_equal(model.wv.vectors, unbroken.wv.vectors)
    assert Word2Vec(SENTENCES, checkpoint=tmp_path / "run", **OPTIONS).losses == unbroken.losses
