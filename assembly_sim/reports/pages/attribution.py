"""Sharing out the gain of one policy over another among the components, from the test's ledgers.

The cash that each component saves is in the ledger. The extra output is known only for the line,
so each component's part is first estimated from the open time and the parts that it no longer
loses. These estimates are then reconciled with the line's total by least squares, as measurements
are with a mass balance.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from assembly_sim.io.runs.results import Kpis, StationKpis
from assembly_sim.model.activities import ACTIVITIES
from assembly_sim.model.members import Member, members_by_machine, members_of
from assembly_sim.model.records import Array
from assembly_sim.model.segments import segments_of
from assembly_sim.model.spec import Line
from assembly_sim.model.timescales import time_share

JOB_KEYS = {
    "failure": "corrective",
    "service": "preventive",
    "overhaul": "overhaul",
    "inspection": "inspection",
}
"""The line file's key for each job that the KPIs count."""
UP = [activity.name for activity in ACTIVITIES if not activity.down and activity.name != "closed"]
IDLE = [activity.name for activity in ACTIVITIES if activity.idle]
COMMON_ERROR = 0.4
"""The relative standard error that all the estimates of output share."""
SINGLE_ERROR = 0.3
"""The relative standard error of each estimate of output, independent of the others."""
MOST_DEVIATIONS = 2
"""Output beyond so many standard deviations from the estimates is put down to no component."""
WINDOW_JOB_WEIGHT = 0.05
"""The weight of a job that waits for a window, since it seldom takes open time."""
NEGLIGIBLE_REST = 0.02
"""A remainder under this share of all the worths is added to the largest of them."""


@dataclass(frozen=True)
class Worth:
    """A Worth is a gain split by its sources, as money in some stretch of time."""

    cash: float = 0.0
    output: float = 0.0
    moves: float = 0.0

    @property
    def total(self) -> float:
        return self.cash + self.output + self.moves

    def __add__(self, other: "Worth") -> "Worth":
        return Worth(self.cash + other.cash, self.output + other.output, self.moves + other.moves)

    def times(self, factor: float) -> "Worth":
        """Return this worth with each of its sources multiplied by `factor`."""
        return Worth(self.cash * factor, self.output * factor, self.moves * factor)


class Ledger(NamedTuple):
    """A Ledger holds a policy's KPIs, and the jobs for which it waits for a window."""

    kpis: Kpis
    in_window: Collection[tuple[str, str]] = ()
    """The jobs that wait for a window, each as a component's name and a kind of job."""

    def machine(self, member: Member) -> StationKpis:
        """Return the KPIs of a component's machine, which old results may have as its station's."""
        return self.kpis.get("machines", self.kpis["stations"])[member.machine_name]

    def component(self, member: Member) -> Mapping[str, Any]:
        """Return the KPIs of a component, which old results may have as its machine's."""
        return self.kpis.get("components", {}).get(member.name) or self.machine(member)

    def rate(self, member: Member, job: str) -> float:
        """Return how often the component gets this kind of job, per unit of time."""
        return _mean(self.component(member), f"{job}_rate")

    def spent(self, member: Member, job: str) -> float:
        """Return what this kind of job on the component costs, per unit of time."""
        return -_mean(self.component(member)["profit"], f"{job}s")

    def time_share(self, member: Member, *activities: str) -> float:
        """Return the share of time that the component's machine spends in these activities."""
        return sum(_mean(self.machine(member)["time"], activity) for activity in activities)


class Shares(NamedTuple):
    """Shares splits the gain in one unit of time into three parts, which add up to it."""

    components: dict[str, Worth]
    moves: Worth
    rest: Worth


def shared_gain(
    spec: Line, today: Ledger, advised: Ledger, changed: Collection[str], moves_output: float | None
) -> Shares:
    """Share the gain among the `changed` components, the moved tasks and the rest of the line.

    `moves_output` is what moved tasks add to the output. If it is None, they are credited with all
    the output that the components do not explain.
    """
    members = [member for member in members_of(spec) if member.name in changed]
    hour_values = _hour_values(spec, advised)
    lost_today, lost_advised = (_lost_output(spec, side, hour_values) for side in (today, advised))
    cash = np.array([_cash_saved(member, today, advised) for member in members])
    output = np.array([lost_today[m.name] - lost_advised[m.name] for m in members])
    controls = np.array(
        [
            _control_adjustment(member, advised) - _control_adjustment(member, today)
            for member in members
        ]
    )
    cash_controls = controls * [
        _cash_share(member, hour_values[member.machine]) for member in members
    ]
    cash = cash + cash_controls
    output = output + controls - cash_controls

    before, after = today.kpis["profit"], advised.kpis["profit"]
    gains = {item: _mean(after, item) - _mean(before, item) for item in after}
    moves = gains.pop("moves") + (moves_output or 0)
    all_output = (
        gains.pop("revenue") + gains.pop("luck", 0) - cash_controls.sum() - (moves_output or 0)
    )
    all_cash = sum(gains.values()) + cash_controls.sum()
    if moves_output is None:
        moves = moves + all_output - output.sum()
        all_output = output.sum()
    output = _reconciled(output, all_output)

    worths = {m.name: Worth(float(cash[n]), float(output[n])) for n, m in enumerate(members)}
    rest = Worth(float(all_cash - cash.sum()), float(all_output - output.sum()))
    return _with_small_rest_absorbed(Shares(worths, Worth(moves=float(moves)), rest))


