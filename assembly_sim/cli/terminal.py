"""What the commands show: what to change, a table of policies, and the verdict."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from assembly_sim.evaluation.verdict import saving_sentence, training_sentence, verdict
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.runs.results import Scores
from assembly_sim.reports.pages.answer import measured_sentence
from assembly_sim.reports.pages.change_list import changes_of
from assembly_sim.reports.pages.console import print_table
from assembly_sim.reports.pages.opening import change_rows, opening_of
from assembly_sim.reports.pages.sharing import sharing_points
from assembly_sim.reports.pages.units import results_for_display
from assembly_sim.support.intervals import Interval
from assembly_sim.support.screen import printable, say

MAX_CHANGE_ROWS = 12
"""The most rows in the printed table of changes. The report and changes.csv have them all."""


def show_results(results: Scores, folder: RunFolder) -> None:
    """Print what to change, the table of policies, the verdict, warnings and the run's paths."""
    spec = folder.read_line()
    changes = changes_of(spec, results)
    results = results_for_display(spec, results)
    if opening := opening_of(spec, results, changes):
        say(opening.headline)
        if rows := change_rows(results, changes, MAX_CHANGE_ROWS):
            print_table(rows)
        for point in opening.points:
            say(point)
    for point in sharing_points(spec, results, changes):
        say(point)
    Console(highlight=False, width=100).print(_policy_table(results))
    if "gain" in results:
        say(verdict(results))
    for write_sentence in (saving_sentence, training_sentence, measured_sentence):
        if sentence := write_sentence(results):
            say(sentence)
    for warning in results.get("warnings", ()):
        say(f"Warning: {warning}")
    if folder.report_file.exists():
        say(f"Report: {folder.report_file}")
    say(f"Files: {folder}")


def _policy_table(results: Scores) -> Table:
    """Return a table of each policy's main metrics, with the most profitable first."""
    title = printable(f"{results['line']}, per {results['time_unit']}")
    table = Table(title=Text(title), title_justify="left", box=None)
    table.add_column("policy", no_wrap=True)
    for heading in ("profit (95%)", "throughput", "failures", "services"):
        table.add_column(heading, justify="right", overflow="fold")
    policies = results["policies"]
    for name in sorted(policies, key=lambda name: -policies[name]["profit_rate"]["mean"]):
        metrics = policies[name]
        cells = [name, _format_interval(metrics["profit_rate"])]
        for key in ("throughput", "failure_rate", "service_rate"):
            cells.append(_format_number(metrics[key]["mean"], 3))
        table.add_row(*map(Text, cells))
    return table


def _format_interval(interval: Interval) -> str:
    """Format an interval as "mean ± margin", or as its mean alone if it has no bounds."""
    mean = _format_number(interval["mean"], 4)
    if interval["high"] is None:
        return mean
    return f"{mean} ± {_format_number(interval['high'] - interval['mean'], 2)}"


def _format_number(value: float, digits: int) -> str:
    """Format a number to so many significant digits, but write a large one out, up to 1e12."""
    return f"{value:,.0f}" if 10**digits <= abs(value) + 0.5 < 1e12 else f"{value:.{digits}g}"
