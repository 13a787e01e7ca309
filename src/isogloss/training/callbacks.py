"""Hooks into training, as in gensim."""

from typing import Any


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
