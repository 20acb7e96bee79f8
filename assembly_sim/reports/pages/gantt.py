"""The Gantt chart: for each policy, a row for its plan changes, each machine and each crew."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go

from assembly_sim.io.runs.analysis import Timelines
from assembly_sim.io.runs.results import Scores
from assembly_sim.model.activities import ACTIVITY_NAMES, is_down
from assembly_sim.model.hours import DAYS
from assembly_sim.model.members import machine_names, members_of
from assembly_sim.model.spec import Line
from assembly_sim.reports.pages.answer import title_of
from assembly_sim.reports.pages.drawing import (
    ACTIVITY_COLOURS,
    GREEN,
    LEGEND,
    add_heading,
    label,
    one_legend_entry_each,
)
from assembly_sim.reports.pages.page import chart_text, new_chart
from assembly_sim.reports.pages.wording import number

Data = Mapping[str, Any]
JOBS = ("service", "overhaul", "repair", "inspection")
HALF = 0.33
"""Of a machine's band, in rows. Its buffer fills the gap below."""
BANDS = {"closed": "rgba(195, 203, 217, 0.75)", "window": "rgba(86, 180, 233, 0.45)"}
GAP = 40
"""Pixels between two policies."""


def gantt_chart(spec: Line, results: Scores, timeline: Timelines) -> go.Figure:
    """The policies share the time axis, so that zooming in on one shows the same in the other."""
    policies = timeline["policies"]
    names = list(map(label, machine_names(spec)))
    crews = max([1] + [crew + 1 for one in policies.values() for crew, _ in _crew_jobs(one)])
    names += [f"<i>crew {crew + 1}</i>" for crew in range(crews)]
    first = -1 if any(one["plans"] for one in policies.values()) else 0
    names = ["<i>plan changes</i>"] * -first + names
    panel = len(names) * (30 if len(names) <= 16 else 17)
    whole = len(policies) * (panel + GAP) - GAP
    unit = timeline.get("unit", spec.time_unit)
    chart = new_chart(f"time ({unit})", "", whole + 135)
    for place, (name, one) in enumerate(policies.items()):
        axis, top = str(place + 1) if place else "", 1 - place * (panel + GAP) / whole
        chart.layout[f"yaxis{axis}"] = {
            "domain": [max(0, top - panel / whole), top],
            "tickvals": list(range(first, first + len(names))),
            "ticktext": [f"{name} " for name in names],
            "range": [first + len(names) - 0.5, first - 0.5],
            "showgrid": False,
            "zeroline": False,
            "fixedrange": True,
            "automargin": True,
        }
        add_heading(chart, title_of(results, name), 0, top)
        traces = [*_strips(spec, one, timeline["step"]), *_hours(timeline, first, len(names))]
        traces += [*_bars(spec, one, unit), *_plans(spec, one)]
        chart.add_traces([trace | {"yaxis": f"y{axis}"} for trace in traces])
    one_legend_entry_each(chart)
    across = {"range": [0, timeline["until"]], "anchor": f"y{axis}", "zeroline": False}
    across |= _days(timeline["until"]) if timeline.get("hours") else {}
    margin = {"t": 80, "b": 55}
    return chart.update_layout(
        barmode="overlay", legend=LEGEND, margin=margin, xaxis=across, showlegend=True
    )


