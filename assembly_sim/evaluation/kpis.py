"""Key figures for the line and each station, from the ledger, in the line file's units."""

from typing import Any, NamedTuple

import numpy as np

from assembly_sim.engines.rollout import Sample
from assembly_sim.intervals import ratio_interval
from assembly_sim.line.activities import (
    ACTIVITIES,
    ACTIVITY_NAMES,
    WORKING,
    has_crew,
    has_failed,
    is_down,
)
from assembly_sim.line.figures import LineArrays
from assembly_sim.line.records import Array


class Ratio(NamedTuple):
    """Every KPI is a ratio of two totals, each with an entry a replication."""

    top: Array
    bottom: Array | float


Tree = dict[str, Any]
"""Ratios, and groups of them."""
_EVERY_ACTIVITY = np.arange(len(ACTIVITIES))


def kpis(line: LineArrays, sample: Sample, station_names: list[str]) -> Tree:
    horizon, ledger, figures = sample.horizon, sample.line, line.figures
    whole = _Stations(line, sample, np.arange(len(line.stations)))
    lost = whole.total("lost")
    left = ledger["good"] + ledger["spoiled"] + lost
    crew_time = whole.time_in[:, has_crew(_EVERY_ACTIVITY)].sum(axis=1)
    return {
        "profit_rate": Ratio(sample.profit, horizon),
        "throughput": Ratio(ledger["good"], horizon),
        "profit": {"revenue": Ratio(ledger["revenue"], horizon), **whole.costs()},
        "scrap_rate": Ratio(ledger["spoiled"] + lost, horizon),
        "work_in_process": Ratio(ledger["part_time"] * figures.quantum, horizon),
        "lead_time": Ratio(ledger["lead_time"] * figures.quantum, left),
        "crew_utilisation": Ratio(crew_time, horizon * figures.crews),
        "decision_rate": Ratio(ledger["decisions"], horizon),
        **whole.shared(),
        "stations": {
            name: _Stations(line, sample, np.array([s])).own()
            for s, name in enumerate(station_names)
        },
    }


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


class _Stations:
    """The pooled ledgers of some stations."""

    def __init__(self, line: LineArrays, sample: Sample, stations: Array) -> None:
        self.line, self.horizon = line, sample.horizon
        self.machines = sample.machines[:, np.isin(line.machines["station"], stations)]
        self.time_in = self.total("time_in") * line.figures.quantum
        theirs = np.isin(line.components["station"], stations)
        jobs, started = line.components[theirs], sample.jobs["started"]
        self.counts = {
            "failure": sample.components["failures"][:, theirs],
            "service": started[:, jobs["service"]],
            "overhaul": started[:, jobs["overhaul"]],
            "move": sample.stations["moves"][:, stations],
        }
        self.prices = {
            "failure": line.jobs["cost"][jobs["repair"]],
            "service": line.jobs["cost"][jobs["service"]],
            "overhaul": line.jobs["cost"][jobs["overhaul"]],
            "move": line.figures.move_cost,
        }

    def total(self, name: str) -> Array:
        """Of a field in the machines' ledgers."""
        return self.machines[name].sum(axis=1)

    def own(self) -> Tree:
        return {
            "operation_rate": Ratio(self.total("operations"), self.horizon),
            "scrap_rate": Ratio(self.total("spoiled") + self.total("lost"), self.horizon),
            "profit": self.costs(),
            **self.shared(),
        }

    def costs(self) -> Tree:
        """As negative rates, so that with the revenue they add up to the profit rate."""
        return {
            f"{name}s": Ratio(0.0 - (self.counts[name] * price).sum(axis=1), self.horizon)
            for name, price in self.prices.items()
        }

    def shared(self) -> Tree:
        planned, failures = self.time_in.sum(axis=1), self.counts["failure"].sum(axis=1)
        return {
            **{
                f"{name}_rate": Ratio(counts.sum(axis=1), self.horizon)
                for name, counts in self.counts.items()
            },
            "mtbf": Ratio(self.time_in[:, ~is_down(_EVERY_ACTIVITY)].sum(axis=1), failures),
            "mttr": Ratio(self.time_in[:, has_failed(_EVERY_ACTIVITY)].sum(axis=1), failures),
            "time": {
                name: Ratio(self.time_in[:, a], planned) for a, name in enumerate(ACTIVITY_NAMES)
            },
            "oee": self.oee(planned),
        }

    def oee(self, planned: Array) -> Tree:
        """After ISO 22400-2. OEE and the three losses add up to 1."""
        working, operations = self.time_in[:, WORKING], self.total("operations")
        ideal = self.total("ideal_time") * self.line.figures.quantum
        good = operations - self.total("spoiled")
        # The good share of the ideal time, linearised so that its mean is the product of means.
        quality = good.sum() / max(1, operations.sum())
        per_operation = ideal.sum() / max(1, operations.sum())
        useful = quality * ideal + per_operation * (good - quality * operations)
        return {
            "oee": Ratio(useful, planned),
            "availability": Ratio(working, planned),
            "performance": Ratio(ideal, working),
            "quality": Ratio(good, operations),
            "availability_loss": Ratio(planned - working, planned),
            "performance_loss": Ratio(working - ideal, planned),
            "quality_loss": Ratio(ideal - useful, planned),
        }
