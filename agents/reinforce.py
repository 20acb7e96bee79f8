"""REINFORCE (Williams, 1992): a policy-gradient learner on the same networks as the DQN."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .agent import Agent, score
from .networks import NetworkMaker
from .replay import Array, Step
from .settings import LearnerSettings
from .shape import Shape
from .targets import chosen, masked, normalised, rewards_to_go


class Reinforce(Agent):
    """A Reinforce agent learns a softmax policy, with one update after each batch of episodes.

    The episodes of all streams must end at the same step.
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
        super().__init__(shape, settings, streams, seed, device, user_network)
        self.steps: list[Step] = []

    def act(self, rows: Array, legal: Array, progress: float) -> Array:
        """Draw each stream's action from the masked softmax, by adding Gumbel noise to scores."""
        scores = score(self.network, rows, legal).numpy()
        return (scores + self.generator.gumbel(size=scores.shape)).argmax(axis=1)

    def remember(self, step: Step) -> None:
        """Add one decision of every stream to the episodes under way."""
        self.steps.append(step)

    def episodes(self) -> Step:
        """Return the steps so far as tensors of [steps, streams, ...], without the last one.

        An episode's last step is only a next state.
        """
        stacked: Any = (
            self.tensor(np.stack(field)) for field in zip(*self.steps[:-1], strict=True)
        )
        return Step(*stacked)

    def loss(self, episodes: Any) -> Tensor:
        """Return the policy-gradient loss on normalised rewards-to-go, less an entropy bonus.

        The entropy is recorded in `metrics`.
        """
        weights = normalised(rewards_to_go(episodes.rewards, episodes.discounts)).flatten()
        legal = episodes.legal.flatten(0, 1)
        scores, _ = self.network(episodes.rows.flatten(0, 1))
        log_chances = masked(scores, legal).log_softmax(dim=1)
        entropy = -(log_chances.exp() * log_chances.masked_fill(~legal, 0)).sum(dim=1).mean()
        self.metrics["entropy"] = entropy.item()
        gain = (chosen(log_chances, episodes.actions.flatten()) * weights).mean()
        return -gain - self.settings.entropy * entropy

    @property
    def has_experience(self) -> bool:
        return len(self.steps) > 2

    def exact_loss(self) -> Callable[[], Tensor]:
        """Switch to float64, and give the loss on the steps so far as a function of the weights."""
        self.network.double()
        episodes = self.episodes()
        return lambda: self.loss(episodes)

    def learn(self, progress: float) -> None:
        """If the episodes have just ended, make one update from them and forget them."""
        if self.steps and self.steps[-1].last.all():
            self.descend(self.loss(self.episodes()), progress)
            self.steps.clear()

    def state_dict(self) -> dict[str, Any]:
        """Return all that is needed to go on learning, with the episodes under way."""
        steps = [
            {name: torch.from_numpy(array) for name, array in step._asdict().items()}
            for step in self.steps
        ]
        return super().state_dict() | {"steps": steps}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.steps = [
            Step(**{name: tensor.numpy() for name, tensor in step.items()})
            for step in state["steps"]
        ]
