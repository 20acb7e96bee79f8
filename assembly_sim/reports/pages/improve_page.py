"""The results of `improve` in words, and as a page."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import plotly.graph_objects as go

from assembly_sim.evaluation.remedies.crew_load import FULL, busy_share
from assembly_sim.io.runs.improvement import CrewLoad, Improvement, Loss, ScoredRemedy
from assembly_sim.reports.pages.drawing import (
    BLUE,
    GREY,
    ORANGE,
    row_chart,
    whiskers,
    without_legend_room,
)
from assembly_sim.reports.pages.page import write_page
from assembly_sim.reports.pages.wording import NOTHING, number, signed_money
from assembly_sim.support.intervals import Interval, standing

MOST_IN_SUMMARY = 3
"""How many losses, and how many remedies, the terminal's summary lists."""
MOST_BARS = 12


def summary(results: Improvement) -> Iterator[str]:
    """Yield the terminal's lines: the bottleneck, the largest losses and the best remedies."""
    yield bottleneck_sentence(results)
    yield from _warnings(results)
    yield crew_sentence(results)
    money = results["currency"] or "money"
    yield f"The largest losses, in {money} a year:" if results["losses"] else "It has no losses."
    for loss in results["losses"][:MOST_IN_SUMMARY]:
        yield f"  {_loss_name(loss)}: {_money_words(loss['money_a_year'])}"
    yield f"The best remedies, in {money} a year:"
    for remedy in results["remedies"][:MOST_IN_SUMMARY]:
        net = ""
        if "net_a_year" in remedy:
            net = f", or {_money_words(remedy['net_a_year'])} after its cost"
        yield f"  {remedy['text']}: {_money_words(remedy['money_a_year'])}{net}"


def bottleneck_sentence(results: Improvement) -> str:
    """Say which station is the bottleneck, for how much of the time, and how often that shifts."""
    name = results["bottleneck"]
    hours = number(results["stretch_hours"], 2)
    return (
        f"The bottleneck is {name}. It holds the line back in "
        f"{results['bottleneck_shares'][name]:.0%} of stretches of {hours} open hours, and the "
        f"bottleneck shifts after {results['bottleneck_shifts']:.0%} of them."
    )


def crew_sentence(results: Improvement) -> str:
    """Say how much of the crews' time the jobs, the routines and the other work take."""
    load = results["crew_hours"][0]
    jobs, routines, other = (number(load[key], 2) for key in ("jobs", "routines", "other_work"))
    return (
        f"The crews are {busy_share(load):.1%} busy. Of {number(load['on_duty'], 2)} hours a week, "
        f"jobs take {jobs}, routines {routines} and other work {other}."
    )


def write_improve_page(path: Path, results: Improvement, years: float) -> None:
    """Write the page of `improve`. A cost that is paid once is spread over so many `years`."""
    losses, remedies = results["losses"], results["remedies"]
    gains = [remedy.get("net_a_year", remedy["money_a_year"]) for remedy in remedies]
    shares = results["bottleneck_shares"]
    bottlenecks = row_chart(list(shares), "share of the stretches in which it is the bottleneck")
    bottlenecks.add_bar(
        x=list(shares.values()), orientation="h", hovertemplate="%{x:.0%}<extra></extra>"
    )
    has_costs = any("net_a_year" in remedy for remedy in remedies)
    write_page(
        path,
        "improve.html",
        f"Where the money is: {results['line']}",
        results=results,
        profit=number(float(f"{results['profit_a_year']['mean']:.3g}"), 3),
        points=list(_points(results)),
        bottleneck=bottleneck_sentence(results),
        bottleneck_chart=without_legend_room(
            bottlenecks.update_xaxes(tickformat=".0%", range=[0, 1])
        ),
        loss_chart=_money_chart(
            [*map(_loss_name, losses)], [loss["money_a_year"] for loss in losses], ORANGE
        ),
        crews=crew_sentence(results),
        trade_rows=[_trade_row(load) for load in results["crew_hours"][1:]],
        loss_rows=[_loss_row(loss) for loss in losses],
        remedy_chart=_money_chart([remedy["text"] for remedy in remedies], gains, BLUE),
        remedy_rows=[_remedy_row(remedy, has_costs) for remedy in remedies],
        years=f"{years:g}" if has_costs else None,
    )


