"""Real worker processes, on loopback."""

import gzip
import os
import socket
import subprocess
import sys
import time

import numpy as np
import pytest

import isogloss
from isogloss import FastText, IsoglossError, Phrases, Word2Vec
from tests.training.planted import planted, purity

distributed = pytest.importorskip("distributed")

from isogloss.training.cluster import exchange  # noqa: E402
from isogloss.training.cluster.connection import connected  # noqa: E402
from isogloss.training.cluster.parts import deal, list_stored, read_shares  # noqa: E402
from isogloss.training.cluster.replica import Replica  # noqa: E402
from isogloss.training.cluster.schedule import OnCluster  # noqa: E402

SENTENCES, GROUP_OF = planted(1000, 10, skew=0.7, sentences=9000, by_topic=True)
OPTIONS = {"vector_size": 24, "sg": 1}


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("texts")
    lines = [" ".join(words) + "\n" for words in SENTENCES]
    (folder / "large.txt.gz").write_bytes(gzip.compress("".join(lines[:8000]).encode()))
    for number in range(10):
        (folder / f"small{number}.txt").write_text("".join(lines[8000 + 100 * number :][:100]))
    return folder


@pytest.fixture(scope="module")
def client():
    with connected("local", 3) as client:
        yield client


@pytest.mark.parametrize("parts", [1, 2, 7])
def test_the_parts_hold_every_line_once_and_are_of_about_one_size(texts, parts):
    read = [b"".join(read_shares(shares, True)).decode().split("\n") for shares in deal(list_stored(texts), parts)]
    assert sorted(line for lines in read for line in lines if line) == sorted(map(" ".join, SENTENCES))
    assert max(map(len, read)) < 1.4 * len(SENTENCES) / parts


def test_globs_and_urls_name_the_same_text(texts):
    memory = pytest.importorskip("fsspec").filesystem("memory")
    memory.pipe({f"/corpus/{path.name}": path.read_bytes() for path in texts.iterdir()})
    spellings = texts, f"{texts}/*", f"file://{texts}", "memory://corpus", "memory://corpus/*.txt*"
    assert len({b"".join(read_shares(deal(list_stored(files), 1)[0], True)) for files in spellings}) == 1


def test_only_touched_rows_travel_and_merge_by_the_damping_rule(rng):
    base = rng.normal(size=(6, 16)).astype(np.float32)
    base[:, 10:] = 0
    moves = np.zeros((2, 6, 16), np.float32)
    moves[0, [0, 1, 2], :10], moves[1, [1, 2, 4], :10] = rng.normal(size=(2, 3, 10)) / 100
    trained, pulls = base + moves, np.array([1e6, 0.1, 1e6, 1, 1e6, 1])

    changes = [exchange.take_changes(rows, base, np.arange(6), pulls, 10) for rows in trained]
    assert [change.rows.tolist() for change in changes] == [[0, 1, 2], [1, 2, 4]]
    assert (trained == base).all()
    exchange.apply([trained[0]], exchange.merge(range(0), *changes))
    np.testing.assert_allclose((trained[0] - base)[[0, 1, 3, 4]], moves.sum(axis=0)[[0, 1, 3, 4]], atol=2e-4)
    np.testing.assert_allclose((trained[0] - base)[2], moves.mean(axis=0)[2], atol=2e-4)


def test_rows_are_averaged_along_their_common_direction_and_added_across_it(rng):
    direction, moves = np.eye(16)[3], rng.normal(size=(2, 400, 16)) / 100
    moves[..., 3] *= 30
    base = np.zeros((400, 16), np.float32)
    changes = [exchange.take_changes(rows, base, np.arange(400), np.full(400, 9), 16) for rows in moves.astype("f4")]
    exchange.apply([base], exchange.merge(range(400), *changes))
    np.testing.assert_allclose(base, moves.sum(axis=0) * np.where(direction, 1 / 1.8, 1), atol=0.006)


@pytest.mark.parametrize(
    ("kind", "more"),
    [(Word2Vec, {}), (Word2Vec, {"sg": 0, "hs": 1, "negative": 0}), (FastText, {"bucket": 20_000})],
    ids=["skip-gram", "softmax", "subwords"],
)
def test_a_cluster_gives_an_ordinary_model_as_good_as_one_machines(client, texts, tmp_path, kind, more):
    alone = kind(corpus_file=texts, **OPTIONS | more)
    model = kind(corpus_file=texts, client=client, **OPTIONS | more)
    assert dict(zip(model.wv, model.wv.counts, strict=True)) == dict(zip(alone.wv, alone.wv.counts, strict=True))
    assert (model.corpus_count, model.corpus_total_words) == (9000, 180_000)
    assert purity(model.wv, GROUP_OF) > purity(alone.wv, GROUP_OF) - 0.03 > 0.9
    assert model.losses[-1] == pytest.approx(alone.losses[-1], rel=0.1)
    model.save(tmp_path / "model")
    kind.load(tmp_path / "model").train(SENTENCES, epochs=1)


