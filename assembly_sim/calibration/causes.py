"""A component's lives with the failures taken out that are put down to other causes than wear."""

import numpy as np

from assembly_sim.calibration.failure_model import FailureModel
from assembly_sim.calibration.logs.ages import Life
from assembly_sim.calibration.logs.lives import History
from assembly_sim.calibration.run_likelihood import EXACT, Runs


def lives_of_wear(history: History, model: FailureModel) -> list[Life]:
    """Return the lives as wear alone would end them, given the mechanisms that are beyond doubt.

    A failure counts by the chance that wear caused it. For the rest it only cuts a life short.
    """
    clear = model.beyond_doubt()
    if not (clear.faults or clear.random_rate):
        lives = [life for line in history.timelines for life in line.lives(clear.repair_restores)]
        return lives or history.lives
    runs = Runs.of(history, clear.repair_restores)
    within = clear.hazards(runs, runs.high) - clear.hazards(runs, runs.low)
    sudden = clear.sudden_hazards(runs, runs.high) - clear.sudden_hazards(runs, runs.low)
    shares = (runs.failed * (1 - sudden / within.clip(1e-300))).round(3).clip(0, 1)
    lowers = runs.entry + runs.rate * runs.low
    vague = runs.low < runs.high * (1 - 2 * EXACT)
    lives = []
    for time, lower, is_vague, entry, weight, share in np.transpose(
        [runs.ages, lowers, vague, runs.entry, runs.weight, shares]
    ).tolist():
        if share:
            lives.append(Life(time, True, entry, weight * share, lower if is_vague else -1.0))
        if share < 1 and lower > entry:
            lives.append(Life(lower, False, entry, weight * (1 - share)))
    return lives
