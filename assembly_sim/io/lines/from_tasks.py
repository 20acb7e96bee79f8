"""Make a line of nothing but a task file and a number of stations, for the balancer."""

import re
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

from assembly_sim.io.lines.line_file import line_with_tasks
from assembly_sim.io.tasks.columns import TaskTitles
from assembly_sim.io.tasks.task_file import read_tasks
from assembly_sim.io.text import natural_order
from assembly_sim.model.spec import Line
from assembly_sim.support.errors import InputError


def bare_line(
    path: Path,
    stations: int | None,
    titles: TaskTitles | None = None,
    links: Path | None = None,
    machines: Sequence[int] = (),
) -> tuple[Line, list[str]]:
    """Return a line for a task file, with equal shares for its models, and notes on the reading.

    `machines` has a count for each station, or one for all. Without `stations`, their number comes
    from several such counts, or else from the file. Raise InputError for bad input.
    """
    task_list = read_tasks(path, (), titles, links)
    task_list.problems[:0] = task_list.questions  # only in a line file are they mere warnings
    count = stations or (len(machines) if len(machines) > 1 else task_list.stations)
    if count is None:
        raise InputError(f"{path} does not say how many stations there are. Add stations=N")
    if len(machines) not in (0, 1, count):
        raise InputError(f"machines: has {len(machines)} entries. Give {count}, or one for all")
    times = [task["time"] for task in task_list.tasks if isinstance(task["time"], dict)]
    models = {model: 1 for time in times for model in time}
    names = _station_names(task_list.tasks, count, path)
    stated = zip(names or [f"S{s + 1}" for s in range(count)], cycle(machines or [1]))
    data = {
        "name": path.stem.strip() or "line",
        "time_unit": task_list.time_unit or "min",
        "models": models or {"part": 1},
        "stations": [{"name": name, "machines": number} for name, number in stated],
    }
    notes = list(task_list.account)
    if names:
        notes.append(f"Stations taken in this order of flow: {', '.join(names)}.")
    if not task_list.time_unit:
        notes.append("The file states no unit of time. Check time_unit in the line file.")
    return line_with_tasks(task_list, data, str(path)), notes


def _station_names(tasks: list[dict[str, Any]], count: int, path: Path) -> list[str]:
    """Return the table's station names in order of flow, or none if they are 1, 2 or S1, S2.

    Raise InputError unless it names exactly `count` of them.
    """
    used: list[str] = []
    for task in tasks:
        home = task.get("station")
        if isinstance(home, dict):
            used += home.values()
        elif home:
            used.append(home)
    used += [end for task in tasks for end in task.get("eligible") or () if end]
    names = list(dict.fromkeys(used))
    if all(re.fullmatch(r"S?[1-9]\d{0,2}", n) and int(n.lstrip("S")) <= count for n in names):
        return []
    if len(names) != count:
        raise InputError(
            f"{path}: names {len(names)} stations ({', '.join(names[:8])[:200]}), but there are to "
            f"be {count}. Name them all, or number them from 1 to {count}"
        )
    numbered = len({re.sub(r"\d+", "#", name) for name in names}) == 1
    return sorted(names, key=natural_order) if numbered else names
