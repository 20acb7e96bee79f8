"""The rule under which a changed line is scored: the line's own, priced anew."""

from dataclasses import replace

from assembly_sim.balancing.plans import planned_arrays
from assembly_sim.evaluation.remedies.comparison import LineUnderRule
from assembly_sim.model.arrays import arrays_of
from assembly_sim.model.equipment import first_of_types
from assembly_sim.model.members import types_of
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.spec import Line
from assembly_sim.policies.prices.pricing import Pricer, mendable, unpriceable
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.tuning import tune_rules
from assembly_sim.sim.engines.coarse import coarse
from assembly_sim.sim.engines.rollout import control_coefficients_under


class Repricer:
    """`rule` is the best for the line as it is."""

    def __init__(self, spec: Line, line: LineArrays, rule: Rule, effort: float, threads: int):
        self.spec, self.line, self.effort, self.threads = spec, line, effort, threads
        self.rule, self.control_coefficients = rule, _control_coefficients(line, rule, threads)
        self.pricer = Pricer(line) if _has_prices(line) else None
        if self.pricer:
            self.beliefs = self.pricer.beliefs_of(rule)
            self.rule = self.pricer.priced(rule, self.beliefs)

    def running(self, spec: Line, pilots: int) -> LineUnderRule:
        """The line as it is goes this way too, so that no difference is one of method."""
        if _shape(spec) != _shape(self.spec):
            line = planned_arrays(spec)
            names = {m.type_name for m in types_of(self.spec) if self.rule.keeps_practice(m.type)}
            as_today = [member.type for member in types_of(spec) if member.type_name in names]
            rule = tune_rules(line, self.effort, self.threads, as_today=as_today).best
            return LineUnderRule(line, rule, _control_coefficients(line, rule, self.threads))
        same_plans = _tasks(spec) == _tasks(self.spec)
        line = arrays_of(spec, self.line.plans) if same_plans else planned_arrays(spec)
        rule = self.rule
        if self.pricer and _has_prices(line):
            pricer = Pricer(line)
            pricer.running = self.pricer.running
            balance = rule.balance if same_plans else bool(line.parameters.has_balance)
            covers = not same_plans and rule.moves_tasks
            rule = pricer.priced(replace(rule, balance=balance), self.beliefs, pilots, covers)
        return LineUnderRule(line, rule, self.control_coefficients)


def _has_prices(line: LineArrays) -> bool:
    return bool(len(mendable(line))) and not unpriceable(line)


def _shape(spec: Line) -> object:
    """What a rule has an entry for."""
    wears = [(one.type_name, one.spec.wear and one.spec.wear.model) for one in types_of(spec)]
    return wears, list(spec.spares)


def _tasks(spec: Line) -> object:
    """What the plans depend on."""
    stations = [(one.time, one.machines) for one in spec.stations]
    return spec.tasks, spec.models, stations, spec.reassignment.away_factor


def _control_coefficients(line: LineArrays, rule: Rule, threads: int) -> Array:
    line = coarse(line)
    return control_coefficients_under(line, RulePolicy(line, rule), "worn", threads)[
        first_of_types(line)
    ]
