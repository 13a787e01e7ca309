"""Where a job runs."""

from isogloss.devices import resolve_device
from isogloss.errors import SettingError, needs_extra
from isogloss.training.job import Job
from isogloss.training.schedules import FreeRunning, InRounds, Schedule
from isogloss.training.settings import Settings

_OLDEST_CARD = (8, 0)  # the compute capability that Triton supports


def check_placement(settings: Settings, device: str) -> None:
    """Fail before any text is read if `device` cannot train with these settings."""
    if device == "cuda" and settings.hs:
        raise SettingError("a GPU trains by negative sampling only: set hs=0 and negative=5, or use device='cpu'")
    if device == "cuda" and settings.reproducible:
        raise SettingError("a GPU adds up changes in no fixed order: for reproducible=True, use device='cpu'")
    if resolve_device(device) == "cpu":
        return
    with needs_extra("torch", "training with device='cuda' (on Linux only)"):
        import torch
        import triton  # noqa: F401
    if (capability := torch.cuda.get_device_capability()) < _OLDEST_CARD:
        raise SettingError(
            "training needs a GPU of compute capability {}.{} or later, and this one has {}.{}: "
            "use device='cpu'".format(*_OLDEST_CARD, *capability)
        )


def choose_schedule(job: Job, workers: int, device: str) -> Schedule:
    if resolve_device(device) == "cuda":
        from isogloss.training.gpu.schedule import OnCard

        return OnCard(job)
    return InRounds(job, workers) if job.settings.reproducible else FreeRunning(job, workers)
