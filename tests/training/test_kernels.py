import heapq
import os
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose

from isogloss import FastText, Word2Vec
from isogloss.training.job import Job
from isogloss.training.kernels.alias import alias_table
from isogloss.training.kernels.damping import merge_weight, settled
from isogloss.training.kernels.huffman import huffman_paths
from isogloss.training.kernels.sweep import LARGEST_BATCH, SMALLEST_BATCH
from isogloss.training.schedules import FreeRunning
from isogloss.training.settings import Settings
from tests.training import reference
from tests.training.planted import planted


class OneThread:
    """Trains shard by shard, and reads back what the kernel planned."""

    def __init__(self, sentences, kind=Word2Vec, **options):
        self.model = model = kind(min_count=1, **options)
        model.build_vocab(sentences)
        self.job = Job(Settings.of(model), model._reader.corpus, model.wv, model._keep, model._weights, 0)
        self.schedule = FreeRunning(self.job, 1)
        self.shards = self.job.epoch(0, self.schedule.shard_size)

    def step(self, number):
        """The tally, and each predicted word's context rows, output rows and signs."""
        plan, _, copies, _ = self.schedule.workers[0]
        plan.starts[:] = -1
        tally = self.schedule.step(self.shards.part(number, number + 1))
        matrix = self.job.weights.matrix

        def rows(addresses):
            found = (addresses - matrix.ctypes.data) // matrix.strides[0]
            borrowed = (found < 0) | (found >= len(matrix))
            found[borrowed] = copies.owners[(addresses[borrowed] - copies.address) // (2 * matrix.strides[0])]
            return found

        windows = []
        for word in np.flatnonzero(plan.starts >= 0)[:-1]:
            span = slice(plan.starts[word], plan.starts[word + 1])
            context = rows(np.delete(plan.inputs[plan.lows[word] : plan.highs[word]], word - plan.lows[word]))
            windows.append((context, rows(plan.outputs[span]), plan.signs[span].astype(float)))
        return tally, windows

    def reference(self, weights, windows):
        """Train `weights` slowly on the last shard's windows, and return the loss."""
        rate, plan = self.shards.rates[0], self.schedule.workers[0].plan
        if self.model.sg:
            return reference.skipgram(weights, windows, rate)
        batches = [[]]
        for word, window in enumerate(windows, int(np.argmax(plan.starts >= 0))):
            is_grown = plan.lows[word] == plan.lows[word - 1] and plan.highs[word] >= plan.highs[word - 1]
            if len(batches[-1]) >= (LARGEST_BATCH if is_grown else SMALLEST_BATCH):
                batches.append([])
            batches[-1].append(window)
        return reference.cbow(weights, batches, rate, self.model.cbow_mean)

    def all_windows(self):
        return [window for number in range(len(self.shards.spans)) for window in self.step(number)[1] if len(window[0])]


SHAPES = [
    {"vector_size": 100},
    {"vector_size": 1, "window": 1, "negative": 1},
    {"vector_size": 173, "window": 15, "negative": 15},
    {"vector_size": 300, "window": 2, "negative": 2, "cbow_mean": 0},
    {"vector_size": 16, "hs": 1, "negative": 0},
    {"vector_size": 50, "hs": 1, "negative": 6, "shrink_windows": False},
]


@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_a_shard_matches_the_reference(shape, sg, rng):
    sentences = planted(30, 3, skew=1, sentences=60, length=31)[0]
    sentences[::3] = [words[:1] for words in sentences[::3]]  # without any context
    run = OneThread(sentences, sg=sg, sample=0.02, **shape)
    matrix, size = run.job.weights.matrix, shape["vector_size"]
    for rows in run.job.weights.sections.values():
        rows[:] = rng.normal(0, 1.3 / size**0.25 / (1 if shape.get("cbow_mean", 1) else 2), rows.shape)
    expected = matrix.astype(float)

    tally, windows = run.step(0)
    loss = run.reference(expected, windows)

    assert len(windows) > 50
    assert_allclose(matrix, expected, atol=1e-4)
    assert not matrix[:, size:].any()
    assert tally.loss == pytest.approx(loss, rel=1e-4)
    assert tally.predictions == sum(len(context) if sg else bool(len(context)) for context, _, _ in windows)


def test_the_kernel_is_right_on_a_processor_without_wide_registers():
    generic = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    test = f"{__file__}::test_a_shard_matches_the_reference"
    done = subprocess.run([sys.executable, "-m", "pytest", "-q", test], env=generic, capture_output=True, text=True)
    assert f"{2 * len(SHAPES)} passed" in done.stdout, done.stdout


@pytest.mark.parametrize("sg", [0, 1])
def test_a_word_trains_as_the_mean_of_its_parts_and_each_part_takes_its_change(sg, rng):
    sentences = planted(30, 3, sentences=40, name="word{}")[0]
    run = OneThread(sentences, FastText, sg=sg, vector_size=20, bucket=500, sample=0, alpha=0.0005)
    matrix, (starts, parts) = run.job.weights.matrix, run.job.subword_parts
    matrix[:60, :20] = rng.normal(size=(60, 20))
    rows_of = [[word, *parts[starts[word] : starts[word + 1]]] for word in range(30)]
    expected = matrix.astype(float)
    composed = np.vstack([[expected[rows].mean(axis=0) for rows in rows_of], expected[30:62]])
    before = composed.copy()

    run.reference(composed, run.step(0)[1])
    expected[30:60] = composed[30:60]
    for word, rows in enumerate(rows_of):
        np.add.at(expected, rows, composed[word] - before[word])

    assert abs(composed - before)[:30].max() > 1e-3
    assert_allclose(matrix, expected, atol=1e-5)


def test_every_window_is_whole_across_shards_and_stops_at_its_sentence(rng):
    sentences = [rng.integers(40, size=size).tolist() for size in (1, 2, 900, 7, 0, 300, 1, 255, 256)]
    run = OneThread(sentences, sample=0, window=7, shrink_windows=False)
    keys = run.model.wv.index_to_key

    found = Counter(
        (keys[outputs[0] - len(keys)], *(keys[row] for row in context)) for context, outputs, _ in run.all_windows()
    )
    assert len(run.shards.spans) > 5
    assert found == Counter(
        (word, *words[max(at - 7, 0) : at], *words[at + 1 : at + 8])
        for words in sentences
        for at, word in enumerate(words)
        if len(words) > 1
    )


def test_neighbouring_shards_agree_on_what_subsampling_keeps():
    run = OneThread([list(range(3000))], window=3, shrink_windows=False, sorted_vocab=0, sample=5e-5)
    windows = {outputs[0] - 3000: context.tolist() for context, outputs, _ in run.all_windows()}
    kept = sorted(windows)
    assert len(kept) / 3000 == pytest.approx(0.15**0.5 + 0.15, abs=0.03)
    assert windows == {word: kept[max(at - 3, 0) : at] + kept[at + 1 : at + 4] for at, word in enumerate(kept)}


def test_windows_shrink_evenly(rng):
    run = OneThread([rng.integers(50, size=10_000).tolist()], window=4, sample=0)
    sizes = Counter(len(context) for context, _, _ in run.all_windows())
    assert [sizes[size] / 10_000 for size in (2, 4, 6, 8)] == pytest.approx([0.25] * 4, abs=0.02)


def test_one_word_gets_every_size_of_window_equally_often():
    run = OneThread([list(range(21))], window=5, sample=0, sorted_vocab=0, vector_size=1)
    sizes = Counter()
    for epoch in range(1000):
        run.shards = run.job.shuffled([epoch], 256)._replace(rates=np.zeros(1))
        sizes[len(run.step(0)[1][10][0])] += 1
    assert [sizes[size] / 1000 for size in (2, 4, 6, 8, 10)] == pytest.approx([0.2] * 5, abs=0.045)


@pytest.mark.parametrize("negative", [1, 3, 5, 16])
def test_a_sample_serves_a_few_words_and_no_two_have_the_same_negatives(negative):
    run = OneThread([list(range(50_000))], negative=negative, sample=0, vector_size=1)
    drawn = np.array([outputs[1 : 1 + negative] for _, outputs, _ in run.step(0)[1]])
    assert np.median(np.unique(drawn, return_counts=True)[1]) == 4
    assert negative == 1 or len(np.unique(np.sort(drawn), axis=0)) == len(drawn)


@pytest.mark.parametrize(
    "weights", [[1], [1] * 49, [1, 1, 2, 0, 1], [0, 0, 3, 1], [1, 3, 1, 3, 2, 2], 1 / np.arange(1, 100_000)], ids=len
)
def test_the_alias_table_gives_each_word_its_chance(weights):
    chances = np.divide(weights, sum(weights))
    edges, others = alias_table(chances).T
    own = edges / 2**32
    assert_allclose(own + np.bincount(others, 1 - own, len(own)), chances * len(own), atol=1e-5)


def test_in_a_wide_window_all_negatives_get_their_turn_as_often_as_the_settings_ask():
    run = OneThread(
        [list(range(at, at + 97)) for at in range(0, 9700, 97)],
        sg=1,
        window=97,
        shrink_windows=False,
        sample=0,
        vector_size=16,
    )
    inputs, outputs = run.job.weights.sections["inputs"], run.job.weights.sections["outputs"]
    inputs[:], run.shards = 1, run.shards._replace(rates=np.full(len(run.shards.spans), 1e-7))
    run.schedule.step(run.shards)
    # Every score is about 0, so an output moves by half the rate each time: up as a word, and down as a negative.
    as_negative = 96 - outputs[:, 0] / 0.5e-7
    assert as_negative.mean() == pytest.approx(5 * 96, rel=0.01)
    assert np.mean(np.rint(as_negative) % 96 > 0) > 0.5  # not whole windows at a time


@pytest.mark.parametrize("exponent", [0.75, 0, -0.5])
def test_each_word_gets_its_negatives_with_the_right_chances(exponent):
    sentences = planted(600, 1, skew=1.2, sentences=1500)[0]
    run = OneThread(sentences, negative=11, ns_exponent=exponent, sample=0, vector_size=8)
    _, outputs, signs = zip(*run.all_windows(), strict=True)
    outputs, signs, words = np.array(outputs) - len(run.model.wv), np.array(signs), len(run.model.wv)

    chances = run.model.wv.counts**exponent / (run.model.wv.counts**exponent).sum()
    expected = chances * outputs[:, 1:].size
    deviations = (np.bincount(outputs[:, 1:].ravel(), minlength=words) - expected) / np.sqrt(expected)
    assert outputs.shape == (30_000, 12)
    assert deviations.std() < 2  # 1 for independent draws, a little more since a sample is drawn several times
    assert abs(deviations).max() < 8
    assert (signs[:, 0] == 1).all()
    assert (signs[:, 1:] == np.where(outputs[:, 1:] == outputs[:, :1], 0, -1)).all()


@pytest.mark.parametrize("words", [1, 2, 3, 200])
def test_the_tree_is_an_optimal_prefix_code(words, rng):
    counts = rng.zipf(1.5, words)
    starts, paths = huffman_paths(counts, root_row=10)
    codes = [tuple(paths[starts[word] : starts[word + 1]]) for word in range(words)]

    heap, least_cost = sorted(counts.tolist()), 0
    while len(heap) > 1:
        joined = heapq.heappop(heap) + heapq.heappop(heap)
        least_cost += joined
        heapq.heappush(heap, joined)
    assert counts @ np.diff(starts) == least_cost
    assert len(set(codes)) == words
    assert not {code[:end] for code in codes for end in range(len(code))} & set(codes)
    assert set(abs(paths)) == set(range(10, 10 + words - 1))


def test_rare_changes_add_up_and_settled_ones_are_averaged():
    weights = merge_weight(16 * settled(np.array([0.001, 0.3, 1e6])))
    assert weights[0] == 1
    assert 1 / 16 < weights[1] < 1
    assert weights[2] == pytest.approx(1 / 16, rel=1e-4)
