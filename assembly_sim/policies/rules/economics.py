"""When each component is best serviced, were it alone: the starting points of the search."""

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
"""The worn shares at which a Weibull life is cut into stretches."""


class Thresholds(NamedTuple):
    """[K] thresholds, as levels and as times on the wear clock in the line's time unit."""

    levels: Array
    ages: Array


def economic_starts(line: LineArrays) -> list[Thresholds]:
    """One for each of `STOP_WEIGHTS`."""
    return [economic_start(line, weight) for weight in STOP_WEIGHTS]


def economic_start(line: LineArrays, weight: float, open_share: float = 1) -> Thresholds:
    """Only the `open_share` of a planned job's time loses output."""
    types = component_types(line)
    shares, ages = np.transpose([_best_threshold(line, one, weight, open_share) for one in types])
    return Thresholds(shares * types["levels"], ages / types["stretch"] * line.parameters.quantum)


class JobCosts(NamedTuple):
    """Of a component's jobs, with the output that they lose."""

    planned: float
    failed: float
    losing: float
    """For each unit of wear time, by slowdown and scrap, were it worn out."""


def job_costs_of(line: LineArrays, parameters: Any, weight: float, open_share: float) -> JobCosts:
    jobs = line.jobs[
        np.array([parameters["service"], parameters["overhaul"], parameters["repair"]])
    ]
    machines = line.stations["machines"][parameters["station"]]
    machine = line.machines[:][parameters["machine"]]
    busy = max(0.1, machine_loads(line)[parameters["station"]])
    income = line.parameters.value / line.parameters.cycle / machines
    times = (jobs["time"]["mean"] + machine["access"]["mean"]) * [open_share, open_share, 1]
    costs = jobs["cost"] + machine["access_cost"] + weight * busy**2 * income * times
    losing = income * (
        min(1, weight) * busy**2 * parameters["slowdown"] + parameters["scrap"] / busy
    )
    planted = [failures_planted(line, parameters, job) for job in ("service", "overhaul", "repair")]
    costs += np.array(planted) * costs[-1]
    return JobCosts(costs[jobs["offered"].argmax()], costs[-1], losing)


def failures_planted(line: LineArrays, parameters: Any, job: str) -> float:
    """Return the failures that are expected to follow a job of this kind because of planted faults.

    A fault counts if it fails within half a life, about when the next job would remove it. Its
    repair may plant another.
    """

    def chance_of(kind: str) -> float:
        fault = line.jobs["fault"][parameters[kind]]
        return fault["chance"] and -fault["chance"] * np.expm1(
            -parameters["life"] / 2 / fault["life"]
        )

    return float(chance_of(job) / max(0.01, 1 - chance_of("repair")))


def _best_threshold(
    line: LineArrays, parameters: Any, weight: float, open_share: float
) -> tuple[float, float]:
    """The worn share and the age with the lowest cost for each unit of wear time."""
    if not parameters["wears"]:
        return 1.0, 0.0
    shares, ages, _, _ = _stretches(parameters)
    if not line.jobs["offered"][[parameters["service"], parameters["overhaul"]]].any():
        return 1.0, 2 * ages[-1]
    best = 1 + cost_rates(parameters, job_costs_of(line, parameters, weight, open_share)).argmin()
    return shares[best], ages[best] * (2 if best == len(ages) - 1 else 1)


def cost_rates(parameters: Any, prices: JobCosts) -> Array:
    """For each unit of wear time, with a service at the end of each stretch of its life."""
    (shares, ages, fails, spans), (planned, failed, losing) = _stretches(parameters), prices
    alive = np.append(1, np.cumprod(1 - fails))
    spent = np.append(
        0, np.cumsum(alive[:-1] * (fails * failed + spans * losing * shares[:-1] ** 2))
    )
    lived = np.append(0, np.cumsum(alive[:-1] * spans))
    ends = np.arange(1, len(ages))
    left = (
        np.searchsorted(ages, ages[ends] * (1 - parameters["restores"]) * (1 + 1e-9), "right") - 1
    )
    left = np.minimum(left, ends - 1)
    if parameters["weibull"] and parameters["repair_restores"] < 0.5:  # nearly minimal repair
        hazards = -np.log1p(-shares)
        return (planned + failed * (hazards[ends] - hazards[left])) / (ages[ends] - ages[left])
    last_job = np.where(ends == ends[-1], failed, planned)
    with np.errstate(divide="ignore", invalid="ignore"):
        rates = (spent[ends] - spent[left] + alive[ends] * last_job) / (lived[ends] - lived[left])
    return np.nan_to_num(rates, nan=np.inf)


def _stretches(parameters: Any) -> tuple[Array, Array, Array, Array]:
    """A life in n stretches: the worn share and the age at their n + 1 ends; and for each, the
    chance of a sudden failure in it and the mean time spent in it.
    """
    if parameters["weibull"]:
        shares = WEIBULL_SHARES
        ages = parameters["scale"] * (-np.log1p(-shares)) ** (1 / parameters["shape"])
        breaks = np.diff(shares) / (1 - shares[:-1])
    else:
        shares = np.linspace(0, 1, parameters["levels"] + 1)
        ages, breaks = shares * parameters["life"], np.zeros(parameters["levels"])
        if parameters["uneven"]:
            ages = np.append(0, np.cumsum(parameters["stays"][: parameters["levels"]]))
    escapes = 1 / (1 + parameters["shock"] * shares[:-1] ** 2 * np.diff(ages))
    return shares, ages, 1 - (1 - breaks) * escapes, np.diff(ages) * escapes * (1 - breaks / 2)


def money_scale(line: LineArrays) -> float:
    """About what a service costs, lost production included, and at least a few parts."""
    components, parameters = line.components[line.components["wears"]], line.parameters
    services, repairs = (line.jobs[components[kind]] for kind in ("service", "repair"))
    jobs = np.where(services["offered"], services, repairs)
    machines = line.stations["machines"][components["station"]]
    costs = jobs["cost"] + parameters.value * jobs["time"]["mean"] / parameters.cycle / machines
    return (
        float(max(costs.mean() if len(costs) else 0, 3 * parameters.value / parameters.lot)) or 1.0
    )
