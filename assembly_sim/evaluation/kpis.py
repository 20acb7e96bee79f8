"""The KPIs of the line and its parts, from the ledger, in the line file's units."""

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
    """Every KPI is a ratio of two totals, each with an entry a replication."""

    top: Array
    bottom: Array | float


Tree = dict[str, Any]
"""Ratios, and groups of them."""
JOB_KINDS = {
    "failure": "repair",
    "service": "service",
    "overhaul": "overhaul",
    "inspection": "inspection",
}
"""What the KPIs count, and the kind of job that it takes."""
_EVERY_ACTIVITY = np.arange(len(ACTIVITIES))


def kpis(spec: Line, line: LineArrays, sample: Sample) -> Tree:
    horizon, ledger, parameters = sample.horizon, sample.line, line.parameters
    stations, machines = line.machines["station"], np.arange(len(line.machines))
    whole = _Machines(line, sample, machines, np.arange(len(line.stations)))
    times = sample.machines["time_in"].sum(axis=0)
    bottleneck = active_shares(line, times, ledger["open_time"].sum()).argmax()
    lost = sample.machines["lost"][:, line.stations["branch"][stations] == MAIN].sum(axis=1)
    left = ledger["good"] + ledger["spoiled"] + lost
    crew_time = whole.time_in[:, has_crew(_EVERY_ACTIVITY)].sum(axis=1)
    crew_time += whole.total("watched") * parameters.quantum
    held = sample.spares["stock_time"][:, : len(spec.spares)] * line.spares["holding"]
    holding = {"holding": Ratio(0.0 - held.sum(axis=1), horizon)} if spec.spares else {}
    alone = (_Upkeep(line, sample, np.array([c])) for c in range(len(line.components)))
    return {
        "profit_rate": Ratio(sample.profit, horizon),
        "throughput": Ratio(ledger["good"], horizon),
        "profit": {
            "revenue": Ratio(ledger["revenue"], horizon),
            **whole.costs(),
            **holding,
            **_luck(sample, slice(None)),
        },
        "scrap_rate": Ratio(ledger["spoiled"] + lost, horizon),
        "work_in_process": Ratio(ledger["part_time"] * parameters.quantum, horizon),
        "lead_time": Ratio(ledger["lead_time"] * parameters.quantum, left),
        "crew_utilisation": Ratio(crew_time, ledger["duty_time"] * parameters.quantum),
        "decision_rate": Ratio(ledger["decisions"], horizon),
        **whole.shared(),
        "oee": _Machines(line, sample, machines[stations == bottleneck]).oee(),
        "stations": {
            station.name: _Machines(line, sample, machines[stations == s], np.array([s])).own()
            for s, station in enumerate(spec.stations)
        },
        "order_rate": Ratio(ledger["orders"], horizon),
        "lost_order_rate": Ratio(ledger["lost_orders"], horizon),
        "spares": {
            name: {
                "on_hand": Ratio(sample.spares["stock_time"][:, k] * parameters.quantum, horizon),
                "use_rate": Ratio(sample.spares["used"][:, k], horizon),
            }
            for k, name in enumerate(spec.spares)
        },
        "machines": {
            name: _Machines(line, sample, np.array([m])).own()
            for m, name in enumerate(machine_names(spec))
        },
        "components": {
            member.name: {"profit": own.costs() | _luck(sample, [c]), **own.rates()}
            for c, (member, own) in enumerate(zip(members_of(spec), alone, strict=True))
            if member.spec.wear
        },
    }


def _luck(sample: Sample, components: slice | list[int]) -> Tree:
    """Return the luck of these components as an item of profit, if it was taken out."""
    if sample.control_term is None:
        return {}
    return {"luck": Ratio(-sample.control_term[:, components].sum(axis=1), sample.horizon)}


def active_shares(line: LineArrays, times: Array, open_time: Array) -> Array:
    """[..., S] the share of open time in which a station waits neither for parts nor for room.

    `times` is [..., machines, activities]. The station with the highest is the bottleneck.
    """
    idle = times[..., is_idle(_EVERY_ACTIVITY)].sum(axis=-1)
    idle = (
        np.add.reduceat(idle, line.stations["first_machine"], axis=-1) / line.stations["machines"]
    )
    return 1 - idle / np.maximum(1, open_time)[..., None]


def with_intervals(tree: Tree) -> Tree:
    return {
        name: ratio_interval(*node) if isinstance(node, Ratio) else with_intervals(node)
        for name, node in tree.items()
    }


def columns(tree: Tree, prefix: str = "") -> dict[str, list[float | None]]:
    """Each KPI under its dotted name, with its value in each replication, if it has one."""
    flat: dict[str, list[float | None]] = {}
    for name, node in tree.items():
        if isinstance(node, Ratio):
            pairs = zip(*(array.tolist() for array in np.broadcast_arrays(*node)), strict=True)
            flat[prefix + name] = [top / bottom if bottom else None for top, bottom in pairs]
        else:
            flat |= columns(node, f"{prefix}{name}.")
    return flat


