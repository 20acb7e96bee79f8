"""A sweep's summary.csv, jobs.csv and summary.html."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import plotly.graph_objects as go

from assembly_sim.io.tables.writing import write_csv
from assembly_sim.reports.pages.page import chart_text, new_chart, write_page
from assembly_sim.reports.pages.wording import number
from assembly_sim.reports.sweeps.comparisons import curves_chart, paired_difference
from assembly_sim.reports.sweeps.groups import JobGroup, grouped
from assembly_sim.reports.sweeps.jobs import (
    A_YEAR,
    OVER_PRACTICE,
    VALIDATION,
    SweepJob,
    over_a_year,
)
from assembly_sim.support.intervals import Interval, half_width

PAGE = "summary.html"
PLUS_MINUS = "\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}"
CHARTED = ("gain", VALIDATION, "optimum", "cycle_time")


def write_summary(sweep: Path, jobs: Sequence[SweepJob]) -> None:
    """Write summary.csv, jobs.csv and summary.html into the sweep's folder."""
    groups = grouped(jobs)
    names = list(dict.fromkeys(name for job in jobs for name in job.metrics))
    write_csv(sweep / "summary.csv", (_group_row(group) for group in groups))
    write_csv(sweep / "jobs.csv", (_job_row(job) for job in jobs))
    charted = (A_YEAR if A_YEAR in names else "profit_rate", *CHARTED)
    validated = [group for group in groups if VALIDATION in group.metrics]
    sweeps_learner = any(key.startswith("learner") for key in groups[0].settings)
    write_page(
        sweep / PAGE,
        "sweep.html",
        f"Sweep {sweep.resolve().name}",
        count=len(jobs),
        shared=[pair for pair in jobs[0].settings.items() if _is_shared(pair, jobs)],
        rows=[_page_row(group, names) for group in groups],
        choice=_group_label(max(validated, key=_validation_rate))
        if validated and sweeps_learner
        else None,
        charts=[
            (_metric_title(name), _metric_chart(groups, name)) for name in charted if name in names
        ],
        base=_group_label(groups[0]),
        differences=_difference_rows(groups),
        curves=curves_chart({_group_label(group): group for group in groups}),
        failures=[_failure_row(job, jobs) for job in jobs if job.problem],
    )


def _difference_rows(groups: Sequence[JobGroup]) -> list[dict[str, str]]:
    """Return each later group's paired difference from the first, where they can be paired."""
    rows = []
    for group in groups[1:]:
        if not (difference := paired_difference(group, groups[0])):
            continue
        rate, paired_over = difference
        row = {"Setting": _group_label(group)}
        if year := group.finished[0].year:
            row["Difference in money a year"] = _metric_words(A_YEAR, over_a_year(rate, year))
        row["Difference in profit rate"] = _metric_words("profit_rate", rate)
        row["Paired over"] = paired_over
        rows.append(row)
    return rows


def _is_shared(setting: tuple[str, str], jobs: Sequence[SweepJob]) -> bool:
    """Return whether all the jobs have this key with this value."""
    return all(setting in job.settings.items() for job in jobs)


def _failure_row(job: SweepJob, jobs: Sequence[SweepJob]) -> dict[str, str]:
    """Return a failed job's name, the settings that not all jobs share, and its problem."""
    differing = (pair for pair in job.settings.items() if not _is_shared(pair, jobs))
    return {"job": job.name, "settings": " ".join(map("=".join, differing)), "problem": job.problem}


def _validation_rate(group: JobGroup) -> float:
    return group.metrics[VALIDATION]["mean"] or 0.0


def _job_counts(group: JobGroup) -> dict[str, int]:
    return {"seeds": len(group.finished), "failed": sum(bool(job.problem) for job in group.jobs)}


def _group_row(group: JobGroup) -> dict[str, Any]:
    """Return a group's row of summary.csv."""
    return _setting_cells(group.settings) | _job_counts(group) | _metric_cells(group.metrics)


def _job_row(job: SweepJob) -> dict[str, Any]:
    """Return a job's row of jobs.csv."""
    return {
        "job": job.name,
        **_setting_cells(job.settings),
        "problem": job.problem,
    } | _metric_cells(job.metrics)


def _setting_cells(settings: Mapping[str, str]) -> dict[str, Any]:
    """Return settings as CSV cells.

    Negative numbers become numbers, since as text they would be guarded like formulas.
    """
    cells: dict[str, Any] = dict(settings)
    for key, text in settings.items():
        with suppress(ValueError):
            if -math.inf < float(text) < 0:
                cells[key] = float(text)
    return cells


def _metric_cells(metrics: Mapping[str, Interval]) -> dict[str, Any]:
    """Return the CSV cells `name`, `name_low` and `name_high` for each metric."""
    return {
        name if part == "mean" else f"{name}_{part}": value
        for name, interval in metrics.items()
        for part, value in interval.items()
    }


def _page_row(group: JobGroup, names: Sequence[str]) -> dict[str, Any]:
    """Return a group's row of the page's table, with a column for each metric in `names`."""
    metrics = group.metrics
    shown = {
        _metric_title(name): _metric_words(name, metrics[name]) if name in metrics else ""
        for name in names
    }
    return {**group.settings, **_job_counts(group), **shown}


def _metric_words(name: str, interval: Any) -> str:
    """Format a metric's mean and any half-width, as a percentage, money or a plain number."""
    margin = None if interval["high"] is None else interval["high"] - interval["mean"]
    if name in ("gain", "saving"):
        return f"{interval['mean']:+.2%}" + ("" if margin is None else f"{PLUS_MINUS}{margin:.2%}")
    if name in (A_YEAR, OVER_PRACTICE):
        return number(interval["mean"]) + ("" if margin is None else PLUS_MINUS + number(margin, 2))
    return f"{interval['mean']:.4g}" + ("" if margin is None else f"{PLUS_MINUS}{margin:.2g}")


def _metric_title(name: str) -> str:
    return "A year over practice" if name == OVER_PRACTICE else name.replace("_", " ").capitalize()


def _group_label(group: JobGroup) -> str:
    return " ".join(f"{key}={value}" for key, value in group.settings.items()) or "all jobs"


def _metric_chart(groups: Sequence[JobGroup], name: str) -> go.Figure:
    """Chart a metric with a row for each setting: its interval, and a faint mark per seed."""
    groups = [group for group in groups if name in group.metrics]
    intervals: list[Any] = [group.metrics[name] for group in groups]
    margins = [half_width(interval) for interval in intervals]
    seeds = [(row, job) for row, group in enumerate(groups) for job in group.finished]
    chart = new_chart(_metric_title(name), "", height=130 + 28 * len(groups))
    chart.add_scatter(
        x=[interval["mean"] for interval in intervals],
        y=list(range(len(groups))),
        error_x={"array": margins},
        mode="markers",
        marker={"size": 10},
        name="mean, 95% interval",
    )
    chart.add_scatter(
        x=[job.metrics[name]["mean"] if name in job.metrics else None for _, job in seeds],
        y=[row for row, _ in seeds],
        mode="markers",
        opacity=0.6,
        name="one seed",
    )
    labels = [chart_text(_group_label(group)) for group in groups]
    chart.update_yaxes(tickvals=list(range(len(groups))), ticktext=labels, zeroline=False)
    chart.update_yaxes(range=[len(groups) - 0.5, -0.5])
    chart.update_xaxes(tickformat=".1%" if name == "gain" else None)
    return chart
