"""The KPIs of the line and its parts, computed from the ledger in the line file's units.

Every KPI is kept as a ratio of two totals for each replication. The same tree of ratios then gives
both the estimates with their intervals and the table of replications.
"""

from typing import Any, NamedTuple

import numpy as np

from assembly_sim.model.activities import (
    ACTIVITIES,
    ACTIVITY_NAMES,
    CLOSED,
    WORKING,
    has_crew,
    has_failed,
    is_down,
    is_idle,
)
from assembly_sim.model.members import machine_names, members_of
from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Array
from assembly_sim.model.spec import Line
from assembly_sim.model.topology import MAIN
from assembly_sim.sim.engines.rollout import Sample
from assembly_sim.support.intervals import ratio_interval


class Ratio(NamedTuple):
    """A Ratio is a KPI as the quotient of two totals, each with an entry for each replication."""

    numerator: Array
    denominator: Array | float


KpiTree = dict[str, Any]
"""KPIs by name. Each value is a `Ratio`, or a nested group of them."""
JOB_KINDS = {
    "failure": "repair",
    "service": "service",
    "overhaul": "overhaul",
    "inspection": "inspection",
}
"""Each event that the KPIs count, and the kind of job that it takes."""
_EVERY_ACTIVITY = np.arange(len(ACTIVITIES))


def kpis(spec: Line, line: LineArrays, sample: Sample) -> KpiTree:
    """Return the KPIs of the line, and those of its stations, spares, machines and components."""
    horizon = sample.horizon
    ledger = sample.line
    quantum = line.parameters.quantum
    machines = np.arange(len(line.machines))
    station_of = line.machines["station"]
    whole_line = _MachineGroup(line, sample, machines, np.arange(len(line.stations)))

    activity_times = sample.machines["time_in"].sum(axis=0)
    bottleneck = active_shares(line, activity_times, ledger["open_time"].sum()).argmax()
    on_main_line = line.stations["branch"][station_of] == MAIN
    lost_parts = sample.machines["lost"][:, on_main_line].sum(axis=1)
    departed_parts = ledger["good"] + ledger["spoiled"] + lost_parts
    crew_time = whole_line.time_in[:, has_crew(_EVERY_ACTIVITY)].sum(axis=1)
    crew_time += whole_line.total("watched") * quantum

    profit_items = {"revenue": Ratio(ledger["revenue"], horizon), **whole_line.costs()}
    if spec.spares:
        holding_costs = sample.spares["stock_time"][:, : len(spec.spares)] * line.spares["holding"]
        profit_items["holding"] = _cost_item(holding_costs.sum(axis=1), horizon)
    return {
        "profit_rate": Ratio(sample.profit, horizon),
        "throughput": Ratio(ledger["good"], horizon),
        "profit": profit_items | _control_item(sample, slice(None)),
        "scrap_rate": Ratio(ledger["spoiled"] + lost_parts, horizon),
        "work_in_process": Ratio(ledger["part_time"] * quantum, horizon),
        "lead_time": Ratio(ledger["lead_time"] * quantum, departed_parts),
        "crew_utilisation": Ratio(crew_time, ledger["duty_time"] * quantum),
        "decision_rate": Ratio(ledger["decisions"], horizon),
        **whole_line.common_kpis(),
        "oee": _MachineGroup(line, sample, machines[station_of == bottleneck]).oee(),
        "stations": {
            station.name: _station_kpis(line, sample, s) for s, station in enumerate(spec.stations)
        },
        "order_rate": Ratio(ledger["orders"], horizon),
        "lost_order_rate": Ratio(ledger["lost_orders"], horizon),
        "spares": {
            name: {
                "on_hand": Ratio(sample.spares["stock_time"][:, k] * quantum, horizon),
                "use_rate": Ratio(sample.spares["used"][:, k], horizon),
            }
            for k, name in enumerate(spec.spares)
        },
        "machines": {
            name: _MachineGroup(line, sample, np.array([m])).kpis()
            for m, name in enumerate(machine_names(spec))
        },
        "components": {
            member.name: _component_kpis(line, sample, c)
            for c, member in enumerate(members_of(spec))
            if member.spec.wear
        },
    }


