"""What a user should know before trusting, or waiting for, a test."""

import logging
import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from assembly_sim.evaluation.protocol import asked_protocol
from assembly_sim.evaluation.settings import SimulationSettings
from assembly_sim.io.runs.results import Comparison
from assembly_sim.model.activities import OVERHAUL, SERVICE
from assembly_sim.model.equipment import JOB_KEYS
from assembly_sim.model.members import members_of
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.spec import Line
from assembly_sim.model.station_spec import Station
from assembly_sim.model.timescales import cycle_time, life_in_cycles
from assembly_sim.policies.prices.pricing import why_unpriceable
from assembly_sim.policies.rules.tuning import least_tuning_cycles, tuning_seconds
from assembly_sim.sim.engines import budget
from assembly_sim.sim.engines.budget import Protocol
from assembly_sim.sim.engines.rollout import Sample
from assembly_sim.support.errors import InputError
from assembly_sim.support.intervals import Interval, half_width

log = logging.getLogger(__name__)

HEAVY_CV = 3
"""A time, or a Weibull life, with this coefficient of variation or more has a heavy tail."""
SKEW_FACTOR = 25
"""Cochran's rule: a 95% interval needs this many replications for each squared unit of skewness."""
SAVING_PRECISION = 0.025
"""The largest half-width of the saving's interval that draws no warning."""
OUTPUT_TOLERANCE = 0.05
"""The share by which the simulated output may miss the measured one without a warning."""
WARNED_HOURS = 1
"""A run that is expected to take so many hours draws a warning beforehand."""
REFUSED_HOURS = 1000
"""A run that is expected to take more hours than these is refused."""
TESTED_RULES = 4
"""About how many rules a command tests, if it tunes them."""


class PlannedWork(NamedTuple):
    """PlannedWork says what a command will do besides testing rules."""

    tunes: bool = False
    agents: bool = False
    training_decisions: int = 0


def warnings_before(
    spec: Line, line: LineArrays, settings: SimulationSettings, work: PlannedWork
) -> list[str]:
    """Return the warnings that need no simulation. Raises InputError if the work would not end."""
    protocol = asked_protocol(line, settings.eval)
    warnings = [
        *_duration_warnings(line, settings, protocol, work),
        *_heavy_tail_warnings(spec),
        *_endless_ageing_warnings(spec, line),
    ]
    if work.tunes and (reason := why_unpriceable(line)):
        warnings.append(
            f"Prices cannot describe this line, since {reason}. Its rule is searched for."
        )
    life = life_in_cycles(line) * cycle_time(line)
    lasts = f"A station lasts about {life:,.0f} {spec.time_unit}"
    if protocol.start == "new" and protocol.warmup < life:
        warnings.append(
            f"{lasts}, but the test starts new and warms up for {protocol.warmup:,.0f}, so wear "
            "counts for too little. Set eval.start=worn."
        )
    elif protocol.horizon < life:
        warnings.append(
            f"{lasts}, but a replication covers {protocol.horizon:,.0f}. It meets few failures, so "
            "the intervals may be too narrow. Raise eval.horizon, or describe a batch as one part."
        )
    return warnings


def log_warnings(warnings: list[str]) -> list[str]:
    """Log each warning, and return the same list."""
    for warning in warnings:
        log.warning(f"Warning: {warning}")
    return warnings


def skewness_warnings(samples: Mapping[str, Sample]) -> Iterator[str]:
    """Yield a warning for each policy whose mean profit depends on a few replications."""
    for name, sample in samples.items():
        profits = sample.profit
        deviation = profits.std()
        varies = deviation > 1e-9 * abs(profits).max()
        skewness = np.mean(((profits - profits.mean()) / deviation) ** 3) if varies else 0
        if SKEW_FACTOR * skewness**2 > max(budget.TEST.fewest, len(profits)):
            yield (
                f"A few replications weigh heavily on the profit of {name}, so its intervals may "
                "be too narrow. Raise eval.horizon or eval.replications."
            )


def vague_saving_warnings(saving: Interval) -> list[str]:
    """Return a warning if the saving's interval is too wide, on a line with long lives."""
    if (margin := half_width(saving)) <= SAVING_PRECISION:
        return []
    return [
        f"Lives are so long that the test knows the saving only to {100 * margin:.0f} points. "
        "For a narrower interval, raise eval.replications."
    ]


