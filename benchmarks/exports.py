"""The CPU time to read an export into history.csv and lives, for two sizes of four layouts.

python benchmarks/exports.py
"""

import random
import tempfile
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

from assembly_sim.calibration.lives.records import records_of
from assembly_sim.calibration.logs.history_file import history_text
from assembly_sim.calibration.logs.options import LogOptions
from assembly_sim.calibration.logs.reader import read_history
from assembly_sim.io.tables.reading import without_garbage_collection

SIZES, MACHINES, REPEATS = (20_000, 200_000), 100, 3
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


def export(layout: str, size: int) -> str:
    (header, job), chance = LAYOUTS[layout], random.Random(0)
    ends, rows = [datetime(2010, 1, 1)] * MACHINES, [header]
    for number in range(size):
        machine = number % MACHINES
        start = ends[machine] + timedelta(minutes=round(chance.weibullvariate(4000, 3)))
        ends[machine] = start + timedelta(minutes=chance.randint(30, 300))
        rows.append(job(number, f"M{machine}", chance.random() < 0.6, start, ends[machine]))
    return "\n".join(rows)


def seconds(path: Path) -> float:
    began = time.process_time()
    with without_garbage_collection():
        history = read_history([path], LogOptions())
        history_text(history)
        records_of(history)
    return time.process_time() - began


if __name__ == "__main__":
    print("| Layout | " + " | ".join(f"{size:,} rows" for size in SIZES) + " |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "export.csv"
        for name in LAYOUTS:
            cells = []
            for size in SIZES:
                path.write_text(export(name, size))
                cells.append(f"{min(seconds(path) for _ in range(REPEATS)):.2f} s")
            print(f"| {name} | {' | '.join(cells)} |")
