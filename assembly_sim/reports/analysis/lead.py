"""Where the agents' lead comes from, measured by taking each of their habits away.

A habit is one way in which the agents differ from the best rule. To take it away, the rule
overrules the agents in just those decisions, and the test is repeated on the same random numbers.
"""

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
from assembly_sim.policies.rules.sharing import for_short_runs
from assembly_sim.sim.engines.coarse import is_coarse
from assembly_sim.sim.engines.engine import Engine
from assembly_sim.sim.engines.rollout import Policy, Sample
from assembly_sim.sim.engines.worn_start import WearLimits
from assembly_sim.support.intervals import Interval, gain_interval, standing, subtract_controls
from assembly_sim.support.progress import Progress
from assembly_sim.training.roles import LearnedPolicy

PLANNED = (SERVICE, OVERHAUL)
MENDING = (SERVICE, OVERHAUL, REPAIR)
NOT_MENDING = (NONE, INSPECTION)
JOB_HABITS = {
    "sooner": (PLANNED, NOT_MENDING),
    "later": (NOT_MENDING, PLANNED),
    "order": (MENDING, MENDING),
    "inspections": (NOT_MENDING, NOT_MENDING),
}
"""For each habit of maintenance, the kinds of job that the agents start, and those of the rule."""
PLAN_HABITS = {"covers": True, "reliefs": False}
"""For each habit of reassignment, whether it shows while a station is down, or while none is."""


@dataclass
class _AgentsWithoutHabit(Policy):
    """This policy plays the agents, but follows the rule wherever they would show one habit."""

    agents: Policy
    rule: RulePolicy
    habit: str
    overruled: int = field(default=0, init=False)
    """The number of decisions so far in which the rule changed the agents' action."""

    def jobs(self, engine: Engine) -> Array:
        """Return the agents' maintenance actions, or the rule's where the habit would show."""
        agent_jobs = self.agents.jobs(engine)
        if self.habit not in JOB_HABITS:
            return agent_jobs
        rule_jobs = self.rule.jobs(engine)
        agent_kinds, rule_kinds = JOB_HABITS[self.habit]
        shows_habit = _is_of_kind(engine.line, agent_jobs, agent_kinds)
        shows_habit &= _is_of_kind(engine.line, rule_jobs, rule_kinds)
        return self._overrule(engine, shows_habit, agent_jobs, rule_jobs)

    def plans(self, engine: Engine) -> Array:
        """Return the agents' reassignment actions, or the rule's where the habit would show."""
        agent_plans = self.agents.plans(engine)
        if self.habit not in PLAN_HABITS:
            return agent_plans
        any_down = engine.known().stations["down"].any(axis=1)
        shows_habit = any_down == PLAN_HABITS[self.habit]
        return self._overrule(engine, shows_habit, agent_plans, self.rule.advised_plans(engine))

    def _overrule(self, engine: Engine, where: Array, of_agents: Array, of_rule: Array) -> Array:
        """Return the rule's actions `where` true, and else the agents'. Count the changes."""
        self.overruled += int((where & (of_agents != of_rule) & engine.at_decision()).sum())
        return np.where(where, of_rule, of_agents)

    def wear_limits(self, line: LineArrays) -> WearLimits:
        """Return about how far the agents let wear go."""
        return self.agents.wear_limits(line)


def _is_of_kind(line: LineArrays, jobs: Array, kinds: tuple[int, ...]) -> Array:
    """Return whether each maintenance action is a job of these kinds. Waiting is of kind NONE."""
    return np.isin(np.where(jobs == WAIT, NONE, line.jobs["kind"][jobs]), kinds)


def shows_the_lead(agents: Policy, rule: Rule, experiment: Experiment, lead: Interval) -> bool:
    """Return whether the tested `lead` is clear, and the experiment's line can explain it.

    A coarse line cannot if the lead on it is clearly over twice as large, since it would explain a
    lead that the real line does not have.
    """
    if standing(lead) != "ahead":
        return False
    if not is_coarse(experiment.line):
        return True
    agent_profits, rule_profits = (
        experiment.variance_reduced(experiment.test(policy), rule).profit
        for policy in (agents, RulePolicy(experiment.line, rule))
    )
    least_coarse_lead = gain_interval(agent_profits, rule_profits)["low"] or 0
    return bool(least_coarse_lead <= 2 * lead["high"])


def switch_gain(agents: LearnedPolicy, test: Experiment) -> list[HabitWorth]:
    """Return what the agents gain by overruling the cards, in short runs, if they ever do."""
    if agents.switches is None or agents.partner is agents.rule:
        return []
    experiment = test.in_short_runs()
    by_cards = RulePolicy(experiment.line, for_short_runs(agents.rule.rule))
    by_network = agents.switches.playing(by_cards)
    gain = gain_interval(experiment.test(by_network).profit, experiment.test(by_cards).profit)
    return [HabitWorth(habit="switches", worth=gain)]


def habit_gains(
    agents: LearnedPolicy, rule: Rule, experiment: Experiment, progress: Progress
) -> list[HabitWorth]:
    """Return the agents' gain from each habit that they show, the largest first.

    A habit is one way in which their decisions differ from those of `rule`.
    """
    line = experiment.line
    habits: list[str] = []
    if "maintenance" in agents.role_networks:
        habits += JOB_HABITS
        if not line.parameters.has_inspection:
            habits.remove("inspections")
    if "reassignment" in agents.role_networks:
        habits += PLAN_HABITS
    progress.begin("Taking the agents' habits away", len(habits))
    agents_sample = experiment.test(agents)
    coefficients = experiment.control_coefficients(rule)

    def profits(sample: Sample) -> Array:
        return subtract_controls(sample.profit, sample.controls, coefficients)

    worths = []
    for done, habit in enumerate(habits, 1):
        without = _AgentsWithoutHabit(agents, RulePolicy(line, rule), habit)
        gain = gain_interval(profits(agents_sample), profits(experiment.test(without)))
        if without.overruled:
            worths.append(HabitWorth(habit=habit, worth=gain))
        progress.reach(done)
    return sorted(worths, key=lambda entry: -(entry["worth"]["mean"] or 0))
