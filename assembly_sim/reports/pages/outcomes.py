"""The report's charts and tables of results.json: policies, profit, stations and learning."""

from itertools import accumulate

import plotly.graph_objects as go

from assembly_sim.io.runs.results import (
    LEARNED,
    PRACTICE_RULE,
    Kpis,
    Scores,
    StationKpis,
    Validation,
    has_agents,
)
from assembly_sim.reports.pages.answer import compared_policies, title_of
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
    without_legend_room,
)
from assembly_sim.reports.pages.page import new_chart
from assembly_sim.reports.pages.wording import (
    number,
    percent,
    period,
    policy_name,
    signed_money,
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
    """Return a row of KPIs for each policy, the most profitable first. Counts are per `period`."""
    length, _ = period(results)
    ranked = _ranked_by_profit(results)
    has_orders = any(kpis["order_rate"]["mean"] for kpis in ranked.values() if "order_rate" in kpis)
    rows = []
    for name, kpis in ranked.items():
        row = {
            "Policy": policy_name(name),
            f"Profit per {results['time_unit']}": number(kpis["profit_rate"]["mean"]),
            "95% interval": span(kpis["profit_rate"]),
            "Good parts": number(kpis["throughput"]["mean"] * length),
            "Failures": number(kpis["failure_rate"]["mean"] * length, 2),
            "Services": number(kpis["service_rate"]["mean"] * length, 2),
            "OEE": percent(kpis["oee"]["oee"]["mean"]),
            "Crews busy": percent(kpis["crew_utilisation"]["mean"]),
        }
        if has_orders:
            row["Lost orders"] = number(kpis["lost_order_rate"]["mean"] * length, 2)
        rows.append(row)
    return rows


def policy_chart(results: Scores) -> go.Figure:
    """Chart each policy's yearly profit over today's practice, or else over the worst policy.

    A lone policy shows its whole profit.
    """
    ranked = _ranked_by_profit(results)
    length, stretch = year_of(results)
    base = PRACTICE_RULE if PRACTICE_RULE in ranked else list(ranked)[-1]
    base_rate = ranked.pop(base)["profit_rate"]["mean"] if len(ranked) > 1 else None
    sums = [(kpis["profit_rate"]["mean"] - (base_rate or 0)) * length for kpis in ranked.values()]
    against = "today's practice" if base == PRACTICE_RULE else policy_name(base)
    title = f"profit {stretch}" + ("" if base_rate is None else f", more than {against}")
    chart = row_chart(list(map(policy_name, ranked)), title)
    colours = [_colour(name) if name in compared_policies(results) else PALE for name in ranked]
    chart.add_bar(
        x=sums,
        orientation="h",
        marker={"color": colours},
        text=list(map(signed_money, sums)),
        hoverinfo="text+y",
    )
    return without_legend_room(chart)


def profit_rows(results: Scores) -> list[dict[str, str]]:
    """Return revenue, each cost and the profit in a `period`, for the compared policies."""
    length, _ = period(results)
    rows = []
    for item, sums in _profit_items(results, length).items():
        titles = (title_of(results, name) for name in compared_policies(results))
        row = {"Item": item} | {title: number(r, 3) for title, r in zip(titles, sums, strict=True)}
        if len(sums) == 2:
            row["Difference"] = number(sums[0] - sums[1], 3, signed=True)
        rows.append(row)
    return rows


def profit_chart(results: Scores) -> go.Figure:
    """Chart how revenue and costs add up to the agents' lead, or to a lone rule's profit."""
    length, stretch = period(results)
    items = _profit_items(results, length)
    steps = [rates[0] - sum(rates[1:]) for rates in items.values()]
    measure = "the agents less the best rule, " if has_agents(results) else ""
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
    room = 0.12 * (max(ends) - min(ends)) or 1  # for the numbers beside short bars
    chart.update_xaxes(range=[min(ends) - room, max(ends) + room])
    return without_legend_room(chart)


def time_chart(results: Scores) -> go.Figure:
    """Chart each machine's shares of time by activity, with a panel for each compared policy."""
    panels = {}
    for name in compared_policies(results):
        machines = _machine_kpis(results["policies"][name])
        panels[title_of(results, name)] = {
            activity: [
                kpis["time"][activity]["mean"]
                for kpis in machines.values()
                if activity in kpis["time"]
            ]
            for activity in ACTIVITY_COLOURS
        }
    return share_chart(list(machines), panels, ACTIVITY_COLOURS)


def oee_rows(results: Scores) -> list[dict[str, str]]:
    """Return each machine's OEE and its factors under the first of the compared policies.

    If that is the agents, the OEE under the best rule stands beside it.
    """
    first, *others = (
        _machine_kpis(results["policies"][name]) for name in compared_policies(results)
    )
    has_stops = any(kpis["stop_rate"]["mean"] for kpis in first.values() if "stop_rate" in kpis)
    rows = []
    for name, kpis in first.items():
        row = {"Station": name}
        for factor in ("availability", "performance", "quality"):
            row[factor.capitalize()] = percent(kpis["oee"][factor]["mean"])
        row["OEE"] = percent(kpis["oee"]["oee"]["mean"])
        if utilisation := kpis["oee"].get("utilisation"):
            row["Utilisation"] = percent(utilisation["mean"])
        if has_stops:
            row[f"Short stops per {results['time_unit']}"] = number(kpis["stop_rate"]["mean"], 2)
        if others:
            row["OEE with the rule"] = percent(others[0][name]["oee"]["oee"]["mean"])
        rows.append(row)
    return rows


def component_rows(results: Scores) -> list[dict[str, str]]:
    """Return each component's planned jobs and failures in a `period`.

    There is a column for each compared policy, and for today's practice.
    """
    length, _ = period(results)
    names = dict.fromkeys(
        [*compared_policies(results), *results["policies"].keys() & {PRACTICE_RULE}]
    )
    rows: dict[str, dict[str, str]] = {}
    for policy in names:
        for name, kpis in results["policies"][policy].get("components", {}).items():
            planned = kpis["service_rate"]["mean"] + kpis["overhaul_rate"]["mean"]
            counts = (number(rate * length, 2) for rate in (planned, kpis["failure_rate"]["mean"]))
            row = rows.setdefault(name, {"Component": name})
            row[title_of(results, policy)] = " / ".join(counts)
    return list(rows.values())


def learning_chart(results: Scores, validation: Validation) -> go.Figure:
    """Chart the agents' validation profit during training, beside the best rule's."""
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


def _machine_kpis(kpis: Kpis) -> dict[str, StationKpis]:
    """Return each machine's KPIs, which old results may have as its station's."""
    return kpis.get("machines", kpis["stations"])


def _ranked_by_profit(results: Scores) -> dict[str, Kpis]:
    return dict(sorted(results["policies"].items(), key=lambda p: -p[1]["profit_rate"]["mean"]))


def _colour(name: str) -> str:
    return BLUE if name == LEARNED else ORANGE


def _profit_items(results: Scores, length: float) -> dict[str, list[float]]:
    """Return revenue, each cost that occurs and the profit, over a time of this `length`.

    Each item has a sum for each of the compared policies.
    """
    policies = [results["policies"][name] for name in compared_policies(results)]
    items = {
        key: [kpis["profit"][key]["mean"] for kpis in policies] for key in policies[0]["profit"]
    }
    shown = {
        PROFIT_WORDS.get(key, key): rates
        for key, rates in items.items()
        if key == "revenue" or any(rates)
    }
    shown["profit"] = [kpis["profit_rate"]["mean"] for kpis in policies]
    return {item: [rate * length for rate in rates] for item, rates in shown.items()}