def measured_output_warnings(comparison: Comparison) -> list[str]:
    """Return a warning if the simulated output is far from what the plant has measured."""
    measured = comparison["good_per_hour"]
    simulated = comparison["simulated"]["mean"]
    if abs(gap := simulated / measured - 1) <= OUTPUT_TOLERANCE:
        return []
    return [
        f"Under {comparison['policy']} the model makes {simulated:.4g} good parts an hour, "
        f"{gap:+.0%} against the {measured:.4g} measured. Check its times, stops and "
        "yields before trusting its money."
    ]


def _heavy_tail_warnings(spec: Line) -> Iterator[str]:
    """Yield a warning if a time or a life of any station or spare has a heavy tail."""
    heavy = [station.name for station in spec.stations if max(_variations(station)) >= HEAVY_CV]
    heavy += [name for name, spare in spec.spares.items() if (spare.lead_time.cv or 0) >= HEAVY_CV]
    if heavy:
        places = heavy[0] if len(heavy) == 1 else f"{heavy[0]} and others"
        yield (
            f"A time or a life at {places} has a heavy tail: "
            "rare, very long ones decide the mean, so the intervals may be too narrow."
        )


def _endless_ageing_warnings(spec: Line, line: LineArrays) -> Iterator[str]:
    """Warn of a component that ages without end, since its costs then grow with the horizon."""
    components, jobs = line.components, line.jobs
    renewing = jobs["offered"] & np.isin(jobs["kind"], (SERVICE, OVERHAUL))
    if spec.practice:
        renewing &= np.isin(np.arange(len(jobs)), line.practice["job"])
    hazard_rises = components["weibull"] & (components["shape"] > 1)
    ageing = hazard_rises & (components["repair_restores"] == 0)
    ageing[jobs["component"][renewing]] = False
    if ageing.any():
        name = members_of(spec)[ageing.argmax()].type_name
        cause = "today's practice never services it" if spec.practice else "it has no service"
        yield (
            f"No repair renews {name}, and {cause}. It fails ever more often, so its costs grow "
            "with eval.horizon."
        )


def _variations(station: Station) -> Iterator[float]:
    """Yield the coefficient of variation of each time and each Weibull life at a station."""
    yield station.task_time.cv or 0
    yield from (time.cv or 0 for stop in station.stops for time in (stop.mtbf, stop.mttr))
    yield (station.access and station.access.time.cv) or 0
    yield (station.rework and station.rework.time.cv) or 0
    for component in station.fitted:
        if not component.wear:
            continue
        jobs = [getattr(component, key) for key in JOB_KEYS.values()]
        yield from (job.time.cv or 0 for job in jobs if job)
        if shape := component.wear.shape:
            yield math.sqrt(math.gamma(1 + 2 / shape) / math.gamma(1 + 1 / shape) ** 2 - 1)


def _duration_warnings(
    line: LineArrays, settings: SimulationSettings, protocol: Protocol, work: PlannedWork
) -> Iterator[str]:
    """Yield a warning if the command will take hours. Raises InputError if it would never end."""
    workload = budget.expected_workload(line)
    # Both costs are in seconds for each unit of simulated time.
    rule_cost = budget.seconds_for(line, workload, "thresholds")
    test_cost = rule_cost * (TESTED_RULES if work.tunes else 1)
    if settings.engine == "simpy":
        test_cost *= budget.SIMPY_SLOWNESS
    if work.agents:
        test_cost += budget.seconds_for(line, workload, "agents")
    tested_time = protocol.replications * (protocol.warmup + protocol.horizon)
    least_tuning = least_tuning_cycles(line) * cycle_time(line) * rule_cost
    tuning = max(settings.tuning.effort * tuning_seconds(line), least_tuning)
    seconds = {
        "eval.horizon or eval.replications": tested_time * test_cost,
        "tuning.effort": tuning if work.tunes else 0,
        "train.steps": work.training_decisions * len(line.stations) * budget.LEARNING_SECONDS,
    }
    if (hours := sum(seconds.values()) / 3600) < WARNED_HOURS:
        return

    remedy = f"Lower {max(seconds, key=seconds.__getitem__)}"
    limit: float = REFUSED_HOURS
    rates = budget.decision_rates(line) | budget.interruption_rates(line)
    if sum(rates.values()) > 10 * workload.operations:
        cause = max(rates, key=rates.__getitem__)
        remedy = f"Check {cause}, which makes {rates[cause] * cycle_time(line):,.0f} events a cycle"
        limit /= 10  # such a flood of events is nearly always a slip of units
    rounded_hours = float(f"{hours:.1g}")
    text = f"This run would take some {rounded_hours:,.0f} hours. {remedy}"
    if hours > limit:
        raise InputError(text)
    yield f"{text}, or wait."
