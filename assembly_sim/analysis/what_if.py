"""The agents and the best rule, both unchanged, on a line whose figures were wrong."""

from contextlib import suppress
from itertools import product

from assembly_sim.errors import InputError
from assembly_sim.evaluation.bench import Bench
from assembly_sim.intervals import gain_interval, mean_interval
from assembly_sim.line.changes import changed_line
from assembly_sim.progress import Progress
from assembly_sim.rules.policy import RulePolicy
from assembly_sim.rules.rule import Rule
from assembly_sim.runs.analysis import WhatIf
from assembly_sim.training.trained import Trained

FIGURES = {
    "lives": ("life_factor",),
    "times": ("repair_time_factor", "service_time_factor"),
    "costs": ("cost_factor",),
}
"""The `change` keys that make each case."""
FACTORS = (0.75, 1.25)


def what_ifs(trained: Trained, rule: Rule, bench: Bench, progress: Progress) -> list[WhatIf]:
    """A case for each factor on each kind of figure that the line has."""
    cases = list(product(FIGURES, FACTORS))
    progress.begin("Trying other figures", len(cases))
    scores = []
    for done, (figure, factor) in enumerate(cases, 1):
        with suppress(InputError):  # a figure at its limit cannot be a quarter more
            spec = changed_line(bench.spec, dict.fromkeys(FIGURES[figure], factor))
            if spec != bench.spec:
                scores.append(_case(figure, factor, trained, rule, bench.changed(spec)))
        progress.reach(done)
    return scores


def _case(figure: str, factor: float, trained: Trained, rule: Rule, bench: Bench) -> WhatIf:
    policies = trained.policy(bench.line), RulePolicy(bench.line, rule)
    agents, ruled = (bench.evened(bench.test(policy), rule).profit_rate for policy in policies)
    return {
        "figure": figure,
        "factor": factor,
        "learned": mean_interval(agents),
        "rule": mean_interval(ruled),
        "gain": gain_interval(agents, ruled),
    }
