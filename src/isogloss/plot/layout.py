"""Rows of many dimensions as places on a plane, and as clusters."""

import math
import warnings

import numpy as np

from isogloss.errors import SettingError
from isogloss.plot.palette import COLOURS, MOST_GROUPS
from isogloss.vectors.search import top_k, unit

METHODS = {"tsne": "t-SNE", "pca": "PCA", "autoencoder": "Two-unit autoencoder"}
_FEW = 200  # words, for which clustering by a tree is quick


def layout(rows: np.ndarray, method: str = "tsne", *, perplexity: float | None = None, seed: int = 0) -> np.ndarray:
    """An (n, 2) array of places for the rows' directions, by "tsne", "pca" or "autoencoder"."""
    check_settings(method, perplexity, seed)
    units = unit(rows)
    flat = principal_plane(units)
    if method == "pca" or len(units) <= 3 or units.shape[1] < 2 or flat.std() < 1e-6:  # these lie in a plane already
        return flat
    if method == "autoencoder":
        return _bottleneck(units, seed)

    from isogloss.plot.tsne import tsne

    start = flat + np.random.default_rng(seed).normal(0, flat.std() / 20, flat.shape)
    wanted = perplexity or min(30, max(3, len(units) / 3))
    return principal_plane(tsne(units, start, min(wanted, len(units) - 2)))


def check_settings(method: str, perplexity: float | None, seed: int) -> None:
    if method not in METHODS:
        raise SettingError(f"method must be 'tsne', 'pca' or 'autoencoder', not {method!r}")
    if perplexity is not None and (method != "tsne" or not 1 <= perplexity <= 300):
        raise SettingError(f"perplexity goes with method='tsne', and is from 1 to 300; got {perplexity}")
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**32:
        raise SettingError(f"seed must be a whole number from 0 to {2**32 - 1}, not {seed!r}")


def principal_plane(rows: np.ndarray, fitted: np.ndarray | None = None) -> np.ndarray:
    """The rows' shadows on the plane that shows the most of `fitted`, which are the rows themselves by default."""
    fitted = rows if fitted is None else fitted
    centre = fitted.mean(axis=0)
    centred = fitted - centre
    if len(centred) > centred.shape[1]:
        axes = np.linalg.eigh(centred.T @ centred)[1].T[::-1][:2]
    else:
        axes = np.linalg.svd(centred, full_matrices=False)[2][:2]
    # An axis has no sign of its own, and libraries differ in the one they give it.
    axes = axes * np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]
    return np.pad((rows - centre) @ axes.T, ((0, 0), (0, 2 - len(axes))))


def loosened(places: np.ndarray) -> np.ndarray:
    """The places with twins nudged apart: t-SNE puts a word and its plural on one spot, where one would hide."""
    from scipy.spatial import KDTree

    if len(places) < 2:
        return places
    least = min(0.3 / math.sqrt(len(places)), 0.035) * (np.ptp(places, axis=0).max() or 1)
    places = places + np.random.default_rng(0).normal(0, least / 100, places.shape)
    for _ in range(12):
        distances, others = KDTree(places).query(places, range(2, min(len(places), 4) + 1))
        overlaps = (least - distances).clip(0) / (distances + 1e-12)
        places += 0.4 * ((places[:, None] - places[others]) * overlaps[..., None]).sum(axis=1)
    return places


def _bottleneck(units: np.ndarray, seed: int) -> np.ndarray:
    """The two middle units of a network that learns to give back its input."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    inputs = units - units.mean(axis=0)
    inputs /= inputs.std() * math.sqrt(inputs.shape[1])  # longer rows would drive the two units to their limits
    batch = min(len(inputs), 256)
    epochs = max(30, 600 // math.ceil(len(inputs) / batch))
    network = MLPRegressor(
        hidden_layer_sizes=(64, 2, 64),
        activation="tanh",
        alpha=batch / 1000,
        learning_rate_init=0.01,
        batch_size=batch,
        max_iter=epochs,
        n_iter_no_change=epochs,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(inputs, inputs)
    # Before the squashing, which would press the outer words against the edges of a square.
    return np.tanh(inputs @ network.coefs_[0] + network.intercepts_[0]) @ network.coefs_[1]


def cluster(words: list[str], rows: np.ndarray, count: int | None, seed: int) -> tuple[np.ndarray, list[str]]:
    """Each word's cluster in the full space, the largest first, and the clusters' names: a few typical words."""
    if count is not None and not 1 <= count <= MOST_GROUPS:
        raise SettingError(f"clusters must be from 1 to {MOST_GROUPS}, not {count}")
    units = unit(rows)
    centred = unit(units - units.mean(axis=0))
    if count == 1 or len(rows) < (2 if count else 6):
        found = np.zeros(len(rows), int)
    elif len(rows) <= _FEW:
        found = _branches(units, count)
    else:
        found = _neighbourly_means(units, centred, count or len(COLOURS), seed)
    labels, sizes = np.unique(found, return_counts=True)
    found = np.argsort(np.argsort(-sizes, kind="stable"))[np.searchsorted(labels, found)]
    names = []
    for label in range(len(labels)):
        members = np.flatnonzero(found == label)
        centre = centred[members].mean(axis=0)
        familiar = members[: max(30, len(members) // 10)]
        typical = familiar[np.argsort(-centred[familiar] @ centre, kind="stable")]
        names.append(", ".join(list(dict.fromkeys(words[member] for member in typical))[:3]))
    return found, names


def _branches(units: np.ndarray, count: int | None) -> np.ndarray:
    """Ward's tree, cut into `count` clusters, or else where they stand apart best."""
    from scipy.cluster.hierarchy import fcluster, ward

    tree = ward(units)
    if count:
        return fcluster(tree, count, "maxclust")
    cuts = [fcluster(tree, tried, "maxclust") for tried in range(2, min(len(COLOURS), len(units) // 2) + 1)]
    distances = 1 - units @ units.T
    return max(cuts, key=lambda cut: silhouette(distances, cut) if np.ptp(cut) else -1)


def silhouette(distances: np.ndarray, labels: np.ndarray) -> float:
    """As scikit-learn's score, whose import would take longer than all the rest of a small map."""
    members = labels[:, None] == np.unique(labels)
    sums, sizes = distances @ members, members.sum(axis=0)
    others = members @ sizes - 1
    within, nearest = sums[members] / others.clip(1), np.where(members, np.inf, sums / sizes).min(axis=1)
    return float(np.mean((others > 0) * (nearest - within) / np.maximum(within, nearest).clip(1e-9)))


def _neighbourly_means(units: np.ndarray, centred: np.ndarray, count: int, seed: int) -> np.ndarray:
    """k-means after blending each word with its neighbours, so that borders seldom run through a family of words."""
    from scipy.cluster.vq import kmeans2

    neighbours = top_k(units, units, min(12, len(units) // 50))[1]
    for _ in range(3):
        centred = unit(sum((centred[column] for column in neighbours.T), np.zeros_like(centred)))
    with warnings.catch_warnings(action="ignore"):  # of an empty cluster, which is simply not shown
        return kmeans2(centred, count, 25, minit="points", seed=seed)[1]
