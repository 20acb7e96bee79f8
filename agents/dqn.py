"""The DQN agent. Maintenance and reassignment are this one class, given different shapes."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .agent import Agent, Weights, best_actions
from .networks import Maker
from .replay import Array, Replay, Step, Transitions
from .settings import LearnerSettings
from .shape import Shape
from .targets import chosen, imitation_loss, q_targets, soft_update

MOST_REPLAY_BYTES = 300e6
MEAN_MEMORY = 0.1
"""The weight of one batch in the running means of the targets and of their decays."""
LEVEL_RATE = 0.01
"""The share of a batch's mean target that goes into a level that follows slowly."""


class DQN(Agent):
    def __init__(
        self,
        shape: Shape,
        settings: LearnerSettings,
        streams: int,
        seed: int,
        device: str = "cpu",
        own: Maker = None,
    ) -> None:
        super().__init__(shape, settings, streams, seed, device, own)
        self.target = copy.deepcopy(self.network).requires_grad_(False)
        size = min(settings.replay_size, MOST_REPLAY_BYTES / (4 * shape.width + shape.actions))
        self.replay = Replay(shape, streams, int(size // streams), settings.n_steps)
        self.means = {"level": 0.0, "target": 0.0, "decay": 0.0}
        self.tracked = [list(net.state_dict().values()) for net in (self.target, self.network)]

    def begin_with(self, weights: Weights) -> None:
        super().begin_with(weights)
        self.target.load_state_dict(weights)

    def epsilon(self, progress: float) -> float:
        return self.settings.epsilon.at(progress)

    def act(self, rows: Array, legal: Array, progress: float) -> Array:
        actions = best_actions(self.network, self.shape, rows, legal)
        self.metrics["epsilon"] = epsilon = self.epsilon(progress)
        self.explored = (self.generator.random(len(rows)) < epsilon) & (legal.sum(axis=1) > 1)
        exploring = np.flatnonzero(self.explored)
        lots = 1 + self.generator.random((len(exploring), legal.shape[1]))
        lots[:, 0] += self.generator.random(len(exploring)) < self.settings.wait_share
        actions[exploring] = (lots * legal[exploring]).argmax(axis=1)
        if progress < self.settings.dawdling.share:
            self.put_off(actions, legal)
        return actions

    def put_off(self, actions: Array, legal: Array) -> None:
        """Temporally extended exploration: the first streams mostly take action 0 for another.

        What comes of waiting for long is seen only after many waits in a row, which actions that
        are each random by a small chance never make.
        """
        count = round(self.settings.dawdlers * len(actions))
        waits = self.generator.random(count) < self.settings.dawdling.chance
        waits &= legal[:count, 0] & (actions[:count] > 0)
        actions[:count][waits] = 0
        self.explored[:count] |= waits

    def remember(self, step: Step) -> None:
        self.replay.add(step)

    def sample(self) -> Transitions:
        arrays = self.replay.sample(self.settings.batch_size, self.generator)
        return Transitions(*map(self.tensor, arrays))

    @torch.no_grad()
    def targets(self, batch: Transitions) -> Tensor:
        valuing, _ = self.target(batch.next_rows)
        choosing = self.network(batch.next_rows)[0] if self.settings.double else valuing
        targets = q_targets(batch.returns, batch.discounts, choosing, valuing, batch.next_legal)
        return self.centred(targets, 1 - batch.discounts) if self.settings.centre else targets

    def centred(self, targets: Tensor, decays: Tensor) -> Tensor:
        """The targets for Q-values less a constant, which is chosen to keep their mean at zero.

        Otherwise all values drift as the policy improves, and those of actions that are seldom
        taken lag behind, so that they are never taken again.

        A constant changes no policy if it is charged by elapsed time, that is by `decays`.
        Where a few steps are far longer than the rest, all of it lands on those, and training
        diverges. With `centre_slowly` the level follows as in reward centring (Naik et al., arXiv
        2405.09999), and what it has yet to take in is charged evenly. That is stable, but it counts
        against actions which lead to more decisions.
        """
        means, decay = self.means, decays.mean().item()
        means["decay"] += MEAN_MEMORY * (decay - means["decay"])
        if not self.settings.centre_slowly:
            means["target"] += MEAN_MEMORY * (targets.mean().item() - means["target"])
            return targets - decays * (means["target"] / max(means["decay"], 1e-6))
        targets = targets - decays * means["level"]
        rest = targets.mean().item()
        means["level"] += LEVEL_RATE * rest / max(means["decay"], decay, 1e-9)
        return targets - rest

    def loss(self, batch: Transitions, targets: Tensor) -> Tensor:
        """The mean squared error of the chosen actions' Q-values.

        Luck has mean zero whatever the action, so explaining part of each target by it leaves the
        best Q-values as they are and makes their gradients less noisy.
        """
        scores, worth = self.network(batch.rows)
        values = chosen(scores, batch.actions)
        self.metrics["q_value"] = values.mean().item()
        if self.settings.subtract_luck and worth is not None:
            values = values + (worth * batch.controls).sum(dim=(1, 2))
        loss = torch.nn.functional.mse_loss(values, targets)
        if self.imitation and self.shape.notes:
            advised = self.shape.advised(batch.rows)
            loss = loss + self.imitation * imitation_loss(scores, batch.legal, advised)
        return loss

    @property
    def has_experience(self) -> bool:
        return self.replay.ready

    def next_loss(self) -> Callable[[], Tensor]:
        batch = self.sample()
        targets = self.targets(batch)
        if self.settings.network.norm == "batch":
            self.network.train()
        return lambda: self.loss(batch, targets)

    def exact_loss(self) -> Callable[[], Tensor]:
        self.network.double()
        self.target.double()
        return self.next_loss()

    def learn(self, progress: float) -> None:
        if not self.has_experience:
            return
        self.descend(self.next_loss()(), progress)
        if self.network.training:
            self.network.eval()
        if self.updates % self.settings.target_update_every == 0:
            soft_update(self.tracked[0], self.tracked[1], self.settings.tau)

    def state_dict(self) -> dict[str, Any]:
        filled = min(self.replay.added, self.replay.length)
        return super().state_dict() | {
            "target": self.target.state_dict(),
            "replay": {
                name: torch.from_numpy(array[:filled])
                for name, array in self.replay.ring._asdict().items()
            },
            "means": self.means,
            "added": self.replay.added,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.target.load_state_dict(state["target"])
        for name, array in self.replay.ring._asdict().items():
            saved = state["replay"][name]
            array[: len(saved)] = saved.numpy()
        self.replay.added, self.means = state["added"], self.means | state["means"]
