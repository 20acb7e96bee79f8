"""How the learner's defaults, which suit plans on a short line, grow for harder cases."""

from typing import Any

from assembly_sim.line.figures import LineArrays
from assembly_sim.training.settings import Learner, TrainSettings

LONG_LINE = 8
"""Stations."""
WIDER, LONGER_RETURNS, SMALLER_BATCH = 1.5, 2.5, 0.75
RETURNS_OF_MOVES = 4
FULL_STEPS_UP_TO = 10
"""Stations. A decision on a longer line costs more, so by default it gets fewer."""
SIMPY_SLOWNESS = 50


def default_steps(line: LineArrays, settings: TrainSettings) -> int:
    steps = settings.learner.steps * min(1, FULL_STEPS_UP_TO / len(line.stations)) ** 0.5
    return round(steps / (SIMPY_SLOWNESS if settings.engine == "simpy" else 1))


def sized_learner(line: LineArrays, settings: TrainSettings) -> Learner:
    """A long line has more to tell apart, and more decisions between a job and what it earns.

    A single move, too, earns little at once and goes on earning for long.
    """
    learner, changes = settings.learner, dict[str, Any]()
    if learner.grow and len(line.stations) >= LONG_LINE:
        hidden = tuple(round(WIDER * width) for width in learner.network.hidden)
        changes["network"] = learner.network.model_copy(update={"hidden": hidden})
        changes["n_steps"] = round(LONGER_RETURNS * learner.n_steps)
        changes["batch_size"] = round(SMALLER_BATCH * learner.batch_size)
    if learner.grow and settings.actions == "moves":
        changes["n_steps"] = RETURNS_OF_MOVES * learner.n_steps
    return learner.model_copy(update=changes)