def _station_kpis(line: LineArrays, sample: Sample, s: int) -> KpiTree:
    machines = np.flatnonzero(line.machines["station"] == s)
    return _MachineGroup(line, sample, machines, np.array([s])).kpis()


def _component_kpis(line: LineArrays, sample: Sample, c: int) -> KpiTree:
    upkeep = _Upkeep(line, sample, np.array([c]))
    return {"profit": upkeep.costs() | _control_item(sample, [c]), **upkeep.rates()}


def _cost_item(spent: Array, horizon: float) -> Ratio:
    """Return money spent as a negative rate, so that the items add up to the profit rate."""
    return Ratio(0.0 - spent, horizon)  # a plain minus would turn no cost into -0.0


def _control_item(sample: Sample, components: slice | list[int]) -> KpiTree:
    """Return these components' control variates as an item of profit, if they were subtracted."""
    if sample.control_term is None:
        return {}
    return {"luck": Ratio(-sample.control_term[:, components].sum(axis=1), sample.horizon)}


def active_shares(line: LineArrays, times: Array, open_time: Array) -> Array:
    """Return the share of open time in which each station waits neither for parts nor for room.

    `times` is [..., machines, activities], and the result [..., stations]. The station with the
    highest share is the bottleneck.
    """
    machine_idle = times[..., is_idle(_EVERY_ACTIVITY)].sum(axis=-1)
    station_idle = np.add.reduceat(machine_idle, line.stations["first_machine"], axis=-1)
    return 1 - station_idle / line.stations["machines"] / np.maximum(1, open_time)[..., None]


def with_intervals(tree: KpiTree) -> KpiTree:
    """Return the tree with each ratio replaced by its estimate and 95% interval."""
    return {
        name: ratio_interval(*node) if isinstance(node, Ratio) else with_intervals(node)
        for name, node in tree.items()
    }


def kpi_columns(tree: KpiTree, prefix: str = "") -> dict[str, list[float | None]]:
    """Return each KPI under its dotted name, with its value in each replication.

    A value is None where its denominator is 0.
    """
    flat: dict[str, list[float | None]] = {}
    for name, node in tree.items():
        if isinstance(node, Ratio):
            numerators, denominators = np.broadcast_arrays(*node)
            pairs = zip(numerators.tolist(), denominators.tolist(), strict=True)
            flat[prefix + name] = [top / bottom if bottom else None for top, bottom in pairs]
        else:
            flat |= kpi_columns(node, f"{prefix}{name}.")
    return flat


class _Upkeep:
    """An _Upkeep pools the jobs of some components, and the moves of tasks to some stations."""

    def __init__(
        self, line: LineArrays, sample: Sample, components: Array, stations: Array | None = None
    ) -> None:
        self.horizon = sample.horizon
        self.counts: dict[str, Array] = {}
        self.spent: dict[str, Array] = {}
        for name, kind in JOB_KINDS.items():
            rows = line.components[kind][components]
            jobs = sample.jobs[:, rows]
            if kind == "repair":
                counts = sample.components["failures"][:, components]
            else:
                counts = jobs["started"]
            costs = counts * line.jobs["actual_cost"][rows] + jobs["surcharge"]
            self.counts[name] = counts.sum(axis=1)
            self.spent[name] = costs.sum(axis=1)
        if stations is not None:
            moves = sample.stations["moves"][:, stations]
            self.counts["move"] = moves.sum(axis=1)
            self.spent["move"] = (moves * line.parameters.move_cost).sum(axis=1)

    def costs(self) -> KpiTree:
        """Return what each kind of job, and any moves, cost, as negative rates."""
        return {f"{name}s": _cost_item(spent, self.horizon) for name, spent in self.spent.items()}

    def rates(self) -> KpiTree:
        """Return the number of each kind of job, and of any moves, in one unit of time."""
        return {f"{name}_rate": Ratio(counts, self.horizon) for name, counts in self.counts.items()}


