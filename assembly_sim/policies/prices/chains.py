"""The wear of one component as a Markov chain that is small enough to solve."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from assembly_sim.model.records import Array
from assembly_sim.model.wear_laws import MAX_AGED_RATE, level_after, stays_of

AGES, AGES_WITH_AGEING = 90, 45
"""The number of ages in a Weibull chain, without and with services that age the component."""
OLDEST_HAZARD = 7.0
"""The cumulative hazard to which a Weibull chain's ages usually reach."""
STEPS_A_LIFE, STEPS_A_LEVEL = 60, 3
"""The fewest steps that a chain takes in a life, and in its shortest level."""
COUNTED_SERVICES = 6
"""The number of services that age a component after which its wear is taken to grow no faster."""


@dataclass(frozen=True)
class WearChain:
    """A WearChain holds how wear and jobs move a component between states, of which 0 is new.

    The states are cells in a table of [columns, readings], as in `Worths`. Times are on the wear
    clock, in the line's time unit.
    """

    readings: Array
    columns: int
    column_step: float
    cells: Array
    """Each state's place in the flat table of [columns, readings]."""
    weights: Array
    """About how often each state is met."""
    squares: Array
    """The square of each state's worn share, to which slowdown and scrap are proportional."""
    longest_step: float
    """The longest time for which `wear` is accurate."""
    wear: Callable[[float], tuple[Array, Array]]
    """For a time, the chances of each move from state to state: those without a failure by wear,
    and those with one, which end where the failure finds the component."""
    random_rate: float
    """The rate of failures that ignore age."""
    jobs: dict[str, Array]
    """The chances of each move from state to state, for each kind of job."""

    def outcomes(self, time: float) -> tuple[Array, Array]:
        """Return the two kinds of move of `wear`, with failures that ignore age taken in."""
        lasting, failing = self.wear(time)
        struck = -np.expm1(-self.random_rate * time) * lasting
        return lasting - struck, failing + struck

    def step(self, time: float) -> tuple[Array, Array]:
        """Return the moves with any failure repaired, and each state's chance of a failure."""
        lasting, failing = self.outcomes(time)
        return lasting + failing @ self.jobs["repair"], failing.sum(axis=1)


def visible_chain(
    parameters: Any, quantum: float, oldest_hazard: float = OLDEST_HAZARD
) -> WearChain:
    """Return the chain of a component whose wear can be seen.

    Its states are its levels or ages, for each number of services that matters. Weibull ages reach
    as far as the cumulative hazard `oldest_hazard`.
    """
    columns = 1 if parameters["aging"] == 1 else COUNTED_SERVICES + 1
    rates = np.minimum(MAX_AGED_RATE, parameters["aging"] ** np.arange(columns))
    if parameters["weibull"]:
        ages = AGES_WITH_AGEING if columns > 1 else AGES
        ladder = _age_ladder(parameters, quantum, ages, oldest_hazard)
    else:
        ladder = _level_ladder(parameters, quantum)
    readings, shares = ladder.readings, ladder.shares
    count = len(readings)
    shock = parameters["shock"] / quantum

    def wear(time: float) -> tuple[Array, Array]:
        """Return the moves of `WearChain.wear`. Each column wears at its own rate."""
        lasting, failing = np.zeros((2, columns * count, columns * count))
        for column, rate in enumerate(rates):
            block = slice(column * count, (column + 1) * count)
            survived, reached = ladder.step(time * rate)
            survived = survived * np.exp(-shock * shares**2 * time)[:, None]
            lasting[block, block] = survived
            failing[block, block] = (1 - survived.sum(axis=1))[:, None] * reached
        return lasting, failing

    next_column = np.eye(columns)[np.minimum(np.arange(columns) + 1, columns - 1)]
    renewed = np.zeros((columns * count, columns * count))
    renewed[:, 0] = 1
    serviced = np.kron(next_column, ladder.restored(parameters["restores"]))
    patched = np.kron(np.eye(columns), ladder.restored(parameters["repair_restores"]))
    repaired = renewed if parameters["repair_restores"] == 1 else patched
    return WearChain(
        readings=readings,
        columns=columns,
        column_step=1.0,
        cells=np.arange(columns * count),
        weights=np.repeat(1 / rates.cumsum(), count),
        squares=np.tile(shares**2, columns),
        longest_step=ladder.longest_step / min(3, rates.max()),
        wear=wear,
        random_rate=parameters["random_rate"] / quantum,
        jobs={"service": serviced, "repair": repaired, "overhaul": renewed},
    )


class _Ladder(NamedTuple):
    """A _Ladder holds the ages or levels through which a component wears, and their worn shares."""

    readings: Array
    shares: Array
    longest_step: float
    step: Callable[[float], tuple[Array, Array]]
    """For a time, the chances of surviving to each rung, and where a failure would find it."""
    restored: Callable[[float], Array]
    """The moves of a job that removes this share of the wear."""


def _age_ladder(parameters: Any, quantum: float, count: int, oldest_hazard: float) -> _Ladder:
    """Return the wear over a grid of `count` Weibull ages, evenly spaced in their square root."""
    scale, shape = parameters["scale"] * quantum, parameters["shape"]
    oldest = scale * oldest_hazard ** (1 / max(1, shape))
    ages = oldest * np.linspace(0, 1, count) ** 2
    hazards = (ages / scale) ** shape

    def step(time: float) -> tuple[Array, Array]:
        """Return the moves of surviving for so long, and those of ageing alone."""
        later_hazards = np.minimum((ages + time) / scale, 1e6 ** (1 / shape)) ** shape
        survival = np.exp(hazards - later_hazards)
        older = _spread_on_grid(ages, ages + time)
        return older * survival[:, None], older

    def restored(restores: float) -> Array:
        """Return the moves of a job that removes this share of the age."""
        return _spread_on_grid(ages, ages * (1 - restores))

    longest = min(scale, parameters["life"] * quantum) / STEPS_A_LIFE
    return _Ladder(ages, -np.expm1(-hazards), longest, step, restored)


def _level_ladder(parameters: Any, quantum: float) -> _Ladder:
    """Return the wear over the Markov levels, in steps so short that it rises by one at most."""
    levels = np.arange(parameters["levels"])
    stays = stays_of(parameters[None])[0] * quantum

    def step(time: float) -> tuple[Array, Array]:
        """Return the moves of surviving for so long. A failure finds the level unchanged."""
        rises = np.minimum(1, time / stays)
        return np.diag(1 - rises) + np.diag(rises[:-1], 1), np.eye(len(levels))

    longest = min(stays.sum() / STEPS_A_LIFE, stays.min() / STEPS_A_LEVEL)
    return _Ladder(
        1.0 * levels, levels / len(levels), longest, step, partial(level_moves_of_job, len(levels))
    )


def level_moves_of_job(levels: int, restores: float) -> Array:
    """Return the moves between Markov levels of a job that removes this share of the wear."""
    return np.eye(levels)[[level_after(level, restores) for level in range(levels)]]


def _spread_on_grid(grid: Array, values: Array) -> Array:
    """Return weights, [values, grid], that split each value between two points, keeping means."""
    places = np.interp(values, grid, np.arange(len(grid)))
    return np.maximum(0, 1 - abs(places[:, None] - np.arange(len(grid))))
