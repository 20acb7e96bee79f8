"""What can be said as soon as the rule is found, before the agents train."""

from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.model.real_calendar import working_year, year_words
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.core.decisions.deadlines import AS_TODAY
from assembly_sim.sim.engines import budget
from assembly_sim.support.intervals import gain_interval, standing


def first_answer(test: Experiment, best: Rule) -> str:
    """Return a message that names the best rule, and says about how much more it earns.

    The gain comes from a quick test against today's practice or, if the line has none, against
    running to failure. No gain is given if the rule is that baseline, or keeps the practice for a
    component whose simulation is unlike its log.
    """
    spec = test.spec
    opening = f"First answer: the best rule is {best.name}"
    if AS_TODAY in (best.stretch or ()):
        return f"{opening}. No gain is given yet, since the simulation is unlike the log."
    baseline = Rule(practice=bool(spec.practice))
    if best == baseline:
        return f"{opening}."

    experiment = test.quick(budget.FIRST_ANSWER)
    best_rates = experiment.test(RulePolicy(experiment.line, best)).profit_rate
    baseline_rates = experiment.test(RulePolicy(experiment.line, baseline)).profit_rate
    against = "today's practice" if spec.practice else "running to failure"
    if standing(gain_interval(best_rates, baseline_rates)) != "ahead":
        return f"{opening}. A rough test cannot show that it beats {against}."
    yearly_lead = (best_rates - baseline_rates).mean() * working_year(spec)
    rounded = float(f"{yearly_lead:.2g}")
    a_year = year_words(spec.time_unit)
    return f"{opening}. It earns roughly {rounded:,.10g} {a_year} more than {against}."
