"""From a task file to an assignment and a line file to start from."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import Field

from assembly_sim.balancing.assignment import Assignment, assign
from assembly_sim.io.lines.from_tasks import bare_line
from assembly_sim.io.lines.schema import schema_text
from assembly_sim.io.lines.starter import starter_text
from assembly_sim.io.output import unused_path, write_text
from assembly_sim.io.runs.folder import RunFolder
from assembly_sim.io.runs.results import LineBalance
from assembly_sim.io.tables.writing import write_csv
from assembly_sim.io.tasks.columns import TaskTitles
from assembly_sim.model import limits
from assembly_sim.model.spec import Line
from assembly_sim.model.values import LISTED
from assembly_sim.reports.pages.balance_page import write_balance_page
from assembly_sim.support.errors import InputError
from assembly_sim.support.settings import Settings


class BalanceSettings(Settings):
    """BalanceSettings holds the keys of conf/balance.yaml."""

    tasks: str | None
    stations: int | None = Field(ge=1, le=limits.STATIONS)
    machines: Annotated[tuple[Annotated[int, Field(ge=1, le=limits.MACHINES)], ...], LISTED] = ()
    links: str | None = None
    columns: TaskTitles = TaskTitles()
    effort: float = Field(gt=0, le=1e6)


class Balanced(NamedTuple):
    """Balanced holds each model's assignment, and the path of the line file to start from."""

    results: LineBalance
    line: Line
    assignments: dict[str, Assignment]
    line_file: Path


def balance(settings: BalanceSettings, folder: RunFolder, tell: Callable[..., None]) -> Balanced:
    """Balance every model and write the files. `tell` gets the notes on how tables were read.

    Raises InputError if the task file is not named or unfit, or if `folder` cannot be used.
    """
    inputs = [Path(name or "") for name in (settings.tasks, settings.links)]
    with folder.claimed("balance", inputs):
        return _balance_and_write(settings, folder, tell)


def _balance_and_write(
    settings: BalanceSettings, folder: RunFolder, tell: Callable[..., None]
) -> Balanced:
    if not settings.tasks:
        raise InputError("name a task file and a number of stations: tasks=FILE stations=N")
    links = Path(settings.links) if settings.links else None
    line, notes = bare_line(
        Path(settings.tasks), settings.stations, settings.columns, links, settings.machines
    )
    tell(*notes)
    assignments = {model: assign(line, model, settings.effort) for model in line.models}
    results = _results(line, assignments)
    folder.write_results(results)
    write_csv(folder / "assignment.csv", _task_rows(assignments))
    write_balance_page(folder / "balance.html", line, assignments, notes)
    write_text(folder / "line.schema.json", schema_text())
    text = starter_text(line, assignments)
    starter = unused_path(folder / "line.yaml", text)
    write_text(starter, text)
    return Balanced(results, line, assignments, starter)


def _results(line: Line, assignments: Mapping[str, Assignment]) -> LineBalance:
    """Return the content of results.json."""
    return {
        "line": line.name,
        "stations": len(line.stations),
        "cycle_time": max(assignment.cycle_time for assignment in assignments.values()),
        "proven": all(assignment.proven for assignment in assignments.values()),
        "models": {
            model: {
                "cycle_time": assignment.cycle_time,
                "proven": assignment.proven,
                "shared_cycle_time": assignment.shared_cycle_time,
                "loads": assignment.loads,
                "assignment": assignment.homes,
            }
            for model, assignment in assignments.items()
        },
    }


def _task_rows(assignments: Mapping[str, Assignment]) -> list[dict[str, object]]:
    """Return the rows of assignment.csv: one for each task of each model, by station."""
    return [
        {"model": model, "station": station, "task": task, "time": assignment.times[task]}
        for model, assignment in assignments.items()
        for station in assignment.loads
        for task in assignment.tasks_at(station)
    ]
