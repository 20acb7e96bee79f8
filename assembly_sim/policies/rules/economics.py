"""When each component is best serviced, were it alone: the starting points of the search.

A life is cut into stages, and a service is tried at the end of each. By the renewal-reward theorem,
its cost rate is the expected cost from one job to the next over the expected wear time between.
"""

from typing import Any, NamedTuple

import numpy as np

from assembly_sim.model.equipment import component_types
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.timescales import machine_loads

STOP_WEIGHTS = (0.6, 0.0, 0.15, 0.3, 1.0, 2.0, 4.0)
"""The share of the line's output that a stop is taken to lose. Buffers and covers lower it, and a
wait for a crew raises it, so each is tried."""
WEIBULL_SHARES = np.append(0, 1 / (1 + np.exp(-np.linspace(-7, 6, 80))))
"""The worn shares at which a Weibull life is cut into stages."""


class Thresholds(NamedTuple):
    """Thresholds say when to service each type of component, as a level and as an age.

    An age is a time on the wear clock, in the line's time unit.
    """

    levels: Array
    ages: Array


class JobCosts(NamedTuple):
    """JobCosts hold what a component's planned job and its repair cost, lost output included."""

    planned: float
    failed: float
    worn_loss_rate: float
    """The loss by slowdown and scrap in each unit of wear time, were the component worn out."""


class _Stages(NamedTuple):
    """_Stages cut a life into n parts. `shares` and `ages` are those at the n + 1 boundaries."""

    shares: Array
    ages: Array
    failure_chances: Array
    """The chance of a sudden failure in each stage, once it is reached."""
    mean_times: Array
    """The mean wear time spent in each stage, once it is reached."""


def economic_starts(line: LineArrays) -> list[Thresholds]:
    """Return the thresholds of lowest cost for each share of output that a stop may lose."""
    return [economic_start(line, stop_weight) for stop_weight in STOP_WEIGHTS]


def economic_start(line: LineArrays, stop_weight: float, open_share: float = 1) -> Thresholds:
    """Return the level and the age at which each type of component alone is cheapest to service.

    A stop loses the share `stop_weight` of its machine's output, in `open_share` of a planned job.
    """
    types = component_types(line)
    best = [_best_threshold(line, component, stop_weight, open_share) for component in types]
    shares, ages = np.transpose(best)
    return Thresholds(shares * types["levels"], ages / types["stretch"] * line.parameters.quantum)


def job_costs_of(
    line: LineArrays, component: Any, stop_weight: float, open_share: float
) -> JobCosts:
    """Return about what a component's jobs cost, with the failures that they may plant.

    A stop of the busiest station loses the share `stop_weight` of its machine's output, and that of
    another station less. Only the `open_share` of a planned job's time loses any.
    """
    kinds = ("service", "overhaul", "repair")
    jobs = line.jobs[np.array([component[kind] for kind in kinds])]
    machine_count = line.stations["machines"][component["station"]]
    machine = line.machines[:][component["machine"]]
    load = max(0.1, machine_loads(line)[component["station"]])
    income_rate = line.parameters.value / line.parameters.cycle / machine_count
    lost_times = (jobs["time"]["mean"] + machine["access"]["mean"]) * [open_share, open_share, 1]
    costs = jobs["cost"] + machine["access_cost"] + stop_weight * load**2 * income_rate * lost_times
    planted = np.array([failures_planted(line, component, kind) for kind in kinds])
    costs += planted * costs[-1]
    lost_share = min(1, stop_weight) * load**2 * component["slowdown"] + component["scrap"] / load
    first_offered = jobs["offered"].argmax()
    return JobCosts(costs[first_offered], costs[-1], income_rate * lost_share)


def failures_planted(line: LineArrays, component: Any, job: str) -> float:
    """Return the failures that are expected to follow a job of this kind because of planted faults.

    A fault counts if it fails within half a life, about when the next job would remove it. Its
    repair may plant another.
    """

    def failure_chance_after(kind: str) -> float:
        fault = line.jobs["fault"][component[kind]]
        if not fault["chance"]:
            return 0.0
        return float(-fault["chance"] * np.expm1(-component["life"] / 2 / fault["life"]))

    return failure_chance_after(job) / max(0.01, 1 - failure_chance_after("repair"))