def test_callbacks_phrases_and_a_tokenizer_reach_the_workers(client, texts):
    class Pin(isogloss.CallbackAny2Vec):
        def on_epoch_begin(self, model):
            model.wv["A_B"] = np.ones(24)

    phrases = Phrases([["A", "B"]] * 9 + [[str(number)] for number in range(999)], min_count=1)
    options = {"tokenizer": lambda line: ["A", "B", *line.split()], "alpha": 1e-7, "min_alpha": 0, "epochs": 1}
    model = Word2Vec(corpus_file=texts, client=client, phrases=phrases, callbacks=[Pin()], **options, **OPTIONS)
    assert model.wv.get_vecattr("A_B", "count") == 9000
    assert model.wv["A_B"] == pytest.approx(np.ones(24), abs=0.01)


@pytest.mark.parametrize("during", ["train", "commit"])
def test_every_token_is_trained_once_an_epoch_though_a_worker_dies(client, texts, tmp_path, monkeypatch, during):
    client.wait_for_workers(3)
    victim, marker = min(client.nthreads()), tmp_path / "died"

    def dying(replica, *arguments):
        result = getattr(Replica, during)(replica, *arguments)
        if replica.version >= 5 and distributed.get_worker().address == victim:
            marker.touch()
            os._exit(1)
        return result

    predictions, step = [], OnCluster.step

    def counted(self, shards):
        predictions.append((tally := step(self, shards)).predictions)
        return tally

    monkeypatch.setattr(Replica, during, dying)
    monkeypatch.setattr(OnCluster, "step", counted)
    model = Word2Vec(corpus_file=texts, client=client, vector_size=24, sample=0)
    assert marker.exists()
    assert sum(predictions) == 5 * 180_000
    assert purity(model.wv, GROUP_OF) > 0.9


def test_a_killed_caller_resumes_on_other_workers_and_leaves_nothing_behind(client, texts, tmp_path, cli):
    client.wait_for_workers(3)
    run, held_before = tmp_path / "run.safetensors", set(client.who_has())
    train = ["train", texts, "-o", tmp_path / "v.safetensors", "--sg", "1", "--vector-size", "24", "--checkpoint", run]
    command = [sys.executable, "-m", "isogloss", *train, "--cluster", client.scheduler.address]
    with subprocess.Popen([*command, "--checkpoint-interval", "0"]) as caller:
        while caller.poll() is None and not (run.exists() and Word2Vec.load(run).losses):
            time.sleep(0.01)
        caller.kill()
    done = Word2Vec.load(run).losses
    assert 0 < len(done) < 5

    summary = cli(*train, "--cluster", "local", "--workers", "1", "--json").json
    assert summary["loss_by_epoch"][: len(done)] == done
    assert purity(isogloss.load(tmp_path / "v.safetensors"), GROUP_OF) > 0.9
    assert set(client.who_has()) <= held_before


def test_a_local_cluster_listens_on_loopback_only(client):
    psutil = pytest.importorskip("psutil")
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    listening = {link.laddr.ip for process in family for link in process.net_connections() if link.status == "LISTEN"}
    assert listening == {"127.0.0.1"}


def test_an_unreachable_scheduler_is_named(cli, texts, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        outcome = cli("train", texts, "-o", tmp_path / "v.safetensors", "--cluster", address)
    assert outcome.code == 1
    assert f"cannot reach a Dask scheduler at {address}" in outcome.err


def test_the_output_may_not_be_a_file_of_the_corpus(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("some words")
    for corpus in tmp_path, tmp_path / "*.txt":
        assert "it is also an input" in cli("train", corpus, "-o", tmp_path / "notes.txt", "--cluster", "local").err
    assert (tmp_path / "notes.txt").read_text() == "some words"


def test_a_file_that_workers_cannot_read_is_named(client):
    pytest.importorskip("fsspec").filesystem("memory").pipe("/only/here.txt", b"some words")
    with pytest.raises(IsoglossError, match=r"cannot read memory:///only/here\.txt.*on the worker at tcp://"):
        Word2Vec(corpus_file="memory://only/here.txt", client=client)


def test_another_version_on_a_worker_is_named(client, texts, monkeypatch):
    installed = isogloss.__version__
    monkeypatch.setattr(isogloss, "__version__", "9.9")
    with pytest.raises(IsoglossError, match=f"worker at tcp://.* has isogloss {installed}; install 9.9"):
        Word2Vec(corpus_file=texts, client=client)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"corpus_file": None, "sentences": SENTENCES}, "pass corpus_file"),
        ({"corpus_file": "-"}, "must be files"),
        ({"corpus_file": "/no/such/*.txt"}, "no such file"),
        ({"reproducible": True}, "reproducible"),
        ({"phrases": True}, "cannot learn phrases"),
        ({"client": "tcp://127.0.0.1:1"}, "must be a dask"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_a_cluster_cannot_do_is_refused(client, texts, options, message):
    with pytest.raises(IsoglossError, match=message):
        Word2Vec(**{"corpus_file": texts, "client": client} | options)
