"""Hidden wear as a Markov chain over beliefs.

Beliefs are simulated under all manner of habits, and sorted into cells by their expected level and
their doubt. The moves between cells are then counted.
"""

import math
from typing import Any

import numpy as np
from scipy.linalg import expm

from assembly_sim.model.beliefs import NEGLIGIBLE
from assembly_sim.model.records import Array
from assembly_sim.model.wear_laws import stays_of
from assembly_sim.policies.prices.chains import STEPS_A_LEVEL, STEPS_A_LIFE, WearChain, restoring

PATHS, LIVES, MOST_STEPS_A_LIFE = 300, 2.5, 150
CELLS_A_LEVEL, MOST_READINGS, DOUBTS = 4, 21, 12
FEWEST_VISITS = 3
"""A cell with fewer is counted with its nearest neighbour."""


def belief_chain(parameters: Any, quantum: float, is_inspected: bool) -> WearChain:
    stays, levels = stays_of(parameters[None])[0] * quantum, np.arange(parameters["levels"])
    step = min(stays.sum() / STEPS_A_LIFE, stays.min() / STEPS_A_LEVEL)
    step = max(step, stays.sum() / MOST_STEPS_A_LIFE)
    held, fails, aged, inspected, failed = _simulated(
        parameters, quantum, stays, step, is_inspected
    )
    served = held @ restoring(len(levels), parameters["restores"])
    repaired = held @ restoring(len(levels), parameters["repair_restores"])

    readings = np.linspace(0, levels[-1], min(MOST_READINGS, CELLS_A_LEVEL * levels[-1] + 1))
    column_step = max(1e-3, np.quantile(_moments(held)[1], 0.999) / (DOUBTS - 1))

    def cell_of(beliefs: Array) -> Array:
        mean, doubt = _moments(beliefs)
        column = np.minimum(DOUBTS - 1, np.rint(doubt / column_step))
        return (column * len(readings) + np.rint(mean / readings[1])).astype(int)

    visits = np.bincount(cell_of(held), minlength=DOUBTS * len(readings))
    cells = np.flatnonzero(visits >= FEWEST_VISITS)
    state_of = nearest_cells(cells, DOUBTS, len(readings))
    sources, count = state_of[cell_of(held)], len(cells)
    visits = np.bincount(sources)

    def moves_to(beliefs: Array, chances: Array | None = None) -> Array:
        pairs = np.bincount(sources * count + state_of[cell_of(beliefs)], chances, count * count)
        return pairs.reshape(count, count) / visits[:, None]

    lasting, failing = moves_to(aged, 1 - fails), moves_to(failed, fails)
    renewed = np.eye(count)[np.zeros(count, int)]
    return WearChain(
        readings=readings,
        columns=DOUBTS,
        column_step=float(column_step),
        cells=cells,
        weights=visits,
        squares=np.bincount(sources, held @ (levels / len(levels)) ** 2) / visits,
        longest_step=step,
        wear=lambda time: (
            np.eye(count) + min(1, time / step) * (lasting - np.eye(count)),
            min(1, time / step) * failing,
        ),
        random_rate=parameters["random_rate"] / quantum,
        jobs={
            "service": moves_to(served),
            "repair": moves_to(repaired),
            "overhaul": renewed,
            "inspection": moves_to(inspected),
        },
    )


def nearest_cells(cells: Array, columns: int, readings: int) -> Array:
    """For each cell of a table, which of `cells` is nearest, best in the same column."""
    places = np.divmod(np.arange(columns * readings), readings)
    across, along = (abs(one[:, None] - one[cells]) for one in places)
    return (3 * across + along).argmin(axis=1)


def _simulated(
    parameters: Any, quantum: float, stays: Array, step: float, is_inspected: bool
) -> tuple[Array, ...]:
    """Beliefs; the chance of a failure within a step of each; each after a step without one;
    each after an inspection; and each just before a failure, once that has come.
    """
    chance, count, life = np.random.default_rng(0), len(stays), stays.sum()
    shocks = parameters["shock"] / quantum * (np.arange(count) / count) ** 2
    ageing = expm((np.diag(-1 / stays - shocks) + np.diag(1 / stays[:-1], 1)) * step)
    every = parameters["sense_every"] * quantum
    noise = parameters["sensor_noise"] * math.sqrt(min(1, every / step))
    look_rates = is_inspected * step / life * 10 ** chance.uniform(-0.5, 1.3, PATHS)
    limits, offsets = chance.uniform(0.2, 1.1, PATHS) * (count - 1), chance.random(PATHS)
    service, repair = (restoring(count, parameters[key]) for key in ("restores", "repair_restores"))
    failure_rates = shocks + np.append(np.full(count - 1, NEGLIGIBLE), 1) / stays[-1]
    held, seen = np.tile(np.eye(count)[0], (PATHS, 1)), []
    for number in range(math.ceil(LIVES * life / step)):
        aged = held @ ageing
        fails = 1 - aged.sum(axis=1)
        aged /= aged.sum(axis=1, keepdims=True)
        if every < math.inf:
            sensed = (offsets + number * step / every) % 1 < step / every
            aged[sensed] = _read(aged[sensed], noise, chance)
        inspected = _read(held, parameters["inspection_noise"], chance) if is_inspected else held
        failed = aged * failure_rates
        failed /= failed.sum(axis=1, keepdims=True)
        seen.append((held, fails, aged, inspected, failed))
        held = np.where((chance.random(PATHS) < look_rates)[:, None], inspected, aged)
        served = (_moments(held)[0] > limits) & (chance.random(PATHS) < 0.3)
        held[served] = held[served] @ service
        broken = chance.random(PATHS) < fails
        held[broken] = failed[broken] @ repair
    return tuple(map(np.concatenate, zip(*seen, strict=True)))


def _read(beliefs: Array, noise: float, chance: np.random.Generator) -> Array:
    """Each after a reading of a level that is drawn from it."""
    level = (beliefs.cumsum(axis=1)[:, :-1] < chance.random((len(beliefs), 1))).sum(axis=1)
    readings = level + noise * chance.standard_normal(len(beliefs))
    errors = (readings[:, None] - np.arange(beliefs.shape[1])) / max(noise, 1e-3)
    weighed = (beliefs + 1e-200) * np.exp(-(errors**2) / 2)
    return weighed / weighed.sum(axis=1, keepdims=True)


def _moments(beliefs: Array) -> tuple[Array, Array]:
    levels = np.arange(beliefs.shape[1])
    mean = beliefs @ levels
    return mean, np.sqrt(np.maximum(0, beliefs @ levels**2 - mean**2))
