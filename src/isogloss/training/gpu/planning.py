"""All of a step's choices, made on the card before any row is touched: kept words, windows and negatives."""

from typing import NamedTuple

import numpy as np
import torch

from isogloss.devices import to_card
from isogloss.training.job import Job, Shards

_GOLDEN = (5**0.5 - 1) / 2
_SHORT_WINDOW = 32  # up to which a pass over the corpus, to find its longest sentence, would save nothing
_TOKENS_AT_A_TIME = 1 << 22


class Plan(NamedTuple):
    """Word i of `text` is predicted from the others in text[lows[i]:highs[i]]. Tile t shares negatives[t]."""

    text: torch.Tensor
    lows: torch.Tensor
    highs: torch.Tensor
    negatives: torch.Tensor


def shard_margin(job: Job) -> int:
    """The tokens on each side of a shard that serve as context only: a window's worth, even if most are dropped."""
    window, tokens = job.settings.window, job.corpus.tokens
    margin = 4 * window + 16
    if window <= _SHORT_WINDOW:
        return margin
    longest, last_end = 0, -1
    for start in range(0, len(tokens), _TOKENS_AT_A_TIME):
        ends = np.append(last_end, start + np.flatnonzero(tokens[start : start + _TOKENS_AT_A_TIME] == 0))
        longest, last_end = max(longest, int(np.diff(ends).max(initial=0))), ends[-1]
    return min(margin, longest)


class Planner:
    """A `resident` corpus is copied to the card once. Otherwise each step brings its own shards over."""

    def __init__(self, job: Job, shard_size: int, margin: int, tile: int, shared: int, resident: bool) -> None:
        self._settings, self._margin, self._tile, self._shared = job.settings, margin, tile, shared
        tokens, words = job.corpus.tokens.view(np.int32), job.word_of_token
        width = min(shard_size + 2 * margin, len(tokens))
        self._stretches: torch.Tensor | np.ndarray = (
            to_card(tokens).unfold(0, width, 1) if resident else np.lib.stride_tricks.sliding_window_view(tokens, width)
        )
        self._words = to_card(words.astype(np.int32))
        self._keep = to_card(np.where(words < 0, 0, job.keep[words]).astype(np.float32))
        self._cumulative = to_card(np.cumsum(job.noise)[:-1])
        self._device = self._words.device
        self._random = torch.Generator(self._device)

    def plan(self, shards: Shards) -> Plan:
        """The shards, one after the other. The same shards get the same choices, also in a resumed run."""
        self._random.manual_seed(int(np.random.default_rng([shards.seed, shards.spans[0, 0]]).integers(2**63)))
        text, sentences, is_predicted = self._subsampled(shards.spans)
        window, places = self._settings.window, self._counting(len(text))
        reach = is_predicted.int() * min(window, len(text))
        if self._settings.shrink_windows:
            reach = torch.minimum(reach, torch.empty_like(reach).random_(window, generator=self._random) + 1)
        lows = torch.maximum(places - reach, torch.searchsorted(sentences, sentences, out_int32=True))
        highs = torch.minimum(places + reach + 1, torch.searchsorted(sentences, sentences, out_int32=True, right=True))
        return Plan(text, lows, highs, self._negatives(-(-len(text) // self._tile), float(shards.phases[0])))

    def _subsampled(self, spans: np.ndarray) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The kept words, a number for the sentence of each, and whether it is in its shard and not in a margin."""
        starts = (spans[:, 0] - self._margin).clip(0, len(self._stretches) - 1)
        if isinstance(self._stretches, np.ndarray):
            tokens = to_card(self._stretches[starts])
        else:
            tokens = self._stretches[to_card(starts)]
        bounds, columns = to_card((spans - starts[:, None]).astype(np.int32)), self._counting(tokens.shape[1])
        inside = (columns >= bounds[:, :1]) & (columns < bounds[:, 1:])
        sentences = ((tokens == 0) | (columns == 0)).flatten().cumsum(0, dtype=torch.int32)
        tokens = tokens.flatten()
        draws = torch.rand(len(tokens), generator=self._random, device=self._device, dtype=torch.float32)
        kept = (draws < self._keep.index_select(0, tokens)).nonzero().flatten()
        return self._words.index_select(0, tokens[kept]), sentences[kept], inside.flatten()[kept]

    def _negatives(self, tiles: int, phase: float) -> torch.Tensor:
        """The noise distribution at steps of the golden ratio, so that each tile's samples cover it evenly."""
        points = torch.arange(tiles * self._shared, dtype=torch.float64, device=self._device)
        points.mul_(_GOLDEN).add_(phase).frac_()
        return torch.searchsorted(self._cumulative, points, out_int32=True, right=True).view(tiles, self._shared)

    def _counting(self, count: int) -> torch.Tensor:
        return torch.arange(count, dtype=torch.int32, device=self._device)
