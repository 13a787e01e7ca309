"""What this process may compute on."""

import math
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from isogloss.errors import DataError, SettingError, needs_extra

if TYPE_CHECKING:
    import numpy as np
    import torch

CARD = "cuda"  # PyTorch's name for the GPU in use


def usable_cores() -> int:
    """The cores that this process may use, given its affinity and its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(cores, math.ceil(int(quota) / int(period)))
    except (OSError, ValueError):  # no container, or its quota is "max"
        return cores


def resolve_device(device: str) -> Literal["cpu", "cuda"]:
    """Where `device=` asks to compute. Only "cuda" loads PyTorch, and without a GPU it is an error.

    "auto" is the processor for now: it may take a GPU only for jobs that have been measured to gain from one.
    """
    if device not in ("cpu", "cuda", "auto"):
        raise SettingError(f"device must be 'cpu', 'cuda' or 'auto', not {device!r}")
    if device != "cuda":
        return "cpu"
    with needs_extra("torch", "device='cuda'"):
        import torch
    if not torch.cuda.is_available():
        raise SettingError("device='cuda' needs an NVIDIA GPU, and PyTorch finds none; use device='cpu'")
    return "cuda"


def to_card(array: "np.ndarray") -> "torch.Tensor":
    """A copy on the GPU."""
    import torch

    with warnings.catch_warnings(action="ignore", category=UserWarning):  # a mapped file is read-only; we only read
        return torch.from_numpy(array if array.flags.c_contiguous else array.copy()).to(CARD, copy=True)


def to_device(array: "np.ndarray", device: str) -> Any:
    """The array itself, or a tensor on the GPU, for algebra that is written once for both."""
    return to_card(array) if device == "cuda" else array


def to_host(array: Any) -> "np.ndarray":
    """What `to_device` gave, or anything computed from it, as a NumPy array."""
    return array.cpu().numpy() if hasattr(array, "cpu") else array


@contextmanager
def card_memory(work: str, needed: int, remedy: str, device: str = "cuda") -> Iterator[None]:
    """If the GPU runs out of memory in this block, say that `work` needs that many bytes."""
    if device != "cuda":
        yield
        return
    import torch

    try:
        yield
    except torch.cuda.OutOfMemoryError as error:
        free, total = torch.cuda.mem_get_info()
        available = free + torch.cuda.memory_reserved()
        raise DataError(
            f"{work} needs about {needed / 1e6:,.0f} MB of GPU memory, and {available / 1e6:,.0f} MB of the card's "
            f"{total / 1e6:,.0f} MB are available: {remedy}, or use device='cpu'"
        ) from error
