"""Hidden wear as a Markov chain over beliefs.

Beliefs are simulated under a wide range of random policies, and sorted into cells by their expected
level and their standard deviation. The moves between cells are then counted.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import expm

from assembly_sim.model.beliefs import NEGLIGIBLE
from assembly_sim.model.records import Array
from assembly_sim.model.wear_laws import stays_of
from assembly_sim.policies.prices.chains import (
    STEPS_A_LEVEL,
    STEPS_A_LIFE,
    WearChain,
    level_moves_of_job,
)

PATHS = 300
"""The number of simulated components, each under a policy of its own."""
LIVES_A_PATH = 2.5
MOST_STEPS_A_LIFE = 150
CELLS_A_LEVEL = 4
MOST_READINGS = 21
"""The most cells along the axis of expected levels."""
COLUMNS = 12
"""The number of cells along the axis of standard deviations."""
FEWEST_VISITS = 3
"""The visits that make a cell a state. A cell with fewer is counted with its nearest neighbour."""


class _BeliefSample(NamedTuple):
    """A _BeliefSample holds simulated beliefs, [samples, levels], and what each could become."""

    beliefs: Array
    failure_chances: Array
    """The chance of a failure within a step of each belief."""
    aged: Array
    """Each belief after a step without a failure."""
    inspected: Array
    failed: Array
    """Each belief about the level just before a failure, once that failure has come."""


def belief_chain(parameters: Any, quantum: float, is_inspected: bool) -> WearChain:
    """Return the Markov chain of a component whose wear is hidden, estimated by simulation.

    Each state gathers the beliefs that have about the same mean and standard deviation.
    """
    stays = stays_of(parameters[None])[0] * quantum
    levels = np.arange(parameters["levels"])
    step = min(stays.sum() / STEPS_A_LIFE, stays.min() / STEPS_A_LEVEL)
    step = max(step, stays.sum() / MOST_STEPS_A_LIFE)
    sample = _simulate_beliefs(parameters, quantum, stays, step, is_inspected)
    serviced = sample.beliefs @ level_moves_of_job(len(levels), parameters["restores"])
    repaired = sample.beliefs @ level_moves_of_job(len(levels), parameters["repair_restores"])

    readings = np.linspace(0, levels[-1], min(MOST_READINGS, CELLS_A_LEVEL * levels[-1] + 1))
    _, deviations = _mean_and_deviation(sample.beliefs)
    column_step = max(1e-3, np.quantile(deviations, 0.999) / (COLUMNS - 1))

    def cell_of(beliefs: Array) -> Array:
        """Return each belief's place in the flat table of [columns, readings]."""
        mean, deviation = _mean_and_deviation(beliefs)
        column = np.minimum(COLUMNS - 1, np.rint(deviation / column_step))
        return (column * len(readings) + np.rint(mean / readings[1])).astype(int)

    cell_visits = np.bincount(cell_of(sample.beliefs), minlength=COLUMNS * len(readings))
    cells = np.flatnonzero(cell_visits >= FEWEST_VISITS)
    states = len(cells)
    state_of = nearest_cells(cells, COLUMNS, len(readings))
    sources = state_of[cell_of(sample.beliefs)]
    visits = np.bincount(sources)

    def moves_to(beliefs: Array, chances: Array | None = None) -> Array:
        """Return the chances of the moves between states, if the sample becomes `beliefs`."""
        pairs = np.bincount(sources * states + state_of[cell_of(beliefs)], chances, states * states)
        return pairs.reshape(states, states) / visits[:, None]

    lasting = moves_to(sample.aged, 1 - sample.failure_chances)
    failing = moves_to(sample.failed, sample.failure_chances)

    def wear(time: float) -> tuple[Array, Array]:
        """Return the moves of `WearChain.wear`, as a share of those of one simulated step."""
        share = min(1, time / step)
        return np.eye(states) + share * (lasting - np.eye(states)), share * failing

    return WearChain(
        readings=readings,
        columns=COLUMNS,
        column_step=float(column_step),
        cells=cells,
        weights=visits,
        squares=np.bincount(sources, sample.beliefs @ (levels / len(levels)) ** 2) / visits,
        longest_step=step,
        wear=wear,
        random_rate=parameters["random_rate"] / quantum,
        jobs={
            "service": moves_to(serviced),
            "repair": moves_to(repaired),
            "overhaul": np.eye(states)[np.zeros(states, int)],
            "inspection": moves_to(sample.inspected),
        },
    )


