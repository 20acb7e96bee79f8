"""The page of `fit` shows how the export was read, how each component fails, and the estimates."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

from assembly_sim.calibration.estimates import Findings, JobTimes, StationFit, name_of
from assembly_sim.calibration.logs.history import History
from assembly_sim.calibration.mean_cumulative import (
    MeanCumulative,
    mean_cumulative_over_log,
    mean_cumulative_since_service,
)
from assembly_sim.calibration.weibull import Weibull, cumulative_hazard, failures_of
from assembly_sim.io.lines.editing import Patch
from assembly_sim.model.units import conversion, unit_of
from assembly_sim.reports.pages.failure_words import ShownUnit, how_it_fails
from assembly_sim.reports.pages.history_view import group_rows, timeline
from assembly_sim.reports.pages.page import new_chart, write_page

TICK_SHARES = (0.0001, 0.001, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 0.8, 0.95, 0.999)
MOST_PLOTS = 30
MOST_POINTS = 500
VALUES = {
    "shape": "wear.shape",
    "scale": "wear.scale",
    "mean life": "wear.life",
    "random failures every": "wear.random",
    "service time": "preventive.time",
    "service cost": "preventive.cost",
    "a service plants a fault": "preventive.infant.chance",
    "overhaul time": "overhaul.time",
    "overhaul cost": "overhaul.cost",
    "repair time": "corrective.time",
    "repair cost": "corrective.cost",
    "a repair restores": "corrective.restores",
    "a repair plants a fault": "corrective.infant.chance",
    "short stop every": "stops.mtbf",
    "short stop time": "stops.mttr",
}
"""The columns of the table of fitted values, with the keys that they show."""


class FailureProfile(NamedTuple):
    """A FailureProfile says in words and charts how one component fails."""

    name: str
    words: str
    charts: list[go.Figure]


def estimate_rows(findings: Findings) -> list[dict[str, str]]:
    """Return a row for each Weibull fit, with 95% intervals in brackets."""
    rows = []
    unit = ShownUnit.of(findings.records.time_unit)
    scale_title = f"scale in {unit.name} (95%)" if findings.records.time_unit else "scale (95%)"
    for name, fit, life in _weibull_fits(findings):
        row = {
            "station": name,
            "failures": f"{fit.failures} of {fit.count}",
            "shape (95%)": _estimate_words(life.shape, 3),
            scale_title: _estimate_words([end * unit.factor for end in life.scale], 3),
        }
        if findings.overall.repair or findings.overall.service:
            row["repair"] = _mean_time_words(fit.repair, findings.records.time_unit)
            row["service"] = _mean_time_words(fit.service, findings.records.time_unit)
        rows.append(row)
    return rows


def write_fit_page(
    path: Path, source: str, history: History, findings: Findings, stations: Sequence[Patch]
) -> None:
    """Write the page of `fit`. `stations` holds the keys that the line file gets."""
    unit = ShownUnit.of(findings.records.time_unit)
    fits = _weibull_fits(findings)
    plotted = fits[:-1][: MOST_PLOTS - 1] + fits[-1:]  # the overall fit is last, and always shown
    chart, has_all_jobs = timeline(history)
    write_page(
        path,
        "fit.html",
        f"Lives in {source}",
        groups=group_rows(history),
        timeline=chart,
        has_all_jobs=has_all_jobs,
        notes=findings.records.notes,
        warnings=findings.warnings,
        rows=estimate_rows(findings),
        portraits=list(_failure_profiles(findings)),
        plots=[(name, _probability_plot(fit, life, unit)) for name, fit, life in plotted],
        values=_value_rows(stations),
    )


def _value_rows(stations: Sequence[Patch]) -> list[dict[str, str]]:
    """Return a row of fitted values for each component, without the columns that none has."""
    rows = []
    for station in stations:
        for component in station.get("components") or [{}]:
            keys = station | component
            name = f"{station['name']}/{component['name']}" if component else station["name"]
            values = {title: _value_at(keys, path) for title, path in VALUES.items()}
            rows.append({"component": name, **values})
    titles = [title for title in ("component", *VALUES) if any(row[title] for row in rows)]
    return [{title: row[title] for title in titles} for row in rows]


def _value_at(value: Any, path: str) -> str:
    """Return as text the value under a path of keys: a distribution's mean, or each of a list."""
    key, _, rest = path.partition(".")
    if isinstance(value, list):
        return ", ".join(_value_at(entry, path) for entry in value)
    if isinstance(value, Mapping):
        return _value_at(value.get(key or "mean"), rest)
    return f"{value:,.6g}" if isinstance(value, int | float) else value or ""


