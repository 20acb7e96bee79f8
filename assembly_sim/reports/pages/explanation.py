"""The report's charts and tables of the analysis: the agents' habits, and the what-ifs."""

from collections.abc import Mapping, Sequence
from itertools import cycle, pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go

from assembly_sim.io.runs.analysis import HabitWorth, WhatIf
from assembly_sim.io.runs.results import LEARNED, Scores
from assembly_sim.model.members import Member, types_of
from assembly_sim.model.spec import Line
from assembly_sim.reports.pages.drawing import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PALE,
    PINK,
    RED,
    SKY,
    label,
    row_chart,
    share_chart,
    whiskers,
)
from assembly_sim.reports.pages.page import axis_suffix, new_chart
from assembly_sim.reports.pages.rule_cards import age_at_level, is_aged
from assembly_sim.reports.pages.wording import duration, gain_span, number, percent
from assembly_sim.support.intervals import standing

Data = Mapping[str, Any]
FEWEST_CHANCES = 5
"""A cell of a service map stays blank if it counts fewer decisions than this."""
SITUATIONS = {"up": "While it is up", "planned": "During a service", "failed": "After a failure"}
PANEL_TITLES = {
    "before": "parts before it",
    "after": "parts after it",
    "occasion": "when",
    "alone": "",
}
OCCASION_WORDS = ("open", "break", "window")
CASES = {
    "lives": ("Lives", "shorter", "longer"),
    "times": ("Repairs and services", "shorter", "longer"),
    "costs": ("Job and move costs", "lower", "higher"),
}
HABITS = {
    "sooner": "They start some jobs that the rule would leave for later",
    "later": "They put off some jobs that the rule would start",
    "order": "They send a free crew to another job than the rule would",
    "inspections": "They inspect at other times than the rule",
    "covers": "While a station is down, they move tasks in other ways than the rule",
    "switches": "They pass a shared task on at other times than the cards say",
    "reliefs": "While every station is up, they move tasks in other ways than the rule",
}
STANDINGS = {
    "ahead": ("agents ahead", BLUE, "circle"),
    "unclear": ("too close to call", GREY, "circle-open"),
    "behind": ("rule ahead", RED, "x"),
}


def member_of(spec: Line, habit: Data) -> Member:
    """Return the type of component that a stored entry of `service_habits` is about.

    Release 1 stored only the station, which was its own component.
    """
    return types_of(spec)[habit.get("type", habit["station"])]


def service_map(spec: Line, habit: Data) -> go.Figure:
    """Return heatmaps of how often a type of component was serviced when a crew was free.

    Rows are wear levels. Columns are the parts in a buffer beside the station or the occasion, with
    a panel for each.
    """
    component = member_of(spec, habit).spec
    maps = habit["maps"]
    chances_by_level = np.sum(next(iter(maps.values()))["chances"], axis=1)
    reached = np.flatnonzero(chances_by_level >= FEWEST_CHANCES)
    # The map ends one row past the highest level that was often reached.
    edges = habit["levels"][: reached.max(initial=0) + 3]
    is_hidden = component.wear and component.wear.is_hidden
    rows = _bin_labels(edges)
    y_title = "expected level" if is_hidden else "wear level"
    if is_aged(component):
        rows = [label(duration(age_at_level(component.wear, e) or 0, spec)) for e in edges[:-1]]
        y_title = "age from"
    chart = new_chart("", y_title, 120 + 16 * max(6, len(rows)))
    for place, (side, counts) in enumerate(maps.items()):
        axis = axis_suffix(place)
        columns = list(OCCASION_WORDS) if side == "occasion" else _bin_labels(counts["parts"])
        chances, jobs = (np.array(counts[key])[: len(rows)] for key in ("chances", "jobs"))
        shares = np.rint(100 * jobs / np.maximum(chances, 1)).astype(int).astype(object)
        shares[chances < FEWEST_CHANCES] = None
        chart.add_heatmap(
            z=shares.tolist(),
            xaxis=f"x{axis}",
            customdata=chances.tolist(),
            hovertemplate="serviced at %{z}% of %{customdata} decisions<extra></extra>",
            texttemplate="%{z}",
            textfont={"size": 11},
            hoverongaps=False,
            xgap=1,
            ygap=1,
            coloraxis="coloraxis",
        )
        width = 1.06 / max(2, len(maps))
        domain = [width * place, min(1, width * (place + 1) - 0.06)]
        if len(maps) == 1 and side == "occasion":
            domain = [0, 0.8]
        placement = {"domain": domain, "anchor": "y", "title": {"text": PANEL_TITLES[side]}}
        chart.layout[f"xaxis{axis}"] = (
            _heatmap_axis(columns if PANEL_TITLES[side] else [""]) | placement
        )
    scale = {"colorscale": ["#eef3f7", BLUE], "cmin": 0, "cmax": 100, "showscale": False}
    return chart.update_layout(yaxis=_heatmap_axis(rows), coloraxis=scale, margin={"t": 22})


