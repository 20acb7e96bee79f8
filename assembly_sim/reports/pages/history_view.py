"""Show how an export was read: a table of its groups, and a timeline of each machine's jobs."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import plotly.graph_objects as go

from assembly_sim.calibration.logs.groups import sample_of
from assembly_sim.calibration.logs.history import History, Meaning, Row, by_machine, by_start
from assembly_sim.io.text import natural_order
from assembly_sim.reports.pages import drawing
from assembly_sim.reports.pages.page import chart_text

MOST_GROUPS, MOST_MACHINES, MOST_JOBS = 60, 40, 4_000


class Mark(NamedTuple):
    """A Mark says how the jobs of one meaning are drawn."""

    colour: str
    symbol: str
    offset: float
    """The distance below the middle of the machine's row, so that no kind hides another."""


MARKS = {
    Meaning.FAILURE: Mark(drawing.RED, "x", -0.24),
    Meaning.SERVICE: Mark(drawing.BLUE, "circle", 0),
    Meaning.OVERHAUL: Mark(drawing.PINK, "diamond", 0),
    Meaning.ROUTINE: Mark(drawing.GREEN, "line-ns-open", 0.24),
    Meaning.STOP: Mark(drawing.ORANGE, "line-ns-open", -0.24),
    Meaning.RUNNING: Mark(drawing.BLACK, "triangle-right", 0),
    Meaning.IGNORED: Mark(drawing.GREY, "circle-open", 0.24),
}


def group_rows(history: History) -> list[dict[str, str]]:
    """Return a row for each group and each meaning that its rows have, the largest first."""
    groups = defaultdict(list)
    for row in history.rows:
        groups[
            row.group, "not done yet" if row.is_open and not row.is_down else row.meaning
        ].append(row)
    sizes = Counter(row.group for row in history.rows)
    keys = sorted(groups, key=lambda key: (-sizes[key[0]], key[0], -len(groups[key])))
    return [
        {
            "group": group,
            "rows": f"{len(rows):,}",
            "meaning": meaning,
            "why": "its status" if meaning == "not done yet" else _reasons(rows),
            "for example": sample_of(rows),
        }
        for (group, meaning), rows in ((key, groups[key]) for key in keys[:MOST_GROUPS])
    ]


def _reasons(rows: Sequence[Row]) -> str:
    """Return the commonest reasons for the rows' meaning, without their details."""
    reasons = Counter(row.why.partition(":")[0].partition(",")[0] for row in rows[:10_000])
    return "; ".join(reason for reason, _ in reasons.most_common(3) if reason)


def timeline(history: History) -> tuple[go.Figure | None, bool]:
    """Return a chart of each machine's jobs, if the history is a log, and whether it has them all.

    A long log is cut to its first machines and their latest jobs.
    """
    if history.kind != "log":
        return None, True
    machines = by_machine(row for row in history.rows if row.has_start)
    used = [
        name for name, rows in machines.items() if {r.meaning for r in rows} != {Meaning.IGNORED}
    ]
    names = sorted(used, key=natural_order)[:MOST_MACHINES]
    rows = by_start(row for name in names for row in machines[name])[-MOST_JOBS:]
    axis = "" if history.dated else f"meter ({history.time_unit or 'its own unit'})"
    chart = drawing.row_chart([name or "the machine" for name in names], axis, longest=18)
    chart.update_layout(
        height=135 + 40 * len(names), hovermode="closest", legend={"x": 0, "xref": "container"}
    )
    chart.update_yaxes(showgrid=True, tickson="labels")

    def at(time: float) -> datetime | float:
        return history.date(time) if history.dated else time

    levels = {name: level for level, name in enumerate(names)}
    for meaning, mark in MARKS.items():
        jobs = [row for row in rows if row.meaning is meaning]
        heights = [levels[row.machine] + mark.offset for row in jobs]
        if not jobs:
            continue
        chart.add_scatter(
            x=[time for row in jobs for time in (at(row.start), at(row.finish), None)],
            y=[height for height in heights for _ in range(3)],
            mode="lines",
            line={"color": mark.colour, "width": 4},
            legendgroup=meaning.value,
            showlegend=False,
            hoverinfo="skip",
        )
        chart.add_scatter(
            x=[at(row.start) for row in jobs],
            y=heights,
            mode="markers",
            marker={"color": mark.colour, "symbol": mark.symbol, "size": 7},
            name=meaning.value,
            legendgroup=meaning.value,
            text=[_description(row) for row in jobs],
            hoverinfo="x+text",
        )
    return chart, len(rows) == sum(len(machines[name]) for name in used)


def _description(row: Row) -> str:
    lines = f"row {row.number}: {row.meaning}", row.component, row.group, row.text, row.why
    return "<br>".join(chart_text(line[:60]) for line in lines if line)
