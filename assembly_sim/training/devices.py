"""Choose the device on which PyTorch works, and its number of threads."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from assembly_sim.support.errors import InputError


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """Let PyTorch use `count` threads inside the block."""
    previous_count = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(previous_count)


def chosen_device(name: str) -> str:
    """Return "cuda" or "cpu" for the `device` setting. Raise InputError if "cuda" has no GPU."""
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("device: PyTorch finds no GPU here. Use device=cpu or device=auto")
    return "cuda" if name != "cpu" and torch.cuda.is_available() else "cpu"
