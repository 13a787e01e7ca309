"""The networks that judge symmetry. Each takes joined series, draws their summation GAF, and gives logits."""

import math

from isogloss.errors import FileError, SettingError, needs_extra

with needs_extra("torch", "The symmetry metric"):
    import torch
    from torch import Tensor, nn
    from torch.optim.adam import adam


def draw_images(joined: Tensor) -> Tensor:
    """Whole images, (n, size, size)."""
    sin = _sine(joined)
    return torch.stack([joined, -sin], 2) @ torch.stack([joined, sin], 1)


def draw_diagonals(joined: Tensor) -> Tensor:
    """The images' diagonals alone, (n, 3, size // 2), each from a corner to the centre.

    In order: the main diagonal from the top, the cross-diagonal, and the main diagonal from the bottom.
    """
    half = joined.shape[1] // 2
    a, b = joined[:, :half], joined[:, -half:].flip(1)
    return torch.stack([2 * a * a - 1, a * b - _sine(a) * _sine(b), 2 * b * b - 1], 1)


def _sine(cos: Tensor) -> Tensor:
    return (1 - cos * cos).clamp(min=0).sqrt()


class CompactNetwork(nn.Module):
    """Convolves along an image's diagonals, at full resolution and for any size.

    The cross-diagonal is where matching dimensions of the two rows meet, and in a symmetric image it repeats the main
    diagonal. A wider band also shows how smooth the rows are, which did not carry over from series to words.
    """

    learning_rate = 0.02

    def __init__(self, channels: int = 16) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(
            nn.Conv1d(3, channels, 1), nn.ReLU(inplace=True), nn.Conv1d(channels, channels, 1), nn.ReLU(inplace=True)
        )
        self.head = nn.Sequential(nn.Linear(channels + 4, 32), nn.GELU(), nn.Linear(32, 1))

    def forward(self, joined: Tensor) -> Tensor:
        pixels = draw_diagonals(joined) + 1
        # One outlying value makes the rest of an image dark, so even out the exposure.
        brightness = pixels.mean((1, 2), keepdim=True) + 1e-6
        pixels = pixels / brightness - 1
        return self.head(torch.cat([self.convolutions(pixels).mean(2), pixels.mean(2), brightness[:, 0]], 1))[:, 0]


class PictureNetwork(nn.Module):
    """A timm model that looks at the whole image in rainbow colours, as the published method does."""

    learning_rate = 0.003
    mean: Tensor
    std: Tensor

    def __init__(self, name: str, pretrained: bool) -> None:
        super().__init__()
        with needs_extra("pretrained", f"network={name!r}"):
            import timm
        # This also keeps a name in a saved file from pointing at a download or a folder.
        if ":" in name or not timm.is_model(name):
            raise SettingError(f"network must name a timm model, such as 'resnet34' or 'resnet50', not {name!r}")
        try:
            self.model = timm.create_model(name, pretrained=pretrained, num_classes=1)
        except Exception as error:  # the hub's client, its HTTP library and timm each have errors of their own
            cause = str(error).strip().partition("\n")[0]
            raise FileError(f"cannot get the pretrained weights of {name!r}: {cause}") from error
        expected = self.model.pretrained_cfg
        self.fixed_size = expected["input_size"][1:] if expected.get("fixed_input_size") else None
        self.register_buffer("mean", torch.tensor(expected["mean"])[:, None, None])
        self.register_buffer("std", torch.tensor(expected["std"])[:, None, None])

    def forward(self, joined: Tensor) -> Tensor:
        pictures = (rainbow(draw_images(joined)) - self.mean) / self.std
        if self.fixed_size:
            pictures = nn.functional.interpolate(pictures, self.fixed_size, mode="bilinear")
        return self.model(pictures.contiguous(memory_format=torch.channels_last))[:, 0]


def rainbow(images: Tensor) -> Tensor:
    """Values from -1 to 1 as red, green and blue from 0 to 1: gnuplot's formulae 33, 13 and 10."""
    level = (images + 1) / 2
    colours = (2 * level - 0.5).abs(), torch.sin(math.pi * level), torch.cos(math.pi / 2 * level)
    return torch.stack(colours, 1).clamp(0, 1)


class Adam:
    """`torch.optim.Adam` imports PyTorch's compiler, which takes longer than training the compact network."""

    def __init__(self, model: nn.Module) -> None:
        self.weights: list[Tensor] = [weight for weight in model.parameters() if weight.requires_grad]
        self.means, self.squares = (list(map(torch.zeros_like, self.weights)) for _ in range(2))
        self.steps = [torch.zeros(()) for _ in self.weights]

    def descend(self, loss: Tensor, rate: float) -> None:
        gradients = list(torch.autograd.grad(loss, self.weights, materialize_grads=True))
        usual: dict = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0, "amsgrad": False}
        with torch.no_grad():
            adam(self.weights, gradients, self.means, self.squares, [], self.steps, lr=rate, maximize=False, **usual)


def build_network(name: str | None, *, pretrained: bool, seed: int) -> CompactNetwork | PictureNetwork:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return CompactNetwork() if name is None else PictureNetwork(name, pretrained)
