"""Answer a station that asks whether to do its shared task: by its card, or by a small network.

A station asks for nearly every part, which is too often to leave compiled code. So the network is
run here, on a copy of its weights. It has two hidden layers with ReLU.
"""

from typing import NamedTuple

import numpy as np

from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array, Rows
from assembly_sim.sim.core.dynamics.sharing import card_passes
from assembly_sim.sim.core.dynamics.state import State
from assembly_sim.sim.core.dynamics.surroundings import observe_surroundings
from assembly_sim.sim.core.dynamics.work import start_as_answered


class SwitchWeights(NamedTuple):
    """SwitchWeights hold a network's layers, each as [1 + inputs, outputs] with the biases first.

    The last layer has one output: the advantage of passing the task on over doing it.
    """

    first: Array
    second: Array
    last: Array
    margin: float
    """The advantage that an answer needs to overrule the card."""


NO_NETWORK = SwitchWeights(np.zeros((1, 0)), np.zeros((1, 0)), np.zeros((1, 0)), 0.0)


class Answerers(NamedTuple):
    """Answerers say who answers the stations of a batch, and hold each replication's scratch."""

    network: SwitchWeights
    learners: Array  # [replications] the station that is left waiting for its answer, or NONE
    rows: Array  # [replications, inputs]
    first_layers: Array
    second_layers: Array


def apply_layer(weights: Array, inputs: Rows[float], outputs: Rows[float]) -> None:
    """Fill `outputs` with a layer's values after ReLU. Many inputs are 0, and those are skipped."""
    for unit in range(len(outputs)):
        outputs[unit] = weights[0][unit]
    for place in range(len(inputs)):
        value = inputs[place]
        if value:
            row = weights[1 + place]
            for unit in range(len(outputs)):
                outputs[unit] += value * row[unit]
    for unit in range(len(outputs)):
        outputs[unit] = max(0.0, outputs[unit])


def advantage_of_passing(answerers: Answerers, i: int) -> float:
    """Return the network's output for the row of replication i."""
    network = answerers.network
    first, second = answerers.first_layers[i], answerers.second_layers[i]
    apply_layer(network.first, answerers.rows[i], first)
    apply_layer(network.second, first, second)
    advantage = network.last[0][0]
    for unit in range(len(second)):
        advantage += second[unit] * network.last[1 + unit][0]
    return advantage


def network_passes(line: LineArrays, state: State, i: int, answerers: Answerers) -> bool:
    """Return whether the network passes the task on. Near a machine that is down, the card rules.

    Such moments are too rare in training for the network to have learned them.
    """
    by_card = card_passes(line, state)
    if not observe_surroundings(line, state, answerers.rows[i]):
        return by_card
    margin = answerers.network.margin
    return advantage_of_passing(answerers, i) + (margin if by_card else -margin) > 0


def answer_asker(line: LineArrays, state: State, i: int, answerers: Answerers) -> bool:
    """Answer the station that asks, unless it is the learner's. Return whether it was answered."""
    if line.machines[state.floor.asker].station == answerers.learners[i]:
        return False
    if len(answerers.rows[i]):
        passes = network_passes(line, state, i, answerers)
    else:
        passes = card_passes(line, state)
    start_as_answered(line, state, passes)
    return True
