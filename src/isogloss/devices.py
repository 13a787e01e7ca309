"""What this process may compute on."""

import math
import os
from pathlib import Path
from typing import Literal

from isogloss.errors import SettingError, needs_extra


def usable_cores() -> int:
    """The cores that this process may use, given its affinity and its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(cores, math.ceil(int(quota) / int(period)))
    except (OSError, ValueError):  # no container, or its quota is "max"
        return cores


def resolve_device(device: str) -> Literal["cpu", "cuda"]:
    """Where `device=` asks to compute. Only "cuda" loads PyTorch, and without a GPU it is an error."""
    if device not in ("cpu", "cuda", "auto"):
        raise SettingError(f"device must be 'cpu', 'cuda' or 'auto', not {device!r}")
    if device != "cuda":
        return "cpu"
    with needs_extra("torch", "device='cuda'"):
        import torch
    if not torch.cuda.is_available():
        raise SettingError("device='cuda' needs an NVIDIA GPU, and PyTorch finds none; use device='cpu'")
    return "cuda"
