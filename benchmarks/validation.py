"""The simulator against outside numbers: docs/validation.md.

It fails if a figure is more than four standard errors from its reference.
"""

import math
import sys
from collections.abc import Iterator
from typing import NamedTuple

from measuring import Measurement, kept
from pages import ROOT, table

from assembly_sim.io.lines.line_file import builtin_line, load_line
from assembly_sim.policies.exact.iteration import solve
from assembly_sim.policies.rules.rule import Rule

sys.path.insert(0, str(ROOT / "tests"))
import references
from references import exponential_line, mean_and_error, reference_rows, simulate


class Check(NamedTuple):
    case: str
    reference: float
    simulated: float
    error: float
    reference_error: float = 0.0

    @property
    def distance(self) -> float:
        return (self.simulated - self.reference) / math.hypot(self.error, self.reference_error)


def checks() -> Iterator[Check]:
    # A seed for each row: on one seed, similar lines would all err the same way.
    for seed, row in enumerate(reference_rows("exponential_lines.csv")):
        case = f"rates {row['service_rates']}; buffers {row['buffer_slots'] or 'none'}"
        if row["failure_rates"]:
            case += f"; failure rates {row['failure_rates']}; repair rates {row['repair_rates']}"
        sample = simulate(exponential_line(**row), None, 100, 2000, 20_000, seed=seed)
        yield Check(case, float(row["throughput"]), *mean_and_error(sample.profit_rate))
    for row in reference_rows("peer_throughput.csv"):
        rule = Rule(levels=tuple(map(int, row["threshold_levels"].split())))
        spec = load_line(references.REFERENCE / row["line"])
        sample = simulate(spec, rule, 400, float(row["warmup"]), float(row["horizon"]))
        case, peer = f"{spec.name}, thresholds {row['threshold_levels']}", float(row["throughput"])
        yield Check(
            case, peer, *mean_and_error(sample.profit_rate), float(row["ci95_half_width"]) / 2
        )
    for case, rule, cost in (
        (
            "Weibull, replaced at 493.05",
            Rule(ages=(references.BEST_AGE,)),
            references.BEST_AGE_COST,
        ),
        ("Weibull, run to failure", Rule(), references.RUN_TO_FAILURE_COST),
    ):
        sample = simulate(references.weibull_line(), rule, 100, 10_000, 4e6)
        yield Check(f"{case}: cost rate", cost, *mean_and_error(-sample.profit_rate))
    for seed, row in enumerate(references.plant_rows()):
        simulated = references.plant_figures(row, 20, seed)
        case = f"{row['line']}, {row['policy']}, {row['figure']}"
        yield Check(case, float(row["value"]), *mean_and_error(simulated))
    for seed, row in enumerate(reference_rows("flow/answers.csv")):
        spec = load_line(references.REFERENCE / "flow" / row["line"])
        sample = simulate(spec, None, 100, 2000, 40_000, seed=seed)
        yield Check(row["line"], float(row["value"]), *mean_and_error(sample.profit_rate))
    spec = builtin_line("markov3")
    sample = simulate(spec, None, 100, 1000, 40_000)
    exact = solve(spec).run_to_failure
    yield Check("markov3, run to failure", exact, *mean_and_error(sample.profit_rate))


@kept
def rows() -> list[list[str]]:
    found = list(checks())
    if far := [check for check in found if abs(check.distance) > 4]:
        raise RuntimeError(f"These are over four standard errors from their reference: {far}")
    return [
        [
            check.case,
            f"{check.reference:.6g}",
            f"{check.simulated:.5g} ± {2 * check.error:.2g}",
            f"{check.distance:+.1f}",
        ]
        for check in found
    ]


def measurements() -> list[Measurement]:
    return [rows]


def figures() -> dict[str, str]:
    headings = ["case", "reference", "simulated (95%)", "standard errors apart"]
    return {"references": table(headings, rows())}
