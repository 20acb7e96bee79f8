"""The record that each job of a sweep keeps of itself, and the metrics that it produced."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from assembly_sim.io.output import write_text
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.model.real_calendar import working_year
from assembly_sim.model.units import unit_of
from assembly_sim.support.errors import InputError
from assembly_sim.support.intervals import Interval

JOB_FILE = "job.json"
UNFINISHED = "did not finish"
A_YEAR = "profit_a_year"
OVER_PRACTICE = "money_a_year"
VALIDATION = "validation_profit_rate"
PLAIN_METRICS = ("optimum", "cycle_time", "shape", "scale")
"""The metrics of the commands that score no policy, which have no interval."""


@dataclass(frozen=True)
class SweepJob:
    """A SweepJob holds the settings and the results of one run in a sweep."""

    name: str
    settings: dict[str, str]
    """The settings that were typed or swept."""
    problem: str = ""
    """Why the job has no results; empty if it finished."""
    metrics: dict[str, Interval] = field(default_factory=dict)
    """The job's metrics, with intervals over its own replications."""
    curve: list[tuple[int, float]] = field(default_factory=list)
    """The decisions trained on, and the validation profit rate then."""
    rates: list[float] = field(default_factory=list)
    """The profit rate in each replication of the test."""
    year: float | None = None
    """The length of a working year in the line's time unit, if that is a known one."""


def record_job(folder: Path, settings: Mapping[str, str], problem: str) -> None:
    """Write a job's job.json. An empty `problem` means that the job has finished."""
    write_text(folder / JOB_FILE, json.dumps({"settings": settings, "problem": problem}, indent=2))


def read_jobs(sweep: Path) -> list[SweepJob]:
    """Read all the jobs under a sweep's folder, in the order of their numbers."""
    folders = [path.parent for path in sweep.rglob(JOB_FILE)]
    folders.sort(key=lambda folder: (len(str(folder)), folder))
    return [_read_job(folder.relative_to(sweep).as_posix(), folder) for folder in folders]


def over_a_year(rate: Interval, year: float) -> Interval:
    """Turn a rate and its interval into a sum for a `year` of this length."""
    ends: dict[str, Any] = dict(rate)
    return cast(Interval, {end: value and value * year for end, value in ends.items()})


def _read_job(name: str, folder: Path) -> SweepJob:
    """Read one job's record and results. A file that cannot be read becomes its `problem`."""
    try:
        record = json.loads((folder / JOB_FILE).read_bytes())
        settings, problem = record["settings"], record["problem"]
    except (ValueError, KeyError, TypeError):
        return SweepJob(name, {}, f"{JOB_FILE} is damaged")
    try:
        results = {} if problem else RunFolder(folder).read_results()
    except InputError as error:
        return SweepJob(name, settings, str(error))
    points = results.get("validation", {}).get("curve", ())
    curve = [(point["decisions"], point["profit_rate"]["mean"]) for point in points]
    first_policy = next(iter(results.get("policies", ())), "")
    rates = RunFolder(folder).read_rates().get(first_policy, [])
    metrics = _metrics_of(results)
    year = None
    if unit_of(results.get("time_unit", "")) and "profit_rate" in metrics:
        year = _working_year_of(RunFolder(folder), results)
    if year:
        metrics = {A_YEAR: over_a_year(metrics["profit_rate"], year)} | metrics
    return SweepJob(name, settings, problem, metrics, curve, rates, year)


def _working_year_of(folder: RunFolder, results: Mapping[str, Any]) -> float | None:
    """Return the job's working year, or None if old results lack it and the line file is gone."""
    try:
        return results.get("working_year") or working_year(folder.read_line())
    except InputError:
        return None


def _metrics_of(results: Mapping[str, Any]) -> dict[str, Interval]:
    """Return the metrics that a sweep reports from any command's results.

    Profit and throughput are those of the first policy, which is the one that was asked for.
    """
    metrics = {name: _without_interval(results[name]) for name in PLAIN_METRICS if name in results}
    if policies := results.get("policies"):
        first = next(iter(policies.values()))
        metrics |= {name: first[name] for name in ("profit_rate", "throughput")}
    if OVER_PRACTICE in results:
        metrics[OVER_PRACTICE] = results[OVER_PRACTICE]
    if "gain" in results:
        metrics["best_rule_profit_rate"] = results["policies"][results["best_rule"]]["profit_rate"]
        metrics |= {name: results[name] for name in ("gain", "saving") if name in results}
    if "validation" in results:
        metrics[VALIDATION] = _without_interval(results["validation"]["profit_rate"])
    return {name: metric for name, metric in metrics.items() if metric["mean"] is not None}


def _without_interval(value: float | None) -> Interval:
    return Interval(mean=value, low=None, high=None)
