"""What it costs to date a component's next job at each minute.

Until that minute it wears, and may fail or reach the reading at which it is serviced at once.
Either ends the course, and the outlook's values take over, as they do after the job:

    cost(t) = what wear and those ends cost before t + alive(t) (price(t) + value after the job)

A minimal repair leaves an age as it was, so there a failure costs its price and the course goes on.
Nothing can be done before the first free minute, so the costs hold if it lasts until then.
"""

from typing import NamedTuple

import numpy as np

from assembly_sim.model.records import Array
from assembly_sim.model.wear_laws import fault_left
from assembly_sim.operations.work_orders.outlook import Outlook, rounded
from assembly_sim.operations.work_orders.standing import SURE, Standing

GONE = 1e-5
"""A course is followed until its chance to go on is so small."""
NEAR = 8 * 60
"""A job is wanted at a minute if the programme does it within so many of that."""


class Course(NamedTuple):
    """At each of some `minutes`. Between them, all is linear."""

    minutes: Array
    alive: Array
    risks: Array
    """The chance that it has failed since its standing."""
    costs: dict[str, Array]
    """By job, without the job's price."""
    undated: float
    """The cost with no date."""
    wanted: Array
    """The chance that its wear then calls for a service or an overhaul."""
    chances: Array | None = None
    """[minutes, states]"""


def _minutes(outlook: Outlook, standing: Standing, free: int) -> Array:
    return np.union1d([standing.minute, free], outlook.knots[outlook.knots > standing.minute])


def by_age(outlook: Outlook, standing: Standing, free: int, pace: float, counted: float) -> Course:
    """An age needs no chain. Past the chain's oldest, its hazard is taken to grow no more.

    The costs go by the `counted` age, as the priced rule does, and the risks by the true one.
    """
    parameters, chain, minutes = (
        outlook.parameters,
        outlook.chain,
        _minutes(outlook, standing, free),
    )
    wear = outlook.clock[minutes] - outlook.clock[standing.minute]
    ages, oldest = counted + pace * wear, chain.readings[-1]
    quantum = outlook.tariff.line.parameters.quantum
    scale, shape = parameters["scale"] * quantum, parameters["shape"]

    def sudden(hazards: Array) -> Array:
        """Return the cumulative hazard of shocks and of failures that ignore age."""
        rates = parameters["shock"] * np.expm1(-hazards) ** 2 + parameters["random_rate"]
        return _summed(rates / quantum, wear)

    true = np.minimum((standing.age + pace * wear) / scale, 1e12 ** (1 / shape)) ** shape
    risks = np.where(wear > 0, -np.expm1(true[0] - true - sudden(true)), 0)
    risks[(true[0] >= 0.99e12) & (wear > 0)] = 1
    hazards = (np.minimum(ages, oldest) / scale) ** shape
    hazards = hazards * (1 + shape * np.maximum(0, ages / oldest - 1)) + sudden(hazards)
    first, is_minimal = np.searchsorted(minutes, free), parameters["repair_restores"] == 0
    hazards = hazards[first:] - hazards[first]
    alive = np.ones(len(hazards)) if is_minimal else np.exp(-hazards)
    length = max(2, (alive > GONE).sum() + 1)
    own, alive = slice(first, first + length), alive[:length]
    minutes, ages, wear = minutes[own], ages[own], wear[own]
    failures = alive[:-1] * -np.expm1(-np.diff(hazards[:length]))

    def by_state(rows: Array, services: int, ages: Array) -> Array:
        places = np.interp(ages, chain.readings, np.arange(count := len(chain.readings)))
        low = places.astype(int).clip(max=count - 2)
        left, column = np.arange(len(ages)), min(services, chain.columns - 1) * count
        below, above = (rows[left, column + low + step] for step in (0, 1))
        return below + (places - low) * (above - below)

    values, waited = (outlook.at(table, minutes) for table in (outlook.values, outlook.waited))
    running = np.interp(ages, chain.readings, outlook.running[: len(chain.readings)])
    before = _summed(running * alive, wear)
    services = 0 if parameters["repair_restores"] == 1 else standing.services
    repaired = by_state(values, services, ages * (1 - parameters["repair_restores"]))
    before[1:] += (failures * (outlook.failure + (0 if is_minimal else repaired[1:]))).cumsum()
    after = {
        "service": by_state(waited, standing.services + 1, ages * (1 - parameters["restores"])),
        "overhaul": waited[:, 0],
    }
    return Course(
        minutes=minutes,
        alive=alive,
        risks=_with_fault(outlook, standing, risks[own], minutes),
        costs={job: before + alive * (after[job] + outlook.planted[job]) for job in outlook.jobs},
        undated=before[-1] + alive[-1] * by_state(values, standing.services, ages)[-1],
        wanted=np.ones(len(minutes)),
    )


