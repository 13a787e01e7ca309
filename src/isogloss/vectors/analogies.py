"""Answering thousands of analogy questions exactly, without a search for each.

Question a : b :: c : d is answered rightly when no other word outscores d, and a word's score is
(its cosine with b, less that with a) plus its cosine with c. So one row of cosines per distinct word is enough.
The table is read once, in blocks. A question drops out when its first rival appears, and a word is tried against a
group of questions only if a bound says that it could beat one of them.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from isogloss.progress import progress
from isogloss.vectors.search import float32_blocks, unit

_TIE = 2e-7  # a rival this close is within rounding, and a tie is no right answer
_SLACK = 1e-5  # keeps rounding in the bound from hiding a rival
_COSINES = 1 << 22  # held at a time
_SCORES = 1 << 17
_FIRST_BLOCK = 256
_SMALLEST_GROUP, _LARGEST_GROUP = 256, 8192
_ANSWERS_SEEN = 5  # gensim looks no further for an answer that is not a, b or c in another letter case


def answered_rightly(
    table: np.ndarray,
    scale: np.ndarray,
    spellings: Sequence[Sequence[int]],
    questions: np.ndarray,
    sections: np.ndarray,
    multiply: bool = False,
) -> np.ndarray:
    """For each question, whether its fourth word is the best answer.

    `questions` holds word numbers, shape (n, 4), and `spellings[word]` are that word's rows, the first of which asks.
    `scale` is one over each row's length, or 0 for a row that must not rank. `multiply` scores by 3CosMul.
    """
    shape: Callable[[np.ndarray], np.ndarray] = _logarithm if multiply else np.asarray
    words = unit(table[[rows[0] for rows in spellings]])
    owners = np.full(len(table), -1, np.int32)
    for word, own in enumerate(spellings):
        owners[own] = word

    floors = _floors(table, scale, words, spellings, questions, shape)
    alive = np.isfinite(floors) & (questions[:, :3] != questions[:, 3:]).all(axis=1)
    groups = list(_groups(sections))
    with progress("Analogies", len(table)) as bar:
        for rows, block in _growing_blocks(table, max(_FIRST_BLOCK, _COSINES // len(words))):
            asking = np.zeros(len(words), bool)
            asking[questions[alive, :3]] = True
            places = np.cumsum(asking) - 1
            cosines = words[asking] @ block.T
            cosines *= scale[rows]
            cosines, usable = shape(cosines), scale[rows] > 0
            for group in groups:
                if len(open_ := group[alive[group]]):
                    asked = questions[open_]
                    alive[open_] = ~_beaten(cosines, places[asked[:, :3]], floors[open_], usable, owners[rows], asked)
            bar.advance(len(block))
    return alive


def _logarithm(cosines: np.ndarray) -> np.ndarray:
    """3CosMul's product and quotient are a sum and a difference of these."""
    return np.log((1 + cosines) / 2 + 1e-6)


def _floors(
    table: np.ndarray,
    scale: np.ndarray,
    words: np.ndarray,
    spellings: Sequence[Sequence[int]],
    questions: np.ndarray,
    shape: Callable[[np.ndarray], np.ndarray],
) -> np.ndarray:
    """The score that a rival must reach: that of the expected word's best spelling. Minus infinity if it has lost."""
    floors = np.empty(len(questions), np.float32)
    others = np.array([len(rows) - 1 for rows in spellings])
    order = np.argsort(questions[:, 3], kind="stable")
    for alike in np.split(order, np.flatnonzero(np.diff(questions[order, 3])) + 1):
        floors[alike] = _scores(table, scale, words, spellings[questions[alike[0], 3]], questions[alike], shape).max(1)
    for place in np.flatnonzero(others[questions[:, :3]].sum(axis=1) >= _ANSWERS_SEEN):
        rows = [row for word in set(questions[place, :3]) for row in spellings[word][1:]]
        if (_scores(table, scale, words, rows, questions[[place]], shape) > floors[place]).sum() >= _ANSWERS_SEEN:
            floors[place] = -np.inf
    return floors - _TIE


def _scores(
    table: np.ndarray,
    scale: np.ndarray,
    words: np.ndarray,
    rows: Sequence[int],
    questions: np.ndarray,
    shape: Callable[[np.ndarray], np.ndarray],
) -> np.ndarray:
    """A few rows' scores as answers, shape (questions, rows)."""
    cosines = words[questions[:, :3].T.ravel()] @ table[rows].T.astype(np.float32) * scale[rows]
    a, b, c = shape(cosines).reshape(3, len(questions), -1)
    return np.where(scale[rows] > 0, b - a + c, -np.inf)


def _groups(sections: np.ndarray) -> Iterator[np.ndarray]:
    """A section's questions share their words, which keeps the bound tight. Tiny sections are joined."""
    start = 0
    for end in [*(np.flatnonzero(np.diff(sections)) + 1).tolist(), len(sections)]:
        if end - start >= _SMALLEST_GROUP or end == len(sections):
            yield from np.array_split(np.arange(start, end), 1 + (end - start) // _LARGEST_GROUP)
            start = end


def _growing_blocks(table: np.ndarray, widest: int) -> Iterator[tuple[slice, np.ndarray]]:
    """Small blocks first: they weed out the hopeless questions, whose low floors let every word through the bound."""
    start, size = 0, _FIRST_BLOCK
    while start < len(table):
        for rows, block in float32_blocks(table[start : start + size], size):
            yield slice(start + rows.start, start + rows.stop), block
        start, size = start + size, min(2 * size, widest)


def _beaten(
    cosines: np.ndarray,
    places: np.ndarray,
    floors: np.ndarray,
    usable: np.ndarray,
    owners: np.ndarray,
    questions: np.ndarray,
) -> np.ndarray:
    """Whether a block holds a rival for each question. `places` are the rows of `cosines` for its a, b and c."""
    pairs, pair = np.unique(places[:, 0] * len(cosines) + places[:, 1], return_inverse=True)
    thirds, third = np.unique(places[:, 2], return_inverse=True)
    steps = cosines[pairs % len(cosines)]
    steps -= cosines[pairs // len(cosines)]

    # Each floor is at least a share for its c plus a share for its pair, so the two can be bounded apart.
    third_shares, pair_shares = (np.full(len(parts), np.inf, np.float32) for parts in (thirds, pairs))
    typical = (np.bincount(pair, floors) / np.bincount(pair)).astype(np.float32)
    np.minimum.at(third_shares, third, floors - typical[pair])
    np.minimum.at(pair_shares, pair, floors - third_shares[third])
    steps -= pair_shares[:, None]
    leads = cosines[thirds]
    leads -= third_shares[:, None]
    columns = np.flatnonzero((steps.max(axis=0) + leads.max(axis=0) >= -_SLACK) & usable)

    beaten = np.zeros(len(questions), bool)
    if not len(columns):
        return beaten
    columns = columns[np.argsort(owners[columns] < 0, kind="stable")]  # the questions' own words first
    own = owners[columns][: np.count_nonzero(owners[columns] >= 0)]
    steps, starts = steps.take(columns, axis=1), leads.take(columns, axis=1)
    floors = floors - pair_shares[pair] - third_shares[third]
    height = max(1, _SCORES // len(columns))
    for top in range(0, len(questions), height):
        batch = slice(top, top + height)
        scores = steps[pair[batch]]
        scores += starts[third[batch]]
        rivals = scores >= floors[batch, None]
        for role in questions[batch].T if len(own) else ():
            rivals[:, : len(own)] &= own != role[:, None]
        beaten[batch] = rivals.any(axis=1)
    return beaten
