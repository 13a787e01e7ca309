"""Training on real Dask worker processes on loopback, beside one machine.

python benchmarks/cluster.py [quality-2 quality-4 simulated-16 speed]
"""

import gc
import gzip
import sys
import tempfile
import threading
import time
from pathlib import Path

from harness import DATA, timed
from training import OBJECTIVES, private_megabytes, quality, scores

from isogloss import Word2Vec
from isogloss.text.splitter import Splitter
from isogloss.training.cluster.connection import connected
from isogloss.training.cluster.exchange import merge
from isogloss.training.cluster.parts import deal, list_stored
from isogloss.training.cluster.replica import Recipe, Replica
from isogloss.training.cluster.schedule import OnCluster, Rounds

CORPUS = DATA / "corpora/en.txt.gz"


def sent_bytes(dask_worker):
    return dask_worker.transfer_outgoing_bytes_total


def on_cluster(client, path, **options):
    """The model, its seconds, a description of its rounds, and the caller's peak memory."""
    rounds, memory, step, running = [], [], OnCluster.step, True

    def timed_step(self, shards):
        seconds, tally = timed(lambda: step(self, shards))
        rounds.append(seconds)
        return tally

    def watch():
        while running:
            memory.append(private_megabytes())
            time.sleep(0.05)

    gc.collect()  # an earlier model would count as the caller's memory
    before = sum(client.run(sent_bytes).values())
    OnCluster.step = timed_step
    threading.Thread(target=watch).start()
    try:
        seconds, model = timed(lambda: Word2Vec(corpus_file=path, client=client, **options))
    finally:
        OnCluster.step, running = step, False
    sent = (sum(client.run(sent_bytes).values()) - before) / len(client.nthreads()) / len(rounds) / 1e6
    each = sum(rounds) / len(rounds)
    return model, seconds, f"{len(rounds)} rounds of {each:.2f} s, {sent:.0f} MB a worker a round", max(memory)


def compare_quality(workers):
    with connected("local", workers) as client:
        for name, sg in OBJECTIVES.items():
            model, seconds, rounds, _ = on_cluster(client, CORPUS, sg=sg)
            print(f"{name}, {workers} workers: {scores(quality(model.wv))}; {seconds:.0f} s, {rounds}", flush=True)


class Simulated(Rounds):
    """The cluster's rounds in one process: each part trains from the same model, one after another."""

    def __init__(self, job, parts):
        super().__init__(job, parts)
        self.job, self.replica = job, Replica(threads=1)
        for part, shares in enumerate(deal(list_stored(CORPUS), parts)):
            self.replica.read(part, shares, Splitter("whitespace"))

    def adopt(self):
        self.replica.start(0, 0, Recipe.of(self.job), self.job.weights.matrix)

    def step(self, shards):
        work = self.round_of(shards)
        changes, tallies = zip(*(self.replica.train([part], work, 1) for part in self.replica.corpora), strict=True)
        return self.replica.commit(0, tallies, [merge(self.outputs, *changes)])

    def publish(self):
        self.job.weights.matrix[:] = self.replica.snapshot()

    def close(self):
        self.replica.stop()


def simulate(workers):
    class OnSimulation(Word2Vec):
        def _schedule(self, job):
            return Simulated(job, workers)

    for name, sg in OBJECTIVES.items():
        model = OnSimulation(corpus_file=CORPUS, sg=sg)
        print(f"{name}, {workers} simulated workers: {scores(quality(model.wv))}", flush=True)


def compare_speed():
    with tempfile.TemporaryDirectory() as folder:
        text = gzip.decompress(CORPUS.read_bytes())
        files = [Path(folder, f"{number}.txt") for number in range(10)]
        for file in files:
            file.write_bytes(text)
        Path(folder, "toy").write_bytes(text[:200_000])
        del text
        for workers in 2, 1:
            with connected("local", workers) as client:
                on_cluster(client, Path(folder, "toy"), epochs=1)  # the workers import and load their kernels
                for copies in 1, 10:
                    seconds, rounds, memory = on_cluster(client, files[:copies], sg=1, min_count=5 * copies)[1:]
                    print(
                        f"{workers} workers, corpus x{copies}: {seconds:.1f} s, {rounds}; caller {memory:.0f} MB",
                        flush=True,
                    )


if __name__ == "__main__":
    for part in sys.argv[1:] or ["quality-2", "quality-4", "simulated-16", "speed"]:
        name, *workers = part.split("-")
        {"quality": compare_quality, "simulated": simulate, "speed": compare_speed}[name](*map(int, workers))
