"""Where the agents' lead comes from, measured by taking each of their habits away."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.io.runs.analysis import HabitWorth
from assembly_sim.model.actions import WAIT
from assembly_sim.model.activities import INSPECTION, OVERHAUL, REPAIR, SERVICE
from assembly_sim.model.parameters import NONE, LineArrays
from assembly_sim.model.records import Array
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines.coarse import is_coarse
from assembly_sim.sim.engines.engine import Engine
from assembly_sim.sim.engines.rollout import Policy, Sample
from assembly_sim.sim.engines.worn_start import WearLimits
from assembly_sim.support.intervals import Interval, gain_interval, standing, subtract_controls
from assembly_sim.support.progress import Progress
from assembly_sim.training.roles import LearnedPolicy

JobHabit = Callable[[Array, Array], Array]
PLANNED, MENDING, IDLE = (SERVICE, OVERHAUL), (SERVICE, OVERHAUL, REPAIR), (NONE, INSPECTION)
JOB_HABITS: dict[str, JobHabit] = {
    "sooner": lambda own, ruled: np.isin(own, PLANNED) & np.isin(ruled, IDLE),
    "later": lambda own, ruled: np.isin(own, IDLE) & np.isin(ruled, PLANNED),
    "order": lambda own, ruled: np.isin(own, MENDING) & np.isin(ruled, MENDING),
    "inspections": lambda own, ruled: np.isin(own, IDLE) & np.isin(ruled, IDLE),
}
"""Each way of differing from the rule, by the kinds of job that the two would start."""
PLAN_HABITS = {"covers": True, "reliefs": False}
"""By whether a station is down."""


@dataclass
class Without(Policy):
    """The agents, overruled by the rule wherever they differ from it in one way."""

    agents: Policy
    rule: RulePolicy
    habit: str
    overruled: int = field(default=0, init=False)

    def jobs(self, engine: Engine) -> Array:
        own = self.agents.jobs(engine)
        if self.habit not in JOB_HABITS:
            return own
        ruled = self.rule.jobs(engine)
        kinds = (np.where(j == WAIT, NONE, engine.line.jobs["kind"][j]) for j in (own, ruled))
        return self.overrule(engine, JOB_HABITS[self.habit](*kinds), own, ruled)

    def plans(self, engine: Engine) -> Array:
        own = self.agents.plans(engine)
        if self.habit not in PLAN_HABITS:
            return own
        down = engine.known().stations["down"].any(axis=1)
        return self.overrule(engine, down == PLAN_HABITS[self.habit], own, self.rule.plans(engine))

    def overrule(self, engine: Engine, where: Array, own: Array, ruled: Array) -> Array:
        self.overruled += int((where & (own != ruled) & engine.at_decision()).sum())
        return np.where(where, ruled, own)

    def wear_limits(self, line: LineArrays) -> WearLimits:
        return self.agents.wear_limits(line)


def shows_the_lead(agents: Policy, rule: Rule, experiment: Experiment, lead: Interval) -> bool:
    """Whether the tested `lead` is clear, and the bench's line shows it. A coarse line on which
    the lead is clearly over twice as large would explain a lead that the real line does not have.
    """
    if standing(lead) != "ahead" or not is_coarse(experiment.line):
        return standing(lead) == "ahead"
    policies = agents, RulePolicy(experiment.line, rule)
    own, ruled = (
        experiment.variance_reduced(experiment.test(one), rule).profit for one in policies
    )
    return bool((gain_interval(own, ruled)["low"] or 0) <= 2 * lead["high"])


def habit_worths(
    agents: LearnedPolicy, rule: Rule, experiment: Experiment, progress: Progress
) -> list[HabitWorth]:
    """What the agents earn with each habit over what they earn without it, the largest first."""
    line, habits = experiment.line, []
    if "maintenance" in agents.role_networks:
        habits += [
            one for one in JOB_HABITS if one != "inspections" or line.parameters.has_inspection
        ]
    if "reassignment" in agents.role_networks:
        habits += list(PLAN_HABITS)
    progress.begin("Taking the agents' habits away", len(habits))
    worths = []
    sample = experiment.test(agents)
    prices = experiment.control_coefficients(rule)

    def profits(sample: Sample) -> Array:
        return subtract_controls(sample.profit, sample.controls, prices)

    for done, habit in enumerate(habits, 1):
        without = Without(agents, RulePolicy(line, rule), habit)
        worth = gain_interval(profits(sample), profits(experiment.test(without)))
        if without.overruled:
            worths.append(HabitWorth(habit=habit, worth=worth))
        progress.reach(done)
    return sorted(worths, key=lambda one: -(one["worth"]["mean"] or 0))
