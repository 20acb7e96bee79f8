"""The DQN agent. Maintenance and reassignment are this one class, given different shapes.

It is deep Q-learning (Mnih et al., 2015) on n-step returns from a replay, with a target network
that follows by soft updates. docs/agents.md gives the reason for each further part.
"""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .agent import Agent, Weights, best_actions
from .networks import NetworkMaker
from .replay import Array, Replay, Step, Transitions
from .settings import LearnerSettings
from .shape import Shape
from .targets import chosen, imitation_loss, q_targets, soft_update

MOST_REPLAY_BYTES = 300e6
BATCH_WEIGHT = 0.1
"""The weight of one batch in the running means of the targets and of their decays."""
LEVEL_RATE = 0.01
"""The share of a batch's mean target that goes into a level that follows slowly."""


class DQN(Agent):
    """A DQN learns each action's Q-value from replayed experience, and acts epsilon-greedily."""

    def __init__(
        self,
        shape: Shape,
        settings: LearnerSettings,
        streams: int,
        seed: int,
        device: str = "cpu",
        user_network: NetworkMaker | None = None,
    ) -> None:
        """Add a target network, and a replay that is cut to fit in `MOST_REPLAY_BYTES`."""
        super().__init__(shape, settings, streams, seed, device, user_network)
        self.target = copy.deepcopy(self.network).requires_grad_(False)
        bytes_per_decision = 4 * shape.width + shape.actions
        size = min(settings.replay_size, MOST_REPLAY_BYTES / bytes_per_decision)
        self.replay = Replay(shape, streams, int(size // streams), settings.n_steps)
        self.means = {"level": 0.0, "target": 0.0, "decay": 0.0}
        """The running means by which `centred` centres the targets."""
        self._target_tensors = list(self.target.state_dict().values())
        self._online_tensors = list(self.network.state_dict().values())

    def begin_with(self, weights: Weights) -> None:
        """Start both the network and its target from weights that were learned elsewhere."""
        super().begin_with(weights)
        self.target.load_state_dict(weights)

    def epsilon(self, progress: float) -> float:
        """Return the chance of a random action at this share of training."""
        return self.settings.epsilon.at(progress)

    def act(self, rows: Array, legal: Array, progress: float) -> Array:
        """Return each stream's best legal action, or at times a random one, noted in `explored`.

        Early in training, some streams also put their jobs off. Epsilon is recorded in `metrics`.
        """
        actions = best_actions(self.network, self.shape, rows, legal)
        self.metrics["epsilon"] = epsilon = self.epsilon(progress)
        self.explored = (self.generator.random(len(rows)) < epsilon) & (legal.sum(axis=1) > 1)
        exploring = np.flatnonzero(self.explored)
        # The legal action with the highest draw wins. Draws lie from 1 to 2, so an illegal
        # action's 0 never wins, and action 0 wins for sure when it gets 1 more.
        draws = 1 + self.generator.random((len(exploring), legal.shape[1]))
        draws[:, 0] += self.generator.random(len(exploring)) < self.settings.wait_share
        actions[exploring] = (draws * legal[exploring]).argmax(axis=1)
        if progress < self.settings.dawdling.share:
            self._put_jobs_off(actions, legal)
        return actions

    def _put_jobs_off(self, actions: Array, legal: Array) -> None:
        """Change most of the first streams' actions to action 0, as extended exploration.

        What comes of waiting for long is seen only after many waits in a row, which actions that
        are each random by a small chance never make.
        """
        count = round(self.settings.dawdlers * len(actions))
        waits = self.generator.random(count) < self.settings.dawdling.chance
        waits &= legal[:count, 0] & (actions[:count] > 0)
        actions[:count][waits] = 0
        self.explored[:count] |= waits

    def remember(self, step: Step) -> None:
        """Add one decision of every stream to the replay."""
        self.replay.add(step)

    def sample(self) -> Transitions:
        """Draw a batch of transitions from the replay, as tensors."""
        arrays = self.replay.sample(self.settings.batch_size, self.generator)
        return Transitions(*map(self.tensor, arrays))

    @torch.no_grad()
    def targets(self, batch: Transitions) -> Tensor:
        """Return the value towards which each transition's Q-value is trained.

        With the setting `centre`, the values are centred, which updates the running `means`.
        """
        valuing, _ = self.target(batch.next_rows)
        choosing = self.network(batch.next_rows)[0] if self.settings.double else valuing
        targets = q_targets(batch.returns, batch.discounts, choosing, valuing, batch.next_legal)
        return self.centred(targets, 1 - batch.discounts) if self.settings.centre else targets

    def centred(self, targets: Tensor, decays: Tensor) -> Tensor:
        """Update the running `means`, and return the targets less a constant that centres them.

        Otherwise all values drift as the policy improves, and those of actions that are seldom
        taken lag behind, so that they are never taken again.

        A constant changes no policy if it is charged by elapsed time, that is by `decays`.
        Where a few steps are far longer than the rest, all of it lands on those, and training
        diverges. With `centre_slowly` the level follows as in reward centring (Naik et al., arXiv
        2405.09999), and what it has yet to take in is charged evenly. That is stable, but it counts
        against actions which lead to more decisions.
        """
        means = self.means
        decay = decays.mean().item()
        means["decay"] += BATCH_WEIGHT * (decay - means["decay"])
        if not self.settings.centre_slowly:
            means["target"] += BATCH_WEIGHT * (targets.mean().item() - means["target"])
            return targets - decays * (means["target"] / max(means["decay"], 1e-6))
        targets = targets - decays * means["level"]
        rest = targets.mean().item()
        means["level"] += LEVEL_RATE * rest / max(means["decay"], decay, 1e-9)
        return targets - rest

    def loss(self, batch: Transitions, targets: Tensor) -> Tensor:
        """Return the mean squared error of the chosen actions' Q-values, plus any imitation loss.

        The mean Q-value is recorded in `metrics`. Control variates have mean zero whatever the
        action, so explaining part of each target by them leaves the best Q-values as they are and
        makes their gradients less noisy.
        """
        scores, coefficients = self.network(batch.rows)
        values = chosen(scores, batch.actions)
        self.metrics["q_value"] = values.mean().item()
        if self.settings.subtract_luck and coefficients is not None:
            values = values + (coefficients * batch.controls).sum(dim=(1, 2))
        loss = torch.nn.functional.mse_loss(values, targets)
        if self.imitation and self.shape.notes:
            advised = self.shape.advised(batch.rows)
            loss = loss + self.imitation * imitation_loss(scores, batch.legal, advised)
        return loss

    @property
    def has_experience(self) -> bool:
        return self.replay.ready

    def _loss_on_new_batch(self) -> Callable[[], Tensor]:
        """Draw a batch, and return a function that computes its loss at the current weights.

        It may update the running `means`, and it puts a network with batch norm in training mode.
        """
        batch = self.sample()
        targets = self.targets(batch)
        if self.settings.network.norm == "batch":
            self.network.train()
        return lambda: self.loss(batch, targets)

    def exact_loss(self) -> Callable[[], Tensor]:
        """Switch to float64, and give the loss on one fixed batch as a function of the weights."""
        self.network.double()
        self.target.double()
        return self._loss_on_new_batch()

    def learn(self, progress: float) -> None:
        """Make one update from the replay, if it is ready, and move the target network when due."""
        if not self.has_experience:
            return
        compute_loss = self._loss_on_new_batch()
        self.descend(compute_loss(), progress)
        if self.network.training:
            self.network.eval()
        if self.updates % self.settings.target_update_every == 0:
            soft_update(self._target_tensors, self._online_tensors, self.settings.tau)

    def state_dict(self) -> dict[str, Any]:
        """Return all that is needed to go on learning, with the target network and the replay."""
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
        self.replay.added = state["added"]
        self.means = self.means | state["means"]
