"""How long to train and how far to look ahead, worked out from the line."""

from assembly_sim.line.figures import LineArrays
from assembly_sim.line.timescales import cycle_time, life_in_cycles
from assembly_sim.training.settings import Learner, TrainSettings

FULL_STEPS_UP_TO = 6
"""Stations. A decision on a longer line costs more, so by default it gets fewer."""
SIMPY_SLOWNESS = 50
USUAL_LIFE = 500
"""In cycles."""
GROWS_FROM = 10
"""Stations."""


def default_steps(line: LineArrays, settings: TrainSettings) -> int:
    steps = settings.learner.steps * min(1, FULL_STEPS_UP_TO / len(line.stations)) ** 0.5
    return round(steps / (SIMPY_SLOWNESS if settings.engine == "simpy" else 1))


def discount_time(line: LineArrays, cycles: float) -> float:
    """So many cycles, and more in proportion where a life is longer than usual."""
    return cycles * max(1, life_in_cycles(line) / USUAL_LIFE) * cycle_time(line)


def sized_learner(line: LineArrays, settings: TrainSettings, decisions: int) -> Learner:
    """The learner for a run of so many decisions.

    A value travels back one return at a time. A long line has more decisions between a job and what
    it earns, and affords fewer in all, so it gets longer returns and more updates, each smaller.
    """
    learner = settings.learner
    growth = max(1, len(line.stations) / GROWS_FROM) ** 0.5 if learner.grow else 1
    # A short run has fewer lines side by side, so that it still makes enough updates.
    lines = min(learner.lines, 0.15 * decisions**0.5, decisions / (learner.episode_decisions or 1))
    changes = {
        "lines": max(1, int(lines / growth)),
        "batch_size": max(2, round(learner.batch_size / growth)),
        "lr": learner.lr / growth**0.5,
        "n_steps": round(learner.n_steps * growth),
    }
    return learner.model_copy(update=changes)
