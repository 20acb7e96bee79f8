"""Work out from the line who learns, for how long, and how far ahead they look."""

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
    machine_loads,
    time_share,
)
from assembly_sim.policies.features.versions import ON_COARSE_LINE, version_for
from assembly_sim.policies.features.views import ROLES, Role
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.sharing import has_two_time_scales
from assembly_sim.sim.core.dynamics.state import state_bytes
from assembly_sim.sim.engines.coarse import has_coarse_form
from assembly_sim.support.errors import InputError
from assembly_sim.support.settings import Settings
from assembly_sim.training.settings import Actions, Learner, TrainSettings

FULL_STEPS_UP_TO = 6
"""The most components with which a line gets all of `learner.steps`. A decision on a longer line
costs more, so it gets fewer, by the square root."""
SIMPY_STEP_DIVISOR = 50
"""By default, a run on the SimPy engine makes this many times fewer decisions."""
USUAL_LIFE = 500
"""The life, in cycles, above which the horizon of discounting grows in proportion."""
MOST_DEFAULT_LINES = 256
"""The most lines that are simulated side by side by default."""
MOST_DEFAULT_STATE_BYTES = 500e6
"""The most memory that the lines' states take by default."""
STATE_BYTES_LIMIT = 4e9
"""The most memory that the lines' states may take when `learner.lines` is given."""
BRIEF_TRIAL_SHARE = 0.15
"""The share of training after which a run may stop, on a line where a gain shows soon."""
TRIAL_SHARE = 0.6
"""The share of training after which a run may stop, on a line where a gain is slow to show."""
SECTION_STATIONS = 8
"""The length of the section on which the agents of a line over twice as long learn first."""
SWITCH_SHARE = 0.5
"""The share of `train.steps` that goes to the shared tasks, where reassignment learns those."""
MOST_SWITCH_LINES = 128


class Sizes(Settings):
    """Sizes holds what a run works out before it starts. It is stored, so a run resumes alike."""

    features: int
    """The version of the features that the agents see."""
    steps: int
    """The number of training steps, each of which is a decision on every line."""
    lines: int
    discount_time: float
    episode_time: float
    trial_steps: int = 0
    """From this step on, the run stops where validation shows no promise. With 0 it never does."""
    any_date: bool = False
    """Whether episodes start anywhere in the calendar."""
    section_decisions: int = 0
    """The decisions on a section of the line that come first, and leave only fine-tuning to do."""
    switch_steps: int = 0
    """The steps in which reassignment learns to work the shared tasks, after all the others."""
    switch_lines: int = 0


def learns_switches(settings: TrainSettings, rule: Rule) -> bool:
    """Return whether reassignment learns to work the shared tasks of `rule`, and not the plans."""
    is_asked_for = settings.actions == "shares" and settings.agent.learns != "maintenance"
    return bool(is_asked_for and rule.shared_tasks)


def learning_roles(
    line: LineArrays, settings: TrainSettings, has_switches: bool = False
) -> tuple[Role, ...]:
    """Return the roles that learn on this line, at its decisions.

    Where no task can move, or reassignment `has_switches` to learn, that is only maintenance, and
    only if it has anything to decide.
    """
    if can_reassign(line) and not has_switches:
        return ROLES if settings.agent.learns == "both" else (settings.agent.learns,)
    if has_switches and settings.agent.learns == "reassignment":
        return ()
    has_planned_jobs = line.jobs["offered"][np.isin(line.jobs["kind"], (SERVICE, OVERHAUL))].any()
    # A spare has a place among the orders for each one in stock, and for each component using it.
    spare_users = line.spares["end_order"] - line.spares["first_order"] - line.spares["stock"]
    share_crews = line.components["wears"].sum() > line.parameters.crews
    repairs_compete = share_crews or (spare_users > 1).any()
    return ("maintenance",) if has_planned_jobs or repairs_compete else ()


def features_for(line: LineArrays, version: int) -> int:
    """Return this version of the features, or its coarse form if the agents train on that line."""
    return ON_COARSE_LINE[version] if has_coarse_form(line) else version


def in_force(settings: TrainSettings, spec: Line) -> TrainSettings:
    """Return the settings with each that was left open filled in. A given one is never changed.

    Raises InputError if the `learner.lines` that are asked for do not fit in memory.
    """
    line = home_arrays(spec)
    filled = {"steps": _decision_count(line, settings), "stop_early": _may_stop_early(settings)}
    learner = _with_life_defaults(settings.learner, line)
    changes = {
        "train": settings.train.model_copy(update=filled),
        "learner": learner.model_copy(update={"lines": _line_count(line, settings)}),
        "agent": settings.agent.model_copy(update={"actions": _actions_for(line, settings)}),
    }
    return settings.model_copy(update=changes)


def _actions_for(line: LineArrays, settings: TrainSettings) -> Actions:
    """Return `agent.actions`, which by default is `shares` where wear is slow beside a buffer.

    Plans then change so seldom that the rule chooses them well. A user's own learner, and one that
    takes no advice, keep to the plans.
    """
    takes_advice = settings.learner.advice and not settings.plugin
    suits_line = can_reassign(line) and has_two_time_scales(line)
    if settings.agent.actions is None and settings.actions == "plans":
        return "shares" if takes_advice and suits_line else "plans"
    return settings.actions


