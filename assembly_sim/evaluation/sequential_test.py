"""Simulating until the verdict is settled, and no longer.

The test stops on how precise its figures are and not on which way they point, which leaves their
intervals very nearly true.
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

OF_LEAD, OF_STAKE = 0.12, 0.002
"""A lead is settled once it is known to this share of itself, or else to this share of what the
best rule earns over the worst."""


def settled_test(
    experiment: Experiment,
    policies: Mapping[str, Policy],
    rules: Mapping[str, Rule],
    progress: Progress,
) -> tuple[Experiment, dict[str, Sample]]:
    """The test as it was taken, and each policy's sample, less luck if the protocol says so.

    A stated number of replications is kept to. Otherwise that of `experiment` is the most.
    """
    most, raw = experiment.protocol.replications, dict[str, Sample]()
    fewest = (budget.LONG_LIVES_TEST if experiment.protocol.less_luck else budget.TEST).fewest
    done, count = 0, experiment.settings.eval.replications or min(most, fewest)
    progress.begin("Testing", most * len(policies))
    while True:
        simulated: dict[Hashable, Sample] = {}
        for number, (name, policy) in enumerate(policies.items(), 1):
            if policy.decider not in simulated:
                simulated[policy.decider] = experiment.test(policy, range(done, count))
            new = simulated[policy.decider]
            raw[name] = Sample.joined([raw[name], new]) if done else new
            progress.reach(done * len(policies) + number * (count - done))
        samples = _variance_reduced(experiment, raw, rules)
        if count >= most or (wanted := count * max(_shortfalls(samples, rules)) ** 2) <= count:
            return experiment.with_replications(count), samples
        done, count = count, math.ceil(min(most, 4 * count, max(1.2 * wanted, 1.25 * count)))


def best_rule_in(samples: Mapping[str, Sample], rules: Mapping[str, Rule]) -> str:
    return max(rules, key=lambda name: samples[name].profit.mean())


def _variance_reduced(
    experiment: Experiment, samples: dict[str, Sample], rules: Mapping[str, Rule]
) -> dict[str, Sample]:
    variance_reduced = {
        name: experiment.variance_reduced(samples[name], rule) for name, rule in rules.items()
    }
    like = rules[best_rule_in(variance_reduced, rules)]
    return {
        name: variance_reduced.get(name) or experiment.variance_reduced(one, like)
        for name, one in samples.items()
    }


def _shortfalls(samples: Mapping[str, Sample], rules: Mapping[str, Rule]) -> Iterator[float]:
    """For each figure of the verdict, its interval's width over the width that is wanted."""
    best = samples[best_rule_in(samples, rules)].profit
    stake = best.mean() - min(samples[name].profit.mean() for name in rules)
    yield _shortfall(best, PRECISION, 0)
    for name in {LEARNED, PRACTICE_RULE} & samples.keys():
        yield _shortfall(samples[name].profit - best, OF_LEAD, OF_STAKE * stake)


def _shortfall(values: Array, share: float, otherwise: float) -> float:
    found = mean_interval(values)
    wanted = max(share * abs(found["mean"]), otherwise)
    return min(1e3, half_width(found) / max(wanted, 1e-300))
