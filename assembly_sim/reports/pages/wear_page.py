"""Fitted wear as a table, and its lives and simulated paths over the real ones."""

from pathlib import Path

import numpy as np
import plotly.graph_objects as go

from assembly_sim.calibration.wear_fit import WearFit, leaving_times
from assembly_sim.reports.pages.drawing import BLUE, GREY, LEGEND, RED, one_legend_entry_each
from assembly_sim.reports.pages.page import new_chart, write_page
from assembly_sim.reports.pages.wording import number

MOST_REAL_PATHS = 40
MOST_POINTS_A_PATH = 300
SIMULATED_PATHS = 20


def level_rows(fit: WearFit) -> list[dict[str, str]]:
    """Return a row for each wear level, with its range of readings and the mean time in it."""
    return [
        {"level": str(level), "readings from": f"{low:.5g}", "to": f"{high:.5g}"}
        | {"mean time": number(stay)}
        for level, (stay, (low, high)) in enumerate(zip(fit.stays, fit.bounds, strict=True))
    ]


def wear_summary(fit: WearFit) -> str:
    """Describe the fitted wear model and its lives in a few sentences."""
    low, high = (number(end, 3) for end in fit.life_range)
    model = f"{len(fit.stays)} levels, read with a noise of {fit.noise:.2f} levels"
    if fit.weibull:
        model = f"The shape is {fit.weibull.shape:.3g} and the scale {number(fit.weibull.scale, 3)}"
    return (
        f"{fit.given_up} {model}. The mean life is {number(fit.mean_life, 3)}, and 80% fail "
        f"between {low} and {high}."
    ).strip()


def write_wear_page(path: Path, source: str, fit: WearFit) -> None:
    write_page(
        path,
        "wear.html",
        f"Wear in {source}",
        notes=fit.readings.notes,
        warnings=fit.warnings,
        summary=wear_summary(fit),
        rows=level_rows(fit),
        chart=_paths_chart(fit),
        snippet=fit.snippet(),
    )


def _paths_chart(fit: WearFit) -> go.Figure:
    """Chart the real readings by age, with the fitted lives and any simulated paths."""
    unit = fit.readings.time_unit
    real = list(fit.readings.units.values())[:MOST_REAL_PATHS]
    chart = new_chart(f"age ({unit})" if unit else "age", fit.readings.title, 480)
    for times, values in real:
        shown = np.unique(np.linspace(0, len(times) - 1, MOST_POINTS_A_PATH).round().astype(int))
        style = {"color": GREY, "width": 1}
        chart.add_scatter(x=times[shown], y=values[shown], name="real", mode="lines", line=style)
    simulated = () if fit.weibull else leaving_times(fit.stays, SIMULATED_PATHS)
    for leaving in simulated:
        heights = fit.reading_at(np.arange(len(leaving) + 1))
        style = {"color": BLUE, "width": 1.2, "shape": "hv"}
        chart.add_scatter(
            x=[0, *leaving], y=heights, name="simulated, without noise", mode="lines", line=style
        )
    style = {"color": BLUE, "width": 8}
    name = "80% of the fitted lives"
    chart.add_scatter(x=fit.life_range, y=[fit.limit] * 2, name=name, mode="lines", line=style)
    one_legend_entry_each(chart)
    chart.add_hline(y=fit.limit, line_dash="dash", line_color=RED, annotation_text="limit")
    return chart.update_layout(legend=LEGEND, showlegend=True, hovermode=False)
