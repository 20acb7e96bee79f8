"""The Gantt chart: for each policy, a row for its plan changes, each station and each crew."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import plotly.graph_objects as go

from assembly_sim.line.spec import Line
from assembly_sim.reporting.answer import title_of
from assembly_sim.reporting.drawing import ACTIVITY_COLOURS, GREEN, LEGEND, add_heading, label
from assembly_sim.reporting.page import chart_text, new_chart
from assembly_sim.reporting.wording import number
from assembly_sim.runs.analysis import Timelines
from assembly_sim.runs.results import Scores

Data = Mapping[str, Any]
JOBS = ("service", "overhaul", "repair")
HALF = 0.33
"""Of a station's band, in rows. Its buffer fills the gap below."""
GAP = 40
"""Pixels between two policies."""


def gantt_chart(spec: Line, results: Scores, timeline: Timelines) -> go.Figure:
    """The policies share the time axis, so that zooming in on one shows the same in the other."""
    policies = timeline["policies"]
    names = [label(station.name) for station in spec.stations]
    crews = max([1] + [crew + 1 for one in policies.values() for crew, _ in _crew_jobs(one)])
    names += [f"<i>crew {crew + 1}</i>" for crew in range(crews)]
    first = -1 if any(one["plans"] for one in policies.values()) else 0
    names = ["<i>plan changes</i>"] * -first + names
    panel = len(names) * (30 if len(names) <= 16 else 17)
    whole = len(policies) * (panel + GAP) - GAP
    chart = new_chart(f"time ({spec.time_unit})", "", whole + 135)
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
        traces = [*_strips(spec, one, timeline["step"]), *_bars(spec, one), *_plans(spec, one)]
        chart.add_traces([trace | {"yaxis": f"y{axis}"} for trace in traces])
    _one_legend_entry_each(chart)
    across = {"range": [0, timeline["until"]], "anchor": f"y{axis}", "zeroline": False}
    margin = {"t": 80, "b": 55}
    return chart.update_layout(
        barmode="overlay", legend=LEGEND, margin=margin, xaxis=across, showlegend=True
    )


def _strips(spec: Line, one: Data, step: float) -> Iterator[dict[str, Any]]:
    """Wear as each station's shade of grey, and its buffer as a green strip under it."""
    stations = spec.stations
    edges = [s + side for s in range(len(stations)) for side in (-HALF, HALF)]
    levels = [station.wear.levels if station.wear else 1 for station in stations]
    places = [max(1, station.buffer) for station in stations[:-1]]
    strips = (
        ("wear", one["levels"], levels, edges, ["#f2f2f2", "#7a7a7a"], "worn"),
        ("parts in the buffer", one["buffers"], places, edges[1:-1], ["#fff", GREEN], "full"),
    )
    for name, readings, tops, y, colours, word in strips:
        if not readings:
            continue
        shares = np.full((len(y) - 1, len(readings[0])), None)
        shares[::2] = np.rint(100 * np.divide(readings, np.c_[tops])).astype(int)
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


def _bars(spec: Line, one: Data) -> Iterator[dict[str, Any]]:
    rows = [(stop[0], stop) for stop in one["stops"]]
    rows += [(len(spec.stations) + crew, stop) for crew, stop in _crew_jobs(one)]
    for activity, colour in ACTIVITY_COLOURS.items():
        if spells := [(row, stop) for row, stop in rows if stop[1] == activity]:
            down = activity in (*JOBS, "waiting_for_crew")
            lengths = [float(f"{stop[3] - stop[2]:.5g}") for _, stop in spells]
            yield {
                "type": "bar",
                "orientation": "h",
                "name": activity.replace("_", " "),
                "y": [row for row, _ in spells],
                "base": [stop[2] for _, stop in spells],
                "x": lengths,
                "width": 2 * HALF if down else 0.7 * HALF,
                "marker": {"color": colour},
                "hoverinfo": "text+name",
                "hovertext": [
                    f"{label(spec.stations[stop[0]].name)}, {number(length, 3)} "
                    + label(spec.time_unit)
                    for (_, stop), length in zip(spells, lengths, strict=True)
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


def _one_legend_entry_each(chart: go.Figure) -> None:
    seen = {None}
    for trace in chart.data:
        trace.update(legendgroup=trace.name, showlegend=trace.name not in seen)
        seen.add(trace.name)