def _failure_profiles(findings: Findings) -> Iterator[FailureProfile]:
    """Yield how each component fails. Those with the most failures also get charts."""
    records = findings.records
    unit = ShownUnit.of(records.time_unit)
    owners = [owner for owner in records.owners if owner in findings.models]
    failures = {owner: failures_of(records.owners[owner].lives) for owner in owners}
    drawn = sorted(owners, key=lambda owner: -failures[owner])[:MOST_PLOTS]
    for owner in owners:
        history = records.owners[owner]
        model = findings.models[owner]
        charts = []
        for start, curves_of in (
            ("its first job", mean_cumulative_over_log),
            ("a service", mean_cumulative_since_service),
        ):
            if owner in drawn and failures[owner] and (curves := curves_of(history, model)):
                charts.append(_cumulative_chart(curves, start, unit))
        words = how_it_fails(model, unit, is_log=records.kind == "log")
        yield FailureProfile(name_of(owner) or "The machine", words, charts)


def _cumulative_chart(curves: MeanCumulative, start: str, unit: ShownUnit) -> go.Figure:
    """Chart the logged and the fitted mean number of failures, by the time since `start`."""
    chart = new_chart(f"time since {start} ({unit.name})", "mean failures so far", height=260)
    times, logged, fitted = np.array(curves, np.float32)
    times *= unit.factor
    chart.add_scatter(x=times, y=logged, name="logged", line_shape="hv")
    chart.add_scatter(x=times, y=fitted, name="fitted model")
    chart.update_layout(legend={"x": 0.02, "y": 1})
    return chart


def _weibull_fits(findings: Findings) -> list[tuple[str, StationFit, Weibull]]:
    """Return the name, fit and Weibull life of each fit that has one, with the overall one last."""
    fits = [*findings.fits_by_name.items(), ("(all)", findings.overall)]
    return [(name, fit, fit.life) for name, fit in fits if fit.life]


def _estimate_words(estimate: Iterable[float], digits: int) -> str:
    """Format an estimate as "value (low-high)", to so many significant digits."""
    value, low, high = (_significant(number, digits) for number in estimate)
    return f"{value} ({low}-{high})"


def _mean_time_words(times: JobTimes | None, time_unit: str | None) -> str:
    """Return a mean duration in minutes or, from two hours on, in hours."""
    if not (times and unit_of(time_unit or "")):
        return _significant(times.mean, 3) if times else ""
    unit = "min" if times.mean * conversion(time_unit, "h") < 2 else "h"
    return f"{_significant(times.mean * conversion(time_unit, unit), 3)} {unit}"


def _significant(number: float, digits: int) -> str:
    """Format a number to so many significant digits, or as "open" if it is infinite."""
    return "open" if math.isinf(number) else f"{float(f'{number:.{digits}g}'):.10g}"


def _probability_plot(fit: StationFit, life: Weibull, unit: ShownUnit) -> go.Figure:
    """Plot log cumulative hazard against log age, on which a Weibull life is a straight line."""
    ages, hazard = cumulative_hazard(fit.lives)
    shape, scale = life.shape.value, life.scale.value
    # What happened before the first life came under observation is known from the fit alone.
    hazard = hazard + (min(lifetime.entry for lifetime in fit.lives) / scale) ** shape
    if len(ages) > MOST_POINTS:
        shown = np.unique(np.geomspace(1, len(ages), MOST_POINTS).round().astype(int)) - 1
        ages, hazard = ages[shown], hazard[shown]
    ages, scale = ages * unit.factor, scale * unit.factor
    ends = ages[[0, -1]]
    chart = new_chart(f"age ({unit.name})", "share failed")
    chart.update_layout(legend={"x": 0.02, "y": 1})
    observed = [
        f"{share:.1%} by {age:g}" for share, age in zip(-np.expm1(-hazard), ages, strict=True)
    ]
    chart.add_scatter(
        x=ages, y=np.log(hazard), mode="markers", name="observed", text=observed, hoverinfo="text"
    )
    chart.add_scatter(
        x=ends, y=shape * np.log(ends / scale), mode="lines", name="fitted", hoverinfo="skip"
    )
    chart.update_xaxes(type="log", minorloglabels="complete")
    chart.update_yaxes(
        tickvals=[math.log(-math.log1p(-share)) for share in TICK_SHARES],
        ticktext=[f"{100 * share:g}%" for share in TICK_SHARES],
        zeroline=False,
    )
    return chart
