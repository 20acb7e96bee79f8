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

DEVIATIONS = 2.2
"""To either side. The draws are few and the gain has long tails, so 1.96 would cover too little."""


def add_promise(
    results: Scores,
    experiment: Experiment,
    own: Sample,
    today: Sample,
    like: Rule,
    progress: Progress,
) -> None:
    """Add the gain over today's practice, with an interval that allows for thin data.

    Nothing is promised for a policy that changes the jobs of a component whose simulation is unlike
    its log. The data's uncertainty is taken under a rule `like` the policy, since agents would take
    far longer.
    """
    if has_log(experiment.spec):
        results["log_check"] = log_check(experiment)
        if not all(map(like.keeps_practice, failing_types(experiment.spec, results["log_check"]))):
            return
    margin = 0.0
    if is_uncertain(experiment.spec) and not like.practice:
        progress.begin("Trying what the data leave open")
        doubt = gain_uncertainty(experiment, like)
        margin, results["doubts"] = DEVIATIONS * doubt.deviation * (own is not today), doubt.shares
    usual = abs(today.profit_rate.mean())
    results["gain_over_practice"] = widened(
        gain_interval(own.profit, today.profit), margin / (usual or 1)
    )
    if unit_of(experiment.spec.time_unit):
        year = working_year(experiment.spec)
        money = mean_interval((own.profit_rate - today.profit_rate) * year)
        results["money_a_year"] = widened(money, margin * year)