def _strips(spec: Line, one: Data, step: float) -> Iterator[dict[str, Any]]:
    """The greatest wear as each machine's shade of grey, and a buffer as a green strip under its
    station.
    """
    members = members_of(spec)
    machines = np.array([member.machine for member in members])
    edges = [m + side for m in range(machines[-1] + 1) for side in (-HALF, HALF)]
    levels = [member.spec.wear.levels if member.spec.wear else 1 for member in members]
    worn = np.maximum.reduceat(
        np.divide(one["levels"], np.c_[levels]), np.unique(machines, return_index=True)[1]
    )
    places = [max(1, station.buffer) for station in spec.stations[:-1]]
    lasts = np.cumsum([station.machines for station in spec.stations[:-1]]) - 1
    strips = [("wear", worn, 2 * np.unique(machines), edges, ["#f2f2f2", "#7a7a7a"], "worn")]
    if places:
        full = np.divide(one["buffers"], np.c_[places])
        strips.append(
            ("parts in the buffer", full, 2 * lasts, edges[1:-1], ["#fff", GREEN], "full")
        )
    for name, readings, rows, y, colours, word in strips:
        shares = np.full((len(y) - 1, readings.shape[1]), None)
        shares[rows] = np.rint(100 * readings).astype(int)
        yield {
            "type": "heatmap",
            "z": shares.tolist(),
            "x0": step / 2,
            "dx": step,
            "y": y,
            "zmin": 0,
            "zmax": 100,
            "colorscale": colours,
            "showscale": False,
            "hoverongaps": False,
            "hovertemplate": f"%{{z}}% {word}<extra>{name}</extra>",
        }


def _days(until: float) -> dict[str, Any]:
    """An axis in hours, with the day at each midnight; or only Mondays, where days are many."""
    days = range(0, math.ceil(until / 24), 1 if until <= 24 * 24 else 7 * math.ceil(until / 2500))
    names = [DAYS[day % 7][:3].title() if day % 7 else f"week {day // 7 + 1}" for day in days]
    return {"tickvals": [24 * day for day in days], "ticktext": names, "title": {"text": ""}}


def _hours(timeline: Timelines, first: int, rows: int) -> Iterator[dict[str, Any]]:
    """Closed hours and windows, as bands across all the rows."""
    for name, stretches in timeline.get("hours", {}).items():
        yield {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "y": [first + (rows - 1) / 2] * len(stretches),
            "base": [start for start, _ in stretches],
            "x": [end - start for start, end in stretches],
            "width": rows,
            "marker": {"color": BANDS[name]},
            "hoverinfo": "skip",
        }


def _bars(spec: Line, one: Data, unit: str) -> Iterator[dict[str, Any]]:
    rows = [(stop[0], stop) for stop in one["stops"]]
    names = machine_names(spec)
    rows += [(len(names) + crew, stop) for crew, stop in _crew_jobs(one)]
    for activity, colour in ACTIVITY_COLOURS.items():
        if segments := [(row, stop) for row, stop in rows if stop[1] == activity]:
            down = is_down(ACTIVITY_NAMES.index(activity))
            lengths = [float(f"{stop[3] - stop[2]:.5g}") for _, stop in segments]
            yield {
                "type": "bar",
                "orientation": "h",
                "name": activity.replace("_", " "),
                "y": [row for row, _ in segments],
                "base": [stop[2] for _, stop in segments],
                "x": lengths,
                "width": 2 * HALF if down else 0.7 * HALF,
                "marker": {"color": colour},
                "hoverinfo": "text+name",
                "hovertext": [
                    f"{label(names[stop[0]])}, {number(length, 3)} " + label(unit)
                    for (_, stop), length in zip(segments, lengths, strict=True)
                ],
            }


def _crew_jobs(one: Data) -> Iterator[tuple[int, list[Any]]]:
    """Crews are alike, so each job goes to the first that is free."""
    free_at: list[float] = []
    for stop in one["stops"]:
        if stop[1] in JOBS:
            crew = next((n for n, time in enumerate(free_at) if time <= stop[2]), len(free_at))
            free_at[crew : crew + 1] = [stop[3]]
            yield crew, stop


def _plans(spec: Line, one: Data) -> Iterator[dict[str, Any]]:
    def described(change: Data) -> str:
        steps = [
            f"{variant or 'tasks back to'} {spec.stations[s].name}"
            for s, variant in change["variants"]
        ]
        return chart_text(", ".join([*steps, f"moves: {change['moves']}"]))

    if changes := one["plans"]:
        yield {
            "type": "scatter",
            "mode": "markers",
            "name": "tasks moved",
            "x": [change["time"] for change in changes],
            "y": [-1] * len(changes),
            "marker": {"symbol": "triangle-down", "color": "#333", "size": 7},
            "hoverinfo": "text",
            "hovertext": list(map(described, changes)),
        }
