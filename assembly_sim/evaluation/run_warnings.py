"""What a user should know before trusting, or waiting for, a test."""

import logging
import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from assembly_sim.evaluation.protocol import asked_protocol
from assembly_sim.evaluation.settings import SimulationSettings
from assembly_sim.io.runs.results import Comparison, Scores
from assembly_sim.model.activities import OVERHAUL, SERVICE
from assembly_sim.model.equipment import JOB_KEYS
from assembly_sim.model.members import members_of
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.spec import Line
from assembly_sim.model.station_spec import Station
from assembly_sim.model.timescales import cycle_time, life_in_cycles
from assembly_sim.policies.prices.pricing import unpriceable
from assembly_sim.policies.rules.tuning import least_cycles, tuning_seconds
from assembly_sim.sim.engines import budget
from assembly_sim.sim.engines.budget import Protocol
from assembly_sim.sim.engines.rollout import Sample
from assembly_sim.support.errors import InputError
from assembly_sim.support.intervals import half_width

log = logging.getLogger(__name__)

HEAVY_CV = 3
"""A time, or a Weibull life, with this coefficient of variation or more has a heavy tail."""
SKEW_FACTOR = 25
"""Cochran's rule: a 95% interval needs this many replications for each squared unit of skewness."""
VAGUE, MEASURED_GAP = 0.025, 0.05
SLOW, HOPELESS = 1, 1000
"""Hours of work that are named beforehand, and that are refused."""
TESTED_RULES = 4
"""About how many rules a command tests, if it tunes them."""


class Work(NamedTuple):
    """What a command will do besides testing."""

    tunes: bool = False
    agents: bool = False
    training_decisions: int = 0


def warnings_before(
    spec: Line, line: LineArrays, settings: SimulationSettings, work: Work
) -> list[str]:
    """The warnings. Raises InputError for work that would never end."""
    protocol = asked_protocol(line, settings.eval)
    found = [
        *_duration(line, settings, protocol, work),
        *_heavy_tails(spec),
        *_never_renewed(spec, line),
    ]
    if work.tunes and (reason := unpriceable(line)):
        found.append(f"Prices cannot describe this line, since {reason}. Its rule is searched for.")
    life = life_in_cycles(line) * cycle_time(line)
    lasts = f"A station lasts about {life:,.0f} {spec.time_unit}"
    if protocol.start == "new" and protocol.warmup < life:
        found.append(
            f"{lasts}, but the test starts new and warms up for {protocol.warmup:,.0f}, so wear "
            "counts for too little. Set eval.start=worn."
        )
    elif protocol.horizon < life:
        found.append(
            f"{lasts}, but a replication covers {protocol.horizon:,.0f}. It meets few failures, so "
            "the intervals may be too narrow. Raise eval.horizon, or describe a batch as one part."
        )
    return found


def announced(warnings: list[str]) -> list[str]:
    """Logs them."""
    for warning in warnings:
        log.warning(f"Warning: {warning}")
    return warnings


def skewed_samples(samples: Mapping[str, Sample]) -> Iterator[str]:
    """A warning for each of these policies whose profit hangs on a few replications."""
    for name, sample in samples.items():
        spread, gaps = sample.profit.std(), sample.profit - sample.profit.mean()
        skewness = np.mean((gaps / spread) ** 3) if spread > 1e-9 * abs(sample.profit).max() else 0
        if SKEW_FACTOR * skewness**2 > max(budget.TEST.fewest, len(gaps)):
            yield (
                f"A few replications weigh heavily on the profit of {name}, so its intervals may "
                "be too narrow. Raise eval.horizon or eval.replications."
            )


def vague_saving(results: Scores) -> list[str]:
    saving = results["saving"]
    if (margin := half_width(saving)) <= VAGUE:
        return []
    return [
        f"Lives are so long that the test knows the saving only to {100 * margin:.0f} points. "
        "For a narrower interval, raise eval.replications."
    ]


