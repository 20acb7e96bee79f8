"""How long to train and how far to look ahead, worked out from the line."""

from assembly_sim.decisions.features import COARSE_FEATURES, PLANT_FEATURES, TEXTBOOK_FEATURES
from assembly_sim.dynamics.state import state_bytes
from assembly_sim.engines.coarse import lot_for
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.timescales import (
    cycle_time,
    episode_time,
    has_long_lives,
    life_in_cycles,
    time_share,
)
from assembly_sim.settings import Settings
from assembly_sim.training.roles import learning_roles
from assembly_sim.training.settings import Learner, TrainSettings

FULL_STEPS_UP_TO = 6
"""Components. A decision on a longer line costs more, so by default it gets fewer."""
PLANT_SHARE = 0.625
"""The most that a plant gets, whose tuning and test take longer too."""
SIMPY_SLOWNESS = 50
USUAL_LIFE = 500
"""In cycles."""
GROWS_FROM = 10
"""Stations."""
MOST_STATE_BYTES = 500e6
"""Of the lines side by side."""


class Sizes(Settings):
    """All that a run works out before it starts. It is stored, so that the run goes on alike."""

    features: int
    steps: int
    """Each is a decision on every line."""
    lines: int
    batch_size: int
    lr: float
    n_steps: int
    discount_time: float
    episode_time: float

    def applied_to(self, learner: Learner) -> Learner:
        return learner.model_copy(update=self.model_dump(include=set(Learner.model_fields)))


def features_for(line: LineArrays) -> int:
    if line.figures.lot > 1 or lot_for(line) > 1:
        return COARSE_FEATURES
    return PLANT_FEATURES if line.figures.is_plant or has_long_lives(line) else TEXTBOOK_FEATURES


def default_steps(line: LineArrays, settings: TrainSettings) -> int:
    most = 1 if features_for(line) == TEXTBOOK_FEATURES else PLANT_SHARE
    steps = settings.learner.steps * min(most, (FULL_STEPS_UP_TO / len(line.components)) ** 0.5)
    return round(steps / (SIMPY_SLOWNESS if settings.engine == "simpy" else 1))


def discount_time(line: LineArrays, cycles: float) -> float:
    """So many cycles of open time, and more in proportion where a life is longer than usual."""
    cycle = cycle_time(line) * time_share(line.spells, "open")
    return cycles * max(1, life_in_cycles(line) / USUAL_LIFE) * cycle


def sizes_for(line: LineArrays, settings: TrainSettings) -> Sizes:
    """Of a new run.

    A value travels back one return at a time. A long line has more decisions between a job and what
    it earns, and affords fewer in all, so it gets longer returns and more updates, each smaller.
    """
    learner, decisions = settings.learner, settings.train.steps or default_steps(line, settings)
    growth = max(1, len(line.stations) / GROWS_FROM) ** 0.5 if learner.grow else 1
    # A short run has fewer lines side by side, so that it still makes enough updates.
    lines = min(learner.lines, 0.15 * decisions**0.5, decisions / (learner.episode_decisions or 1))
    lines = max(1, int(min(lines / growth, MOST_STATE_BYTES / state_bytes(line))))
    return Sizes(
        features=features_for(line),
        steps=-(-decisions // lines) if learning_roles(line, settings) else 0,
        lines=lines,
        batch_size=max(2, round(learner.batch_size / growth)),
        lr=learner.lr / growth**0.5,
        n_steps=round(learner.n_steps * growth),
        discount_time=discount_time(line, learner.horizon),
        episode_time=episode_time(line),
    )
