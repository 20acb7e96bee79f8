"""What every learner has: a network, an optimiser, greedy actions, and state to save."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .networks import Maker, make_network
from .replay import Array, Step
from .settings import LearnerSettings
from .shape import Shape
from .soap import Soap
from .targets import masked

log = logging.getLogger(__name__)

Weights = dict[str, Tensor]
STALLED_AFTER = 200
"""Updates in a row with no gradient at all."""


class DivergedError(ArithmeticError):
    """The loss or its gradient is no longer a number."""


def score(network: nn.Module, rows: Array, legal: Array) -> Tensor:
    """A network's score for each action, and minus infinity for illegal ones."""
    weight = next(network.parameters())
    if network.training:
        network.eval()
    with torch.inference_mode():
        scores, _ = network(torch.from_numpy(rows).to(weight))
        return masked(scores.cpu(), torch.from_numpy(legal))


def best_actions(
    network: nn.Module, shape: Shape, rows: Array, legal: Array, margin: float = 0
) -> Array:
    """The best legal action of each row, if the advised one counts for `margin` more.

    Rows that leave no choice skip the network.
    """
    actions = legal.argmax(axis=1)
    open_rows = np.flatnonzero(legal.sum(axis=1) > 1)
    if len(open_rows):
        rows = rows[open_rows]
        scores = score(network, rows, legal[open_rows]).numpy()
        actions[open_rows] = shape.favoured(scores, rows, margin).argmax(axis=1)
    return actions


def make_optimizer(
    parameters: list[nn.Parameter], settings: LearnerSettings
) -> Soap | torch.optim.Optimizer:
    if settings.optimizer == "soap":
        return Soap(parameters, settings.lr)
    kind = torch.optim.Adam if settings.optimizer == "adam" else torch.optim.SGD
    return kind(parameters, lr=settings.lr, fused=True)


class Agent(ABC):
    """Acts for `streams` independent streams of experience at once, and learns from them all.

    `progress` is the share of training that is done; schedules follow it.
    """

    def __init__(
        self,
        shape: Shape,
        settings: LearnerSettings,
        streams: int,
        seed: int,
        device: str = "cpu",
        own: Maker = None,
    ) -> None:
        self.shape, self.settings, self.streams, self.device = shape, settings, streams, device
        self.generator = np.random.default_rng(seed)
        weights = torch.Generator().manual_seed(int(self.generator.integers(2**62)))
        self.network = make_network(shape, settings.network, weights, own).to(device).eval()
        self.parameters = list(self.network.parameters())
        self.optimizer = make_optimizer(self.parameters, settings)
        self.updates = self.stalled = 0
        self.imitation = 0.0
        """The weight of ranking the advised action first. The training loop lowers it."""
        self.explored = np.zeros(streams, bool)
        """The streams whose latest action was drawn at random."""
        self.metrics: dict[str, float] = {}
        """What the latest update measured."""

    @abstractmethod
    def act(self, rows: Array, legal: Array, progress: float) -> Array:
        """A legal action for each stream, with exploration."""

    @abstractmethod
    def remember(self, step: Step) -> None:
        """Take in one decision of every stream."""

    @abstractmethod
    def learn(self, progress: float) -> None:
        """Make an update, if there is enough experience for one."""

    @property
    @abstractmethod
    def has_experience(self) -> bool:
        """Whether there is enough for a loss."""

    @abstractmethod
    def exact_loss(self) -> Callable[[], Tensor]:
        """Switch to float64, and give the loss on one fixed batch as a function of the weights."""

    def begin_with(self, weights: Weights) -> None:
        """Those of a network that has learned elsewhere."""
        self.network.load_state_dict(weights)

    def descend(self, loss: Tensor, progress: float) -> None:
        """One step of the optimiser."""
        settings = self.settings
        self.optimizer.zero_grad()
        loss.backward()
        norm = nn.utils.clip_grad_norm_(
            self.parameters, settings.max_grad_norm, foreach=True
        ).item()
        if not np.isfinite([loss.item(), norm]).all():
            raise DivergedError(f"the loss is no longer finite at update {self.updates + 1}")
        self.stalled = 0 if norm else self.stalled + 1
        if self.stalled == STALLED_AFTER:
            log.warning(
                "All gradients have been zero for %d updates: nothing is being learned.",
                self.stalled,
            )
        self.optimizer.param_groups[0]["lr"] = settings.lr * (1 - progress * settings.lr_decay)
        self.optimizer.step()
        self.updates += 1
        self.metrics["loss"] = loss.item()

    def gradient_norms(self) -> dict[str, float]:
        """Of the latest update, after clipping, by layer."""
        fits_by_name = self.network.named_parameters()
        return {name: p.grad.norm().item() for name, p in fits_by_name if p.grad is not None}

    def tensor(self, array: Array) -> Tensor:
        values = torch.from_numpy(array).to(self.device)
        return values.to(self.parameters[0].dtype) if values.is_floating_point() else values

    def state_dict(self) -> dict[str, Any]:
        """All that is needed to go on learning, as tensors, arrays and plain values."""
        return {
            "network": self.network.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "generator": self.generator.bit_generator.state,
            "updates": self.updates,
            "stalled": self.stalled,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.generator.bit_generator.state = state["generator"]
        self.updates, self.stalled = state["updates"], state["stalled"]
