"""A balance as tables, a sentence and a load chart."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import plotly.graph_objects as go

from assembly_sim.balancing.assignment import Assignment
from assembly_sim.balancing.room import LEAST_ROOM
from assembly_sim.model.spec import Line
from assembly_sim.reports.pages.page import PALETTE, chart_text, new_chart, write_page


def verdict(line: Line, model: str, assignment: Assignment) -> str:
    """State a model's cycle time, whether it is proven best, and how busy the stations are."""
    subject = f"Cycle time of {model}" if len(line.models) > 1 else "Cycle time"
    proof = "proven best"
    if any(task.station or task.eligible for task in line.tasks):
        proof += " for the stations that the file ties tasks to"
    if not assignment.proven:
        proof = "the best found, not proven best (a higher effort= looks longer)"
    return (
        f"{subject}: {assignment.cycle_time:.10g}, {proof}. "
        f"The stations work {assignment.efficiency:.1%} of the time."
    )


def room_sentence(assignment: Assignment) -> str:
    """Say how short a cycle neighbours could reach by taking turns at tasks."""
    gain = assignment.cycle_time / assignment.shared_cycle_time - 1
    if gain < LEAST_ROOM:
        return "Sharing tasks between stations would not shorten the cycle."
    return (
        f"If neighbours took turns at some tasks, the cycle could fall to "
        f"{assignment.shared_cycle_time:.4g}, for up to {gain:.1%} more output."
    )


def station_rows(assignment: Assignment) -> list[dict[str, str]]:
    """Return a row for each station, with its load and its tasks."""
    return [
        {"station": name, "load": f"{load:.10g}", "tasks": ", ".join(assignment.tasks_at(name))}
        for name, load in assignment.loads.items()
    ]


def write_balance_page(
    path: Path, line: Line, assignments: Mapping[str, Assignment], notes: Sequence[str]
) -> None:
    """Write the page of `balance`, with a section for each model."""
    sections = [
        {
            "model": model,
            "verdict": verdict(line, model, assignment),
            "room": room_sentence(assignment),
            "chart": _load_chart(assignment, line.time_unit),
            "rows": station_rows(assignment),
        }
        for model, assignment in assignments.items()
    ]
    write_page(path, "balance.html", f"Balance of {line.name}", sections=sections, notes=notes)


def _load_chart(assignment: Assignment, unit: str) -> go.Figure:
    """Chart each station's load as a bar stacked from its tasks."""
    stations = list(assignment.loads)
    tasks = [(x, task) for x, name in enumerate(stations) for task in assignment.tasks_at(name)]
    chart = new_chart("station", f"load ({unit})", height=440)
    chart.add_bar(
        x=[x for x, _ in tasks],
        y=[assignment.times[task] for _, task in tasks],
        text=[chart_text(task) for _, task in tasks],
        hoverinfo="text+y",
        hovertext=[chart_text(task) for _, task in tasks],
        textposition="inside",
        insidetextanchor="middle",
        marker={"color": PALETTE[0], "line": {"color": "white", "width": 1}},
    )
    chart.add_hline(y=assignment.cycle_time, line_dash="dash", line_color=PALETTE[5])
    chart.update_layout(barmode="stack", uniformtext={"mode": "hide", "minsize": 10})
    chart.update_xaxes(
        tickvals=list(range(len(stations))), ticktext=list(map(chart_text, stations))
    )
    return chart
