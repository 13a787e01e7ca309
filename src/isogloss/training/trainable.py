"""What `Word2Vec` and `FastText` share: reading a corpus, and training on it."""

import time
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np

from isogloss.devices import usable_cores
from isogloss.errors import SettingError, UnknownOptionError
from isogloss.formats.atomic import check_writable
from isogloss.formats.keys import Key
from isogloss.formats.native import Bundle
from isogloss.formats.streams import PathLike
from isogloss.text.phrases import FrozenPhrases, Phrases
from isogloss.text.splitter import Splitter, Tokenizer
from isogloss.text.tokenizer import tokenize
from isogloss.training import loop
from isogloss.training.callbacks import checked_callbacks
from isogloss.training.checkpoints import Checkpoint, saved_parts
from isogloss.training.corpus import Corpus
from isogloss.training.inputs import Reader
from isogloss.training.job import Job
from isogloss.training.placement import check_placement, choose_schedule
from isogloss.training.schedules import Schedule
from isogloss.training.settings import Settings, whole_number
from isogloss.training.sources import Files
from isogloss.training.state import ModelState
from isogloss.training.vocabulary import TrimRule
from isogloss.training.weights import Weights, section_sizes

_RENAMED = {"size": "vector_size", "iter": "epochs", "dim": "vector_size", "sentences": "corpus_iterable"}