def by_level(outlook: Outlook, standing: Standing, free: int, at_once: float) -> Course:
    """From the reading `at_once` its condition takes over, unless it is there already."""
    assert standing.chances is not None
    chain, minutes = outlook.chain, _minutes(outlook, standing, free)
    leaves = chain.readings[chain.cells % len(chain.readings)] >= at_once
    leaves &= standing.chances @ leaves < SURE
    first, arriving = np.searchsorted(minutes, free), [standing.chances]
    repaired, paid, floor = [np.zeros(len(leaves))], [0.0], 0.0
    for n, wear in enumerate(rounded(np.diff(outlook.clock[minutes]))):
        held, (lasts, moves, costs) = arriving[-1] * ~leaves, outlook.step(wear)
        floor = GONE * held.sum() if n == first else floor
        if n > first and held.sum() <= floor:
            break
        arriving.append(held @ lasts)
        repaired.append(held @ moves - arriving[-1])
        paid.append(held @ costs)
    arrived, minutes = np.array(arriving[first:]), minutes[first : len(arriving)]
    total = max(1e-200, arrived[0] @ ~leaves)
    held, values = arrived * ~leaves / total, outlook.at(outlook.values, minutes)
    after_repairs = (np.array(repaired[first:]) * values).sum(axis=1)
    ended = (paid[first:] + after_repairs + (arrived * values) @ leaves) / total
    before, waited = np.append(0, ended[1:].cumsum()), outlook.at(outlook.waited, minutes)
    counts = np.vstack([0 * leaves, outlook.mends.cumsum(axis=0)])
    near = (np.searchsorted(outlook.knots, minutes + later) for later in (NEAR, -NEAR))
    mends, gone = np.greater(*(counts[slots] for slots in near)), arrived[0] @ leaves / total
    wanted = (held * mends).sum(axis=1) / held.sum(axis=1).clip(1e-300)
    alive, risks = held.sum(axis=1), np.sum(repaired, axis=1).cumsum()[first:]
    after = {job: (held @ chain.jobs[job] * waited).sum(axis=1) for job in outlook.jobs}
    return Course(
        minutes=minutes,
        alive=alive,
        risks=_with_fault(outlook, standing, risks, minutes),
        costs={job: before + after[job] + alive * outlook.planted[job] for job in outlook.jobs},
        undated=before[-1] + held[-1] @ values[-1],
        wanted=(gone + wanted) / (gone + 1),
        chances=held,
    )


def _with_fault(outlook: Outlook, standing: Standing, risks: Array, minutes: Array) -> Array:
    """Return the chances of a failure by these minutes, with any fault of its last job."""
    line = outlook.tariff.line
    fault = line.jobs["fault"].view(np.recarray)[standing.last_job]
    if not fault.chance:
        return risks
    wear = (outlook.clock[minutes] - outlook.clock[standing.minute]) / line.parameters.quantum
    is_planted = fault_left(fault, standing.run[1] / line.parameters.quantum)
    return 1 - (1 - risks) * (1 + is_planted * np.expm1(-wear / fault.life))


def _summed(rates: Array, times: Array) -> Array:
    return np.append(0, (np.diff(times) * (rates[1:] + rates[:-1]) / 2).cumsum())
