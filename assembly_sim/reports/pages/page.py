"""One self-contained HTML page with charts, which opens offline."""

import html
import re
from functools import cache
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from plotly.offline import get_plotlyjs

from assembly_sim.io.output import write_text

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#F0E442")


def chart_text(text: str) -> str:
    """Escape a user's text for a chart, since Plotly would read tags in it."""
    return html.escape(text, quote=False)


def new_chart(x_title: str, y_title: str, height: int = 380) -> go.Figure:
    """Return an empty chart in the pages' style."""
    layout = {
        "template": "none",
        "colorway": PALETTE,
        "height": height,
        "margin": {"l": 60, "r": 20, "t": 30, "b": 50},
        "font": {"family": "system-ui, sans-serif", "size": 13},
        "xaxis": {"title": {"text": chart_text(x_title)}, "automargin": True},
        "yaxis": {"title": {"text": chart_text(y_title)}, "automargin": True},
    }
    return go.Figure(layout=layout)


def write_page(path: Path, template: str, title: str, **values: Any) -> None:
    """Write a page from a template that extends page.html, with every value escaped.

    In the template, `{{ figure | chart }}` draws a chart and `{{ table(rows) }}`, imported from
    parts.html, lays out a list of mappings.
    """
    page = _templates().get_template(template)
    write_text(path, page.render(title=title, plotly=Markup(get_plotlyjs()), **values))


@cache
def _templates() -> Environment:
    """Return the pages' templates, which escape every value and are compiled once."""
    templates = Environment(
        loader=PackageLoader("assembly_sim.reports.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["chart"] = _chart_html
    templates.filters["with_code"] = _with_code
    return templates


def _with_code(text: str) -> Markup:
    """Return the text escaped, with the keys and commands between backticks set as code."""
    return Markup(re.sub(r"`([\w.:= ]+)`", r"<code>\1</code>", str(escape(text))))


def axis_suffix(panel: int) -> str:
    """Return what follows `x` or `y` in Plotly's name for a panel's axis: "", "2", "3", ..."""
    return str(panel + 1) if panel else ""


def _chart_html(chart: go.Figure) -> Markup:
    """Return a chart as HTML without Plotly's script, which the page holds once.

    The chart's own toolbar and right margin are changed to suit the page.
    """
    config = {
        "displaylogo": False,
        "responsive": True,
        "showSendToCloud": False,
        "plotlyServerURL": "",
        "modeBarButtons": [["toImage"]],
        "toImageButtonOptions": {"format": "svg"},
    }
    # The one button stands in the right margin, clear of any legend.
    chart.update_layout(modebar={"orientation": "v"}, margin={"r": max(36, chart.layout.margin.r)})
    return Markup(chart.to_html(full_html=False, include_plotlyjs=False, config=config))
