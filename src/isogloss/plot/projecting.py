"""Export for TensorBoard's embedding projector."""

import numpy as np

from isogloss.alignment.aligning import Vectors
from isogloss.errors import SettingError
from isogloss.formats.atomic import replacing
from isogloss.formats.streams import PathLike, expanded
from isogloss.plot.words import Words, as_vectors, choose, most_frequent, shown

_MOST_WORDS = 100_000  # as many as the projector shows
_CONFIG = """embeddings {
  tensor_name: "words"
  tensor_path: "vectors.tsv"
  metadata_path: "metadata.tsv"
}
"""
FILES = ("vectors.tsv", "metadata.tsv", "projector_config.pbtxt")


def projector(vectors: Vectors, folder: PathLike, words: Words | None = None, *, topn: int | None = None) -> int:
    """Write `words`, or the `topn` (10,000) most frequent, for `tensorboard --logdir folder`. Returns how many."""
    if words is not None and topn is not None:
        raise SettingError("give words or topn, not both")
    vectors = as_vectors(vectors, "vectors")
    if words is None:
        words = most_frequent(vectors, 10_000 if topn is None else topn, _MOST_WORDS, "the projector")
    keys, groups, names = choose(vectors, words, _MOST_WORDS, "the projector")
    # With a second column there is a header, and a word that is only white space does not pass for a blank line.
    columns: dict[str, list] = {"word": keys, "row": [vectors.get_index(key, -1) for key in keys]}
    if vectors.counts is not None:
        columns["count"] = np.append(vectors.counts, 0)[columns["row"]].tolist()
    if names:
        columns["group"] = [names[group] for group in groups]
    lines = ["\t".join(map(shown, row)) + "\n" for row in [columns, *zip(*columns.values(), strict=True)]]

    folder = expanded(folder)
    folder.mkdir(parents=True, exist_ok=True)
    matrix, metadata, config = (replacing(folder / name) for name in FILES)
    with matrix as matrix_draft, metadata as metadata_draft, config as config_draft:
        np.savetxt(matrix_draft, vectors.get_vectors(keys), "%.7g", delimiter="\t")
        metadata_draft.write_bytes("".join(lines).encode())
        config_draft.write_text(_CONFIG)
    return len(keys)
