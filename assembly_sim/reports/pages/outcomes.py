"""The report's charts and tables of results.json: policies, profit, stations and learning."""

from itertools import accumulate

import plotly.graph_objects as go

from assembly_sim.io.runs.results import (
    LEARNED,
    PRACTICE_RULE,
    Kpis,
    Scores,
    StationKpis,
    has_agents,
)
from assembly_sim.reports.pages.answer import compared, title_of
from assembly_sim.reports.pages.drawing import (
    ACTIVITY_COLOURS,
    BLUE,
    GREY,
    LEGEND,
    ORANGE,
    PALE,
    row_chart,
    share_chart,
    whiskers,
)
from assembly_sim.reports.pages.page import new_chart
from assembly_sim.reports.pages.wording import (
    number,
    percent,
    period,
    policy_name,
    roughly,
    span,
    year_of,
)

PROFIT_WORDS = {
    "revenue": "good parts",
    "moves": "task moves",
    "holding": "spares in stock",
    "rework": "rework",
    "luck": "luck, taken out",
}


def policy_rows(results: Scores) -> list[dict[str, str]]:
    length, _ = period(results)
    has_orders = any(
        one["order_rate"]["mean"] for one in results["policies"].values() if "order_rate" in one
    )
    return [
        {
            "Policy": policy_name(name),
            f"Profit per {results['time_unit']}": number(figures["profit_rate"]["mean"]),
            "95% interval": span(figures["profit_rate"]),
            "Good parts": number(figures["throughput"]["mean"] * length),
            "Failures": number(figures["failure_rate"]["mean"] * length, 2),
            "Services": number(figures["service_rate"]["mean"] * length, 2),
            "OEE": percent(figures["oee"]["oee"]["mean"]),
            "Crews busy": percent(figures["crew_utilisation"]["mean"]),
        }
        | (
            {"Lost orders": number(figures["lost_order_rate"]["mean"] * length, 2)}
            if has_orders
            else {}
        )
        for name, figures in _ranked(results).items()
    ]


def policy_chart(results: Scores) -> go.Figure:
    """Each policy's difference from practice or, without one, from the worst. A lone policy shows
    its profit.
    """
    ranked, (length, stretch) = _ranked(results), year_of(results)
    base = PRACTICE_RULE if PRACTICE_RULE in ranked else list(ranked)[-1]
    level = ranked.pop(base)["profit_rate"]["mean"] if len(ranked) > 1 else None
    sums = [(one["profit_rate"]["mean"] - (level or 0)) * length for one in ranked.values()]
    against = "today's practice" if base == PRACTICE_RULE else policy_name(base)
    title = f"profit {stretch}" + ("" if level is None else f", more than {against}")
    chart = row_chart(list(map(policy_name, ranked)), title)
    shown = [_colour(name) if name in compared(results) else PALE for name in ranked]
    chart.add_bar(
        x=sums,
        orientation="h",
        marker={"color": shown},
        text=list(map(roughly, sums)),
        hoverinfo="text+y",
    )
    return chart.update_layout(margin={"t": 25}, height=chart.layout.height - 40)


def profit_rows(results: Scores) -> list[dict[str, str]]:
    rows, (length, _) = [], period(results)
    for item, rates in _profit_items(results, length).items():
        titles = (title_of(results, name) for name in compared(results))
        row = {"Item": item} | {title: number(r, 3) for title, r in zip(titles, rates, strict=True)}
        if len(rates) == 2:
            row["Difference"] = number(rates[0] - rates[1], 3, signed=True)
        rows.append(row)
    return rows


def profit_chart(results: Scores) -> go.Figure:
    """How the items add up to the agents' lead, or to a lone rule's profit."""
    length, stretch = period(results)
    items, paired = _profit_items(results, length), has_agents(results)
    steps = [rates[0] - sum(rates[1:]) for rates in items.values()]
    measure = "the agents less the best rule, " if paired else ""
    chart = row_chart(list(items), f"{measure}money per {stretch}")
    chart.add_waterfall(
        x=steps,
        y=list(range(len(steps))),
        orientation="h",
        measure=["relative"] * (len(steps) - 1) + ["total"],
        text=[number(step, 3, signed=True) for step in steps],
        textposition="auto",
        hoverinfo="text+y",
        increasing={"marker": {"color": BLUE}},
        decreasing={"marker": {"color": ORANGE}},
        totals={"marker": {"color": "#444"}},
        connector={"line": {"color": GREY, "width": 1}},
    )
    ends = [0, *accumulate(steps[:-1])]
    room = 0.12 * (max(ends) - min(ends)) or 1  # for the figures beside short bars
    chart.update_xaxes(range=[min(ends) - room, max(ends) + room])
    return chart.update_layout(margin={"t": 25}, height=chart.layout.height - 40)


