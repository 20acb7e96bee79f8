"""The report's parts on wear that is hard to see, and on spares."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

from assembly_sim.io.runs.analysis import Timelines
from assembly_sim.io.runs.results import Scores
from assembly_sim.model.members import members_of, types_of
from assembly_sim.model.spec import Line
from assembly_sim.reports.pages.answer import compared
from assembly_sim.reports.pages.drawing import (
    BLUE,
    LEGEND,
    ORANGE,
    add_heading,
    one_legend_entry_each,
)
from assembly_sim.reports.pages.page import new_chart
from assembly_sim.reports.pages.wording import NOTHING, duration, number, period

MOST_PANELS = 12
"""Components whose readings are drawn."""
READERS = {False: ("sensor", ORANGE, "circle", 4), True: ("inspection", BLUE, "diamond", 8)}


def readings_chart(spec: Line, timeline: Timelines) -> go.Figure | None:
    """Under the first policy, each hidden component's true level and its readings."""
    members, one = members_of(spec), next(iter(timeline["policies"].values()))
    hidden = [
        (c, m.spec.wear) for c, m in enumerate(members) if m.spec.wear and m.spec.wear.is_hidden
    ]
    if not (hidden := hidden[:MOST_PANELS]):
        return None
    chart = new_chart(f"time ({timeline.get('unit', spec.time_unit)})", "", 110 + 115 * len(hidden))
    for place, (c, wear) in enumerate(hidden):
        axis, top = str(place + 1) if place else "", 1 - place / len(hidden)
        domain = [max(0, top - 1 / len(hidden)), top - 0.25 / len(hidden)]
        ticks = {"tickvals": [0, wear.levels], "ticktext": ["new ", "failed "], "zeroline": False}
        chart.layout[f"yaxis{axis}"] = {"domain": domain, "fixedrange": True, **ticks}
        chart.layout[f"yaxis{axis}"].range = [-0.4 * wear.levels, 1.3 * wear.levels]
        add_heading(chart, members[c].name, 0, domain[1])
        steps = {"x0": timeline["step"] / 2, "dx": timeline["step"], "y": one["levels"][c]}
        style = {"color": "#333", "shape": "hvh", "width": 1.5}
        chart.add_scatter(**steps, name="true level", mode="lines", line=style, yaxis=f"y{axis}")
        for inspected, (name, colour, symbol, size) in READERS.items():
            if own := [r for r in one.get("readings", ()) if (r[0], r[3]) == (c, inspected)]:
                _, x, y, _ = zip(*own, strict=True)
                marker = {"color": colour, "symbol": symbol, "size": size}
                chart.add_scatter(
                    x=x, y=y, name=name, mode="markers", marker=marker, yaxis=f"y{axis}"
                )
    one_legend_entry_each(chart)
    across = {"range": [0, timeline["until"]], "anchor": f"y{axis}", "zeroline": False}
    return chart.update_layout(legend=LEGEND, xaxis=across, margin={"t": 35}, showlegend=True)


def inspection_rows(spec: Line, habits: Sequence[Mapping[str, Any]]) -> list[dict[str, str]]:
    def usual(quartiles: Sequence[float] | None, words: Callable[[float], str]) -> str:
        return "{1} ({0} to {2})".format(*map(words, quartiles)) if quartiles else NOTHING

    return [
        {
            "Component": types_of(spec)[one["type"]].type_name,
            "Inspections for each planned job": number(one["inspections"] / max(1, one["jobs"]), 2),
            "Wear time since it was last seen": usual(one["gap"], lambda t: duration(t, spec)),
            "Expected level then": usual(one["level"], "{:.2f}".format),
        }
        for one in habits
    ]


def spare_rows(spec: Line, results: Scores) -> list[dict[str, str]]:
    """Under the first policy."""
    length, _ = period(results)
    return [
        {
            "Spare": name,
            "Stock": str(spec.spares[name].stock),
            "Mean on hand": number(one["on_hand"]["mean"], 2),
            "Used": number(one["use_rate"]["mean"] * length, 3),
        }
        for name, one in results["policies"][compared(results)[0]].get("spares", {}).items()
    ]