class _Upkeep:
    """The pooled jobs of some components, and the moves to some stations."""

    def __init__(
        self, line: LineArrays, sample: Sample, components: Array, stations: Array | None = None
    ) -> None:
        self.horizon, self.counts, self.spent = sample.horizon, {}, {}
        for name, kind in JOB_KINDS.items():
            rows = line.components[kind][components]
            jobs = sample.jobs[:, rows]
            counts = (
                sample.components["failures"][:, components]
                if kind == "repair"
                else jobs["started"]
            )
            self.counts[name] = counts.sum(axis=1)
            self.spent[name] = (counts * line.jobs["actual_cost"][rows] + jobs["surcharge"]).sum(
                axis=1
            )
        if stations is not None:
            moves = sample.stations["moves"][:, stations]
            self.counts["move"] = moves.sum(axis=1)
            self.spent["move"] = (moves * line.parameters.move_cost).sum(axis=1)

    def costs(self) -> Tree:
        """As negative rates, so that with the revenue they add up to the profit rate."""
        return {f"{name}s": Ratio(0.0 - spent, self.horizon) for name, spent in self.spent.items()}

    def rates(self) -> Tree:
        return {f"{name}_rate": Ratio(counts, self.horizon) for name, counts in self.counts.items()}


class _Machines:
    """The pooled ledgers of some machines, which may make up whole `stations`."""

    def __init__(
        self, line: LineArrays, sample: Sample, machines: Array, stations: Array | None = None
    ) -> None:
        self.line, self.horizon, self.machines = line, sample.horizon, sample.machines[:, machines]
        self.time_in = self.total("time_in") * line.parameters.quantum
        self.planned = sample.line["open_time"] * len(machines) * line.parameters.quantum
        components = np.flatnonzero(np.isin(line.components["machine"], machines))
        self.upkeep = _Upkeep(line, sample, components, stations)

    def total(self, name: str) -> Array:
        """Of a field in the machines' ledgers."""
        return self.machines[name].sum(axis=1)

    def costs(self) -> Tree:
        rework = {"rework": Ratio(0.0 - self.total("rework_cost"), self.horizon)}
        return self.upkeep.costs() | (rework if self.line.parameters.has_rework else {})

    def own(self) -> Tree:
        return {
            "operation_rate": Ratio(self.total("operations"), self.horizon),
            "scrap_rate": Ratio(self.total("spoiled") + self.total("lost"), self.horizon),
            "profit": self.costs(),
            **self.shared(),
        }

    def shared(self) -> Tree:
        whole, failures = self.time_in.sum(axis=1), self.upkeep.counts["failure"]
        up = ~is_down(_EVERY_ACTIVITY) & (_EVERY_ACTIVITY != CLOSED)
        return {
            **self.upkeep.rates(),
            "stop_rate": Ratio(self.total("stops"), self.horizon),
            "setup_rate": Ratio(self.total("setups"), self.horizon),
            "rework_rate": Ratio(self.total("reworked"), self.horizon),
            "reject_rate": Ratio(self.total("rejected"), self.horizon),
            "mtbf": Ratio(self.time_in[:, up].sum(axis=1), failures),
            "mttr": Ratio(self.time_in[:, has_failed(_EVERY_ACTIVITY)].sum(axis=1), failures),
            "time": {
                name: Ratio(self.time_in[:, a], whole) for a, name in enumerate(ACTIVITY_NAMES)
            },
            "oee": self.oee(),
        }

    def oee(self) -> Tree:
        """OEE and the three losses add up to 1. Waiting for parts or for room is no loss."""
        planned, working = self.planned, self.time_in[:, WORKING]
        up = working + self.time_in[:, is_idle(_EVERY_ACTIVITY)].sum(axis=1)
        ideal, operations = (
            self.total("ideal_time") * self.line.parameters.quantum,
            self.total("operations"),
        )
        good = operations - self.total("spoiled")
        # The ideal and the good share of the time up, linearised so that their means are products.
        performance = ideal.sum() / working.sum() if working.any() else 1.0
        quality = good.sum() / operations.sum() if operations.any() else 1.0
        timely = performance * up + (ideal - performance * working) * up.sum() / (
            working.sum() or 1
        )
        per_operation = timely.sum() / max(1, operations.sum())
        useful = quality * timely + per_operation * (good - quality * operations)
        return {
            "oee": Ratio(useful, planned),
            "availability": Ratio(up, planned),
            "performance": Ratio(ideal, working),
            "quality": Ratio(good, operations),
            "utilisation": Ratio(working, up),
            "availability_loss": Ratio(planned - up, planned),
            "performance_loss": Ratio(up - timely, planned),
            "quality_loss": Ratio(timely - useful, planned),
        }
