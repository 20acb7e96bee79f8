"""Simulating until the verdict is settled, and no longer.

Replications are added in rounds, each sized by how much too wide the intervals still are. The test
stops on how precise its estimates are and not on which way they point, which leaves their intervals
very nearly true.
"""

import math
from collections.abc import Hashable, Iterator, Mapping

from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.evaluation.protocol import PRECISION
from assembly_sim.io.runs.results import LEARNED, PRACTICE_RULE
from assembly_sim.model.records import Array
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines import budget
from assembly_sim.sim.engines.rollout import Policy, Sample
from assembly_sim.support.intervals import half_width, mean_interval
from assembly_sim.support.progress import Progress

LEAD_PRECISION = 0.12
"""A lead is settled once its interval's half-width is within this share of the lead itself."""
STAKE_PRECISION = 0.002
"""A small lead is settled within this share of what the best rule earns over the worst."""


def settled_test(
    experiment: Experiment,
    policies: Mapping[str, Policy],
    rules: Mapping[str, Rule],
    progress: Progress,
) -> tuple[Experiment, dict[str, Sample]]:
    """Test the policies until the verdict is precise. Return the test as taken, and their samples.

    A number of replications that the user has stated is kept to. Otherwise that of `experiment` is
    the most. The control variates are subtracted from the samples if the protocol says so.
    """
    most = experiment.protocol.replications
    allowance = budget.LONG_LIVES_TEST if experiment.protocol.less_luck else budget.TEST
    count = experiment.settings.eval.replications or min(most, allowance.fewest)
    done = 0
    raw: dict[str, Sample] = {}
    progress.begin("Testing", most * len(policies))
    while True:
        this_round: dict[Hashable, Sample] = {}
        for number, (name, policy) in enumerate(policies.items(), 1):
            if policy.decider not in this_round:
                this_round[policy.decider] = experiment.test(policy, range(done, count))
            added = this_round[policy.decider]
            raw[name] = Sample.joined([raw[name], added]) if done else added
            progress.reach(done * len(policies) + number * (count - done))
        samples = _variance_reduced(experiment, raw, rules)
        if count >= most:
            break
        # An interval narrows with the square root of the replications.
        needed = count * max(_width_ratios(samples, rules)) ** 2
        if needed <= count:
            break
        done = count
        count = math.ceil(min(most, 4 * count, max(1.2 * needed, 1.25 * count)))
    return experiment.with_replications(count), samples


def best_rule_in(samples: Mapping[str, Sample], rules: Mapping[str, Rule]) -> str:
    """Return the name of the rule whose sample has the highest mean profit."""
    return max(rules, key=lambda name: samples[name].profit.mean())


def _variance_reduced(
    experiment: Experiment, samples: dict[str, Sample], rules: Mapping[str, Rule]
) -> dict[str, Sample]:
    """Subtract the control variates. A policy that is no rule uses the best rule's coefficients."""
    of_rules = {
        name: experiment.variance_reduced(samples[name], rule) for name, rule in rules.items()
    }
    best = rules[best_rule_in(of_rules, rules)]
    return {
        name: of_rules.get(name) or experiment.variance_reduced(sample, best)
        for name, sample in samples.items()
    }


def _width_ratios(samples: Mapping[str, Sample], rules: Mapping[str, Rule]) -> Iterator[float]:
    """Yield, for each estimate in the verdict, its interval's width over the width that is wanted.

    The estimates are the best rule's profit, and the leads of the agents and the practice over it.
    """
    best_profits = samples[best_rule_in(samples, rules)].profit
    stake = best_profits.mean() - min(samples[name].profit.mean() for name in rules)
    yield _width_ratio(best_profits, PRECISION, 0)
    for name in {LEARNED, PRACTICE_RULE} & samples.keys():
        leads = samples[name].profit - best_profits
        yield _width_ratio(leads, LEAD_PRECISION, STAKE_PRECISION * stake)


def _width_ratio(values: Array, relative: float, absolute: float) -> float:
    """Return the half-width of the mean's interval, over the looser of two tolerances for it."""
    interval = mean_interval(values)
    tolerance = max(relative * abs(interval["mean"]), absolute)
    return min(1e3, half_width(interval) / max(tolerance, 1e-300))
