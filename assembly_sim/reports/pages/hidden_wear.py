"""The report's parts on wear that is hard to see, and on spares."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

from assembly_sim.io.runs.analysis import Timelines
from assembly_sim.io.runs.results import Scores
from assembly_sim.model.members import members_of, types_of
from assembly_sim.model.spec import Line
from assembly_sim.reports.pages.answer import compared_policies
from assembly_sim.reports.pages.drawing import (
    BLUE,
    LEGEND,
    ORANGE,
    add_heading,
    one_legend_entry_each,
)
from assembly_sim.reports.pages.page import axis_suffix, new_chart
from assembly_sim.reports.pages.wording import NOTHING, duration, number, period

MOST_PANELS = 12
"""The most components whose readings are drawn."""
READING_STYLES = {False: ("sensor", ORANGE, "circle", 4), True: ("inspection", BLUE, "diamond", 8)}
"""A reading's name, colour, symbol and size, by whether it comes from an inspection."""


def readings_chart(spec: Line, timeline: Timelines) -> go.Figure | None:
    """Chart each hidden component's true level and its readings, under the first policy.

    Return None if no wear is hidden.
    """
    members = members_of(spec)
    history = next(iter(timeline["policies"].values()))
    hidden = [
        (c, m.spec.wear) for c, m in enumerate(members) if m.spec.wear and m.spec.wear.is_hidden
    ]
    if not (hidden := hidden[:MOST_PANELS]):
        return None
    chart = new_chart(f"time ({timeline.get('unit', spec.time_unit)})", "", 110 + 115 * len(hidden))
    for place, (c, wear) in enumerate(hidden):
        axis = axis_suffix(place)
        top = 1 - place / len(hidden)
        domain = [max(0, top - 1 / len(hidden)), top - 0.25 / len(hidden)]
        ticks = {"tickvals": [0, wear.levels], "ticktext": ["new ", "failed "], "zeroline": False}
        chart.layout[f"yaxis{axis}"] = {"domain": domain, "fixedrange": True, **ticks}
        chart.layout[f"yaxis{axis}"].range = [-0.4 * wear.levels, 1.3 * wear.levels]
        add_heading(chart, members[c].name, 0, domain[1])
        steps = {"x0": timeline["step"] / 2, "dx": timeline["step"], "y": history["levels"][c]}
        style = {"color": "#333", "shape": "hvh", "width": 1.5}
        chart.add_scatter(**steps, name="true level", mode="lines", line=style, yaxis=f"y{axis}")
        for inspected, (name, colour, symbol, size) in READING_STYLES.items():
            points = [
                (time, value)
                for component, time, value, by_inspection in history.get("readings", ())
                if component == c and by_inspection == inspected
            ]
            if points:
                x, y = zip(*points, strict=True)
                marker = {"color": colour, "symbol": symbol, "size": size}
                chart.add_scatter(
                    x=x, y=y, name=name, mode="markers", marker=marker, yaxis=f"y{axis}"
                )
    one_legend_entry_each(chart)
    across = {"range": [0, timeline["until"]], "anchor": f"y{axis}", "zeroline": False}
    return chart.update_layout(legend=LEGEND, xaxis=across, margin={"t": 35}, showlegend=True)


def inspection_rows(spec: Line, habits: Sequence[Mapping[str, Any]]) -> list[dict[str, str]]:
    """Return how often, and at what wear, the agents inspect each type of component."""

    def median_words(quartiles: Sequence[float] | None, words: Callable[[float], str]) -> str:
        return "{1} ({0} to {2})".format(*map(words, quartiles)) if quartiles else NOTHING

    return [
        {
            "Component": types_of(spec)[habit["type"]].type_name,
            "Inspections for each planned job": number(
                habit["inspections"] / max(1, habit["jobs"]), 2
            ),
            "Wear time since it was last seen": median_words(
                habit["gap"], lambda t: duration(t, spec)
            ),
            "Expected level then": median_words(habit["level"], "{:.2f}".format),
        }
        for habit in habits
    ]


def spare_rows(spec: Line, results: Scores) -> list[dict[str, str]]:
    """Return each spare's stock and its use in a `period`, under the first compared policy."""
    length, _ = period(results)
    return [
        {
            "Spare": name,
            "Stock": str(spec.spares[name].stock),
            "Mean on hand": number(kpis["on_hand"]["mean"], 2),
            "Used": number(kpis["use_rate"]["mean"] * length, 3),
        }
        for name, kpis in results["policies"][compared_policies(results)[0]]
        .get("spares", {})
        .items()
    ]
