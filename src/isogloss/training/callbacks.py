"""Hooks into training, as in gensim."""

from collections.abc import Iterable
from typing import Any

from isogloss.errors import SettingError

_EVENTS = ("on_train_begin", "on_epoch_begin", "on_epoch_end", "on_train_end")


class CallbackAny2Vec:
    """Subclass this and pass an instance in `callbacks=`. In each method, the model can be queried and saved."""

    def on_train_begin(self, model: Any) -> None:
        pass

    def on_epoch_begin(self, model: Any) -> None:
        pass

    def on_epoch_end(self, model: Any) -> None:
        """`model.losses[-1]` is this epoch's loss."""

    def on_train_end(self, model: Any) -> None:
        pass


def checked_callbacks(callbacks: Iterable[Any] | None) -> tuple[Any, ...]:
    """Refuses what would never be called, such as a plain function."""
    if not isinstance(callbacks, Iterable | None):
        raise SettingError(f"callbacks must be a list, not {callbacks!r:.60}: put it in brackets")
    given = tuple(callbacks or ())
    for callback in given:
        if isinstance(callback, type) or not any(hasattr(callback, event) for event in _EVENTS):
            raise SettingError(
                f"a callback must be an object with on_epoch_end or another method of CallbackAny2Vec, "
                f"not {callback!r:.60}"
            )
    return given