def _points(results: Improvement) -> Iterator[str]:
    """Yield the opening points: the best remedy, the largest loss and the bottleneck."""
    if results["remedies"]:
        best = results["remedies"][0]
        gain = best.get("net_a_year", best["money_a_year"])
        cost = "after its cost" if "net_a_year" in best else "before its cost"
        if standing(gain) == "ahead":
            yield f"{best['text']} earns most: {_money_words(gain)} a year, {cost}."
        else:
            yield "No remedy that was tried clearly pays."
    if results["losses"]:
        loss = results["losses"][0]
        money = _money_words(loss["money_a_year"])
        yield f"The largest loss is {_loss_name(loss)}: {money} a year."
    yield f"The bottleneck is {results['bottleneck']}."
    yield from _warnings(results)


def _warnings(results: Improvement) -> Iterator[str]:
    """Yield a warning if the simulation is unlike the log, and for crews that are overloaded."""
    for load in results["crew_hours"]:
        if busy_share(load) > FULL:
            who = f"the trade {load['trade']}" if load["trade"] else "the crews"
            yield (
                f"The work fills {busy_share(load):.0%} of the hours of {who}. The simulation "
                "leaves routines and other work out, so one more is worth more than it shows."
            )
    if names := results["unlike_log"]:
        yield (
            f"The simulation is unlike the log for {', '.join(names)}. Today's practice is kept "
            "there under every remedy, and those figures may be wrong."
        )


def _trade_row(load: CrewLoad) -> dict[str, str]:
    return {
        "Trade": load["trade"] or "",
        "Hours a week": number(load["on_duty"], 2),
        "Jobs": number(load["jobs"], 2),
        "Routines": number(load["routines"], 2),
        "Busy": f"{busy_share(load):.1%}",
    }


def _loss_name(loss: Loss) -> str:
    return f"{loss['kind']} ({loss['place']})"


def _money_words(money: Interval) -> str:
    """Return a sum of money with the half-width of its interval, as in "+1,230 ± 45"."""
    margin = number(float(f"{money['high'] - money['mean']:.2g}"), 2)
    return f"{signed_money(money['mean'])}\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}{margin}"


def _loss_row(loss: Loss) -> dict[str, str]:
    return {
        "Where": loss["place"],
        "Loss": loss["kind"],
        "Removing it earns": _money_words(loss["money_a_year"]),
        "Machine hours a year": number(loss["hours_a_year"], 2),
    }


def _remedy_row(remedy: ScoredRemedy, has_costs: bool) -> dict[str, str]:
    row = {
        "Remedy": remedy["text"],
        "Earns, and so is worth at most": _money_words(remedy["money_a_year"]),
    }
    if has_costs:
        years = remedy.get("payback_years", 0)
        net = remedy.get("net_a_year")
        row["After its cost"] = _money_words(net) if net else NOTHING
        if years is None:
            row["Pays back in"] = "never"
        else:
            row["Pays back in"] = f"{number(years, 2)} years" if years else NOTHING
    return row | {
        "Figure": "confirmed" if remedy["confirmed"] else "screened",
        "File": Path(remedy["file"]).name,
    }


def _money_chart(names: Sequence[str], sums: Sequence[Interval], colour: str) -> go.Figure:
    """Chart the first few sums as bars. A bar is grey where its interval holds zero."""
    names, sums = names[:MOST_BARS], sums[:MOST_BARS]
    chart = row_chart(names, "money a year", 50)
    chart.add_bar(
        x=[money["mean"] for money in sums],
        orientation="h",
        error_x=whiskers(sums),
        marker={"color": [GREY if standing(money) == "unclear" else colour for money in sums]},
        hovertemplate="%{x:,.0f}<extra></extra>",
    )
    return without_legend_room(chart)
