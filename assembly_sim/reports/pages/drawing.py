"""What the report's charts have in common: rows of names, panels side by side, and colours."""

from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

from assembly_sim.reports.pages.page import PALETTE, axis_suffix, chart_text, new_chart
from assembly_sim.support.intervals import Interval

BLUE, ORANGE, GREEN, PINK, SKY, RED, BLACK, YELLOW = PALETTE
GREY, PALE = "#8a8a8a", "#e2e2e2"
ACTIVITY_COLOURS = {
    "working": PALE,
    "starved": YELLOW,
    "blocked": ORANGE,
    "bypassed": SKY,
    "changeover": GREEN,
    "setup": "#9acd32",
    "rework": "#f4b6c2",
    "service": BLUE,
    "overhaul": PINK,
    "repair": RED,
    "inspection": "#1b7f79",
    "waiting_for_crew": BLACK,
    "waiting_for_spare": "#7f0000",
    "stopped": "#8c6d31",
    "paused": "#5e3c99",
    "closed": "#c3cbd9",
}
LONGEST_LABEL = 28
LEGEND = {
    "orientation": "h",
    "x": 0,
    "yref": "container",
    "y": 1,
    "yanchor": "top",
    "traceorder": "normal",
}


def label(name: str, longest: int = LONGEST_LABEL) -> str:
    """Return a user's name cut short enough for an axis, and escaped."""
    return chart_text(name if len(name) <= longest else f"{name[: longest - 1]}…")


def row_chart(names: Sequence[str], x_title: str, longest: int = LONGEST_LABEL) -> go.Figure:
    """Return an empty chart with a row for each name.

    Traces give rows by number, since a name may itself look like a number.
    """
    chart = new_chart(x_title, "", 135 + len(names) * (30 if len(names) <= 12 else 18))
    chart.update_layout(
        legend=LEGEND,
        margin={"t": 65},
        yaxis={
            "tickvals": list(range(len(names))),
            "ticktext": [f"{label(name, longest)} " for name in names],
            "range": [len(names) - 0.5, -0.5],
            "showgrid": False,
            "zeroline": False,
            "fixedrange": True,
        },
    )
    return chart


def share_chart(
    names: Sequence[str],
    panels: Mapping[str, Mapping[str, Sequence[float]]],
    colours: Mapping[str, str],
) -> go.Figure:
    """Return panels side by side, each with a stacked bar of shares of time for each name.

    `panels` maps a title to each kind's shares, which are in the order of `names`. `colours` lists
    the kinds. Those that never occur are left out.
    """
    chart = row_chart(names, "")
    in_legend = set()
    for place, (title, shares) in enumerate(panels.items()):
        axis = axis_suffix(place)
        start = place / len(panels)
        domain = [start + 0.025 if place else start, start + 1 / len(panels) - 0.025]
        style = {"domain": domain, "range": [0, 1], "tickformat": ".0%", "anchor": "y"}
        chart.layout[f"xaxis{axis}"] = style | {"title": {"text": "share of the time"}}
        add_heading(chart, title, domain[0], 1)
        for rank, (kind, colour) in enumerate(colours.items()):
            if not any(values := shares[kind]):
                continue
            chart.add_bar(
                x=values,
                orientation="h",
                xaxis=f"x{axis}",
                name=kind.replace("_", " "),
                marker={"color": colour},
                legendgroup=kind,
                legendrank=rank,
                showlegend=kind not in in_legend,
                hovertemplate="%{x:.1%}",
            )
            in_legend.add(kind)
    return chart.update_layout(barmode="stack", showlegend=True)


def add_heading(chart: go.Figure, text: str, x: float, y: float) -> None:
    """Put a heading above the panel whose top left corner is at (x, y), as shares of the chart."""
    place = {"x": x, "y": y, "xref": "paper", "yref": "paper", "xanchor": "left"}
    chart.add_annotation(
        text=f"<b>{chart_text(text)}</b>", showarrow=False, yanchor="bottom", **place
    )


def whiskers(intervals: Sequence[Interval]) -> dict[str, Any]:
    """Return Plotly's error bars for the intervals."""
    halves = [
        None if interval["high"] is None else interval["high"] - interval["mean"]
        for interval in intervals
    ]
    return {"array": halves, "color": "#333", "thickness": 1.2, "width": 4}


def without_legend_room(chart: go.Figure) -> go.Figure:
    """Take away the room that a `row_chart` keeps for a legend, and return the chart."""
    return chart.update_layout(margin={"t": 25}, height=chart.layout.height - 40)


def one_legend_entry_each(chart: go.Figure) -> None:
    """Let traces of the same name share a legend entry, and give unnamed ones none."""
    listed = {None}
    for trace in chart.data:
        trace.update(legendgroup=trace.name, showlegend=trace.name not in listed)
        listed.add(trace.name)
