"""With TRITON_INTERPRET=0 these tests need a GPU. Otherwise tensors on the processor stand in for the card's."""

import os

import pytest

INTERPRETED = os.environ.setdefault("TRITON_INTERPRET", "1") == "1"  # Triton reads this when it is imported


@pytest.fixture
def card(monkeypatch):
    """Makes device="cuda" work. The stand-in fails, as a card would, where NumPy or a host tensor meets its own."""
    torch = pytest.importorskip("torch")
    if not INTERPRETED:
        yield
        return

    from tests.gpu.stand_in import pretend_a_card

    pretend_a_card(monkeypatch)
    with torch.device("meta"):  # where a tensor lands if nobody says that it belongs on the card
        yield


@pytest.fixture
def trainer(card):
    """The module of the GPU's schedule, whose kernel runs on the card or under the interpreter."""
    pytest.importorskip("triton")
    from isogloss.training.gpu import schedule

    return schedule


@pytest.fixture
def busy_card(trainer, monkeypatch):
    """Programs run side by side: on the card, or else in a simulation, which is also far quicker than interpreting."""
    if INTERPRETED:
        from tests.gpu.simulation import SimulatedSweep

        monkeypatch.setattr(trainer, "sweep", SimulatedSweep())
    return trainer
