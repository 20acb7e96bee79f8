"""What every learner has: a network, an optimiser, greedy actions, and state to save."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .networks import NetworkMaker, make_network
from .replay import Array, Step
from .settings import LearnerSettings
from .shape import Shape
from .soap import Soap
from .targets import masked

log = logging.getLogger(__name__)

Weights = dict[str, Tensor]
STALLED_AFTER = 200
"""The number of updates in a row without any gradient after which a warning is logged."""


class DivergedError(ArithmeticError):
    """The loss or its gradient is no longer a number."""


def score(network: nn.Module, rows: Array, legal: Array) -> Tensor:
    """Return a network's [batch, actions] scores, with minus infinity for illegal actions.

    It leaves the network in evaluation mode.
    """
    weight = next(network.parameters())
    if network.training:
        network.eval()
    with torch.inference_mode():
        scores, _ = network(torch.from_numpy(rows).to(weight))
        return masked(scores.cpu(), torch.from_numpy(legal))


def best_actions(
    network: nn.Module, shape: Shape, rows: Array, legal: Array, margin: float = 0
) -> Array:
    """Return the best legal action of each row. Rows that leave no choice skip the network.

    An action that the row marks as advised has `margin` added to its score.
    """
    actions = legal.argmax(axis=1)
    with_choice = np.flatnonzero(legal.sum(axis=1) > 1)
    if len(with_choice):
        rows = rows[with_choice]
        scores = score(network, rows, legal[with_choice]).numpy()
        actions[with_choice] = shape.favoured(scores, rows, margin).argmax(axis=1)
    return actions


def make_optimizer(
    parameters: list[nn.Parameter], settings: LearnerSettings
) -> Soap | torch.optim.Optimizer:
    if settings.optimizer == "soap":
        return Soap(parameters, settings.lr)
    kind = torch.optim.Adam if settings.optimizer == "adam" else torch.optim.SGD
    return kind(parameters, lr=settings.lr, fused=True)


class Agent(ABC):
    """An Agent acts in `streams` independent streams of experience at once, and learns from all.

    `progress` is the share of training that is done; schedules follow it.
    """

    def __init__(
        self,
        shape: Shape,
        settings: LearnerSettings,
        streams: int,
        seed: int,
        device: str = "cpu",
        user_network: NetworkMaker | None = None,
    ) -> None:
        """Build a network whose first weights follow from `seed`, and its optimiser."""
        self.shape = shape
        self.settings = settings
        self.streams = streams
        self.device = device
        self.generator = np.random.default_rng(seed)
        torch_generator = torch.Generator().manual_seed(int(self.generator.integers(2**62)))
        network = make_network(shape, settings.network, torch_generator, user_network)
        self.network = network.to(device).eval()
        self.parameters = list(self.network.parameters())
        self.optimizer = make_optimizer(self.parameters, settings)
        self.updates = 0
        self.stalled = 0
        """The number of updates in a row, up to the latest, that had no gradient."""
        self.imitation = 0.0
        """The weight of the imitation loss. The training loop lowers it."""
        self.explored = np.zeros(streams, bool)
        """The streams whose latest action was drawn at random."""
        self.metrics: dict[str, float] = {}
        """What the latest update measured."""

    @abstractmethod
    def act(self, rows: Array, legal: Array, progress: float) -> Array:
        """Return a legal action for each stream, with exploration."""

    @abstractmethod
    def remember(self, step: Step) -> None:
        """Take in one decision of every stream."""

    @abstractmethod
    def learn(self, progress: float) -> None:
        """Make an update, if there is enough experience for one."""

    @property
    @abstractmethod
    def has_experience(self) -> bool:
        """Whether the agent has remembered enough to compute a loss."""

    @abstractmethod
    def exact_loss(self) -> Callable[[], Tensor]:
        """Switch to float64, and give the loss on one fixed batch as a function of the weights."""

    def begin_with(self, weights: Weights) -> None:
        """Start from the weights of a network that has learned elsewhere."""
        self.network.load_state_dict(weights)

    def descend(self, loss: Tensor, progress: float) -> None:
        """Take one step of the optimiser down the loss. Raise DivergedError if it is not finite.

        It clips the gradient, sets the learning rate for `progress`, and records the loss in
        `metrics`. It logs a warning once `STALLED_AFTER` updates in a row have had no gradient.
        """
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
        decay = progress if settings.lr_decay else 0
        self.optimizer.param_groups[0]["lr"] = settings.lr * (1 - decay)
        self.optimizer.step()
        self.updates += 1
        self.metrics["loss"] = loss.item()

    def gradient_norms(self) -> dict[str, float]:
        """Return the norm of each layer's gradient in the latest update, after clipping."""
        layers = self.network.named_parameters()
        return {name: layer.grad.norm().item() for name, layer in layers if layer.grad is not None}

    def tensor(self, array: Array) -> Tensor:
        """Return the array as a tensor on the agent's device, with floats of the network's type."""
        values = torch.from_numpy(array).to(self.device)
        return values.to(self.parameters[0].dtype) if values.is_floating_point() else values

    def state_dict(self) -> dict[str, Any]:
        """Return all that is needed to go on learning, as tensors, arrays and plain values."""
        return {
            "network": self.network.state_dict(),
            "optimizer": self.optimizer.state_dict(),
            "generator": self.generator.bit_generator.state,
            "updates": self.updates,
            "stalled": self.stalled,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore what `state_dict` saved, so that learning goes on from there."""
        self.network.load_state_dict(state["network"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.generator.bit_generator.state = state["generator"]
        self.updates = state["updates"]
        self.stalled = state["stalled"]
