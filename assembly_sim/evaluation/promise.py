"""What the recommended policy can be promised to earn over today's practice."""

from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.evaluation.log_check import failing_types, has_log, log_check
from assembly_sim.evaluation.uncertainty import gain_uncertainty, is_uncertain
from assembly_sim.io.runs.results import Scores
from assembly_sim.model.real_calendar import working_year
from assembly_sim.model.units import unit_of
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines.rollout import Sample
from assembly_sim.support.intervals import gain_interval, mean_interval, widened
from assembly_sim.support.progress import Progress

MARGIN_DEVIATIONS = 2.2
"""The margin for thin data, in standard deviations of the gain. The draws are few and the gain has
long tails, so 1.96 would cover too little."""


def add_gain_over_practice(
    results: Scores,
    experiment: Experiment,
    recommended: Sample,
    today: Sample,
    like: Rule,
    progress: Progress,
) -> None:
    """Add the gain over today's practice to `results`, with an interval that allows for thin data.

    Nothing is promised for a policy that changes the jobs of a component whose simulation is unlike
    its log. The data's uncertainty is taken under a rule `like` the policy, since agents would take
    far longer. Where they apply, `log_check`, `doubts` and `money_a_year` are added too.
    """
    spec = experiment.spec
    if has_log(spec):
        results["log_check"] = log_check(experiment)
        if not all(like.keeps_practice(k) for k in failing_types(spec, results["log_check"])):
            return

    margin = 0.0
    if is_uncertain(spec) and not like.practice:
        progress.begin("Trying what the data leave open")
        uncertainty = gain_uncertainty(experiment, like)
        results["doubts"] = uncertainty.shares
        if recommended is not today:
            margin = MARGIN_DEVIATIONS * uncertainty.deviation

    gain = gain_interval(recommended.profit, today.profit)
    todays_rate = abs(today.profit_rate.mean())
    results["gain_over_practice"] = widened(gain, margin / (todays_rate or 1))
    if unit_of(spec.time_unit):
        year = working_year(spec)
        money = mean_interval((recommended.profit_rate - today.profit_rate) * year)
        results["money_a_year"] = widened(money, margin * year)
