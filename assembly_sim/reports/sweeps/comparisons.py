"""What a paper shows of a sweep: paired differences between settings, and learning curves."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import plotly.graph_objects as go

from assembly_sim.reports.pages.page import PALETTE, chart_text, new_chart
from assembly_sim.reports.sweeps.groups import JobGroup
from assembly_sim.support.intervals import Interval, mean_interval


def paired_difference(group: JobGroup, base: JobGroup) -> tuple[Interval, str] | None:
    """Return the group's profit rate less the base's, and words for what it is paired over.

    That is the seeds that both have, or else one seed's replications. Return None without either.
    """
    base_jobs = {
        job.settings.get("seed"): job for job in base.finished if "profit_rate" in job.metrics
    }
    pairs = [
        (job, base_jobs[seed])
        for job in group.finished
        if (seed := job.settings.get("seed")) in base_jobs and "profit_rate" in job.metrics
    ]
    if len(pairs) > 1:
        means = np.array([[job.metrics["profit_rate"]["mean"] for job in pair] for pair in pairs])
        return mean_interval(means[:, 0] - means[:, 1]), f"{len(pairs)} seeds"
    if pairs and (count := min(len(job.rates) for job in pairs[0])):
        rates, base_rates = (np.array(job.rates[:count]) for job in pairs[0])
        return mean_interval(rates - base_rates), f"{count} replications"
    return None


def curves_chart(groups: Mapping[str, JobGroup]) -> go.Figure | None:
    """Chart each setting's learning curve: the mean over its seeds, with its 95% interval.

    Return None if no job has a curve.
    """
    chart = new_chart("decisions trained on", "validation profit rate", 440)
    for (label, group), colour in zip(groups.items(), cycle(PALETTE)):
        if not (curves := [job.curve for job in group.finished if len(job.curve) > 1]):
            continue
        x = [decisions for decisions, _ in curves[0]]
        rates = np.array(
            [np.interp(x, steps, profits) for steps, profits in map(np.transpose, curves)]
        )
        points = [mean_interval(column) for column in rates.T]
        trace_options = {"mode": "lines", "legendgroup": label, "name": chart_text(label)}
        if len(curves) > 1:
            band = [point["high"] for point in points] + [
                point["low"] for point in reversed(points)
            ]
            style = {"fill": "toself", "fillcolor": colour, "opacity": 0.2, "line": {"width": 0}}
            chart.add_scatter(
                x=x + x[::-1], y=band, showlegend=False, hoverinfo="skip", **style, **trace_options
            )
        chart.add_scatter(
            x=x, y=[point["mean"] for point in points], line={"color": colour}, **trace_options
        )
    legend = {"orientation": "h", "y": -0.2}
    return chart.update_layout(showlegend=True, legend=legend) if chart.data else None
