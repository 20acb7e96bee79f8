"""What can be said as soon as the rule is found, before the agents train."""

from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.model.real_calendar import working_year, year_words
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.core.decisions.deadlines import AS_TODAY
from assembly_sim.sim.engines import budget
from assembly_sim.support.intervals import gain_interval, standing


def first_answer(test: Experiment, best: Rule) -> str:
    """From a rough test against today's practice or, without one, against running to failure."""
    spec, found = test.spec, f"First answer: the best rule is {best.name}"
    if AS_TODAY in (best.stretch or ()):
        return f"{found}. No gain is given yet, since the simulation is unlike the log."
    other = Rule(practice=bool(spec.practice))
    if best == other:
        return f"{found}."
    experiment = test.quick(budget.FIRST_ANSWER)
    own, base = (
        experiment.test(RulePolicy(experiment.line, rule)).profit_rate for rule in (best, other)
    )
    against = "today's practice" if spec.practice else "running to failure"
    if standing(gain_interval(own, base)) != "ahead":
        return f"{found}. A rough test cannot show that it beats {against}."
    lead, stretch = (own - base).mean() * working_year(spec), year_words(spec.time_unit)
    return f"{found}. It earns roughly {float(f'{lead:.2g}'):,.10g} {stretch} more than {against}."
