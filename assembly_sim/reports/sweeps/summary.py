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
from assembly_sim.reports.sweeps.jobs import A_YEAR, OVER_PRACTICE, VALIDATION, SweepJob
from assembly_sim.support.intervals import Interval, half_width

PAGE = "summary.html"
PLUS_MINUS = "\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}"
CHARTED = ("gain", VALIDATION, "optimum", "cycle_time")


def write_summary(sweep: Path, jobs: Sequence[SweepJob]) -> None:
    groups = grouped(jobs)
    names = list(dict.fromkeys(name for job in jobs for name in job.metrics))
    write_csv(sweep / "summary.csv", (_group_row(group) for group in groups))
    write_csv(sweep / "jobs.csv", (_job_row(job) for job in jobs))
    charted = (A_YEAR if A_YEAR in names else "profit_rate", *CHARTED)
    validated = [group for group in groups if VALIDATION in group.metrics]
    tuning = any(key.startswith("learner") for key in groups[0].settings)
    write_page(
        sweep / PAGE,
        "sweep.html",
        f"Sweep {sweep.resolve().name}",
        count=len(jobs),
        shared=[pair for pair in jobs[0].settings.items() if _is_shared(pair, jobs)],
        rows=[_shown_row(group, names) for group in groups],
        choice=_label(max(validated, key=_validation)) if validated and tuning else None,
        charts=[(_title(name), _chart(groups, name)) for name in charted if name in names],
        base=_label(groups[0]),
        differences=[
            {"Setting": _label(group), **_difference(found[0], group.finished[0].year)}
            | {"Paired over": found[1]}
            for group in groups[1:]
            if (found := paired_difference(group, groups[0]))
        ],
        curves=curves_chart({_label(group): group for group in groups}),
        failures=[_failure(job, jobs) for job in jobs if job.problem],
    )


def _difference(rate: Any, year: float | None) -> dict[str, str]:
    a_year = {end: one and one * (year or 1) for end, one in rate.items()}
    money = {"Difference in money a year": _shown(A_YEAR, a_year)} if year else {}
    return money | {"Difference in profit rate": _shown("", rate)}


def _is_shared(setting: tuple[str, str], jobs: Sequence[SweepJob]) -> bool:
    return all(setting in job.settings.items() for job in jobs)


def _failure(job: SweepJob, jobs: Sequence[SweepJob]) -> dict[str, str]:
    own = (pair for pair in job.settings.items() if not _is_shared(pair, jobs))
    return {"job": job.name, "settings": " ".join(map("=".join, own)), "problem": job.problem}


def _validation(group: JobGroup) -> float:
    return group.metrics[VALIDATION]["mean"] or 0.0


def _counts(group: JobGroup) -> dict[str, int]:
    return {"seeds": len(group.finished), "failed": sum(bool(job.problem) for job in group.jobs)}


def _group_row(group: JobGroup) -> dict[str, Any]:
    return _cells(group.settings) | _counts(group) | _columns(group.metrics)


def _job_row(job: SweepJob) -> dict[str, Any]:
    return {"job": job.name, **_cells(job.settings), "problem": job.problem} | _columns(job.metrics)


def _cells(settings: Mapping[str, str]) -> dict[str, Any]:
    """Negative numbers stay numbers: as text they would be guarded like formulas."""
    cells: dict[str, Any] = dict(settings)
    for key, text in settings.items():
        with suppress(ValueError):
            if -math.inf < float(text) < 0:
                cells[key] = float(text)
    return cells


def _columns(metrics: Mapping[str, Interval]) -> dict[str, Any]:
    return {
        name if part == "mean" else f"{name}_{part}": value
        for name, interval in metrics.items()
        for part, value in interval.items()
    }


def _shown_row(group: JobGroup, names: Sequence[str]) -> dict[str, Any]:
    metrics = group.metrics
    shown = {_title(name): _shown(name, metrics[name]) if name in metrics else "" for name in names}
    return {**group.settings, **_counts(group), **shown}


def _shown(name: str, interval: Any) -> str:
    margin = None if interval["high"] is None else interval["high"] - interval["mean"]
    if name in ("gain", "saving"):
        return f"{interval['mean']:+.2%}" + ("" if margin is None else f"{PLUS_MINUS}{margin:.2%}")
    if name in (A_YEAR, OVER_PRACTICE):
        return number(interval["mean"]) + ("" if margin is None else PLUS_MINUS + number(margin, 2))
    return f"{interval['mean']:.4g}" + ("" if margin is None else f"{PLUS_MINUS}{margin:.2g}")


def _title(name: str) -> str:
    return "A year over practice" if name == OVER_PRACTICE else name.replace("_", " ").capitalize()


def _label(group: JobGroup) -> str:
    return " ".join(f"{key}={value}" for key, value in group.settings.items()) or "all jobs"


def _chart(groups: Sequence[JobGroup], name: str) -> go.Figure:
    """A row for each setting: its mean and interval, and a faint mark for each seed."""
    groups = [group for group in groups if name in group.metrics]
    intervals: list[Any] = [group.metrics[name] for group in groups]
    margins = [half_width(one) for one in intervals]
    seeds = [(row, job) for row, group in enumerate(groups) for job in group.finished]
    chart = new_chart(_title(name), "", height=130 + 28 * len(groups))
    chart.add_scatter(
        x=[one["mean"] for one in intervals],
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
    labels = [chart_text(_label(group)) for group in groups]
    chart.update_yaxes(tickvals=list(range(len(groups))), ticktext=labels, zeroline=False)
    chart.update_yaxes(range=[len(groups) - 0.5, -0.5])
    chart.update_xaxes(tickformat=".1%" if name == "gain" else None)
    return chart
