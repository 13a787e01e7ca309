"""One call of `train`, as the tables that any schedule works from."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from typing import NamedTuple

import numpy as np

from isogloss.errors import DataError
from isogloss.training.corpus import Corpus
from isogloss.training.kernels.alias import alias_table
from isogloss.training.kernels.huffman import huffman_paths
from isogloss.training.kernels.plan import Sampler
from isogloss.training.settings import Settings
from isogloss.training.weights import Weights
from isogloss.vectors.keyed import KeyedVectors

_WIDE_CONTEXT = 24  # words


class Shards(NamedTuple):
    """Some of an epoch's work. Shard i is `tokens[spans[i, 0]:spans[i, 1]]`."""

    spans: np.ndarray
    rates: np.ndarray
    phases: np.ndarray  # of each shard's pool of negatives
    seed: int  # the epoch's

    def part(self, first: int, last: int) -> "Shards":
        return Shards(self.spans[first:last], self.rates[first:last], self.phases[first:last], self.seed)


@dataclass
class Job:
    settings: Settings
    corpus: Corpus
    vocabulary: KeyedVectors
    keep: np.ndarray  # each word's chance to survive subsampling
    weights: Weights
    words_before: int  # trained by earlier calls, whose random choices this one must not repeat
    # The words' tokens, if this is the corpus that they were chosen from.
    likely_tokens: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))

    @cached_property
    def counts(self) -> np.ndarray:
        """Each word's count in the vocabulary, at least 1."""
        counts = self.vocabulary.counts
        return np.ones(len(self.vocabulary), np.int64) if counts is None else np.maximum(counts, 1)

    @cached_property
    def word_of_token(self) -> np.ndarray:
        """-1 for a token outside the vocabulary."""
        keys = self.corpus.keys
        tokens = self.likely_tokens[self.likely_tokens < len(keys)]
        # Checking the guess is many times as fast as indexing the vocabulary and looking up every key.
        if [keys[token] for token in tokens.tolist()] != self.vocabulary.index_to_key:
            return np.fromiter(map(self.vocabulary.key_to_index.get, keys, repeat(-1)), np.int64)
        words = np.full(len(keys), -1)
        words[tokens] = np.arange(len(tokens))
        return words

    def kept(self, token_counts: np.ndarray) -> np.ndarray:
        """How often each word is trained, on average, in text with these tokens."""
        known = self.word_of_token >= 0
        return np.bincount(self.word_of_token[known], token_counts[known], len(self.keep)) * self.keep

    @cached_property
    def kept_counts(self) -> np.ndarray:
        return self.kept(self.corpus.counts)

    @cached_property
    def noise(self) -> np.ndarray:
        """Each word's chance to be drawn as a negative."""
        logs = np.log(self.counts) * self.settings.ns_exponent
        shares = np.exp(logs - logs.max())
        return shares / shares.sum()

    @cached_property
    def subword_parts(self) -> tuple[np.ndarray, np.ndarray]:
        """`Model.part_starts` and `Model.parts`."""
        if self.vocabulary.subwords is None:
            return np.empty(0, np.int64), np.empty(0, np.int32)
        starts, rows = self.vocabulary.subwords.rows(self.vocabulary.index_to_key)
        return starts, rows + np.int32(self.weights.first["ngrams"])

    @cached_property
    def sampler(self) -> Sampler:
        settings, first, words = self.settings, self.weights.first, self.word_of_token
        # Whole baskets of items would push one negative a hundred times in a row, and all be pushed alike by it.
        is_wide = settings.sg and self.mean_context > _WIDE_CONTEXT
        no_tree = np.empty(0, np.int64), np.empty(0, np.int32)
        path_starts, paths = huffman_paths(self.counts, first["nodes"]) if settings.hs else no_tree
        return Sampler(
            tokens=self.corpus.tokens,
            words=np.column_stack([np.where(words < 0, 0, self.keep[words] * 2**31), words.clip(0)]).astype(np.uint32),
            noise=alias_table(self.noise),
            path_starts=path_starts,
            paths=paths,
            window=settings.window,
            shrink_windows=settings.shrink_windows,
            negative=settings.negative,
            reuse_bits=0 if is_wide else 2,
            most_sharing=16 if is_wide else 64,
            first_output=first["outputs"],
            spare_row=first["spare"],
        )

    @cached_property
    def row_uses(self) -> np.ndarray:
        return self.uses(self.kept_counts)

    def uses(self, kept: np.ndarray) -> np.ndarray:
        """How often each input, output and node row is used, on average, when words are trained this often."""
        uses, sampler = [kept], self.sampler
        if self.settings.negative:
            uses.append(kept + self.settings.negative * kept.sum() * self.noise)
        if self.settings.hs:
            nodes = abs(sampler.paths) - self.weights.first["nodes"]
            uses.append(np.bincount(nodes, np.repeat(kept, np.diff(sampler.path_starts)), len(kept)))
        return np.concatenate(uses)

    @property
    def mean_context(self) -> float:
        """About how many words a window holds."""
        window = self.settings.window
        sentence = self.kept_counts.sum() / max(self.corpus.sentences, 1)
        return max(1, min(window + 1 if self.settings.shrink_windows else 2 * window, sentence - 1))

    @property
    def chance_loss(self) -> float:
        """The loss of a prediction before any training, when every score is 0."""
        return float(np.log(2) * self.row_uses[len(self.keep) :].sum() / self.kept_counts.sum())

    def check(self) -> None:
        """Refuse a corpus that would leave the vectors as they are."""
        if not self.corpus.total_words:
            raise DataError("the corpus is empty; a generator or an open file can be read only once")
        if not self.kept_counts.any():
            raise DataError("no word of the corpus is in the vocabulary: call build_vocab(..., update=True) first")
        if self.corpus.sentences == self.corpus.total_words:
            raise DataError("every sentence is a single word, so no word has a context: put a sentence on each line")

    def shuffled(self, seed: list[int], shard_size: int) -> Shards:
        """All shards in a random order, so that a corpus sorted by topic trains as well as a mixed one. No rates."""
        random, length = np.random.default_rng(seed), self.corpus.length
        starts = random.permutation(np.arange(0, length, shard_size))
        spans = np.column_stack([starts, np.minimum(starts + shard_size, length)])
        return Shards(spans, np.empty(0), random.random(len(spans)), int(random.integers(2**63)))

    def epoch(self, number: int, shard_size: int) -> Shards:
        settings = self.settings
        shards = self.shuffled([settings.seed, self.words_before, number], shard_size)
        sizes = shards.spans[:, 1] - shards.spans[:, 0]
        done = (number + (np.cumsum(sizes) - sizes) / self.corpus.length) / settings.epochs
        return shards._replace(rates=settings.alpha + (settings.min_alpha - settings.alpha) * done)
