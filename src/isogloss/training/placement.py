"""Where a job runs."""

from isogloss.devices import resolve_device
from isogloss.errors import SettingError
from isogloss.training.job import Job
from isogloss.training.schedules import FreeRunning, InRounds, Schedule
from isogloss.training.settings import Settings


def check_placement(settings: Settings, device: str) -> None:
    """Fail before any text is read if `device` cannot train with these settings."""
    if resolve_device(device) != "cpu":
        raise SettingError(f"training runs on device='cpu' or 'auto', not {device!r}")


def choose_schedule(job: Job, workers: int, device: str) -> Schedule:
    return InRounds(job, workers) if job.settings.reproducible else FreeRunning(job, workers)