def time_chart(results: Scores) -> go.Figure:
    panels = {}
    for name in compared(results):
        stations = _machines(results["policies"][name])
        panels[title_of(results, name)] = {
            activity: [
                one["time"][activity]["mean"]
                for one in stations.values()
                if activity in one["time"]
            ]
            for activity in ACTIVITY_COLOURS
        }
    return share_chart(list(stations), panels, ACTIVITY_COLOURS)


def oee_rows(results: Scores) -> list[dict[str, str]]:
    """The first policy's OEE and its factors, and the other's OEE."""
    first, *others = (_machines(results["policies"][name]) for name in compared(results))
    factors = ("availability", "performance", "quality")
    has_stops = any(one["stop_rate"]["mean"] for one in first.values() if "stop_rate" in one)
    return [
        {"Station": name}
        | {factor.capitalize(): percent(station["oee"][factor]["mean"]) for factor in factors}
        | {"OEE": percent(station["oee"]["oee"]["mean"])}
        | (
            {"Utilisation": percent(used["mean"])}
            if (used := station["oee"].get("utilisation"))
            else {}
        )
        | (
            {f"Short stops per {results['time_unit']}": number(station["stop_rate"]["mean"], 2)}
            if has_stops
            else {}
        )
        | ({"OEE with the rule": percent(others[0][name]["oee"]["oee"]["mean"])} if others else {})
        for name, station in first.items()
    ]


def component_rows(results: Scores) -> list[dict[str, str]]:
    """Each component's jobs in a `period`, under the policies that matter."""
    length, _ = period(results)
    names = dict.fromkeys([*compared(results), *results["policies"].keys() & {PRACTICE_RULE}])
    rows: dict[str, dict[str, str]] = {}
    for policy in names:
        for name, one in results["policies"][policy].get("components", {}).items():
            planned = one["service_rate"]["mean"] + one["overhaul_rate"]["mean"]
            counts = (number(rate * length, 2) for rate in (planned, one["failure_rate"]["mean"]))
            rows.setdefault(name, {"Component": name})[title_of(results, policy)] = " / ".join(
                counts
            )
    return list(rows.values())


def learning_chart(results: Scores) -> go.Figure:
    validation = results["validation"]
    decisions = [point["decisions"] for point in validation["curve"]]
    rates = [point["profit_rate"] for point in validation["curve"]]
    chart = new_chart("decisions trained on", f"profit per {results['time_unit']}", 340)
    means = [rate["mean"] for rate in rates]
    chart.add_scatter(
        x=decisions, y=means, error_y=whiskers(rates), name="the agents", mode="lines+markers"
    )
    chart.add_scatter(
        x=[0, decisions[-1]],
        y=[validation["best_rule_profit_rate"]] * 2,
        name="the best rule",
        mode="lines",
        line={"dash": "dash"},
    )
    chart.add_scatter(
        x=[validation["kept_decisions"]],
        y=[validation["profit_rate"]],
        name="the agents that were kept",
        mode="markers",
        marker={"symbol": "circle-open", "size": 16, "color": "#000"},
    )
    return chart.update_layout(legend=LEGEND, margin={"t": 45})


def _machines(figures: Kpis) -> dict[str, StationKpis]:
    return figures.get("machines", figures["stations"])


def _ranked(results: Scores) -> dict[str, Kpis]:
    return dict(sorted(results["policies"].items(), key=lambda p: -p[1]["profit_rate"]["mean"]))


def _colour(name: str) -> str:
    return BLUE if name == LEARNED else ORANGE


def _profit_items(results: Scores, length: float) -> dict[str, list[float]]:
    """Revenue, each cost that occurs, and the profit in so long a time, for each policy."""
    policies = [results["policies"][name] for name in compared(results)]
    items = {key: [one["profit"][key]["mean"] for one in policies] for key in policies[0]["profit"]}
    shown = {PROFIT_WORDS.get(k, k): v for k, v in items.items() if k == "revenue" or any(v)}
    shown["profit"] = [one["profit_rate"]["mean"] for one in policies]
    return {item: [rate * length for rate in rates] for item, rates in shown.items()}
