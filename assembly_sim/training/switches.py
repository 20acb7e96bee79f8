"""The reassignment agent's network where it works the shared tasks, and how the engines get it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from torch import nn

from assembly_sim.agents.settings import NetworkSettings
from assembly_sim.agents.shape import Shape
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.sim.core.dynamics.surroundings import (
    AFTER,
    ANSWERS,
    BEFORE,
    STATION_FEATURES,
    TASK_FEATURES,
    surroundings_width,
)
from assembly_sim.sim.core.switching import SwitchWeights

SWITCH_LAYERS = NetworkSettings(kind="flat", hidden=(32, 32), activation="relu", norm="none")
"""The one form of network that the engines can run. Stored weights depend on it."""


def switch_shape(line: LineArrays) -> Shape:
    """Return the layout of a row of a station's surroundings, which ends in its card's advice."""
    return Shape(surroundings_width(line), len(ANSWERS), notes=1)


def switch_feature_names(stations: Sequence[str]) -> list[str]:
    """Return the name of each number in a row, on a line with these stations."""
    places = range(-BEFORE, AFTER + 1)
    return [
        *(f"station {place:+d}: {name}" for place in places for name in STATION_FEATURES),
        *(f"task: {name}" for name in TASK_FEATURES),
        *(f"{station}: asks" for station in stations),
        *(f"{answer}: advised" for answer in ANSWERS),
    ]


@dataclass(frozen=True)
class SwitchNetwork:
    """A SwitchNetwork scores a station's two answers: do the shared task, or pass it on."""

    shape: Shape
    network: nn.Module
    margin: float = 0
    """The margin, in parts, by which the other answer's Q-value must beat that of the card's."""

    def playing(self, rule: RulePolicy) -> RulePolicy:
        """Return the rule with a copy of this network's weights in place of its cards."""
        first, second, head = (
            _biases_and_weights(layer)
            for layer in self.network.modules()
            if isinstance(layer, nn.Linear)
        )
        advantage = head[:, 1:] - head[:, :1]
        return rule.with_switch_network(SwitchWeights(first, second, advantage, float(self.margin)))


def _biases_and_weights(layer: nn.Linear) -> Array:
    """Return a layer as [1 + inputs, outputs], with its biases in the first row."""
    bias, weight = (tensor.detach().cpu().numpy() for tensor in (layer.bias, layer.weight))
    return np.ascontiguousarray(np.vstack([bias, weight.T]), np.float64)
