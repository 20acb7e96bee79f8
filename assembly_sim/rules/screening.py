"""Trying a change at every station of a long line at once.

Each of many short trials changes a random few of the stations. Least squares then gives each
change's effect from all the trials, where a race would spend whole heats on one.
"""

from collections.abc import Sequence

import numpy as np

from assembly_sim.intervals import without_luck
from assembly_sim.line.records import Array
from assembly_sim.rules.neighbours import with_field
from assembly_sim.rules.race import Race
from assembly_sim.rules.rule import Rule

HEATS_A_SCREEN = 60
TRIALS_A_STATION, FEWEST_TRIALS = 6, 150
CHANGED = 0.2
"""The chance that a trial gives a station one particular change."""
FIRST_REPLICATION = 10**7


def screened(
    race: Race, rule: Rule, field: str, others: Sequence[Rule], number: int, effort: float = 1
) -> Rule:
    """`rule`, in which each station takes its `field` from one of `others` if that seems to pay.

    Screens with another `number` meet other random numbers.
    """
    values = np.array([getattr(one, field) for one in (rule, *others)], object)
    stations = np.arange(values.shape[1])
    trials = max(FEWEST_TRIALS, TRIALS_A_STATION * len(stations))
    chances = [1 - CHANGED * len(others), *[CHANGED] * len(others)]
    picks = np.random.default_rng(number).choice(len(values), (trials, len(stations)), p=chances)
    horizon = effort * race.horizon * race.replications * HEATS_A_SCREEN / (2 * trials)

    profits = []
    for trial, pick in enumerate(picks):
        tried = with_field(rule, field, tuple(values[pick, stations]))
        sample = race.sample(tried, FIRST_REPLICATION + 2 * (number * trials + trial), 2, horizon)
        profits.append(without_luck(sample.profit, sample.luck, race.prices).mean())

    effects = np.zeros(values.shape)
    other, station = np.nonzero(values != values[0])
    effects[other, station] = _sure_effects(picks[:, station] == other, np.array(profits))
    return with_field(rule, field, tuple(values[effects.argmax(axis=0), stations]))


def _sure_effects(changed: Array, profits: Array) -> Array:
    """Of each column of `changed` on the profits, less one standard error."""
    columns = changed - changed.mean(axis=0)
    inverse = np.linalg.pinv(columns.T @ columns, hermitian=True)
    effects = inverse @ (columns.T @ profits)
    residuals = profits - profits.mean() - columns @ effects
    variance = residuals @ residuals / (len(profits) - columns.shape[1] - 1)
    return effects - np.sqrt(variance * inverse.diagonal())
