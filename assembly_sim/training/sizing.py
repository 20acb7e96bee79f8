"""Who learns, for how long and how far ahead, worked out from the line."""

import math

import numpy as np

from assembly_sim.balancing.plans import home_arrays
from assembly_sim.model.activities import OVERHAUL, SERVICE
from assembly_sim.model.arrays import can_reassign
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.spec import Line
from assembly_sim.model.timescales import (
    cycle_time,
    episode_time,
    has_long_lives,
    life_in_cycles,
    time_share,
)
from assembly_sim.policies.features.versions import ON_COARSE_LINE, version_for
from assembly_sim.policies.features.views import ROLES, Role
from assembly_sim.sim.core.dynamics.state import state_bytes
from assembly_sim.sim.engines.coarse import has_coarse_form
from assembly_sim.support.errors import InputError
from assembly_sim.support.settings import Settings
from assembly_sim.training.settings import Learner, TrainSettings

FULL_STEPS_UP_TO = 6
"""Components. A decision on a longer line costs more, so it gets fewer, by the square root."""
SIMPY_SLOWNESS = 50
USUAL_LIFE = 500
"""In cycles."""
MOST_LINES, MOST_STATE_BYTES = 256, 500e6
"""Side by side, by default."""
STATE_BYTES_LIMIT = 4e9
BRIEF_TRIAL, TRIAL = 0.15, 0.6


class Sizes(Settings):
    """All that a run works out before it starts. It is stored, so that the run goes on alike."""

    features: int
    steps: int
    """Each is a decision on every line."""
    lines: int
    discount_time: float
    episode_time: float
    trial_steps: int = 0
    """From this step on, the run stops where validation shows no promise. With 0 it never does."""
    any_date: bool = False
    """Whether episodes start anywhere in the calendar."""


def learning_roles(line: LineArrays, settings: TrainSettings) -> tuple[Role, ...]:
    """Where no task can move only maintenance learns, if it has anything to decide."""
    if can_reassign(line):
        return ROLES if settings.agent.learns == "both" else (settings.agent.learns,)
    plans_jobs = line.jobs["offered"][np.isin(line.jobs["kind"], (SERVICE, OVERHAUL))].any()
    shared = line.spares["end_order"] - line.spares["first_order"] - line.spares["stock"] > 1
    orders_repairs = line.components["wears"].sum() > line.parameters.crews or shared.any()
    return ("maintenance",) if plans_jobs or orders_repairs else ()


def features_for(line: LineArrays, version: int) -> int:
    """Return this version of the features, or its coarse form if the agents train on that line."""
    return ON_COARSE_LINE[version] if has_coarse_form(line) else version


def in_force(settings: TrainSettings, spec: Line) -> TrainSettings:
    """With each setting that was left open filled in. One that was given is never changed."""
    line, loop, learner = home_arrays(spec), settings.train, settings.learner
    filled = {"steps": _decisions(line, settings), "stop_early": _may_stop(settings)}
    learner = _for_its_lives(learner, line)
    changes = {
        "train": loop.model_copy(update=filled),
        "learner": learner.model_copy(update={"lines": _lines(line, settings)}),
        "agent": settings.agent.model_copy(update={"actions": settings.actions}),
    }
    return settings.model_copy(update=changes)


def sizes_for(line: LineArrays, settings: TrainSettings, features: int | None = None) -> Sizes:
    """Of a new run."""
    lines, learns = _lines(line, settings), learning_roles(line, settings)
    steps = -(-_decisions(line, settings) // lines) if learns else 0
    return Sizes(
        features=features or features_for(line, version_for(settings.learner.advice)),
        steps=steps,
        trial_steps=math.ceil(_trial_share(line) * steps) if _may_stop(settings) else 0,
        lines=lines,
        discount_time=discount_time(line, settings.learner.horizon),
        episode_time=episode_time(line),
        any_date=needs_any_date(line, settings.learner),
    )


def _for_its_lives(learner: Learner, line: LineArrays) -> Learner:
    """Fill in the two settings that depend on how long the line's components last.

    With long lives the prices are nearly right, and profit alone is too noisy to learn from. Where
    the buffers decide, a network that reads the advice stays too close to it.
    """
    network, is_long = learner.network, has_long_lives(line)
    if network.reads_advice is None:
        network = network.model_copy(update={"reads_advice": learner.advice and is_long})
    is_slow = is_long if learner.centre_slowly is None else learner.centre_slowly
    return learner.model_copy(update={"network": network, "centre_slowly": is_slow})


def _trial_share(line: LineArrays) -> float:
    """Return the share of training after which a run may stop.

    The agents are slow to show a gain. It is soon clear only where they can use neither the
    buffers nor the moment at which a task is moved.
    """
    is_soon_clear = has_coarse_form(line) or (has_long_lives(line) and not can_reassign(line))
    return BRIEF_TRIAL if is_soon_clear else TRIAL


def _may_stop(settings: TrainSettings) -> bool:
    usually = settings.train.steps is None and settings.learner.advice
    return usually if settings.train.stop_early is None else settings.train.stop_early


def _decisions(line: LineArrays, settings: TrainSettings) -> int:
    steps = settings.learner.steps * min(1, FULL_STEPS_UP_TO / len(line.components)) ** 0.5
    slowness = SIMPY_SLOWNESS if settings.engine == "simpy" else 1
    return settings.train.steps or max(1, round(steps / slowness))


def _lines(line: LineArrays, settings: TrainSettings) -> int:
    """A short run has fewer side by side, so that it still makes enough updates."""
    learner, decisions = settings.learner, _decisions(line, settings)
    if learner.lines and learner.lines * state_bytes(line) > STATE_BYTES_LIMIT:
        most = int(STATE_BYTES_LIMIT / state_bytes(line))
        raise InputError(f"learner.lines: at most {most:,} of this line fit in 4 GB")
    useful = min(MOST_LINES, 0.15 * decisions**0.5, decisions / (learner.episode_decisions or 1))
    return learner.lines or max(1, int(min(useful, MOST_STATE_BYTES / state_bytes(line))))


def discount_time(line: LineArrays, cycles: float) -> float:
    """So many cycles of open time, and more in proportion where a life is longer than usual."""
    cycle = cycle_time(line) * time_share(line.segments, "open")
    return cycles * max(1, life_in_cycles(line) / USUAL_LIFE) * cycle


def needs_any_date(line: LineArrays, learner: Learner) -> bool:
    """Whether episodes that all began on the first Monday might miss a part of the calendar."""
    period = line.parameters.period * line.parameters.quantum
    return bool(
        period < math.inf and (learner.episode_decisions or episode_time(line) < 2 * period)
    )
