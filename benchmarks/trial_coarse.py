"""The steps of `trial.py` on the coarse lines and with no reports, which is much faster."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from assembly_sim.balancing.plans import home_arrays
from assembly_sim.calibration.fitted_line import RecordOptions, fitted_line
from assembly_sim.calibration.logs.options import LogOptions
from assembly_sim.calibration.logs.reader import read_history
from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.evaluation.log_check import types_unlike_log
from assembly_sim.evaluation.promise import add_gain_over_practice
from assembly_sim.evaluation.protocol import default_protocol
from assembly_sim.io.lines.line_file import line_in, load_line
from assembly_sim.model.actual import arrays_as_told
from assembly_sim.model.spec import Line
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.policies.rules.tuning import tune_rules
from assembly_sim.sim.engines.budget import Budget
from assembly_sim.support.progress import SILENT
from assembly_sim.training.settings import train_settings

BUDGET = Budget(0.5, 16, 200)
PRACTICE = Rule(practice=True)
SETTINGS = train_settings(overrides={"threads": 1})


def fitted(home: Path) -> Line:
    options = LogOptions(failure=("PM01",), preventive=("PM02",), time_unit="min")
    history, path = read_history([home / "export.csv"], options), home / "known.yaml"
    return line_in(fitted_line(path, load_line(path), history, RecordOptions(), home).text, path)


def tuned(spec: Line, effort: float) -> Rule:
    line = home_arrays(spec)
    as_today = types_unlike_log(spec, line, SETTINGS)
    return tune_rules(line, effort, as_today=as_today).best


def money(spec: Line, told: Line, rule: Rule) -> dict[str, float] | None:
    """What a rule that was tuned on `told` earns a year on `spec`, if the run would say."""
    actual = home_arrays(spec)
    test = Experiment(spec, actual, SETTINGS, default_protocol(actual))
    line = arrays_as_told(spec, told, actual.plans)
    experiment = replace(test, line=line).quick(BUDGET)
    experiment.prices[PRACTICE] = experiment.control_coefficients(rule)
    own, today = (
        experiment.variance_reduced(experiment.test(RulePolicy(experiment.line, one)), one)
        for one in (rule, PRACTICE)
    )
    results: Any = {}
    add_gain_over_practice(results, experiment, own, today, rule, SILENT)
    return dict(results["money_a_year"]) if "money_a_year" in results else None


def advice_on(home: Path, effort: float) -> dict[str, Any]:
    line, true = fitted(home), load_line(home / "true.yaml")
    rule = tuned(line, effort)
    return {"promised": money(line, line, rule), "earned": money(true, line, rule)}


def attainable_on(home: Path, effort: float) -> dict[str, Any]:
    true = load_line(home / "true.yaml")
    return {"attainable": money(true, true, tuned(true, effort))}
