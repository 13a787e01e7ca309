"""A checkpoint is a saved model that also says which job it belongs to, and how far that has come."""

import hashlib
import zlib
from dataclasses import asdict

import numpy as np

from isogloss.errors import SettingError
from isogloss.formats import native
from isogloss.formats.keys import pack_keys
from isogloss.formats.native import Bundle
from isogloss.formats.streams import PathLike, expanded
from isogloss.training.job import Job
from isogloss.training.loop import Position


def saved_parts(path: PathLike | None) -> int | None:
    """Into how many parts the checkpoint's corpus was dealt. A resumed run keeps them, whatever workers it has."""
    if path is None or not expanded(path).exists():
        return None
    with native.opened(path, "model") as (_, bundle):
        return bundle.settings.get("checkpoint", {}).get("parts")


class Checkpoint:
    def __init__(self, path: PathLike, job: Job) -> None:
        self.path, self.job = path, job
        keys = pack_keys(job.vocabulary.index_to_key).tensors.values()
        sums = [zlib.crc32(array.data) for array in (job.word_of_token, job.counts, job.keep, *keys)]
        self.fingerprint = hashlib.sha256(
            repr((job.corpus.checksum, sums, asdict(job.settings), job.words_before)).encode()
        ).hexdigest()
        self.start = zlib.crc32(job.weights.matrix[: job.weights.first["outputs"]].data)
        self.earlier_losses: list[float] | None = None  # once resumed: those from before the job

    def resume(self, shard_size: int, earlier_job: str | None) -> Position:
        """Put the file's weights into the job, if it is this job's. It may also be the model's own `earlier_job`."""
        if not expanded(self.path).exists():
            return Position(shard_size)
        with native.opened(self.path, "model") as (_, bundle):
            saved = bundle.settings.get("checkpoint")
            if saved and saved["job"] == self.fingerprint:
                if saved["position"]["shard_size"] != shard_size:
                    raise SettingError(f"{self.path} was written on another kind of device; resume it there")
                rows, weights = _rows_of(bundle), self.job.weights
                is_same_start = saved["start"] == self.start or saved["job"] == earlier_job
                if not (is_same_start or np.array_equal(rows["inputs"], weights.sections["inputs"])):
                    raise SettingError(
                        f"{self.path} is the checkpoint of a run that started from other vectors: delete it, or go on "
                        "with it by Word2Vec.load, setting model.checkpoint before train"
                    )
                self.start = saved["start"]
                weights.take(rows)
                position, losses = Position(**saved["position"]), bundle.settings["history"]["losses"]
                self.earlier_losses = losses[: len(losses) - len(position.losses)]
                return position
            if saved and saved["job"] == earlier_job:
                return Position(shard_size)
        what = "the checkpoint of another corpus or other settings" if saved else "a saved model, not a checkpoint"
        raise SettingError(f"{self.path} is {what}: delete it, or name another checkpoint")

    def save(self, model: Bundle, position: Position) -> None:
        entry = {
            "job": self.fingerprint,
            "start": self.start,
            "parts": self.job.corpus.parts,
            "position": asdict(position),
        }
        native.save(self.path, "model", Bundle(model.tensors, model.settings | {"checkpoint": entry}))


def _rows_of(model: Bundle) -> dict[str, np.ndarray]:
    """A saved model's rows, by section."""
    names = {"vectors.matrix": "inputs", "own_inputs": "inputs", "vectors.subwords.table": "ngrams"}
    names |= {"outputs": "outputs", "nodes": "nodes"}
    return {section: model.tensors[name] for name, section in names.items() if name in model.tensors}
