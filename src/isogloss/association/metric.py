"""The symmetry metric: how symmetric a network finds the image of one row joined to another one reversed."""

from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from isogloss.association import recipes
from isogloss.association.fields import as_rows, gaf
from isogloss.devices import resolve_device
from isogloss.errors import DataError, DivergedError, FormatError, SettingError
from isogloss.formats import native
from isogloss.formats.streams import PathLike
from isogloss.progress import progress

if TYPE_CHECKING:
    from isogloss.association.networks import CompactNetwork, PictureNetwork

_PUBLISHED_SIZE = 200
_LARGEST_PICTURE = 1024
_TRAINING_ROWS = 50_000  # more would hardly be drawn


class MetricReport(NamedTuple):
    """`accuracy` is in telling a row beside itself from two different rows. `agreement` is the Spearman
    correlation, over pairs of different rows, between the metric and the rows' own (Pearson) correlation."""

    pairs: int
    accuracy: float | None
    agreement: float


class SymmetryMetric:
    """A likeness of two rows from 0 to 1, learnt without labels from word vectors or series of any length.

    `recipe="graded"` compares shapes, whatever their level and scale, in either order: 1 is the same, 0.5 unrelated,
    0 opposite. `recipe="mirror"` is the published classifier, and gives the probability that both rows are the same.
    `network` names a timm model to fine-tune in place of the compact network; `pretrained=False` starts it at random.
    `image_size` caps the image's width; it is 200 for the mirror recipe or a timm model, and otherwise unlimited.
    `pairs` is the number of training pairs: 40,000 for the compact network and 3,000 for a timm model.
    """

    def __init__(
        self,
        recipe: str = "graded",
        network: str | None = None,
        *,
        image_size: int | None = None,
        pairs: int | None = None,
        pretrained: bool = True,
        seed: int = 1,
        device: str = "cpu",
    ) -> None:
        if recipe not in ("graded", "mirror"):
            raise SettingError(f"recipe must be 'graded' or 'mirror', not {recipe!r}")
        if not isinstance(network, str | None):
            raise SettingError(f"network must name a timm model, such as 'resnet34' or 'resnet50', not {network!r}")
        if image_size is None and (network or recipe == "mirror"):
            image_size = _PUBLISHED_SIZE
        self.recipe = recipe
        self.network = network
        self.image_size = None if image_size is None else _whole("image_size", image_size, 4)
        if network and self.image_size and self.image_size > _LARGEST_PICTURE:
            raise SettingError(f"image_size is {image_size}, but a timm model takes at most {_LARGEST_PICTURE}")
        self.pairs = _whole("pairs", (3_000 if network else 40_000) if pairs is None else pairs, 2)
        self.pretrained = pretrained
        self.seed = _whole("seed", seed, 0)
        self.device = resolve_device(device)
        self.losses: list[float] = []
        self._model: CompactNetwork | PictureNetwork | None = None

    def __repr__(self) -> str:
        state = "not fitted" if self._model is None else f"fitted on {self.pairs:,} pairs"
        return f"<SymmetryMetric: {self.recipe} recipe, {self.network or 'compact'} network, {state}>"

    def fit(self, rows: ArrayLike) -> Self:
        """Train afresh on an (n, length) array, or on `KeyedVectors`. Constant rows have no shape, and are left out."""
        rng = np.random.default_rng(self.seed)
        pool = _varied_rows(rows, rng)

        from isogloss.association.networks import Adam, build_network, torch

        model = build_network(self.network, pretrained=self.pretrained, seed=self.seed).to(self.device).train()
        batch = min(16 if self.network else 64, self.pairs)
        steps = round(self.pairs / batch)
        optimizer = Adam(model)
        losses = []
        with progress("Training", steps) as bar, torch.enable_grad():
            for step in range(steps):
                a, b, wanted = recipes.draw_pairs(pool, batch, self.recipe, rng)
                joined = recipes.join(a, b, self.recipe, self.image_size)
                if self.recipe == "graded":  # spiky rows give dim images, and smooth ones bright images: show it both
                    joined *= rng.uniform(0.2, 1.3, (batch, 1)).clip(max=1).astype(np.float32)
                logits = model(torch.from_numpy(joined).to(self.device))
                target = torch.from_numpy(wanted).to(self.device)
                loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, target)
                if not loss.isfinite():
                    raise DivergedError(f"training the {self.network or 'compact'} network diverged at step {step + 1}")
                warmth = min(5 * (step + 1) / steps, 1.25 * (1 - step / steps), 1)
                optimizer.descend(loss, model.learning_rate * warmth)
                losses.append(loss.item())
                bar.advance()
                bar.note(f"loss {losses[-1]:.3f}")
        self._model, self.losses = model.eval(), losses
        return self

    def score(self, a: ArrayLike, b: ArrayLike) -> np.ndarray:
        """n float32 scores for two (n, length) arrays. One row on either side is compared with all on the other."""
        model = self._fitted()
        first, second = self._pair(a, b)

        import torch

        # Small batches stay in the processor's cache.
        batch = (8 if self.network else max(1, 40_000 // first.shape[1])) * (1 if self.device == "cpu" else 16)
        scores = np.empty(len(first), np.float32)
        with torch.inference_mode():
            for start in range(0, len(scores), batch):
                rows = slice(start, start + batch)
                joined = torch.from_numpy(recipes.join(first[rows], second[rows], self.recipe, self.image_size))
                found = model(joined := joined.to(self.device))
                if self.recipe == "graded":  # read backwards, it is the two rows in the other order
                    found = (found + model(joined.flip(1))) / 2
                scores[rows] = found.sigmoid().cpu().numpy()
        return scores

    def evaluate(self, rows: ArrayLike, pairs: int = 1000) -> MetricReport:
        """Test the metric on random pairs of rows, best ones that it was not fitted on."""
        from scipy.stats import spearmanr

        rng = np.random.default_rng(self.seed)
        a, b, same = recipes.draw_pairs(_varied_rows(rows, rng), _whole("pairs", pairs, 4), "mirror", rng)
        scores = self.score(a, b)
        accuracy = float(np.mean((scores > 0.5) == same)) if self.recipe == "mirror" else None
        a, b, scores = recipes.standardize(a[1::2]), recipes.standardize(b[1::2]), scores[1::2]
        agreement = spearmanr(scores, np.einsum("ij,ij->i", a, b)).statistic if np.ptp(scores) > 0 else 0
        return MetricReport(pairs, accuracy, float(agreement))

    def joined(self, a: ArrayLike, b: ArrayLike) -> np.ndarray:
        """`a` followed by `b` reversed, scaled as the network gets them: (n, size), or (size,) for two single rows."""
        joined = recipes.join(*self._pair(a, b), self.recipe, self.image_size)
        return joined[0] if np.ndim(a) == np.ndim(b) == 1 else joined

    def image(self, a: ArrayLike, b: ArrayLike) -> np.ndarray:
        """The summation GAF of `joined(a, b)`. Neither needs a fitted metric, or PyTorch."""
        return gaf(self.joined(a, b), sample_range=None)

    def save(self, path: PathLike) -> None:
        weights = {f"network.{name}": tensor.cpu().numpy() for name, tensor in self._fitted().state_dict().items()}
        names = "recipe", "network", "image_size", "pairs", "pretrained", "seed"
        tensors = weights | {"losses": np.array(self.losses, np.float32)}
        native.save(path, "symmetry", native.Bundle(tensors, {name: getattr(self, name) for name in names}))

    @classmethod
    def load(cls, path: PathLike, *, device: str = "cpu") -> Self:
        """Open a saved metric. It holds all of its weights, so nothing is downloaded."""
        with native.opened(path, "symmetry") as (_, bundle):
            from isogloss.association.networks import build_network, torch

            metric = cls(**bundle.settings, device=device)
            model = build_network(metric.network, pretrained=False, seed=metric.seed)
            stored = bundle.part("network").tensors
            weights = {name: stored[name].reshape(blank.shape) for name, blank in model.state_dict().items()}
            if not all(np.isfinite(array).all() for array in weights.values()):
                raise FormatError(f"{path} is damaged: some of its weights are not finite")
            model.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
            metric._model, metric.losses = model.to(metric.device).eval(), bundle.tensors["losses"].tolist()
        return metric

    def _fitted(self) -> "CompactNetwork | PictureNetwork":
        if self._model is None:
            raise SettingError("this metric is not fitted: call fit(rows), or open one with SymmetryMetric.load(path)")
        return self._model

    def _pair(self, a: ArrayLike, b: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        first, second = as_rows(a, "a"), as_rows(b, "b")
        if first.shape[1] != second.shape[1] or (len(first) != len(second) and 1 not in (len(first), len(second))):
            raise DataError(f"a and b must have the same shape, but have {first.shape} and {second.shape}")
        for name, rows in (("a", first), ("b", second)):
            if self.recipe == "graded" and (constant := recipes.is_constant(rows)).any():
                raise DataError(f"{name}[{constant.argmax()}] is constant, so it has no shape to compare: leave it out")
        first, second = np.broadcast_arrays(first, second)
        return first, second


def _varied_rows(rows: ArrayLike, rng: np.random.Generator) -> np.ndarray:
    table = as_rows(getattr(rows, "vectors", rows), "rows")
    if len(table) > _TRAINING_ROWS:
        table = table[np.sort(rng.choice(len(table), _TRAINING_ROWS, replace=False))]
    if (constant := recipes.is_constant(table)).any():
        table = table[~constant]
    if len(table) < 2 or (table == table[0]).all():
        raise DataError("the metric needs at least two rows that differ and are not constant")
    return table


def _whole(name: str, value: object, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise SettingError(f"{name} must be a whole number of {least} or more, not {value!r}")
    return int(value)
