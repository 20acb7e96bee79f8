"""The policies, unchanged and none the wiser, on a line whose figures were wrong."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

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

FIGURES = ("lives", "times", "costs")
FACTORS = (0.75, 1.25)


def what_ifs(
    results: Scores, agents: Policy | None, experiment: Experiment, progress: Progress
) -> list[WhatIf]:
    """A case for each factor on each kind of figure that the line has.

    Each sets the `agents`, if any, against the best rule, and the recommended policy against
    today's practice, if a gain over that was promised.

    A coarse line can flatter one policy more than another. So on such a line a case measures
    only how much each profit changes, and adds that to the profit in the real line's test.
    """
    best, advice = best_rule_of(results), recommended_of(results)
    rule = Rule.from_dict(results["rules"][best])
    policies: dict[str, Policy] = {LEARNED: agents} if agents else {}
    promised = "gain_over_practice" in results and advice != PRACTICE_RULE
    policies[best] = RulePolicy(experiment.line, rule)
    policies |= (
        {PRACTICE_RULE: RulePolicy(experiment.line, Rule(practice=True))} if promised else {}
    )
    lines, cases = list(_wrong_lines(experiment.line)), list[WhatIf]()
    progress.begin("Trying other figures", len(lines))

    def rates_on(line: LineArrays) -> dict[str, Array]:
        other = experiment if line is experiment.line else replace(experiment, line=line)
        return {
            name: experiment.variance_reduced(other.test(one), rule).profit_rate
            for name, one in policies.items()
        }

    unchanged = rates_on(experiment.line) if lines and is_coarse(experiment.line) else {}
    tested = {name: results["policies"][name]["profit_rate"] for name in unchanged}
    for figure, factor, line in lines:
        rates = rates_on(line)
        rates |= {name: rates[name] - unchanged[name] + tested[name]["mean"] for name in tested}
        case = WhatIf(figure=figure, factor=factor, rule=mean_interval(rates[best]))
        if agents:
            case["learned"] = mean_interval(rates[LEARNED])
            margin = half_width(results["gain"]) if tested else 0
            case["gain"] = widened(gain_interval(rates[LEARNED], rates[best]), margin)
        if promised:
            margins = (half_width(tested[name]) for name in (advice, PRACTICE_RULE) if tested)
            lead = mean_interval(rates[advice] - rates[PRACTICE_RULE])
            case["over_practice"] = widened(lead, math.hypot(*margins))
        cases.append(case)
        progress.reach(len(cases))
    return cases


def _wrong_lines(line: LineArrays) -> Iterator[tuple[str, float, LineArrays]]:
    """As `change.life_factor`, both factors on job times, and `change.cost_factor` make them."""
    costs = line.jobs["actual_cost"].any() or line.machines["actual_access_cost"].any()
    has = {
        "lives": line.components["wears"].any(),
        "times": line.jobs["actual_time"]["mean"].any(),
        "costs": costs or line.parameters.move_cost,
    }
    for figure, factor in product(filter(has.get, FIGURES), FACTORS):
        spared = (line.jobs["kind"] == INSPECTION) & (figure == "times")
        other = with_scaled_actuals(
            line, **{figure: factor if figure == "lives" else np.where(spared, 1, factor)}
        )
        if figure == "costs":
            other.machines["actual_access_cost"][:] *= factor
            other.parameters.move_cost *= factor
        yield figure, factor, other
