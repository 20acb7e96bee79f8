"""The results of `improve` in words, and as a page."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import plotly.graph_objects as go

from assembly_sim.io.runs.improvement import Improvement, Loss, ScoredRemedy
from assembly_sim.reports.pages.drawing import BLUE, GREY, ORANGE, row_chart, whiskers
from assembly_sim.reports.pages.page import write_page
from assembly_sim.reports.pages.wording import NOTHING, number, roughly
from assembly_sim.support.intervals import Interval, standing

SAID, CHARTED = 3, 12


def summary(results: Improvement) -> Iterator[str]:
    yield bottleneck_sentence(results)
    yield from _warnings(results)
    yield "The largest losses, in money a year:" if results["losses"] else "It has no losses."
    for loss in results["losses"][:SAID]:
        yield f"  {_loss_name(loss)}: {_money(loss['money_a_year'])}"
    yield "The best remedies, in money a year:"
    for one in results["remedies"][:SAID]:
        net = f", or {_money(one['net_a_year'])} after its cost" if "net_a_year" in one else ""
        yield f"  {one['text']}: {_money(one['money_a_year'])}{net}"


def bottleneck_sentence(results: Improvement) -> str:
    name, hours = results["bottleneck"], number(results["stretch_hours"], 2)
    return (
        f"The bottleneck is {name}. It holds the line back in "
        f"{results['bottleneck_shares'][name]:.0%} of stretches of {hours} open hours, and the "
        f"bottleneck shifts after {results['bottleneck_shifts']:.0%} of them."
    )


def write_improve_page(path: Path, results: Improvement, years: float) -> None:
    losses, remedies = results["losses"], results["remedies"]
    gains = [one.get("net_a_year", one["money_a_year"]) for one in remedies]
    shares = results["bottleneck_shares"]
    bottlenecks = row_chart(list(shares), "share of the stretches in which it is the bottleneck")
    bottlenecks.add_bar(
        x=list(shares.values()), orientation="h", hovertemplate="%{x:.0%}<extra></extra>"
    )
    has_costs = any("net_a_year" in one for one in remedies)
    write_page(
        path,
        "improve.html",
        f"Where the money is: {results['line']}",
        results=results,
        profit=number(float(f"{results['profit_a_year']['mean']:.3g}"), 3),
        points=list(_points(results)),
        bottleneck=bottleneck_sentence(results),
        bottleneck_chart=_low(bottlenecks.update_xaxes(tickformat=".0%", range=[0, 1])),
        loss_chart=_chart(
            [*map(_loss_name, losses)], [one["money_a_year"] for one in losses], ORANGE
        ),
        loss_rows=[_loss_row(one) for one in losses],
        remedy_chart=_chart([one["text"] for one in remedies], gains, BLUE),
        remedy_rows=[_remedy_row(one, has_costs) for one in remedies],
        years=f"{years:g}" if has_costs else None,
    )


def _points(results: Improvement) -> Iterator[str]:
    for best in results["remedies"][:1]:
        gain = best.get("net_a_year", best["money_a_year"])
        cost = "after its cost" if "net_a_year" in best else "before its cost"
        if standing(gain) == "ahead":
            yield f"{best['text']} earns most: {_money(gain)} a year, {cost}."
        else:
            yield "No remedy that was tried clearly pays."
    for loss in results["losses"][:1]:
        yield f"The largest loss is {_loss_name(loss)}: {_money(loss['money_a_year'])} a year."
    yield f"The bottleneck is {results['bottleneck']}."
    yield from _warnings(results)


def _warnings(results: Improvement) -> Iterator[str]:
    if names := results["unlike_log"]:
        yield (
            f"The simulation is unlike the log for {', '.join(names)}. Today's practice is kept "
            "there under every remedy, and those figures may be wrong."
        )


def _loss_name(loss: Loss) -> str:
    return f"{loss['kind']} ({loss['place']})"


def _money(money: Interval) -> str:
    margin = number(float(f"{money['high'] - money['mean']:.2g}"), 2)
    return f"{roughly(money['mean'])}\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}{margin}"


def _loss_row(loss: Loss) -> dict[str, str]:
    return {
        "Where": loss["place"],
        "Loss": loss["kind"],
        "Removing it earns": _money(loss["money_a_year"]),
        "Machine hours a year": number(loss["hours_a_year"], 2),
    }


def _remedy_row(one: ScoredRemedy, has_costs: bool) -> dict[str, str]:
    row = {"Remedy": one["text"], "Earns, and so is worth at most": _money(one["money_a_year"])}
    if has_costs:
        years = one.get("payback_years", 0)
        row["After its cost"] = _money(one["net_a_year"]) if "net_a_year" in one else NOTHING
        row["Pays back in"] = (
            "never" if years is None else f"{number(years, 2)} years" if years else NOTHING
        )
    return row | {
        "Figure": "confirmed" if one["confirmed"] else "screened",
        "File": Path(one["file"]).name,
    }


def _chart(names: Sequence[str], sums: Sequence[Interval], colour: str) -> go.Figure:
    """Of the first few. A bar is grey where its interval holds zero."""
    names, sums = names[:CHARTED], sums[:CHARTED]
    chart = row_chart(names, "money a year", 50)
    chart.add_bar(
        x=[one["mean"] for one in sums],
        orientation="h",
        error_x=whiskers(sums),
        marker={"color": [GREY if standing(one) == "unclear" else colour for one in sums]},
        hovertemplate="%{x:,.0f}<extra></extra>",
    )
    return _low(chart)


def _low(chart: go.Figure) -> go.Figure:
    """Without the room for a legend."""
    return chart.update_layout(margin={"t": 25}, height=chart.layout.height - 40)
