"""The balancer against published optima, and on large instances: docs/validation.md.

It needs third-party files, and skips those that it lacks. It fails if an optimum is missed, a plan
is invalid, or a second, uncached run gives another plan.
"""

import csv
import os
import tempfile
import time
from importlib.resources import files
from pathlib import Path
from unittest.mock import patch

import yaml
from measuring import Measurement, kept
from pages import outside_file, table

from assembly_sim.balancing.assignment import Assignment, assign
from assembly_sim.io.lines.from_tasks import bare_line

EFFORT = yaml.safe_load((files("assembly_sim.conf") / "balance.yaml").read_text())["effort"]
LARGE = {
    "Scholl, 297 tasks, 50 stations": ("scholl/SCHOLL.IN2", 50, 1),
    "Otto 1000-1, 1,000 tasks, 135 stations": ("alb/otto_1000_1.alb", 135, EFFORT),
}
"""Each large instance's file, its stations and the effort."""


def solve(path: Path, stations: int, effort: float) -> tuple[Assignment, float]:
    """An uncached, checked balance and its processor seconds."""
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, ASSEMBLY_SIM_CACHE=cache):
        start = time.process_time()
        line, _ = bare_line(path, stations)
        found = assign(line, "part", effort)
        seconds = time.process_time() - start
    place = {task: list(found.loads).index(home) for task, home in found.homes.items()}
    if any(place[other] > place[task.name] for task in line.tasks for other in task.after):
        raise RuntimeError(f"{path.name} on {stations} stations: the plan breaks precedence")
    return found, seconds


def published_optima_row(optima_file: Path) -> list[object]:
    proofs, times = [], []
    for row in csv.DictReader(optima_file.read_text().splitlines()):
        if (path := outside_file(f"scholl/{row['file']}")) is None:
            continue
        instance = (path, int(row["stations"]), EFFORT)
        found, seconds = solve(*instance)
        if found.cycle_time != float(row["cycle_time"]) or solve(*instance)[0] != found:
            raise RuntimeError(f"{row}: the optimum is missed, or a second run gives another plan")
        proofs.append(found.proven)
        times.append(seconds)
    result = f"All reached, {sum(proofs)} proven; the same plan on a second run"
    return [f"{len(times)} published optima", EFFORT, result, f"at most {max(times):.0f}"]


@kept
def rows() -> list[list[object]]:
    optima_file = outside_file("reference/balancing_optima.csv")
    found_rows = [published_optima_row(optima_file)] if optima_file else []
    for title, (name, stations, effort) in LARGE.items():
        if path := outside_file(name):
            found, seconds = solve(path, stations, effort)
            excess = found.cycle_time / (sum(found.loads.values()) / stations) - 1
            quality = "proven best" if found.proven else f"{excess:.1%} above the mean load"
            result = f"Cycle time {found.cycle_time:,.0f}, {quality}"
            found_rows.append([title, effort, result, f"{seconds:.0f}"])
    return found_rows


def measurements() -> list[Measurement]:
    return [rows]


def figures() -> dict[str, str]:
    return {"balancer": table(["instances", "effort", "result", "CPU s"], rows())} if rows() else {}
