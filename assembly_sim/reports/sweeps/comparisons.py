"""What a paper shows of a sweep: paired differences between settings, and learning curves."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import plotly.graph_objects as go

from assembly_sim.reports.pages.page import PALETTE, chart_text, new_chart
from assembly_sim.reports.sweeps.groups import JobGroup
from assembly_sim.support.intervals import Interval, mean_interval


def paired_difference(group: JobGroup, base: JobGroup) -> tuple[Interval, str] | None:
    """In profit rate, and over what: the seeds that both have, or else one seed's replications."""
    theirs = {
        job.settings.get("seed"): job for job in base.finished if "profit_rate" in job.metrics
    }
    pairs = [
        (job, theirs[seed])
        for job in group.finished
        if (seed := job.settings.get("seed")) in theirs and "profit_rate" in job.metrics
    ]
    if len(pairs) > 1:
        means = np.array([[job.metrics["profit_rate"]["mean"] for job in pair] for pair in pairs])
        return mean_interval(means[:, 0] - means[:, 1]), f"{len(pairs)} seeds"
    if pairs and (count := min(len(job.rates) for job in pairs[0])):
        own, other = (np.array(job.rates[:count]) for job in pairs[0])
        return mean_interval(own - other), f"{count} replications"
    return None


def curves_chart(groups: Mapping[str, JobGroup]) -> go.Figure | None:
    """For each setting, the mean over its seeds and the 95% interval of that mean."""
    chart = new_chart("decisions trained on", "validation profit rate", 440)
    for (label, group), colour in zip(groups.items(), cycle(PALETTE)):
        if not (curves := [job.curve for job in group.finished if len(job.curve) > 1]):
            continue
        x = [decisions for decisions, _ in curves[0]]
        rates = np.array([np.interp(x, at, own) for at, own in map(np.transpose, curves)])
        points = [mean_interval(column) for column in rates.T]
        shared = {"mode": "lines", "legendgroup": label, "name": chart_text(label)}
        if len(curves) > 1:
            band = [one["high"] for one in points] + [one["low"] for one in reversed(points)]
            style = {"fill": "toself", "fillcolor": colour, "opacity": 0.2, "line": {"width": 0}}
            chart.add_scatter(
                x=x + x[::-1], y=band, showlegend=False, hoverinfo="skip", **style, **shared
            )
        chart.add_scatter(x=x, y=[one["mean"] for one in points], line={"color": colour}, **shared)
    legend = {"orientation": "h", "y": -0.2}
    return chart.update_layout(showlegend=True, legend=legend) if chart.data else None
