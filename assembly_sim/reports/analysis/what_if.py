"""How the policies do, unchanged and not told, on a line whose parameters were wrong."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.io.runs.analysis import WhatIf
from assembly_sim.io.runs.results import (
    LEARNED,
    PRACTICE_RULE,
    Scores,
    best_rule_of,
    recommended_of,
)
from assembly_sim.model.activities import INSPECTION
from assembly_sim.model.actual import with_scaled_actuals
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines.coarse import is_coarse
from assembly_sim.sim.engines.rollout import Policy
from assembly_sim.support.intervals import gain_interval, half_width, mean_interval, widened
from assembly_sim.support.progress import Progress

FACTORS = (0.75, 1.25)


def what_ifs(
    results: Scores, agents: Policy | None, experiment: Experiment, progress: Progress
) -> list[WhatIf]:
    """Test the policies with the line's lives, job times or costs scaled by each of `FACTORS`.

    Each case sets the `agents`, if any, against the best rule, and the recommended policy against
    today's practice, if a gain over that was promised.

    A coarse line can flatter one policy more than another. So on such a line a case measures
    only how much each profit changes, and adds that to the profit in the real line's test.
    """
    best = best_rule_of(results)
    recommended = recommended_of(results)
    rule = Rule.from_dict(results["rules"][best])
    promised = "gain_over_practice" in results and recommended != PRACTICE_RULE
    policies: dict[str, Policy] = {LEARNED: agents} if agents else {}
    policies[best] = RulePolicy(experiment.line, rule)
    if promised:
        policies[PRACTICE_RULE] = RulePolicy(experiment.line, Rule(practice=True))
    scaled_lines = list(_scaled_lines(experiment.line))
    progress.begin("Trying other figures", len(scaled_lines))

    def profit_rates(test: Experiment) -> dict[str, Array]:
        return {
            name: experiment.variance_reduced(test.test(policy), rule).profit_rate
            for name, policy in policies.items()
        }

    # Both stay empty unless the line is coarse.
    unscaled = profit_rates(experiment) if scaled_lines and is_coarse(experiment.line) else {}
    on_real_line = {name: results["policies"][name]["profit_rate"] for name in unscaled}
    cases: list[WhatIf] = []
    for parameter, factor, line in scaled_lines:
        rates = profit_rates(replace(experiment, line=line))
        for name, tested_rate in on_real_line.items():
            rates[name] = rates[name] - unscaled[name] + tested_rate["mean"]
        case = WhatIf(figure=parameter, factor=factor, rule=mean_interval(rates[best]))
        if agents:
            case["learned"] = mean_interval(rates[LEARNED])
            margin = half_width(results["gain"]) if on_real_line else 0
            case["gain"] = widened(gain_interval(rates[LEARNED], rates[best]), margin)
        if promised:
            lead = mean_interval(rates[recommended] - rates[PRACTICE_RULE])
            if on_real_line:
                margins = [half_width(on_real_line[name]) for name in (recommended, PRACTICE_RULE)]
                lead = widened(lead, math.hypot(*margins))
            case["over_practice"] = lead
        cases.append(case)
        progress.reach(len(cases))
    return cases


def _scaled_lines(line: LineArrays) -> Iterator[tuple[str, float, LineArrays]]:
    """Yield each kind of parameter that the line has, each factor, and the line scaled by it.

    The lines are as `change.life_factor`, both factors on job times, and `change.cost_factor` make
    them. So inspections keep their times.
    """
    if line.components["wears"].any():
        for factor in FACTORS:
            yield "lives", factor, with_scaled_actuals(line, lives=factor)
    if line.jobs["actual_time"]["mean"].any():
        for factor in FACTORS:
            factors = np.where(line.jobs["kind"] == INSPECTION, 1, factor)
            yield "times", factor, with_scaled_actuals(line, times=factors)
    has_job_costs = line.jobs["actual_cost"].any() or line.machines["actual_access_cost"].any()
    if has_job_costs or line.parameters.move_cost:
        for factor in FACTORS:
            scaled = with_scaled_actuals(line, costs=factor)
            scaled.machines["actual_access_cost"][:] *= factor
            scaled.parameters.move_cost *= factor
            yield "costs", factor, scaled