def nearest_cells(cells: Array, columns: int, readings: int) -> Array:
    """Return which of `cells` is nearest to each cell of a table, favouring the same column."""
    places = np.divmod(np.arange(columns * readings), readings)
    column_gap, reading_gap = (abs(place[:, None] - place[cells]) for place in places)
    return (3 * column_gap + reading_gap).argmin(axis=1)


def _simulate_beliefs(
    parameters: Any, quantum: float, stays: Array, step: float, is_inspected: bool
) -> _BeliefSample:
    """Return the beliefs met on paths that each inspect at a random rate and service at a limit."""
    generator = np.random.default_rng(0)
    levels, life = len(stays), stays.sum()
    shocks = parameters["shock"] / quantum * (np.arange(levels) / levels) ** 2
    ageing = expm((np.diag(-1 / stays - shocks) + np.diag(1 / stays[:-1], 1)) * step)
    failure_rates = shocks + np.append(np.full(levels - 1, NEGLIGIBLE), 1) / stays[-1]
    service = level_moves_of_job(levels, parameters["restores"])
    repair = level_moves_of_job(levels, parameters["repair_restores"])
    sense_every = parameters["sense_every"] * quantum
    # Several readings within a step count as one with less noise.
    sensor_noise = parameters["sensor_noise"] * math.sqrt(min(1, sense_every / step))

    inspection_chances = is_inspected * step / life * 10 ** generator.uniform(-0.5, 1.3, PATHS)
    service_limits = generator.uniform(0.2, 1.1, PATHS) * (levels - 1)
    sensor_offsets = generator.random(PATHS)
    beliefs = np.tile(np.eye(levels)[0], (PATHS, 1))
    steps = []
    for number in range(math.ceil(LIVES_A_PATH * life / step)):
        aged = beliefs @ ageing
        failure_chances = 1 - aged.sum(axis=1)
        aged /= aged.sum(axis=1, keepdims=True)
        if sense_every < math.inf:
            is_sensed = (sensor_offsets + number * step / sense_every) % 1 < step / sense_every
            aged[is_sensed] = _after_reading(aged[is_sensed], sensor_noise, generator)
        inspected = beliefs
        if is_inspected:
            inspected = _after_reading(beliefs, parameters["inspection_noise"], generator)
        failed = aged * failure_rates
        failed /= failed.sum(axis=1, keepdims=True)
        steps.append((beliefs, failure_chances, aged, inspected, failed))

        inspects = generator.random(PATHS) < inspection_chances
        beliefs = np.where(inspects[:, None], inspected, aged)
        means, _ = _mean_and_deviation(beliefs)
        is_serviced = (means > service_limits) & (generator.random(PATHS) < 0.3)
        beliefs[is_serviced] = beliefs[is_serviced] @ service
        is_broken = generator.random(PATHS) < failure_chances
        beliefs[is_broken] = failed[is_broken] @ repair
    return _BeliefSample(*map(np.concatenate, zip(*steps, strict=True)))


def _after_reading(beliefs: Array, noise: float, generator: np.random.Generator) -> Array:
    """Return each belief after a noisy reading of a level that is drawn from it."""
    level = (beliefs.cumsum(axis=1)[:, :-1] < generator.random((len(beliefs), 1))).sum(axis=1)
    readings = level + noise * generator.standard_normal(len(beliefs))
    errors = (readings[:, None] - np.arange(beliefs.shape[1])) / max(noise, 1e-3)
    weighed = (beliefs + 1e-200) * np.exp(-(errors**2) / 2)
    return weighed / weighed.sum(axis=1, keepdims=True)


def _mean_and_deviation(beliefs: Array) -> tuple[Array, Array]:
    """Return the mean and the standard deviation of the level under each belief."""
    levels = np.arange(beliefs.shape[1])
    mean = beliefs @ levels
    return mean, np.sqrt(np.maximum(0, beliefs @ levels**2 - mean**2))
