"""Training, search and alignment on a GPU, beside the peers on this machine's cores.

    python benchmarks/gpu.py [encoded whole-call subwords algebra]
    PYTHONPATH=. python benchmarks/gpu.py simulated

Every kernel is compiled, and CUDA started, before a clock starts. `simulated` needs no GPU, and times nothing.
"""

import gzip
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from alignment import made_up_languages
from harness import DATA, print_header, print_row, timed
from training import OBJECTIVES, quality, scores, train

import isogloss
from isogloss.devices import resolve_device

SEEDS = (1, 2, 3)


def on_card(kind, path, **options):
    """The seconds that `train` takes once the corpus is encoded, the words of that, and the quality reached."""
    model = kind(device="cuda", **options)
    model.build_vocab(corpus_file=path)
    seconds, (_, words) = timed(model.train)
    return {"seconds": seconds, "words": words} | quality(model.wv)


def speed(words, seconds):
    return f"{words / seconds / 1e6:,.0f}M words/s"


def encoded(path):
    """The peer's time includes its pass over the vocabulary."""
    for name, sg in OBJECTIVES.items():
        on_card(isogloss.Word2Vec, path, sg=sg, epochs=1)
        ours = [on_card(isogloss.Word2Vec, path, sg=sg, seed=seed) for seed in SEEDS]
        peer = [train("gensim", path, sg=sg, seed=seed) for seed in SEEDS]
        peer_seconds, seconds = (np.median([run["seconds"] for run in runs]) for runs in (peer, ours))
        notes = f"{speed(ours[0]['words'], seconds)}; mean of the seeds: {scores(*ours)}; peer {scores(*peer)}"
        print_row(f"{name}, encoded corpus to vectors on the host, gensim's whole call", peer_seconds, seconds, notes)


def whole_call(path):
    for name, sg in OBJECTIVES.items():

        def call(device, sg=sg):
            return isogloss.Word2Vec(corpus_file=path, sg=sg, epochs=20, device=device)

        seconds, model = timed(lambda: call("cuda"), 3)
        notes = speed(model.words_trained, seconds)
        work = f"{name}, from the text file, 20 epochs"
        print_row(f"{work}, gensim", train("gensim", path, sg=sg, epochs=20)["seconds"], seconds, notes)
        print_row(f"{work}, our processor path", train("isogloss", path, sg=sg, epochs=20)["seconds"], seconds)


def subwords(path):
    for name, sg in OBJECTIVES.items():
        seconds, model = timed(lambda sg=sg: isogloss.FastText(corpus_file=path, sg=sg, device="cuda"), 2)
        ours = quality(model.wv)
        for library in "gensim", "fasttext":
            peer = train(library, path, sg=sg, subwords=True)
            notes = f"{scores(ours)}; peer {scores(peer)}"
            print_row(f"{name} with subwords, from the text file, {library}", peer["seconds"], seconds, notes)


def algebra(_, words=200_000):
    """Precision on real vectors; time on made-up ones, a turn of the source with noise as strong as the signal."""

    def both(work, job, describe=lambda _: ""):
        (here, wanted), (there, found) = timed(lambda: job("cpu")), timed(lambda: job("cuda"), 2)
        notes = describe(found) and f"{describe(found)}; processor {describe(wanted)}"
        print_row(f"{work}, our processor path", here, there, notes)

    def precision(test):
        return lambda alignment: f"precision at 1 {alignment.evaluate(test).precision_at_1:.3f}"

    english, german = (isogloss.load(DATA / f"vectors/{language}.npz") for language in ("en", "de"))
    seeds, test = (DATA / f"dictionaries/en-de.{part}.txt" for part in ("train", "test"))
    both("align en-de", lambda device: isogloss.align(english, german, seeds, device=device), precision(test))

    source, target, pairs = made_up_languages(words)
    both(
        f"align, {words:,} words a side",
        lambda device: isogloss.align(source, target, pairs[:5000], device=device),
        precision(pairs[-1000:]),
    )
    both(f"nearest, 10,000 of {words:,}", lambda device: source.nearest(source.index_to_key[:10_000], device=device))


def simulated(path, objectives=OBJECTIVES):
    """The quality that the GPU's schedule reaches when a simulation of the card takes the kernel's place."""
    import pytest

    from isogloss.training.gpu import schedule
    from tests.gpu.simulation import SimulatedSweep
    from tests.gpu.stand_in import pretend_a_card

    with pytest.MonkeyPatch.context() as patch:
        pretend_a_card(patch)
        patch.setattr(schedule, "sweep", SimulatedSweep())
        for name, sg in objectives.items():
            print(f"{name}, simulated: {scores(on_card(isogloss.Word2Vec, path, sg=sg))}", flush=True)


def main(names):
    parts = {part.__name__.replace("_", "-"): part for part in (encoded, whole_call, subwords, algebra)}
    if names == ["simulated"]:
        parts = {"simulated": simulated}
    else:
        print(torch.cuda.get_device_name(resolve_device("cuda")))
        print_header("torch", "triton", "gensim", "fasttext")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "all.txt")
        path.write_bytes(gzip.decompress((DATA / "corpora/en.txt.gz").read_bytes()))
        for name in names or parts:
            parts[name](path)


if __name__ == "__main__":
    main(sys.argv[1:])
