"""An H100 as PyTorch would describe it, whose tensors lie on the processor."""

from types import SimpleNamespace

import torch

from isogloss import devices


def pretend_a_card(monkeypatch):
    def refuse(*_, **__):
        raise TypeError("a tensor on the card cannot be read as a NumPy array")

    monkeypatch.setattr(devices, "CARD", "cpu")
    monkeypatch.setattr(torch.Tensor, "__array__", refuse)
    answers = {
        "is_available": True,
        "current_device": 0,
        "get_device_capability": (9, 0),
        "mem_get_info": (80 * 10**9, 80 * 10**9),
        "memory_reserved": 0,
        "empty_cache": None,
    }
    for name, answer in answers.items():
        monkeypatch.setattr(torch.cuda, name, lambda answer=answer: answer)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: SimpleNamespace(multi_processor_count=132))
