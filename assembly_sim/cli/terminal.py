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
from assembly_sim.reports.pages.units import results_for_display
from assembly_sim.support.intervals import Interval
from assembly_sim.support.screen import printable, say

MOST_JOBS = 12
"""The rows of the table of changes. The report and changes.csv have all of them."""


def show_results(results: Scores, folder: RunFolder) -> None:
    spec = folder.read_line()
    changes, results = changes_of(spec, results), results_for_display(spec, results)
    if opening := opening_of(spec, results, changes):
        say(opening.headline)
        if rows := change_rows(results, changes, MOST_JOBS):
            print_table(rows)
        for point in opening.points:
            say(point)
    unit, policies = results["time_unit"], results["policies"]
    table = Table(
        title=Text(printable(f"{results['line']}, per {unit}")), title_justify="left", box=None
    )
    table.add_column("policy", no_wrap=True)
    for heading in ("profit (95%)", "throughput", "failures", "services"):
        table.add_column(heading, justify="right", overflow="fold")
    for name in sorted(policies, key=lambda name: -policies[name]["profit_rate"]["mean"]):
        figures = policies[name]
        rates = (figures[key]["mean"] for key in ("throughput", "failure_rate", "service_rate"))
        cells = [name, _with_margin(figures["profit_rate"]), *(_short(rate, 3) for rate in rates)]
        table.add_row(*map(Text, cells))
    Console(highlight=False, width=100).print(table)
    if "gain" in results:
        say(verdict(results))
    further = saving_sentence, training_sentence, measured_sentence
    for sentence in filter(None, (write(results) for write in further)):
        say(sentence)
    for warning in results.get("warnings", ()):
        say(f"Warning: {warning}")
    if folder.report_file.exists():
        say(f"Report: {folder.report_file}")
    say(f"Files: {folder}")


def _with_margin(interval: Interval) -> str:
    margin = (
        "" if interval["high"] is None else f" ± {_short(interval['high'] - interval['mean'], 2)}"
    )
    return f"{_short(interval['mean'], 4)}{margin}"


def _short(value: float, digits: int) -> str:
    return f"{value:,.0f}" if 10**digits <= abs(value) + 0.5 < 1e12 else f"{value:.{digits}g}"
