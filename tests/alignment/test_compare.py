import numpy as np
import pytest

from isogloss import KeyedVectors, compare
from isogloss.errors import DataError

MOVED = {"w20": "w300", "w300": "w20", "w90": "w150", "w150": "w90"}


def corpora(rng, counted=True):
    """Two noisy turns of the same meanings. The rarest words are nearly all noise, and four words trade places."""
    words = [f"w{row}" for row in range(2000)]
    counts = 20_000 // np.arange(10, 2010) * 5
    meanings = rng.standard_normal((2000, 32))
    sides = []
    for rows in range(2000), [words.index(MOVED.get(word, word)) for word in words]:
        noisy = meanings[rows] + rng.standard_normal(meanings.shape) * (80 / counts[:, None])
        turned = noisy @ np.linalg.qr(rng.standard_normal((32, 32)))[0]
        sides.append(KeyedVectors.from_arrays(words, turned, counts=counts if counted else None))
    return sides


@pytest.mark.parametrize("counted", [True, False])
def test_swapped_words_come_before_noisy_rare_ones(rng, counted):
    old, new = corpora(rng, counted)
    shifts = compare(old, new, topn=None)
    assert {shift.word for shift in shifts[:4]} == set(MOVED)
    by_cosine = sorted(shifts, key=lambda shift: shift.similarity)
    assert {shift.word for shift in by_cosine[:4]} != set(MOVED)
    assert shifts[0].new_neighbours == [word for word, _ in new.most_similar(shifts[0].word, topn=5)]


def test_nothing_moves_between_a_corpus_and_itself(rng):
    old, _ = corpora(rng)
    assert compare(old, old)[0].score < 0.01


def test_unrelated_spaces_are_refused(rng):
    old, _ = corpora(rng)
    with pytest.raises(DataError, match="alignment failed"):
        compare(old, KeyedVectors.from_arrays(old.index_to_key, rng.standard_normal((2000, 32))))


def test_the_command(cli, rng, tmp_path):
    paths = tmp_path / "old.safetensors", tmp_path / "new.safetensors"
    for side, path in zip(corpora(rng), paths, strict=True):
        side.save(path)
    assert {row["word"] for row in cli("compare", *paths, "-n", 4, "--json").json} == set(MOVED)
    assert [row["word"] for row in cli("compare", *paths, "w1", "W20", "--json").json] == ["w20", "w1"]
    assert "old neighbours" in cli("compare", *paths, "-o", tmp_path / "out.csv").out
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 21
