"""`Word2Vec` and `FastText`, with gensim's parameters and defaults."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from isogloss.errors import SettingError
from isogloss.formats import native
from isogloss.formats.keys import Key
from isogloss.formats.streams import PathLike
from isogloss.text.phrases import FrozenPhrases, Phrases
from isogloss.text.splitter import Tokenizer
from isogloss.training.settings import Settings
from isogloss.training.sources import Files
from isogloss.training.trainable import Trainable
from isogloss.training.vocabulary import TrimRule


class Word2Vec(Trainable):
    """Skip-gram (`sg=1`) or CBOW vectors. Given a corpus, it trains at once; the vectors are `wv`.

    `sentences` is any iterable of lists of words, and is read once. `corpus_file` is one or more files or folders with
    a sentence to a line, split on white space. `tokenizer` splits files' lines, or sentences that are strings.
    `phrases` joins words such as new_york first: learnt from the corpus, or by a `Phrases` of yours.
    `reproducible` gives the same bytes on any number of `workers`. With `checkpoint`, the run is saved there every
    `checkpoint_interval` seconds and on Ctrl-C, and the same call resumes it. `client` is a Dask client.
    """

    def __init__(
        self,
        sentences: Iterable[Any] | None = None,
        corpus_file: Files | None = None,
        vector_size: int = 100,
        alpha: float = 0.025,
        window: int = 5,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        sample: float = 1e-3,
        seed: int = 1,
        workers: int | None = None,
        min_alpha: float = 0.0001,
        sg: int = 0,
        hs: int = 0,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Any = hash,
        epochs: int = 5,
        null_word: int = 0,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        batch_words: int = 10000,
        compute_loss: bool = False,
        callbacks: Iterable[Any] = (),
        comment: str | None = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
        *,
        reproducible: bool = False,
        tokenizer: Tokenizer | None = None,
        phrases: bool | Phrases | FrozenPhrases = False,
        device: str = "cpu",
        client: Any = None,
        checkpoint: PathLike | None = None,
        checkpoint_interval: float = 300,
        **unknown: Any,
    ) -> None:
        self._set_up(**{name: value for name, value in locals().items() if name != "self"})

    @classmethod
    def load(cls, fname: PathLike, mmap: str | None = None, *, tokenizer: Tokenizer | None = None) -> Self:
        """Open what `save` or a checkpoint wrote. It is always mapped, and training never changes the file."""
        with native.opened(fname) as (kind, bundle):
            if kind != "model":
                raise SettingError(f"{fname} holds {kind}, not a model that can be trained further; try isogloss.load")
            saved = FastText if bundle.settings["training"]["max_n"] else Word2Vec
            return (cls if issubclass(cls, saved) else saved)._from_bundle(bundle, tokenizer)  # type: ignore[return-value]

    def init_sims(self, replace: bool = False) -> None:
        """Older gensim scripts end with this. `replace` brings the vectors to unit length."""
        self.wv.init_sims(replace)

    def predict_output_word(self, context_words_list: Iterable[Key], topn: int = 10) -> list[tuple[Key, float]] | None:
        """The likeliest words to stand amid these, with their probabilities; None if none of them is known."""
        if self.syn1neg is None:
            raise SettingError("predict_output_word needs a model trained with negative sampling")
        rows = [self.wv.get_index(word) for word in context_words_list if self.wv.has_index_for(word)]
        if not rows:
            return None
        hidden = self.wv.vectors[rows].sum(axis=0) / (len(rows) if Settings.of(self).cbow_mean else 1)
        scores = self.syn1neg @ hidden
        odds = np.exp(scores - scores.max())
        chances = odds / odds.sum()
        return [(self.wv.index_to_key[row], float(chances[row])) for row in np.argsort(-chances, kind="stable")[:topn]]


class FastText(Word2Vec):
    """`Word2Vec` whose words are also their character n-grams, so that unseen words get vectors too.

    N-grams of `min_n` to `max_n` characters are hashed to `bucket` rows, by fastText's rules.
    """

    def __init__(
        self,
        sentences: Iterable[Any] | None = None,
        corpus_file: Files | None = None,
        sg: int = 0,
        hs: int = 0,
        vector_size: int = 100,
        *,
        min_n: int = 3,
        max_n: int = 6,
        bucket: int = 2_000_000,
        word_ngrams: int = 1,
        **options: Any,
    ) -> None:
        if word_ngrams != 1:
            raise SettingError("word_ngrams must be 1, as in gensim; join frequent word pairs with Phrases instead")
        self.min_n, self.max_n, self.bucket = min_n, max_n, bucket
        super().__init__(sentences, corpus_file, sg=sg, hs=hs, vector_size=vector_size, **options)
