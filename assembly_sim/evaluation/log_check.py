"""Checking the jobs in the plant's log against those simulated under its practice.

The counts of failures are compared by the tails of a Poisson distribution, those of services within
a slack, and the timing of failures by `failure_timing`. The chance of a false alarm is divided
evenly among the components and the whole line.
"""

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
from assembly_sim.sim.engines.rollout import Sample

FALSE_ALARM_CHANCE = 0.002
"""The chance that a line which is right fails the check of its failures."""
LEAST_GAP = 0.3
"""Two counts agree if they differ by no more than this share of the larger."""
WHOLE_LINE = "all"


def has_log(spec: Line) -> bool:
    """Return whether a line can be checked: it has logged jobs, a practice and a real time unit."""
    logged = any(member.spec.logged and member.spec.wear for member in types_of(spec))
    return bool(logged and spec.practice and unit_of(spec.time_unit))


def log_check(test: Experiment) -> list[LogCheck]:
    """Compare the log with a quick simulation of the practice, on a line that `has_log`.

    There is a check for each logged type of component and, if there are several, one for them all.
    """
    experiment = test.quick(budget.LOG_CHECK)
    spec = experiment.spec
    sample = experiment.test(RulePolicy(experiment.line, Rule(practice=True)))
    simulated_time = sample.horizon * len(sample.profit)

    members = [member for member in types_of(spec) if member.spec.wear and member.spec.logged]
    logs = [member.spec.logged for member in members if member.spec.logged]
    spans = np.array([[log.over] for log in logs])
    logged = np.array([(log.failures, log.services) for log in logs], float)
    simulated = _job_totals(experiment.line, sample)[[member.type for member in members]]
    expected = simulated * spans / simulated_time
    timings = np.array([timing_counts(member.spec) for member in members])

    groups = [(member.type_name, [row]) for row, member in enumerate(members)]
    if len(members) > 1:
        groups.append((WHOLE_LINE, list(range(len(members)))))
    chance = FALSE_ALARM_CHANCE / (len(members) + 1)
    year = working_year(spec)
    checks = []
    for name, rows in groups:
        logged_jobs = logged[rows].sum(axis=0)
        expected_jobs = expected[rows].sum(axis=0)
        resolution = spans[rows].mean() / simulated_time
        machines = sum(spec.stations[members[row].station].machines for row in rows)
        agreements = (
            _failures_agree(logged_jobs[0], expected_jobs[0], resolution, chance),
            _services_agree(logged_jobs, expected_jobs, machines),
        )
        logged_rates = (logged[rows] / spans[rows]).sum(axis=0) * year
        expected_rates = (expected[rows] / spans[rows]).sum(axis=0) * year
        failures, services = (
            JobCounts(logged=float(in_log), simulated=float(in_model), agree=bool(agree))
            for in_log, in_model, agree in zip(
                logged_rates, expected_rates, agreements, strict=True
            )
        )
        check = LogCheck(component=name, failures=failures, services=services)
        if timing := compared_timing(timings[rows].sum(axis=0), chance):
            check["timing"] = timing
        checks.append(check)
    return checks


def _job_totals(line: LineArrays, sample: Sample) -> Array:
    """Return each type's failures, and its services and overhauls, in a sample, as [types, 2]."""
    components = line.components
    started = sample.jobs["started"]
    failures = sample.components["failures"].sum(axis=0)
    services = (started[:, components["service"]] + started[:, components["overhaul"]]).sum(axis=0)
    return np.array([np.bincount(components["type"], jobs) for jobs in (failures, services)]).T


def _failures_agree(logged: float, expected: float, resolution: float, chance: float) -> bool:
    """Return whether the logged failures are near those expected, or within Poisson's tails.

    `resolution` is what one simulated failure adds to `expected`, and `chance` that of both tails.
    """
    margin = 2 * math.sqrt((expected + resolution) * resolution)  # for the simulation's noise
    too_many = logged and gammainc(logged, expected + margin) < chance / 2
    too_few = gammaincc(logged + 1, max(0, expected - margin)) < chance / 2
    return _is_near(logged, expected) or not (too_many or too_few)


def _services_agree(logged: Array, expected: Array, machines: int) -> bool:
    """Return whether the logged services fit those expected. Each array is (failures, services).

    Services are regular, but for one at either end of a machine's log, and those that failures
    put off.
    """
    logged_failures, logged_services = logged
    expected_failures, expected_services = expected
    slack = 2 * machines + 2 * math.sqrt(max(logged_failures, expected_failures))
    is_within_slack = bool(abs(logged_services - expected_services) <= slack)
    return _is_near(logged_services, expected_services) or is_within_slack


def _is_near(logged: float, expected: float) -> bool:
    """Return whether two counts differ by no more than `LEAST_GAP` of the larger."""
    return abs(logged - expected) <= LEAST_GAP * max(logged, expected)


def types_unlike_log(spec: Line, line: LineArrays, settings: SimulationSettings) -> list[int]:
    """Check the line against its log, and return the types of component that fail the check.

    There are none if the line cannot be checked; see `has_log`.
    """
    if not has_log(spec):
        return []
    return failing_types(spec, log_check(Experiment(spec, line, settings, default_protocol(line))))


def failing_types(spec: Line, checks: list[LogCheck]) -> list[int]:
    """Return the types that fail these checks. If the whole line fails, every logged type does."""
    names = {name for name, *_ in disagreements(cast(Scores, {"log_check": checks}))}
    return [
        member.type
        for member in types_of(spec)
        if member.spec.logged and names & {member.type_name, WHOLE_LINE}
    ]
