"""The jobs in the plant's log, beside those simulated under its practice."""

import math
from typing import cast

import numpy as np
from scipy.special import gammainc, gammaincc

from assembly_sim.evaluation.experiment import Experiment
from assembly_sim.evaluation.failure_timing import compared_timing, timing_counts
from assembly_sim.evaluation.protocol import default_protocol
from assembly_sim.evaluation.settings import SimulationSettings
from assembly_sim.io.runs.results import JobCounts, LogCheck, Scores, disagreements
from assembly_sim.model.members import types_of
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.real_calendar import working_year
from assembly_sim.model.records import Array
from assembly_sim.model.spec import Line
from assembly_sim.model.units import unit_of
from assembly_sim.policies.rules.policy import RulePolicy
from assembly_sim.policies.rules.rule import Rule
from assembly_sim.sim.engines import budget

FALSE_ALARMS = 0.002
"""The chance that a line which is right has a count of failures so far out."""
LEAST_GAP = 0.3
"""Of the larger of two counts. A smaller difference is never called clear."""
WHOLE_LINE = "all"


def has_log(spec: Line) -> bool:
    logged = any(one.spec.logged and one.spec.wear for one in types_of(spec))
    return bool(logged and spec.practice and unit_of(spec.time_unit))


def log_check(test: Experiment) -> list[LogCheck]:
    """For each component of a line that `has_log`, and last for all of them together."""
    experiment = test.quick(budget.LOG_CHECK)
    spec, components = experiment.spec, experiment.line.components
    sample, year = (
        experiment.test(RulePolicy(experiment.line, Rule(practice=True))),
        working_year(spec),
    )
    started = sample.jobs["started"]
    jobs = (
        sample.components["failures"],
        started[:, components["service"]] + started[:, components["overhaul"]],
    )
    totals = np.array([np.bincount(components["type"], one.sum(axis=0)) for one in jobs]).T
    simulated_time = sample.horizon * len(started)
    owners = [
        (one, logged) for one in types_of(spec) if one.spec.wear and (logged := one.spec.logged)
    ]
    counted = np.array([(logged.failures, logged.services) for _, logged in owners], float)
    spans = np.array([[logged.over] for _, logged in owners])
    expected = totals[[one.type for one, _ in owners]] * spans / simulated_time
    machines = [spec.stations[one.station].machines for one, _ in owners]
    chance, checks = FALSE_ALARMS / (len(owners) + 1), []
    timings = np.array([timing_counts(member.spec) for member, _ in owners])
    groups = [(one.type_name, [n]) for n, (one, _) in enumerate(owners)]
    for name, rows in groups + [(WHOLE_LINE, list(range(len(owners))))] * (len(owners) > 1):
        real, model = counted[rows].sum(axis=0), expected[rows].sum(axis=0)
        noise = spans[rows].mean() / simulated_time
        agrees = (
            _failures_agree(real[0], model[0], noise, chance),
            _services_agree(real, model, sum(machines[n] for n in rows)),
        )
        rates = ((one[rows] / spans[rows]).sum(axis=0) * year for one in (counted, expected))
        failures, services = (
            JobCounts(logged=float(a), simulated=float(b), agree=bool(agree))
            for a, b, agree in zip(*rates, agrees, strict=True)
        )
        checks.append(LogCheck(component=name, failures=failures, services=services))
        if timing := compared_timing(timings[rows].sum(axis=0), chance):
            checks[-1]["timing"] = timing
    return checks


def _failures_agree(logged: float, expected: float, noise: float, chance: float) -> bool:
    """By Poisson's tails. `noise` is what one simulated failure adds to `expected`."""
    margin = 2 * math.sqrt((expected + noise) * noise)
    too_many = logged and gammainc(logged, expected + margin) < chance / 2
    too_few = gammaincc(logged + 1, max(0, expected - margin)) < chance / 2
    return _is_near(logged, expected) or not (too_many or too_few)


def _services_agree(logged: Array, expected: Array, machines: int) -> bool:
    """They are regular, but for one at either end of the log, and those that failures put off."""
    slack = 2 * machines + 2 * math.sqrt(max(logged[0], expected[0]))
    return _is_near(logged[1], expected[1]) or bool(abs(logged[1] - expected[1]) <= slack)


def _is_near(one: float, other: float) -> bool:
    return abs(one - other) <= LEAST_GAP * max(one, other)


def types_unlike_log(spec: Line, line: LineArrays, settings: SimulationSettings) -> list[int]:
    """Check the line against its log, and return the types of component that fail the check."""
    if not has_log(spec):
        return []
    return failing_types(spec, log_check(Experiment(spec, line, settings, default_protocol(line))))


def failing_types(spec: Line, checks: list[LogCheck]) -> list[int]:
    """Return the types that fail these checks. If the whole line fails, every logged one does."""
    names = {name for name, *_ in disagreements(cast(Scores, {"log_check": checks}))}
    return [
        member.type
        for member in types_of(spec)
        if member.spec.logged and names & {member.type_name, WHOLE_LINE}
    ]
