"""The one training loop. A schedule supplies the step; loss, progress, guards and checkpoints are here."""

import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import numpy as np

from isogloss.errors import DataError, DivergedError
from isogloss.progress import STOP_SIGNALS, progress
from isogloss.training.job import Job
from isogloss.training.schedules import Schedule

_WILD_LOSS = 20  # times that of an untrained model
_WILD_GROWTH = 200  # times the largest starting value, or 1
_TOY = 200  # words trained in all; so few may be left without a context by chance


@dataclass
class Position:
    """How far a job has come. With the weights, this is all that resuming needs."""

    shard_size: int
    epoch: int = 0
    shard: int = 0
    loss: float = 0.0  # of this epoch so far
    predictions: int = 0
    losses: list[float] = field(default_factory=list)  # for each finished epoch, the mean over its predictions
    total_loss: float = 0.0  # of the finished epochs


@dataclass
class Hooks:
    """Each is called between steps, when the job's weights are up to date."""

    begin_epoch: Callable[[], None] | None = None
    end_epoch: Callable[[], None] | None = None
    checkpoint: Callable[[], None] | None = None
    checkpoint_interval: float = 0  # seconds


def run(job: Job, schedule: Schedule, position: Position, hooks: Hooks) -> None:
    """Train from `position`, which is kept up to date, to the end of the job."""
    epochs, length = job.settings.epochs, job.corpus.length
    guard, words_per_token = _Guard(job), job.corpus.total_words / length

    def call(hook: Callable[[], None] | None) -> None:
        if hook:
            schedule.publish()
            hook()
            schedule.adopt()

    def save() -> None:
        if hooks.checkpoint:
            schedule.publish()
            guard.check_weights()
            hooks.checkpoint()

    schedule.adopt()
    started = saved = time.monotonic()
    done, trained = position.epoch * length + position.shard * position.shard_size, 0
    with progress("Training", epochs * length, done=done) as bar:
        while position.epoch < epochs:
            shards = job.epoch(position.epoch, position.shard_size)
            if position.shard == 0:
                call(hooks.begin_epoch)
            while position.shard < len(shards.spans):
                step = shards.part(position.shard, position.shard + schedule.shards_per_step)
                with _finishing_first(on_stop=save):
                    loss, predictions = schedule.step(step)
                    guard.check_loss(loss / max(predictions, 1), _WILD_LOSS)
                    position.shard += len(step.spans)
                    position.loss += loss
                    position.predictions += predictions
                tokens = int(np.diff(step.spans).sum())
                trained += tokens
                speed = trained * words_per_token / max(time.monotonic() - started, 1e-3)
                mean_loss = position.loss / max(position.predictions, 1)
                bar.advance(tokens)
                bar.note(f"epoch {position.epoch + 1}/{epochs}  {speed / 1e6:.1f}M words/s  loss {mean_loss:.3f}")
                if time.monotonic() - saved >= hooks.checkpoint_interval:
                    save()
                    saved = time.monotonic()
            position.losses.append(position.loss / max(position.predictions, 1))
            position.total_loss += position.loss
            position.epoch, position.shard, position.loss, position.predictions = position.epoch + 1, 0, 0.0, 0
            call(hooks.end_epoch)
    schedule.publish()
    if not position.total_loss:
        _report_idle(job)
    if job.words_before == 0:  # a trained model may rightly be surprised by new text
        guard.check_loss(position.losses[-1], 1.25)
    guard.check_weights()
    save()


def _report_idle(job: Job) -> None:
    """gensim's first examples train on a handful of words, and have to run."""
    settings = job.settings
    message = (
        f"nothing was learnt: min_count={settings.min_count} and sample={settings.sample:g} left no two words "
        "in one sentence; lower min_count, set sample=0, or bring longer sentences"
    )
    if job.kept_counts.sum() * settings.epochs > _TOY:
        raise DataError(message)
    warnings.warn(message, stacklevel=1)


class _Guard:
    """Diverged vectors can stay finite, so both the loss and the size of the weights are watched."""

    def __init__(self, job: Job) -> None:
        self.job, self.chance_loss = job, job.chance_loss
        self.largest = _WILD_GROWTH * max(self._largest_weight(), 1)

    def _largest_weight(self) -> float:
        rows = self.job.weights.matrix[: self.job.weights.first["spare"]]
        return float(np.maximum(rows.max(), -rows.min()))

    def check_loss(self, loss: float, times: float) -> None:
        if not loss <= times * self.chance_loss:
            self._fail(f"the loss is {loss:.3g}, against {self.chance_loss:.3g} without any training")

    def check_weights(self) -> None:
        if not (largest := self._largest_weight()) <= self.largest:
            self._fail(f"a weight has reached {largest:.3g}")

    def _fail(self, sign: str) -> None:
        alpha = self.job.settings.alpha
        raise DivergedError(f"training diverged: {sign}; lower the learning rate alpha from {alpha:g}")


@contextmanager
def _finishing_first(on_stop: Callable[[], None]) -> Iterator[None]:
    """Hold back Ctrl-C, or a `kill` that the program handles, since half a step cannot be resumed.

    A second one goes through.
    """
    received: list[int] = []
    with ExitStack() as holding:

        def hold(number: int, _: object) -> None:
            received.append(number)
            holding.close()

        for number in STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ():
            if callable(usual := signal.getsignal(number)):
                holding.callback(signal.signal, number, usual)
                signal.signal(number, hold)
        yield
    if received:
        on_stop()
        signal.raise_signal(received[0])