def sizes_for(
    line: LineArrays,
    settings: TrainSettings,
    features: int | None = None,
    has_switches: bool = False,
) -> Sizes:
    """Return the sizes of a new run. `features` overrides the version of the features."""
    lines = _line_count(line, settings)
    switch_lines = min(lines, MOST_SWITCH_LINES) if has_switches else 0
    decisions = _decision_count(line, settings)
    switch_decisions = math.ceil(SWITCH_SHARE * decisions) if has_switches else 0
    steps = 0
    if learning_roles(line, settings, has_switches):
        steps = max(1, math.ceil((decisions - switch_decisions) / lines))
    section_decisions = _section_decisions(line, settings) if steps else 0
    # Fine-tuning shows its gain only as the learning rate falls, so it runs to its end.
    may_stop = _may_stop_early(settings) and not section_decisions
    return Sizes(
        features=features or features_for(line, version_for(settings.learner.advice)),
        steps=steps,
        trial_steps=math.ceil(_trial_share(line) * steps) if may_stop else 0,
        lines=lines,
        discount_time=discount_time(line, settings.learner.horizon),
        episode_time=episode_time(line),
        any_date=needs_any_date(line, settings.learner),
        section_decisions=section_decisions,
        switch_steps=math.ceil(switch_decisions / switch_lines) if has_switches else 0,
        switch_lines=switch_lines,
    )


def section_stations(line: LineArrays) -> range:
    """Return the stations of the line's section, which lie around the busiest one that wears.

    The range is empty unless the line is long, has no feeders, and has work there for every model.
    """
    count = len(line.stations)
    if count <= 2 * SECTION_STATIONS or line.parameters.has_joins:
        return range(0)
    wears = np.bincount(line.components["station"], line.components["wears"]) > 0
    busiest = (machine_loads(line) + wears).argmax()
    first = int(np.clip(busiest - SECTION_STATIONS // 2, 0, count - SECTION_STATIONS))
    end = first + SECTION_STATIONS
    work_before = np.pad(line.work_by, ((0, 0), (1, 0)))
    has_every_model = (work_before[:, end] > work_before[:, first]).all()
    return range(first, end) if has_every_model else range(0)


def _section_decisions(line: LineArrays, settings: TrainSettings) -> int:
    """Return how many decisions the agents first make on a section of the line, which may be 0.

    A section pays where lives are short and tasks can move. It needs the default learner's local
    network, and agents that have not learned elsewhere already.
    """
    learner = settings.learner
    suits_line = can_reassign(line) and not has_long_lives(line) and section_stations(line)
    suits_learner = learner.advice and learner.network.kind == "local" and not settings.plugin
    if not (suits_line and suits_learner) or settings.start_from:
        return 0
    return min(learner.steps // 2, 2 * _decision_count(line, settings))


def _with_life_defaults(learner: Learner, line: LineArrays) -> Learner:
    """Fill in the two settings that depend on how long the line's components last.

    With long lives the prices are nearly right, and profit alone is too noisy to learn from. Where
    the buffers decide, a network that reads the advice stays too close to it.
    """
    network = learner.network
    is_long = has_long_lives(line)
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
    return BRIEF_TRIAL_SHARE if is_soon_clear else TRIAL_SHARE


def _may_stop_early(settings: TrainSettings) -> bool:
    """Return `train.stop_early`. By default it is true with advice and no `train.steps`."""
    by_default = settings.train.steps is None and settings.learner.advice
    return by_default if settings.train.stop_early is None else settings.train.stop_early


def _decision_count(line: LineArrays, settings: TrainSettings) -> int:
    """Return `train.steps`, or else the default number of decisions for this line and engine."""
    steps = settings.learner.steps * min(1, FULL_STEPS_UP_TO / len(line.components)) ** 0.5
    divisor = SIMPY_STEP_DIVISOR if settings.engine == "simpy" else 1
    return settings.train.steps or max(1, round(steps / divisor))


def _line_count(line: LineArrays, settings: TrainSettings) -> int:
    """Return how many lines to simulate side by side. Raise InputError if they do not fit.

    By default a short run has fewer, so that it still makes enough updates.
    """
    learner = settings.learner
    decisions = _decision_count(line, settings)
    if learner.lines and learner.lines * state_bytes(line) > STATE_BYTES_LIMIT:
        most = int(STATE_BYTES_LIMIT / state_bytes(line))
        raise InputError(f"learner.lines: at most {most:,} of this line fit in 4 GB")
    episodes = decisions / (learner.episode_decisions or 1)
    useful = min(MOST_DEFAULT_LINES, 0.15 * decisions**0.5, episodes)
    return learner.lines or max(1, int(min(useful, MOST_DEFAULT_STATE_BYTES / state_bytes(line))))


def discount_time(line: LineArrays, cycles: float) -> float:
    """Return the open time over which a reward is discounted to 1/e.

    That is so many `cycles`, and more in proportion where a life is longer than usual.
    """
    cycle = cycle_time(line) * time_share(line.segments, "open")
    return cycles * max(1, life_in_cycles(line) / USUAL_LIFE) * cycle


def needs_any_date(line: LineArrays, learner: Learner) -> bool:
    """Return whether episodes that all began on the first Monday might miss some dates."""
    period = line.parameters.period * line.parameters.quantum
    return bool(
        period < math.inf and (learner.episode_decisions or episode_time(line) < 2 * period)
    )