def unlike_the_plant(measured: Comparison) -> list[str]:
    real, simulated = measured["good_per_hour"], measured["simulated"]["mean"]
    if abs(simulated / real - 1) <= MEASURED_GAP:
        return []
    return [
        f"Under {measured['policy']} the model makes {simulated:.4g} good parts an hour, "
        f"{simulated / real - 1:+.0%} against the {real:.4g} measured. Check its times, stops and "
        "yields before trusting its money."
    ]


def _heavy_tails(spec: Line) -> Iterator[str]:
    heavy = [station.name for station in spec.stations if max(_variations(station)) >= HEAVY_CV]
    heavy += [name for name, one in spec.spares.items() if (one.lead_time.cv or 0) >= HEAVY_CV]
    if heavy:
        yield (
            f"A time or a life at {heavy[0]}{' and others' * (len(heavy) > 1)} has a heavy tail: "
            "rare, very long ones decide the mean, so the intervals may be too narrow."
        )


def _never_renewed(spec: Line, line: LineArrays) -> Iterator[str]:
    """Warn of a component that ages without end, since its costs then grow with the horizon."""
    components, jobs = line.components, line.jobs
    renewing = jobs["offered"] & np.isin(jobs["kind"], (SERVICE, OVERHAUL))
    if spec.practice:
        renewing &= np.isin(np.arange(len(jobs)), line.practice["job"])
    ageing = (
        components["weibull"] & (components["shape"] > 1) & (components["repair_restores"] == 0)
    )
    ageing[jobs["component"][renewing]] = False
    if ageing.any():
        name = members_of(spec)[ageing.argmax()].type_name
        cause = "today's practice never services it" if spec.practice else "it has no service"
        yield (
            f"No repair renews {name}, and {cause}. It fails ever more often, so its costs grow "
            "with eval.horizon."
        )


def _variations(station: Station) -> Iterator[float]:
    yield station.task_time.cv or 0
    yield from (time.cv or 0 for stop in station.stops for time in (stop.mtbf, stop.mttr))
    yield (station.access and station.access.time.cv) or 0
    yield (station.rework and station.rework.time.cv) or 0
    for one in station.fitted:
        jobs = (getattr(one, key) for key in JOB_KEYS.values() if one.wear)
        yield from (job.time.cv or 0 for job in jobs if job)
        if shape := one.wear and one.wear.shape:
            yield math.sqrt(math.gamma(1 + 2 / shape) / math.gamma(1 + 1 / shape) ** 2 - 1)


def _duration(
    line: LineArrays, settings: SimulationSettings, protocol: Protocol, work: Work
) -> Iterator[str]:
    """Yield a warning if the command will take hours. Raises InputError if it would never end."""
    workload = budget.expected_workload(line)
    under_rule = budget.seconds_for(line, workload, "thresholds")
    testing = under_rule * (TESTED_RULES if work.tunes else 1)
    if settings.engine == "simpy":
        testing *= budget.SIMPY_SLOWNESS
    if work.agents:
        testing += budget.seconds_for(line, workload, "agents")
    tested_time = protocol.replications * (protocol.warmup + protocol.horizon)
    least_tuning = least_cycles(line) * cycle_time(line) * under_rule
    tuning = max(settings.tuning.effort * tuning_seconds(line), least_tuning)
    seconds = {
        "eval.horizon or eval.replications": tested_time * testing,
        "tuning.effort": tuning if work.tunes else 0,
        "train.steps": work.training_decisions * len(line.stations) * budget.LEARNING_SECONDS,
    }
    if (hours := sum(seconds.values()) / 3600) < SLOW:
        return

    remedy = f"Lower {max(seconds, key=seconds.__getitem__)}"
    rates = budget.decision_rates(line) | budget.interruption_rates(line)
    if sum(rates.values()) > 10 * workload.operations:
        cause = max(rates, key=rates.__getitem__)
        remedy = f"Check {cause}, which makes {rates[cause] * cycle_time(line):,.0f} events a cycle"
    text = f"This run would take some {float(f'{hours:.1g}'):,.0f} hours. {remedy}"
    if hours > HOPELESS:
        raise InputError(text)
    yield f"{text}, or wait."
