"""The record that each job of a sweep keeps of itself, and the figures that it produced."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from assembly_sim.io.output import write_text
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.model.real_calendar import working_year
from assembly_sim.model.units import unit_of
from assembly_sim.support.errors import InputError
from assembly_sim.support.intervals import Interval

JOB_FILE = "job.json"
UNFINISHED = "did not finish"
A_YEAR, OVER_PRACTICE = "profit_a_year", "money_a_year"
VALIDATION = "validation_profit_rate"
PLAIN_FIGURES = ("optimum", "cycle_time", "shape", "scale")
"""Of the commands that score no policy."""


@dataclass(frozen=True)
class SweepJob:
    name: str
    settings: dict[str, str]
    """Those typed or swept."""
    problem: str = ""
    metrics: dict[str, Interval] = field(default_factory=dict)
    """Intervals are over the job's own replications."""
    curve: list[tuple[int, float]] = field(default_factory=list)
    """The decisions trained on, and the validation profit rate then."""
    rates: list[float] = field(default_factory=list)
    """The profit rate in each replication of the test."""
    year: float | None = None
    """In the line's time unit, if that is a known one."""


def record_job(folder: Path, settings: Mapping[str, str], problem: str) -> None:
    """An empty `problem` means that the job has finished."""
    write_text(folder / JOB_FILE, json.dumps({"settings": settings, "problem": problem}, indent=2))


def read_jobs(sweep: Path) -> list[SweepJob]:
    """In the order of their numbers."""
    folders = [path.parent for path in sweep.rglob(JOB_FILE)]
    folders.sort(key=lambda folder: (len(str(folder)), folder))
    return [_read_job(folder.relative_to(sweep).as_posix(), folder) for folder in folders]


def _read_job(name: str, folder: Path) -> SweepJob:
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
    rates = RunFolder(folder).read_rates().get(next(iter(results.get("policies", ())), ""), [])
    unit, metrics = results.get("time_unit", ""), _figures(results)
    year = _year(RunFolder(folder), results) if unit_of(unit) and "profit_rate" in metrics else None
    if year:
        a_year: Any = {end: rate and rate * year for end, rate in metrics["profit_rate"].items()}  # type: ignore[operator]
        metrics = {A_YEAR: a_year} | metrics
    return SweepJob(name, settings, problem, metrics, curve, rates, year)


def _year(folder: RunFolder, results: Mapping[str, Any]) -> float | None:
    """Return the job's working year. Old results lack it, and their line file may be gone."""
    try:
        return results.get("working_year") or working_year(folder.read_line())
    except InputError:
        return None


def _figures(results: Mapping[str, Any]) -> dict[str, Interval]:
    """The first policy in the results is the one that was asked for."""
    metrics = {name: _exact(results[name]) for name in PLAIN_FIGURES if name in results}
    if policies := results.get("policies"):
        first = next(iter(policies.values()))
        metrics |= {name: first[name] for name in ("profit_rate", "throughput")}
    if OVER_PRACTICE in results:
        metrics[OVER_PRACTICE] = results[OVER_PRACTICE]
    if "gain" in results:
        metrics["best_rule_profit_rate"] = results["policies"][results["best_rule"]]["profit_rate"]
        metrics |= {name: results[name] for name in ("gain", "saving") if name in results}
    if "validation" in results:
        metrics[VALIDATION] = _exact(results["validation"]["profit_rate"])
    return {name: figure for name, figure in metrics.items() if figure["mean"] is not None}


def _exact(value: float | None) -> Interval:
    return Interval(mean=value, low=None, high=None)
