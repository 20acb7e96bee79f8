"""From an export to advice, on invented plants that obey our model: docs/validation.md.

For each plant, a line is fitted to its export and its engineer's guesses. The best rule of that
line is the advice, and makes a promise. The same rule on the true line gives what it earns, and the
true line's own best rule what was attainable. All is scored on the coarse lines, to save time.
"""

import math
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import trial_plants
from measuring import FOLDER, Measurement, kept
from pages import table_of

from assembly_sim.api import fit_line
from assembly_sim.balancing.plans import home_arrays
from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.evaluation.log_check import types_unlike_log
from assembly_sim.evaluation.promise import add_gain_over_practice
from assembly_sim.evaluation.protocol import default_protocol
from assembly_sim.io.lines.line_file import load_line
from assembly_sim.model.actual import arrays_as_told
from assembly_sim.model.spec import Line
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.tuning import tune_rules
from assembly_sim.sim.engines.budget import Budget
from assembly_sim.support.progress import SILENT
from assembly_sim.training.settings import train_settings

PLANTS = range(20)
BUDGET = Budget(0.5, 16, 200)
PRACTICE = Rule(practice=True)
SETTINGS = train_settings(overrides={"threads": 1})


class Outcome(NamedTuple):
    """What a plant's advice came to, in money a year over today's practice."""

    attainable: float
    promised: float
    low: float
    high: float
    earned: float


def fitted(home: Path) -> Line:
    export = {"log": home / "export.csv", "failure": "PM01", "preventive": "PM02"}
    fit = fit_line(home / "fit", progress=False, line_file=home / "known.yaml", **export)
    return load_line(fit["line_file"])


def tuned(spec: Line) -> Rule:
    line = home_arrays(spec)
    as_today = types_unlike_log(spec, line, SETTINGS)
    return tune_rules(line, as_today=as_today).best


def money(spec: Line, told: Line, rule: Rule) -> dict[str, float] | None:
    """What a rule that was tuned on `told` earns a year on `spec`, if the run would say."""
    actual = home_arrays(spec)
    test = Experiment(spec, actual, SETTINGS, default_protocol(actual))
    line = arrays_as_told(spec, told, actual.plans)
    experiment = replace(test, line=line).quick(BUDGET)
    own, today = (
        experiment.variance_reduced(experiment.test(RulePolicy(experiment.line, one)), rule)
        for one in (rule, PRACTICE)
    )
    results: Any = {}
    add_gain_over_practice(results, experiment, own, today, rule, SILENT)
    return dict(results["money_a_year"]) if "money_a_year" in results else None


@kept
def scored(plant: int) -> Outcome:
    """Score a plant's advice. Advice that promises nothing is taken to change nothing."""
    home = FOLDER / "trial" / f"plant{plant}"
    shutil.rmtree(home, ignore_errors=True)
    trial_plants.write(plant, home)
    true, line = load_line(home / "true.yaml"), fitted(home)
    best = money(true, true, tuned(true))["mean"]
    rule = tuned(line)
    promise = money(line, line, rule)
    if promise is None:
        return Outcome(best, 0, math.nan, math.nan, 0)
    earned = money(true, line, rule)["mean"]
    attainable = max(best, earned)  # also where the tuning of the true line missed it
    return Outcome(attainable, promise["mean"], promise["low"], promise["high"], earned)


def summary() -> dict[str, str]:
    outcomes = [Outcome(*scored(plant)) for plant in PLANTS]
    total = Outcome(*map(sum, zip(*outcomes, strict=True)))
    held = sum(plant.low <= plant.earned <= plant.high for plant in outcomes)
    return {
        "earned, of what was attainable": f"{total.earned / total.attainable:.0%}",
        "promised, of what was earned": f"{total.promised / total.earned:.0%}",
        "the interval holds": f"{held} of {len(outcomes)}",
        "plants that lose": str(sum(plant.earned < 0 for plant in outcomes)),
    }


def measurements() -> list[Measurement]:
    return [partial(scored, plant) for plant in PLANTS]


def figures() -> dict[str, str]:
    return {"trial": table_of([summary()])}
