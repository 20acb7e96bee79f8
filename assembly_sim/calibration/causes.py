"""A component's lives under wear alone, with the failures from other causes taken out.

The causes compete, so the chance that wear caused a failure is its share of the hazard at that
time. Each life is split by that chance into a failure and a censored life.
"""

import numpy as np

from assembly_sim.calibration.failure_model import FailureModel
from assembly_sim.calibration.lives.ages import Life
from assembly_sim.calibration.lives.records import LifeData
from assembly_sim.calibration.run_likelihood import EXACT_WIDTH, Runs


def lives_of_wear(history: LifeData, model: FailureModel) -> list[Life]:
    """Return the lives as wear alone would end them, given the model's other causes of failure.

    A failure counts by the chance that wear caused it. For the rest it only cuts a life short. Only
    the causes that the user stated, or that the records make clear, are allowed for.
    """
    clear = model.with_clear_mechanisms()
    if not (clear.faults or clear.random_rate):
        restores = clear.repair_restores
        lives = [life for timeline in history.timelines for life in timeline.lives(restores)]
        return lives or history.lives
    runs = Runs.of(history, clear.repair_restores)
    total = clear.hazards(runs, runs.high) - clear.hazards(runs, runs.low)
    sudden = clear.sudden_hazards(runs, runs.high) - clear.sudden_hazards(runs, runs.low)
    wear_shares = (runs.failed * (1 - sudden / total.clip(1e-300))).round(3).clip(0, 1)
    lowers = runs.entry + runs.rate * runs.low
    in_interval = runs.low < runs.high * (1 - 2 * EXACT_WIDTH)
    rows = np.transpose([runs.ages, lowers, in_interval, runs.entry, runs.weight, wear_shares])
    lives = []
    for time, lower, is_interval, entry, weight, share in rows.tolist():
        if share:
            lives.append(Life(time, True, entry, weight * share, lower if is_interval else -1.0))
        if share < 1 and lower > entry:
            lives.append(Life(lower, False, entry, weight * (1 - share)))
    return lives
