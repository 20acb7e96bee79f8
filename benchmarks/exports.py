"""The CPU time to read an export, in two sizes and four layouts, and to fit it: docs/results.md."""

import random
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

from measuring import FOLDER, Measurement, kept, run_command
from pages import table

from assembly_sim.calibration.lives.records import records_of
from assembly_sim.calibration.logs.history_file import history_text
from assembly_sim.calibration.logs.options import LogOptions
from assembly_sim.calibration.logs.reader import read_history
from assembly_sim.io.tables.reading import without_garbage_collection

SIZES, MACHINES = (20_000, 200_000), 100
HOME = FOLDER / "exports"
Job = Callable[[int, str, bool, datetime, datetime], str]
LAYOUTS: dict[str, tuple[str, Job]] = {
    "lifetimes": (
        "life (h),event",
        lambda n, m, failed, a, b: f"{(b - a).seconds / 7:.1f},{failed:d}",
    ),
    "plain log": (
        "machine,date,event,duration (min)",
        lambda n, m, failed, a, b: (
            f"{m},{a:%Y-%m-%d %H:%M},{'cm' if failed else 'pm'},{(b - a).seconds // 60}"
        ),
    ),
    "SAP PM": (
        "Equipment;Breakdown;Malfunct. start;Start Malfn (T);Malfunct.end;Malfunction end",
        lambda n, m, failed, a, b: (
            f"{m};{'X' * failed};{a:%d.%m.%Y;%H:%M:%S};{b:%d.%m.%Y;%H:%M:%S}"
        ),
    ),
    "Maximo": (
        "Work Order,Asset,Work Type,Status,Reported Date,Actual Start,Actual Finish",
        lambda n, m, failed, a, b: (
            f"{n + 100_000},{m},{'CM' if failed else 'PM'},CLOSE,"
            + ",".join(f"{one:%m/%d/%y %I:%M %p}" for one in (a, a, b))
        ),
    ),
}


def write_export(layout: str, size: int) -> Path:
    (header, job), chance = LAYOUTS[layout], random.Random(0)
    ends, rows = [datetime(2010, 1, 1)] * MACHINES, [header]
    for number in range(size):
        machine = number % MACHINES
        start = ends[machine] + timedelta(minutes=round(chance.weibullvariate(4000, 3)))
        ends[machine] = start + timedelta(minutes=chance.randint(30, 300))
        rows.append(job(number, f"M{machine}", chance.random() < 0.6, start, ends[machine]))
    HOME.mkdir(parents=True, exist_ok=True)
    path = HOME / "export.csv"
    path.write_text("\n".join(rows))
    return path


def reading_seconds(path: Path) -> float:
    began = time.process_time()
    with without_garbage_collection():
        history = read_history([path], LogOptions())
        history_text(history)
        records_of(history)
    return time.process_time() - began


@kept
def rows() -> list[list[str]]:
    found = []
    for layout in LAYOUTS:
        cells = [f"{reading_seconds(write_export(layout, size)):.1f}" for size in SIZES]
        found.append([f"Reading: {layout}", *cells])
    fits = (
        run_command("fit", HOME / f"fit{size}", f"log={write_export('plain log', size)}")
        for size in SIZES
    )
    return [*found, ["The whole of `fit`: plain log", *(f"{fit['cpu']:.1f}" for fit in fits)]]


def measurements() -> list[Measurement]:
    return [rows]


def figures() -> dict[str, str]:
    return {"exports": table(["CPU s", *(f"{size:,} rows" for size in SIZES)], rows())}
