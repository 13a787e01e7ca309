"""`align`: choose the seeds, fit, and refuse a result that failed."""

import os
import warnings
from typing import Literal, TypeAlias

import numpy as np

from isogloss.alignment.joint import HUB_REFERENCE, Alignment
from isogloss.alignment.precision import Report
from isogloss.alignment.retrieval import Side, frequent_rows
from isogloss.alignment.seeds import IDENTICAL, Dictionary, Parallel, Seeds, from_parallel, identical_words, look_up
from isogloss.devices import card_memory, resolve_device
from isogloss.errors import DataError, SettingError
from isogloss.formats.streams import PathLike
from isogloss.progress import progress
from isogloss.vectors.keyed import KeyedVectors
from isogloss.vectors.search import unit

Method: TypeAlias = Literal["refined", "procrustes"]
Vectors: TypeAlias = KeyedVectors | PathLike

MIN_PRECISION = 0.05
_WEAK_PRECISION = 0.25
_LEAST_SEEDS = 10


def align(
    source: Vectors,
    target: Vectors,
    dictionary: Dictionary | None = None,
    *,
    parallel: Parallel | None = None,
    method: Method = "refined",
    min_precision: float = MIN_PRECISION,
    seed: int = 0,
    device: str = "cpu",
) -> Alignment:
    """Map two sets of vectors into one space.

    The seeds are a `dictionary` of source and target words, pairs found in `parallel` sentences, both, or else the
    words that are spelled alike. "procrustes" only rotates the source, and so keeps every distance within a language.
    If under `min_precision` of the held-out seed words translate right, the alignment has failed, and this raises.
    """
    from isogloss.alignment.fitting import STEPS, Fit, card_bytes

    if method not in ("refined", "procrustes"):
        raise SettingError(f"method must be 'refined' or 'procrustes', not {method!r}")
    device = resolve_device(device)
    source, target = as_vectors(source, "source"), as_vectors(target, "target")
    seeds = _choose_seeds(source, target, dictionary, parallel)
    with (
        card_memory("this alignment", card_bytes(source, target), "free some", device),
        progress("Aligning", 2 + (STEPS if method == "refined" else 1)) as bar,
    ):
        fit = Fit(source, target, seeds, seed, bar, device)
        if method == "refined":
            fit.refine()
        # Before re-ranking, since spelling alone can find a few translations.
        check_precision(fit.best.precision, len(fit.held_out), seeds, min_precision)
        if method == "refined":
            fit.tune_retrieval()
        maps, sides = fit.finish(), []
        for own, other, (matrix, other_matrix) in (source, target, maps), (target, source, maps[::-1]):
            reference = unit(other.vectors_at(frequent_rows(other, HUB_REFERENCE)) @ other_matrix)
            sides.append(Side.of(own, matrix, reference, device))
            bar.advance()
    counts = len(seeds.pairs), seeds.unknown, seeds.several_words, len(fit.held_out)
    report = Report(method, seeds.kind, *counts, fit.best.precision, fit.steps)
    return Alignment(sides[0], sides[1], fit.anchors, fit.reranking, report)


def as_vectors(given: Vectors, name: str) -> KeyedVectors:
    """Vectors, a trained model's vectors, or those in a file."""
    if isinstance(given, str | os.PathLike):
        from isogloss.vectors.loading import load

        given = load(given)
    vectors = getattr(given, "wv", given)
    if not isinstance(vectors, KeyedVectors):
        raise SettingError(f"{name} must be isogloss's KeyedVectors or a path, not {type(given)}")
    if not (finite := np.isfinite(vectors.norms)).all():
        raise DataError(f"the {name} vector of {vectors.index_to_key[finite.argmin()]!r} holds NaN or infinity")
    return vectors


def _choose_seeds(
    source: KeyedVectors, target: KeyedVectors, dictionary: Dictionary | None, parallel: Parallel | None
) -> Seeds:
    found = []
    if dictionary is not None:
        found.append(look_up(source, target, dictionary).seeds())
    if parallel is not None:
        found.append(from_parallel(source, target, parallel))
    seeds = found[0] if found else identical_words(source, target)
    if len(found) == 2:
        pairs = np.unique(np.concatenate([part.pairs for part in found]), axis=0)
        seeds = seeds._replace(kind=" and ".join(part.kind for part in found), pairs=pairs)
    return checked_seeds(seeds)


def checked_seeds(seeds: Seeds) -> Seeds:
    if (words := len(np.unique(seeds.pairs[:, 0]))) < _LEAST_SEEDS:
        left_out = seeds.unknown + seeds.several_words
        raise DataError(
            f"only {len(seeds.pairs)} usable seed pairs from the {seeds.kind}"
            + (f", for {words} source words" if words < len(seeds.pairs) else "")
            + (f" ({left_out:,} entries have no vector)" if left_out else "")
            + f"; at least {_LEAST_SEEDS} are needed, and thousands are best: {_remedy(seeds)}"
        )
    return seeds


def check_precision(precision: float, held_out: int, seeds: Seeds, min_precision: float) -> None:
    if not 0 <= min_precision <= 1:
        raise SettingError(f"min_precision is a share between 0 and 1, not {min_precision}")
    finding = f"{round(precision * held_out):,} of {held_out:,} held-out seed words ({precision:.1%}) translate right"
    if precision < min_precision:
        raise DataError(
            f"the alignment failed: {finding}; {_remedy(seeds)}, train the vectors on more text, "
            "or set min_precision to 0 to keep it anyway"
        )
    if precision < _WEAK_PRECISION:
        warnings.warn(f"the alignment is weak: only {finding}", stacklevel=3)


def _remedy(seeds: Seeds) -> str:
    if seeds.kind == IDENTICAL:
        return "for two languages, give a dictionary or parallel sentences"
    return f"check that the {seeds.kind} and the vectors are of the same languages, give more of them"