class _MachineGroup:
    """A _MachineGroup pools the ledgers of some machines.

    If they make up whole `stations`, it also counts the moves of tasks to those.
    """

    def __init__(
        self, line: LineArrays, sample: Sample, machines: Array, stations: Array | None = None
    ) -> None:
        self.line = line
        self.horizon = sample.horizon
        self.ledgers = sample.machines[:, machines]
        self.time_in = self.total("time_in") * line.parameters.quantum
        self.planned_time = sample.line["open_time"] * len(machines) * line.parameters.quantum
        components = np.flatnonzero(np.isin(line.components["machine"], machines))
        self.upkeep = _Upkeep(line, sample, components, stations)

    def total(self, field: str) -> Array:
        """Return a field of the ledger summed over the machines, for each replication."""
        return self.ledgers[field].sum(axis=1)

    def costs(self) -> KpiTree:
        """Return what the machines' upkeep and rework cost, as negative rates."""
        costs = self.upkeep.costs()
        if self.line.parameters.has_rework:
            costs["rework"] = _cost_item(self.total("rework_cost"), self.horizon)
        return costs

    def kpis(self) -> KpiTree:
        """Return all the KPIs of a group that is one station or one machine."""
        return {
            "operation_rate": Ratio(self.total("operations"), self.horizon),
            "scrap_rate": Ratio(self.total("spoiled") + self.total("lost"), self.horizon),
            "profit": self.costs(),
            **self.common_kpis(),
        }

    def common_kpis(self) -> KpiTree:
        """Return the KPIs that are defined alike for the whole line, a station and a machine."""
        all_time = self.time_in.sum(axis=1)
        failures = self.upkeep.counts["failure"]
        up_and_open = ~is_down(_EVERY_ACTIVITY) & (_EVERY_ACTIVITY != CLOSED)
        return {
            **self.upkeep.rates(),
            "stop_rate": Ratio(self.total("stops"), self.horizon),
            "setup_rate": Ratio(self.total("setups"), self.horizon),
            "rework_rate": Ratio(self.total("reworked"), self.horizon),
            "reject_rate": Ratio(self.total("rejected"), self.horizon),
            "mtbf": Ratio(self.time_in[:, up_and_open].sum(axis=1), failures),
            "mttr": Ratio(self.time_in[:, has_failed(_EVERY_ACTIVITY)].sum(axis=1), failures),
            "time": {
                name: Ratio(self.time_in[:, activity], all_time)
                for activity, name in enumerate(ACTIVITY_NAMES)
            },
            "oee": self.oee(),
        }

    def oee(self) -> KpiTree:
        """Return the overall equipment effectiveness (OEE), with its factors and its losses.

        The OEE and the three losses add up to 1. Waiting for parts or for room is no loss.
        """
        planned = self.planned_time
        working = self.time_in[:, WORKING]
        up = working + self.time_in[:, is_idle(_EVERY_ACTIVITY)].sum(axis=1)
        ideal = self.total("ideal_time") * self.line.parameters.quantum
        operations = self.total("operations")
        good = operations - self.total("spoiled")
        performance = ideal.sum() / working.sum() if working.any() else 1.0
        quality = good.sum() / operations.sum() if operations.any() else 1.0

        # The time up at ideal speed, and the part of that which made good parts. Both are
        # linearised, so that their means are products of the pooled factors.
        speed_residual = (ideal - performance * working) * up.sum() / (working.sum() or 1)
        at_speed = performance * up + speed_residual
        per_operation = at_speed.sum() / max(1, operations.sum())
        useful = quality * at_speed + per_operation * (good - quality * operations)
        return {
            "oee": Ratio(useful, planned),
            "availability": Ratio(up, planned),
            "performance": Ratio(ideal, working),
            "quality": Ratio(good, operations),
            "utilisation": Ratio(working, up),
            "availability_loss": Ratio(planned - up, planned),
            "performance_loss": Ratio(up - at_speed, planned),
            "quality_loss": Ratio(at_speed - useful, planned),
        }
