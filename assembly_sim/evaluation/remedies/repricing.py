"""The rule under which a changed line is scored: the original line's best, priced anew."""

from dataclasses import replace

import numpy as np

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.evaluation.remedies.comparison import LineUnderRule
from assembly_sim.model.arrays import arrays_of
from assembly_sim.model.equipment import first_of_types
from assembly_sim.model.members import types_of
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.spec import Line
from assembly_sim.policies.prices.pricing import Pricer, mendable_components, why_unpriceable
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.sharing import with_sharing
from assembly_sim.policies.rules.tuning import tune_rules
from assembly_sim.sim.engines.coarse import coarse
from assembly_sim.sim.engines.rollout import control_coefficients_under

SHARING_EFFORT = 0.5
"""The effort with which a changed line's shared tasks are chosen, beside that of a tuning."""
LEAST_SHARING_EFFORT = 0.25
"""With less effort, a line with long buffers has too few trials to compare any shared tasks."""


class Repricer:
    """A Repricer adapts `rule`, the best for the line as it is, to changed copies of that line."""

    def __init__(self, spec: Line, line: LineArrays, rule: Rule, effort: float, threads: int):
        """Simulate the rule for its control variates, and price it anew if prices suit the line.

        The rule also gets the choice of shared tasks that a changed line gets. Any sharing that its
        tuning missed would otherwise count as the gain of every remedy that changes the plans.
        """
        self.spec = spec
        self.line = line
        self.effort = effort
        self.threads = threads
        self.rule = rule
        self.control_coefficients = _control_coefficients(line, rule, threads)
        self.pricer = Pricer(line) if _has_prices(line) else None
        if self.pricer:
            self.assumptions = self.pricer.assumptions_of(rule)
            self.rule = self.pricer.priced(rule, self.assumptions)
        if (shared := self._with_fresh_sharing(line, self.rule)).shared_tasks:
            self.rule = shared

    def under_adapted_rule(self, spec: Line, pilots: int) -> LineUnderRule:
        """Return the line `spec` with the rule priced anew for it, in so many pilot runs.

        A line with other components or spares has its rule tuned afresh. Where prices cannot
        describe a line, the rule stays as it is. Other tasks, machines or buffers call for a fresh
        choice of shared tasks.
        """
        if _rule_entries(spec) != _rule_entries(self.spec):
            return self._under_tuned_rule(spec)
        same_plans = _plan_inputs(spec) == _plan_inputs(self.spec)
        line = arrays_of(spec, self.line.plans) if same_plans else planned_arrays(spec)
        rule = self.rule
        if self.pricer and _has_prices(line):
            pricer = Pricer(line)
            pricer.behaviour = self.pricer.behaviour
            balance = rule.balance if same_plans else bool(line.parameters.has_balance)
            new_covers = not same_plans and rule.moves_tasks
            rule = replace(rule, balance=balance)
            rule = pricer.priced(rule, self.assumptions, pilots, new_covers)
        same_buffers = np.array_equal(line.buffers["places"], self.line.buffers["places"])
        if not same_plans or (rule.shared_tasks and not same_buffers):
            rule = self._with_fresh_sharing(line, rule)
        return LineUnderRule(line, rule, self.control_coefficients)

    def _with_fresh_sharing(self, line: LineArrays, rule: Rule) -> Rule:
        """Return the rule with the best of its own shared tasks and of the plans for `line`."""
        effort = max(LEAST_SHARING_EFFORT, SHARING_EFFORT * self.effort)
        return with_sharing(line, rule, effort, self.threads, searches=False)

    def _under_tuned_rule(self, spec: Line) -> LineUnderRule:
        """Tune a rule for the line `spec`. Components that kept today's practice still keep it."""
        line = planned_arrays(spec)
        names = {
            member.type_name
            for member in types_of(self.spec)
            if self.rule.keeps_practice(member.type)
        }
        as_today = [member.type for member in types_of(spec) if member.type_name in names]
        rule = tune_rules(line, self.effort, self.threads, as_today=as_today).best
        return LineUnderRule(line, rule, _control_coefficients(line, rule, self.threads))


def _has_prices(line: LineArrays) -> bool:
    """Return whether a line has a service or an overhaul, and prices can describe it."""
    return bool(len(mendable_components(line))) and not why_unpriceable(line)


def _rule_entries(spec: Line) -> object:
    """Return what a rule has entries for: each type of component with its wear, and each spare."""
    wear_models = [
        (member.type_name, member.spec.wear and member.spec.wear.model) for member in types_of(spec)
    ]
    return wear_models, list(spec.spares)


def _plan_inputs(spec: Line) -> object:
    """Return the parts of a line that its plans depend on."""
    stations = [(station.time, station.machines) for station in spec.stations]
    return spec.tasks, spec.models, stations, spec.reassignment.away_factor


def _control_coefficients(line: LineArrays, rule: Rule, threads: int) -> Array:
    """Return the control variates' coefficients under a rule, as [types, controls]."""
    line = coarse(line)
    by_component = control_coefficients_under(line, RulePolicy(line, rule), "worn", threads)
    return by_component[first_of_types(line)]
