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
from assembly_sim.reports.pages.page import axis_suffix, chart_text, new_chart
from assembly_sim.reports.pages.wording import number

Data = Mapping[str, Any]
"""A policy's stored history, or a part of it. A stop in it is [machine, activity, start, end]."""
JOBS = ("service", "overhaul", "repair", "inspection")
HALF_BAND = 0.33
"""Half the height of a machine's band, in rows. Its buffer fills the gap below."""
CALENDAR_COLOURS = {"closed": "rgba(195, 203, 217, 0.75)", "window": "rgba(86, 180, 233, 0.45)"}
PANEL_GAP = 40
"""The pixels between the panels of two policies."""


def gantt_chart(spec: Line, results: Scores, timeline: Timelines) -> go.Figure:
    """Return the Gantt chart, with a panel for each policy.

    The panels share the time axis, so that zooming in on one shows the same in the other.
    """
    policies = timeline["policies"]
    names = list(map(label, machine_names(spec)))
    busy_crews = [crew for history in policies.values() for crew, _ in _crew_jobs(history)]
    crews = 1 + max(busy_crews, default=0)
    names += [f"<i>crew {crew + 1}</i>" for crew in range(crews)]
    first_row = 0
    if any(history["plans"] for history in policies.values()):
        first_row = -1  # so that machine m stays in row m
        names.insert(0, "<i>plan changes</i>")
    panel = len(names) * (30 if len(names) <= 16 else 17)
    height = len(policies) * (panel + PANEL_GAP) - PANEL_GAP
    unit = timeline.get("unit", spec.time_unit)
    chart = new_chart(f"time ({unit})", "", height + 135)
    for place, (name, history) in enumerate(policies.items()):
        axis = axis_suffix(place)
        top = 1 - place * (panel + PANEL_GAP) / height
        chart.layout[f"yaxis{axis}"] = {
            "domain": [max(0, top - panel / height), top],
            "tickvals": list(range(first_row, first_row + len(names))),
            "ticktext": [f"{name} " for name in names],
            "range": [first_row + len(names) - 0.5, first_row - 0.5],
            "showgrid": False,
            "zeroline": False,
            "fixedrange": True,
            "automargin": True,
        }
        add_heading(chart, title_of(results, name), 0, top)
        traces = [
            *_wear_and_buffer_traces(spec, history, timeline["step"]),
            *_calendar_traces(timeline, first_row, len(names)),
            *_stop_traces(spec, history, unit),
            *_plan_change_traces(spec, history),
        ]
        chart.add_traces([trace | {"yaxis": f"y{axis}"} for trace in traces])
    one_legend_entry_each(chart)
    across = {"range": [0, timeline["until"]], "anchor": f"y{axis}", "zeroline": False}
    if timeline.get("hours"):
        across |= _day_ticks(timeline["until"])
    margin = {"t": 80, "b": 55}
    return chart.update_layout(
        barmode="overlay", legend=LEGEND, margin=margin, xaxis=across, showlegend=True
    )


def _wear_and_buffer_traces(spec: Line, history: Data, step: float) -> Iterator[dict[str, Any]]:
    """Yield heatmaps of each machine's greatest wear in grey, and of the buffers in green.

    A buffer is a strip under the last machine of its station.
    """
    members = members_of(spec)
    machines = np.array([member.machine for member in members])
    edges = [m + side for m in range(machines[-1] + 1) for side in (-HALF_BAND, HALF_BAND)]
    levels = [member.spec.wear.levels if member.spec.wear else 1 for member in members]
    _, first_components = np.unique(machines, return_index=True)
    worn = np.maximum.reduceat(np.divide(history["levels"], np.c_[levels]), first_components)
    places = [max(1, station.buffer) for station in spec.stations[:-1]]
    last_machines = np.cumsum([station.machines for station in spec.stations[:-1]]) - 1
    # A heatmap's rows alternate between bands and gaps, and every other one stays empty.
    strips = [("wear", worn, 2 * np.unique(machines), edges, ["#f2f2f2", "#7a7a7a"], "worn")]
    if places:
        full = np.divide(history["buffers"], np.c_[places])
        strips.append(
            ("parts in the buffer", full, 2 * last_machines, edges[1:-1], ["#fff", GREEN], "full")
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


def _day_ticks(until: float) -> dict[str, Any]:
    """Return ticks for an axis in hours: each midnight, or only Mondays where days are many."""
    days_apart = 1 if until <= 24 * 24 else 7 * math.ceil(until / 2500)
    days = range(0, math.ceil(until / 24), days_apart)
    names = [DAYS[day % 7][:3].title() if day % 7 else f"week {day // 7 + 1}" for day in days]
    return {"tickvals": [24 * day for day in days], "ticktext": names, "title": {"text": ""}}


def _calendar_traces(timeline: Timelines, first_row: int, rows: int) -> Iterator[dict[str, Any]]:
    """Yield closed hours and windows as bands across all the rows."""
    for name, stretches in timeline.get("hours", {}).items():
        yield {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "y": [first_row + (rows - 1) / 2] * len(stretches),
            "base": [start for start, _ in stretches],
            "x": [end - start for start, end in stretches],
            "width": rows,
            "marker": {"color": CALENDAR_COLOURS[name]},
            "hoverinfo": "skip",
        }


def _stop_traces(spec: Line, history: Data, unit: str) -> Iterator[dict[str, Any]]:
    """Yield the stops as bars by activity, in the rows of their machines and of their crews."""
    rows = [(stop[0], stop) for stop in history["stops"]]
    names = machine_names(spec)
    rows += [(len(names) + crew, stop) for crew, stop in _crew_jobs(history)]
    for activity, colour in ACTIVITY_COLOURS.items():
        if bars := [(row, stop) for row, stop in rows if stop[1] == activity]:
            down = is_down(ACTIVITY_NAMES.index(activity))
            lengths = [float(f"{stop[3] - stop[2]:.5g}") for _, stop in bars]
            yield {
                "type": "bar",
                "orientation": "h",
                "name": activity.replace("_", " "),
                "y": [row for row, _ in bars],
                "base": [stop[2] for _, stop in bars],
                "x": lengths,
                "width": 2 * HALF_BAND if down else 0.7 * HALF_BAND,
                "marker": {"color": colour},
                "hoverinfo": "text+name",
                "hovertext": [
                    f"{label(names[stop[0]])}, {number(length, 3)} " + label(unit)
                    for (_, stop), length in zip(bars, lengths, strict=True)
                ],
            }


def _crew_jobs(history: Data) -> Iterator[tuple[int, list[Any]]]:
    """Yield each job as its crew and its stop. Crews are alike, so the first free one gets it."""
    free_at: list[float] = []
    for stop in history["stops"]:
        _, activity, start, end = stop
        if activity in JOBS:
            crew = next((n for n, time in enumerate(free_at) if time <= start), len(free_at))
            if crew == len(free_at):
                free_at.append(end)
            else:
                free_at[crew] = end
            yield crew, stop


def _plan_change_traces(spec: Line, history: Data) -> Iterator[dict[str, Any]]:
    """Yield a trace with a marker for each instant at which tasks moved, if any did."""

    def described(change: Data) -> str:
        steps = [
            f"{variant or 'tasks back to'} {spec.stations[s].name}"
            for s, variant in change["variants"]
        ]
        return chart_text(", ".join([*steps, f"moves: {change['moves']}"]))

    if changes := history["plans"]:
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