def charged_to_sharing(spec: Line, shares: Shares, unshared: Ledger, shared: Ledger) -> Shares:
    """Move what sharing changes in each component's upkeep from its worth to the moved tasks.

    A station that takes over work wears faster. That is a cost of sharing, and not of its jobs.
    """
    effects = shared_gain(spec, unshared, shared, shares.components.keys(), None).components
    components = {
        name: worth + Worth(cash=-effects[name].cash) for name, worth in shares.components.items()
    }
    upkeep = Worth(moves=sum(effect.cash for effect in effects.values()))
    return Shares(components, shares.moves + upkeep, shares.rest)


def _with_small_rest_absorbed(shares: Shares) -> Shares:
    """Add a remainder that is little more than noise to the largest worth."""
    sizes = {name: abs(worth.total) for name, worth in shares.components.items()}
    if abs(shares.rest.total) >= NEGLIGIBLE_REST * (sum(sizes.values()) + abs(shares.moves.total)):
        return shares
    if not any(sizes.values()):
        return Shares(shares.components, Worth(moves=(shares.moves + shares.rest).total), Worth())
    largest = max(sizes, key=sizes.__getitem__)
    components = shares.components | {largest: shares.components[largest] + shares.rest}
    return Shares(components, shares.moves, Worth())


def _mean(kpis: Mapping[str, Any], key: str) -> float:
    """Return a KPI's mean, or 0 if it is undefined or an earlier release did not store it."""
    return float(kpis[key]["mean"] or 0) if key in kpis else 0.0


def _cash_saved(member: Member, today: Ledger, advised: Ledger) -> float:
    """Return how much less the component's jobs cost under the advice, per unit of time."""
    return sum(today.spent(member, job) - advised.spent(member, job) for job in JOB_KEYS)


def _control_adjustment(member: Member, ledger: Ledger) -> float:
    """Return what the control variates changed in a component's profit rate.

    Old results have this only for the whole line, and it is then shared equally.
    """
    if "luck" in (profit := ledger.component(member)["profit"]):
        return _mean(profit, "luck")
    return _mean(ledger.kpis["profit"], "luck") / len(ledger.kpis.get("components") or [member])


def _cash_share(member: Member, hour_value: float) -> float:
    """Return the share of a failure's cost that is cash, and not lost output."""
    repair = member.spec.corrective
    assert repair
    return repair.cost / (repair.cost + repair.time.expected * hour_value) if repair.cost else 0.0


def _hour_values(spec: Line, ledger: Ledger) -> list[float]:
    """Estimate the output that each machine's stop loses in one unit of open time.

    That is the line's revenue while the machine is up, times the share of that time in which the
    machine is needed.
    """
    revenue = _mean(ledger.kpis["profit"], "revenue")
    values = []
    for member, *_ in members_by_machine(spec):
        up, idle = (ledger.time_share(member, *activities) for activities in (UP, IDLE))
        machines = spec.stations[member.station].machines
        values.append(revenue / up * (1 - idle / up) / machines if up else 0.0)
    return values


def _lost_output(spec: Line, ledger: Ledger, hour_values: list[float]) -> dict[str, float]:
    """Estimate what each component loses by stopping its machine, slowing it and spoiling parts."""
    open_share = time_share(segments_of(spec), "open")
    lost: dict[str, float] = {}
    parts = ledger.kpis["throughput"]["mean"]
    part_value = _mean(ledger.kpis["profit"], "revenue") / parts if parts else 0.0
    for on_machine, hour_value in zip(members_by_machine(spec), hour_values, strict=True):
        first = on_machine[0]
        machine = ledger.machine(first)
        wears = {member.name: member.spec.wear for member in on_machine if member.spec.wear}
        down = open_share - ledger.time_share(first, *UP)
        slow = ledger.time_share(first, "working") * (1 - _mean(machine["oee"], "performance"))
        job_times = [sum(_job_times(m, ledger)) for m in on_machine if m.name in wears]
        scrap = _mean(machine, "scrap_rate")
        losses = (
            _in_proportion(down * hour_value, job_times)
            + _in_proportion(slow * hour_value, [wear.slowdown for wear in wears.values()])
            + _in_proportion(scrap * part_value, [wear.scrap for wear in wears.values()])
        )
        lost |= dict(zip(wears, losses.tolist(), strict=True))
    return lost


def _job_times(member: Member, ledger: Ledger) -> Iterator[float]:
    """Yield about the share of time for which each of a component's jobs stops production."""
    for job, key in JOB_KEYS.items():
        if (stated := getattr(member.spec, key)) and getattr(stated, "stops", True):
            weight = WINDOW_JOB_WEIGHT if (member.name, job) in ledger.in_window else 1
            yield ledger.rate(member, job) * stated.time.expected * weight


def _in_proportion(amount: float, weights: list[float]) -> Array:
    """Split an amount in proportion to the weights. If they are all 0, so are the parts."""
    return amount * np.array(weights) / (sum(weights) or 1)


def _reconciled(estimates: Array, total: float) -> Array:
    """Adjust the estimates by least squares to add up to `total`, as far as their errors allow."""
    covariances = COMMON_ERROR**2 * estimates * estimates.sum() + (SINGLE_ERROR * estimates) ** 2
    if not (variance := covariances.sum()):
        return estimates
    limit = MOST_DEVIATIONS * np.sqrt(variance)
    gap = np.clip(total - estimates.sum(), -limit, limit)
    return estimates + gap * covariances / variance