def plan_chart(spec: Line, plans: Data) -> go.Figure:
    """Chart what happens to each station's tasks while it is up, serviced or failed."""
    panels = {
        SITUATIONS[situation]: shares
        for situation, shares in plans["shares"].items()
        if any(map(any, shares.values()))
    }
    unchanged, *others = plans["shares"]["up"]
    colours = {unchanged: PALE} | dict(zip(others, cycle((BLUE, SKY, ORANGE, GREEN, PINK))))
    return share_chart([station.name for station in spec.stations], panels, colours)


def balance_rows(spec: Line, plans: Data) -> list[dict[str, str]]:
    """Return, for each mix of models, the shares of time on the best balance and the home plan."""
    return [
        {
            "Mix of models": ", ".join(map("{} {:.0%}".format, spec.models, usage["mix"])),
            "Time on the best balance": percent(usage["share"]),
            "Time on the home plan": percent(1 - usage["share"]),
        }
        for usage in plans["balanced"]
    ]


def lead_sentences(worths: Sequence[HabitWorth]) -> list[str]:
    """Return a sentence for each habit that clearly earns or loses, and one for all the rest.

    A habit is one way in which the agents' decisions differ from the best rule's.
    """
    sentences = []
    for entry in worths:
        worth = entry["worth"]
        if standing(worth) == "unclear":
            continue
        size = percent(abs(worth["mean"]))
        effect = f"adds {size} to" if worth["mean"] > 0 else f"takes {size} off"
        habit = HABITS[entry["habit"]]
        sentences.append(f"{habit}. That {effect} their profit ({gain_span(worth)}).")
    if len(sentences) < len(worths):
        which = "No other way" if sentences else "No single way"
        sentences.append(f"{which} in which they differ from the rule makes a clear difference.")
    return sentences


def what_if_rows(results: Scores, cases: Sequence[WhatIf]) -> list[dict[str, str]]:
    """Return the table of the agents' and the best rule's profit in each what-if case."""
    return [
        {
            "Case": name,
            "The agents": number(case["learned"]["mean"]),
            "The rule": number(case["rule"]["mean"]),
            "Gain": percent(case["gain"]["mean"], signed=True),
            "95% interval": gain_span(case["gain"]),
            "Verdict": STANDINGS[standing(case["gain"])][0],
        }
        for name, case in _cases_by_name(results, cases).items()
    ]


def what_if_chart(results: Scores, cases: Sequence[WhatIf]) -> go.Figure:
    """Chart the agents' gain over the best rule in each what-if case."""
    gains = {name: case["gain"] for name, case in _cases_by_name(results, cases).items()}
    chart = row_chart(list(gains), "the agents' profit against the rule's")
    for key, (name, colour, symbol) in STANDINGS.items():
        if rows := {row: gain for row, gain in enumerate(gains.values()) if standing(gain) == key}:
            chart.add_scatter(
                x=[gain["mean"] for gain in rows.values()],
                y=list(rows),
                error_x=whiskers(list(rows.values())),
                name=name,
                mode="markers",
                marker={"color": colour, "symbol": symbol, "size": 11},
            )
    chart.update_yaxes(ticktext=[f"{name} " for name in gains])
    chart.update_xaxes(tickformat="+.2~%", rangemode="tozero", zerolinewidth=2)
    return chart.update_layout(showlegend=True, margin={"t": 45})


def _cases_by_name(results: Scores, cases: Sequence[WhatIf]) -> dict[str, Data]:
    """Return the what-if cases by name, preceded by the test of the unchanged line."""
    learned, rule = (results["policies"][n]["profit_rate"] for n in (LEARNED, results["best_rule"]))
    named: dict[str, Data] = {
        "As in the line file": {"learned": learned, "rule": rule, "gain": results["gain"]}
    }
    return named | {case_name(case): case for case in cases}


def case_name(case: WhatIf) -> str:
    """Return a what-if case in words, such as "Lives 25% shorter"."""
    subject, less, more = CASES[case["figure"]]
    change = case["factor"] - 1
    return f"{subject} {abs(change):.0%} {less if change < 0 else more}"


def _bin_labels(edges: Sequence[int]) -> list[str]:
    """Label the bins of whole numbers between these edges, as in "3" or "4-7"."""
    return [
        str(start) if end == start + 1 else f"{start}-{end - 1}" for start, end in pairwise(edges)
    ]


def _heatmap_axis(names: Sequence[str]) -> dict[str, Any]:
    """Return the layout of an axis that labels each cell with a name."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": names, "automargin": True}
    return ticks | {"showgrid": False, "zeroline": False, "fixedrange": True}