class Trainable(ModelState):
    def _set_up(
        self,
        *,
        sentences: Iterable[Any] | None,
        corpus_file: Files | None,
        workers: int | None,
        tokenizer: Tokenizer | None,
        phrases: bool | Phrases | FrozenPhrases,
        device: str,
        client: Any,
        checkpoint: PathLike | None,
        checkpoint_interval: float,
        callbacks: Iterable[Any],
        trim_rule: TrimRule | None,
        hashfxn: Any,
        max_vocab_size: int | None,
        null_word: int,
        unknown: dict[str, Any],
        **settings: Any,
    ) -> None:
        _refuse(unknown)
        if hashfxn is not hash:
            raise SettingError("hashfxn is not supported: for the same vectors on every run, use reproducible=True")
        if max_vocab_size is not None:
            raise SettingError("max_vocab_size is not supported, as it makes counts wrong: use max_final_vocab")
        if null_word:
            raise SettingError("null_word is not supported: it serves only gensim's Doc2Vec")
        vars(self).update(settings)
        self._start_empty(Splitter.of(tokenizer))
        self.workers = usable_cores() if workers is None else workers
        self.device, self.client, self.tokenizer = device, client, tokenizer
        self.callbacks = checked_callbacks(callbacks)
        self.checkpoint, self.checkpoint_interval = checkpoint, checkpoint_interval
        self._reader = Reader(phrases)
        self._last_job: str | None = None
        self._trim_rule = trim_rule
        self._check_options()
        if sentences is not None or corpus_file is not None:
            self.build_vocab(sentences, corpus_file)
            self.train()

    def _check_options(self) -> None:
        self.workers = whole_number("workers", self.workers, 1, 4096)
        if self.client is not None and (self.device == "cuda" or Settings.of(self).reproducible):
            raise SettingError("a cluster trains on its workers' processors, without device='cuda' or reproducible")
        check_placement(Settings.of(self), self.device)
        if self.checkpoint is not None:
            if not isinstance(self.checkpoint_interval, int | float) or not self.checkpoint_interval >= 0:
                raise SettingError(f"checkpoint_interval must be seconds, 0 or more, not {self.checkpoint_interval!r}")
            check_writable(self.checkpoint)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_weights": None, "client": None}

    # The vocabulary

    def build_vocab(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: Files | None = None,
        update: bool = False,
        progress_per: int = 10000,
        *,
        trim_rule: TrimRule | None = None,
        **unknown: Any,
    ) -> None:
        """Count a corpus and give its words their first vectors. With `update`, add to the vocabulary there is."""
        _refuse(unknown)
        self._check_update(update)
        corpus = self._read(corpus_iterable, corpus_file)
        self._add_words(corpus.keys, corpus.counts, trim_rule or self._trim_rule, update)
        self.corpus_count, self.corpus_total_words = corpus.sentences, corpus.total_words

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Key, int],
        *,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """`build_vocab`, from each word's count."""
        self._check_update(update)
        counts = np.fromiter(word_freq.values(), np.int64)
        self._add_words(list(word_freq), counts, trim_rule or self._trim_rule, update)
        self.corpus_count = corpus_count or 0

    def _check_update(self, update: bool) -> None:
        if update and not len(self.wv):
            raise SettingError("update=True adds to a vocabulary, and there is none yet: call build_vocab without it")
        if not update and self.train_count:
            raise SettingError("a new vocabulary would discard what this model has learnt: pass update=True")

    def _read(self, sentences: Iterable[Any] | None, files: Files | None) -> Corpus:
        if self.tokenizer is not None:
            self.wv.splitter = self.wv.splitter.using(self.tokenizer)
        splitter = self.wv.splitter
        if self.client is None:
            splits = self.tokenizer is not None or splitter.kind == "custom"
            corpus, self.wv.splitter = self._reader.read(sentences, files, splitter, splits, self.workers)
        else:
            parts = saved_parts(self.checkpoint)
            corpus, self.wv.splitter = self._reader.read_on_cluster(self.client, sentences, files, splitter, parts)
        return corpus

    # Training

    def train(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: Files | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        *,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool = False,
        callbacks: Iterable[Any] = (),
        **unknown: Any,
    ) -> tuple[int, int]:
        """Train on a corpus, or on the last one read. Returns the words expected to survive subsampling, and all words.

        The corpus is counted as it is read, so the totals are not needed. `epochs` and the rates become the model's.
        """
        _refuse(unknown)
        self._check_options()
        callbacks = checked_callbacks(callbacks)
        changes = {"epochs": epochs, "alpha": start_alpha, "min_alpha": end_alpha}
        settings = Settings.of(self, **{name: value for name, value in changes.items() if value is not None})
        rows = self._checked_rows(settings)
        corpus = self._read(corpus_iterable, corpus_file)
        weights = self._weights
        if weights is None or weights.sizes != section_sizes(len(self.wv), settings):
            weights = Weights(len(self.wv), settings)
        weights.take(rows)
        del rows  # or the old vectors would outlive the new
        job = Job(settings, corpus, self.wv, self._keep, weights, self.words_trained, self._tokens)
        job.check()
        self.epochs, self.alpha, self.min_alpha = settings.epochs, settings.alpha, settings.min_alpha
        self._run(job, callbacks or self.callbacks)
        return round(job.kept_counts.sum()) * settings.epochs, corpus.total_words * settings.epochs

    def _schedule(self, job: Job) -> Schedule:
        if self.client is None:
            return choose_schedule(job, self.workers, self.device)
        from isogloss.training.cluster.schedule import OnCluster

        return OnCluster(job)

    def _run(self, job: Job, callbacks: tuple[Any, ...]) -> None:
        started, earlier_losses = time.monotonic(), self.losses
        counted = self.running_training_loss = 0.0

        def catch_up() -> None:
            nonlocal counted
            self._show(job.weights, job.settings)
            self.losses = earlier_losses + position.losses
            self.running_training_loss += position.total_loss - counted  # scripts may reset it
            counted = position.total_loss

        def tell(event: str) -> None:
            if callbacks:
                catch_up()
                for callback in callbacks:
                    getattr(callback, event, lambda _: None)(self)
                job.weights.take(self._checked_rows(job.settings))

        def save(checkpoint: Checkpoint) -> None:
            catch_up()
            checkpoint.save(self.to_bundle(), position)

        schedule = self._schedule(job)
        try:
            position, hooks = loop.Position(schedule.shard_size), loop.Hooks()
            if self.checkpoint is not None:
                checkpoint = Checkpoint(self.checkpoint, job)
                position = checkpoint.resume(position.shard_size, self._last_job)
                if checkpoint.earlier_losses is not None:
                    earlier_losses = checkpoint.earlier_losses
                hooks.checkpoint, hooks.checkpoint_interval = lambda: save(checkpoint), self.checkpoint_interval
                self._last_job = checkpoint.fingerprint
            if callbacks:
                hooks.begin_epoch, hooks.end_epoch = lambda: tell("on_epoch_begin"), lambda: tell("on_epoch_end")
            tell("on_train_begin")
            try:
                loop.run(job, schedule, position, hooks)
            finally:
                schedule.publish()
                catch_up()
        finally:
            schedule.close()
        self.train_count += 1
        self.words_trained += job.corpus.total_words * job.settings.epochs
        self.total_train_time += time.monotonic() - started
        tell("on_train_end")

    def get_latest_training_loss(self) -> float:
        """As in gensim, the loss summed over the latest call of `train`. `losses` has a mean for each epoch."""
        return self.running_training_loss

    @classmethod
    def _from_bundle(cls, bundle: Bundle, tokenizer: Tokenizer | None) -> Self:
        self = cls()
        self._restore(bundle)
        self.tokenizer = tokenizer or (tokenize if self.wv.splitter.kind == "unicode" else None)
        if tokenizer is not None:
            self.wv.splitter = self.wv.splitter.using(tokenizer)
        return self


def _refuse(unknown: dict[str, Any]) -> None:
    for name in unknown:
        hint = f"; it is called {_RENAMED[name]}" if name in _RENAMED else ""
        raise UnknownOptionError(f"there is no option {name!r} here{hint}")