def _best_threshold(
    line: LineArrays, component: Any, stop_weight: float, open_share: float
) -> tuple[float, float]:
    """Return the worn share and the age at which a service gives the lowest cost rate.

    Where the component is to run to failure, the age is twice that at the end of its last stage.
    """
    if not component["wears"]:
        return 1.0, 0.0
    shares, ages, _, _ = _stages_of(component)
    if not line.jobs["offered"][[component["service"], component["overhaul"]]].any():
        return 1.0, 2 * ages[-1]
    costs = job_costs_of(line, component, stop_weight, open_share)
    best = 1 + _cost_rates(component, costs).argmin()
    runs_to_failure = best == len(ages) - 1
    return shares[best], 2 * ages[best] if runs_to_failure else ages[best]


def _cost_rates(component: Any, costs: JobCosts) -> Array:
    """Return the cost for each unit of wear time, if the service comes at the end of each stage."""
    shares, ages, failure_chances, mean_times = _stages_of(component)
    # A cycle runs from the boundary to which a service restores the component, to the next service.
    ends = np.arange(1, len(ages))
    restored_ages = ages[ends] * (1 - component["restores"]) * (1 + 1e-9)
    starts = np.minimum(np.searchsorted(ages, restored_ages, "right") - 1, ends - 1)
    if component["weibull"] and component["repair_restores"] < 0.5:
        # Under nearly minimal repair, the failures in a cycle are the rise in cumulative hazard.
        hazards = -np.log1p(-shares)
        failures = hazards[ends] - hazards[starts]
        return (costs.planned + costs.failed * failures) / (ages[ends] - ages[starts])
    survival = np.append(1, np.cumprod(1 - failure_chances))
    wear_losses = mean_times * costs.worn_loss_rate * shares[:-1] ** 2
    stage_costs = failure_chances * costs.failed + wear_losses
    cost_until = np.append(0, np.cumsum(survival[:-1] * stage_costs))
    time_until = np.append(0, np.cumsum(survival[:-1] * mean_times))
    last_job = np.where(ends == ends[-1], costs.failed, costs.planned)
    with np.errstate(divide="ignore", invalid="ignore"):
        cycle_costs = cost_until[ends] - cost_until[starts] + survival[ends] * last_job
        rates = cycle_costs / (time_until[ends] - time_until[starts])
    return np.nan_to_num(rates, nan=np.inf)


def _stages_of(component: Any) -> _Stages:
    """Cut a component's life into stages: its levels, or for Weibull wear at `WEIBULL_SHARES`."""
    if component["weibull"]:
        shares = WEIBULL_SHARES
        ages = component["scale"] * (-np.log1p(-shares)) ** (1 / component["shape"])
        wears_out = np.diff(shares) / (1 - shares[:-1])
    else:
        shares = np.linspace(0, 1, component["levels"] + 1)
        ages = shares * component["life"]
        wears_out = np.zeros(component["levels"])
        if component["uneven"]:
            ages = np.append(0, np.cumsum(component["stays"][: component["levels"]]))
    lengths = np.diff(ages)
    no_shock = 1 / (1 + component["shock"] * shares[:-1] ** 2 * lengths)
    failure_chances = 1 - (1 - wears_out) * no_shock
    return _Stages(shares, ages, failure_chances, lengths * no_shock * (1 - wears_out / 2))


def money_scale(line: LineArrays) -> float:
    """Return about what a service costs with its lost output, and at least three parts' value."""
    parameters = line.parameters
    components = line.components[line.components["wears"]]
    services, repairs = (line.jobs[components[kind]] for kind in ("service", "repair"))
    jobs = np.where(services["offered"], services, repairs)
    machines = line.stations["machines"][components["station"]]
    costs = jobs["cost"] + parameters.value * jobs["time"]["mean"] / parameters.cycle / machines
    mean_cost = costs.mean() if len(costs) else 0
    return float(max(mean_cost, 3 * parameters.value / parameters.lot)) or 1.0
